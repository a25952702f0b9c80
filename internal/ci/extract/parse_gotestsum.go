package extract

import (
	"strconv"
	"strings"
)

// gotestsumParser reads the failures that gotestsum lists at its end, with those of each rerun.
var gotestsumParser = logParser{name: "gotestsum", cues: []string{"=== FAIL: "}, parse: func(v logView) (logMatch, bool) {
	title, ok := strings.CutPrefix(v.body(0), "=== FAIL: ")
	subject, times, _ := strings.Cut(title, " (")
	folder, name, _ := strings.Cut(subject, " ")
	if !ok || strings.TrimSpace(name) == "" {
		return logMatch{}, false
	}
	m := logMatch{category: CategoryTest, test: name, length: v.until(60, "=== FAIL: ", "=== Errors", "DONE ")}
	m.length = v.while(m.length, func(l *logLine) bool { return !strings.HasPrefix(l.body, "--- FAIL: ") || l == v.line(1) })
	if m.length == 0 || m.length == 1 && strings.HasPrefix(v.body(1), "--- FAIL: ") {
		return logMatch{effect: effectNone, length: m.length}, true // Its subtests say what failed.
	}
	rerun, _ := strconv.Atoi(upTo(strings.TrimPrefix(times, "re-run "), ")"))
	m.passesNext = passedNextRun(v, subject, rerun)
	// The module's own package has no name here, so an account above that has one is the better.
	m.class = strings.TrimPrefix(folder, ".")
	m.recap = m.class == ""
	return m, true
}}

// passedNextRun reports that there was another run, and that the test is not among its failures.
func passedNextRun(v logView, subject string, rerun int) bool {
	done := v.find(lookAhead, func(body string) bool { return strings.HasPrefix(body, "DONE ") })
	if done == 0 || strings.Contains(v.join(done, done+2), "rerun aborted") {
		return false
	}
	count, _, repeated := strings.Cut(v.body(done)[len("DONE "):], " runs, ")
	runs, _ := strconv.Atoi(count)
	again := v.find(done, func(body string) bool { return strings.HasPrefix(body, "=== FAIL: "+subject+" (") })
	return repeated && runs > rerun+1 && again == 0
}
