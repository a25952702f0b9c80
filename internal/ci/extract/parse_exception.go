package extract

import "strings"

const exceptionName = "exception"

// exceptionParser reads an exception with a stack trace, from the JVM, .NET or Node.js. Programs log many that they
// survive, so only an unhandled one is sure.
var exceptionParser = logParser{name: exceptionName, cues: []string{"Exception", "Error", "Unhandled exception"}, parse: parseException}

func parseException(v logView) (logMatch, bool) {
	l := v.line(0)
	if l.alarm < 0.5 && !l.relay && !namesException(l.body) || !isFrame(withoutLevel(v.body(1))) && !isFrame(withoutLevel(v.body(2))) {
		return logMatch{}, false
	}
	m := logMatch{category: CategoryUnknown, likely: CategoryCrash, message: l.body, weight: 0.85, guessed: true, relay: l.relay}
	m.length = v.while(lookAhead, func(next *logLine) bool {
		_, caused := cutCause(next.body)
		return next == v.line(1) || caused || isFrame(withoutLevel(next.body)) || startsWithAny(next.body, "... ", "--- End of", "Suppressed: ")
	})
	if strings.HasSuffix(l.body, ":") && !isFrame(v.body(1)) { // It wraps others.
		m.message += " " + v.body(1)
	}
	// Node.js prints the error's fields, and its own version as it dies. Those of a failed command hold its output.
	if strings.HasSuffix(v.body(m.length), "{") && !m.relay {
		m.length += v.from(m.length).while(40, func(next *logLine) bool { return next.indent() > l.indent() || next.body == "}" })
	}
	switch {
	case m.relay:
		m.weight = relayWeight
	case startsWithAny(l.body, "Unhandled exception", "Unhandled Exception", `Exception in thread "main"`),
		strings.HasPrefix(v.body(v.nextText(m.length)), "Node.js v"):
		m.category, m.weight, m.guessed = CategoryCrash, 0.9, false
	}
	if _, module, missing := strings.Cut(l.body, "Cannot find module '"); missing {
		m.category = CategoryDependency
		if startsWithAny(module, ".", "/") && !strings.Contains(upTo(module, "'"), "node_modules") || isRooted(module) && module[0] != '/' {
			m.category = CategoryConfiguration // A file of the project's own.
		}
	}
	return withDeepestCause(v, m), true
}

// namesException recognises a line that starts with the full name of an exception's type.
func namesException(body string) bool {
	kind := upTo(body, ":")
	return !strings.Contains(kind, " ") && endsWithAny(kind, "Exception", "Error")
}
