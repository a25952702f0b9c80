package timelinetools

import (
	"cmp"
	"slices"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/text/logtext"
	"github.com/hlx/hlx/providers/azdo"
)

// How a record shows that it monitors Helix, strongest first.
const (
	monitorParsed     = "parsed"
	monitorUnresolved = "unresolved"
	monitorNameHint   = "nameHint"
)

func monitorEvidence(record azdo.Record) string {
	switch report := record.Monitor(); {
	case len(report.Failures) > 0:
		return monitorParsed
	case report.MonitorText:
		return monitorUnresolved
	case record.HasMonitorName():
		return monitorNameHint
	}
	return ""
}

// firstTrue ranks by the first condition that holds, and after them all if none does.
func firstTrue(conditions ...bool) int { return slices.Index(append(conditions, true), true) }

// sortForTriage puts the likeliest cause first. Failure repeats up the tree, so of two equals the deeper wins.
func sortForTriage(rows []int, records []azdo.Record) {
	ranks := make([][2]int, len(records))
	for _, i := range rows {
		record := records[i]
		monitor, hasError := monitorEvidence(record), slices.ContainsFunc(record.Issues, azdo.Issue.IsError)
		ranks[i][0] = firstTrue(
			monitor == monitorParsed,
			monitor == monitorUnresolved && record.Unsuccessful(),
			monitor == monitorNameHint && record.Unsuccessful(),
			hasError && record.Is("Task"),
			hasError,
			record.Unsuccessful(),
			len(record.Issues) > 0,
		)
		ranks[i][1] = firstTrue(record.Is("Task"), record.Is("Job"), record.Is("Phase"), record.Is("Stage"), record.Is("Checkpoint"))
	}
	text.Sort(rows, func(a, b int) int { return slices.Compare(ranks[a][:], ranks[b][:]) })
}

// IssuePreview stands for Count issues with one type and text, the first of which is at IssueIndex.
type IssuePreview struct {
	Type             string `json:"type"`
	Message          string `json:"message"`
	Count            int    `json:"count"`
	IssueIndex       int    `json:"issueIndex"`
	MessageTruncated bool   `json:"messageTruncated"`
	// Normalized reports that colour, a timestamp, line endings or trailing space were taken out.
	Normalized bool `json:"normalized"`
}

// groupIssues returns uncut previews: monitor failures, then errors, then the rest.
func groupIssues(issues []azdo.Issue) []IssuePreview {
	groups := []IssuePreview{}
	position, ranks := map[[2]string]int{}, make([]int, len(issues))
	for i, issue := range issues {
		message := normalize(issue.Message)
		key := [2]string{issue.Type, message}
		if _, seen := position[key]; !seen {
			position[key] = len(groups)
			groups = append(groups, IssuePreview{Type: label(issue.Type), Message: message, IssueIndex: i})
			report := issue.Monitor()
			ranks[i] = firstTrue(len(report.Failures)+len(report.Unresolved) > 0, issue.IsError())
		}
		group := &groups[position[key]]
		group.Count++
		group.Normalized = group.Normalized || message != issue.Message
	}
	text.Sort(groups, func(a, b IssuePreview) int { return cmp.Compare(ranks[a.IssueIndex], ranks[b.IssueIndex]) })
	return groups
}

// previewSize is how many previews a row has, and how many code points each.
type previewSize struct{ issues, chars int }

// cut also reports whether anything was left out.
func (p previewSize) cut(groups []IssuePreview) (previews []IssuePreview, truncated bool) {
	previews = slices.Clone(text.First(groups, p.issues))
	truncated = len(previews) < len(groups)
	for i := range previews {
		previews[i].Message, previews[i].MessageTruncated = logtext.Clip(previews[i].Message, p.chars)
		truncated = truncated || previews[i].MessageTruncated
	}
	return previews, truncated
}

// halved stops at one preview of 40 code points.
func (p previewSize) halved() previewSize {
	return previewSize{issues: max(p.issues/2, min(p.issues, 1)), chars: max(p.chars/2, min(p.chars, 40))}
}
