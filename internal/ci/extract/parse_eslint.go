package extract

import (
	"strconv"

	"github.com/hlx/hlx/internal/text"
)

var eslintProblem = text.LazyRegexp(`^(?:(\d+):\d+ +(?:error|✖|Error:)|Line (\d+):\d+:) +(.+)$`)

// eslintParser reads the default format of ESLint, stylelint and yamllint, and the forms that Next.js and Create React App
// give it: a file, and its problems below it.
var eslintParser = logParser{name: "eslint", cues: []string{"  error  ", " ✖ ", "  Error: ", "Line "}, parse: parseESLint}

func parseESLint(v logView) (logMatch, bool) {
	if !isDigit(v.body(0)[0]) && !startsWithAny(v.body(0), "Line ") {
		return logMatch{}, false
	}
	groups := v.capture(eslintProblem)
	if groups == nil {
		return logMatch{}, false
	}
	m := logMatch{category: CategoryLint, message: groups[3]}
	m.line, _ = strconv.Atoi(groups[1] + groups[2])
	above := -1
	for v.body(above) != "" && (isDigit(v.body(above)[0]) || startsWithAny(v.body(above), "Line ")) {
		above--
	}
	if hasExtension(v.body(above)) {
		m.file = v.body(above)
		if above == -1 {
			m.before = 1
		}
	}
	return m, true
}
