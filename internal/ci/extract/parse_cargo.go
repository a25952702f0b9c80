package extract

import "strings"

// cargoParser reads the output of failed Rust tests, and panics.
var cargoParser = logParser{name: "cargo", cues: []string{" stdout ----", "panicked at "}, parse: parseCargo}

// isRustFailure recognises where a test's output starts to say why it failed.
func isRustFailure(body string) bool {
	return strings.HasPrefix(body, "thread '") && containsAny(body, "panicked at ", "overflowed its stack") ||
		strings.HasPrefix(body, "Error: ")
}

func parseCargo(v logView) (logMatch, bool) {
	body := v.body(0)
	if name, ok := strings.CutSuffix(body, " stdout ----"); ok {
		m := logMatch{category: CategoryTest, test: strings.TrimPrefix(name, "---- "), length: v.until(50, "---- ", "failures:")}
		if said := v.find(m.length, isRustFailure); said > 0 {
			m.message = v.join(said, m.length)
		}
		return m, true
	}
	_, place, ok := strings.Cut(body, "panicked at ")
	if !ok || !strings.HasPrefix(body, "thread '") {
		return logMatch{}, false
	}
	m := logMatch{category: CategoryCrash, length: v.paragraph(8), weight: 0.85}
	// A test runs in a thread of its name, and its output is not set apart if that was asked for.
	thread := upTo(body[len("thread '"):], "'")
	if strings.Contains(thread, "::") || strings.HasPrefix(thread, "test") || strings.Contains(place, "tests/") {
		m.category = CategoryTest
	}
	if m.file, m.line, _, ok = cutLocation(place); !ok {
		m.message = place
	}
	return m, true
}
