package extract

import "strings"

// minitestParser reads "Failure:" or "Error:", with or without a number, above "Class#test [file:12]:".
var minitestParser = logParser{name: "minitest", cues: []string{"Failure:", "Error:"}, parse: func(v logView) (logMatch, bool) {
	heading := strings.TrimPrefix(skipDigits(v.body(0)), ") ")
	if heading != "Failure:" && heading != "Error:" {
		return logMatch{}, false
	}
	title, place, _ := strings.Cut(strings.TrimSuffix(v.body(1), ":"), " [")
	class, test, named := strings.Cut(strings.TrimSpace(title), "#")
	m := logMatch{category: CategoryTest, class: class, test: test, length: v.paragraph(40)}
	m.file, m.line, _, _ = cutLocation(place)
	m.message = v.join(2, m.length)
	return m, named && test != "" && strings.HasSuffix(v.body(1), ":")
}}
