package extract

import "strings"

const goName = "go"

// goParser reads failed tests, panics, data races, and the errors of the compiler, vet and linters.
var goParser = logParser{
	name: goName, parse: parseGo,
	cues: []string{"--- FAIL: ", "panic: ", "fatal error: ", "WARNING: DATA RACE", ".go:", "FAIL\t"},
}

func parseGo(v logView) (logMatch, bool) {
	body := v.body(0)
	if title, ok := strings.CutPrefix(body, "--- FAIL: "); ok {
		return goTest(v, upTo(title, " (")), true
	}
	if verdict, ok := strings.CutPrefix(body, "FAIL\t"); ok {
		return logMatch{effect: effectEndsPackage, class: upTo(upTo(verdict, "\t"), " ")}, true
	}
	if startsWithAny(body, "panic: ", "WARNING: DATA RACE") ||
		strings.HasPrefix(body, "fatal error: ") && strings.Contains(v.join(1, 4), "goroutine ") {
		m := logMatch{category: CategoryCrash, message: body, length: goTraceLength(v)}
		if strings.HasPrefix(body, "panic: test timed out") {
			m.category = CategoryTimeout
		}
		return m, true
	}
	if v.line(0).indent() > 0 {
		return logMatch{}, false
	}
	file, line, rest, ok := cutLocation(strings.TrimPrefix(body, "vet: "))
	if !ok || !strings.HasSuffix(file, ".go") || rest == "" || strings.HasPrefix(rest, "+0x") {
		return logMatch{}, false
	}
	m := logMatch{category: CategoryBuild, file: file, line: line, message: rest, length: v.indented(6)}
	switch column := body[strings.Index(body, ".go:")+len(".go:"):]; {
	case namesRule(rest) && !isCompilerError(rest):
		m.category = CategoryLint
	case !hasShape(skipDigits(column), ":0") && !strings.HasPrefix(v.body(-1), "# "):
		m.weight, m.guessed = 0.65, true // Go's logger prints a place too, but no column.
	}
	return m, true
}

func goTraceLength(v logView) int { return v.until(30, "FAIL", "exit status", "ok  ", "======") }

func goTest(v logView, name string) logMatch {
	m := logMatch{category: CategoryTest, test: name}
	m.length = v.while(40, func(l *logLine) bool {
		return (l.body == "" || l.indent() > v.line(0).indent()) && !startsWithAny(l.body, "--- FAIL", "--- PASS", "--- SKIP")
	})
	if next := m.length + 1; strings.HasPrefix(v.body(next), "panic: ") && strings.Contains(v.join(next, next+1), "[recovered") {
		m.message, m.length = v.body(next), next+goTraceLength(v.from(next))
	}
	if m.length > 0 {
		return m
	}
	// With -v, a test's output comes ahead of its verdict, under a line that names it.
	for above := -1; above >= -v.back(lookBehind); above-- {
		if body := v.body(above); strings.HasPrefix(body, "=== ") && strings.HasSuffix(body, " "+name) {
			said := v.from(above).until(min(30, -above-1), "=== ", "--- ")
			m.message = v.join(above+1, above+said)
			if said > 0 && above >= -40 {
				m.before = -above
			}
			break
		}
	}
	if m.message == "" && hasFailedSubtest(v, name) {
		m.weight, m.relay = 0.75, true
	}
	return m
}

func hasFailedSubtest(v logView, name string) bool {
	before := v.back(lookBehind)
	return v.from(-before-1).find(before+40, func(body string) bool { return strings.HasPrefix(body, "--- FAIL: "+name+"/") }) > 0
}
