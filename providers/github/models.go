package github

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/providers"
)

// The statuses and conclusions that hlx acts on.
const (
	Completed      = "completed"
	Success        = "success"
	Failure        = "failure"
	TimedOut       = "timed_out"
	Cancelled      = "cancelled"
	StartupFailure = "startup_failure"
	Skipped        = "skipped"
)

// State is how far a run, job or step has come, and how it ended.
type State struct {
	Status     string `json:"status"`
	Conclusion string `json:"conclusion"`
}

// Finished reports whether it has completed.
func (s State) Finished() bool { return s.Status == Completed }

// Failed covers failure, timed_out, cancelled and startup_failure.
func (s State) Failed() bool {
	return slices.Contains([]string{Failure, TimedOut, Cancelled, StartupFailure}, s.Conclusion)
}

// Outcome is the conclusion, or the status while there is none.
func (s State) Outcome() string { return cmp.Or(s.Conclusion, s.Status) }

// User is an account.
type User struct {
	Login string `json:"login"`
}

// PullRequest is one that a run belongs to. A run from a fork lists none.
type PullRequest struct {
	Number int64 `json:"number"`
	Base   struct {
		Ref string `json:"ref"`
	} `json:"base"`
}

// Repository is where a run or its commit belongs.
type Repository struct {
	FullName string `json:"full_name"`
	// DefaultBranch is in Gitea's records of runs. GitHub's schema has it, though github.com leaves it out.
	DefaultBranch string `json:"default_branch"`
}

// Run is a workflow run, or one attempt of it.
type Run struct {
	ID int64 `json:"id"`
	// Name is the workflow's, or with run-name: the run's own title. Gitea gives none. See Workflows.NameOf.
	Name         string `json:"name"`
	DisplayTitle string `json:"display_title"`
	Path         string `json:"path"`
	WorkflowID   int64  `json:"workflow_id"`
	RunNumber    int64  `json:"run_number"`
	// RunAttempt is missing from old records; see Attempt.
	RunAttempt int64  `json:"run_attempt"`
	Event      string `json:"event"`
	State
	HeadBranch      string         `json:"head_branch"`
	HeadSHA         string         `json:"head_sha"`
	CreatedAt       providers.Time `json:"created_at"`
	RunStartedAt    providers.Time `json:"run_started_at"`
	UpdatedAt       providers.Time `json:"updated_at"`
	HTMLURL         string         `json:"html_url"`
	Actor           User           `json:"actor"`
	TriggeringActor User           `json:"triggering_actor"`
	PullRequests    []PullRequest  `json:"pull_requests"`
	Repository      Repository     `json:"repository"`
	HeadRepository  Repository     `json:"head_repository"`

	// datedByStart marks a record of Gitea's, whose CreatedAt is when it last started, or zero while it waits.
	datedByStart bool
}

// Attempt counts from 1.
func (r Run) Attempt() int64 { return max(r.RunAttempt, 1) }

// Epoch is empty until the run completes, and differs after a re-run.
func (r Run) Epoch() string {
	if !r.Finished() {
		return ""
	}
	return fmt.Sprintf("%d %s %s", r.Attempt(), r.Conclusion, r.UpdatedAt)
}

// WorkflowFile is the name of the workflow's file, or "" in old records.
func (r Run) WorkflowFile() string {
	// A path can end in @ and a ref.
	file, _, _ := strings.Cut(r.Path, "@")
	if file == "" {
		return ""
	}
	return path.Base(file)
}

// WorkflowKey is alike for the runs of one workflow: its id, or on Gitea its file.
func (r Run) WorkflowKey() string {
	if r.WorkflowID != 0 {
		return strconv.FormatInt(r.WorkflowID, 10)
	}
	return cmp.Or(r.WorkflowFile(), r.Name)
}

// NewestFirst orders runs by when they were created, then by id.
func NewestFirst(a, b Run) int {
	if a.datedByStart && b.datedByStart {
		return cmp.Compare(b.ID, a.ID)
	}
	return cmp.Or(b.CreatedAt.Compare(a.CreatedAt.Time), cmp.Compare(b.ID, a.ID))
}

// Job is one job of one attempt. Its id is also that of its check run.
type Job struct {
	ID           int64  `json:"id"`
	RunID        int64  `json:"run_id"`
	RunAttempt   int64  `json:"run_attempt"`
	Name         string `json:"name"`
	WorkflowName string `json:"workflow_name"`
	State
	StartedAt   providers.Time `json:"started_at"`
	CompletedAt providers.Time `json:"completed_at"`
	RunnerName  string         `json:"runner_name"`
	Labels      []string       `json:"labels"`
	HTMLURL     string         `json:"html_url"`
	Steps       []Step         `json:"steps"`
}

// Attempt counts from 1.
func (j Job) Attempt() int64 { return max(j.RunAttempt, 1) }

// NeverStarted reports that no runner took the job. GitHub then lists no steps. Gitea lists none for any job, but
// gives this one no start.
func (j Job) NeverStarted() bool {
	if j.Steps == nil {
		return j.StartedAt.IsZero()
	}
	return len(j.Steps) == 0
}

// Epoch is empty until the job completes.
func (j Job) Epoch() string {
	if !j.Finished() {
		return ""
	}
	return j.Outcome() + " " + j.CompletedAt.String()
}

// Step is one step of a job. Numbers have gaps.
type Step struct {
	Number int64  `json:"number"`
	Name   string `json:"name"`
	State
	StartedAt   providers.Time `json:"started_at"`
	CompletedAt providers.Time `json:"completed_at"`
}

// Annotation is a message that a job attached to its check run.
type Annotation struct {
	Path      string `json:"path"`
	StartLine int64  `json:"start_line"`
	EndLine   int64  `json:"end_line"`
	// Level is notice, warning or failure.
	Level      string `json:"annotation_level"`
	Title      string `json:"title"`
	Message    string `json:"message"`
	RawDetails string `json:"raw_details"`
}

// Artifact is an upload of a run. Names can repeat, and one that is not Expired can still be gone.
type Artifact struct {
	ID          int64          `json:"id"`
	Name        string         `json:"name"`
	SizeInBytes int64          `json:"size_in_bytes"`
	Expired     bool           `json:"expired"`
	CreatedAt   providers.Time `json:"created_at"`
	ExpiresAt   providers.Time `json:"expires_at"`
	Digest      string         `json:"digest"`
}

var (
	wordStart  = text.LazyRegexp(`([a-z0-9])([A-Z])`)
	reportName = text.LazyRegexp(`junit|surefire|failsafe|testng|(^|[^a-z])(j unit|[xn] ?unit|trx)([^a-z]|$)|` +
		`(^|[^a-z])(py|unit|go)?tests?([^a-z].*)?(results?|reports?|xml)([^a-z]|$)`)
)

// LooksLikeTestReport goes by the name, such as junit-linux, surefire-reports or TestResults.
func (a Artifact) LooksLikeTestReport() bool {
	return reportName().MatchString(strings.ToLower(wordStart().ReplaceAllString(a.Name, "$1 $2")))
}
