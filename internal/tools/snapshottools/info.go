// Package snapshottools has the tools that describe the evidence itself.
package snapshottools

import (
	"context"

	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
)

// All returns the tools.
func All() []tools.Tool {
	return []tools.Tool{tools.Define(tools.Spec{
		Name: "hlx_snapshot_info", Effects: tools.ReadsLocal,
		Description: "Says whether answers come from a snapshot and, if so, which builds, runs or checkout it holds, when it was " +
			"collected, what was still running and which gaps it declares. Call it first: evidence outside it is not_in_snapshot.",
	}, Info)}
}

// InfoInput pages each of the lists.
type InfoInput struct {
	Offset int `json:"offset" default:"0" min:"0" doc:"Rows of each list to skip"`
	Limit  int `json:"limit" default:"20" min:"1" max:"1000" doc:"Rows of each list"`
}

// InfoOutput has only Replaying and Note when calls are live.
type InfoOutput struct {
	Replaying bool `json:"replaying"`
	*manifest.Overview
	*Totals
	Next *tools.Action `json:"next,omitempty"`
	Note string        `json:"note,omitempty"`
}

// Totals count the rows of the lists, shown or not.
type Totals struct {
	BuildTotal    int            `json:"buildTotal"`
	RunTotal      int            `json:"runTotal"`
	HelixJobTotal int            `json:"helixJobTotal"`
	GapTotal      int            `json:"gapTotal"`
	GapsByCode    map[string]int `json:"gapsByCode"`
	RunningTotal  int            `json:"runningTotal"`

	BaselineRunTotal int `json:"baselineRunTotal,omitempty"`
	BaselineGapTotal int `json:"baselineGapTotal,omitempty"`
}

func (t *Totals) longest() int {
	return max(t.BuildTotal, t.RunTotal, t.HelixJobTotal, t.GapTotal, t.RunningTotal, t.BaselineRunTotal, t.BaselineGapTotal)
}

// Info is hlx_snapshot_info.
func Info(_ context.Context, env *tools.Env, in InfoInput) (InfoOutput, error) {
	if env.Snapshot == nil {
		return InfoOutput{Note: "No snapshot is open: answers come from the live providers, and nothing is " + string(providers.NotInSnapshot) + "."}, nil
	}
	page := *env.Snapshot
	totals := &Totals{
		BuildTotal: len(page.Builds), RunTotal: len(page.Runs) + len(page.OtherRuns), HelixJobTotal: len(page.HelixJobs), GapTotal: len(page.Gaps), RunningTotal: len(page.Running),
		GapsByCode: map[string]int{},
	}
	for _, gap := range page.Gaps {
		totals.GapsByCode[gap.Code]++
	}
	page.Builds, page.Runs, page.HelixJobs = window(page.Builds, in), window(page.Runs, in), window(page.HelixJobs, in)
	page.OtherRuns, page.Gaps, page.Running = window(page.OtherRuns, in), window(page.Gaps, in), window(page.Running, in)
	out := InfoOutput{Replaying: true, Overview: &page, Totals: totals}
	if page.BaselineHeld != nil {
		held := *page.BaselineHeld
		totals.BaselineRunTotal, totals.BaselineGapTotal = len(held.Runs), len(held.Gaps)
		held.Runs, held.Gaps = window(held.Runs, in), window(held.Gaps, in)
		page.BaselineHeld, out.Note = &held, "The runs of baselineHeld are held only as far as verdicts and ci_compare read them."
	}
	if totals.longest()-in.Limit > in.Offset {
		out.Next = tools.ActionFor("hlx_snapshot_info", InfoInput{Offset: in.Offset + in.Limit, Limit: in.Limit})
	}
	return out, nil
}

func window[T any](rows []T, in InfoInput) []T {
	rows = rows[min(in.Offset, len(rows)):]
	return rows[:min(in.Limit, len(rows))]
}
