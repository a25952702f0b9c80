package triage

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hlx/hlx/providers"
)

const maxNameRunes = 200

// Retry is what became of the attempt after the one that a finding is of.
type Retry string

// The outcomes of a retry. The zero Retry is that of a job's latest attempt.
const (
	RetryPassed  Retry = "passed"
	RetryFailed  Retry = "failed"
	RetryRunning Retry = "running"
	// RetryUnfinished is one that was cancelled or skipped.
	RetryUnfinished Retry = "did not finish"
	RetryUnknown    Retry = "unknown"
)

// unit is one thing that failed, with all its evidence: a job, a step, a work item, or a suite of no known job.
type unit struct {
	// Name tells a reader which it is.
	Name string
	// Job and Step are the provider's names, which other runs have too. A work item has those of the job that sent it.
	Job, Step string
	// Group is shared by the units of one attempt of one job, and Parent is the group that sent a work item to run.
	Group, Parent string
	Attempt       int
	Retry         Retry
	providers.Trouble
	Log *providers.Log
	// OnlyPart says that the rest of a step's log belongs to a step that failed before it.
	OnlyPart bool
	// Unproven says that its job is not known to have failed, so that only its log can tell.
	Unproven bool
	// Console marks the log of a work item, which a known issue can exclude.
	Console bool
	More    *providers.Call

	Tests     []providers.Test
	MoreTests int
	Archives  []*providers.Archive
}

// units gathers a run's units in the order of its jobs.
type units struct {
	all []*unit
	// byJob has them by the id of their job or step, and retries has every job's.
	byJob   map[string]*unit
	retries map[string]Retry
	// names has the name of every job by its id.
	names map[string]string
	// archives counts those that will be read.
	archives int
}

func unitsOf(run providers.Run, jobs []providers.Job, suites []providers.Suite, gaps *providers.Gaps) []*unit {
	u := units{byJob: map[string]*unit{}, retries: retriesOf(jobs), names: map[string]string{}}
	for _, job := range jobs {
		if job.Kind == providers.KindJob {
			u.names[job.ID] = job.Name
		}
	}
	for _, job := range jobs {
		if run.Counts(job.Outcome) {
			u.addJob(run, job)
		}
	}
	u.excuseBlamers()
	for _, suite := range suites {
		u.addSuite(suite, gaps)
	}
	return u.all
}

// retriesOf judges each superseded job by the latest attempt of its series. Jobs can share a series, which then has
// passed only if they all have.
func retriesOf(jobs []providers.Job) map[string]Retry {
	latest, retries := map[string]providers.Outcome{}, map[string]Retry{}
	for _, job := range jobs {
		if held, seen := latest[job.Series]; !job.Superseded && (!seen || held == providers.Passed) {
			latest[job.Series] = job.Outcome
		}
	}
	for _, job := range jobs {
		switch {
		case job.Kind == providers.KindWorkItem:
			retries[job.ID] = retries[job.Parent]
		case job.Superseded:
			retries[job.ID] = retryEndingIn(latest[job.Series])
		}
	}
	return retries
}

func retryEndingIn(outcome providers.Outcome) Retry {
	switch outcome {
	case providers.Passed, providers.Warned:
		return RetryPassed
	case providers.Failed:
		return RetryFailed
	case providers.Cancelled, providers.Skipped:
		return RetryUnfinished
	}
	return RetryRunning
}

