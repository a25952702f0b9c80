package extract

import (
	"strings"
)

// gccParser reads "file:1:2: error: text", which Clang, javac, swiftc, GHC and mypy print too, and linkers and CMake.
var gccParser = logParser{
	name: "gcc", parse: parseGCC,
	cues: []string{" error:", "undefined reference to", "Undefined symbols for", "undefined symbol:", "CMake Error"},
}

func parseGCC(v logView) (logMatch, bool) {
	m, body := logMatch{category: CategoryBuild}, v.body(0)
	if file, line, rest, ok := cutLocation(body); ok && startsWithAny(rest, "error:", "fatal error:") {
		if strings.HasSuffix(file, "_test.go") {
			return m, false // What a Go test logs.
		}
		_, text, _ := strings.Cut(rest, ":")
		m.file, m.line, m.message = file, line, trimIndent(text)
		if endsWithAny(file, ".py", ".pyi") || containsAny(m.message, "-warnings-as-errors]", "-Wclang-format", " Violation: ") {
			m.category = CategoryLint
		}
		if method, said, ok := strings.Cut(m.message, "] : "); ok && strings.HasPrefix(method, "-[") { // XCTest
			m.class, m.test, _ = strings.Cut(method[2:], " ")
			m.category, m.message = CategoryTest, said
		}
		// The source line and its caret follow, and then notes.
		source := strings.Contains(v.body(2), "^") && !strings.Contains(v.body(1), "error:")
		m.length = v.while(24, func(l *logLine) bool {
			return l.body != "" && !strings.Contains(l.body, "error:") &&
				(l.indent() > v.line(0).indent() || strings.Contains(l.body, " note: ") || source && l == v.line(1))
		})
		if m.message == "" || strings.HasPrefix(m.message, "[") && strings.HasSuffix(m.message, "]") { // GHC
			m.message = v.body(1)
		}
		if containsAny(v.body(-1), ": In ", "In file included") {
			m.before = 1
		}
		return m, true
	}
	if strings.HasPrefix(body, "CMake Error") {
		m.length = v.indented(20)
		m.file, m.line, _, _ = cutLocation(strings.TrimPrefix(body, "CMake Error at "))
		return m, true
	}
	if strings.HasPrefix(body, "Undefined symbols for") {
		m.length = v.indented(20)
		return m, true
	}
	at := max(strings.Index(body, "undefined reference to"), strings.Index(body, "undefined symbol:"))
	m.message = body[max(at, 0):]
	return m, at >= 0
}
