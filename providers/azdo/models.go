package azdo

import (
	"encoding/json"
	"strings"

	"github.com/hlx/hlx/providers"
)

// Build is one run of a pipeline.
type Build struct {
	ID                int64              `json:"id"`
	BuildNumber       string             `json:"buildNumber"`
	Status            string             `json:"status"`
	Result            string             `json:"result"`
	Reason            string             `json:"reason"`
	QueueTime         providers.Time     `json:"queueTime"`
	StartTime         providers.Time     `json:"startTime"`
	FinishTime        providers.Time     `json:"finishTime"`
	SourceBranch      string             `json:"sourceBranch"`
	SourceVersion     string             `json:"sourceVersion"`
	Definition        Definition         `json:"definition"`
	Project           ProjectInfo        `json:"project"`
	Repository        Repository         `json:"repository"`
	RequestedFor      Person             `json:"requestedFor"`
	Tags              []string           `json:"tags"`
	TriggerInfo       Labels             `json:"triggerInfo"`
	URL               string             `json:"url"`
	ValidationResults []ValidationResult `json:"validationResults"`
	Parameters        json.RawMessage    `json:"parameters,omitempty"`
}

// Finished reports whether the build has ended. A retry can start it again.
func (b Build) Finished() bool { return b.Status == "completed" }

// Epoch is empty while the build runs, and differs between a finished build and its retry.
func (b Build) Epoch() string {
	if !b.Finished() {
		return ""
	}
	return b.Result + "@" + b.FinishTime.String()
}

// Definition is a pipeline.
type Definition struct {
	ID   int64  `json:"id"`
	Name string `json:"name"`
	Path string `json:"path"`
}

// ProjectInfo names a project both ways: URLs inside responses use the id.
type ProjectInfo struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

// Repository is where a build's sources live. For GitHub, ID is owner/name and Name is often absent.
type Repository struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Type string `json:"type"`
	// DefaultBranch is in the schema, though a build's record often lacks it.
	DefaultBranch string `json:"defaultBranch,omitempty"`
}

// Person is a user or service account.
type Person struct {
	DisplayName string `json:"displayName"`
}

// ValidationResult explains a build that was rejected before it ran, such as for bad YAML.
type ValidationResult struct {
	Result  string `json:"result"`
	Message string `json:"message"`
}

// Timeline is a flat, unordered list of one attempt's records.
type Timeline struct {
	ID      string   `json:"id"`
	Records []Record `json:"records"`
}

// Record is a stage, phase, job, task or checkpoint. Its id repeats across attempts and builds.
type Record struct {
	ID               string            `json:"id"`
	ParentID         string            `json:"parentId"`
	Type             string            `json:"type"`
	Name             string            `json:"name"`
	Identifier       string            `json:"identifier"`
	Order            *int              `json:"order"`
	State            string            `json:"state"`
	Result           string            `json:"result"`
	StartTime        providers.Time    `json:"startTime"`
	FinishTime       providers.Time    `json:"finishTime"`
	Attempt          int               `json:"attempt"`
	PreviousAttempts []PreviousAttempt `json:"previousAttempts"`
	// ErrorCount and WarningCount are the real numbers; Issues keeps only the first ten of each.
	ErrorCount   int      `json:"errorCount"`
	WarningCount int      `json:"warningCount"`
	Issues       []Issue  `json:"issues"`
	WorkerName   string   `json:"workerName"`
	Log          *LogLink `json:"log"`
}

// PreviousAttempt leads to the timeline of an earlier try.
type PreviousAttempt struct {
	Attempt    int    `json:"attempt"`
	TimelineID string `json:"timelineId"`
	RecordID   string `json:"recordId"`
}

// Issue is an error or warning that a record raised.
type Issue struct {
	Type     string `json:"type"`
	Category string `json:"category"`
	Message  string `json:"message"`
}

// LogLink points from a record to its log.
type LogLink struct {
	ID  int64  `json:"id"`
	URL string `json:"url"`
}

// LogInfo is a row of a build's log list.
type LogInfo struct {
	ID int64 `json:"id"`
	// LineCount is nil where the list leaves it out.
	LineCount *int64 `json:"lineCount"`
}

// Change is a commit that a build contains.
type Change struct {
	ID        string         `json:"id"`
	Message   string         `json:"message"`
	Author    Person         `json:"author"`
	Timestamp providers.Time `json:"timestamp"`
}

// Artifact is a published folder. Source is the id of the Job record that published it.
type Artifact struct {
	ID       int64            `json:"id"`
	Name     string           `json:"name"`
	Source   string           `json:"source"`
	Resource ArtifactResource `json:"resource"`
}

// ArtifactResource says where an artifact's bytes are. Type is PipelineArtifact or Container for those that can be
// downloaded.
type ArtifactResource struct {
	Type        string `json:"type"`
	Data        string `json:"data"`
	DownloadURL string `json:"downloadUrl"`
	URL         string `json:"url"`
	Properties  Labels `json:"properties"`
}

// Labels are free-form values, which the service sends as text. Any other value is kept as its JSON.
type Labels map[string]string

// UnmarshalJSON implements json.Unmarshaler.
func (l *Labels) UnmarshalJSON(data []byte) error {
	var values map[string]json.RawMessage
	if err := json.Unmarshal(data, &values); err != nil || values == nil {
		return err
	}
	*l = make(Labels, len(values))
	for name, value := range values {
		text := ""
		if json.Unmarshal(value, &text) != nil {
			text = string(value)
		}
		(*l)[name] = text
	}
	return nil
}

// TargetBranch returns the full name of the branch that a pull request's build would merge into, or "".
func (b Build) TargetBranch() string {
	var parameters struct {
		Target string `json:"system.pullRequest.targetBranch"`
	}
	// The parameters are a JSON object inside a string.
	var text string
	if json.Unmarshal(b.Parameters, &text) != nil || json.Unmarshal([]byte(text), &parameters) != nil || parameters.Target == "" {
		return ""
	}
	// Azure Repos gives the full name and GitHub the short one.
	return "refs/heads/" + strings.TrimPrefix(parameters.Target, "refs/heads/")
}
