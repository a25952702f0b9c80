package triagetools

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/hlx/hlx/internal/ci/history"
	"github.com/hlx/hlx/internal/ci/knownissues"
	"github.com/hlx/hlx/internal/ci/trend"
	"github.com/hlx/hlx/internal/ci/triage"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
)

// VerdictRow says whose a failure is, and on which runs that rests.
type VerdictRow struct {
	Kind   trend.Kind   `json:"kind"`
	Reason string       `json:"reason"`
	Runs   []WitnessRow `json:"runs"`
}

// WitnessRow is a run, by the name that the tools take, with what became of the failure in it.
type WitnessRow struct {
	Run     string `json:"run"`
	Number  string `json:"number"`
	Outcome string `json:"outcome"`
}

// judged is a finding with all that other runs say of it. past is nil if history could not be read.
type judged struct {
	triage.Finding
	verdict trend.Verdict
	past    *history.Past
}

// diagnose reads the run and those around it. If the last green run logs some of its errors too, it reads both again
// without those.
func (a *answer) diagnose(ctx context.Context, env *tools.Env, run providers.Key, rules *knownissues.Set) (others trend.Others, err error) {
	options, baseline := env.Triage(ctx), env.Baseline(ctx, a.in.Baseline)
	options.Rules = rules
	if a.Diagnosis, err = triage.Diagnose(ctx, run, options); err != nil {
		return others, err
	}
	if others, err = baseline.Read(ctx, trend.SummaryOf(a.Diagnosis)); err != nil {
		return others, err
	}
	if options.Green, err = baseline.Green(ctx, a.Diagnosis, others); options.Green == nil {
		return others, err
	}
	a.green, options.Progress = options.Green.Run, func(int64, int64) {}
	if a.Diagnosis, err = triage.Diagnose(ctx, run, options); err != nil {
		return others, err
	}
	return others, baseline.Discount(ctx, trend.SummaryOf(a.Diagnosis), others, options.Green)
}

// judge gives each finding its verdict, and puts first those that most need the reader.
func (a *answer) judge(others trend.Others) {
	c := trend.Case{Own: trend.SummaryOf(a.Diagnosis), Others: others}
	if c.Lack == trend.LackUnreadable {
		a.warnings = append(a.warnings, fmt.Sprintf("The runs of %s could not be listed: %s", c.Branch, c.Failure))
	}
	for _, past := range a.past.Failures {
		for _, run := range text.First(past.Retried, a.in.Baseline) {
			c.AddRetried(run.Neutral(), past.Signature)
		}
	}
	a.ruling = c.Rule()
	for i, f := range a.Findings {
		a.judged = append(a.judged, judged{Finding: f, verdict: a.ruling.Verdicts[i]})
		if a.Run.TargetBranch == "" {
			a.judged[i].verdict.OnBase = trend.Record{}
		}
		if i < len(a.past.Failures) {
			a.judged[i].past = &a.past.Failures[i]
		}
	}
	slices.SortStableFunc(a.judged, func(a, b judged) int {
		return cmp.Or(providers.TrueFirst(a.Current(), b.Current()), a.verdict.Kind.Rank()-b.verdict.Kind.Rank())
	})
}

var outcomeWords = map[trend.Showing]string{
	trend.Absent: "not run", trend.Presumed: "not seen", trend.Passed: "passed", trend.Flaked: "passed on retry", trend.Failed: "failed",
}

func (a *answer) verdictRow(d detail, v trend.Verdict) VerdictRow {
	row := VerdictRow{Kind: v.Kind, Reason: d.short(v.Reason), Runs: []WitnessRow{}}
	for _, w := range text.First(v.Runs, d.witnesses) {
		row.Runs = append(row.Runs, WitnessRow{Run: a.nameOf(w.Run), Number: d.short(w.Run.Number), Outcome: outcomeWords[w.Shows]})
	}
	return row
}
