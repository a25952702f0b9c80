package trend

import (
	"cmp"
	"slices"
	"time"

	"github.com/hlx/hlx/internal/ci/extract"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/providers"
)

// brokenAfter is how many runs of a branch, or tries of one run, fail in a row before that is taken for a breakage.
const brokenAfter = 3

// FlakyItem is a test, or else a job, that has both failed and passed on the same code.
type FlakyItem struct {
	Test, Job string
	// Failure is the newest that was shown to be flaky. Proofs has every run that showed it, newest first.
	Failure Failure
	Proofs  []FlakyProof
	// Failures counts the runs with a flaky failure, among the Runs that exercised it.
	Failures, Runs int
	// Cost is the time of the attempts at jobs that those failures lost.
	Cost time.Duration
	// Others are the runs in which it failed in a way that is not known to be flaky, newest first.
	Others []providers.Run
}

// FlakyProof is a run that failed, and a later one that passed on its commit. Passed is nil if its own retry passed.
type FlakyProof struct {
	Failed providers.Run
	Passed *providers.Run
}

// flakySubject is a test or a job.
type flakySubject struct{ test, job string }

// occurrence is one failure of a subject in the run at an index.
type occurrence struct {
	at      int
	failure Failure
	// proof is nil unless it passed on the same code.
	proof  *FlakyProof
	broken bool
}

// FlakyIn finds what is flaky in the runs of one pipeline, which are oldest first and of any branches. The costliest is first.
func FlakyIn(runs []Summary) (items []FlakyItem) {
	var subjects []flakySubject
	occurrences := map[flakySubject][]occurrence{}
	for i, s := range slices.Backward(runs) {
		for _, f := range s.Failures {
			for _, part := range bySubject(f) {
				subject := subjectOf(part)
				if occurrences[subject] == nil {
					subjects = append(subjects, subject)
				}
				occurrences[subject] = append(occurrences[subject], occurrenceOf(runs, i, part))
			}
		}
	}
	for _, subject := range subjects {
		if item := flakyItemOf(runs, subject, occurrences[subject]); len(item.Proofs) > 0 {
			items = append(items, item)
		}
	}
	text.Sort(items, func(a, b FlakyItem) int { return cmp.Or(cmp.Compare(b.Cost, a.Cost), b.Failures-a.Failures) })
	return items
}

// bySubject splits a failure that is no test's into one for each job.
func bySubject(f Failure) (parts []Failure) {
	if f.Test != "" {
		return []Failure{f}
	}
	for _, spot := range f.Spots {
		at := slices.IndexFunc(parts, func(part Failure) bool { return part.Spots[0].Job == spot.Job })
		if at < 0 {
			at, parts = len(parts), append(parts, f)
			parts[at].Spots = nil
		}
		parts[at].Spots = append(parts[at].Spots, spot)
	}
	return parts
}

func subjectOf(f Failure) flakySubject {
	if f.Test != "" {
		return flakySubject{test: f.Test}
	}
	return flakySubject{job: f.Spots[0].Job}
}

func occurrenceOf(runs []Summary, at int, f Failure) occurrence {
	o, run := occurrence{at: at, failure: f}, runs[at].Run
	if f.PassedOnRetry() {
		o.proof = &FlakyProof{Failed: run}
		return o
	}
	o.broken = f.Generic || f.Tries >= brokenAfter || keptFailing(runs, at, f)
	// A pull request's commit is merged onto a base that moves, and an outage ends without a commit.
	if o.broken || run.Commit == "" || run.IsPullRequest() || f.Category == extract.CategoryInfrastructure {
		return o
	}
	for i := at + 1; i < len(runs) && o.proof == nil; i++ {
		later := &runs[i].Run
		isRerun := later.Commit == run.Commit && onOneBranch(*later, run) && QueuedAt(*later).After(QueuedAt(run))
		if isRerun && runs[i].Shows(f) == Passed {
			o.proof = &FlakyProof{Failed: run, Passed: later}
		}
	}
	return o
}

func onOneBranch(a, b providers.Run) bool {
	return a.Branch == b.Branch && a.IsPullRequest() == b.IsPullRequest()
}

// keptFailing reports that a failure is in too many runs of its branch in a row. Two are enough until one passes.
func keptFailing(runs []Summary, at int, f Failure) bool {
	count := func(direction int) (failed int, passed bool) {
		for i := at + direction; i >= 0 && i < len(runs) && failed < brokenAfter; i += direction {
			if !onOneBranch(runs[i].Run, runs[at].Run) {
				continue
			}
			switch runs[i].Shows(f) {
			case Failed:
				failed++
			case Passed, Flaked:
				return failed, true
			}
		}
		return failed, false
	}
	before, _ := count(-1)
	after, ended := count(1)
	inARow := before + 1 + after
	return inARow >= brokenAfter || inARow > 1 && !ended
}

// flakyItemOf sums up a subject's occurrences, which are newest first. One with no proof of its own counts if another
// with its signature has one, unless it looks like a breakage.
func flakyItemOf(runs []Summary, subject flakySubject, occurrences []occurrence) FlakyItem {
	item := FlakyItem{Test: subject.test, Job: subject.job}
	proven, provenIn := map[string]bool{}, map[int]bool{}
	var spots []Spot
	for _, o := range occurrences {
		if o.proof == nil {
			continue
		}
		if len(item.Proofs) == 0 {
			item.Failure = o.failure
		}
		if !provenIn[o.at] {
			item.Proofs = append(item.Proofs, *o.proof)
		}
		proven[o.failure.Signature], provenIn[o.at], spots = true, true, distinctSpots(spots, o.failure.Spots)
	}
	if len(item.Proofs) == 0 {
		return item
	}
	flakes, failedOtherwise := map[int][]Failure{}, map[int]bool{}
	for _, o := range occurrences {
		if o.proof != nil || proven[o.failure.Signature] && !o.broken {
			flakes[o.at] = append(flakes[o.at], o.failure)
		} else {
			failedOtherwise[o.at] = true
		}
	}
	for i, s := range slices.Backward(runs) {
		if flakes[i] != nil {
			item.Failures++
			item.Cost += s.timeLostTo(flakes[i])
		}
		if failedOtherwise[i] {
			item.Others = append(item.Others, s.Run)
		}
		if flakes[i] != nil || failedOtherwise[i] || s.exercisesAny(item.Failure, spots) {
			item.Runs++
		}
	}
	return item
}

func (s Summary) exercisesAny(f Failure, spots []Spot) bool {
	return slices.ContainsFunc(spots, func(spot Spot) bool {
		return s.Shows(Failure{Test: f.Test, Reported: f.Reported, Spots: []Spot{spot}}).Exercised()
	})
}

// timeLostTo adds up the attempts at jobs that failed with some failures. A test that its runner tried again lost none.
func (s Summary) timeLostTo(failures []Failure) (lost time.Duration) {
	failed := slices.DeleteFunc(slices.Clone(s.Jobs), func(job Job) bool { return job.Outcome == providers.Passed })
	for _, job := range failed {
		isIn := func(spot Spot) bool { return spot.Job == job.Name && spot.Attempt == job.Attempt }
		if slices.ContainsFunc(failures, func(f Failure) bool { return slices.ContainsFunc(f.Spots, isIn) }) {
			lost += job.Took
		}
	}
	return lost
}
