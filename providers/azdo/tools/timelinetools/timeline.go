package timelinetools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/internal/tools/delivery"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/azdo/tools/azdotools"
)

const (
	projectionTriage  = "triage"
	projectionCompact = "compact"
	projectionFull    = "full"
	projectionSummary = "summary"

	// maxNameBytes keeps a continuation, which repeats the name, inside the smallest budget.
	maxNameBytes = 512
)

// TimelineInput is the input of azdo_timeline. Handlers expect it with its defaults, as tools.Tool.Call binds it.
type TimelineInput struct {
	azdotools.BuildParam
	Filter            string `json:"filter" enum:"failed,all,running,pending,incomplete,issues" also:"inProgress=running,in-progress=running,active=running,notStarted=pending,not-started=pending" doc:"Default failed, or all with a selector"`
	RecordID          string `json:"recordId" doc:"Select one record"`
	ParentID          string `json:"parentId" doc:"Select a record's children"`
	Type              string `json:"type" enum:"Stage,Phase,Job,Task,Checkpoint" doc:"Select by type"`
	Result            string `json:"result" enum:"failed,canceled,abandoned,skipped,succeededWithIssues,succeeded,none" doc:"Select by result"`
	State             string `json:"state" enum:"pending,inProgress,completed" also:"running=inProgress,active=inProgress,in-progress=inProgress,notStarted=pending,not-started=pending" doc:"Select by state"`
	Name              string `json:"name" doc:"Substring, or glob with * or ?"`
	Expand            string `json:"expand" default:"ancestors" enum:"none,ancestors,children,descendants,ancestorsAndChildren,ancestorsAndDescendants" doc:"Relatives to add"`
	Projection        string `json:"projection" default:"triage" enum:"triage,compact,full,summary" doc:"full: whole issues; summary: counts only"`
	IncludePhase      *bool  `json:"includePhase" doc:"Default false in triage and summary"`
	PreviewIssueLimit int    `json:"previewIssueLimit" default:"5" min:"0" doc:"Previews per row"`
	PreviewChars      int    `json:"previewChars" default:"200" min:"1" doc:"Length of a preview"`
	Offset            int    `json:"offset" default:"0" min:"0" doc:"Rows to skip"`
	Limit             int    `json:"limit" default:"10" min:"1" doc:"Rows per page"`
	ViewID            string `json:"viewId" doc:"From the previous page"`
	IssueOffset       int    `json:"issueOffset" default:"0" min:"0" doc:"Pages issues of one recordId in full"`
	IssueLimit        *int   `json:"issueLimit" min:"1" doc:"Issues per page"`
	MaxResponseBytes  int    `json:"maxResponseBytes" default:"12288" doc:"8192 to 16384"`
	Delivery          string `json:"delivery" default:"auto" enum:"auto,inline,file,chunked" doc:"file, chunked: all rows to a file"`
	All               bool   `json:"all" default:"false" doc:"All rows, in a file if large"`
	AttemptParam
}

// TimelineOutput is the result of azdo_timeline.
type TimelineOutput struct {
	TimelineEnvelope
	Records []Row `json:"records"`
}

