package github

import (
	"context"
	"fmt"
	"slices"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/providers"
)

// explain adds to each job that failed what its annotations say. jobs are those of all, in the same order.
func (r *runReader) explain(ctx context.Context, all []*execution, jobs []providers.Job, gaps *providers.Gaps) error {
	failed := slices.DeleteFunc(slices.Clone(all), func(job *execution) bool { return !job.Failed() })
	if err := r.annotate(ctx, failed, gaps); err != nil {
		return err
	}
	r.executions, r.broken = all, slices.DeleteFunc(slices.Clone(failed), (*execution).onlyCancelled)
	cancellation := r.cancellation(failed, gaps)
	for i, job := range all {
		switch {
		case !job.Failed():
		case !job.onlyCancelled():
			r.explainFailure(job, &jobs[i])
		case !job.superseded:
			jobs[i].Status, jobs[i].More = cancellation, r.reader.Repo.call("failing_jobs", "run_id", r.reader.ID)
		}
	}
	return nil
}

func (r *runReader) annotate(ctx context.Context, jobs []*execution, gaps *providers.Gaps) error {
	if !r.site.HasAnnotations() {
		return nil
	}
	if len(jobs) > providers.MaxLogs {
		gaps.Addf(providers.GapLimit, "the annotations of only %d of %d jobs were read, and they tell of time-outs and lost runners",
			providers.MaxLogs, len(jobs))
		jobs = jobs[:providers.MaxLogs]
	}
	readings, err := providers.ReadEach(ctx, jobs, providers.Parallel, func(ctx context.Context, job *execution) ([]Annotation, error) {
		return Annotations(ctx, r.reader.Source, r.reader.Repo, job.ID)
	})
	for i, reading := range readings {
		job := jobs[i]
		job.errors = slices.DeleteFunc(reading.Value, func(a Annotation) bool { return a.Level != Failure })
		// Where a step failed, its log has the same lines.
		if !job.hasFailedStep() && job.Conclusion != TimedOut {
			gaps.AddAbout(reading.Failure, "only annotations tell of a time-out or a lost runner")
		}
	}
	return err
}

func (j *execution) hasFailedStep() bool {
	return slices.ContainsFunc(j.Steps, func(step Step) bool { return step.Conclusion == Failure })
}

var (
	runnerName = text.LazyRegexp(`(?i)(job) running on runner .+? (has exceeded)|(hosted runner): .+? (lost communication)`)
	jobTimeout = text.LazyRegexp(`(?i)exceeded the maximum execution time`)
)

// trouble is what GitHub says of the job's runner or its time, if anything.
func (j *execution) trouble() (string, providers.Cause) {
	for _, annotation := range j.errors {
		// Runners' names would keep alike failures apart.
		switch text := runnerName().ReplaceAllString(annotation.Message, "$1$3 $2$4"); {
		case annotation.TellsOfLostRunner():
			return text, providers.CauseInfrastructure
		case jobTimeout().MatchString(text):
			return text, providers.CauseTimeout
		}
	}
	if j.Conclusion == TimedOut {
		return "The job timed out.", providers.CauseTimeout
	}
	return "", ""
}

func (j *execution) onlyCancelled() bool {
	_, cause := j.trouble()
	return j.Conclusion == Cancelled && cause == "" && !j.hasFailedStep()
}

// explainFailure leaves the failure to the job's failed steps, unless they do not account for it.
func (r *runReader) explainFailure(from *execution, job *providers.Job) {
	const unexplained = "The job failed, and no cause was found."
	first := job
	for i := range slices.Backward(job.Steps) {
		if step := &job.Steps[i]; step.Outcome == providers.Failed {
			step.Status, first = unexplained, step
		}
	}
	job.Status, job.Cause = from.trouble()
	switch job.Cause {
	case providers.CauseInfrastructure:
		// A runner that is lost uploads no log.
		job.Log, job.More = nil, r.reader.Repo.call("failing_jobs", "run_id", r.reader.ID, "attempt", from.Attempt())
	case providers.CauseTimeout:
		if job.Log != nil {
			job.Log.NoCause = true
		}
	default:
		first.Status = unexplained
		for _, annotation := range from.errors {
			first.Annotations = append(first.Annotations, annotation.text())
		}
	}
}

// text puts back the place that GitHub took out of the line. The runner's own are all at .github.
func (a Annotation) text() string {
	if a.Path == "" || a.Path == ".github" {
		return a.Message
	}
	return fmt.Sprintf("%s:%d: %s", a.Path, a.StartLine, a.Message)
}

var cancelReason = text.LazyRegexp(`(?i)^cancell?ing since|was cancell?ed (by|because)`)

// cancellation returns the one status of the jobs that were only cancelled. They have none if another job failed.
func (r *runReader) cancellation(failed []*execution, gaps *providers.Gaps) string {
	cancelled := slices.DeleteFunc(slices.Clone(failed), func(job *execution) bool { return job.superseded || !job.onlyCancelled() })
	if slices.ContainsFunc(r.broken, func(job *execution) bool { return !job.superseded }) {
		for _, job := range cancelled {
			gaps.Addf(providers.GapCancelled, "jobs that were only cancelled are not findings; the first is %s", job.Name)
		}
		return ""
	}
	for _, job := range cancelled {
		if at := slices.IndexFunc(job.errors, func(a Annotation) bool { return cancelReason().MatchString(a.Message) }); at >= 0 {
			return job.errors[at].Message
		}
	}
	return "The job was cancelled, and no reason was found."
}
