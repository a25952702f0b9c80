package extract

import (
	"cmp"
	"slices"
)

const (
	// minScore is what a signal must reach.
	minScore = 0.3
	// maxGuesses is how many signals may rest on wording alone.
	maxGuesses = 3
	// carriedOnSteps is how many steps must pass after a failure to show that the job carried on. One or two may only
	// save its results.
	carriedOnSteps = 3
)

// result decides which findings are signals, and what each line is worth to a reader.
func (p *findingPool) result() Result {
	p.rank()
	causes := p.withEveryJob(p.causes())
	p.demoteEchoes()
	worths := p.appraise()
	orderSteps(causes)
	slices.SortStableFunc(causes, func(a, b *logFinding) int { return cmp.Or(a.tier()-b.tier(), byScore(a, b)) })
	result := Result{Format: FormatLog, Omitted: p.dropped, Proof: ProofByWording}
	for i, f := range causes {
		if f.parser == lastLineName && hasJob(causes[:i], f.work.job) {
			continue
		}
		if !f.guessed && f.weight >= sureWeight && !f.fate.flaky() && !f.survived {
			result.Proof = ProofOfFailure
		}
		s := f.signal(p.endingOf(f.step))
		s.Quote = worths.take(f.block(), f.repeats)
		result.Signals = append(result.Signals, s)
	}
	result.Signals = Fold(result.Signals)
	result.Context = worths.rest()
	return result
}

// tier puts any cause ahead of any relay, and a test that passed in the end last.
func (f *logFinding) tier() int {
	switch {
	case f.fate.flaky():
		return 2
	case f.relay:
		return 1
	}
	return 0
}

func (p *findingPool) endingOf(step *logStep) []logLine {
	for _, ending := range p.endings {
		if ending.step == step {
			return ending.lines
		}
	}
	return nil
}

// causes picks the findings that explain the failure. Guesses count only in a step that no parser explains better, unless
// they tell of a dying process or machine, or the CI system itself flagged them.
func (p *findingPool) causes() (causes []*logFinding) {
	best, floor := 0.0, minScore
	for _, f := range p.list {
		if !f.aside && f.tier() == 0 {
			best = max(best, f.score)
		}
	}
	if p.anyFailed && best < minScore {
		floor = min(minScore, max(best, minScore/2)) // A faint complaint still says more than an exit code.
	}
	explained, guesses := map[*logStep]bool{}, 0
	for _, f := range p.list {
		switch head := f.headLine(); {
		case f.fate.flaky():
			causes = append(causes, f)
		case f.aside || f.score < floor || f.score < best/2:
		case f.sure():
			explained[f.step] = true
			causes = append(causes, f)
		case head.flagged || head.symptom != nil && head.alarm >= 0.9 && head.symptom.alarm >= 0.85:
			causes = append(causes, f)
		case f.relay && best > 0 && best >= floor && best > lastLineWeight:
		case !explained[f.step] && guesses < maxGuesses && f.score >= best*0.75:
			causes = append(causes, f)
			if !f.relay || len(causes) > 1 && causes[len(causes)-2].relay {
				guesses++
			}
		case f.score == best && f.tier() == 0:
			causes = append(causes, f)
		}
	}
	return causes
}

// withEveryJob adds the best finding of each failed job that the findings of other jobs have crowded out.
func (p *findingPool) withEveryJob(causes []*logFinding) []*logFinding {
	for _, f := range p.list {
		if f.work.job != "" && f.step.failed && !f.aside && f.tier() == 0 && !hasJob(causes, f.work.job) {
			causes = append(causes, f)
		}
	}
	return causes
}

// hasJob reports that one of the findings is a cause in a job.
func hasJob(findings []*logFinding, job string) bool {
	return slices.ContainsFunc(findings, func(f *logFinding) bool { return f.work.job == job && f.tier() == 0 })
}

// orderSteps decides between the failed steps of a job that went on after the first.
func orderSteps(causes []*logFinding) {
	for _, earlier := range causes {
		for _, later := range causes {
			if !earlier.step.failed || !later.step.failed || earlier.step.end >= later.step.end || earlier.work.job != later.work.job {
				continue
			}
			mere := earlier.guessed && !earlier.flagged() && (earlier.symptom == nil || !earlier.symptom.root)
			switch {
			case mere && later.sure() && later.step.passedBefore-earlier.step.passedBefore >= carriedOnSteps:
				// A job goes on like that after a step that may fail. The complaint stays a signal, since some steps always run.
				earlier.score = min(earlier.score, later.score*guessFactor)
			case earlier.tier() == 0 && earlier.parser != lastLineName && later.mayFollow():
				later.score = min(later.score, bestOfStep(causes, earlier.step)*guessFactor)
			}
		}
	}
}

// mayFollow reports a finding of the kind that an earlier failure brings about, as when a script misses what that should
// have made.
func (f *logFinding) mayFollow() bool {
	return (f.guessed || f.weight < 1) && f.test == "" && (f.symptom == nil || !f.symptom.final)
}

func bestOfStep(causes []*logFinding, step *logStep) (best float64) {
	for _, f := range causes {
		if f.step == step && f.tier() == 0 {
			best = max(best, f.score)
		}
	}
	return best
}

// demoteEchoes moves back the tests that fail in the words of an earlier one, so that different failures get a turn.
func (p *findingPool) demoteEchoes() {
	seen := map[string]int{}
	for _, f := range p.list {
		if f.test != "" && f.message != "" {
			f.score /= 1 + 0.1*float64(min(seen[f.message], 8))
			seen[f.message]++
		}
		if f.fate.flaky() {
			f.score /= 2
		}
	}
	slices.SortStableFunc(p.list, byScore)
}
