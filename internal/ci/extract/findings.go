package extract

import (
	"cmp"
	"slices"
	"strings"
)

const (
	// maxFindings is how many candidates are held. When there are more, the less telling half goes.
	maxFindings = 600
	// maxHeldBytes bounds the text of the candidates in the same way.
	maxHeldBytes = 16 << 20
	maxEndings   = 8
	maxRepeats   = 12
	// Lines of context on each side of a finding.
	contextBefore = 10
	contextAfter  = 18

	lastLineName = "last-line"
	// lastLineWeight puts what a program said last behind a complaint near its end, and ahead of one long before.
	lastLineWeight = 0.36
)

// logFinding is a match with the lines that show it.
type logFinding struct {
	logMatch
	key     findingKey
	step    *logStep
	work    work
	fate    *testFate
	lines   []logLine // The match in its context.
	head    int       // The index in lines of the line that matched.
	repeats []logLine // The first lines of later occurrences that read differently.
	places  []Place
	count   int
	calm    int // How many calm lines the log had at the last occurrence.
	score   float64
	// survived says that the program which printed it ended well.
	survived bool
	owned    bool // Its strings no longer share memory with chunks of the log.
}

func (f *logFinding) headLine() *logLine { return &f.lines[f.head] }
func (f *logFinding) flagged() bool      { return f.headLine().flagged }
func (f *logFinding) block() []logLine   { return f.lines[f.head-f.before : f.head+f.length+1] }

type findingKey struct {
	step     *logStep
	identity string
}

// testKey leaves out a test's module, namespace or package, which one of a runner's accounts may give and another not.
func testKey(step *logStep, m logMatch) findingKey {
	class := withoutModule(m.class, m.test)
	return findingKey{step, IdentityOfTest(qualifiedTest(class[strings.LastIndexByte(class, '.')+1:], m.test))}
}

// stepEnding is the last lines of a step.
type stepEnding struct {
	lines []logLine
	step  *logStep
}

// findingPool holds the best candidates so far.
type findingPool struct {
	list      []*logFinding
	byKey     map[findingKey]*logFinding
	endings   []stepEnding
	anyFailed bool
	anyTest   bool
	jobName   logLine
	// lastStep is the one that is taken to have failed, in a log that marks none so.
	lastStep *logStep
	// calm counts the lines so far that told of no failure. It measures how long a program went on after a complaint.
	calm int
	// latest is the order of the last line that belongs to a finding.
	latest int
	// dropped counts the structured findings that there was no room for.
	dropped int
	// The test and the run of tests whose output is being read, and where each began.
	openTest              string
	testOpened, runOpened int
}

func (p *findingPool) add(v logView, m logMatch, step *logStep, doing work) {
	l := v.line(0)
	p.latest = max(p.latest, l.order+m.length)
	var key findingKey
	var fate *testFate
	if m.test == "" {
		m.message = cmp.Or(m.message, l.body)
		key = findingKey{step, failureIdentity(m.described())}
	} else if key, fate = p.noteTry(step, m); fate == nil {
		return
	}
	if m.before > 0 && m.test == "" && !m.guessed {
		p.forgetGuesses(l.order - m.before)
	}
	if f := p.byKey[key]; f != nil {
		if !f.yieldsTo(m) {
			f.repeat(l, m, p.calm)
			return
		}
		if hasModule(f.class) && !hasModule(m.class) {
			m.class = f.class
		}
		p.list = slices.DeleteFunc(p.list, func(other *logFinding) bool { return other == f })
	}
	before := v.back(m.before + contextBefore)
	after := m.length
	for after < m.length+contextAfter && v.line(after+1).marker == markerNone {
		after++
	}
	m.before = min(m.before, before)
	f := &logFinding{
		logMatch: m, key: key, step: step, work: doing, fate: fate, count: 1, calm: p.calm,
		lines: slices.Clone(v.lines[v.at-before : v.at+after+1]), head: before,
	}
	// A second occurrence takes this back.
	f.survived = m.guessed && m.category == CategoryInfrastructure && !l.flagged && announcesRetry(v.body(m.length+1))
	p.byKey[key] = f
	p.list = append(p.list, f)
	if len(p.list) > maxFindings {
		p.prune()
	}
}

// forgetGuesses drops the latest guesses, back to a line that has turned out to start a parser's match.
func (p *findingPool) forgetGuesses(from int) {
	for last := len(p.list) - 1; last >= 0; last-- {
		f := p.list[last]
		if !f.guessed || f.headLine().order < from {
			return
		}
		delete(p.byKey, f.key)
		p.list = p.list[:last]
	}
}

