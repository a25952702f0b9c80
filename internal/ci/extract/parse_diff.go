package extract

import "strings"

// diffParser reads a unified diff, or rustfmt's, which is how formatters and checks of generated files usually complain.
var diffParser = logParser{name: "diff", cues: []string{"+++ ", "Diff in "}, parse: parseDiff}

func parseDiff(v logView) (logMatch, bool) {
	m := logMatch{category: CategoryUnknown, likely: CategoryLint, weight: 0.8, guessed: true}
	m.message = "The file differs from what was expected"
	name, isNew := strings.CutPrefix(v.body(0), "+++ ")
	if place, ok := strings.CutPrefix(v.body(0), "Diff in "); ok {
		m.category, m.message = CategoryLint, "The file is not formatted"
		m.file, m.line, _, _ = cutLocation(strings.Replace(place, " at line ", ":", 1))
	} else if isNew && strings.HasPrefix(v.body(-1), "--- ") && strings.HasPrefix(v.body(1), "@@") {
		name, _ = cutAnyPrefix(upTo(name, "\t"), "b/", "new/")
		m.file, m.before = strings.TrimSuffix(name, ":after"), 1
	}
	m.length = v.while(60, func(l *logLine) bool {
		return l.text == "" || strings.IndexByte(" +-@\\", l.text[0]) >= 0 && !strings.HasPrefix(l.text, "--- ")
	})
	return m, m.file != ""
}
