package simci

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Statuses of GitHub's runs, jobs and steps, besides Completed.
const (
	RunQueued     = "queued"
	RunInProgress = "in_progress"
)

// Conclusions of GitHub's runs, jobs and steps.
const (
	Success   = "success"
	Failure   = "failure"
	Cancelled = "cancelled"
	Skipped   = "skipped"
	TimedOut  = "timed_out"
)

// Run is a GitHub Actions workflow run. After Server.AddRun, change it only inside Server.UpdateRun. Both fill in ids,
// names, times and statuses that were left at zero.
type Run struct {
	// Repo is owner/name.
	Repo         string
	ID, Number   int64
	Workflow     Workflow
	Title, Actor string
	// RunName is what run-name: made of it. It replaces both the name and the title in its record.
	RunName            string
	Branch, Event, SHA string
	// PullRequest is the number of the run's pull request. It is not listed if the run comes from a Fork.
	PullRequest int
	Fork        bool
	CreatedAt   time.Time
	// Changes are the commits since the run before, newest first. If nil there is one, of SHA and Title.
	Changes []Change
	// Attempts are in order, so the last is the latest.
	Attempts  []Attempt
	Artifacts []RunArtifact
	// LogsExpired makes every log 410.
	LogsExpired bool
}

// Workflow is a workflow file. Its ID and Path are derived from its Name when zero.
type Workflow struct {
	ID   int64  `json:"id"`
	Name string `json:"name"`
	Path string `json:"path"`
}

// Attempt is one execution of a run.
type Attempt struct {
	Status, Conclusion   string
	StartedAt, UpdatedAt time.Time
	Jobs                 []Job
}

// Job is a job of one attempt, and its check run.
type Job struct {
	ID                     int64
	Name                   string
	Status, Conclusion     string
	StartedAt, CompletedAt time.Time
	Steps                  []Step
	// Log is served as it is, once the job has completed. A skipped job has none.
	Log Content
	// LogDeleted makes the log 404.
	LogDeleted bool
	// Annotations are served up to the first 50.
	Annotations []Annotation
}

// Step is a step of a job.
type Step struct {
	Number                 int
	Name                   string
	Status, Conclusion     string
	StartedAt, CompletedAt time.Time
}

// Annotation is a "failure", "warning" or "notice" of a job.
type Annotation struct {
	Level, Path, Title, Message string
	Line                        int
}

// RunArtifact is an upload. Several of a run may have one name.
type RunArtifact struct {
	ID      int64
	Name    string
	Members []Member
	// Raw, when set, is served in place of a zip of Members.
	Raw       *Content
	CreatedAt time.Time
	// Expired leaves it listed, and makes its download 410.
	Expired bool
}

func (a *RunArtifact) body() Content {
	if a.Raw != nil {
		return *a.Raw
	}
	return Zip(a.Members...)
}

// URL is the run's page on the real service, as a person would paste it.
func (r *Run) URL() string { return fmt.Sprintf("%s/%s/actions/runs/%d", githubWeb, r.Repo, r.ID) }

// Latest returns the last attempt.
func (r *Run) Latest() *Attempt { return &r.Attempts[len(r.Attempts)-1] }

// Job returns the latest job of that name, or nil.
func (r *Run) Job(name string) *Job {
	for _, attempt := range slices.Backward(r.Attempts) {
		if job := attempt.Job(name); job != nil {
			return job
		}
	}
	return nil
}

// Job returns the attempt's first job of that name, or nil.
func (a *Attempt) Job(name string) *Job {
	return find(a.Jobs, func(j *Job) bool { return j.Name == name })
}

// Artifact returns the first artifact of that name, or nil.
func (r *Run) Artifact(name string) *RunArtifact {
	return find(r.Artifacts, func(a *RunArtifact) bool { return a.Name == name })
}

// idsPerRun keeps the ids of one run's jobs and artifacts clear of the next run's.
const idsPerRun = 10_000

func (r *Run) fill() {
	r.Repo, r.ID = cmp.Or(r.Repo, DefaultRepo), cmp.Or(r.ID, DefaultRunID)
	r.Number, r.CreatedAt = cmp.Or(r.Number, r.ID%100_000+1), cmp.Or(r.CreatedAt, defaultQueueTime).Truncate(time.Second)
	r.Branch, r.Event, r.Actor = cmp.Or(r.Branch, "main"), cmp.Or(r.Event, "push"), cmp.Or(r.Actor, "acme-bot")
	r.Title, r.SHA = cmp.Or(r.Title, "Round prices in the cart"), cmp.Or(r.SHA, commitID(r.ID))
	w := &r.Workflow
	w.Name = cmp.Or(w.Name, DefaultWorkflow)
	w.Path = cmp.Or(w.Path, ".github/workflows/"+strings.ToLower(strings.ReplaceAll(w.Name, " ", "-"))+".yml")
	w.ID = cmp.Or(w.ID, numericID("workflow", w.Path))
	if len(r.Attempts) == 0 {
		r.Attempts = []Attempt{{}}
	}
	lastJob, lastArtifact := r.ID*idsPerRun, r.ID*idsPerRun
	for i := range r.Attempts {
		r.Attempts[i].fill(r.CreatedAt, &lastJob)
	}
	for i := range r.Artifacts {
		a := &r.Artifacts[i]
		a.ID, a.CreatedAt = nextID(a.ID, &lastArtifact), cmp.Or(a.CreatedAt, r.Latest().UpdatedAt)
	}
}

// nextID keeps an id that is set, and otherwise gives one above all so far.
func nextID(id int64, last *int64) int64 {
	id = cmp.Or(id, *last+1)
	*last = max(*last, id)
	return id
}

func (a *Attempt) fill(created time.Time, lastJob *int64) {
	fillState(&a.Status, &a.Conclusion)
	a.StartedAt = cmp.Or(a.StartedAt, created)
	a.UpdatedAt = cmp.Or(a.UpdatedAt, a.StartedAt.Add(attemptLength))
	for i := range a.Jobs {
		job := &a.Jobs[i]
		job.ID, job.StartedAt = nextID(job.ID, lastJob), cmp.Or(job.StartedAt, a.StartedAt)
		if fillState(&job.Status, &job.Conclusion); job.Status == Completed {
			job.CompletedAt = cmp.Or(job.CompletedAt, a.UpdatedAt)
		}
		for j := range job.Steps {
			step := &job.Steps[j]
			step.Number = cmp.Or(step.Number, j+1)
			fillState(&step.Status, &step.Conclusion)
		}
	}
}

func fillState(status, conclusion *string) {
	if *status = cmp.Or(*status, Completed); *status == Completed {
		*conclusion = cmp.Or(*conclusion, Success)
	}
}

func commitID(seed int64) string { return fmt.Sprintf("%.20x", digest("commit", seed)) }

// numericID derives a stable positive id from its parts.
func numericID(parts ...any) int64 {
	d := digest(parts...)
	return 1 + int64(binary.BigEndian.Uint32(d[:])>>2)
}
