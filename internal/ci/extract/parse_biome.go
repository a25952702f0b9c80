package extract

import "strings"

// biomeParser reads Biome's diagnostics: a place and a rule ahead of a long line, and the message below.
var biomeParser = logParser{name: "biome", cues: []string{" ━━━"}, parse: func(v logView) (logMatch, bool) {
	fields := strings.Fields(v.body(0))
	said := v.nextText(0)
	message, isError := cutAnyPrefix(v.body(said), "✖ ", "× ")
	if len(fields) < 3 || !isError {
		return logMatch{}, false
	}
	m := logMatch{category: CategoryLint, file: fields[0], message: message + " (" + fields[1] + ")"}
	m.length = v.while(40, func(l *logLine) bool { return l.body == "" || l.indent() > 0 })
	if file, line, _, located := cutLocation(fields[0]); located {
		m.file, m.line = file, line
	}
	return m, hasExtension(m.file)
}}
