package scenario

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/text/logtext"
	"github.com/hlx/hlx/internal/tools/transcript"
)

const maxGoldenBytes = 256 << 20

// check returns what is wrong with an answer. An error passes only if its kind is expected.
func (e expectation) check(answer transcript.Answer, normal string) (problems []string) {
	switch {
	case answer.ErrorKind == e.errorKind:
	case e.errorKind == "":
		return []string{fmt.Sprintf("want an answer, got the error %s\n%s", answer.ErrorKind, clip(answer.Err.Error(), 0, 4*maxShown))}
	case answer.ErrorKind == "":
		return []string{fmt.Sprintf("want the error %s, got an answer\n%s", e.errorKind, excerpt(answer.Text, 0))}
	default:
		return []string{fmt.Sprintf("want the error %s, got %s\n%s", e.errorKind, answer.ErrorKind, clip(answer.Err.Error(), 0, 4*maxShown))}
	}
	document, _ := transcript.Decode(bytes.NewReader(answer.JSON))
	texts := appendStrings([]string{answer.Text}, document)
	for _, part := range e.contains {
		if _, _, found := find(texts, part); !found {
			problems = append(problems, fmt.Sprintf("the answer does not contain %s; its %d bytes begin\n%s", excerpt(part, 0), len(answer.Text), excerpt(answer.Text, 0)))
		}
	}
	for _, part := range e.notContains {
		if text, at, found := find(texts, part); found {
			problems = append(problems, fmt.Sprintf("the answer contains %s, in\n%s", excerpt(part, 0), excerpt(text, at)))
		}
	}
	for _, f := range e.fields {
		problems = append(problems, f.check(document)...)
	}
	if e.golden != "" {
		problems = append(problems, checkGolden(e.golden, normal, answer.JSON != nil)...)
	}
	return problems
}

// appendStrings lets a substring be written without JSON's escapes.
func appendStrings(texts []string, value any) []string {
	switch v := value.(type) {
	case string:
		return append(texts, v)
	case []any:
		for _, item := range v {
			texts = appendStrings(texts, item)
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(v)) {
			texts = appendStrings(texts, v[name])
		}
	}
	return texts
}

func find(texts []string, part string) (text string, at int, found bool) {
	for _, text := range texts {
		if at := strings.Index(text, part); at >= 0 {
			return text, at, true
		}
	}
	return "", 0, false
}

func (f field) check(value any) []string {
	if value == nil {
		return []string{fmt.Sprintf("%s: the answer is plain text and has no fields; use contains", f.path)}
	}
	for step := range strings.FieldsFuncSeq(f.path, func(c rune) bool { return strings.ContainsRune(".[]", c) }) {
		var lack string
		if value, lack = descend(value, step); lack != "" {
			return []string{f.path + ": " + lack}
		}
	}
	d := differences{loose: true}
	d.compare(f.path, f.want, value)
	return d.shown()
}

// descend follows one step of a path, or says what is there instead.
func descend(value any, step string) (next any, lack string) {
	switch v := value.(type) {
	case map[string]any:
		if next, found := v[step]; found {
			return next, ""
		}
		names := slices.Sorted(maps.Keys(v))
		return nil, fmt.Sprintf("there is no field %q.%s The fields are %.600s", step, text.Suggest(step, names), strings.Join(names, ", "))
	case []any:
		if step == "length" {
			return json.Number(strconv.Itoa(len(v))), ""
		}
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(v) {
			return v[i], ""
		}
		return nil, fmt.Sprintf("a list of %d has no item %q; count from 0, or ask for its length", len(v), step)
	}
	return nil, fmt.Sprintf("%s has no field %q", clip(compact(value), 0, maxShown), step)
}

func checkGolden(path, normal string, isJSON bool) []string {
	golden, err := readGolden(path)
	if err != nil {
		return []string{fmt.Sprintf("cannot read the golden result: %v; hlx eval record writes them", err)}
	}
	var d differences
	if isJSON && json.Valid([]byte(golden)) {
		want, _ := transcript.Decode(strings.NewReader(golden))
		got, _ := transcript.Decode(strings.NewReader(normal))
		d.compare("", want, got)
	} else {
		d.compareLines(linesOf(golden), linesOf(normal))
	}
	if len(d.lines) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("the answer (+) differs from %s (-)\n%s", path, d.shown()[0])}
}

func readGolden(path string) (string, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return "", err
	}
	if !info.Mode().IsRegular() || info.Size() > maxGoldenBytes {
		return "", fmt.Errorf("%s is not a plain file of at most %d bytes", path, maxGoldenBytes)
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(logtext.Decode(file))
	return string(text), err
}

// linesOf drops what git and editors change: a byte order mark, carriage returns and the last line feed.
func linesOf(text string) []string {
	lines := strings.Split(strings.TrimSuffix(strings.TrimLeft(text, "\ufeff"), "\n"), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, "\r")
	}
	return lines
}
