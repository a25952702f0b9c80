package extract

import "strings"

// ginkgoParser reads a failed spec of Ginkgo: its mark, its title and place, and the reason after another mark.
var ginkgoParser = logParser{name: "ginkgo", cues: []string{"• [FAILED]", "• [PANICKED]", "• [TIMEDOUT]"}, parse: parseGinkgo}

func parseGinkgo(v logView) (logMatch, bool) {
	m := logMatch{category: CategoryTest, test: strings.Replace(v.body(1), "[It] ", "", 1), length: v.until(lookAhead, "----------")}
	said := v.find(m.length, func(body string) bool {
		return startsWithAny(body, "[FAILED] ", "[PANICKED] ", "[TIMEDOUT] ") && !strings.Contains(body, "] in [")
	})
	if said > 0 {
		// Gomega spreads one sentence over several lines.
		more := v.from(said).while(4, func(l *logLine) bool { return l.body != "" && !strings.HasPrefix(l.body, "In [") })
		m.message = strings.Join(strings.Fields(v.join(said, said+more))[1:], " ")
	}
	return m, strings.HasPrefix(v.body(0), "• [") && m.test != "" && m.length > 0
}