// addJob adds a job's failed steps, and then the job itself.
func (u *units) addJob(run providers.Run, job providers.Job) {
	own := unit{Name: Shorten(job.Name, maxNameRunes), Job: u.names[job.ID], Group: job.ID, Attempt: job.Attempt, Retry: u.retries[job.ID]}
	failedSteps := 0
	for _, step := range job.Steps {
		if run.IsFailure(step.Outcome) {
			part := own
			part.Name, part.OnlyPart = within(own.Name, step.Name), failedSteps > 0 && step.Log != nil && !step.Log.From.IsZero()
			part.Step = step.Name
			u.add(part, step)
			failedSteps++
		}
	}
	stopped := slices.IndexFunc(job.Steps, func(step providers.Job) bool { return step.Outcome == providers.Cancelled })
	switch {
	case job.Kind == providers.KindWorkItem:
		own.Name, own.Parent, own.Console = within(Shorten(job.Place, maxNameRunes), job.Name), job.Parent, true
		own.Job = u.names[job.Parent]
	case job.Outcome == providers.Unknown:
		own.Unproven = true
	case job.Cause != "" && stopped >= 0:
		own.Name = within(own.Name, job.Steps[stopped].Name)
	case job.Cause == "" && (failedSteps > 0 || job.Outcome != providers.Failed):
		// Its steps have read its log, or it was only stopped.
		job.Log = nil
	}
	// A job that has nothing to say may still have published a report.
	if job.Kind == providers.KindGroup && len(job.Issues) == 0 {
		return
	}
	u.add(own, job)
}

func within(outer, inner string) string { return outer + " › " + Shorten(inner, maxNameRunes) }

func (u *units) add(named unit, job providers.Job) {
	named.Trouble, named.Log, named.More = job.Trouble, job.Log, job.More
	u.all, u.byJob[job.ID] = append(u.all, &named), &named
}

// excuseBlamers takes away the status of each job that says it failed because another did, which has a finding of its
// own. Any other error of the job's, and the work items that it names, are still findings.
func (u *units) excuseBlamers() {
	excused := map[string]bool{}
	for _, blamer := range u.all {
		if blamer.Blames == "" {
			continue
		}
		excused[blamer.Group] = true
		blamer.Issues = slices.DeleteFunc(blamer.Issues, blamer.saysNothing)
		if len(blamer.Issues) == 0 && !blamer.MoreIssues && blamer.Log != nil {
			blamer.Log.NoCause = true
		}
	}
	for _, other := range u.all {
		if excused[other.Group] && other.Cause == "" {
			other.Status = ""
		}
	}
}

// saysNothing reports a message that only passes on a failure, without even saying what failed.
func (u *unit) saysNothing(message string) bool {
	return verdictOnly().MatchString(message) || u.Blames != "" && strings.Contains(message, u.Blames)
}

// addSuite gives a suite's tests and reports to the jobs that made them. The rest is a unit of its own.
func (u *units) addSuite(suite providers.Suite, gaps *providers.Gaps) {
	own := &unit{Name: Shorten(suite.Name, maxNameRunes), Attempt: suite.Attempt, Retry: u.sharedRetry(suite.Suspects)}
	maker := cmp.Or(u.byJob[suite.Job], own)
	maker.MoreTests += suite.MoreFailed
	for _, test := range suite.Failed {
		runner := cmp.Or(u.byJob[test.Job], maker)
		runner.Tests = append(runner.Tests, test)
	}
	switch files := suite.Archive; {
	case files == nil:
	case files.Bytes > maxArchiveBytes || u.archives == maxArchives:
		gaps.Addf(providers.GapLimit, "logs stand in for the artifact %s: at most %d are read, of up to %d MiB each",
			files.Name, maxArchives, maxArchiveBytes>>20)
	default:
		maker.Archives = append(maker.Archives, files)
		u.archives++
	}
	if len(own.Tests)+own.MoreTests+len(own.Archives) > 0 {
		u.all = append(u.all, own)
	}
}

// sharedRetry tells what a retry did only if that is true of every one of some jobs.
func (u *units) sharedRetry(jobs []string) Retry {
	var shared Retry
	for i, job := range jobs {
		switch retry := u.retries[job]; {
		case retry == "":
			return ""
		case i == 0:
			shared = retry
		case retry != shared:
			shared = RetryUnknown
		}
	}
	return shared
}
