package extract

import "strings"

// swiftParser reads the issues of Swift Testing, and the failures and errors that xcpretty and xcbeautify shorten.
var swiftParser = logParser{
	name: "swift", parse: parseSwift,
	cues: []string{" recorded an issue", ", XCTAssert", "✗ test", "✖ test", ".swift:"},
}

func parseSwift(v logView) (logMatch, bool) {
	m, body := logMatch{category: CategoryTest}, v.body(0)
	if subject, issue, ok := strings.Cut(body, " recorded an issue"); ok {
		_, name, _ := strings.Cut(subject, "Test ")
		arguments, place, _ := strings.Cut(issue, " at ")
		m.test = strings.Trim(name, `"`) + arguments
		m.file, m.line, m.message, _ = cutLocation(place)
		// Its comments follow, each after a symbol of its own.
		m.length = v.while(6, func(l *logLine) bool {
			return l.body != "" && l.body[0] >= 0x80 && !containsAny(l.body, " Test ", " Suite ")
		})
		return m, name != ""
	}
	if place, ok := strings.CutPrefix(body, "❌"); ok {
		m.category, m.length = CategoryBuild, v.indented(4)
		m.file, m.line, m.message, ok = cutLocation(trimIndent(place))
		return m, ok
	}
	verdict, _ := cutAnyPrefix(body, "✗ ", "✖ ")
	name, message, ok := strings.Cut(verdict, ", ")
	m.test, m.message = name, message
	if file, line, _, located := cutLocation(v.body(1)); located {
		m.file, m.line, m.length = file, line, 1
	}
	return m, ok && strings.HasPrefix(name, "test") && !strings.Contains(name, " ")
}
