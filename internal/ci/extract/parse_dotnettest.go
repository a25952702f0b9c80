package extract

import (
	"strings"

	"github.com/hlx/hlx/internal/text"
)

var (
	vstestRow    = text.LazyRegexp(`^(\S+) (\S.*?) [\[(](?:< )?\d[\dhms ]*[\])]$`)
	xunitFailure = text.LazyRegexp(`^(\[xUnit\.net [\d:.]+\] +)?(\S.*) \[FAIL\]$`)
)

// dotnetTestParser reads dotnet test in any language, and the xUnit console runner.
var dotnetTestParser = logParser{
	name: "dotnet-test", parse: parseDotnetTest,
	cues: []string{"Failed ", "failed ", " [FAIL]", " ms]", "0 s]", "1 s]", "2 s]", "3 s]", "4 s]", "5 s]", "6 s]", "7 s]", "8 s]", "9 s]"},
}

func parseDotnetTest(v logView) (logMatch, bool) {
	body := v.body(0)
	if strings.HasSuffix(body, " [FAIL]") {
		return parseXUnit(v)
	}
	english := startsWithAny(body, "Failed ", "failed ", "X ")
	if !english && !isVSTestHeading(v.body(1)) || !endsWithAny(body, "]", ")") {
		return logMatch{}, false
	}
	groups := v.capture(vstestRow)
	if groups == nil {
		return logMatch{}, false
	}
	m, title := logMatch{category: CategoryTest}, groups[2]
	m.length = v.while(60, func(l *logLine) bool {
		if l.body == "" || startsWithAny(l.body, "Expected", "Actual") {
			return true
		}
		if l.indent() == 0 { // A translated message may run over several lines.
			return !english && l.alarm == 0 && v.find(lookAhead, isVSTestHeading) > 0
		}
		return !startsWithAny(l.body, "Failed ", "Passed ", "Skipped ", "X ") && !strings.HasSuffix(l.body, "s]")
	})
	if !english {
		// A failed test has two headings, of its message and its stack trace. One that passed has at most that of its output.
		trace := 1 + v.from(1).find(m.length-1, isVSTestHeading)
		if trace == 1 || !strings.Contains(v.body(trace+1), "(") {
			return m, false
		}
		m.message = v.join(2, trace-1)
		title = title[strings.LastIndexByte(upTo(title, "("), ' ')+1:] // The verdict may have several words.
	}
	m.class, m.test = splitTestName(title)
	if m.class == "" {
		m.class = classInTrace(v, m)
	}
	return m, true
}

// isVSTestHeading recognises "Error Message:" and "Stack Trace:" in any language.
func isVSTestHeading(body string) bool {
	return endsWithAny(body, ":", "：") && len(body) < 64 && !strings.ContainsAny(body, `(."0123456789`)
}

// classInTrace finds the class that MSTest and NUnit leave out of a test's row.
func classInTrace(v logView, m logMatch) string {
	method := "." + strings.TrimSpace(upTo(m.test, "(")) + "("
	for i := 1; i <= m.length; i++ {
		if frame, _, found := strings.Cut(v.body(i), method); found {
			return frame[strings.LastIndexByte(frame, ' ')+1:]
		}
	}
	return ""
}

func parseXUnit(v logView) (logMatch, bool) {
	groups := v.capture(xunitFailure)
	if groups == nil {
		return logMatch{}, false
	}
	m := logMatch{category: CategoryTest, recap: groups[1] != ""}
	m.class, m.test = splitTestName(groups[2])
	if !m.recap {
		m.length = v.indented(60)
	}
	return m, true
}
