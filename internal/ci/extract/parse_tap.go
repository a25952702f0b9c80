package extract

import (
	"strings"
)

// tapParser reads "not ok 3 - title" of the Test Anything Protocol, and Perl's and GoogleTest's verdicts.
var tapParser = logParser{name: "tap", cues: []string{"not ok ", "#   Failed test", "[  FAILED  ] "}, parse: parseTAP}

func parseTAP(v logView) (logMatch, bool) {
	m, body := logMatch{category: CategoryTest}, v.body(0)
	if title, ok := strings.CutPrefix(body, "[  FAILED  ] "); ok && !isDigit(title[0]) {
		title, _, _ = strings.Cut(title, " (")
		m.class, m.test = splitTestName(title)
		for m.before < 20 && !startsWithAny(v.body(-m.before-1), "[ RUN ", "[  ", "[==") && v.line(-m.before-1).marker == markerNone {
			m.before++
		}
		m.message, m.recap = v.join(-m.before, -1), m.before == 0
		// GoogleTest gives the place on a line of its own.
		if file, line, rest, located := cutLocation(m.message); located && strings.HasPrefix(rest, "Failure\n") {
			m.file, m.line, m.message = file, line, rest
		}
		return m, true
	}
	if title, ok := strings.CutPrefix(body, "not ok "); ok && !containsAny(title, "# TODO", "# SKIP") {
		m.test = strings.TrimLeft(skipDigits(title), " -")
	} else if title, ok := strings.CutPrefix(body, "#   Failed test "); ok {
		m.test = strings.Trim(title, "'")
	}
	m.length = v.while(40, func(l *logLine) bool {
		return strings.HasPrefix(l.body, "#  ") && !strings.HasPrefix(l.body, "#   Failed test") || l.indent() > v.line(0).indent()
	})
	if said := v.find(m.length, func(body string) bool { return startsWithAny(body, "error: ", "message: ") }); said > 0 {
		_, first, _ := strings.Cut(v.body(said), ": ")
		m.message = strings.Trim(first, "'|->") + "\n" + v.join(said+1, m.length)
		m.relay = strings.Contains(first, "subtest")
	}
	return m, m.test != ""
}