// TimelineEnvelope is all of a timeline answer but its rows.
type TimelineEnvelope struct {
	OK              bool       `json:"ok"`
	ID              tools.Null `json:"id"`
	Projection      string     `json:"projection"`
	EffectiveFilter string     `json:"effectiveFilter"`
	ViewID          string     `json:"viewId"`
	// Matched counts records before expansion, and SelectedTotal after it, less the hidden Phases.
	Matched         int    `json:"matched"`
	SelectedTotal   int    `json:"selectedTotal"`
	TimelineRecords int    `json:"timelineRecords"`
	SelectionScope  string `json:"selectionScope"`
	IncludePhase    bool   `json:"includePhase"`
	PhaseSuppressed int    `json:"phaseSuppressed"`
	// PreviewIssueLimit and PreviewChars are those used, which the budget can make less than those asked for.
	PreviewIssueLimit         int    `json:"previewIssueLimit"`
	PreviewChars              int    `json:"previewChars"`
	MaxResponseBytes          int    `json:"maxResponseBytes"`
	RequestedMaxResponseBytes int    `json:"requestedMaxResponseBytes"`
	Counts                    Counts `json:"counts"`
	IncompleteDetails         []Gap  `json:"incompleteDetails"`

	Returned     int           `json:"returned"`
	Total        int           `json:"total"`
	TotalRecords int           `json:"totalRecords,omitempty"`
	Offset       int           `json:"offset"`
	Limit        *int          `json:"limit"`
	Complete     bool          `json:"complete"`
	Truncated    bool          `json:"truncated"`
	Next         *NextPage     `json:"next"`
	Continuation *tools.Action `json:"continuation,omitempty"`

	*IssueWindow
	IssueNext *NextIssues `json:"issueNext"`

	// EarlierAttempts is abridged beside rows, and whole in a summary or file.
	EarlierAttempts     []EarlierAttempt  `json:"earlierAttempts,omitempty"`
	EarlierAttemptTotal int               `json:"earlierAttemptTotal,omitempty"`
	Delivery            *delivery.Receipt `json:"delivery,omitempty"`
	Note                string            `json:"note,omitempty"`

	key providers.Key
}

// NextPage is what to change in a call to get the rows that follow.
type NextPage struct {
	Offset int    `json:"offset"`
	Limit  int    `json:"limit"`
	ViewID string `json:"viewId"`
}

// IssueWindow is the part of one record's issues that an answer holds.
type IssueWindow struct {
	IssueTotal     int  `json:"issueTotal"`
	IssueReturned  int  `json:"issueReturned"`
	IssueOffset    int  `json:"issueOffset"`
	IssueLimit     *int `json:"issueLimit,omitempty"`
	IssueComplete  bool `json:"issueComplete"`
	IssueTruncated bool `json:"issueTruncated"`
}

// NextIssues leads to the issues that follow, both as what to change and as a whole call.
type NextIssues struct {
	IssueOffset int    `json:"issueOffset"`
	IssueLimit  int    `json:"issueLimit"`
	ViewID      string `json:"viewId"`
	tools.Action
}

// Partial reports that the answer, whether inline or in its file, is a page, an issue window or a broken graph.
func (e TimelineEnvelope) Partial() bool {
	if e.Delivery != nil {
		return !e.Delivery.Complete
	}
	return !e.Complete
}

// Timeline is azdo_timeline.
func Timeline(ctx context.Context, env *tools.Env, in TimelineInput) (TimelineOutput, error) {
	v, err := openView(ctx, env, in)
	if err != nil {
		return TimelineOutput{}, err
	}
	if !v.in.toFile() {
		if answer, fits := v.fit(); fits {
			return answer, nil
		}
	}
	return v.deliver(ctx, env)
}

func (in TimelineInput) toFile() bool { return in.Delivery == "file" || in.Delivery == "chunked" }

func (in TimelineInput) everyRow() bool { return in.All || in.toFile() }

func (in TimelineInput) hasIssueWindow() bool {
	return in.RecordID != "" && in.Projection == projectionFull
}

// tidied gives one spelling to inputs that mean the same, so that they share a view id.
func (in TimelineInput) tidied() TimelineInput {
	for _, id := range []*string{&in.RecordID, &in.ParentID, &in.TimelineID, &in.ViewID} {
		*id = strings.ToLower(strings.TrimSpace(*id))
	}
	if strings.TrimSpace(in.Name) == "" {
		in.Name = ""
	}
	if in.everyRow() {
		in.Offset = 0
	}
	in.Projection = cmp.Or(in.Projection, projectionTriage)
	return in
}

func (in TimelineInput) validate() error {
	switch {
	case in.IssueOffset != 0 && !in.hasIssueWindow():
		return errors.New("issueOffset pages the issues of one record; give it with recordId and projection=full")
	case len(in.Name) > maxNameBytes:
		return fmt.Errorf("name is %d bytes, past the limit of %d; a part of the name is enough", len(in.Name), maxNameBytes)
	case in.Offset < 0 || in.IssueOffset < 0 || in.Limit < 1 && !in.everyRow():
		return errors.New("offsets cannot be negative, and limit must be at least 1")
	}
	return nil
}
