package azdo

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/text"
)

// Plan says where the evidence for a build's failed jobs lies. None of its lists is capped.
type Plan struct {
	// Entries match jobs to artifacts. A job that reports failed work items has those in place of an entry.
	Entries       []PlanEntry
	HelixFailures []PlanFailure
	// MonitorRecordIDs are the selected Jobs that look like Helix monitors, and the Tasks that make them so.
	MonitorRecordIDs []string
	Gaps             []PlanGap
	// Warnings qualify the plan without making it incomplete.
	Warnings []string
}

// PlanEntry is one job and the artifacts that may be its own, best first.
type PlanEntry struct {
	JobID      string `json:"jobId"`
	JobName    string `json:"jobName"`
	JobResult  string `json:"jobResult,omitempty"`
	JobOrder   *int   `json:"jobOrder,omitempty"`
	JobAttempt int    `json:"jobAttempt,omitempty"`
	// MatchedBy is source-id, normalized-name or exact.
	MatchedBy string `json:"matchedBy,omitempty"`
	// Status is missing, mapped or ambiguous.
	Status string `json:"status"`
	// Candidates may be shared between entries.
	Candidates []PlanCandidate `json:"candidates"`
}

// PlanFailure is a failed work item and the Job and Task that reported it.
type PlanFailure struct {
	WorkItemFailure
	MonitorJobID, MonitorJobName, MonitorJobResult string
	MonitorJobOrder                                *int
	MonitorJobAttempt                              int
	MonitorTaskID, MonitorTaskName                 string
}

// PlanGap is a reason that a plan is incomplete.
type PlanGap struct {
	// Code is artifact_missing, artifact_ambiguous, monitor_unparseable or monitor_unresolved_job_id.
	Code    string `json:"code"`
	Message string `json:"message"`
	JobID   string `json:"jobId,omitempty"`
	JobName string `json:"jobName,omitempty"`
	Count   int    `json:"count,omitempty"`
}

// NewPlan makes the plan for options that are valid.
func NewPlan(timeline Timeline, artifacts []Artifact, options PlanOptions) Plan {
	results, _ := ParseJobResults(strings.Join(options.JobResults, ","))
	var jobs []Record
	tasks := map[string][]Record{}
	for _, record := range timeline.Records {
		if record.Is("Job") && slices.ContainsFunc(results, record.HasResult) {
			jobs = append(jobs, record)
		}
		if parent := strings.ToLower(record.ParentID); record.Is("Task") {
			tasks[parent] = append(tasks[parent], record)
		}
	}
	text.Sort(jobs, func(a, b Record) int {
		return cmp.Or(compareOrder(a.Order, b.Order), cmp.Compare(a.Name, b.Name), cmp.Compare(b.Attempt, a.Attempt), cmp.Compare(a.ID, b.ID))
	})

	var plan Plan
	index, seen := indexArtifacts(artifacts, options), failureSet{}
	for _, job := range jobs {
		if !plan.addFailures(job, tasks[strings.ToLower(job.ID)], seen) {
			plan.addEntry(job, index)
		}
	}
	text.Sort(plan.HelixFailures, func(a, b PlanFailure) int {
		return cmp.Or(
			compareOrder(a.MonitorJobOrder, b.MonitorJobOrder), cmp.Compare(a.MonitorJobName, b.MonitorJobName),
			cmp.Compare(b.MonitorJobAttempt, a.MonitorJobAttempt), cmp.Compare(a.MonitorTaskName, b.MonitorTaskName),
			cmp.Compare(a.HelixJobID, b.HelixJobID), cmp.Compare(a.WorkItem, b.WorkItem),
		)
	})
	return plan
}

// compareOrder puts a record without an order last.
func compareOrder(a, b *int) int {
	last := math.MaxInt
	return cmp.Compare(*cmp.Or(a, &last), *cmp.Or(b, &last))
}

