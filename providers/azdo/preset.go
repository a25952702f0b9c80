package azdo

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/text"
)

// Preset is a named filter over timeline records.
type Preset string

// The presets. PresetFailed also takes skipped and canceled records, and any record with an issue.
const (
	PresetFailed     Preset = "failed"
	PresetAll        Preset = "all"
	PresetRunning    Preset = "running"
	PresetPending    Preset = "pending"
	PresetIncomplete Preset = "incomplete"
	PresetIssues     Preset = "issues"
)

// ParsePreset reads a preset or one of its other spellings, in any case. A blank one means PresetFailed.
func ParsePreset(text string) (Preset, error) {
	switch preset := Preset(strings.ToLower(strings.TrimSpace(text))); preset {
	case PresetFailed, PresetAll, PresetRunning, PresetPending, PresetIncomplete, PresetIssues:
		return preset, nil
	case "":
		return PresetFailed, nil
	case "inprogress", "in-progress", "active":
		return PresetRunning, nil
	case "notstarted", "not-started":
		return PresetPending, nil
	}
	return "", fmt.Errorf("%.60q is not a filter; use failed, all, running, pending, incomplete or issues", text)
}

// Matches tests one record.
func (p Preset) Matches(record Record) bool {
	switch p {
	case PresetFailed:
		return record.Unsuccessful() || len(record.Issues) > 0
	case PresetRunning:
		return strings.EqualFold(record.State, "inProgress")
	case PresetPending:
		return strings.EqualFold(record.State, "pending")
	case PresetIncomplete:
		return !strings.EqualFold(record.State, "completed")
	case PresetIssues:
		return len(record.Issues) > 0
	}
	return p == PresetAll
}

// Is tests the record's type, such as Job or Task.
func (r Record) Is(recordType string) bool { return strings.EqualFold(r.Type, recordType) }

// Unsuccessful reports that the record has a result, and that it is not succeeded.
func (r Record) Unsuccessful() bool { return r.Result != "" && !r.HasResult("succeeded") }

// HasResult tests the record's result. That of an unfinished record is "none".
func (r Record) HasResult(result string) bool {
	return strings.EqualFold(r.Result, result) || r.Result == "" && result == "none"
}

// IssueCounts returns how many errors and warnings the record raised, which can be more than Issues holds.
func (r Record) IssueCounts() (errors, warnings int) {
	for _, issue := range r.Issues {
		switch {
		case issue.IsError():
			errors++
		case strings.EqualFold(issue.Type, "warning"):
			warnings++
		}
	}
	return max(errors, r.ErrorCount), max(warnings, r.WarningCount)
}

// IssuesOmitted counts the errors and warnings that only the record's log holds.
func (r Record) IssuesOmitted() int {
	errors, warnings := r.IssueCounts()
	return max(errors+warnings-len(r.Issues), 0)
}

// IsError tells an error from a warning.
func (i Issue) IsError() bool { return strings.EqualFold(i.Type, "error") }

// MayUseHelix reports whether a record's name or an issue mentions Helix, or reports a failed work item.
func (t Timeline) MayUseHelix() bool {
	return slices.ContainsFunc(t.Records, func(record Record) bool {
		return text.ContainsFold(record.Name, "helix") || record.Monitor().MonitorText ||
			slices.ContainsFunc(record.Issues, func(issue Issue) bool { return text.ContainsFold(issue.Message, "helix") })
	})
}

// RepositoryName returns the repository's name. GitHub's is often blank, and its id is then owner/name.
func (b Build) RepositoryName() string {
	if strings.TrimSpace(b.Repository.Name) == "" && text.ContainsFold(b.Repository.Type, "github") {
		return b.Repository.ID
	}
	return b.Repository.Name
}

// LogID is 0 for a record that has no log.
func (r Record) LogID() int64 {
	if r.Log == nil {
		return 0
	}
	return r.Log.ID
}
