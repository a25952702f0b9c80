package kubetools

import (
	"fmt"
	"strings"

	"github.com/hlx/hlx/internal/text/logtext"
)

const maxShownRunes = 1000

// shown makes a repository's text fit for an answer. What is cut is the middle, since an error ends with its cause.
func shown(text string) string {
	text, _ = cutMiddle(logtext.Clean(text), maxShownRunes)
	return text
}

func allShown(texts []string) []string {
	cleaned := make([]string, len(texts))
	for i, text := range texts {
		cleaned[i] = shown(text)
	}
	return cleaned
}

// cutMiddle keeps the head and the tail of a text, within limit characters with its marker.
func cutMiddle(text string, limit int) (string, bool) {
	if len(text) <= limit {
		return text, false
	}
	runes := []rune(text)
	if len(runes) <= limit {
		return text, false
	}
	marker := fmt.Sprintf("\n... (cut from %d characters) ...\n", len(runes))
	if len(marker) >= limit {
		marker = strings.Repeat(".", min(limit, 3))
	}
	kept := limit - len(marker)
	tail := kept * 3 / 10
	return string(runes[:kept-tail]) + marker + string(runes[len(runes)-tail:]), true
}
