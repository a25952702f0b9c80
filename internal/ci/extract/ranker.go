package extract

import "strings"

const (
	rankerName = "ranker"
	// minAlarm is the alarm at which a line that no parser knows is kept.
	minAlarm = 0.25
	// vagueAlarm puts a line that only names what failed just behind one that gives any reason.
	vagueAlarm = 0.42
	// headedAlarm is that of the line which a bare "Errors:" introduces.
	headedAlarm = 0.75
	// farHit is how deep in a line a complaint is too far from its start to be shown with it.
	farHit = 400
)

// weigh corrects the alarm of a line's phrases by the kind of line that they are in.
func (l *logLine) weigh() {
	body := l.body
	if !l.flagged && (isFrame(withoutLevel(body)) || isRoutine(body) || isSourceExcerpt(body)) || isEpilogue(body) {
		l.alarm, l.symptom, l.relay = 0, nil, false
		return
	}
	l.relay = l.symptom == nil && (l.relay || isBuildToolRelay(body) || saysNothing(body))
	switch {
	case l.flagged:
		l.alarm = 1
	case makesWarningsFatal(body):
		l.alarm, l.relay = relayWeight, true
	case isWarning(body) && (l.symptom == nil || !l.symptom.final):
		l.alarm, l.relay = l.alarm*0.4, false
	case l.relay:
		l.alarm = min(l.alarm, relayWeight)
	case l.symptom == nil && namesOnlyWhat(body):
		l.alarm = min(l.alarm, vagueAlarm)
	case containsAny(firstBytes(body, 48), "INFO", "[info]"):
		l.alarm = min(l.alarm*0.7, 1)
	default:
		l.alarm = min(l.alarm, 1)
	}
}

// rankLine reads a line that no parser knows, with the indented lines that continue it.
func rankLine(v logView) logMatch {
	l := v.line(0)
	m := logMatch{parser: rankerName, category: CategoryUnknown, message: l.body, weight: float64(l.alarm), guessed: true, relay: l.relay}
	if l.symptom != nil {
		m.parser = l.symptom.name
	}
	if l.hit > farHit {
		m.message = complaintIn(l)
		if l.hit > maxQuotedRunes-farHit {
			l.quoted, l.text, l.body, l.hit = m.message, m.message, m.message, 0
		}
	}
	if l.relay {
		return m
	}
	if l.alarm >= 0.5 {
		m.length = v.continuation(12)
	}
	if m.length > 0 && strings.HasSuffix(l.body, ":") {
		m.message += " " + v.body(1)
	}
	if isPassMark(v.body(v.nextText(m.length))) && l.indent() == 0 && !l.flagged && !strings.Contains(l.body, "FAIL") {
		m.weight *= survivedFactor // Most runners print a test's mark after what it logged.
	}
	return withDeepestCause(v, m)
}

// continuation counts the following lines that go on with the current one, and report nothing of their own: those
// that are indented, or under a heading, the rest of its paragraph.
func (v logView) continuation(limit int) int {
	l := v.line(0)
	heading := strings.HasSuffix(l.body, ":")
	return v.while(limit, func(next *logLine) bool {
		if next.body == "" || next.flagged || next.symptom != nil || next.cued || isNumbered(next.body) {
			return false
		}
		if isFrame(next.body) {
			return true
		}
		_, _, _, located := cutLocation(next.body)
		return !located && (next.indent() > l.indent() && next.alarm <= max(l.alarm, 0.5) || heading && next.alarm < 0.5 && !isRoutine(next.body))
	})
}

// isHeading recognises a relay whose reasons follow it.
func isHeading(body string) bool {
	return strings.HasSuffix(body, ":") && !containsAny(body, "ommand failed", "commands failed", "tasks:", "with error:") ||
		endsWithAny(body, "SUMMARY", "FAILURES", "rake aborted!", "Failed to compile.")
}

// alarmHeaded raises the alarm of the first sentence under the heading in view, whatever its words.
func alarmHeaded(v logView) {
	const reach = 4
	for i := 1; i <= reach && v.line(i).marker == markerNone; i++ {
		l := v.line(i)
		if !strings.Contains(l.body, " ") || !strings.ContainsFunc(l.body, isScriptRune) || l.relay && isHeading(l.body) {
			continue
		}
		if !l.relay && !isRoutine(l.body) && !isEpilogue(l.body) && !isFrame(l.body) && !isWarning(l.body) && !saysNothing(l.body) {
			l.alarm = max(l.alarm, headedAlarm)
		}
		return
	}
}
