package simci

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"strings"
	"time"
)

// Results of builds and timeline records.
const (
	Succeeded = "succeeded"
	Failed    = "failed"
	Canceled  = "canceled"
)

// States of builds and timeline records.
const (
	Pending    = "pending"
	InProgress = "inProgress"
	Completed  = "completed"
)

// Build is a pipeline run with everything that the services know about it. After Server.Add, change it only inside
// Server.Update. Both fill in ids, names and states that were left at zero.
type Build struct {
	Org, Project string
	// ProjectID is derived from Org and Project when empty.
	ProjectID  string
	ID         int64
	Number     string
	Definition Definition
	// Repository is a GitHub repository's owner/name.
	Repository string
	// RepositoryType is GitHub when empty.
	RepositoryType         string
	Branch, SourceVersion  string
	Status, Result, Reason string
	RequestedFor           string

	QueueTime, StartTime, FinishTime time.Time

	Tags        []string
	TriggerInfo map[string]string
	// ValidationErrors say why the build was rejected before it ran.
	ValidationErrors []string
	Deleted          bool

	// Timeline is the latest attempt. Without records it is answered with 204.
	Timeline Timeline
	Earlier  []Timeline

	Logs      map[int64]Content
	Changes   []Change
	Artifacts []Artifact
	TestRuns  []TestRun
	HelixJobs []HelixJob
}

// Definition is a pipeline.
type Definition struct {
	ID   int64  `json:"id"`
	Name string `json:"name"`
	Path string `json:"path"`
}

// Timeline is one attempt's records. They are served in the order of their ids, which means nothing.
type Timeline struct {
	ID      string
	Records []Record
	// Raw, when set, is served in place of Records.
	Raw []byte
}

// Record is a stage, phase, job, task or checkpoint.
type Record struct {
	ID, ParentID           string
	Type, Name, Identifier string
	// Order is left out of answers when zero.
	Order                 int
	State, Result         string
	StartTime, FinishTime time.Time
	Attempt               int
	PreviousAttempts      []PreviousAttempt
	WorkerName            string
	// LogID is zero for a record with no log.
	LogID int64
	// Issues are all counted, but only the first ten errors and ten warnings are served.
	Issues []Issue
}

// PreviousAttempt leads to a timeline in Build.Earlier.
type PreviousAttempt struct {
	Attempt    int    `json:"attempt"`
	TimelineID string `json:"timelineId"`
	RecordID   string `json:"recordId"`
}

// Issue is an "error" or a "warning" that a record raised.
type Issue struct {
	Type     string            `json:"type"`
	Category string            `json:"category"`
	Message  string            `json:"message"`
	Data     map[string]string `json:"data,omitempty"`
}

// Change is a commit.
type Change struct {
	ID, Message, Author string
	Time                time.Time
	Files               []string
}

// The kinds of artifact that can be downloaded.
const (
	PipelineArtifact = "PipelineArtifact"
	Container        = "Container"
)

// Artifact is a published folder.
type Artifact struct {
	ID   int64
	Name string
	// Type is PipelineArtifact when empty. A type other than that or Container is listed but cannot be downloaded.
	Type string
	// Source is the id of the Job record that published it.
	Source  string
	Members []Member
	// Archive, when set, is served in place of a zip of Members.
	Archive *Content
	// Expired leaves it listed, and makes its downloads 404.
	Expired bool
}

// FirstResultID is the id of the first result of every run. The others follow in order.
const FirstResultID = 100000

// TestRun is a group of results: Results, then MorePassed and MoreFailed rows that are made up as they are asked for.
type TestRun struct {
	ID                     int64
	Name                   string
	Results                []TestResult
	MorePassed, MoreFailed int
	Attachments            []Attachment
}

// TestResult is a test's result, or one of its sub-results.
type TestResult struct {
	Name, Storage, Outcome   string
	Duration                 time.Duration
	ErrorMessage, StackTrace string
	Comment                  string
	// GroupType is dataDriven or rerun for a result with SubResults, which are numbered from 1, depth first.
	GroupType   string
	SubResults  []TestResult
	Attachments []Attachment
}

// Attachment is a file of a test run, result or sub-result.
type Attachment struct {
	ID                int64
	FileName, Comment string
	Content           Content
}

// ControllerItem is the work item that Helix adds to every job.
const ControllerItem = "HelixController Work Queueing"

// HelixJob is a batch of work items that a build sent to one queue.
type HelixJob struct {
	ID, Queue string
	// Finished is zero while the job runs.
	Created, Finished time.Time
	// Properties are served over those that come from the build, such as BuildId.
	Properties map[string]string
	// Private hides the job from callers without Options.HelixToken.
	Private bool
	// Expired makes its blobs 404.
	Expired   bool
	WorkItems []WorkItem
}

// WorkItem is one unit of a Helix job.
type WorkItem struct {
	Name string
	// State is Finished when empty, whatever the exit code. Unscheduled, Waiting and Running items have no exit code.
	State             string
	ExitCode          int64
	Machine           string
	Started, Finished time.Time
	Console           Content
	Files             []File
}

