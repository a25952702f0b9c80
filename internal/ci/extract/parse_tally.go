package extract

import (
	"slices"
	"strings"
)

// tallyParser reads the line in which a tool counts its failures. That is no cause, but it tells how large the damage is.
var tallyParser = logParser{
	name: "tally", parse: parseTally,
	cues: []string{" failed", " failing", " failure", " error", " problem", " offense", "Failures: ", "Failed: "},
}

func parseTally(v logView) (logMatch, bool) {
	l := v.line(0)
	m := logMatch{message: l.body, weight: 0.9, guessed: true, aside: true, relay: true}
	if l.alarm < minAlarm || l.flagged || len(l.body) > 200 {
		return m, false
	}
	words := strings.Fields(strings.TrimLeft(l.body, "=✖› "))
	if len(words) > 3 && words[1] == "of" && skipDigits(words[2]) == "" { // "1 of 10 tests failed"
		words = slices.Delete(words, 1, 3)
	}
	for i, word := range words[:max(0, min(len(words)-1, 4))] {
		opensClause := i == 0 || endsWithAny(words[i-1], ":", ",") || words[i-1] == "Found"
		if word == "0" || !isNumber(word) || !opensClause {
			continue
		}
		counted := strings.Join(words[i+1:min(i+3, len(words))], " ")
		if containsAny(counted, "fail", "error", "problem", "offense") {
			return m, true
		}
	}
	return m, containsAny(l.body, "Tests run: ", "Failed!  - ") && !strings.Contains(l.body, "Time elapsed")
}
