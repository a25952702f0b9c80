package extract

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

const (
	// sureWeight is the weight from which a parser's match is a failure in its own right.
	sureWeight = 0.8
	// guessFactor puts wording a little behind structure.
	guessFactor = 0.95
	// verdictDistance is the furthest that a test's verdict counts from the end, since runners go on after a failure.
	verdictDistance = 30
)

func (f *logFinding) sure() bool {
	return !f.guessed && f.weight >= sureWeight && !f.relay && !f.fate.flaky() && !f.survived
}

// rank sorts the findings, the most telling first.
func (p *findingPool) rank() {
	for _, f := range p.list {
		if f.aside && f.file != "" && f.step.strict {
			f.aside, f.weight = false, 0.7
		}
		calmAtEnd := p.calm
		if f.step.end > 0 && (p.anyFailed || f.step == p.lastStep) {
			calmAtEnd = f.step.calmAtEnd
		}
		f.score = f.ownScore(max(0, calmAtEnd-f.calm))
		switch {
		case f.step.failed:
		case f.step.cleanup:
			f.score *= 0.1
		case p.anyFailed && f.step.end > 0:
			f.score *= 0.25
		}
	}
	slices.SortStableFunc(p.list, byScore)
}

// ownScore is how likely the finding is to be what ended its step, which went on for some calm lines after it.
func (f *logFinding) ownScore(distance int) float64 {
	head := f.headLine()
	switch {
	case f.guessed && head.flagged && f.relay:
		return relayWeight
	case f.guessed && (head.flagged || f.symptom != nil && f.symptom.whole && head.alarm >= 1):
		return guessFactor
	case f.guessed && f.category == CategoryCrash && containsAny(head.body, "Aborted", "Killed"):
		// The shell's word comes after the program's.
		return f.weight * guessFactor * nearness(distance) * 0.85
	case f.survived || f.category == CategoryInfrastructure && f.isOutlived() && f.isBeforeAnotherStage():
		return f.weight * survivedFactor * nearness(distance)
	case !f.guessed && (f.weight == 1 || f.test != ""):
		return f.weight
	case !f.guessed: // A program may print a trace and go on.
		return f.weight * (0.7 + 0.3*nearness(distance))
	case f.category == CategoryLint: // A check goes on to its other files.
		return f.weight * guessFactor * nearness(min(distance, 1))
	case head.alarm >= 0.7 && strings.Contains(head.body, "FAIL"):
		distance = min(distance, verdictDistance)
	}
	// A complaint that the step outlived, or kept making, is seldom what ended it.
	return f.weight * guessFactor * nearness(distance) / (1 + math.Log(float64(f.count))/20)
}

func nearness(distance int) float64 {
	return 0.45 + 0.35/(1+float64(distance)/30) + 0.2/(1+float64(distance)/300)
}

func byScore(a, b *logFinding) int { return cmp.Compare(b.score, a.score) }
