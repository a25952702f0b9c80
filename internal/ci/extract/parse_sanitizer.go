package extract

import "strings"

// sanitizerParser reads the reports of AddressSanitizer, ThreadSanitizer and their kin.
var sanitizerParser = logParser{name: "sanitizer", cues: []string{"Sanitizer: ", ": runtime error: "}, parse: parseSanitizer}

func parseSanitizer(v logView) (logMatch, bool) {
	m, body := logMatch{category: CategoryCrash}, v.body(0)
	if file, line, rest, ok := cutLocation(body); ok && strings.HasPrefix(rest, "runtime error: ") {
		// UndefinedBehaviorSanitizer lets the program go on, unless it is told otherwise.
		m.file, m.line, m.message, m.weight = file, line, rest, 0.85
		m.length = v.while(40, func(l *logLine) bool { return l.indent() > 0 || strings.HasPrefix(l.body, "SUMMARY: ") })
		return m, true
	}
	if startsWithAny(body, "ThreadSanitizer: reported", "AddressSanitizer:DEADLYSIGNAL") {
		return logMatch{effect: effectNone}, true
	}
	heading := strings.TrimLeft(body, "=0123456789")
	if !startsWithAny(heading, "ERROR: ", "WARNING: ") ||
		!strings.HasSuffix(upTo(heading[strings.IndexByte(heading, ' ')+1:], ":"), "Sanitizer") {
		return m, false
	}
	m.message = heading
	m.length = v.find(lookAhead, func(body string) bool { return strings.HasPrefix(body, "SUMMARY: ") })
	if m.length == 0 {
		m.length = v.indented(40)
	}
	// The summary's place may be in the sanitizer's own code, so the frames come first.
	m.file, m.line = locate(v.join(1, m.length))
	return m, true
}
