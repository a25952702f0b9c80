package runtimetools

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/text/logtext"
	"github.com/hlx/hlx/internal/tools"
)

const (
	maxStreamRunes = 12_000
	maxFieldRunes  = 1500
	// maxListed bounds a list within an item, or the names offered in an error.
	maxListed = 20
	cutMarker = "[... left out ...]\n"
)

// shown makes one field of untrusted text fit for an answer.
func shown(text string) string {
	return logtext.Shorten(logtext.Clean(text), maxFieldRunes, "... (truncated)")
}

func oneLine(text string) string { return strings.Join(strings.Fields(shown(text)), " ") }

// keepEnd cuts a text to a limit that includes the marker, and counts the characters that it left out.
func keepEnd(text string, limit int) (string, int) { return cutOut(text, 0, limit) }

// keepEnds is keepEnd for a text whose start matters too.
func keepEnds(text string, limit int) (string, int) { return cutOut(text, limit*3/5, limit) }

// cutOut cuts at line ends, unless that would cost more than half of a part.
func cutOut(text string, head, limit int) (string, int) {
	runes := []rune(text)
	if len(runes) <= limit {
		return text, 0
	}
	start, end := runes[:head], runes[len(runes)-(limit-head-len(cutMarker)):]
	for i := len(start); i > len(start)/2; i-- {
		if start[i-1] == '\n' {
			start = start[:i]
			break
		}
	}
	if i := slices.Index(end[:len(end)/2], '\n'); i >= 0 {
		end = end[i+1:]
	}
	return string(start) + cutMarker + string(end), len(runes) - len(start) - len(end)
}

// mapStrings rewrites every key and string of a JSON document, so that no field of an object can be forgotten.
func mapStrings(document []byte, rewrite func(string) string) ([]byte, error) {
	var value any
	decoder := json.NewDecoder(bytes.NewReader(document))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		return nil, err
	}
	return tools.Marshal(mapValue(value, rewrite))
}

func mapValue(value any, rewrite func(string) string) any {
	switch value := value.(type) {
	case string:
		return rewrite(value)
	case []any:
		for i := range value {
			value[i] = mapValue(value[i], rewrite)
		}
	case map[string]any:
		fields := make(map[string]any, len(value))
		for key, field := range value {
			fields[rewrite(key)] = mapValue(field, rewrite)
		}
		return fields
	}
	return value
}

// decodeShown decodes a document, whose every string has been through shown, into each of some values.
func decodeShown(document []byte, into ...any) error {
	document, err := mapStrings(document, shown)
	for _, value := range into {
		if err == nil {
			err = json.Unmarshal(document, value)
		}
	}
	return err
}

func few(texts []string) []string { return text.Few(texts, maxListed) }

const (
	maxItems     = 100
	maxItemBytes = 12_000
)

// fitting counts the items, from the first, that fit in an answer. That is at least one.
func fitting[T any](items []T) int {
	size := 0
	for i, item := range items {
		encoded, _ := json.Marshal(item) // Items are plain structs.
		if size += len(encoded); i == maxItems || i > 0 && size > maxItemBytes {
			return i
		}
	}
	return len(items)
}

// newest returns the last items that fit.
func newest[T any](items []T) []T {
	backward := slices.Clone(items)
	slices.Reverse(backward)
	return items[len(items)-fitting(backward):]
}

// toFront moves the wanted items to the front, where they are kept, and counts them.
func toFront[T any](items []T, wanted func(T) bool) (count int) {
	var first, rest []T
	for _, item := range items {
		if wanted(item) {
			first = append(first, item)
		} else {
			rest = append(rest, item)
		}
	}
	copy(items, append(first, rest...))
	return len(first)
}
