package extract

import (
	"strings"
)

// msbuildParser reads "origin(line,column): error CODE: text [project]", which the C#, F# and MSVC compilers share.
var msbuildParser = logParser{name: "msbuild", cues: []string{": error ", ": fatal error "}, parse: parseMSBuild}

func parseMSBuild(v logView) (logMatch, bool) {
	origin, rest, ok := strings.Cut(v.body(0), ": error ")
	if !ok {
		origin, rest, _ = strings.Cut(v.body(0), ": fatal error ")
	}
	code, text, ok := strings.Cut(rest, ":")
	if !ok || code != "" && (strings.Contains(code, " ") || !isUpper(code[0])) {
		return logMatch{}, false
	}
	project := strings.LastIndex(text, " [")
	if project >= 0 && strings.HasSuffix(text, "]") && containsAny(text[project:], "proj", ".sln", ".targets") {
		text = text[:project]
	}
	m := logMatch{category: CategoryBuild, message: strings.TrimPrefix(code+":"+text, ": ")}
	m.relay = startsWithAny(code, "MSB3073", "MSB6006", "MSB4181") || code == "" && (v.line(0).relay || isWorkItemRelay(text))
	// MSBuild repeats the origin and the code on each line of a message, and indents the text.
	start := v.body(0)[:len(v.body(0))-len(rest)] + code + ":  "
	m.length = v.while(12, func(l *logLine) bool { return strings.HasPrefix(l.body, start) })
	// A parallel build puts the number of its node first.
	origin = strings.TrimSpace(strings.TrimPrefix(skipDigits(origin), ">"))
	if file, line, _, located := cutLocation(origin); located {
		m.file, m.line = file, line
	} else if hasExtension(origin) {
		m.file = origin
	}
	switch {
	case strings.Contains(text, "TELEMETRY=Test)"):
		m.category = CategoryTest
	case startsWithAny(code, "CA", "SA", "IDE", "WHITESPACE"):
		m.category = CategoryLint
	}
	return m, true
}

// isWorkItemRelay recognises a build that only names the work which failed on another machine.
func isWorkItemRelay(text string) bool {
	return containsAny(text, "Work item ", "work item ") && strings.Contains(text, " has failed")
}
