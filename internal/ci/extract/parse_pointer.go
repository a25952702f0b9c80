package extract

import "strings"

// pointerParser reads a diagnostic whose place is on the next line, after an arrow: rustc's form, which Clippy, Ruff,
// ty and typos have taken over.
var pointerParser = logParser{name: "pointer", cues: []string{"error[E", "--> ", "╭▸", "┌─"}, parse: parsePointer}

func cutPointer(body string) (file string, line int, found bool) {
	place, found := cutAnyPrefix(body, "--> ", "╭▸ ", "┌─ ")
	file, line, _, located := cutLocation(place)
	return file, line, found && located
}

func parsePointer(v logView) (logMatch, bool) {
	if strings.HasPrefix(v.body(0), "error[E") {
		m := logMatch{category: CategoryBuild, message: v.body(0), length: v.paragraph(40)}
		m.file, m.line, _ = cutPointer(v.body(1))
		return m, true
	}
	file, line, found := cutPointer(v.body(0))
	heading := v.body(-1)
	if !found || heading == "" || startsWithAny(heading, "note", "help", "info", "|") {
		return logMatch{}, false
	}
	m := logMatch{category: CategoryLint, message: heading, file: file, line: line, before: 1}
	m.length = v.while(40, func(l *logLine) bool { return l.body != "" && !startsWithAny(l.body, "error", "warning") })
	account := v.join(1, m.length)
	switch {
	case strings.HasPrefix(heading, "warning"):
		m.weight, m.guessed, m.aside = 0.3, true, true
	case strings.HasSuffix(file, ".rs") && !containsAny(account, "clippy", "-D warnings") && !strings.Contains(heading, "should be `"),
		strings.HasSuffix(file, ".toml"):
		m.category = CategoryBuild
	case strings.HasSuffix(file, ".prisma"):
		m.category = CategoryConfiguration
	}
	return m, true
}
