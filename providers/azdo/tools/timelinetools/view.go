package timelinetools

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/tools"
)

// view is one call's selection, from which pages of any size are cut.
type view struct {
	*selection
	in       TimelineInput
	timeline attempt
	budget   tools.Budget
	// envelope holds what every page has in common.
	envelope TimelineEnvelope
	// windowed is the record whose issues are paged, or noRecord.
	windowed int
}

func openView(ctx context.Context, env *tools.Env, in TimelineInput) (*view, error) {
	in = in.tidied()
	if err := in.validate(); err != nil {
		return nil, err
	}
	timeline, err := readAttempt(ctx, env, in.BuildParam, in.TimelineID)
	if err != nil {
		return nil, err
	}
	in.BuildParam = in.Short(env, timeline.build.BuildRef)
	v := &view{in: in, timeline: timeline, budget: tools.NewBudget(in.MaxResponseBytes), windowed: noRecord}
	if v.selection, err = newSelection(newGraph(timeline), in); err != nil {
		return nil, err
	}
	if v.in.ViewID = v.hash(); in.ViewID != "" && in.ViewID != v.in.ViewID {
		return nil, errors.New("viewId does not match: the timeline, selectors, projection or preview settings have changed; " +
			"start again from offset 0 without viewId")
	}
	if in.hasIssueWindow() {
		v.windowed = v.find(in.RecordID)
	}
	emptyNote, err := timeline.emptyNote(ctx)
	v.describe(emptyNote)
	if in.Projection == projectionSummary {
		v.rows = nil
	}
	return v, err
}

// hash covers all that decides which rows there are and what they hold, and nothing that only cuts them.
func (v *view) hash() string {
	in := v.in
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %t %d %d", []string{
		string(v.timeline.entry.Key), v.timeline.entry.Digest, string(v.preset),
		in.RecordID, in.ParentID, in.Type, in.Result, in.State, in.Name, in.Expand, in.Projection,
	}, v.includePhase, in.PreviewIssueLimit, in.PreviewChars)))
}

func (v *view) describe(emptyNote string) {
	v.envelope = TimelineEnvelope{
		OK: true, ID: tools.Null(clip(v.timeline.ID, 64)), Projection: v.in.Projection, EffectiveFilter: string(v.preset), ViewID: v.in.ViewID,
		Matched: len(v.matches), SelectedTotal: len(v.rows), TimelineRecords: len(v.records), SelectionScope: "preset",
		IncludePhase: v.includePhase, PhaseSuppressed: v.phaseSuppressed,
		MaxResponseBytes: v.budget.Effective, RequestedMaxResponseBytes: v.budget.Requested,
		Counts: v.counts(), IncompleteDetails: v.gaps(), Offset: v.in.Offset,
		EarlierAttempts: v.timeline.earlierAttempts(), Note: emptyNote, key: v.timeline.entry.Key,
	}
	v.envelope.EarlierAttemptTotal = len(v.envelope.EarlierAttempts)
	if v.in.hasSelector() {
		v.envelope.SelectionScope = "selector"
	}
	if !v.in.everyRow() {
		v.envelope.Limit = new(v.in.Limit)
	}
	switch {
	case emptyNote != "":
	case v.in.RecordID != "" && v.find(v.in.RecordID) == noRecord:
		v.envelope.Note = "No record of this timeline has that recordId."
	case v.phaseSuppressed > 0 && (len(v.rows) == 0 || v.in.Type == "Stage" && text.ContainsFold(v.in.Expand, "children")):
		v.envelope.Note = "Phases are hidden; includePhase=true shows them."
	}
}

func (v *view) requestedPreviews() previewSize {
	return previewSize{issues: v.in.PreviewIssueLimit, chars: v.in.PreviewChars}
}

// requestedRows returns the records of the page that was asked for.
func (v *view) requestedRows() []int {
	if v.in.everyRow() {
		return v.rows
	}
	return text.First(v.rows[min(v.in.Offset, len(v.rows)):], v.in.Limit)
}

func (v *view) project(records []int, previews previewSize) []Row {
	rows := make([]Row, len(records))
	for n, i := range records {
		rows[n] = v.row(i, previews)
	}
	return rows
}

// requestedPage is the answer as it would be without a budget.
func (v *view) requestedPage() TimelineOutput {
	return v.page(v.project(v.requestedRows(), v.requestedPreviews()), v.requestedPreviews())
}

// page wraps the first rows of the requested page.
func (v *view) page(rows []Row, previews previewSize) TimelineOutput {
	out := TimelineOutput{TimelineEnvelope: v.envelope, Records: rows}
	out.PreviewIssueLimit, out.PreviewChars = previews.issues, previews.chars
	out.Returned, out.Total = len(rows), len(v.rows)
	end := v.in.Offset + len(rows)
	if end < out.Total {
		next := v.in
		next.Offset = end
		out.Next = &NextPage{Offset: end, Limit: next.Limit, ViewID: next.ViewID}
		out.Continuation = tools.ActionFor(timelineTool, next)
		out.Note = text.Join(" ", out.Note, v.buriedNote(v.rows[end:]))
	}
	if out.Truncated = v.in.Offset > 0 || end < out.Total; out.Truncated {
		out.TotalRecords = out.Total
	}
	if at := slices.Index(v.requestedRows()[:len(rows)], v.windowed); at >= 0 {
		v.addIssueWindow(&out.TimelineEnvelope, v.in.Offset+at)
	}
	out.Complete = !out.Truncated && len(out.IncompleteDetails) == 0
	return out
}

// buriedNote points at causes that triage order puts late. A lost agent's reason is a mere warning on its Job, which
// ranks below every Task that the loss abandoned.
func (v *view) buriedNote(later []int) string {
	buried := func(i int) bool { return v.records[i].HasResult("failed") && len(v.records[i].Issues) > 0 }
	if v.in.Projection != projectionTriage || v.in.Result != "" || !slices.ContainsFunc(later, buried) {
		return ""
	}
	return "Later pages hold failed records with issues; result=failed lists them sooner."
}

func (v *view) issueRange() (from, to int) {
	total := len(v.records[v.windowed].Issues)
	from = min(v.in.IssueOffset, total)
	if v.in.IssueLimit == nil {
		return from, total
	}
	return from, from + min(*v.in.IssueLimit, total-from)
}

func (v *view) addIssueWindow(out *TimelineEnvelope, row int) {
	from, to := v.issueRange()
	total := len(v.records[v.windowed].Issues)
	whole := v.in.IssueOffset == 0 && to == total
	out.IssueWindow = &IssueWindow{
		IssueTotal: total, IssueReturned: to - from, IssueOffset: v.in.IssueOffset, IssueLimit: v.in.IssueLimit,
		IssueComplete: whole, IssueTruncated: !whole,
	}
	out.Truncated = out.Truncated || !whole
	if to == total {
		return
	}
	// The next window starts its page at the record, so that no budget can push the record off it.
	next := v.in
	next.IssueOffset = to
	if !next.everyRow() {
		next.Offset, next.Limit = row, 1
	}
	action := tools.ActionFor(timelineTool, next)
	out.IssueNext = &NextIssues{IssueOffset: to, IssueLimit: *next.IssueLimit, ViewID: next.ViewID, Action: *action}
	if row == len(v.rows)-1 {
		out.Continuation = action
	}
}
