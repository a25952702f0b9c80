package timelinetools

import (
	"fmt"
	"slices"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/azdo"
)

// PlanBuild says which build a plan is for. The pull request's fields are text, as the service sends them.
type PlanBuild struct {
	BuildID        int64          `json:"buildId"`
	BuildNumber    tools.Null     `json:"buildNumber"`
	DefinitionName tools.Null     `json:"definitionName"`
	DefinitionID   int64          `json:"definitionId"`
	Status         tools.Null     `json:"status"`
	Result         tools.Null     `json:"result"`
	SourceBranch   tools.Null     `json:"sourceBranch"`
	SourceVersion  tools.Null     `json:"sourceVersion"`
	FinishTime     providers.Time `json:"finishTime"`
	WebURL         string         `json:"webUrl"`
	Org            string         `json:"org"`
	Project        string         `json:"project"`
	PRNumber       string         `json:"prNumber,omitempty"`
	PRSourceSha    string         `json:"prSourceSha,omitempty"`
	PRSourceBranch string         `json:"prSourceBranch,omitempty"`
	PRIsFork       string         `json:"prIsFork,omitempty"`
	PRDraft        string         `json:"prDraft,omitempty"`
	PRProviderID   string         `json:"prProviderId,omitempty"`
}

func newPlanBuild(site azdo.Site, ref azdo.BuildRef, build azdo.Build) PlanBuild {
	pr := func(field string) string { return label(build.TriggerInfo["pr."+field]) }
	return PlanBuild{
		BuildID: ref.ID, BuildNumber: nullable(build.BuildNumber), DefinitionName: nullable(build.Definition.Name),
		DefinitionID: build.Definition.ID, Status: nullable(build.Status), Result: nullable(build.Result),
		SourceBranch: nullable(build.SourceBranch), SourceVersion: nullable(build.SourceVersion), FinishTime: build.FinishTime,
		WebURL: site.WebURL(ref), Org: ref.Org, Project: ref.Name,
		PRNumber: pr("number"), PRSourceSha: pr("sourceSha"), PRSourceBranch: pr("sourceBranch"),
		PRIsFork: pr("isFork"), PRDraft: pr("draft"), PRProviderID: pr("providerId"),
	}
}

// PlanEntry is a job and its best candidates. Its status is "unknown" when the artifact list could not be read.
type PlanEntry struct {
	azdo.PlanEntry
	CandidateTotal      int    `json:"candidateTotal"`
	CandidatesTruncated bool   `json:"candidatesTruncated"`
	CandidateNote       string `json:"candidateNote,omitempty"`
}

func newPlanEntry(entry azdo.PlanEntry) PlanEntry {
	row := PlanEntry{PlanEntry: entry, CandidateTotal: len(entry.Candidates), CandidatesTruncated: len(entry.Candidates) > maxPlanCandidates}
	if row.CandidatesTruncated {
		row.CandidateNote = fmt.Sprintf("%d of %d candidates are shown; narrow artifactPattern.", maxPlanCandidates, row.CandidateTotal)
	}
	row.JobID, row.JobName, row.JobResult = label(entry.JobID), label(entry.JobName), label(entry.JobResult)
	row.Candidates = slices.Clone(text.First(entry.Candidates, maxPlanCandidates))
	for i := range row.Candidates {
		c := &row.Candidates[i]
		c.ArtifactName, c.Source, c.ResourceType = label(c.ArtifactName), label(c.Source), label(c.ResourceType)
		c.DownloadURL = clip(c.DownloadURL, maxMessageRunes)
	}
	return row
}

// PlanFailure is a failed Helix work item and the calls that read its evidence.
type PlanFailure struct {
	MonitorJobID      string           `json:"monitorJobId"`
	MonitorJobName    string           `json:"monitorJobName"`
	MonitorJobResult  tools.Null       `json:"monitorJobResult"`
	MonitorJobOrder   *int             `json:"monitorJobOrder"`
	MonitorJobAttempt int              `json:"monitorJobAttempt"`
	MonitorTaskID     string           `json:"monitorTaskId"`
	MonitorTaskName   string           `json:"monitorTaskName"`
	HelixJobID        string           `json:"helixJobId"`
	HelixJobName      tools.Null       `json:"helixJobName"`
	Leg               tools.Null       `json:"leg"`
	Queue             tools.Null       `json:"queue"`
	WorkItem          string           `json:"workItem"`
	State             tools.Null       `json:"state"`
	ExitCode          *int64           `json:"exitCode"`
	Details           tools.Null       `json:"details"`
	SourceFormat      string           `json:"sourceFormat"`
	SuggestedFetches  []SuggestedFetch `json:"suggestedFetches"`
}

// SuggestedFetch is a tool to call for a work item.
type SuggestedFetch struct {
	Tool       string `json:"tool"`
	HelixJobID string `json:"helixJobId"`
	WorkItem   string `json:"workItem"`
	Purpose    string `json:"purpose"`
}

func newPlanFailure(failure azdo.PlanFailure) PlanFailure {
	job, item := failure.HelixJobID, label(failure.WorkItem)
	return PlanFailure{
		MonitorJobID: label(failure.MonitorJobID), MonitorJobName: label(failure.MonitorJobName),
		MonitorJobResult: nullable(failure.MonitorJobResult), MonitorJobOrder: failure.MonitorJobOrder,
		MonitorJobAttempt: failure.MonitorJobAttempt, MonitorTaskID: label(failure.MonitorTaskID), MonitorTaskName: label(failure.MonitorTaskName),
		HelixJobID: job, HelixJobName: nullable(failure.HelixJobName), Leg: nullable(failure.Leg), Queue: nullable(failure.Queue),
		WorkItem: item, State: nullable(failure.State), ExitCode: failure.ExitCode, Details: nullable(failure.Details),
		SourceFormat: failure.SourceFormat,
		SuggestedFetches: []SuggestedFetch{
			{"helix_work_item", job, item, "exit code and machine"},
			{"helix_logs", job, item, "console output"},
			{"helix_files", job, item, "dumps and test results"},
		},
	}
}
