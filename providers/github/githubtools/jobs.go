package githubtools

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/github"
)

const (
	// maxRows bounds each list of an answer. A matrix has at most 256 jobs.
	maxRows = 2000
	// Annotations cost a request for each job, so only the first jobs get theirs.
	annotatedJobs, annotationsPerJob = 5, 3
)

// RunInput is the input of failing_jobs and fetch_pipeline_run.
type RunInput struct {
	RepoParam
	RunID   int64  `json:"run_id" alias:"runId" min:"1" doc:"Default: the newest"`
	Attempt int64  `json:"attempt" min:"1"`
	Branch  string `json:"branch" doc:"Without run_id"`
}

// runView is a run as it stood after one attempt.
type runView struct {
	page
	github.Reader
	site   github.Site
	record github.Run
	// latest are the jobs that count, and replaced those that were run again.
	latest, replaced []github.Job
}

// viewRun returns nil if there is no newest run to show.
func viewRun(ctx context.Context, env *tools.Env, in RunInput, failed bool) (*runView, error) {
	repo, err := in.parse()
	if err != nil {
		return nil, err
	}
	v := &runView{site: github.SiteIn(env.Providers), Reader: github.Reader{Source: env.Source, RunRef: github.RunRef{Repo: repo, ID: in.RunID}}}
	if in.RunID == 0 {
		latest, err := github.SiteIn(env.Providers).LatestRun(ctx, env.Evidence(), repo, in.Branch, failed)
		if latest.Run == nil {
			return nil, err
		}
		if v.ID = latest.Run.ID; latest.Caveat != "" {
			v.say("%s", latest.Caveat)
		}
	}
	if v.record, err = v.Run(ctx); err != nil {
		return nil, err
	}
	if err := v.goBackTo(ctx, in.Attempt); err != nil {
		return nil, err
	}
	if v.workflows, err = github.WorkflowsFor(ctx, env.Source, repo, v.record); err != nil {
		return nil, err
	}
	return v, v.readJobs(ctx, in.Attempt)
}

func (v *runView) goBackTo(ctx context.Context, attempt int64) (err error) {
	switch last := v.record.Attempt(); {
	case attempt > last:
		return fmt.Errorf("run %d has no attempt %d: its last is %d", v.ID, attempt, last)
	case attempt > 0 && attempt < last:
		v.record, err = v.Attempt(ctx, attempt)
	}
	return err
}

func (v *runView) readJobs(ctx context.Context, attempt int64) error {
	jobs, err := providers.All(v.Jobs(ctx))
	if err != nil && (len(jobs) == 0 || v.gaps.Absorb(err) != nil) {
		return err
	}
	isLater := func(job github.Job) bool { return attempt > 0 && job.Attempt() > attempt }
	if v.site.IsGitea() && slices.ContainsFunc(jobs, isLater) {
		return fmt.Errorf("run %d was run again, and Gitea keeps only a job's last attempt; leave attempt out", v.ID)
	}
	jobs = slices.DeleteFunc(jobs, isLater)
	v.latest = github.Latest(jobs)
	counts := map[int64]bool{}
	for _, job := range v.latest {
		counts[job.ID] = true
	}
	v.replaced = slices.DeleteFunc(jobs, func(job github.Job) bool { return counts[job.ID] })
	return nil
}

// failedOf puts cancelled jobs last, since they mostly follow from another's failure.
func failedOf(jobs []github.Job) []github.Job {
	failed := slices.DeleteFunc(slices.Clone(jobs), func(job github.Job) bool { return !job.Failed() })
	rank := map[string]int{github.Cancelled: 1}
	text.Sort(failed, func(a, b github.Job) int { return cmp.Compare(rank[a.Conclusion], rank[b.Conclusion]) })
	return failed
}

func othersOf(jobs []github.Job) []github.Job {
	return slices.DeleteFunc(slices.Clone(jobs), github.Job.Failed)
}

// bounded declares the rows that it leaves out.
func bounded[T any](p *page, rows []T, noun string) []T {
	if len(rows) > maxRows {
		p.lacks = append(p.lacks, fmt.Sprintf("only the first %d of %s are listed.", maxRows, text.Count(len(rows), noun)))
	}
	return rows[:min(len(rows), maxRows)]
}

func (p *page) job(job github.Job) {
	var more string
	if job.Attempt() > 1 {
		more = fmt.Sprintf(" attempt=%d", job.Attempt())
	}
	if !job.StartedAt.IsZero() && job.CompletedAt.After(job.StartedAt.Time) {
		more += " " + tools.ShortDuration(job.CompletedAt.Sub(job.StartedAt.Time))
	}
	p.quote("%s [%s] job_id=%d%s", job.Name, job.Outcome(), job.ID, more)
}

func (p *page) jobWithSteps(job github.Job) {
	p.job(job)
	for _, step := range bounded(p, job.Steps, "step") {
		if step.Failed() || job.Failed() && step.Status == "in_progress" {
			p.quote("  step %d %s [%s]", step.Number, step.Name, step.Outcome())
		}
	}
}

func (v *runView) summary(failed int) {
	v.say("Run %d of %s, attempt %d: %d of %s failed, timed out or were cancelled.", v.ID, v.Repo, v.record.Attempt(), failed, text.Count(len(v.latest), "job"))
	switch {
	case !v.record.Finished():
		v.say("The run has not finished, so more may fail.")
	case len(v.latest) == 0 && v.record.Failed():
		v.say("It ended before any job started, so there is no log. The cause, often an invalid workflow file, is on the run's page.")
	}
	v.run(v.record)
}

