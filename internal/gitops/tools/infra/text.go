package infra

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/hlx/hlx/internal/text/logtext"
)

const (
	maxShownRunes = 1000
	ellipsis      = "…"
	previewGap    = "\n…\n"
)

func length(text string) int { return utf8.RuneCountInString(text) }

// shown makes a repository's text fit for an answer. What is cut is the middle, since an error ends with its cause.
func shown(text string) string {
	text, _ = cutMiddle(logtext.Clean(text), maxShownRunes)
	return text
}

// withoutMiddle keeps the head and the tail of a long text, within limit characters with the marker between them.
func withoutMiddle(text string, limit int, marker string, tailPercent int) (kept string, cut bool) {
	if length(text) <= limit {
		return text, false
	}
	runes, room := []rune(text), limit-length(marker)
	tail := room * tailPercent / 100
	return string(runes[:room-tail]) + marker + string(runes[len(runes)-tail:]), true
}

// cutMiddle says how long the text was, if there is room.
func cutMiddle(text string, limit int) (string, bool) {
	marker := fmt.Sprintf("\n... (cut from %d characters) ...\n", length(text))
	if len(marker) >= limit {
		marker = strings.Repeat(".", min(limit, 3))
	}
	return withoutMiddle(text, limit, marker, 30)
}

func preview(text string, limit int) (string, bool) {
	if limit <= length(previewGap) {
		return logtext.Clip(text, limit)
	}
	return withoutMiddle(text, limit, previewGap, 30)
}

// shortened keeps as much of the end as of the start, since a wrapped error has its cause there.
func shortened(text string, limit int) string {
	text, _ = withoutMiddle(text, limit, ellipsis, 50)
	return text
}
