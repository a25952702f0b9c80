package timelinetools

import (
	"cmp"
	"context"
	"fmt"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/azdo"
	"github.com/hlx/hlx/providers/azdo/tools/azdotools"
	"github.com/hlx/hlx/providers/helix"
)

// HelixJobsInput is the input of azdo_helix_jobs.
type HelixJobsInput struct {
	azdotools.BuildParam
	Filter string `json:"filter" default:"failed" enum:"failed,all,running,pending,incomplete,issues" also:"inProgress=running,in-progress=running,active=running,notStarted=pending,not-started=pending" doc:"Jobs to list"`
}

// HelixJobsOutput is the result of azdo_helix_jobs.
type HelixJobsOutput struct {
	BuildID string `json:"BuildId"`
	// TotalHelixJobs and FailedHelixJobs count the rows of Jobs.
	TotalHelixJobs  int        `json:"TotalHelixJobs"`
	FailedHelixJobs int        `json:"FailedHelixJobs"`
	Jobs            []HelixJob `json:"Jobs"`
	Note            string     `json:"note,omitempty"`
	Source          string     `json:"source,omitempty"`
	// Strategy is helix when that service listed the jobs, and timeline when they were read from issues.
	Strategy string `json:"strategy"`
	// OutcomeUnknownHelixJobs counts the listed jobs, before the filter, of which the timeline names no failure.
	OutcomeUnknownHelixJobs int          `json:"outcomeUnknownHelixJobs,omitempty"`
	TimelineIssues          []TaskIssues `json:"timelineIssues,omitempty"`

	// Complete is present, and false, when one of the two errors is.
	Complete                 *bool            `json:"complete,omitempty"`
	PrimaryAcquisitionError  *providers.Error `json:"primaryAcquisitionError,omitempty"`
	TimelineAcquisitionError *providers.Error `json:"timelineAcquisitionError,omitempty"`
}

// HelixJob is a Helix job, or with an empty id a Helix task that names none.
type HelixJob struct {
	HelixJobID       string     `json:"HelixJobId"`
	ParentJobName    tools.Null `json:"ParentJobName"`
	Result           string     `json:"Result"`
	FailedWorkItems  []string   `json:"FailedWorkItems"`
	State            string     `json:"state,omitempty"`
	QueueID          string     `json:"queueId,omitempty"`
	WorkItemCount    *int       `json:"workItemCount,omitempty"`
	Superseded       bool       `json:"superseded,omitempty"`
	TaskErrorCount   int        `json:"taskErrorCount,omitempty"`
	TaskWarningCount int        `json:"taskWarningCount,omitempty"`
	Messages         []string   `json:"messages,omitempty"`
}

// HelixJobs is azdo_helix_jobs.
func HelixJobs(ctx context.Context, env *tools.Env, in HelixJobsInput) (HelixJobsOutput, error) {
	preset, presetErr := azdo.ParsePreset(in.Filter)
	reader, err := in.Reader(env)
	if err = cmp.Or(err, presetErr); err != nil {
		return HelixJobsOutput{}, err
	}
	out := HelixJobsOutput{BuildID: in.BuildIDOrURL}
	listed, source, listErr := listJobs(ctx, reader)
	timeline, _, timelineErr := reader.Timeline(ctx, "")
	if err := cmp.Or(providers.Optional(listErr), providers.Optional(timelineErr)); err != nil {
		return HelixJobsOutput{}, err
	}
	out.PrimaryAcquisitionError, out.TimelineAcquisitionError = providers.AsError(listErr), providers.AsError(timelineErr)
	if len(listed) == 0 && timelineErr != nil {
		return HelixJobsOutput{}, cmp.Or(listErr, timelineErr)
	}

	tasks := readHelixTasks(newGraph(attempt{Timeline: timeline}))
	out.Source, out.TimelineIssues = label(source), tasks.issues()
	if len(listed) > 0 {
		out.Strategy = "helix"
		out.Jobs, out.OutcomeUnknownHelixJobs = tasks.listedJobs(listed, preset)
	} else {
		out.Strategy, out.Jobs = "timeline", tasks.jobs(preset)
	}
	out.conclude(tasks.omittedIssues())
	return out, nil
}

func listJobs(ctx context.Context, reader azdo.Reader) (jobs []helix.Job, source string, err error) {
	build, err := reader.Build(ctx)
	if err != nil {
		return nil, "", err
	}
	ids := reader.IDs()
	ids.Query = helix.SourceOf(cmp.Or(build.Project.Name, reader.Name), build.RepositoryName(), build.SourceBranch, build.Reason)
	if jobs, err = helix.BuildJobs(ctx, reader.Source, ids); err != nil {
		return nil, ids.Query, err
	}
	return jobs, ids.Query, nil
}

func (o *HelixJobsOutput) conclude(omittedIssues int) {
	o.TotalHelixJobs = len(o.Jobs)
	for _, job := range o.Jobs {
		if len(job.FailedWorkItems) > 0 || job.Result == "failed" {
			o.FailedHelixJobs++
		}
	}
	switch {
	case o.TimelineAcquisitionError != nil:
		o.Complete = new(false)
		o.Note = "The timeline could not be read, so no failure is known; use filter=all, then helix_status."
	case o.PrimaryAcquisitionError != nil:
		o.Complete = new(false)
		o.Note = "Helix's job list could not be read, so these are only the jobs that timeline issues name."
	case o.Strategy == "timeline":
		o.Note = "Helix lists no job for this build (anonymous callers see only public ones), so these are only the jobs that timeline issues name."
	case o.OutcomeUnknownHelixJobs > 0:
		o.Note = "Helix's list gives no outcomes, so a job without FailedWorkItems may still have failed; helix_status tells."
	}
	if omittedIssues > 0 {
		o.Note = text.Join(" ", o.Note,
			fmt.Sprintf("The timeline leaves out %d issues of Helix tasks; their logs may name more failures.", omittedIssues))
	}
}
