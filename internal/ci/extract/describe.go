package extract

import (
	"slices"
	"strings"
)

// maxOwnPart is how much of a message is kept when the line that explains it is added.
const maxOwnPart = 200

// described returns what a failure that is no test's is identified by.
func (m logMatch) described() failure {
	f := failure{file: m.file, message: m.message, detail: m.detail, category: m.category, symptom: m.symptom}
	if m.reason != "" && !strings.Contains(m.message, m.reason) {
		f.message = bounded(m.message, maxOwnPart)
		if !endsWithAny(f.message, ".", ":") {
			f.message += ":"
		}
		f.message += " " + m.reason
	}
	return f
}

// signal describes a finding. ending is the last lines of its step, if that failed.
func (f *logFinding) signal(ending []logLine) Signal {
	v := logView{f.lines, f.head}
	detail := strings.TrimRight(v.join(1, f.length), "\n")
	if f.parser == chainParserName {
		detail = earlierExceptions(f.lines[f.head-f.before:f.head]) + v.join(0, 0) + detail
	}
	var s Signal
	if f.test == "" {
		s = f.failureSignal(detail, ending)
	} else {
		s = chosenTestSignal(f.test, f.class, chooseMessage(f.message), detail)
		if f.category != CategoryTest {
			s.Category = f.category
		}
	}
	if f.file != "" {
		s.File, s.Line = bounded(f.file, MaxMessage), f.line
	}
	if len(f.places) > 0 {
		s.Places = slices.Insert(f.places, 0, Place{s.File, s.Line})
	}
	if f.fate.flaky() {
		s = s.PassedOnRetry()
	}
	s.Count, s.Origin = f.count, Origin{f.parser, v.line(-f.before).number, max(v.line(-f.before).number, v.line(f.length).number)}
	return s
}

func (f *logFinding) failureSignal(detail string, ending []logLine) Signal {
	described := f.described()
	s := Signal{
		Message: bounded(withoutTelemetry(described.message), MaxMessage), StackTrace: bounded(detail, MaxStackTrace),
		Signature: signatureOf(failureIdentity(described)), Relay: f.relay, Generic: f.relay || described.isGeneric() || f.isCutShort(ending),
	}
	s.Category, s.Inferred = f.finalCategory(ending)
	if f.symptom == nil || !f.symptom.whole {
		s.File, s.Line = locate(detail)
	}
	return s
}
