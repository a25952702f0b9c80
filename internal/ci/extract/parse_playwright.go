package extract

import (
	"strconv"
	"strings"

	"github.com/hlx/hlx/internal/text"
)

var playwrightTitle = text.LazyRegexp(`^(?:\d+\) )?(?:\[.+?\] › )?(\S+):(\d+):\d+ › (.+?)[ ─=]*$`)

// playwrightParser reads "1) [browser] › file:1:2 › title", and the closing lists of failed and flaky tests. The browser
// is a leg, and retries repeat the first try.
var playwrightParser = logParser{name: "playwright", cues: []string{" › "}, parse: parsePlaywright}

func parsePlaywright(v logView) (logMatch, bool) {
	body := v.body(0)
	if startsWithAny(body, "✓", "✘", "×", "-", "ok ", "x ") && strings.Count(body, " › ") > 1 {
		return logMatch{category: CategoryTest, message: body, weight: 0.5, guessed: true}, strings.HasPrefix(body, "✘")
	}
	list := playwrightList(v)
	if !isNumbered(body) && list == "" {
		return logMatch{}, false
	}
	groups := v.capture(playwrightTitle)
	if groups == nil {
		return logMatch{}, false
	}
	m := logMatch{category: CategoryTest, class: baseName(groups[1]), test: groups[3], file: groups[1]}
	m.line, _ = strconv.Atoi(groups[2])
	switch {
	case isNumbered(body):
		m.length = v.while(lookAhead, func(l *logLine) bool {
			return l.body == "" || l.indent() > v.line(0).indent() && !strings.HasSuffix(l.body, " failed")
		})
	case list == "flaky":
		m.effect = effectPassesRetry
	default:
		m.recap, m.final = true, true
	}
	return m, true
}

// playwrightList returns "failed" or "flaky" if the line is in the list under such a count.
func playwrightList(v logView) string {
	above := -1
	for strings.Contains(v.body(above), " › ") && v.line(above).indent() == v.line(0).indent() {
		above--
	}
	if count, list, _ := strings.Cut(v.body(above), " "); isNumber(count) && (list == "failed" || list == "flaky") {
		return list
	}
	return ""
}
