package providers

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
)

// Outcome is how far a run or a job has come, in words that mean the same for every provider.
type Outcome string

// The outcomes. Warned is a pass in which something was allowed to fail. Unknown has ended, and nothing says how.
const (
	Pending   Outcome = "pending"
	Running   Outcome = "running"
	Passed    Outcome = "passed"
	Warned    Outcome = "warned"
	Failed    Outcome = "failed"
	Cancelled Outcome = "cancelled"
	Skipped   Outcome = "skipped"
	Unknown   Outcome = "unknown"
)

// Ended reports whether the outcome is final, short of a retry.
func (o Outcome) Ended() bool { return o != Pending && o != Running }

// State is shared by runs and jobs.
type State struct {
	Outcome Outcome
	// Word is the provider's own for the outcome, for display.
	Word              string
	Started, Finished Time
}

// Run is one run of a pipeline, with all its attempts.
type Run struct {
	// Key is that of its record, as it was asked for. ID and PipelineID are the same however it is asked for.
	Key, ID, PipelineID Key
	// Number is the provider's name for the run among those of its pipeline. URL is empty if it has no page.
	Number, Pipeline, URL string
	// TargetBranch is where a pull request would merge, spelled as Branch is.
	Branch, TargetBranch, Commit string
	// BaseCommit is the commit of the target branch that a pull request was merged onto, where the provider tells it.
	BaseCommit string
	// DefaultBranch is its repository's, where its record tells it.
	DefaultBranch string
	// ForPullRequest says that a pull request started it, where nothing else may show that. Read it by IsPullRequest.
	ForPullRequest bool
	Queued         Time
	// Sequence orders the runs of a server whose Queued moves when a run is started again. Elsewhere it is 0.
	Sequence int64
	// Epoch is empty while the run goes on, and new after a retry.
	Epoch string
	State
	// More lists what ran.
	More *Call
}

// Address is the run's page or, without one, its name.
func (r Run) Address() string { return cmp.Or(r.URL, r.Number) }

// IsPullRequest reports whether the run may have tested a merge, so that its commit does not say what code it ran.
func (r Run) IsPullRequest() bool {
	return r.ForPullRequest || r.TargetBranch != "" || strings.HasPrefix(r.Branch, "refs/pull/")
}

// IsOn reports whether the run tested a branch itself, and not a pull request that shares its name.
func (r Run) IsOn(branch string) bool { return ShortBranch(r.Branch) == branch && !r.IsPullRequest() }

// UsualBranches stand for a project's default branch, where a run does not name it.
func UsualBranches() []string { return []string{"main", "master"} }

// BaseBranches returns where the runs to compare this one with may be, in the order in which to look.
func (r Run) BaseBranches() []string {
	own, defaults := ShortBranch(r.Branch), UsualBranches()
	if r.DefaultBranch != "" {
		defaults = []string{ShortBranch(r.DefaultBranch)}
	}
	switch {
	case r.TargetBranch != "":
		return []string{ShortBranch(r.TargetBranch)}
	case r.IsPullRequest() || strings.Contains(own, ":"): // It does not say where it goes.
		return defaults
	case own == "" || slices.Contains(defaults, own):
		return []string{own}
	}
	return append([]string{own}, defaults...)
}

// IsFailure reports whether a step with an outcome failed the run. One that was allowed to fail did so only if nothing
// else kept the run from passing.
func (r Run) IsFailure(step Outcome) bool {
	return step == Failed || step == Warned && r.Outcome == Warned
}

// Counts reports whether a job with an outcome can hold a cause of the run's failure. One that is still going can.
func (r Run) Counts(job Outcome) bool {
	return r.IsFailure(job) || job == Cancelled || job == Unknown || !job.Ended()
}

// MaxLogs is the most logs, or jobs' details, that are read to explain one run.
const MaxLogs = 300

// JobKind says what a job is.
type JobKind string

// The kinds of job. A group is a stage or a phase, which only sums up its jobs.
const (
	KindGroup JobKind = "group"
	KindJob   JobKind = "job"
	KindStep  JobKind = "step"
	// KindWorkItem is work that its parent sent to another service, so that its failure explains the parent's.
	KindWorkItem JobKind = "work item"
)

// Cause is a kind of failure that the provider's own state proves.
type Cause string

// The causes.
const (
	CauseTimeout        Cause = "timeout"
	CauseInfrastructure Cause = "infrastructure"
	CauseCrash          Cause = "crash"
)

// Job is one attempt at a group, job, step or work item.
type Job struct {
	// ID is unique in the run, over all attempts. Parent is another job's, or empty.
	ID, Parent string
	Kind       JobKind
	Name       string
	// Place says where a work item ran, in the pipeline's terms.
	Place string
	// Series is the same for every attempt at the job.
	Series  string
	Attempt int
	// Superseded marks an attempt that another followed.
	Superseded bool
	State
	Steps []Job
	// Log is nil if there is none.
	Log *Log
	// More shows the job, where its evidence has no call of its own.
	More *Call
	Trouble
}

// Trouble is what the provider says of a job that did not pass. All of it is known only at the detail Causes.
type Trouble struct {
	// Issues are the errors that the provider lists. MoreIssues says that only the log has them all.
	Issues     []string
	MoreIssues bool
	// Annotations repeat errors of the log without their context, so they count only if it gives nothing.
	Annotations []string
	// Status is what the job's state says, such as an exit code. It is the finding if nothing else gives one, and is
	// empty where another job explains this one.
	Status string
	Cause  Cause
	// Blames is a sentence with which the job says that it failed only because another did.
	Blames string
	// Remarks are further text for known issues to match.
	Remarks []string
}

// ErrNoLog comes from Log.Open for a log that was never written, so that nothing is missing.
var ErrNoLog = errors.New("the job left no log")

// Log is a job's output.
type Log struct {
	Key  Key
	Open func(context.Context) (Body, error)
	// From and To bound a step's part of its job's log.
	From, To Time
	// NoCause says that the cause of the failure is known to lie elsewhere.
	NoCause bool
	// Shortfall is what the log was found to lack, if that is among the gaps already.
	Shortfall *Error
	// More examines the log.
	More *Call
}

// Suite is test results: rows that the provider lists, or an archive of reports for hlx's own parsers.
type Suite struct {
	Name string
	// Failed are the failures that the provider lists, of which MoreFailed were left out.
	Failed     []Test
	MoreFailed int
	Archive    *Archive
	// Rows and Superseded, which marks a suite that a retry made again, are set only by Tested.AllSuites.
	Rows       *Rows
	Superseded bool
	// Job is the job that made it. If that is not known, Attempt is that of the run and Suspects are the failed jobs
	// that could have.
	Job      string
	Attempt  int
	Suspects []string
}

// Test is one result.
type Test struct {
	Name, Class, Message, Stack string
	// Flaky means that it passed when it was run again, and that its text is of a try that failed.
	Flaky bool
	// Job is the work item that ran it, if one did.
	Job  string
	More *Call
}

// Archive is a zip of files, or one file that was uploaded as it is.
type Archive struct {
	Name string
	File Ref
	// Bytes is 0 if the provider does not say.
	Bytes int64
	// Root is a top folder that the members' paths leave out.
	Root string
	// Member is set where files can be had without the whole. Catalog lists them, unless Paths names the reports.
	Paths   []string
	Catalog Ref
	Member  func(path string) Ref
	// More, if set, examines one member.
	More func(path string) *Call
}
