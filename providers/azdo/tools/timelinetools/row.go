package timelinetools

import (
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/azdo"
	"github.com/hlx/hlx/providers/azdo/tools/azdotools"
)

// Row is a record in an answer. Which of the embedded parts it has depends on the projection.
type Row struct {
	ID       string     `json:"id"`
	ParentID tools.Null `json:"parentId"`
	Type     tools.Null `json:"type"`
	Name     tools.Null `json:"name"`
	State    tools.Null `json:"state"`
	Result   tools.Null `json:"result"`
	Attempt  *int       `json:"attempt"`
	Log      *RowLog    `json:"log"`

	*RowBrief
	*RowCounts
	*RowTriage
	*RowFull
}

// RowLog leads to a record's log. Only a full row has the URL.
type RowLog struct {
	ID  int64  `json:"id"`
	URL string `json:"url,omitempty"`
}

// RowBrief is in compact and triage rows.
type RowBrief struct {
	DurationSeconds *float64 `json:"durationSeconds"`
	MatchKind       string   `json:"matchKind"`
}

// RowCounts is in compact and full rows. Errors and warnings include those that the timeline does not keep.
type RowCounts struct {
	IssueCount   int `json:"issueCount"`
	ErrorCount   int `json:"errorCount"`
	WarningCount int `json:"warningCount"`
}

// RowTriage is in triage rows.
type RowTriage struct {
	ContextParentID tools.Null `json:"contextParentId"`
	MonitorEvidence tools.Null `json:"monitorEvidence"`
	IssueTotal      int        `json:"issueTotal"`
	// IssuesOnlyInLog counts those past the ten errors and ten warnings that a timeline keeps.
	IssuesOnlyInLog   int            `json:"issuesOnlyInLog,omitempty"`
	IssuePreviewTotal int            `json:"issuePreviewTotal"`
	IssuePreviews     []IssuePreview `json:"issuePreviews"`
	PreviewsTruncated bool           `json:"previewsTruncated"`
	FullAction        *tools.Action  `json:"fullAction,omitempty"`
}

// RowFull is in full rows, whose text is exactly the provider's.
type RowFull struct {
	StartTime        providers.Time `json:"startTime"`
	FinishTime       providers.Time `json:"finishTime"`
	Order            *int           `json:"order"`
	Issues           []RowIssue     `json:"issues"`
	WorkerName       tools.Null     `json:"workerName"`
	PreviousAttempts []RowAttempt   `json:"previousAttempts"`
}

// RowIssue is an error or warning.
type RowIssue struct {
	Type     tools.Null `json:"type"`
	Message  string     `json:"message"`
	Category tools.Null `json:"category"`
}

// RowAttempt leads to an earlier try of a record.
type RowAttempt struct {
	ID         string `json:"id"`
	TimelineID string `json:"timelineId"`
	Attempt    int    `json:"attempt"`
}

// baseRow passes the record's text through show.
func baseRow(record azdo.Record, show func(string) string) Row {
	row := Row{
		ID: show(record.ID), ParentID: tools.Null(show(record.ParentID)), Type: tools.Null(show(record.Type)),
		Name: tools.Null(show(record.Name)), State: tools.Null(show(record.State)), Result: tools.Null(show(record.Result)),
	}
	if record.Attempt > 0 {
		row.Attempt = new(record.Attempt)
	}
	if record.Log != nil {
		row.Log = &RowLog{ID: record.Log.ID}
	}
	return row
}

func briefRow(record azdo.Record, matchKind string) Row {
	row := baseRow(record, label)
	row.RowBrief = &RowBrief{MatchKind: matchKind}
	if hasEnded(record) {
		row.DurationSeconds = new(float64(max(record.FinishTime.Sub(record.StartTime.Time), 0).Milliseconds()) / 1000)
	}
	return row
}

func hasEnded(record azdo.Record) bool {
	return !record.StartTime.IsZero() && !record.FinishTime.IsZero()
}

func countsOf(record azdo.Record) *RowCounts {
	errors, warnings := record.IssueCounts()
	return &RowCounts{IssueCount: len(record.Issues), ErrorCount: errors, WarningCount: warnings}
}

// fullRow shows the given part of the record's issues.
func fullRow(record azdo.Record, issues []azdo.Issue) Row {
	row := baseRow(record, func(text string) string { return text })
	if row.Log != nil {
		row.Log.URL = record.Log.URL
	}
	row.RowCounts = countsOf(record)
	row.RowFull = &RowFull{
		StartTime: record.StartTime, FinishTime: record.FinishTime, Order: record.Order, WorkerName: tools.Null(record.WorkerName),
		Issues: []RowIssue{}, PreviousAttempts: []RowAttempt{},
	}
	for _, issue := range issues {
		row.Issues = append(row.Issues, RowIssue{Type: tools.Null(issue.Type), Message: issue.Message, Category: tools.Null(issue.Category)})
	}
	for _, previous := range record.PreviousAttempts {
		row.PreviousAttempts = append(row.PreviousAttempts, RowAttempt{ID: previous.RecordID, TimelineID: previous.TimelineID, Attempt: previous.Attempt})
	}
	return row
}

// row projects the record at position i of the source.
func (v *view) row(i int, previews previewSize) Row {
	record := v.records[i]
	if v.in.Projection == projectionFull {
		if i == v.windowed {
			from, to := v.issueRange()
			return fullRow(record, record.Issues[from:to])
		}
		return fullRow(record, record.Issues)
	}
	row := briefRow(record, v.kinds[i])
	if v.in.Projection == projectionCompact {
		row.RowCounts = countsOf(record)
	} else {
		row.RowTriage = v.triageOf(i, previews)
	}
	return row
}

func (v *view) triageOf(i int, previews previewSize) *RowTriage {
	record := v.records[i]
	groups := groupIssues(record.Issues)
	triage := &RowTriage{
		MonitorEvidence: tools.Null(monitorEvidence(record)), IssueTotal: len(record.Issues),
		IssuesOnlyInLog: record.IssuesOmitted(), IssuePreviewTotal: len(groups),
	}
	if parent := v.contextParents[i]; parent != noRecord {
		triage.ContextParentID = nullable(v.records[parent].ID)
	}
	triage.IssuePreviews, triage.PreviewsTruncated = previews.cut(groups)
	if triage.PreviewsTruncated || len(groups) < len(record.Issues) {
		triage.FullAction = tools.ActionFor(timelineTool, struct {
			azdotools.BuildParam
			AttemptParam
			RecordID   string `json:"recordId"`
			Expand     string `json:"expand"`
			Projection string `json:"projection"`
		}{v.in.BuildParam, v.in.AttemptParam, record.ID, "none", projectionFull})
	}
	return triage
}