// noteTry records a test's failure in its fate, and returns the key of its finding. A retry of a test that is known to
// have failed for good tells nothing, and has no fate.
func (p *findingPool) noteTry(step *logStep, m logMatch) (findingKey, *testFate) {
	p.anyTest = true
	key, fate := testKey(step, m), &testFate{}
	if f := p.byKey[key]; f != nil {
		// A summary may shorten the message, so it goes by name alone. Tests of two packages can share a name.
		own := IdentityOfTest(qualifiedTest(m.class, m.test))
		namesake := own != IdentityOfTest(qualifiedTest(f.class, f.test)) && (m.class != "" && f.class != "" || m.parser == goName)
		if namesake && (!m.recap || hasModule(m.class) && hasModule(f.class)) {
			key.identity += "\n" + own
			f = p.byKey[key]
		}
		if f != nil {
			fate = f.fate
			if said := canonical(m.message); !f.yieldsTo(m) && !m.recap && said != canonical(f.message) {
				key.identity += "\n" + said
			}
		}
	}
	if m.retried && fate.failed {
		return key, nil
	}
	fate.failed, fate.final, fate.passed = !m.retried, fate.final || m.final, m.retried || m.passesNext
	return key, fate
}

// yieldsTo reports that a match replaces the finding, as a full report does its announcement, a last try an earlier one,
// and an error the warnings that led up to it.
func (f *logFinding) yieldsTo(m logMatch) bool {
	return f.recap && !m.recap || f.retried && !m.retried || f.guessed && !m.aside && m.weight > f.weight*1.5
}

func (f *logFinding) repeat(l *logLine, m logMatch, calm int) {
	if !m.recap || f.recap {
		f.count++
	}
	if f.class == "" || hasModule(m.class) && !hasModule(f.class) {
		f.class, f.owned = m.class, false
	}
	f.calm, f.weight, f.survived = calm, max(f.weight, m.weight), false
	if place := (Place{m.file, m.line}); m.test == "" && m.file != "" && place != (Place{f.file, f.line}) {
		f.places = withPlace(f.places, place)
	}
	same := func(other logLine) bool { return other.body == l.body }
	if len(f.repeats) < maxRepeats && !same(f.lines[f.head]) && !slices.ContainsFunc(f.repeats, same) {
		f.repeats, f.owned = append(f.repeats, *l), false
	}
}

// addLastLine makes a candidate of the last thing that a program said before the verdict in view, where nothing in that
// sounds like a failure. Before the end of a step it looks past progress too.
func (p *findingPool) addLastLine(v logView, step *logStep, doing work, pastProgress bool) {
	for i := -1; v.line(i).marker == markerNone; i-- {
		l := v.line(i)
		switch {
		case l.relay || isTrailer(l.body):
		case l.alarm >= minAlarm:
			p.raiseToLastLine(l)
			return
		case l.order <= p.latest && !pastProgress:
			return
		case isRoutine(l.body) && (pastProgress || strings.Contains(l.body, "Leaving directory")):
		case isRoutine(l.body) || isCommand(l.text) && !pastProgress:
			return
		default:
			if !p.raiseToLastLine(l) {
				m := logMatch{parser: lastLineName, category: CategoryUnknown, message: l.body, weight: lastLineWeight, guessed: true}
				p.add(v.from(i), m, step, doing)
			}
			return
		}
	}
}

// raiseToLastLine lets a faint complaint count for no less than a line without any would in its place. It reports
// whether the line is a finding.
func (p *findingPool) raiseToLastLine(l *logLine) (found bool) {
	for _, f := range p.list[max(0, len(p.list)-maxRepeats):] {
		if f.headLine().order == l.order && !f.aside {
			f.weight, found = max(f.weight, lastLineWeight), true
		}
	}
	return found
}

// addEnding keeps the ends of the first failed steps, and of the latest.
func (p *findingPool) addEnding(lines []logLine, step *logStep, doing work) {
	p.anyFailed = true
	lines = slices.Clone(lines)
	ownLines(lines)
	p.endings = append(p.endings[:min(len(p.endings), maxEndings-1)], stepEnding{lines, step})
	verdict := len(lines)
	if verdict > 0 && lines[verdict-1].marker != markerNone {
		verdict--
	}
	p.addLastLine(logView{lines, verdict}, step, doing, true)
}

func (p *findingPool) prune() {
	p.rank()
	keep := (len(p.list) + 1) / 2
	for _, f := range p.list[keep:] {
		delete(p.byKey, f.key)
		if f.sure() {
			p.dropped++
		}
	}
	p.list = slices.Delete(p.list, keep, len(p.list))
}

// unpin copies what the findings quote, so that the chunks around it can be freed.
func (p *findingPool) unpin() {
	held := 0
	for _, f := range p.list {
		for i := range f.lines {
			held += len(f.lines[i].quoted)
		}
		if f.owned {
			continue
		}
		f.owned = true
		ownLines(f.lines)
		ownLines(f.repeats)
		for _, text := range []*string{
			&f.test, &f.class, &f.message, &f.reason, &f.detail, &f.file, &f.failedTask, &f.work.command, &f.work.caller, &f.work.name,
		} {
			*text = strings.Clone(*text)
		}
	}
	if held > maxHeldBytes {
		p.prune()
	}
}
