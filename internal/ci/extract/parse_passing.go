package extract

import "strings"

// passingParser reads the lines by which runners open a test's output and say that it passed, or that all did. What a
// passing test logs is no failure.
var passingParser = logParser{
	name: "passing", parse: parsePassing,
	cues: []string{
		"=== RUN", "=== CONT", "=== NAME", "--- PASS: ", "[ RUN      ]", "[       OK ]", "Running ", "Failures: 0, Errors: 0", "live log ",
		"PASSED", " passed", " passing", "test result: ok", " 0 failures", "DONE ",
	},
}

func parsePassing(v logView) (logMatch, bool) {
	body := strings.TrimPrefix(v.body(0), "[INFO] ")
	if name, ok := cutAnyPrefix(body, "=== RUN ", "=== CONT ", "=== NAME ", "[ RUN      ] "); ok {
		return logMatch{effect: effectOpensTest, test: trimIndent(name)}, true
	}
	if name, ok := cutAnyPrefix(body, "--- PASS: ", "[       OK ] "); ok {
		return logMatch{effect: effectPassesTest, test: upTo(name, " (")}, true
	}
	class, runsClass := strings.CutPrefix(body, "Running ")
	switch {
	case runsClass && strings.Contains(class, ".") && !strings.Contains(class, " "): // Surefire
		return logMatch{effect: effectOpensTest, test: class}, true
	case strings.HasPrefix(body, "Tests run: ") && strings.Contains(body, "Failures: 0, Errors: 0"):
		_, class, _ = strings.Cut(body, " in ")
		return logMatch{effect: effectPassesTest, test: class}, true
	case strings.HasPrefix(body, "---") && strings.Contains(body, " live log "): // pytest
		return logMatch{effect: effectOpensTest}, !strings.Contains(body, "teardown")
	case strings.HasPrefix(body, "PASSED"):
		return logMatch{effect: effectPassesTest}, true
	case v.line(0).source != 0 && strings.HasPrefix(body, "DONE ") && !strings.Contains(body[len("DONE "):], " "): // BuildKit
		return logMatch{effect: effectPassesSource}, true
	}
	return logMatch{effect: effectPassesRun}, isCleanTally(v)
}

// isCleanTally recognises a runner's closing count, if neither it nor the counts beside it have a failure.
func isCleanTally(v logView) bool {
	body := strings.Trim(v.body(0), "= ")
	counts := startsWithAny(body, "Tests: ", "Tests  ", "test result: ok") || body != "" && isDigit(body[0]) && saysNothing(body)
	for i := -2; i <= 2 && counts; i++ {
		counts = v.line(i).alarm == 0 || i != 0 && !v.line(i).relay
	}
	return counts
}
