package extract

import (
	"encoding/json"
	"strings"
)

// cutGoEvent returns the line that an event of "go test -json" carries, which is empty if it has none, and its package.
func cutGoEvent(text string) (pkg, line string, found bool) {
	if !startsWithAny(text, `{"Time":"`, `{"Action":"`, `{"ImportPath":"`) {
		return "", text, false
	}
	var event struct{ Action, Package, Output string }
	if json.Unmarshal([]byte(text), &event) != nil || event.Action == "" {
		return "", text, false
	}
	return event.Package, trimEnd(withoutEscapes(upTo(event.Output, "\n"))), true
}

// withoutGoEvent puts the line of an event in its place, in a log's line and in its quoted form.
func withoutGoEvent(l *logLine, text string) string {
	pkg, line, found := cutGoEvent(text)
	if found {
		l.quoted, l.source = strings.TrimSuffix(trimEnd(l.quoted), text)+line, l.source.within(pkg)
	}
	return line
}
