package extract

import "strings"

// vitestParser reads "FAIL file > suite > test", the errors that no test caught, and the tests that passed on retry.
var vitestParser = logParser{
	name: "vitest", parse: parseVitest,
	cues: []string{"FAIL  ", "⎯ Unhandled Rejection", "⎯ Uncaught Exception", "⎯ Unhandled Error", "(retry x"},
}

func parseVitest(v logView) (logMatch, bool) {
	body := v.body(0)
	switch {
	case strings.Contains(body, "⎯ Unhandled Errors"):
		return logMatch{effect: effectNone, length: v.until(6, "⎯⎯⎯")}, true
	case strings.HasPrefix(body, "⎯"):
		return logMatch{category: CategoryCrash, length: v.until(60, "⎯⎯⎯")}, true
	case isPassMark(body):
		name := trimIndent(strings.TrimLeft(upTo(body, " (retry x"), "✓✔√"))
		if last := strings.LastIndexByte(name, ' '); last > 0 && strings.HasSuffix(name, "ms") && isDigit(name[last+1]) {
			name = name[:last]
		}
		return logMatch{category: CategoryTest, test: name, message: unseenTry, retried: true}, name != ""
	}
	title, ok := strings.CutPrefix(body, "FAIL  ")
	if !ok {
		return logMatch{}, false
	}
	m := logMatch{category: CategoryTest}
	file, name, isTest := strings.Cut(title, " > ")
	file, _, isSuite := strings.Cut(file, " [ ")
	// The name of a project may come first.
	m.class, m.test = file[strings.LastIndexByte(file, ' ')+1:], name
	if isSuite {
		m.test = m.class
	}
	// Tests that fail alike are listed together, above their one error.
	listed := v.while(lookAhead-60, func(l *logLine) bool { return strings.HasPrefix(l.body, "FAIL  ") })
	end := listed + v.from(listed).until(60, "FAIL ", "⎯⎯⎯")
	m.message = v.join(listed+1, end)
	if v.body(listed) == body {
		m.length = end
	}
	return m, isTest || isSuite
}
