// Package trend answers across runs: whose a failure is, what is flaky, and since when a branch is red. Its rules read
// only summaries, so they are the same for every provider, live and in replay.
package trend

import (
	"cmp"
	"slices"
	"time"

	"github.com/hlx/hlx/internal/ci/extract"
	"github.com/hlx/hlx/internal/ci/triage"
	"github.com/hlx/hlx/providers"
)

// Summary is what the answers across runs need of one run.
type Summary struct {
	Run providers.Run
	// Jobs has every attempt at every job.
	Jobs     []Job
	Failures []Failure
	// Passed holds the tests that passed, if the run's reports were read.
	Passed TestSet
	// Unread says why nothing is known of the run but its record, such as that it was not collected.
	Unread string
	// Partial says that some evidence of what failed could not be read, so a failure may be missing.
	Partial bool
}

// Job is one attempt at a job, or one of its steps.
type Job struct {
	Name       string
	Attempt    int  `json:",omitempty"`
	Superseded bool `json:",omitempty"`
	Outcome    providers.Outcome
	// Took is 0 if it is not known.
	Took  time.Duration `json:",omitempty"`
	Steps []Job         `json:",omitempty"`
}

// Failure is one way in which a run failed.
type Failure struct {
	Signature           string
	Category            extract.Category
	Test, Message, File string
	// Generic says that unrelated failures may share the signature.
	Generic bool
	// Unexplained says that it is only the provider's word that something failed.
	Unexplained bool
	// Reported says that the test's name is as its report gives it, and so can be looked for among another run's.
	Reported bool
	// Tries is the most times that one job showed it.
	Tries int
	Spots []Spot
	Files []string
}

// Spot is where a failure showed. Job is empty for the results of no known job, and Step for a job's own.
type Spot struct {
	Job, Step string
	Attempt   int
	// Retry is what became of the next try, and is empty if there was none.
	Retry triage.Retry
}

// Current reports that the failure is not only of tries that were followed by another.
func (f Failure) Current() bool {
	return slices.ContainsFunc(f.Spots, func(spot Spot) bool { return spot.Retry == "" })
}

// IsBeingRetried reports that a job which had the failure is running again.
func (f Failure) IsBeingRetried() bool {
	return slices.ContainsFunc(f.Spots, func(spot Spot) bool { return spot.Retry == triage.RetryRunning })
}

// PassedOnRetry reports that every job or test that had the failure passed when it ran again.
func (f Failure) PassedOnRetry() bool {
	return len(f.Spots) > 0 && !slices.ContainsFunc(f.Spots, func(spot Spot) bool { return spot.Retry != triage.RetryPassed })
}

// Failure returns the run's failure with a signature.
func (s Summary) Failure(signature string) (Failure, bool) {
	at := slices.IndexFunc(s.Failures, func(f Failure) bool { return f.Signature == signature })
	if at < 0 {
		return Failure{}, false
	}
	return s.Failures[at], true
}

// QueuedAt is when a run takes its place among the others.
func QueuedAt(run providers.Run) time.Time { return cmp.Or(run.Queued, run.Started).Time }

// SummaryOf reduces a diagnosis. Its failures are in the order of the findings.
func SummaryOf(d triage.Diagnosis) Summary {
	s := Summary{Run: d.Run, Partial: !d.Gaps.Complete()}
	s.Run.More = nil
	for _, job := range d.Jobs {
		if job.Kind == providers.KindJob {
			s.Jobs = append(s.Jobs, jobOf(job))
		}
	}
	for _, finding := range d.Findings {
		s.Failures = append(s.Failures, failureOf(finding))
	}
	return s
}

func jobOf(job providers.Job) Job {
	own := Job{Name: job.Name, Attempt: job.Attempt, Superseded: job.Superseded, Outcome: job.Outcome}
	if !job.Started.IsZero() && job.Finished.After(job.Started.Time) {
		own.Took = job.Finished.Sub(job.Started.Time)
	}
	for _, step := range job.Steps {
		own.Steps = append(own.Steps, jobOf(step))
	}
	return own
}

func failureOf(finding triage.Finding) Failure {
	f := Failure{
		Signature: finding.Signature, Category: finding.Category, Test: finding.Test(), Message: finding.Message, File: finding.File, Files: finding.Files,
		Generic: finding.Generic, Unexplained: finding.Unexplained(), Reported: finding.Source == triage.SourceReport,
	}
	tries := map[Spot]int{}
	for _, place := range finding.Places {
		f.Spots = append(f.Spots, Spot{Job: place.Job, Step: place.Step, Attempt: place.Attempt, Retry: place.Retry})
		where := Spot{Job: place.Job, Step: place.Step}
		tries[where] += place.Tries
		f.Tries = max(f.Tries, tries[where])
	}
	return f
}
