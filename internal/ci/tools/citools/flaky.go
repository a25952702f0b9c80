package citools

import (
	"context"
	"math"
	"slices"

	"github.com/hlx/hlx/internal/ci/trend"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
)

// maxProofs bounds the runs that one row names.
const maxProofs = 2

// FlakyOutput is the result of ci_flaky.
type FlakyOutput struct {
	Basis Basis `json:"basis"`
	// Total counts the rows on all pages.
	Total int        `json:"total"`
	Flaky []FlakyRow `json:"flaky"`
	Ending
}

// FlakyRow is a test or, if Test is empty, a job.
type FlakyRow struct {
	Test      string `json:"test,omitempty"`
	Job       string `json:"job,omitempty"`
	Signature string `json:"signature"`
	Message   string `json:"message"`
	// Seconds is the time of the attempts at jobs that it failed, where that is known.
	Seconds  int64 `json:"seconds,omitempty"`
	Failures int   `json:"failures"`
	// Runs counts those that exercised it. It and Rate need a whole list of the runs.
	Runs          int     `json:"runs,omitempty"`
	Rate          float64 `json:"rate,omitempty"`
	RetriesPassed int     `json:"retriesPassed"`
	// Proofs has the newest.
	Proofs []Proof `json:"proofs"`
	// OtherFailures counts the runs in which it failed in a way that is not known to be flaky, and LastOther is the newest.
	OtherFailures int     `json:"otherFailures,omitempty"`
	LastOther     *RunRef `json:"lastOther,omitempty"`
}

// Proof is a run that failed, and another that passed on the same code. Without Passed, its own retry passed.
type Proof struct {
	Failed *RunRef `json:"failed"`
	Passed *RunRef `json:"passed,omitempty"`
}

// Flaky handles ci_flaky. It reads every branch if it can, since most retries are those of pull requests.
func Flaky(ctx context.Context, env *tools.Env, in PipelineInput) (FlakyOutput, error) {
	p, err := in.list(ctx, env, slices.Concat([]string{""}, providers.UsualBranches())...)
	if err != nil {
		return FlakyOutput{}, err
	}
	p.checkWhole()
	summaries, err := p.summarise(ctx)
	if err != nil {
		return FlakyOutput{}, err
	}
	items := trend.FlakyIn(summaries)
	rows := text.Map(page(items, in.Offset, maxRows), p.flakyRow)
	return fit(len(rows), func(n int) FlakyOutput {
		return FlakyOutput{Basis: p.basis(), Total: len(items), Flaky: rows[:n], Ending: p.ending(flakyTool, in, n, len(items))}
	}), nil
}

func (p *pipelineRuns) flakyRow(item trend.FlakyItem) FlakyRow {
	row := FlakyRow{
		Test: name(item.Test), Job: name(item.Job), Signature: item.Failure.Signature, Message: oneLine(item.Failure.Message, maxSaidRunes),
		Seconds: int64(item.Cost.Seconds()), Failures: item.Failures, OtherFailures: len(item.Others),
	}
	if p.isWhole {
		row.Runs, row.Rate = item.Runs, math.Round(1000*float64(item.Failures)/float64(item.Runs))/1000
	}
	for i, proof := range item.Proofs {
		if proof.Passed == nil {
			row.RetriesPassed++
		}
		if i < maxProofs {
			row.Proofs = append(row.Proofs, Proof{Failed: p.ref(&proof.Failed), Passed: p.ref(proof.Passed)})
		}
	}
	if len(item.Others) > 0 {
		row.LastOther = p.ref(&item.Others[0])
	}
	return row
}
