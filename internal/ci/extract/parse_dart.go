package extract

import "strings"

// dartParser reads the failed tests of Dart and Flutter, and the remarks of their analyzer.
var dartParser = logParser{name: "dart", cues: []string{" [E]", ".dart:"}, parse: parseDart}

func parseDart(v logView) (logMatch, bool) {
	body := v.body(0)
	if row, failed := strings.CutSuffix(body, " [E]"); failed && hasShape(row, "00:00 +0") {
		_, title, _ := strings.Cut(row, ": ")
		if file, name, located := strings.Cut(title, ".dart: "); located && !strings.Contains(file, " ") {
			title = name
		}
		return logMatch{category: CategoryTest, test: title, length: v.indented(40)}, title != ""
	}
	m := logMatch{category: CategoryLint, message: body}
	// Whether a warning or an info fails the check depends on its flags.
	if startsWithAny(body, "warning • ", "warning - ", "info • ", "info - ") {
		m.weight, m.guessed = 0.6, true
		return m, true
	}
	return m, startsWithAny(body, "error • ", "error - ")
}
