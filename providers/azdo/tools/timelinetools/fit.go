package timelinetools

import (
	"context"
	"fmt"
	"io"
	"sort"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/internal/tools/delivery"
)

// minRowBytes is less than any row takes of a budget, so it bounds how many are worth projecting.
const minRowBytes = 200

// fit cuts the requested page to the budget, first by rows and then by previews. When every row was asked for,
// nothing is cut.
func (v *view) fit() (TimelineOutput, bool) {
	records, previews := v.requestedRows(), v.requestedPreviews()
	rows := v.project(text.First(records, v.budget.Effective/minRowBytes), previews)
	if whole := v.inline(rows, previews); len(rows) == len(records) && v.budget.Fits(whole) {
		return whole, true
	}
	if v.in.All || len(rows) == 0 {
		return TimelineOutput{}, false
	}
	count := sort.Search(len(rows), func(last int) bool { return !v.budget.Fits(v.inline(rows[:last+1], previews)) })
	if count > 0 {
		return v.inline(rows[:count], previews), true
	}
	for v.in.Projection == projectionTriage && previews != previews.halved() {
		previews = previews.halved()
		if shrunk := v.inline(v.project(records[:1], previews), previews); v.budget.Fits(shrunk) {
			return shrunk, true
		}
	}
	return TimelineOutput{}, false
}

func (v *view) inline(rows []Row, previews previewSize) TimelineOutput {
	out := v.page(rows, previews)
	if v.in.Projection == projectionSummary {
		return out
	}
	if out.EarlierAttempts = abridge(out.EarlierAttempts); len(out.EarlierAttempts) < out.EarlierAttemptTotal {
		out.Note = text.Join(" ", out.Note, "projection=summary lists every earlier attempt.")
	}
	return out
}

// deliver writes the requested page to an evidence file, and answers with the way to it.
func (v *view) deliver(ctx context.Context, env *tools.Env) (TimelineOutput, error) {
	page := v.requestedPage()
	receipt, err := env.Delivery.Publish(ctx, delivery.Payload{
		Write:     func(w io.Writer) error { return tools.Encode(w, page, "") },
		MediaType: "application/json", Complete: page.Complete,
		SourceFingerprint: page.ViewID, BackingKey: v.timeline.entry.Key, CapturedAt: env.Clock(),
	})
	if err != nil {
		return TimelineOutput{}, fmt.Errorf("keep the timeline answer as a file: %w", err)
	}

	// Without its rows this response is never complete. Its receipt says whether the file is.
	out := TimelineOutput{TimelineEnvelope: page.TimelineEnvelope, Records: []Row{}}
	out.Delivery, out.Returned, out.Complete, out.Truncated, out.TotalRecords = &receipt, 0, false, true, page.Total
	out.Continuation = tools.ActionFor("hlx_read_evidence", struct {
		EvidenceID string `json:"evidenceId"`
	}{receipt.EvidenceID})
	inFile := fmt.Sprintf("The answer, with %d rows, is in the evidence file; call continuation%s.", page.Returned, receipt.OrPath("read delivery.localPath"))
	out.Note, out.EarlierAttempts = text.Join(" ", inFile, page.Note), abridge(page.EarlierAttempts)
	if !v.budget.Fits(out) {
		out.Note, out.EarlierAttempts, out.IssueNext = inFile, nil, nil
		out.Counts.Complete, out.Counts.ByTypeResult = false, []Count{}
	}
	return out, nil
}
