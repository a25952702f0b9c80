package github

import (
	"context"
	"slices"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/providers"
)

const statusNotFound = 404

var lostRunner = text.LazyRegexp(`(?i)lost communication with the server|runner has received a shutdown signal|` +
	`not acquired by runner|job was not started because|while (awaiting|waiting for) a runner|` +
	`encountered an (internal )?error (when|while) running your job`)

// TellsOfLostRunner reports that the job's runner went away, or never came.
func (a Annotation) TellsOfLostRunner() bool {
	return a.Level == Failure && lostRunner().MatchString(a.Message)
}

// LeftNoLog reports whether a job ended in a way that uploads no log: it never started, or its runner was lost. If
// such a job's log is not found or empty, no evidence is missing.
func LeftNoLog(ctx context.Context, source providers.Source, repo Repo, job Job) bool {
	switch {
	case !job.Failed():
		return job.Conclusion == Skipped
	case job.NeverStarted() && job.Conclusion != Failure:
		return true
	case job.endedInMidStep():
		return true
	}
	// Annotations that cannot be read leave the log a gap.
	annotations, _ := Annotations(ctx, source, repo, job.ID)
	return slices.ContainsFunc(annotations, Annotation.TellsOfLostRunner)
}

// endedInMidStep reports a job that GitHub failed while its runner had not reported the end of every step.
func (j Job) endedInMidStep() bool {
	unfinished := slices.ContainsFunc(j.Steps, func(step Step) bool { return step.Status != "" && !step.Finished() })
	failed := slices.ContainsFunc(j.Steps, Step.Failed)
	return j.Conclusion == Failure && unfinished && !failed
}

// HadNoLog reports whether err, the answer to a request for a job's log, means that the job never uploaded one.
func HadNoLog(ctx context.Context, source providers.Source, repo Repo, job Job, err error) bool {
	failure := providers.AsError(err)
	if failure == nil || failure.Kind != providers.NotFound {
		return false
	}
	// No runner reported a step of such a job, or it is a check that an action added to the run. GitHub also drops the
	// steps of a job whose log has expired, but then it answers 410.
	stepless := job.Failed() && job.Steps != nil && len(job.Steps) == 0 && failure.HTTPStatus == statusNotFound
	return stepless || LeftNoLog(ctx, source, repo, job)
}

// IsLogThatNeverWas reports whether err is the not_found of a log that its job never uploaded.
func IsLogThatNeverWas(ctx context.Context, source providers.Source, err error) bool {
	failure := providers.AsError(err)
	if failure == nil || failure.Kind != providers.NotFound || failure.Operation != ClassJobLog.Operation {
		return false
	}
	repo := RepoOf(failure.Resource)
	job, err := ReadJob(ctx, source, repo, failure.Resource.Job)
	return err == nil && HadNoLog(ctx, source, repo, job, failure)
}
