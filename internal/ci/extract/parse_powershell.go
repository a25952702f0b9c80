package extract

import (
	"strconv"
	"strings"
)

// powershellParser reads the errors of PowerShell 7: a command and a place, the code, and the message behind a bar.
var powershellParser = logParser{name: "powershell", cues: []string{"Line |"}, parse: func(v logView) (logMatch, bool) {
	command, place, _ := strings.Cut(v.body(-1), ": ")
	colon := strings.LastIndexByte(place, ':')
	if v.body(0) != "Line |" || colon < 0 {
		return logMatch{}, false
	}
	m := logMatch{category: CategoryUnknown, before: 1, weight: sureWeight, guessed: true}
	m.length = v.while(20, func(l *logLine) bool { return isSourceExcerpt(l.body) || strings.HasPrefix(l.body, "|") })
	// The script of a step is in a temporary file, which nobody can open.
	if !containsAny(place, "_temp") {
		m.file = place[:colon]
		m.line, _ = strconv.Atoi(place[colon+1:])
	}
	said := []string{command + ":"}
	for i := 3; i <= m.length; i++ {
		said = append(said, trimIndent(strings.TrimPrefix(v.body(i), "|")))
	}
	m.message = strings.Join(said, " ")
	if v.find(m.length, func(body string) bool { return containsAny(body, "exit code", "exited with") }) > 2 {
		m.weight, m.relay = relayWeight, true
	}
	return m, m.length > 2
}}