// addFailures adds the work items that a job's tasks report, and says whether they, or another job's failure, explain
// the job.
func (p *Plan) addFailures(job Record, tasks []Record, seen failureSet) (explained bool) {
	var monitorTasks []string
	var parsed, reportsItems, blamesSibling bool
	unresolved := failureSet{}
	for _, task := range tasks {
		report := task.Monitor()
		reportsItems = reportsItems || report.MonitorText
		blamesSibling = blamesSibling || slices.ContainsFunc(task.Issues, func(issue Issue) bool { return BlamesSibling(issue.Message) })
		if !report.MonitorText && !task.HasMonitorName() {
			continue
		}
		monitorTasks = append(monitorTasks, task.ID)
		parsed = parsed || len(report.Failures) > 0
		for _, failure := range report.Failures {
			if seen.add(failure) {
				p.HelixFailures = append(p.HelixFailures, PlanFailure{
					WorkItemFailure: failure, MonitorJobID: job.ID, MonitorJobName: job.Name, MonitorJobResult: job.Result,
					MonitorJobOrder: job.Order, MonitorJobAttempt: job.Attempt, MonitorTaskID: task.ID, MonitorTaskName: task.Name,
				})
			}
		}
		for _, failure := range report.Unresolved {
			unresolved.add(failure)
		}
		if omitted := task.IssuesOmitted(); omitted > 0 {
			p.Warnings = append(p.Warnings, fmt.Sprintf(
				"The timeline leaves out %d issues of task %.200q in job %.200q; its log may name more failed work items.", omitted, task.Name, job.Name))
		}
	}
	if len(monitorTasks) == 0 && !job.HasMonitorName() {
		return false
	}
	p.MonitorRecordIDs = append(append(p.MonitorRecordIDs, job.ID), monitorTasks...)
	if len(unresolved) > 0 {
		p.addGap("monitor_unresolved_job_id", job, len(unresolved), "reports failed work items without a Helix job id; read its log")
	}
	explained = parsed || blamesSibling && !reportsItems
	if !explained {
		p.addGap("monitor_unparseable", job, 0, "looks like a Helix monitor, but its issues identify no failed work item; read its log")
	}
	return explained
}

func (p *Plan) addEntry(job Record, index artifactIndex) {
	entry := PlanEntry{JobID: job.ID, JobName: job.Name, JobResult: job.Result, JobOrder: job.Order, JobAttempt: job.Attempt}
	entry.Candidates, entry.MatchedBy = index.find(job)
	switch count := len(entry.Candidates); count {
	case 0:
		entry.Status = "missing"
		p.addGap("artifact_missing", job, 0, "has no matching artifact; read its logs, or match with another pattern or prefix")
	case 1:
		entry.Status = "mapped"
	default:
		entry.Status = "ambiguous"
		p.addGap("artifact_ambiguous", job, count, fmt.Sprintf("matches %d artifacts; choose one, or narrow the artifact pattern", count))
	}
	p.Entries = append(p.Entries, entry)
}

func (p *Plan) addGap(code string, job Record, count int, problem string) {
	message := fmt.Sprintf("Job %.200q %s.", job.Name, problem)
	p.Gaps = append(p.Gaps, PlanGap{Code: code, Message: message, JobID: job.ID, JobName: job.Name, Count: count})
}

// PlanOptions steer NewPlan. The zero value is the default plan.
type PlanOptions struct {
	// ArtifactPattern picks the artifacts to consider, as providers.MatchName reads it.
	ArtifactPattern string
	// ArtifactJobPrefix is cut from an artifact's name before it is compared with a job's.
	ArtifactJobPrefix string
	// KeepAttemptPrefix leaves a leading "Attempt2_" on the name.
	KeepAttemptPrefix bool
	// Match is auto, source-id, normalized-exact or exact.
	Match string
	// JobResults picks the jobs, and is failed and canceled when empty. "none" picks unfinished jobs.
	JobResults []string
}

const (
	matchAuto       = "auto"
	matchSourceID   = "source-id"
	matchNormalized = "normalized-exact"
	matchExact      = "exact"
)

// Validate refuses an unknown Match or job result.
func (o PlanOptions) Validate() error {
	strategies := []string{matchAuto, matchSourceID, matchNormalized, matchExact}
	if !slices.Contains(strategies, o.strategy()) {
		return fmt.Errorf("%.60q is not a way to match artifacts; use one of %s", o.Match, strings.Join(strategies, ", "))
	}
	_, err := ParseJobResults(strings.Join(o.JobResults, ","))
	return err
}

func (o PlanOptions) strategy() string {
	return cmp.Or(strings.ToLower(strings.TrimSpace(o.Match)), matchAuto)
}

// ParseJobResults reads a comma list of timeline results in any case. A blank one means failed and canceled.
func ParseJobResults(csv string) ([]string, error) {
	known := []string{"failed", "canceled", "abandoned", "skipped", "succeededWithIssues", "succeeded", "none"}
	var results []string
	for name := range strings.SplitSeq(csv, ",") {
		name = strings.TrimSpace(name)
		switch i := slices.IndexFunc(known, func(result string) bool { return strings.EqualFold(result, name) }); {
		case name == "":
		case i < 0:
			return nil, fmt.Errorf("%.60q is not a job result; use any of %s", name, strings.Join(known, ", "))
		case !slices.Contains(results, known[i]):
			results = append(results, known[i])
		}
	}
	if len(results) == 0 {
		return []string{"failed", "canceled"}, nil
	}
	return results, nil
}