// File is something that a work item uploaded. Name can contain "/".
type File struct {
	Name    string
	Content Content
}

func (w *WorkItem) ended() bool {
	return w.State != "Unscheduled" && w.State != "Waiting" && w.State != "Running"
}

func (w *WorkItem) failed() bool {
	return w.ended() && (w.ExitCode != 0 || w.State == "Failed" || w.State == "TimedOut")
}

// Job returns the latest attempt's Job record of that name, or nil.
func (b *Build) Job(name string) *Record {
	return find(b.Timeline.Records, func(r *Record) bool { return r.Type == "Job" && r.Name == name })
}

// Task returns the named Task of the named Job, or nil.
func (b *Build) Task(job, name string) *Record {
	parent := b.Job(job)
	return find(b.Timeline.Records, func(r *Record) bool {
		return parent != nil && r.ParentID == parent.ID && r.Name == name
	})
}

// WorkItem returns the first work item of that name and its job, or nils. A failed one is preferred.
func (b *Build) WorkItem(name string) (job *HelixJob, item *WorkItem) {
	for i := range b.HelixJobs {
		match := find(b.HelixJobs[i].WorkItems, func(w *WorkItem) bool { return w.Name == name })
		if match != nil && (item == nil || match.failed() && !item.failed()) {
			job, item = &b.HelixJobs[i], match
		}
	}
	return job, item
}

// AddLog stores a log under the next id and returns that id.
func (b *Build) AddLog(log Content) int64 {
	if b.Logs == nil {
		b.Logs = map[int64]Content{}
	}
	id := int64(len(b.Logs)) + 1
	for ; ; id++ {
		if _, taken := b.Logs[id]; !taken {
			b.Logs[id] = log
			return id
		}
	}
}

// URL is the build's page on the real service, as a person would paste it.
func (b *Build) URL() string { return b.page("https://dev.azure.com", b.Project) }

func (b *Build) page(base, project string) string {
	return fmt.Sprintf("%s/_build/results?buildId=%d", link(base, b.Org, project), b.ID)
}

// fill gives a value to each field that an answer cannot do without.
func (b *Build) fill() {
	b.Org, b.Project = cmp.Or(b.Org, DefaultOrg), cmp.Or(b.Project, DefaultProject)
	b.ProjectID = cmp.Or(b.ProjectID, projectID(b.Org, b.Project))
	b.Status = cmp.Or(b.Status, Completed)
	if b.Status == Completed {
		b.Result = cmp.Or(b.Result, Succeeded)
	}
	b.Timeline.ID = cmp.Or(b.Timeline.ID, guid("timeline", b.ID))
	for i := range b.Timeline.Records {
		r := &b.Timeline.Records[i]
		if r.ID == "" {
			r.ID = guid("record", i)
		}
		r.State, r.Attempt = cmp.Or(r.State, Completed), cmp.Or(r.Attempt, 1)
	}
	for i := range b.Artifacts {
		a := &b.Artifacts[i]
		a.ID, a.Type = cmp.Or(a.ID, b.childID(i)), cmp.Or(a.Type, PipelineArtifact)
	}
	for i := range b.TestRuns {
		run := &b.TestRuns[i]
		run.ID = cmp.Or(run.ID, b.childID(i))
		numberAttachments(run.Attachments, run.Results, 0)
	}
	for i := range b.HelixJobs {
		job := &b.HelixJobs[i]
		job.ID = cmp.Or(job.ID, guid("helix", b.ID, i))
		for j := range job.WorkItems {
			job.WorkItems[j].State = cmp.Or(job.WorkItems[j].State, "Finished")
		}
	}
}

// childID numbers runs and artifacts, which are addressed without their build. Past a thousand of them the ids leave
// 32 bits, so that they stay clear of the next build's.
func (b *Build) childID(index int) int64 {
	if index >= 999 {
		return b.ID<<32 + int64(index)
	}
	return b.ID*1000 + int64(index) + 1
}

func numberAttachments(own []Attachment, results []TestResult, last int64) int64 {
	for i := range own {
		last++
		own[i].ID = cmp.Or(own[i].ID, last)
	}
	for _, result := range results {
		last = numberAttachments(result.Attachments, result.SubResults, last)
	}
	return last
}

func find[T any](list []T, match func(*T) bool) *T {
	for i := range list {
		if match(&list[i]) {
			return &list[i]
		}
	}
	return nil
}

func projectID(org, project string) string {
	return guid("project", strings.ToLower(org), strings.ToLower(project))
}

func digest(parts ...any) [32]byte { return sha256.Sum256(fmt.Appendln(nil, parts...)) }

// guid derives a stable id from its parts.
func guid(parts ...any) string {
	d := digest(parts...)
	return fmt.Sprintf("%x-%x-%x-%x-%x", d[:4], d[4:6], d[6:8], d[8:10], d[10:16])
}
