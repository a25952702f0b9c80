package helix

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/hlx/hlx/providers"
)

// controllerItem is bookkeeping that the service adds to every job.
const controllerItem = "HelixController Work Queueing"

// Reader reads one job's evidence from a Source.
type Reader struct {
	Source providers.Source
	JobID  string
}

// IDs returns the identifiers of the job, and of a work item if one is named.
func (r Reader) IDs(workItem string) providers.Resource {
	return providers.Resource{JobID: r.JobID, WorkItem: workItem}
}

// Job returns the job's details.
func (r Reader) Job(ctx context.Context) (Job, error) {
	return providers.Read[Job](ctx, r.Source, ClassJob.Of(r.IDs("")))
}

// WorkItems lists the job's real work items.
func (r Reader) WorkItems(ctx context.Context) ([]WorkItem, error) {
	items, err := providers.Read[[]WorkItem](ctx, r.Source, ClassWorkItems.Of(r.IDs("")))
	return slices.DeleteFunc(items, func(item WorkItem) bool { return item.Name == controllerItem }), err
}

// WorkItem returns one item's details.
func (r Reader) WorkItem(ctx context.Context, name string) (WorkItem, error) {
	item, err := providers.Read[WorkItem](ctx, r.Source, ClassWorkItem.Of(r.IDs(name)))
	item.Name = name
	return item, err
}

// Console opens an item's console log.
func (r Reader) Console(ctx context.Context, workItem string) (providers.Body, error) {
	return r.Source.Open(ctx, ClassConsole.Of(r.IDs(workItem)).Key())
}

// Files lists an item's uploads.
func (r Reader) Files(ctx context.Context, workItem string) ([]File, error) {
	return providers.Read[[]File](ctx, r.Source, ClassFiles.Of(r.IDs(workItem)))
}

// FileRef names one upload.
func (r Reader) FileRef(workItem, fileName string) providers.Ref {
	ids := r.IDs(workItem)
	ids.FileName = fileName
	return ClassFile.Of(ids)
}

// File opens one upload.
func (r Reader) File(ctx context.Context, workItem, fileName string) (providers.Body, error) {
	return r.Source.Open(ctx, r.FileRef(workItem, fileName).Key())
}

// SourceOf returns the Source under which a build files its jobs. repository is owner/name.
func SourceOf(project, repository, branch, reason string) string {
	prefix := "ci"
	if strings.EqualFold(project, "internal") {
		prefix, repository = "official", strings.ReplaceAll(repository, "/", "-")
	}
	if strings.EqualFold(reason, "pullRequest") {
		prefix = "pr"
	}
	return strings.Join([]string{prefix, project, repository, branch}, "/")
}

// BuildJobs lists the jobs that a build sent. ids holds the build, and as its Query the result of SourceOf.
// An anonymous caller sees only public jobs.
func BuildJobs(ctx context.Context, source providers.Source, ids providers.Resource) ([]Job, error) {
	jobs, err := providers.Read[[]Job](ctx, source, ClassBuildJobs.Of(ids))
	buildID := strconv.FormatInt(ids.BuildID, 10)
	return slices.DeleteFunc(jobs, func(job Job) bool { return job.Property("BuildId") != buildID }), err
}

// OpenPart opens the upload that a part or its job's URL names, or else the work item's console.
func OpenPart(ctx context.Context, source providers.Source, part providers.Part) (providers.Body, error) {
	ref, badJob := ParseJobRef(part.Job)
	item, badItem := ref.Item(part.WorkItem)
	if err := cmp.Or(badJob, badItem); err != nil {
		return nil, err
	}
	job := Reader{Source: source, JobID: ref.JobID}
	if name := cmp.Or(part.File, ref.FileName); name != "" {
		return job.File(ctx, item, name)
	}
	return job.Console(ctx, item)
}
