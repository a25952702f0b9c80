package trend

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/providers"
)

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

// flakySubject is a test or a job.
type flakySubject struct{ test, job string }

// occurrence is one failure of a subject in the run at an index.
type occurrence struct {
	at      int
	failure Failure
	// proof is nil unless this very run has one.
	proof   *FlakyProof
	isFlake bool
}

// FlakyIn finds what is flaky in the runs of one pipeline, which are oldest first and of any branches. The costliest is first.
func FlakyIn(runs []Summary) (items []FlakyItem) {
	runs = slices.Clone(runs)
	slices.Reverse(runs)
	var subjects []flakySubject
	occurrences, names := map[flakySubject][]occurrence{}, testNamesIn(runs)
	search := flakeSearch{runs: runs, proofs: map[string][]FlakyProof{}}
	for i, s := range runs {
		for _, f := range s.Failures {
			for _, o := range search.occurrencesOf(i, f) {
				subject := flakySubject{test: names[f.Test]}
				if f.Test == "" {
					subject.job = o.failure.Spots[0].Job
				}
				if occurrences[subject] == nil {
					subjects = append(subjects, subject)
				}
				occurrences[subject] = append(occurrences[subject], o)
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

// flakeSearch judges the failures of some runs, which are newest first.
type flakeSearch struct {
	runs []Summary
	// proofs has those of each failure and its places, since a breakage repeats one in many runs.
	proofs map[string][]FlakyProof
}

// occurrencesOf splits a failure that is no test's into one for each job, any of which may have passed on retry.
func (s flakeSearch) occurrencesOf(at int, f Failure) (occurrences []occurrence) {
	parts := []Failure{f}
	if f.Test == "" {
		parts = splitBy(f, func(spot Spot) string { return spot.Job })
	}
	isFlake, proof := s.judge(at, f)
	for _, part := range parts {
		o := occurrence{at: at, failure: part, proof: proof, isFlake: isFlake}
		if part.PassedOnRetry() {
			o.proof, o.isFlake = &FlakyProof{Failed: s.runs[at].Run}, true
		}
		occurrences = append(occurrences, o)
	}
	return occurrences
}

// judge takes triage's verdict, and returns the proof that the run itself gives, if it has one.
func (s flakeSearch) judge(at int, f Failure) (isFlake bool, _ *FlakyProof) {
	if f.PassedOnRetry() {
		return true, nil
	}
	key := fmt.Sprint(f.Signature, f.Reported, distinctSpots(f.Spots, nil))
	proofs, isKnown := s.proofs[key]
	if !isKnown {
		proofs = ProofsAmong(witnessesOf(f, s.runs))
		s.proofs[key] = proofs
	}
	if len(proofs) == 0 || s.caseOf(at).trialOf(f).verdict().Kind != KindFlaky {
		return false, nil
	}
	own := slices.IndexFunc(proofs, func(proof FlakyProof) bool { return proof.Failed.ID == s.runs[at].Run.ID })
	if own < 0 {
		return true, nil
	}
	return true, &proofs[own]
}

// caseOf is what triage knows of one of the runs. Its base is the first of the possible branches with an earlier run.
func (s flakeSearch) caseOf(at int) Case {
	c := Case{Own: s.runs[at]}
	branches := c.Own.Run.BaseBranches()
	hasEarlier := func(branch string) bool {
		return slices.ContainsFunc(s.runs[at+1:], func(other Summary) bool { return other.Run.IsOn(branch) })
	}
	c.Branch = branches[max(slices.IndexFunc(branches, hasEarlier), 0)]
	c.IsOwn = c.Own.Run.IsOn(c.Branch)
	for i, other := range s.runs {
		switch {
		case i == at:
		case other.Run.IsOn(c.Branch):
			c.Base = append(c.Base, other)
		default:
			c.Rest = append(c.Rest, other)
		}
	}
	return c
}

// splitBy makes a failure of each group of spots that have the same key.
func splitBy(f Failure, keyOf func(Spot) string) (parts []Failure) {
	for _, spot := range f.Spots {
		at := slices.IndexFunc(parts, func(part Failure) bool { return keyOf(part.Spots[0]) == keyOf(spot) })
		if at < 0 {
			at, parts = len(parts), append(parts, f)
			parts[at].Spots = nil
		}
		parts[at].Spots = append(parts[at].Spots, spot)
	}
	return parts
}

// flakyItemOf sums up a subject's occurrences. They and the runs are newest first.
func flakyItemOf(runs []Summary, subject flakySubject, occurrences []occurrence) FlakyItem {
	item := FlakyItem{Test: subject.test, Job: subject.job}
	provenIn := map[int]bool{}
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
		provenIn[o.at], spots = true, distinctSpots(spots, o.failure.Spots)
	}
	if len(item.Proofs) == 0 {
		return item
	}
	flakes, failedOtherwise := map[int][]Failure{}, map[int]bool{}
	for _, o := range occurrences {
		if o.isFlake {
			flakes[o.at] = append(flakes[o.at], o.failure)
		} else {
			failedOtherwise[o.at] = true
		}
	}
	for i, s := range runs {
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
