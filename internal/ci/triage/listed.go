package triage

import (
	"slices"
	"strings"
	"unicode"

	"github.com/hlx/hlx/internal/ci/extract"
)

// listedTests are the failed tests that results and reports give with no job, by the last word of their names.
type listedTests map[string][]listedTest

type listedTest struct {
	clue
	spelling
}

// spelling is a test without the punctuation in which a tool's log and its report differ.
type spelling struct{ lastWord, name, whole, message string }

func words(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func spell(s extract.Signal) spelling {
	name := append([]string{""}, words(s.TestName)...)
	return spelling{name[len(name)-1], strings.Join(name, " "), " " + strings.Join(words(s.Test()), " "), strings.Join(words(s.Message), " ")}
}

func (l listedTests) add(c clue) {
	test := listedTest{c, spell(c.Signal)}
	if alike := l[test.lastWord]; !slices.ContainsFunc(alike, func(held listedTest) bool { return held.Signature == c.Signature }) {
		l[test.lastWord] = append(alike, test)
	}
}

// find returns the listed failure of a test that a log names. A report may qualify the name in another way, and then
// the messages must agree too.
func (l listedTests) find(c clue) (best clue, found bool) {
	if c.TestName == "" || c.structured() {
		return best, false
	}
	own, bestScore := spell(c.Signal), 0
	for _, test := range l[own.lastWord] {
		sameName := test.whole == own.whole
		sameText := own.message != "" && test.message != "" && (strings.Contains(test.message, own.message) || strings.Contains(own.message, test.message))
		score := 0
		switch {
		case test.Signature == c.Signature:
			return test.clue, true
		case sameName && sameText:
			score = 3
		case sameName:
			score = 2
		case sameText && (strings.HasSuffix(test.whole, own.name) || strings.HasSuffix(own.whole, test.name)):
			score = 1
		}
		if score > bestScore {
			best, bestScore = test.clue, score
		}
	}
	return best, bestScore > 0
}
