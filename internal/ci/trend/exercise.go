package trend

import (
	"slices"

	"github.com/hlx/hlx/providers"
)

// Showing is what one run says of a failure that another has.
type Showing int

// The showings, from the one that says least. Only Passed and Flaked are evidence that a failure comes and goes.
const (
	// NotExercised is a run that died earlier, skipped the job, or is not held. It never counts as a pass.
	NotExercised Showing = iota
	// Absent is a run whose job passed, and whose reports do not have the test.
	Absent
	// Presumed is a run in which other tests of the same step failed. The runner may have stopped at those.
	Presumed
	Passed
	// Flaked is a run that had the failure, and then passed on retry.
	Flaked
	Failed
)

// Exercised reports that the run got as far as the failure.
func (s Showing) Exercised() bool { return s >= Presumed }

// Shows says what the run tells of a failure. To have passed, it must have passed in every job that has the failure.
func (s Summary) Shows(f Failure) Showing {
	if own, found := s.Failure(f.Signature); found {
		switch {
		case own.PassedOnRetry():
			return Flaked
		case own.Current() || own.IsBeingRetried():
			return Failed
		}
		return NotExercised // Its retry failed in another way, before it or after.
	}
	switch {
	case s.Unread != "" || len(f.Spots) == 0:
		return NotExercised
	case f.Test != "" && slices.ContainsFunc(s.Failures, func(own Failure) bool { return own.Test == f.Test && own.Current() }):
		return NotExercised // The test failed in another way, which may hide this one.
	}
	least := Passed
	for _, spot := range f.Spots {
		least = min(least, s.showsAt(spot, f))
	}
	switch {
	case !f.Reported || len(s.Passed) == 0:
		return least
	case s.Passed.Has(f.Test) && !s.Partial && (least.Exercised() || f.Spots[0].Job == ""):
		return Passed
	}
	return min(least, Absent)
}

// mayHide reports that nothing is known of the run, or of why one of a failure's jobs failed in it.
func (s Summary) mayHide(f Failure) bool {
	isExplained := func(job string) bool {
		return slices.ContainsFunc(s.Failures, func(own Failure) bool { return !own.Generic && slices.Contains(own.jobs(), job) })
	}
	return s.Unread != "" || s.Partial && slices.ContainsFunc(s.Jobs, func(job Job) bool {
		return job.Outcome == providers.Failed && !job.Superseded && slices.Contains(f.jobs(), job.Name) && !isExplained(job.Name)
	})
}

func (s Summary) showsAt(spot Spot, f Failure) Showing {
	if spot.Job == "" {
		return s.showsBy(s.Run.Outcome, spot, f)
	}
	least, found := Passed, false
	for _, job := range s.Jobs {
		if job.Name == spot.Job && !job.Superseded {
			least, found = min(least, s.showsBy(job.outcomeOf(spot.Step), spot, f)), true
		}
	}
	if !found {
		return NotExercised
	}
	return least
}

// outcomeOf returns that of the job's step with a name, or the job's own if it has no such step. A step that was allowed
// to fail has failed.
func (j Job) outcomeOf(step string) providers.Outcome {
	outcome := j.Outcome
	for _, own := range j.Steps {
		if own.Name != step {
			continue
		}
		if own.Outcome != providers.Passed {
			return own.Outcome
		}
		outcome = providers.Passed
	}
	return outcome
}

// showsBy judges a job or a step that does not have the failure by how it ended.
func (s Summary) showsBy(outcome providers.Outcome, spot Spot, f Failure) Showing {
	here := func(own Spot) bool { return own.Job == spot.Job && own.Step == spot.Step && own.Retry == "" }
	others := slices.DeleteFunc(slices.Clone(s.Failures), func(own Failure) bool { return !slices.ContainsFunc(own.Spots, here) })
	onlyTests := !slices.ContainsFunc(others, func(own Failure) bool { return own.Test == "" })
	switch {
	case outcome == providers.Passed:
		return Passed
	case s.Partial || !outcome.Ended() || outcome == providers.Skipped || outcome == providers.Cancelled:
		return NotExercised
	case len(others) > 0 && onlyTests && f.Test != "":
		return Presumed
	case len(others) == 0 && (outcome == providers.Warned || outcome == providers.Unknown && spot.Job != ""):
		return Presumed
	}
	return NotExercised
}
