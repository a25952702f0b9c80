package extract

import (
	"strings"
)

// prettierParser reads the files that a format check lists, as Prettier, Black and Ruff print them.
var prettierParser = logParser{
	name: "prettier", parse: parsePrettier,
	cues: []string{"[warn] ", "ould reformat", "Code style issues found"},
}

func parsePrettier(v logView) (logMatch, bool) {
	m := logMatch{category: CategoryLint, message: "The file is not formatted"}
	isFile := func(text string) bool { return hasExtension(text) && !strings.Contains(text, " ") }
	text := strings.TrimPrefix(v.body(0), "[warn] ")
	if file, ok := cutAnyPrefix(text, "would reformat ", "Would reformat: "); ok {
		m.file = file
		return m, true
	}
	if m.file = text; isFile(text) { // Other tools warn in this shape too, but give no such verdict.
		listed := v.while(lookAhead, func(l *logLine) bool { return strings.HasPrefix(l.body, "[warn] ") })
		return m, listed == lookAhead || strings.Contains(v.body(listed), "Code style issues")
	}
	// Versions before 2.0 list the files bare, above the verdict.
	for m.before < 20 && isFile(v.body(-m.before-1)) {
		m.before++
	}
	if m.file, m.message = "", text; m.before == 0 {
		m.weight = 0.7
	}
	return m, strings.HasPrefix(text, "Code style issues found")
}
