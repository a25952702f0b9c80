package trend

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/providers"
)

// What a slowdown needs. A pipeline has hundreds of steps, so a test that noise passes once in a hundred is too weak.
const (
	minRunsEachSide = 5
	minSlowRatio    = 1.3
	minSlowTime     = 30 * time.Second
	// minRankScore is the Mann-Whitney statistic in standard deviations. It takes 17 runs to reach.
	minRankScore = 3.4
)

// Slowdown is a job or a step that became slower, and still is. Step is empty for a job.
type Slowdown struct {
	Job, Step string
	// Before and After are the medians of RunsBefore and RunsAfter runs.
	Before, After         time.Duration
	RunsBefore, RunsAfter int
	LastFast, First       providers.Run
}

// timing is how long a job or a step took in the runs where it passed. One that failed may have stopped early.
type timing struct {
	job, step string
	runs      []*providers.Run
	took      []time.Duration
}

// slowdownsIn returns the largest first. A job is left out if one of its steps is there to explain it.
func slowdownsIn(runs []Summary) (slowdowns []Slowdown) {
	explained := map[string]bool{}
	for _, t := range timingsIn(runs) {
		at := slowFrom(t.took)
		if at == 0 {
			continue
		}
		explained[t.job] = explained[t.job] || t.step != ""
		slowdowns = append(slowdowns, Slowdown{
			Job: t.job, Step: t.step, Before: medianOf(t.took[:at]), After: medianOf(t.took[at:]),
			RunsBefore: at, RunsAfter: len(t.took) - at, LastFast: *t.runs[at-1], First: *t.runs[at],
		})
	}
	text.Sort(slowdowns, func(a, b Slowdown) int { return cmp.Compare(b.After-b.Before, a.After-a.Before) })
	return slices.DeleteFunc(slowdowns, func(s Slowdown) bool { return s.Step == "" && explained[s.Job] })
}

func timingsIn(runs []Summary) (timings []*timing) {
	byName := map[Spot]*timing{}
	add := func(run *providers.Run, name Spot, job Job) {
		if job.Outcome != providers.Passed || job.Superseded || job.Took == 0 {
			return
		}
		t := byName[name]
		if t == nil {
			t = &timing{job: name.Job, step: name.Step}
			timings, byName[name] = append(timings, t), t
		}
		if last := len(t.runs) - 1; last >= 0 && t.runs[last] == run {
			t.took[last] += job.Took // Two of one name are one measurement.
			return
		}
		t.runs, t.took = append(t.runs, run), append(t.took, job.Took)
	}
	for i := range runs {
		for _, job := range runs[i].Jobs {
			add(&runs[i].Run, Spot{Job: job.Name}, job)
			for _, step := range job.Steps {
				step.Superseded = job.Superseded
				add(&runs[i].Run, Spot{Job: job.Name, Step: step.Name}, step)
			}
		}
	}
	return timings
}

// slowFrom returns the index from which durations are longer, or 0.
func slowFrom(took []time.Duration) int {
	rough, score := bestRankSplit(took)
	if score < minRankScore {
		return 0
	}
	// Ranks ignore sizes, so they can take the slowest of the fast runs for the first slow one.
	at := splitAround(took, (medianOf(took[:rough])+medianOf(took[rough:]))/2)
	if at < minRunsEachSide || len(took)-at < minRunsEachSide {
		return 0
	}
	before := medianOf(took[:at])
	floor := max(before+minSlowTime, time.Duration(float64(before)*minSlowRatio))
	isLarge := medianOf(took[at:]) >= floor
	isLasting := medianOf(took[len(took)-minRunsEachSide:]) >= floor
	// A step that misses its cache now and then has been as slow before.
	isUnusual := quantileOf(took[at:], 0.25) > quantileOf(took[:at], 0.9)
	if isLarge && isLasting && isUnusual {
		return at
	}
	return 0
}

// bestRankSplit finds where the later durations most clearly outrank the earlier.
func bestRankSplit(took []time.Duration) (at int, score float64) {
	sorted, n := slices.Sorted(slices.Values(took)), float64(len(took))
	lead := 0.0
	for i := len(took) - 1; i >= minRunsEachSide; i-- {
		shorter, _ := slices.BinarySearch(sorted, took[i])
		notLonger, _ := slices.BinarySearch(sorted, took[i]+1)
		lead += (float64(shorter+notLonger) - n) / 2
		own := lead / math.Sqrt(float64(i*(len(took)-i))*(n+1)/12)
		if len(took)-i >= minRunsEachSide && own > score {
			at, score = i, own
		}
	}
	return at, score
}

// splitAround finds the split that leaves the fewest durations on the wrong side of a threshold.
func splitAround(took []time.Duration, threshold time.Duration) (at int) {
	balance, best := 0, 0
	for i, d := range took {
		balance += cmp.Compare(threshold, d)
		if balance >= best {
			at, best = i+1, balance
		}
	}
	return at
}

func medianOf(took []time.Duration) time.Duration { return quantileOf(took, 0.5) }

func quantileOf(took []time.Duration, share float64) time.Duration {
	return slices.Sorted(slices.Values(took))[int(math.Round(share*float64(len(took)-1)))]
}
