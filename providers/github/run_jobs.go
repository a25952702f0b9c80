package github

import (
	"cmp"
	"context"
	"fmt"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/providers"
)

// execution is one time that a job ran.
type execution struct {
	Job
	superseded bool
	// errors are its annotations of that level.
	errors []Annotation
}

func (r *runReader) Jobs(ctx context.Context, detail providers.Detail, gaps *providers.Gaps) ([]providers.Job, error) {
	listed, err := providers.All(r.reader.Jobs(ctx))
	if err := gaps.Absorb(err); err != nil {
		return nil, err
	}
	if len(listed) == 0 && r.record.Conclusion == StartupFailure {
		return []providers.Job{{
			ID: "workflow", Kind: providers.KindJob, Name: cmp.Or(r.record.WorkflowFile(), "workflow"), State: r.run.State,
			Trouble: providers.Trouble{Status: "The workflow could not start. GitHub gives the reason only on the run's page."},
		}}, nil
	}
	all := executionsOf(listed)
	jobs := make([]providers.Job, len(all))
	for i, job := range all {
		jobs[i] = r.neutralJob(job)
	}
	if detail == providers.Causes {
		err = r.explain(ctx, all, jobs, gaps)
	}
	return jobs, providers.Optional(err)
}

// executionsOf drops the copies that a re-run lists of the jobs that it did not run again, which keep their times.
// It returns those that were not superseded first, and the cancelled after the others.
func executionsOf(jobs []Job) (all []*execution) {
	type identity struct {
		name, outcome      string
		started, completed int64
	}
	text.Sort(jobs, func(a, b Job) int { return cmp.Or(cmp.Compare(a.Attempt(), b.Attempt()), cmp.Compare(a.ID, b.ID)) })
	ranIn, lastAttempt := map[identity]int64{}, map[string]int64{}
	for _, job := range jobs {
		same := identity{job.Name, job.Outcome(), job.StartedAt.Unix(), job.CompletedAt.Unix()}
		ranIn[same] = cmp.Or(ranIn[same], job.Attempt())
		if isCopy := !job.StartedAt.IsZero() && ranIn[same] < job.Attempt(); !isCopy {
			all, lastAttempt[job.Name] = append(all, &execution{Job: job}), job.Attempt()
		}
	}
	for _, job := range all {
		job.superseded = job.Attempt() < lastAttempt[job.Name]
	}
	text.Sort(all, func(a, b *execution) int {
		return cmp.Or(providers.TrueFirst(!a.superseded, !b.superseded), providers.TrueFirst(a.Conclusion != Cancelled, b.Conclusion != Cancelled))
	})
	return all
}

func (r *runReader) neutralJob(job *execution) providers.Job {
	repo, key := r.reader.Repo, r.reader.Repo.JobLogRef(job.ID).Key()
	neutral := providers.Job{
		ID: fmt.Sprint(job.ID), Kind: providers.KindJob, Name: job.Name, Series: job.Name, Attempt: int(job.Attempt()),
		Superseded: job.superseded, State: job.neutral(job.StartedAt, job.CompletedAt),
		More: repo.call("job_log_tail", "job_id", job.ID).Reading(key),
	}
	if job.Finished() && job.Conclusion != Skipped {
		open := func(ctx context.Context) (providers.Body, error) { return r.openLog(ctx, job.Job) }
		neutral.Log = &providers.Log{Key: key, Open: open, More: r.extraction(job.ID).Reading(key)}
	}
	for _, step := range job.Steps {
		neutral.Steps = append(neutral.Steps, stepOf(neutral, step))
	}
	return neutral
}

func stepOf(job providers.Job, step Step) providers.Job {
	neutral := providers.Job{
		ID: fmt.Sprint(job.ID, "/", step.Number), Parent: job.ID, Kind: providers.KindStep, Name: step.Name, Series: job.Series + "/" + step.Name,
		Attempt: job.Attempt, Superseded: job.Superseded, State: step.neutral(step.StartedAt, step.CompletedAt), More: job.More,
	}
	// What ended the job in the middle of this step is the job's failure, and not the step's.
	if step.Conclusion == TimedOut || step.Conclusion == "" && job.Outcome.Ended() {
		neutral.Outcome = providers.Cancelled
	}
	if job.Log != nil {
		part := *job.Log
		part.From, part.To = step.StartedAt, step.CompletedAt
		neutral.Log = &part
	}
	return neutral
}

func (r *runReader) openLog(ctx context.Context, job Job) (providers.Body, error) {
	log, err := JobLog(ctx, r.reader.Source, r.reader.Repo, job.ID)
	if HadNoLog(ctx, r.reader.Source, r.reader.Repo, job, err) {
		return nil, providers.ErrNoLog
	}
	return log, err
}

// extraction is the call that examines a job's log. A job's page on Gitea cannot be told from its id.
func (r *runReader) extraction(jobID int64) *providers.Call {
	if r.site.IsGitea() {
		return r.reader.Repo.call("extract_failure_signal", "jobId", fmt.Sprint(jobID))
	}
	return providers.NewCall("extract_failure_signal", "run", fmt.Sprint(r.run.URL, "/job/", jobID))
}
