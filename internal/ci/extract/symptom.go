package extract

import (
	"slices"
	"strings"
)

// symptom is a group of phrases that tell of trouble in the output of any tool. Letter case does not matter, and a
// phrase has four bytes or more.
type symptom struct {
	name     string
	category Category
	alarm    float32
	// precedence decides between the symptoms of one line. The lower says more.
	precedence int
	// whole means that the phrase alone identifies the failure, because the rest of its line names only the machine.
	whole bool
	// final means that the job ends with it.
	final bool
	// root means that it explains whatever a tool reports around it, as a server's refusal explains a missing package.
	root bool
	// relay means that the phrase passes on the failure of something else.
	relay   bool
	phrases []string
}

// allSymptoms lists the symptoms by precedence.
func allSymptoms() []symptom {
	return slices.Concat(machineSymptoms, jobTimeoutSymptoms, networkSymptoms, crashSymptoms, accessSymptoms, dependencySymptoms,
		startSymptoms, lintSymptoms, testSymptoms, buildSymptoms, configurationSymptoms, vagueSymptoms, relaySymptoms, complaints)
}

// note records that one of the phrases is at body[at:end], unless it is part of a name or is denied.
func (s *symptom) note(l *logLine, at, end int) {
	before, phrase, after := l.body[:at], l.body[at:end], l.body[end:]
	suffix := before != "" && isAlphanumeric(before[len(before)-1]) && isLetter(phrase[0])
	switch {
	case suffix && !isTypeSuffix(phrase, after),
		isLetter(phrase[0]) && joinsName(before, phrase),
		isAlphanumeric(phrase[len(phrase)-1]) && continuesName(after),
		s.category == "" && isDenied(before, after):
		return
	}
	alarm := s.alarm
	label := at <= 1 || suffix || isUpper(phrase[1]) || startsWithAny(after, ":", "]") || after == "" && isUpper(phrase[0])
	if s.category == "" && alarm >= 0.5 && label {
		alarm += 0.2
	}
	if s.category != "" && (l.symptom == nil || s.precedence < l.symptom.precedence) {
		l.symptom = s
	}
	if alarm > l.alarm {
		l.hit = uint16(at)
	}
	l.relay = l.relay || s.relay
	l.alarm = max(l.alarm, alarm) + min(l.alarm, alarm)/10
}

// isTypeSuffix recognises the end of "TypeError: " and "IOException at".
func isTypeSuffix(phrase, after string) bool {
	return (phrase == "Error" || phrase == "Exception") && (after == "" || startsWithAny(after, ":", " at ", " (", " ["))
}

// joinsName reports that a phrase is the end of a path or a name. An exception's type counts after its package.
func joinsName(before, phrase string) bool {
	if before == "" || strings.IndexByte("/\\_-.$@", before[len(before)-1]) < 0 || strings.HasSuffix(before, "..") {
		return false
	}
	return before[len(before)-1] != '.' || len(phrase) <= len("Exception") || !endsWithAny(phrase, "Error", "Exception")
}

func continuesName(after string) bool {
	if after == "" {
		return false
	}
	c := after[0]
	return isAlphanumeric(c) || c == '_' || c == '/' || c == '\\' ||
		(c == '.' || c == '-' || c == '@') && len(after) > 1 && isAlphanumeric(after[1])
}

// isDenied recognises "0 errors", "no failures", "Failed: 0" and "exit code 0".
func isDenied(before, after string) bool {
	for _, word := range []string{"0 ", "no ", "No ", "without ", "0 tests ", "expected "} {
		if rest, ok := strings.CutSuffix(before, word); ok && (rest == "" || rest[len(rest)-1] < '0') {
			return true
		}
	}
	count := strings.TrimLeft(strings.TrimPrefix(after, " code"), ":= ")
	return len(count) < len(after) && strings.HasPrefix(count, "0") && !continuesName(count[1:])
}

// statusPhrases are the ways in which clients quote HTTP statuses.
func statusPhrases(statuses ...string) (phrases []string) {
	for _, status := range statuses {
		for _, form := range []string{
			"returned error: ", "status code ", "status code: ", "status: ", "statuscode: ", "http status ", "http ", "http error ",
			"response code: ", "response code ", "response: ", "indicate success: ", "code e", "return code is: ",
		} {
			phrases = append(phrases, form+status)
		}
	}
	return phrases
}
