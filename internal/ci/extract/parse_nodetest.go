package extract

import "strings"

// nodeTestParser reads "✖ title (1.2ms)" of Node.js's own runner, with the error indented below it.
var nodeTestParser = logParser{name: "node-test", cues: []string{"✖ "}, parse: func(v logView) (logMatch, bool) {
	title, ok := strings.CutPrefix(v.body(0), "✖ ")
	open := strings.LastIndex(title, " (")
	if !ok || open <= 0 || !strings.HasSuffix(title, "ms)") || !isDigit(title[open+2]) || title[0] == ' ' {
		return logMatch{}, false
	}
	m := logMatch{category: CategoryTest, test: title[:open], length: v.indented(60)}
	if m.length == 0 || v.from(v.nextText(0)).line(0).body == "" || startsWithAny(v.body(1), "✖ ", "✔ ", "▶ ") {
		return logMatch{effect: effectNone}, true // A suite, or a test whose error is in the closing list.
	}
	return m, true
}}
