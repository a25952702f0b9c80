package github

import (
	"context"
	"path"
	"strconv"
	"strings"
	"sync"

	"github.com/hlx/hlx/providers"
)

// index implements providers.Index. The keys of jobs and artifacts name no run, so it reads the lists that are held.
type index struct {
	providers.Index
	site Site
	in   providers.Evidence

	mu sync.Mutex
	// jobs are by the key of their log, and artifacts have their runs.
	jobs      map[providers.Key]heldJob
	artifacts map[providers.Key]providers.Key
	// logs has the logs of each run's jobs.
	logs map[providers.Key][]providers.Key
	// read has the repositories and classes whose documents have all been read.
	read map[repoClass]bool
}

type heldJob struct {
	name string
	run  providers.Key
	ran  bool
}

// listedJob is as much of a Job as the index needs. Its steps and their times are most of the cost of decoding one.
type listedJob struct {
	ID    int64
	RunID int64 `json:"run_id"`
	Name  string
	State
}

type repoClass struct {
	repo  Repo
	class *providers.Class
}

func (p provider) Index(in providers.Evidence, _ providers.Detail, plain providers.Index) providers.Index {
	return &index{
		Index: plain, site: p.Site, in: in, jobs: map[providers.Key]heldJob{}, artifacts: map[providers.Key]providers.Key{},
		logs: map[providers.Key][]providers.Key{}, read: map[repoClass]bool{},
	}
}

func (x *index) Holder(ctx context.Context, ref providers.Ref) (run providers.Key, err error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	switch repo := RepoOf(ref.Resource); {
	case ref.Class == ClassArtifact:
		err = x.readAll(ctx, repo, ClassArtifacts)
		run = x.artifacts[ref.Key()]
	case ref.Job != 0:
		// One question is answered by the job's own record. Whoever asks about a second job is likely to ask about all.
		if len(x.jobs) == 0 {
			err = x.readOne(ctx, repo.JobRef(ref.Job))
		}
		log := logKey(repo, ref.Job)
		if err == nil && x.jobs[log].run == "" {
			err = x.readAll(ctx, repo, ClassJob, ClassJobs)
		}
		run = x.jobs[log].run
	}
	return run, err
}

func (x *index) readAll(ctx context.Context, repo Repo, classes ...*providers.Class) error {
	which := repoClass{repo, classes[0]}
	if x.read[which] {
		return nil
	}
	err := providers.EachHeld(ctx, x.in.Catalog, repo.Prefix(), classes, func(ref providers.Ref) error { return x.readOne(ctx, ref) })
	x.read[which] = err == nil
	return err
}

// readOne takes in a job's record, or a page of jobs or of artifacts.
func (x *index) readOne(ctx context.Context, ref providers.Ref) error {
	run := RunOf(ref.Resource)
	if ref.Class == ClassJob {
		job, err := providers.Read[listedJob](ctx, x.in.Source, ref)
		if run.ID = job.RunID; run.ID != 0 {
			x.addJobs(run, job)
		}
		return providers.Optional(err)
	}
	page, err := providers.Read[struct {
		Jobs      []listedJob
		Artifacts []struct{ ID int64 }
	}](ctx, x.in.Source, ref)
	x.addJobs(run, page.Jobs...)
	for _, artifact := range page.Artifacts {
		x.artifacts[run.Repo.ArtifactRef(artifact.ID).Key()] = run.Ref().Key()
	}
	return providers.Optional(err)
}

func (x *index) addJobs(run RunRef, jobs ...listedJob) {
	key := run.Ref().Key()
	for _, job := range jobs {
		log := logKey(run.Repo, job.ID)
		if _, known := x.jobs[log]; !known {
			x.logs[key] = append(x.logs[key], log)
		}
		x.jobs[log] = heldJob{name: job.Name, run: key, ran: job.Finished() && job.Conclusion != Skipped}
	}
}

// logKey is JobLogRef's key, made quickly for thousands of jobs.
func logKey(repo Repo, jobID int64) providers.Key {
	return repo.Prefix() + "/jobs/" + providers.Key(strconv.FormatInt(jobID, 10)) + "/log"
}

func (x *index) Describe(ctx context.Context, record providers.Ref) (providers.Heading, error) {
	if record.Class != ClassRun {
		return providers.Heading{}, nil
	}
	ref := RunOf(record.Resource)
	run, unread := Reader{Source: x.in.Source, RunRef: ref}.Run(ctx)
	heading := providers.Heading{URL: x.site.PageURL(ref, run), FormerURL: x.site.FormerURL(ref)}
	if unread != nil {
		return heading, unread
	}
	workflows, err := WorkflowsFor(ctx, x.in.Source, ref.Repo, run)
	heading.Pipeline, heading.Aliases = workflows.NameOf(run), []string{run.WorkflowFile(), run.WorkflowKey()}
	if workflows == nil && run.HidesWorkflowName() {
		// Without the list, the workflow is likely called after its file, or else as the run is.
		heading.Aliases = append(heading.Aliases, strings.TrimSuffix(run.WorkflowFile(), path.Ext(run.WorkflowFile())), run.Name)
	}
	heading.Branch, heading.Queued = run.HeadBranch, run.CreatedAt.Time
	heading.Result = run.neutral(run.RunStartedAt, run.UpdatedAt).Result()
	return heading, err
}

// Logs reads nothing, since a log is in a run's holding only once Holder has found its job.
func (x *index) Logs(_ context.Context, run providers.Holding, _ func(error) error) (map[providers.Key]providers.LogName, error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	names := map[providers.Key]providers.LogName{}
	for _, log := range x.logs[run.Record.Key()] {
		names[log] = providers.LogName{Path: []string{x.jobs[log].name}}
	}
	return names, nil
}

func (x *index) Absent(ctx context.Context, run providers.Holding, _ func(error) error) (absent providers.Absent, _ error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	err := x.readAll(ctx, RepoOf(run.Record.Resource), ClassJob, ClassJobs)
	for _, log := range x.logs[run.Record.Key()] {
		if x.jobs[log].ran && !run.Has(log) {
			absent.Logs++
		}
	}
	return absent, err
}

func (x *index) NeverWritten(ctx context.Context, failure error) bool {
	return IsLogThatNeverWas(ctx, x.in.Source, failure)
}
