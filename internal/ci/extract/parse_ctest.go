package extract

import "strings"

// ctestParser reads the rows of CTest, and the output that it shows below one that failed.
var ctestParser = logParser{name: "ctest", cues: []string{"Test #", "Test  #", "Test   #"}, parse: parseCTest}

func parseCTest(v logView) (logMatch, bool) {
	counter, row, _ := strings.Cut(v.body(0), "Test ")
	number, row, _ := strings.Cut(trimIndent(row), ": ")
	name, status, dotted := strings.Cut(row, " .")
	if !dotted || !isNumber(strings.TrimPrefix(number, "#")) {
		return logMatch{}, false
	}
	m := logMatch{category: CategoryTest, test: name, weight: 0.85}
	status = upTo(strings.TrimLeft(status, ".* "), "  ")
	switch {
	case status == "Passed" && counter == "": // Only a repeat has no counter.
		m.effect = effectPassesRetry
		return m, true
	case startsWithAny(status, "Passed", "Skipped") || strings.Contains(status, "Disabled"):
		return logMatch{effect: effectNone}, true
	case strings.HasPrefix(status, "Timeout"):
		m.category = CategoryTimeout
	case containsAny(status, "SegFault", "Bus error", "Illegal"):
		m.category = CategoryCrash
	}
	output := v.while(lookAhead, func(l *logLine) bool {
		return !strings.HasPrefix(l.body, "Start ") && !containsAny(l.body, "Test #", "Test  #", "Test   #", "% tests passed")
	})
	if v.find(output, func(body string) bool { return containsAny(body, "[  FAILED  ]", "Sanitizer: ", "= FAILURES =") }) > 0 {
		// The program gives its own account, which is read next.
		m.message, m.relay = status, true
		return m, true
	}
	m.length, m.message = output, status
	if output > 0 && m.category != CategoryTimeout {
		m.message = v.join(max(1, v.mostAlarming(output)), output)
	}
	return m, true
}
