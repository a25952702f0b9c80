package extract

import "strings"

// bundlerParser reads the errors of webpack, Next.js and esbuild, whose place is on a line of its own.
var bundlerParser = logParser{name: "bundler", cues: []string{"Module not found: ", "Type error: ", "[ERROR] "}, parse: parseBundler}

func parseBundler(v logView) (logMatch, bool) {
	m := logMatch{category: CategoryBuild, message: v.body(0)}
	if message, ok := cutAnyPrefix(m.message, "✘ [ERROR] ", "X [ERROR] "); ok {
		m.message, m.length = message, v.indented(12)
		m.file, m.line, _, ok = cutLocation(v.body(v.nextText(0)))
		return m, ok
	}
	if !startsWithAny(m.message, "Module not found: ", "Type error: ") {
		return m, false
	}
	place := v.body(-1)
	if _, after, found := strings.Cut(place, " in "); found && strings.HasPrefix(place, "ERROR") {
		place = upTo(after, " ")
	}
	if file, line, _, located := cutLocation(place); located {
		m.file, m.line, m.before = file, line, 1
	} else if hasExtension(place) && !strings.Contains(place, " ") {
		m.file, m.before = place, 1
	}
	m.length = v.while(10, func(l *logLine) bool {
		return l.body == "" || isSourceExcerpt(l.body) || strings.HasPrefix(l.body, "|")
	})
	return m, true
}
