package extract

import (
	"cmp"
	"context"
	"io"
	"math/bits"
	"strings"

	"github.com/hlx/hlx/internal/text/logtext"
)

const windowLines = 4 * (lookBehind + lookAhead)

// logScan reads a log once, through a sliding window of lines.
type logScan struct {
	filter   *prefilter
	carriers carriers
	window   []logLine
	next     int // The first line of the window that has not been examined.
	claimed  int // The order of the last line that belongs to a match.
	number   int // Line feeds seen.
	order    int // Lines kept.
	unpinned int // Bytes read since the findings last let go of their chunks.
	// open says that the last line has no line feed yet, and inLine that it has no carriage return either.
	open, inLine bool
	unfinished   string // The last line with the spaces at its end, in case it is continued.
	stepNames    []stepName

	step  *logStep
	work  work
	chain exceptionChain
	found findingPool
	// lastWords is the end of the last step that was not clean-up, for a log in which none is marked as failed.
	lastWords []logLine
	lastStep  *logStep
	lastWork  work
}

// stepName is a name that a carrier gives to the lines from one on, which have not been examined yet.
type stepName struct {
	order     int
	job, name string
}

func newLogScan() *logScan {
	return &logScan{filter: sharedPrefilter(), step: &logStep{}, found: findingPool{byKey: map[findingKey]*logFinding{}}}
}

func extractLog(ctx context.Context, r io.Reader) (Result, error) {
	s := newLogScan()
	s.window = make([]logLine, 0, windowLines)
	if err := readLines(ctx, logtext.Decode(r), s); err != nil {
		return Result{}, err
	}
	return s.finish(), nil
}

func (s *logScan) examine(end int) {
	for ; s.next < end; s.next++ {
		v, l := logView{s.window, s.next}, &s.window[s.next]
		for len(s.stepNames) > 0 && s.stepNames[0].order <= l.order {
			s.work.job, s.work.name, s.stepNames = s.stepNames[0].job, s.stepNames[0].name, s.stepNames[1:]
		}
		if l.marker != markerNone {
			s.endStep(v, l.marker)
			continue
		}
		if l.body == "" {
			continue
		}
		s.noteLine(l)
		if l.order > s.claimed {
			s.examineLine(v)
		}
	}
}

func (s *logScan) examineLine(v logView) {
	l := v.line(0)
	s.work.note(v)
	if s.work.shellLine == l.order {
		s.step.lastStage = s.work.name
	}
	m, found := parseLine(v)
	if !found {
		if l.indent() == 0 || !isFrame(l.body) {
			s.found.calm++
		}
		return
	}
	if m.effect != effectFailure {
		s.claimed = l.order + m.length
		s.found.noteEffect(l, m, s.step, s.work)
		return
	}
	switch {
	case !m.relay || m.test != "":
	case isHeading(l.body):
		alarmHeaded(v)
	default:
		s.found.addLastLine(v, s.step, s.work, false)
	}
	if m.failedTask != "" {
		s.found.upholdFailures(s.step, m.failedTask)
	}
	m = s.chain.follow(l, m)
	if m.test == "" && !m.aside {
		m = explain(v, m)
	}
	s.claimed = l.order + m.length
	s.found.add(v, m, s.step, s.work)
}

// noteLine records what a line says about its step and job.
func (s *logScan) noteLine(l *logLine) {
	s.step.failed = s.step.failed || l.flagged || l.alarm >= 1 && l.symptom != nil && l.symptom.final
	switch {
	case l.alarm > 0 && makesWarningsFatal(l.body):
		s.step.strict = true
	case strings.HasPrefix(l.text, "$ ") && s.step.title.text == "":
		s.step.title = ownLine(*l)
	case strings.HasPrefix(l.text, "Complete job name: "):
		s.found.jobName = ownLine(*l)
	}
}

func parseLine(v logView) (logMatch, bool) {
	l := v.line(0)
	for cued := l.parsers; cued != 0; cued &= cued - 1 {
		p := &logParsers[bits.TrailingZeros64(cued)]
		m, ok := p.parse(v)
		if !ok {
			continue
		}
		m.parser, m.weight = p.name, cmp.Or(m.weight, 1)
		if l.flagged {
			m.weight = 1
		}
		if m.message == "" && m.effect == effectFailure {
			m.message = chooseMessage(v.join(1, m.length))
		}
		return m, true
	}
	if l.alarm < minAlarm {
		return logMatch{}, false
	}
	return rankLine(v), true
}

// endStep closes the current step at the marker in view.
func (s *logScan) endStep(v logView, at marker) {
	step, done := s.step, s.work
	step.end, step.calmAtEnd = max(v.line(-1).order, 1), s.found.calm
	// GitLab and Jenkins give their verdicts only after they have tidied up.
	late := step.cleanup && at == markerFailed && startsWithAny(v.body(0), "ERROR: Job failed", "ERROR: script returned")
	step.failed = step.failed || at == markerFailed && !late
	s.startStep(v, at, step)
	if late && !s.found.anyFailed && s.lastStep != nil {
		s.failLastStep()
	}
	if !step.failed && (step.cleanup || s.found.anyFailed) {
		return
	}
	last := v.at
	if at == markerFailed {
		last++
	}
	words := v.lines[v.at-v.back(lookBehind) : last]
	switch {
	case !step.failed && hasText(words):
		s.lastWords, s.lastStep, s.lastWork = append(s.lastWords[:0], words...), step, done
	case step.failed && !hasText(words) && !s.found.anyFailed && s.lastStep != nil:
		// A step that fails in silence is usually checking on the one before it.
		s.found.addEnding(words, step, done)
		s.failLastStep()
	case step.failed:
		s.found.addEnding(words, step, done)
	}
}

func (s *logScan) failLastStep() {
	s.lastStep.failed = true
	s.found.addEnding(s.lastWords, s.lastStep, s.lastWork)
}

// startStep opens the step that follows the marker in view.
func (s *logScan) startStep(v logView, at marker, previous *logStep) {
	s.step = &logStep{cleanup: at == markerCleanup || previous.cleanup && at != markerStart, passedBefore: previous.passedBefore}
	if !previous.failed && previous.title.text != "" {
		s.step.passedBefore++
	}
	s.work = work{job: s.work.job, name: s.work.name}
	s.found.openTests(v.line(0).order)
	if title := v.line(0); at == markerStart && title.body != "" {
		s.step.title = ownLine(*title)
		s.work.script = s.step.title.body
		if strings.HasPrefix(title.body, "##[group]") {
			s.work.script = cmp.Or(blankEcho(v), s.work.script)
		}
	}
}

func hasText(lines []logLine) bool {
	for i := range lines {
		if lines[i].body != "" && lines[i].marker == markerNone && lines[i].body != "##[endgroup]" {
			return true
		}
	}
	return false
}

func (s *logScan) finish() Result {
	s.examine(len(s.window))
	tidiedUp := s.step.cleanup
	s.endStep(logView{s.window, len(s.window)}, markerStart)
	if !s.found.anyFailed && s.lastStep != nil {
		s.found.endings = append(s.found.endings, stepEnding{s.lastWords, s.lastStep})
		s.found.lastStep = s.lastStep
	}
	result := s.found.result()
	switch {
	case s.found.anyFailed:
		result.Proof = ProofOfFailure
	case tidiedUp:
		result.Proof = ProofOfPass
	}
	result.Lines = s.number
	if s.open {
		result.Lines++
	}
	return result
}