func (v *runView) earlierFailures() {
	if failed := failedOf(v.replaced); len(failed) > 0 {
		v.say("Failed in an earlier attempt, and run again since:")
		for _, job := range bounded(&v.page, failed, "job") {
			v.job(job)
		}
	}
}

// FailingJobs handles failing_jobs.
func FailingJobs(ctx context.Context, env *tools.Env, in RunInput) (tools.Text, error) {
	v, err := viewRun(ctx, env, in, true)
	if err != nil {
		return "", err
	} else if v == nil {
		return tools.Text(fmt.Sprintf("No run of %s that matches has failed, timed out or been cancelled.\n", in.Repo)), nil
	}
	failed := failedOf(v.latest)
	var annotated []github.Job
	if v.site.HasAnnotations() {
		annotated = failed[:min(len(failed), annotatedJobs)]
	}
	notes, err := providers.ReadEach(ctx, annotated, annotatedJobs, func(ctx context.Context, job github.Job) ([]github.Annotation, error) {
		return github.Annotations(ctx, v.Source, v.Repo, job.ID)
	})
	if err != nil {
		return "", err
	}
	v.summary(len(failed))
	for i, job := range bounded(&v.page, failed, "job") {
		if v.jobWithSteps(job); i < len(notes) {
			v.annotations(notes[i])
		}
	}
	if len(annotated) > 0 && len(failed) > len(annotated) {
		v.say("Annotations were read for the first %d jobs only.", annotatedJobs)
	}
	v.earlierFailures()
	if !v.suggestTail(in) {
		v.next("for all its jobs", "fetch_pipeline_run", RunInput{RepoParam: in.RepoParam, RunID: v.ID})
	}
	return v.done(), nil
}

// annotations are an extra, which some tokens cannot read, so only damage to them makes the answer incomplete.
func (p *page) annotations(read providers.Reading[[]github.Annotation]) {
	failures := slices.DeleteFunc(read.Value, func(note github.Annotation) bool { return note.Level != "failure" })
	for _, note := range failures[:min(len(failures), annotationsPerJob)] {
		p.quote("  %s:%d: %s", note.Path, note.StartLine, note.Message)
	}
	if more := len(failures) - annotationsPerJob; more > 0 {
		p.quote("  and %s", text.Count(more, "more annotation"))
	}
	if read.Failure != nil {
		p.quote("  annotations not read: %s", read.Failure.Kind)
		if read.Failure.Provider == providers.LocalProvider && read.Failure.Kind == providers.InvalidResponse {
			p.gaps.Add(read.Failure)
		}
	}
}

func (v *runView) suggestTail(in RunInput) bool {
	failed := slices.Concat(failedOf(v.latest), failedOf(v.replaced))
	if len(failed) > 0 {
		v.next("for the end of a job's log", "job_log_tail", TailInput{JobParams: JobParams{in.RepoParam, failed[0].ID}, Lines: defaultTail})
	}
	return len(failed) > 0
}

// FetchRun handles fetch_pipeline_run.
func FetchRun(ctx context.Context, env *tools.Env, in RunInput) (tools.Text, error) {
	v, err := viewRun(ctx, env, in, false)
	if err != nil {
		return "", err
	} else if v == nil {
		return tools.Text(fmt.Sprintf("No run of %s matches.\n", in.Repo)), nil
	}
	failed := failedOf(v.latest)
	v.summary(len(failed))
	v.details()
	for _, job := range bounded(&v.page, slices.Concat(failed, othersOf(v.latest)), "job") {
		v.jobWithSteps(job)
	}
	v.earlierFailures()
	if err := v.artifacts(ctx); err != nil {
		return "", err
	}
	if !v.suggestTail(in) && len(v.latest) > 0 {
		v.next("to read a job's log", "get_job_log", LogInput{JobParams: JobParams{in.RepoParam, v.latest[0].ID}, StartLine: 1, Lines: defaultLines})
	}
	return v.done(), nil
}

func (v *runView) details() {
	run := v.record
	v.quote("title: %s", run.DisplayTitle)
	v.quote("file: %s; commit: %s; actor: %s", run.Path, run.HeadSHA, run.Actor.Login)
	for _, pull := range bounded(&v.page, run.PullRequests, "pull request") {
		v.quote("pull request: #%d", pull.Number)
	}
	v.quote("url: %s", v.site.PageURL(v.RunRef, run))
}

func (v *runView) artifacts(ctx context.Context) error {
	artifacts, err := v.Artifacts(ctx)
	if err == nil {
		v.say("%s.", text.Count(len(artifacts), "artifact"))
	} else {
		v.say("The list of artifacts could not be read in full.")
	}
	for _, artifact := range bounded(&v.page, artifacts, "artifact") {
		var marks string
		if artifact.Expired {
			marks = " [expired]"
		}
		if artifact.LooksLikeTestReport() {
			marks += " [test report]"
		}
		v.quote("%s artifact_id=%d %d bytes%s", artifact.Name, artifact.ID, artifact.SizeInBytes, marks)
	}
	return v.gaps.Absorb(err)
}
