package extract

import (
	"slices"
	"strings"
)

// survivedFactor discounts a complaint that its program is known to have got over.
const survivedFactor = 0.35

// testFate is what a log says of all the tries of one test.
type testFate struct {
	failed bool // A failure of it has been reported that was not known to be retried.
	final  bool // The runner has listed it among those that failed in the end.
	passed bool // The latest word is that it passed.
}

func (f *testFate) flaky() bool { return f != nil && f.passed && !f.final }

// openTests marks where the output starts that a later pass accounts for.
func (p *findingPool) openTests(order int) { p.testOpened, p.openTest, p.runOpened = order, "", order }

// noteEffect takes a match that is no failure.
func (p *findingPool) noteEffect(l *logLine, m logMatch, step *logStep, doing work) {
	p.calm++
	switch m.effect {
	case effectOpensTest:
		p.testOpened, p.openTest = l.order, m.test
	case effectPassesTest:
		if p.testOpened > p.runOpened && p.openTest == m.test {
			p.forgetSince(p.testOpened, l.source)
		}
		p.testOpened = 0
	case effectPassesRun:
		p.discountSince(max(p.runOpened, doing.since), l.source)
		p.runOpened = l.order
	case effectPassesSource:
		p.discountSince(0, l.source)
	case effectEndsPackage:
		for _, f := range p.list {
			if f.parser == goName && f.test != "" && f.class == "" && f.step == step {
				f.class, f.owned = m.class, false
			}
		}
	case effectPassesRetry:
		if p.anyTest {
			p.notePass(l, m, step, doing)
		}
	}
}

// notePass takes a pass for the retry of a failed test only if it cannot be a namesake's, in another package, module,
// job or container.
func (p *findingPool) notePass(l *logLine, m logMatch, step *logStep, doing work) {
	f := p.byKey[testKey(step, m)]
	if f == nil || !f.work.isSameRun(doing) || f.headLine().source != l.source {
		return
	}
	if strings.HasSuffix("."+f.class, "."+m.class) || strings.HasSuffix("."+m.class, "."+f.class) {
		f.fate.passed = true
	}
}

// upholdFailures takes Gradle's word that the tests of a task failed. If each seems to have passed later, the passes were
// of namesakes.
func (p *findingPool) upholdFailures(step *logStep, task string) {
	var fates []*testFate
	for _, f := range p.list {
		own, named := strings.CutPrefix(f.work.command, "> Task ")
		if f.fate == nil || f.step != step || named && upTo(own, " ") != task {
			continue
		}
		if !f.fate.flaky() {
			return
		}
		fates = append(fates, f.fate)
	}
	for _, fate := range fates {
		fate.final = true
	}
}

// isMereOutput reports what a program may print and carry on.
func (f *logFinding) isMereOutput() bool {
	return f.test == "" && !f.flagged() && (f.guessed || f.weight < 1) && (f.symptom == nil || !f.symptom.final)
}

// forgetSince drops what a test that passed had logged.
func (p *findingPool) forgetSince(order int, from source) {
	if p.latest <= order {
		return
	}
	p.list = slices.DeleteFunc(p.list, func(f *logFinding) bool {
		logged := f.headLine().order > order && f.headLine().source == from && f.isMereOutput()
		if logged {
			delete(p.byKey, f.key)
		}
		return logged
	})
}

// discountSince moves back the complaints of a program that ended well. Some tools complain of a threshold ahead of
// their count of tests.
func (p *findingPool) discountSince(order int, from source) {
	if p.latest <= order {
		return
	}
	for _, f := range p.list {
		if head := f.headLine(); head.order > order && head.source == from && f.isMereOutput() && f.category != CategoryLint {
			f.survived = true
		}
	}
}
