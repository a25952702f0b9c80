package github

import (
	"context"
	"encoding/json"
	"errors"
	"iter"
	"math"
	"slices"

	"github.com/hlx/hlx/providers"
)

// Reader reads one run's evidence from a Source.
type Reader struct {
	Source providers.Source
	RunRef
}

// Run returns the record of the latest attempt.
func (r Reader) Run(ctx context.Context) (Run, error) {
	return providers.Read[Run](ctx, r.Source, r.Ref())
}

// Attempt returns the record of an earlier attempt, counting from 1.
func (r Reader) Attempt(ctx context.Context, attempt int64) (Run, error) {
	return providers.Read[Run](ctx, r.Source, r.AttemptRef(attempt))
}

// Jobs yields the jobs of every attempt, each once. An error ends the sequence, and one comes last if the list is
// shorter than the provider's own count allows.
func (r Reader) Jobs(ctx context.Context) iter.Seq2[Job, error] {
	return countedRows(ctx, r.Source, r.JobsRef(), listing[Job]{
		rowsOf: func(p *Page) []Job { return p.Jobs }, idOf: func(j Job) int64 { return j.ID },
		looksWhole: func(jobs []Job) bool { return r.isExplainedBy(ctx, jobs) },
	})
}

// isExplainedBy reports whether the run's outcome follows from these jobs. If not, the one that decided it is missing.
func (r Reader) isExplainedBy(ctx context.Context, jobs []Job) bool {
	run, err := r.Run(ctx)
	if err != nil || !run.Failed() {
		return err == nil
	}
	return slices.ContainsFunc(Latest(jobs), func(job Job) bool {
		return job.Failed() && (job.Conclusion != Cancelled || run.Conclusion == Cancelled)
	})
}

// Latest drops each job that a later attempt has under the same name. The last attempt alone would not do, since it
// may list only the jobs that were re-run.
func Latest(jobs []Job) []Job {
	last := map[string]int64{}
	for _, job := range jobs {
		last[job.Name] = max(last[job.Name], job.Attempt())
	}
	return slices.DeleteFunc(slices.Clone(jobs), func(job Job) bool { return job.Attempt() < last[job.Name] })
}

// Artifacts lists the run's artifacts. With an error, it returns those that were read.
func (r Reader) Artifacts(ctx context.Context) ([]Artifact, error) {
	return providers.All(countedRows(ctx, r.Source, r.ArtifactsRef(), listing[Artifact]{
		rowsOf: func(p *Page) []Artifact { return p.Artifacts }, idOf: func(a Artifact) int64 { return a.ID },
		looksWhole: func([]Artifact) bool { return true },
	}))
}

// ReadJob returns one job's record.
func ReadJob(ctx context.Context, source providers.Source, repo Repo, jobID int64) (Job, error) {
	return providers.Read[Job](ctx, source, repo.JobRef(jobID))
}

// JobLog opens a job's log. That of a job which is still running may be not_found.
func JobLog(ctx context.Context, source providers.Source, repo Repo, jobID int64) (providers.Body, error) {
	return source.Open(ctx, repo.JobLogRef(jobID).Key())
}

// Annotations lists a job's annotations. With an error, it returns those that were read.
func Annotations(ctx context.Context, source providers.Source, repo Repo, jobID int64) ([]Annotation, error) {
	pages, err := providers.All(providers.Pages[[]Annotation](ctx, source, repo.AnnotationsRef(jobID)))
	return slices.Concat(pages...), err
}

// Page is one page of runs, jobs or artifacts. The two other lists are nil.
type Page struct {
	TotalCount int        `json:"total_count"`
	Runs       []Run      `json:"workflow_runs"`
	Jobs       []Job      `json:"jobs"`
	Artifacts  []Artifact `json:"artifacts"`
}

// UnmarshalJSON refuses an object without a list, which must not pass for an empty one.
func (p *Page) UnmarshalJSON(data []byte) error {
	type plain Page
	if err := json.Unmarshal(data, (*plain)(p)); err != nil || p.Runs != nil || p.Jobs != nil || p.Artifacts != nil {
		return err
	}
	return errors.New("it holds no list")
}

// tally checks a list against total_count. A list can grow or shrink between pages, so the least count is owed.
type tally struct {
	seen map[int64]bool
	owed int
	// shifted means that a row came twice, so the pages moved while they were read and may have skipped another.
	shifted bool
}

func newTally() *tally { return &tally{seen: map[int64]bool{}, owed: math.MaxInt} }

func (t *tally) expect(total int) { t.owed = min(t.owed, total) }

func (t *tally) isNew(id int64) bool {
	repeated := t.seen[id]
	t.seen[id], t.shifted = true, t.shifted || repeated
	return !repeated
}

// check lets the list be short by as many rows as its count is known to overstate.
func (t *tally) check(list providers.Ref, overcount int) error {
	if len(t.seen)+overcount >= t.owed {
		return nil
	}
	return list.Errorf(providers.InvalidResponse, "%s is incomplete: GitHub counts %d entries and listed %d; try again later", list.Key(), t.owed, len(t.seen))
}

// isOneOver reports a list that has rows and ended in good order, one short of its count. GitHub's counts can be so.
func (t *tally) isOneOver() bool { return len(t.seen) > 0 && !t.shifted && len(t.seen)+1 == t.owed }

// listing says how to read one of a run's lists.
type listing[T any] struct {
	rowsOf func(*Page) []T
	idOf   func(T) int64
	// looksWhole is asked when the count is one over the rows, and is false if other evidence shows a row to be missing.
	looksWhole func([]T) bool
}

func countedRows[T any](ctx context.Context, source providers.Source, list providers.Ref, of listing[T]) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var none T
		var rows []T
		count := newTally()
		for page, err := range providers.Pages[Page](ctx, source, list) {
			if err != nil {
				yield(none, err)
				return
			}
			count.expect(page.TotalCount)
			for _, row := range of.rowsOf(&page) {
				if rows = append(rows, row); count.isNew(of.idOf(row)) && !yield(row, nil) {
					return
				}
			}
		}
		if count.isOneOver() && of.looksWhole(rows) {
			return
		}
		if err := count.check(list, 0); err != nil {
			yield(none, err)
		}
	}
}
