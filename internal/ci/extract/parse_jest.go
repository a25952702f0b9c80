package extract

import "strings"

// jestParser reads the blocks of Jest: "● suite › test", and those of tries that it ran again.
var jestParser = logParser{name: "jest", cues: []string{"● ", "LOGGING RETRY ERRORS"}, parse: parseJest}

func parseJest(v logView) (logMatch, bool) {
	m := logMatch{category: CategoryTest}
	m.length = v.until(80, "● ", "PASS ", "FAIL ", "Test Suites:", "Snapshot Summary", "Summary of all", "LOGGING RETRY", "Jest: ",
		"-------")
	if name, ok := strings.CutPrefix(v.body(0), "LOGGING RETRY ERRORS "); ok {
		m.test, m.retried, m.message = trimIndent(name), true, v.join(v.nextText(0)+1, m.length)
		return m, true
	}
	title, ok := strings.CutPrefix(v.body(0), "● ")
	switch {
	case !ok || containsAny(title, "Warning", ".service") || !strings.ContainsFunc(title, isScriptRune):
		return m, false
	case strings.HasSuffix(title, ":") && v.line(0).indent() == 0:
		m.category = CategoryConfiguration
		return m, containsAny(title, "Validation Error", "Unrecognized", "Invalid", "Multiple configs")
	}
	m.test = title
	for above := -1; above >= -3; above-- {
		if file, ok := strings.CutPrefix(v.body(above), "FAIL "); ok {
			m.before = -above
			if title == "Test suite failed to run" {
				m.class = upTo(trimIndent(file), " (")
			}
		}
	}
	// Other tools use the dot as a bullet.
	return m, m.before > 0 || v.line(0).indent() > 0 && (v.body(1) == "" || v.from(0).indented(2) > 0) && m.length > 0
}
