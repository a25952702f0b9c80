package extract

import (
	"cmp"
	"strings"
)

// npmParser reads npm's account of its own failure, which has its label on every line and its reason near the top.
var npmParser = logParser{name: "npm", cues: []string{"npm ERR!", "npm error"}, parse: parseNPM}

func cutNPMLabel(body string) (text string, labelled bool) {
	text, labelled = cutAnyPrefix(body, "npm ERR!", "npm error")
	return trimIndent(text), labelled
}

func parseNPM(v logView) (logMatch, bool) {
	if _, labelled := cutNPMLabel(v.body(0)); !labelled {
		return logMatch{}, false
	}
	m := logMatch{category: CategoryUnknown, weight: 0.85}
	m.length = v.while(lookAhead, func(l *logLine) bool { return startsWithAny(l.body, "npm ERR!", "npm error") })
	account := v.join(0, m.length)
	installs := containsAny(account, "node_modules", "node-gyp") && containsAny(account, "command failed", "install:")
	if !installs && containsAny(account, "ELIFECYCLE", "Lifecycle script", "Test failed.", "command failed") {
		m.message, m.weight, m.guessed, m.relay = npmScript(v, m.length), relayWeight, true, true
		return m, true
	}
	if installs || containsAny(account, "code EBADENGINE", "code E404", "code ETARGET", "code EINTEGRITY", "code EBADPLATFORM") {
		m.category = CategoryDependency
	}
	m.message = npmReason(v, m.length, installs)
	if m.message == "" && m.length == lookAhead { // Spare each of its lines the same search.
		m.effect = effectNone
		return m, true
	}
	return m, m.message != ""
}

// npmScript returns the line that names the script which failed.
func npmScript(v logView, length int) string {
	for i := range length + 1 {
		if containsAny(v.body(i), "`", "command sh") {
			return v.body(i)
		}
	}
	return v.body(0)
}

// npmReason returns the first line that is no mere field. The output of a package's install script is long, so there it
// is the first that names an error.
func npmReason(v logView, length int, installs bool) (reason string) {
	for i := range length + 1 {
		l := v.line(i)
		said, _ := cutNPMLabel(l.body)
		if !strings.Contains(said, " ") || isEpilogue(l.body) ||
			startsWithAny(said, "code ", "syscall ", "path ", "command ", "cwd ", "Linux ", "argv ") {
			continue
		}
		if !installs || !l.relay && (l.symptom != nil || containsAny(said, "error: ", "Error: ")) {
			return l.body
		}
		reason = cmp.Or(reason, l.body)
	}
	return reason
}
