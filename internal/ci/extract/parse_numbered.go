package extract

import (
	"strings"
)

// numberedParser reads the "1) title" blocks of Mocha, Jasmine, RSpec, PHPUnit, ExUnit, JUnit and NUnit.
var numberedParser = logParser{name: "numbered", leads: "123456789", parse: parseNumbered}

func isNumbered(body string) bool {
	rest := skipDigits(body)
	return len(rest) < len(body) && len(body)-len(rest) <= 3 && strings.HasPrefix(rest, ") ")
}

func parseNumbered(v logView) (logMatch, bool) {
	if !isNumbered(v.body(0)) {
		return logMatch{}, false
	}
	m := logMatch{category: CategoryTest, test: skipDigits(v.body(0))[2:]}
	indent := v.line(0).indent()
	m.length = v.while(50, func(l *logLine) bool {
		return !isNumbered(l.body) && (!isRoutine(l.body) || l.body[0] == '+') && !startsWithAny(l.body, "Finished in", "FAILURES!", "ERRORS!")
	})
	// A message of several lines loses its indentation after the first, so the block ends at its last indented line.
	for m.length > 0 && v.line(m.length).indent() < indent || m.length > 0 && v.body(m.length) == "" {
		m.length--
	}
	// Lists of pending tests and of advice are numbered too, so the block must speak of a failure.
	said := 0
	for i := min(m.length, 8); i >= 1; i-- {
		l := v.line(i)
		if l.alarm >= 0.5 || namesException(l.body) || startsWithAny(l.body, "Expected", "expected") || isFrame(l.body) && said == 0 {
			said = i
		}
	}
	if said == 0 {
		return m, false
	}
	// Mocha continues the title on further lines, up to a colon.
	if end := v.find(said-1, func(body string) bool { return strings.HasSuffix(body, ":") }); end > 0 && !strings.HasSuffix(m.test, ":") {
		m.test += " " + strings.Join(strings.Fields(v.join(1, end)), " ")
	}
	m.test, m.message = strings.TrimSuffix(m.test, ":"), v.join(said, m.length)
	// PHPUnit names the class, and adds the values of a data set to its name.
	class, test, qualified := strings.Cut(m.test, "::")
	if qualified && !strings.Contains(class, " ") && !strings.Contains(test, "::") && strings.HasPrefix(test, "test") {
		m.class, m.test = class, upTo(test, " (")
	}
	return m, true
}
