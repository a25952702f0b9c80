package citools

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
)

// JobsInput is the input of ci_jobs.
type JobsInput struct {
	RunParam
	Job    string `json:"job" doc:"Only this job, with all its steps"`
	Offset int    `json:"offset" min:"0"`
}

// JobsOutput is the result of ci_jobs.
type JobsOutput struct {
	Run RunRow `json:"run"`
	// Total counts the rows of all pages.
	Total int      `json:"total"`
	Jobs  []JobRow `json:"jobs"`
	Ending
}

// JobRow is one attempt at a job, or a step, which follows its job.
type JobRow struct {
	// Job is what ci_log takes.
	Job  string `json:"job"`
	Name string `json:"name"`
	// Kind is left out for a job.
	Kind providers.JobKind `json:"kind,omitempty"`
	// In is the stage of a job, the job of a step, or where a work item ran.
	In      string          `json:"in,omitempty"`
	Result  string          `json:"result"`
	Cause   providers.Cause `json:"cause,omitempty"`
	Seconds *int64          `json:"seconds,omitempty"`
	// Attempt is left out for the first. Retried marks one that another followed.
	Attempt int  `json:"attempt,omitempty"`
	Retried bool `json:"retried,omitempty"`
	NoLog   bool `json:"noLog,omitempty"`
}

// Jobs handles ci_jobs.
func Jobs(ctx context.Context, env *tools.Env, in JobsInput) (JobsOutput, error) {
	r, err := in.open(ctx, env)
	if err != nil {
		return JobsOutput{}, err
	}
	r.noteIfRunning()
	listed, err := r.listJobs(ctx, in.Job)
	if err != nil {
		return JobsOutput{}, err
	}
	if in.Offset > 0 && in.Offset >= len(listed) {
		return JobsOutput{}, fmt.Errorf("offset %d is past the end: there are %d rows", in.Offset, len(listed))
	}
	rows := []JobRow{}
	for _, job := range page(listed, in.Offset, maxRows) {
		rows = append(rows, job.row())
	}
	return fit(len(rows), func(n int) JobsOutput {
		out := JobsOutput{Run: r.row, Total: len(listed), Jobs: rows[:n], Ending: r.ending()}
		if in.Offset+n < len(listed) {
			out.Next = tools.ActionFor(jobsTool, JobsInput{RunParam{r.row.Run}, in.Job, in.Offset + n})
		}
		return out
	}), nil
}

// listJobs returns one job with all its steps, or else every job with the steps that did not pass.
func (r *reading) listJobs(ctx context.Context, only string) (listed []placed, _ error) {
	if only != "" {
		job, err := r.findJob(ctx, only)
		return append([]placed{job}, job.steps()...), err
	}
	jobs, err := r.outline(ctx)
	if err == nil {
		jobs, err = r.withCauses(ctx, jobs)
	}
	text.Sort(jobs, func(a, b placed) int { return cmp.Compare(a.rank(), b.rank()) })
	for _, job := range jobs {
		listed = append(listed, job)
		listed = append(listed, slices.DeleteFunc(job.steps(), func(step placed) bool { return !step.standsOut() })...)
	}
	return listed, err
}

// notable are the outcomes that a reader looks for, in the order in which they are listed.
var notable = []providers.Outcome{providers.Failed, providers.Warned, providers.Cancelled, providers.Running}

func (p placed) standsOut() bool { return slices.Contains(notable, p.Outcome) }

func (p placed) rank() int {
	switch {
	case !p.standsOut():
		return len(notable) + 1
	case p.Superseded:
		return len(notable)
	}
	return slices.Index(notable, p.Outcome)
}

func (p placed) row() JobRow {
	row := JobRow{
		Job: p.ID, Name: name(p.Name), In: name(p.in), Result: resultOf(p.Outcome), Cause: p.Cause, Seconds: secondsOf(p.State),
		Retried: p.Superseded, NoLog: p.Log == nil,
	}
	if p.Kind != providers.KindJob {
		row.Kind = p.Kind
	}
	if p.Attempt > 1 {
		row.Attempt = p.Attempt
	}
	return row
}
