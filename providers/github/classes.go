// Package github describes GitHub Actions evidence: its keys and models, typed readers over a providers.Source, and
// what the data means. It does no I/O of its own.
package github

import (
	"time"

	"github.com/hlx/hlx/providers"
)

// Provider is the first segment of every key here.
const Provider = "github"

const (
	repoKey = Provider + "/{owner}/{repo}"
	runKey  = repoKey + "/runs/{runId}"
	jobKey  = repoKey + "/jobs/{job}"

	brief  = 15 * time.Second
	listed = 30 * time.Second
	long   = 4 * time.Hour
	stored = 7 * 24 * time.Hour
	// A completed run can be re-run. Its record, which vouches for its lists, is therefore read again soon.
	recheck = 2 * time.Minute
)

// The resources of one run.
var (
	ClassRun     = providers.NewClass(runKey, "get_run", "", brief, recheck).As(providers.RoleRun)
	ClassAttempt = providers.NewClass(runKey+"/attempts/{attempt}", "get_run_attempt", runKey, brief, long)
	// ClassJobs lists the jobs of every attempt.
	ClassJobs      = providers.NewClass(runKey+"/jobs/pages/{page}", "list_run_jobs", runKey, brief, long).As(providers.RoleJobList)
	ClassArtifacts = providers.NewClass(runKey+"/artifacts/pages/{page}", "list_run_artifacts", runKey, brief, long)
)

// The commits that led to a run. A comparison's query is base...head, and a commit's is its hash.
var (
	ClassComparison = providers.NewClass(runKey+"/compare/{query}", "compare_commits", runKey, long, stored).As(providers.RoleLeaf)
	ClassCommit     = providers.NewClass(runKey+"/commits/{query}", "get_commit", runKey, long, stored).As(providers.RoleLeaf)
)

// The resources that an id alone names. A re-run gives its jobs and artifacts new ids, except on Gitea.
var (
	ClassJob         = providers.NewClass(jobKey, "get_job", "", brief, long).As(providers.RoleJob)
	ClassJobLog      = providers.NewClass(jobKey+"/log", "get_job_log", jobKey, brief, stored).As(providers.RoleLog)
	ClassAnnotations = providers.NewClass(jobKey+"/annotations/pages/{page}", "list_annotations", jobKey, brief, long).As(providers.RoleLeaf)
	ClassArtifact    = providers.NewClass(repoKey+"/artifacts/{artifactId}/content", "download_bytes", "", time.Hour, stored).
				As(providers.RoleFile | providers.RoleReport)
)

// The resources of run queries. A list's query is its filter as the provider is sent it, and a set's is a hash.
var (
	ClassRunList = providers.NewClass(repoKey+"/runlists/{query}/pages/{page}", "list_runs", "", listed, listed).As(providers.RoleRunList)
	ClassRunSet  = providers.NewClass(repoKey+"/runsets/{query}", "list_runs", "", listed, listed).As(providers.RoleSet)
)

// ClassWorkflows lists a repository's workflows, whose names a run's record need not give.
var ClassWorkflows = providers.NewClass(repoKey+"/workflows/pages/{page}", "list_workflows", "", recheck, recheck).As(providers.RoleLookup)

// ClassPull is a pull request, whose number is the query.
var ClassPull = providers.NewClass(repoKey+"/pulls/{query}", "get_pull_request", "", listed, listed).As(providers.RoleLookup)

// Classes lists every resource.
func Classes() []*providers.Class {
	return []*providers.Class{
		ClassRun, ClassAttempt, ClassJobs, ClassArtifacts, ClassJob, ClassJobLog, ClassAnnotations, ClassArtifact,
		ClassRunList, ClassRunSet, ClassWorkflows, ClassPull, ClassComparison, ClassCommit,
	}
}

// Ref names the run's record, which is that of its latest attempt.
func (r RunRef) Ref() providers.Ref { return ClassRun.Of(r.IDs()) }

// AttemptRef names the record of one attempt, counting from 1.
func (r RunRef) AttemptRef(attempt int64) providers.Ref {
	ids := r.IDs()
	ids.Attempt = attempt
	return ClassAttempt.Of(ids)
}

// JobsRef names the first page of the run's jobs.
func (r RunRef) JobsRef() providers.Ref { return ClassJobs.Of(r.IDs()) }

// ArtifactsRef names the first page of the run's artifacts.
func (r RunRef) ArtifactsRef() providers.Ref { return ClassArtifacts.Of(r.IDs()) }

// JobRef names a job's record.
func (r Repo) JobRef(jobID int64) providers.Ref { return r.ofJob(ClassJob, jobID) }

// JobLogRef names a job's log.
func (r Repo) JobLogRef(jobID int64) providers.Ref { return r.ofJob(ClassJobLog, jobID) }

// AnnotationsRef names the first page of a job's annotations.
func (r Repo) AnnotationsRef(jobID int64) providers.Ref { return r.ofJob(ClassAnnotations, jobID) }

// ArtifactRef names an artifact's bytes.
func (r Repo) ArtifactRef(artifactID int64) providers.Ref {
	return ClassArtifact.Of(providers.Resource{RepoOwner: r.Owner, Repo: r.Name, ArtifactID: artifactID})
}

// WorkflowsRef names the first page of the repository's workflows.
func (r Repo) WorkflowsRef() providers.Ref {
	return ClassWorkflows.Of(providers.Resource{RepoOwner: r.Owner, Repo: r.Name})
}

func (r Repo) ofJob(class *providers.Class, jobID int64) providers.Ref {
	return class.Of(providers.Resource{RepoOwner: r.Owner, Repo: r.Name, Job: jobID})
}

// Prefix is the key under which all of the repository's evidence lies.
func (r Repo) Prefix() providers.Key {
	folded := r.Folded()
	return providers.NewKey(Provider, folded.Owner, folded.Name)
}
