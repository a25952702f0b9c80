package extract

import "strings"

// locatedParser reads "file:line: text" from any other tool, which is how most linters report.
var locatedParser = logParser{name: "located", leads: "./ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz", parse: parseLocated}

func parseLocated(v logView) (logMatch, bool) {
	l := v.line(0)
	word := upTo(l.body, " ")
	colon := strings.IndexByte(word, ':')
	if colon < 0 {
		return logMatch{}, false
	}
	spaced := hasShape(l.body[colon:], ": 0") && !strings.HasSuffix(word, "sh:")
	if !spaced && !hasShape(l.body[colon:], ":0") {
		return logMatch{}, false
	}
	place := l.body
	if colon == len(word)-1 { // "file: 12: text"
		place = word + l.body[colon+2:]
	}
	file, line, rest, ok := cutLocation(place)
	rest = strings.TrimPrefix(rest, "- ")
	if !ok || !strings.Contains(rest, " ") && !strings.HasSuffix(rest, ":") || startsWithAny(rest, "note:") {
		return logMatch{}, false
	}
	m := logMatch{category: CategoryUnknown, file: file, line: line, message: rest, weight: max(0.65, float64(l.alarm)), guessed: true}
	switch {
	case strings.HasPrefix(rest, "in "): // Ruby's exceptions, and its frames.
		_, m.message, ok = strings.Cut(rest, "': ")
		m.likely, m.weight, m.length = CategoryCrash, 0.8, v.indented(30)
		return m, ok
	case namesRule(rest), strings.HasPrefix(rest, "error: ") && endsWithAny(file, ".py", ".pyi"): // Pyright
		m.category, m.weight = CategoryLint, max(m.weight, 0.75)
	case startsWithAny(rest, "ERROR", "error", "Error"):
		m.likely = CategoryBuild
	case l.flagged: // An annotation has this form whichever tool made it.
	case l.indent() == 0 || hasShape(skipDigits(l.body[colon+1:]), ":0"):
		m.likely = CategoryLint
	}
	if strings.HasSuffix(rest, ":") { // The text is on the lines below.
		m.length = v.continuation(8)
		m.message = strings.TrimSpace(rest + " " + v.join(1, min(1, m.length)))
	}
	if containsAny(rest, "arning", "WARNING") {
		byLinter := m.category == CategoryLint && !strings.HasSuffix(rest, "]") // A compiler names its flag in brackets.
		m.weight, m.aside = 0.45, !l.flagged && !byLinter
	}
	return m, true
}

// namesRule recognises a linter's remark by the rule that it starts or ends with, or a spell checker's by its correction.
func namesRule(message string) bool {
	first, _ := cutAnyPrefix(message, "error ", "error: ", "[error] ", "C: ", "W: ", "E: ", "[Correctable] ")
	code := strings.TrimLeft(first, "ABCDEFGHIJKLMNOPQRSTUVWXYZ")
	letters, digits := len(first)-len(code), len(code)-len(skipDigits(code))
	if letters > 0 && letters <= 5 && digits >= 3 && !startsWithAny(first, "CS", "TS", "MSB") ||
		containsAny(message, " ==> ", "Unknown word (", " Violation: ", "Style/", "Layout/", "Lint/", "Metrics/", "Naming/") {
		return true
	}
	open := strings.LastIndexAny(message, "([")
	if open < 1 || message[open-1] != ' ' || !endsWithAny(message, ")", "]") {
		return false
	}
	rule := message[open+1 : len(message)-1]
	return len(rule) >= 3 && isLetter(rule[0]) && nameEnd(rule) == len(rule) && !strings.ContainsAny(rule, ".:")
}
