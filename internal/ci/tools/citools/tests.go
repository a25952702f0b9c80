package citools

import (
	"context"
	"fmt"

	"github.com/hlx/hlx/internal/storage/store"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/text/logtext"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
)

const (
	briefRunes = 200
	fullRunes  = 1500
)

// TestsInput is the input of ci_tests.
type TestsInput struct {
	RunParam
	Name   string `json:"name" alias:"test,pattern" doc:"Only names with this text; adds stacks"`
	All    bool   `json:"all" doc:"List passed tests too"`
	Offset int    `json:"offset" min:"0"`
}

// TestsOutput is the result of ci_tests.
type TestsOutput struct {
	Run RunRow `json:"run"`
	Counts
	Tests []TestRow `json:"tests"`
	Ending
}

// Counts are of all the results that were read, whatever is listed. Other is those that were skipped or have no verdict.
type Counts struct {
	Failed int `json:"failed"`
	Passed int `json:"passed"`
	Other  int `json:"other"`
	// PassedOnRetry is the part of Passed that failed first.
	PassedOnRetry int `json:"passedOnRetry,omitempty"`
}

// TestRow is one result.
type TestRow struct {
	Name    string  `json:"name"`
	Suite   string  `json:"suite"`
	Result  string  `json:"result"`
	Seconds float64 `json:"seconds,omitempty"`
	Message string  `json:"message,omitempty"`
	Stack   string  `json:"stack,omitempty"`
	// PassedOnRetry marks a test that failed first. Its text, if it has any, is of that failure.
	PassedOnRetry bool `json:"passedOnRetry,omitempty"`
}

// Tests handles ci_tests.
func Tests(ctx context.Context, env *tools.Env, in TestsInput) (TestsOutput, error) {
	ctx, watch := store.WatchDamage(ctx)
	r, err := in.open(ctx, env)
	if err != nil {
		return TestsOutput{}, err
	}
	r.noteIfRunning()
	t := tally{reading: r, env: env, in: in, rows: []TestRow{}}
	if err := t.readSuites(ctx); err != nil {
		return TestsOutput{}, err
	}
	r.gaps.LeadWith(watch.Found())
	if in.Offset > 0 && in.Offset >= t.matches && len(r.gaps) == 0 {
		return TestsOutput{}, fmt.Errorf("offset %d is past the end: there are %d rows", in.Offset, t.matches)
	}
	return fit(len(t.rows), func(n int) TestsOutput {
		out := TestsOutput{Run: r.row, Counts: t.Counts, Tests: t.rows[:n], Ending: r.ending()}
		if next := in; in.Offset+n < t.matches {
			next.Run, next.Offset = r.row.Run, in.Offset+n
			out.Next = tools.ActionFor(testsTool, next)
		}
		return out
	}), nil
}

// tally counts results as they stream by, and keeps those of one page.
type tally struct {
	*reading
	env *tools.Env
	in  TestsInput
	Counts
	// matches counts the rows of all pages, as far as they were read.
	matches int
	rows    []TestRow
	// each, if set, takes the results in place of the page. Offset then says about how many are read.
	each func(providers.Result)
}

// isFull reports that the page has its rows, and that one is known to follow.
func (t *tally) isFull() bool { return t.matches-t.in.Offset > maxRows }

func (t *tally) count(result providers.Result) {
	switch result.Outcome {
	case providers.Failed:
		t.Failed++
	case providers.Passed:
		t.Passed++
		if result.Flaky {
			t.PassedOnRetry++
		}
	default:
		t.Other++
	}
}

// offer lists a result, if it was asked for and is on the page.
func (t *tally) offer(suite string, result providers.Result) {
	if t.each != nil {
		t.matches++
		t.each(result)
		return
	}
	if result.Outcome != providers.Failed && !t.in.All || !text.ContainsFold(result.Name, t.in.Name) {
		return
	}
	if t.matches++; t.matches <= t.in.Offset || t.isFull() {
		return
	}
	row := TestRow{
		Name: name(result.Name), Suite: name(suite), Result: resultOf(result.Outcome), PassedOnRetry: result.Flaky,
		Seconds: float64(result.Took.Milliseconds()) / 1000, Message: oneLine(result.Message, briefRunes),
	}
	if t.in.Name != "" {
		row.Message = tools.Clipped(logtext.Clean(result.Message), fullRunes)
		row.Stack = tools.Clipped(logtext.Clean(result.Stack), fullRunes)
	}
	t.rows = append(t.rows, row)
}
