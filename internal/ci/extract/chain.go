package extract

import "strings"

// cutCause returns what a line gives as the cause of the error above it, in the forms of Java, Node.js, .NET, Rust and uv.
// It is empty if the causes are listed below.
func cutCause(body string) (cause string, found bool) {
	cause, found = cutAnyPrefix(body, "Caused by:", "Caused:", "[cause]:", "---> ", "╰─▶", "├─▶", "caused by:")
	return strings.TrimSuffix(trimIndent(cause), " {"), found && !isHex(strings.TrimSpace(cause)+"0") || found && cause == ""
}

// withDeepestCause extends a match over the causes that follow it, and takes the last as its message. One that only
// says that a program failed leaves that program's output to speak.
func withDeepestCause(v logView, m logMatch) logMatch {
	for i := 1; i <= max(m.length, v.nextText(m.length)) && v.line(i).marker == markerNone; i++ {
		cause, found := cutCause(v.body(i))
		if !found {
			continue
		}
		said, last := i, i
		if cause == "" {
			last += v.from(i).while(8, func(l *logLine) bool {
				return l.body != "" && l.indent() > v.line(i).indent() && !isOutputHeading(l.body)
			})
			said = listedCause(v, i, last)
			cause = strings.TrimPrefix(skipDigits(v.body(said)), ": ")
		}
		if v.line(said).relay || cause == v.body(i) || namesOnlyWhat(cause) && v.line(said).symptom == nil {
			m.relay = m.relay || m.guessed && m.parser != exceptionName
			continue
		}
		m.message, m.symptom, m.length, m.relay = cause, v.line(said).symptom, max(m.length, last), false
	}
	return m
}

// listedCause returns the offset of the deepest cause in a list: the last that has a number, or else the only one.
func listedCause(v logView, heading, last int) int {
	for last > heading+1 && !hasShape(v.body(last), "0: ") {
		last--
	}
	return last
}

func isOutputHeading(body string) bool { return startsWithAny(body, "--- stdout", "--- stderr") }

// explain finds the symptom that says most about a failure that is no test's. A download that the network broke is no
// fault of the build, even if only a line near the error says so; that line then joins the message.
func explain(v logView, m logMatch) logMatch {
	if m.symptom == nil {
		m.symptom = v.line(0).symptom
	}
	if said := markedSymptom(m.message, v); said != nil && (m.symptom == nil || said.precedence < m.symptom.precedence) {
		m.symptom = said
	}
	m.category = categoryWith(m, m.message+"\n"+v.body(0))
	if m.symptom != nil && m.symptom.root || m.category == CategoryLint || m.relay || m.line > 0 && m.category == CategoryBuild {
		return m
	}
	first, last := -m.before, m.length
	if m.category == CategoryDependency {
		if m.guessed { // A package manager says it twice.
			m.length += v.from(m.length).while(nearLines, func(l *logLine) bool { return l.symptom == m.symptom })
		}
		first, last = -v.back(m.before+nearLines), m.length+v.from(m.length).while(nearLines, func(*logLine) bool { return true })
	}
	for i := last; i >= first; i-- {
		if l := v.line(i); l.symptom != nil && l.symptom.root && !willBeRetried(l.body) {
			m.symptom, m.before, m.length = l.symptom, max(m.before, -i), max(m.length, i)
			m.category = categoryWith(m, l.body)
			m.reason = withoutSharedStart(unboxed(l.body), v.body(0))
			break
		}
	}
	return m
}

// withoutSharedStart drops the origin and code that a tool repeats on each line of one error.
func withoutSharedStart(line, first string) string {
	for {
		field, rest, found := strings.Cut(line, ": ")
		if !found || !strings.HasPrefix(first, field+": ") {
			return trimIndent(line)
		}
		line, first = rest, first[len(field)+2:]
	}
}

// nearLines is how far from a package manager's verdict it may have said why.
const nearLines = 4

// markedSymptom returns the symptom of a message that a parser took from below the line in view.
func markedSymptom(message string, v logView) *symptom {
	if strings.Contains(v.body(0), message) {
		return nil
	}
	return markedLine(message).symptom
}

// categoryWith decides between the category that a parser gave and that of the match's symptom, which is in text.
func categoryWith(m logMatch, text string) Category {
	s := m.symptom
	switch {
	case s == nil || m.category == CategoryLint:
		return m.category
	case m.category == CategoryBuild && m.line > 0 && !isAboutDownload(s, text):
		return m.category // A compiler quotes any word that the code has.
	case s.name == refusedName || s.name == networkName:
		return networkCategory(m, text)
	case m.category == CategoryUnknown, s.root, s.alarm >= 0.75 && m.category != CategoryDependency:
		return s.category
	case m.category != CategoryDependency && s.category == CategoryConfiguration:
		return s.category
	}
	return m.category
}

// isAboutDownload tells a symptom that a compiler met while it fetched or ran from a word of the code.
func isAboutDownload(s *symptom, text string) bool {
	return s.category == CategoryDependency && !containsAny(text, "could not be resolved", "o module named") || s.whole ||
		s.root && containsAny(text, "://", "dial tcp") ||
		s.category == CategoryCrash && s.alarm >= 0.75 && strings.Contains(text, "internal compiler")
}
