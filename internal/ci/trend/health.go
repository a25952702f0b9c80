package trend

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/providers"
)

// Health is how a branch has fared. A run that it does not know of is nil.
type Health struct {
	// Latest is the newest run that passed, failed, or ended with no known result.
	Latest, LastGreen *providers.Run
	// RedSince is the first run that failed after LastGreen.
	RedSince *providers.Run
	// Streaks has those that go on first, and then those that may.
	Streaks   []Streak
	Outages   []Outage
	Slowdowns []Slowdown
}

// Streak is a failure from the run where it first showed until one passed it.
type Streak struct {
	// Failure is as Last has it, with the spots of every run.
	Failure     Failure
	First, Last providers.Run
	// Runs counts those that had it.
	Runs int
	// LastPass is the nearest earlier run that passed it. Silent counts those between, in any of which it may have begun.
	LastPass *providers.Run
	Silent   int
	// SilentAfter counts the runs between Last and FixedBy, any of which may have had the fix.
	FixedBy     *providers.Run
	SilentAfter int
	// Ongoing says that the branch's latest run has it. With neither that nor FixedBy, no later run tells.
	Ongoing bool
}

// IsGreen reports whether a run passed, if only because what failed was allowed to.
func IsGreen(run providers.Run) bool {
	return run.Outcome == providers.Passed || run.Outcome == providers.Warned
}

// HealthOf judges every run of one pipeline on one branch, oldest first.
func HealthOf(runs []Summary) Health {
	h := Health{Outages: outagesIn(runs), Slowdowns: slowdownsIn(runs)}
	latest := 0
	for i := range runs {
		switch run := &runs[i].Run; {
		case IsGreen(*run):
			h.LastGreen, h.RedSince = run, nil
		case run.Outcome == providers.Failed:
			h.RedSince = cmp.Or(h.RedSince, run)
		case run.Outcome != providers.Unknown:
			continue
		}
		h.Latest, latest = &runs[i].Run, i
	}
	h.Streaks = rejoined(streaksIn(text.Map(runs, withGenericApart), latest))
	slices.Reverse(h.Streaks)
	text.Sort(h.Streaks, func(a, b Streak) int {
		return cmp.Or(
			providers.TrueFirst(a.Ongoing, b.Ongoing),
			providers.TrueFirst(!a.Failure.Generic, !b.Failure.Generic),
			providers.TrueFirst(a.FixedBy == nil, b.FixedBy == nil),
			b.Runs-a.Runs,
		)
	})
	return h
}

// streaksIn returns them in the order in which they began. latest is the index of the run that decides the branch's state.
func streaksIn(runs []Summary, latest int) (streaks []Streak) {
	// followed has, for each signature, the index of the last run that is in one of its streaks.
	followed := map[string]int{}
	for i, s := range runs {
		// The list is reversed later, and a run's failures should stay in triage's order.
		for _, f := range slices.Backward(s.Failures) {
			last, isFollowed := followed[f.Signature]
			if f.PassedOnRetry() || isFollowed && last >= i {
				continue
			}
			streak, last := followStreak(runs, i, f)
			streak.Ongoing = streak.FixedBy == nil && last >= latest
			streak.LastPass, streak.Silent = passBefore(runs[:i], f)
			streaks, followed[f.Signature] = append(streaks, streak), last
		}
	}
	return streaks
}

// followStreak follows a failure from the run at first, and also returns the index of the last run that has it.
func followStreak(runs []Summary, first int, f Failure) (streak Streak, last int) {
	streak, last = Streak{Failure: f, First: runs[first].Run, Last: runs[first].Run, Runs: 1}, first
	for i := first + 1; i < len(runs) && streak.FixedBy == nil; i++ {
		switch runs[i].Shows(streak.Failure) {
		case Failed:
			own, _ := runs[i].Failure(f.Signature)
			own.Spots = distinctSpots(own.Spots, streak.Failure.Spots)
			streak.Failure, streak.Last, last = own, runs[i].Run, i
			streak.Runs++
		case Passed, Flaked:
			streak.FixedBy, streak.SilentAfter = &runs[i].Run, i-last-1
		}
	}
	return streak, last
}

// passBefore returns the last of some runs that passed a failure, and how many follow it.
func passBefore(runs []Summary, f Failure) (pass *providers.Run, silent int) {
	for i := range slices.Backward(runs) {
		if runs[i].Shows(f) >= Passed {
			return &runs[i].Run, len(runs) - 1 - i
		}
	}
	return nil, 0
}

// placeMark parts a generic signature from the job and step that it is followed in.
const placeMark = "\n"

// withGenericApart gives a generic failure a signature for each job and step, since the same words elsewhere mean nothing.
func withGenericApart(s Summary) Summary {
	placeOf := func(spot Spot) string { return placeMark + spot.Job + placeMark + spot.Step }
	var failures []Failure
	for _, f := range s.Failures {
		if !f.Generic || len(f.Spots) == 0 {
			failures = append(failures, f)
			continue
		}
		for _, part := range splitBy(f, placeOf) {
			part.Signature += placeOf(part.Spots[0])
			failures = append(failures, part)
		}
	}
	s.Failures = failures
	return s
}

// rejoined undoes withGenericApart, and makes one streak of those that began and ended together, as a matrix's jobs do.
func rejoined(streaks []Streak) (joined []Streak) {
	type course struct {
		signature         string
		first, last       providers.Key
		lastPass, fixedBy *providers.Run
		runs              int
	}
	index := map[course]int{}
	for _, s := range streaks {
		s.Failure.Signature, _, _ = strings.Cut(s.Failure.Signature, placeMark)
		own := course{s.Failure.Signature, s.First.ID, s.Last.ID, s.LastPass, s.FixedBy, s.Runs}
		if at, found := index[own]; found {
			joined[at].Failure.Spots = distinctSpots(s.Failure.Spots, joined[at].Failure.Spots)
		} else {
			index[own], joined = len(joined), append(joined, s)
		}
	}
	return joined
}

// distinctSpots has one spot for each job and step.
func distinctSpots(some, others []Spot) (spots []Spot) {
	for _, spot := range slices.Concat(some, others) {
		if place := (Spot{Job: spot.Job, Step: spot.Step}); !slices.Contains(spots, place) {
			spots = append(spots, place)
		}
	}
	return spots
}
