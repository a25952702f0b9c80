package extract

import (
	"strconv"
	"strings"
)

// shellcheckParser reads ShellCheck's "In file line 2:", and the first remark under the code.
var shellcheckParser = logParser{name: "shellcheck", leads: "I", parse: func(v logView) (logMatch, bool) {
	place, ok := strings.CutPrefix(v.body(0), "In ")
	if !ok || !strings.HasPrefix(v.body(2), "^") {
		return logMatch{}, false
	}
	file, line, _ := strings.Cut(place, " line ")
	m := logMatch{category: CategoryLint, file: file, message: strings.TrimLeft(v.body(2), "^- "), length: v.paragraph(12)}
	m.line, _ = strconv.Atoi(strings.TrimSuffix(line, ":"))
	return m, strings.HasPrefix(m.message, "SC")
}}
