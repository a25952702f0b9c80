package extract

import "strings"

// consoleParser reads the blocks in which runners show what tests printed, apart from any verdict.
var consoleParser = logParser{
	name: "console", parse: parseConsole,
	cues: []string{"console.", "● Console", "stdout | ", "stderr | ", " STANDARD_", "= PASSES ="},
}

func parseConsole(v logView) (logMatch, bool) {
	m, body := logMatch{effect: effectNone}, v.body(0)
	switch {
	case body == "● Console", strings.HasPrefix(body, "console.") && !strings.ContainsAny(body, "(;") && v.line(0).indent() > 0, // Jest
		strings.Contains(body, " > ") && endsWithAny(body, " STANDARD_OUT", " STANDARD_ERROR"): // Gradle
		m.length = v.indented(lookAhead)
	case startsWithAny(body, "stdout | ", "stderr | ") && !strings.Contains(body, "unknown test"): // Vitest
		m.length = v.paragraph(lookAhead)
	case strings.Trim(body, "= ") == "PASSES": // pytest
		m.length = v.until(lookAhead, "====")
	default:
		return m, false
	}
	return m, true
}
