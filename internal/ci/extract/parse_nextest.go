package extract

import (
	"strings"

	"github.com/hlx/hlx/internal/text"
)

var nextestStatus = text.LazyRegexp(`^(?:TRY (\d+) )?([A-Z+-]{3,12})(?: \d+/\d+)? \[[> ]*[\d.]+s\] (?:\([^)]*\) )?(\S+) (\S.*)$`)

// nextestParser reads the status lines of cargo-nextest, and the output that follows a failed try.
var nextestParser = logParser{
	name: "nextest", parse: parseNextest,
	cues: []string{"FAIL [", "TRY ", "FLAKY ", "TIMEOUT [", "SIGSEGV [", "SIGABRT [", "ABORT ["},
}

func parseNextest(v logView) (logMatch, bool) {
	groups := v.capture(nextestStatus)
	if groups == nil {
		return logMatch{}, false
	}
	m := logMatch{category: CategoryTest, class: groups[3], test: groups[4], final: groups[1] == ""}
	switch status := groups[2]; {
	case status == "PASS" || status == "FLAKY":
		m.effect = effectPassesRetry
		return m, true
	case status == "TMT" || status == "TIMEOUT":
		m.category, m.message = CategoryTimeout, "The test timed out"
	case containsAny(status, "SIG", "SEGV", "ABRT", "ABORT"):
		m.category, m.message = CategoryCrash, "The test's process died: "+status
	case !strings.Contains(status, "FAIL"):
		return logMatch{effect: effectNone}, true
	}
	m.length = v.while(lookAhead, func(l *logLine) bool {
		return !strings.HasSuffix(upTo(l.body, "] "), "s") || !strings.Contains(l.body, " [ ") && !strings.Contains(l.body, " [>")
	})
	m.length = v.until(m.length, "────", "------------", "Cancelling due to", "Canceling due to", "error: test run failed")
	if said := v.find(m.length, isRustFailure); said > 0 {
		m.message = v.join(said, m.length)
	}
	// The closing summary repeats the status alone.
	m.recap = m.length == 0
	m.final = m.final || m.recap && isAfterSummary(v)
	return m, true
}

func isAfterSummary(v logView) bool {
	for i := range v.back(lookBehind) {
		if strings.HasPrefix(v.body(-i-1), "Summary [") {
			return true
		}
	}
	return false
}
