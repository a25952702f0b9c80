package providers

import (
	"context"
	"iter"
	"sync"
)

// Walker collects one run in one epoch. If the run is retried meanwhile, a new Walker starts again.
type Walker interface {
	// ReadRecord reads the run's record from source. It also fetches what is needed to read it rightly, since that
	// is wanted even where nothing else is collected.
	ReadRecord(ctx context.Context, source Source) (Record, error)
	// FetchEvidence takes what is wanted, and returns once its tasks have ended. It runs even without a record.
	FetchEvidence(ctx context.Context)
	// FetchFiles runs last of all, so that a budget or a full disk cannot cost other evidence. It reports whether the
	// user selected any.
	FetchFiles(ctx context.Context) (selected bool)
}

// Record is what a manifest tells of a run, in the provider's own words.
type Record struct {
	Epoch, URL                               string
	PipelineID                               int64
	Pipeline, Status, Result, Branch, Commit string
}

// Walk is what a Walker works with.
type Walk struct {
	Fetcher
	Wants
	Run Target
	// Held yields what has been fetched so far, and makes no request.
	Held Source
	// Budget is shared by all downloads of the collection.
	Budget *Budget
	// Servers has the base URL of each of the provider's services.
	Servers map[string]string
}

// Fetcher fetches for a Walker, and accounts for each step in the manifest. It is safe for concurrent use.
type Fetcher interface {
	// Begin starts a step, which the caller ends.
	Begin(Step) Fetch
	// Download takes a whole file within the budgets, or skips it as one that flag does not select if the step is
	// optional. Take one file at a time, so that a budget falls on the same files every time.
	Download(ctx context.Context, step Step, flag string)
	// Skip records why a step was left out, and Note one that needed no fetch.
	Skip(step Step, kind, message string)
	Note(Step)
	// Require makes an optional step a required one, and Retract undoes a step, if it was made.
	Require(id string)
	Retract(id string)
	// Running lists work that has not ended, and Report adds a JSON document to the manifest's byteDownloads.
	Running(RunningRecord)
	Report(document []byte)

	// Go starts a task, unless one of that name was started before. The name may be empty. A task that is named for
	// a key is waited for by the checks that compare other evidence with that key's.
	Go(name string, task func())
	// Once runs a task for the first caller with that name. Later callers wait until it is done.
	Once(name string, task func())
	// Wait returns once all that Go started has ended.
	Wait()

	// Allot lets take spend some of a set's allowance. It waits for the members before this one, so that a threshold
	// falls on the same evidence every time. Call it at most once.
	Allot(take func(left *Allowance))
	// ResultsSpent reports that earlier members have used up the results, so that fetching any would be in vain.
	ResultsSpent() bool
}

// Step describes a row of the manifest before it is fetched.
type Step struct {
	ID, Parent, Phase string
	Ref               Ref
	// Operation replaces the class's.
	Operation string
	// Optional makes no failure a gap, and MayBeAbsent makes not_found none.
	Optional, MayBeAbsent bool
	// Named marks a file that the user's own pattern selects.
	Named bool
	// Owner stands in for a class that has none. It must be fetched first, or it counts as running.
	Owner Key
	// Settled says that the resource can no longer change although its owner is running, so a resume may reuse it.
	Settled bool
}

// Fetch is a step under way. As a Source it takes each key that is opened into the snapshot, with retries.
type Fetch interface {
	Source
	// Take is Open for a body that need not be read.
	Take(ctx context.Context, key Key) error
	// Count adds to the rows of a list.
	Count(rows int)
	// Retry runs a request under the retry policy, for a caller that must count a file's bytes afresh for each try.
	// The request reads SingleTry.
	Retry(ctx context.Context, request func() error) error
	SingleTry() Source
	// End records the step, and reports whether it succeeded. Defer instead gives up a file that is over budget.
	End(ctx context.Context, err error) bool
	Defer(message string)
}

// The kinds of skip. The limits are gap codes too.
const (
	SkipPolicyExcluded      = "policy_excluded"
	SkipTestResultLimit     = "test_result_limit"
	SkipTestAttachmentLimit = "test_attachment_limit"
	SkipPlanningDeferred    = "planning_deferred"
	SkipNoMatches           = "no_matches"
)

// Allowance is what is left of a set's thresholds on test results and lists of attachments.
type Allowance struct{ Results, Attachments int64 }

// RunningRecord is a stage, job or step that had started and not ended.
type RunningRecord struct {
	BuildID  int64  `json:"buildId"`
	RecordID string `json:"recordId"`
	Type     string `json:"type"`
	Name     string `json:"name"`
	State    string `json:"state"`
	LogID    int64  `json:"logId,omitempty"`
}

// SkipScope records the skip of a whole scope, if the flag's value is none.
func (w Walk) SkipScope(flag, scope string, step Step) {
	if scope == ScopeNone {
		w.Skip(step, SkipPolicyExcluded, "--"+flag+" is none")
	}
}

// FetchWhole takes a step's resource without reading it.
func FetchWhole(ctx context.Context, f Fetcher, step Step) bool {
	fetch := f.Begin(step)
	return fetch.End(ctx, fetch.Take(ctx, step.Ref.Key()))
}

// FetchValue makes a step that yields a value.
func FetchValue[T any](ctx context.Context, f Fetcher, step Step, read func(Source) (T, error)) (T, bool) {
	fetch := f.Begin(step)
	value, err := read(fetch)
	return value, fetch.End(ctx, err)
}

// FetchList makes a step for a list that comes whole.
func FetchList[T any](ctx context.Context, f Fetcher, step Step, read func(Source) ([]T, error)) ([]T, bool) {
	fetch := f.Begin(step)
	rows, err := read(fetch)
	if err == nil {
		fetch.Count(len(rows))
	}
	return rows, fetch.End(ctx, err)
}

// FetchRows makes a step for a paged list, and hands over each row as it arrives.
func FetchRows[T any](ctx context.Context, f Fetcher, step Step, rows func(Source) iter.Seq2[T, error], visit func(T)) bool {
	fetch := f.Begin(step)
	fetch.Count(0)
	for row, err := range rows(fetch) {
		if err != nil {
			return fetch.End(ctx, err)
		}
		fetch.Count(1)
		visit(row)
	}
	return fetch.End(ctx, nil)
}

// Workers run no more tasks at once than can have a request in flight. They are for tasks that hold memory while
// they wait.
type Workers struct {
	tasks sync.WaitGroup
	slots chan struct{}
}

// NewWorkers returns workers for one list of tasks.
func (w Wants) NewWorkers() *Workers { return &Workers{slots: make(chan struct{}, w.MaxConcurrency)} }

// Start blocks until a worker is free.
func (w *Workers) Start(task func()) {
	w.slots <- struct{}{}
	w.tasks.Go(func() {
		defer func() { <-w.slots }()
		task()
	})
}

// Wait returns once every task has ended.
func (w *Workers) Wait() { w.tasks.Wait() }
