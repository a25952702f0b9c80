package timelinetools

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers/azdo"
	"github.com/hlx/hlx/providers/helix"
)

const (
	maxTaskMessages     = 20
	maxTaskMessageRunes = 500
)

// TaskIssues is a Task that raised issues.
type TaskIssues struct {
	RecordID      string     `json:"recordId"`
	TaskName      string     `json:"taskName"`
	ParentJobName tools.Null `json:"parentJobName"`
	State         tools.Null `json:"state"`
	Result        tools.Null `json:"result"`
	ErrorCount    int        `json:"errorCount"`
	WarningCount  int        `json:"warningCount"`
	Messages      []string   `json:"messages"`
}

// helixTask is a Task and what its issues say of Helix.
type helixTask struct {
	azdo.Record
	jobName string
	// usesHelix goes by name or by text, since a step that sends work to Helix can have any name.
	usesHelix bool
	mentions  []helix.Mention
}

// helixTasks are the Tasks that use Helix or have issues, in source order.
type helixTasks []helixTask

var jobLink = text.LazyRegexp(`(?i)jobs/([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})`)

func readHelixTasks(tree *graph) helixTasks {
	var tasks helixTasks
	for i, record := range tree.records {
		named := text.ContainsFold(record.Name, "helix")
		if !record.Is("Task") || !named && len(record.Issues) == 0 {
			continue
		}
		task := helixTask{Record: record, jobName: tree.parentName(i)}
		report := record.Monitor()
		for _, failure := range report.Failures {
			task.mentions = append(task.mentions, helix.Mention{JobID: failure.HelixJobID, WorkItem: failure.WorkItem, Failed: true})
		}
		for _, issue := range record.Issues {
			task.mentions = append(task.mentions, helix.Mentions(issue.Message)...)
			for _, link := range jobLink().FindAllStringSubmatch(issue.Message, -1) {
				// Other services have such links too, so they count only under a Helix task.
				if named {
					task.mentions = append(task.mentions, helix.Mention{JobID: strings.ToLower(link[1])})
				}
			}
		}
		task.usesHelix = named || report.MonitorText || len(task.mentions) > 0
		tasks = append(tasks, task)
	}
	return tasks
}

func (t helixTask) passes(preset azdo.Preset) bool {
	needsIssue := preset == azdo.PresetFailed || preset == azdo.PresetAll
	switch {
	case !t.usesHelix, needsIssue && len(t.Issues) == 0, preset == azdo.PresetFailed && t.HasResult("succeeded"):
		return false
	default:
		return preset.Matches(t.Record)
	}
}

func (t helixTask) row(jobID string) HelixJob {
	errors, warnings := t.IssueCounts()
	return HelixJob{
		HelixJobID: jobID, ParentJobName: tools.Null(t.jobName), Result: cmp.Or(label(t.Result), "unknown"), FailedWorkItems: []string{},
		State: label(t.State), TaskErrorCount: errors, TaskWarningCount: warnings,
	}
}

func (t helixTask) messages() []string {
	var messages []string
	for _, issue := range text.First(t.Issues, maxTaskMessages) {
		messages = append(messages, clip(issue.Message, maxTaskMessageRunes))
	}
	if omitted := len(t.Issues) - len(messages); omitted > 0 {
		messages = append(messages, fmt.Sprintf("%d more issues omitted.", omitted))
	}
	return messages
}

// jobs returns a row for each job that the passing tasks name, and one for each such task that names none.
func (tasks helixTasks) jobs(preset azdo.Preset) []HelixJob {
	rows := []HelixJob{}
	position, listed := map[string]int{}, map[helix.Mention]bool{}
	for _, task := range tasks {
		if !task.passes(preset) {
			continue
		}
		if len(task.mentions) == 0 {
			row := task.row("")
			row.Messages = task.messages()
			rows = append(rows, row)
		}
		for _, mention := range task.mentions {
			if _, seen := position[mention.JobID]; !seen {
				position[mention.JobID] = len(rows)
				rows = append(rows, task.row(mention.JobID))
			}
			if mention.WorkItem = label(mention.WorkItem); mention.Failed && mention.WorkItem != "" && !listed[mention] {
				listed[mention] = true
				row := &rows[position[mention.JobID]]
				row.FailedWorkItems = append(row.FailedWorkItems, mention.WorkItem)
			}
		}
	}
	return rows
}

// listedJobs joins Helix's list to the failures in the timeline, and counts the listed jobs that have none.
func (tasks helixTasks) listedJobs(listed []helix.Job, preset azdo.Preset) (rows []HelixJob, outcomeUnknown int) {
	failing := slices.DeleteFunc(tasks.jobs(azdo.PresetAll), func(job HelixJob) bool { return len(job.FailedWorkItems) == 0 })
	failedItems, superseded, inList := map[string][]string{}, map[string]bool{}, map[string]bool{}
	for _, job := range failing {
		failedItems[job.HelixJobID] = job.FailedWorkItems
	}
	for _, job := range listed {
		superseded[strings.ToLower(job.Property("PreviousHelixJobName"))] = true
	}
	rows = []HelixJob{}
	for _, job := range listed {
		id := strings.ToLower(job.Name)
		if inList[id] {
			continue
		}
		inList[id] = true
		row := listedRow(job)
		row.FailedWorkItems, row.Superseded = append(row.FailedWorkItems, failedItems[id]...), superseded[id]
		if len(row.FailedWorkItems) == 0 {
			outcomeUnknown++
		}
		rows = append(rows, row)
	}
	// The list can lack a job that is private or was sent under another source. Its failure must not vanish.
	for _, job := range failing {
		if !inList[job.HelixJobID] {
			job.Result, job.State = "unknown", ""
			rows = append(rows, job)
		}
	}
	return slices.DeleteFunc(rows, func(row HelixJob) bool { return !keepsListed(preset, row) }), outcomeUnknown
}

func listedRow(job helix.Job) HelixJob {
	state := "completed"
	if job.Finished == "" {
		state = "running"
	}
	names := []string{job.Property("System.PhaseName"), job.Property("System.JobDisplayName"), job.Property("System.JobName")}
	names = slices.DeleteFunc(names, func(name string) bool { return name == "__default" })
	return HelixJob{
		HelixJobID: label(job.Name), ParentJobName: nullable(cmp.Or(names...)), Result: state, FailedWorkItems: []string{},
		State: state, QueueID: label(job.QueueID), WorkItemCount: job.InitialWorkItemCount,
	}
}

func keepsListed(preset azdo.Preset, job HelixJob) bool {
	switch preset {
	case azdo.PresetFailed, azdo.PresetIssues:
		return len(job.FailedWorkItems) > 0
	case azdo.PresetRunning, azdo.PresetIncomplete:
		return job.Result == "running"
	default:
		return preset == azdo.PresetAll
	}
}

func (tasks helixTasks) issues() []TaskIssues {
	var rows []TaskIssues
	for _, task := range tasks {
		if len(task.Issues) > 0 {
			errors, warnings := task.IssueCounts()
			rows = append(rows, TaskIssues{
				RecordID: label(task.ID), TaskName: label(task.Name), ParentJobName: tools.Null(task.jobName), State: nullable(task.State),
				Result: nullable(task.Result), ErrorCount: errors, WarningCount: warnings, Messages: task.messages(),
			})
		}
	}
	return rows
}

func (tasks helixTasks) omittedIssues() (omitted int) {
	for _, task := range tasks {
		if task.usesHelix {
			omitted += task.IssuesOmitted()
		}
	}
	return omitted
}
