package azdo

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hlx/hlx/providers"
)

// eachFailure visits a test run's failed results, each once. An imported snapshot may lack their list and hold lists
// of other outcomes, usually Failed alone. Those are read instead, and the miss names the outcomes that they leave open.
func (r *runReader) eachFailure(ctx context.Context, runID int64, visit func(TestResult) error) error {
	seen, open := map[int64]bool{}, FailureOutcomes()
	read := func(outcomes Outcomes) error {
		for result, err := range r.reader.TestResults(ctx, runID, outcomes) {
			if err == nil && !seen[result.ID] && open.Has(result.Outcome) {
				seen[result.ID], err = true, visit(result)
			}
			if err != nil {
				return err
			}
		}
		open = slices.DeleteFunc(open, outcomes.Has)
		return nil
	}
	miss := read(FailureOutcomes())
	if !providers.IsKind(miss, providers.NotInSnapshot) {
		return miss
	}
	held, err := r.heldOutcomes(ctx, runID)
	if err != nil {
		return err
	}
	for _, outcomes := range held {
		// A list that cannot be read to its end leaves its outcomes open.
		if err := read(outcomes); err != nil && providers.AsError(err) == nil {
			return err
		}
	}
	if len(open) == 0 {
		return nil
	}
	failure := *providers.AsError(miss)
	failure.Message = fmt.Sprintf("tests with the outcomes %s may be missing: %s", strings.Join(open, ", "), failure.Message)
	return &failure
}

// heldOutcomes names the lists of a run's results that are held and can have a failure.
func (r *runReader) heldOutcomes(ctx context.Context, runID int64) (held []Outcomes, _ error) {
	if r.catalog == nil {
		return nil, nil
	}
	list := r.reader.TestResultsRef(runID, FailureOutcomes()).Key().Segments()
	// A list's key ends in {outcomes}/pages/{page}.
	prefix := providers.NewKey(list[:len(list)-3]...)
	err := providers.EachHeld(ctx, r.catalog, prefix, []*providers.Class{ClassTestResults}, func(ref providers.Ref) error {
		if outcomes, _ := ParseOutcomes(ref.Outcomes); ref.Page == 0 && slices.ContainsFunc(outcomes, FailureOutcomes().Has) {
			held = append(held, outcomes)
		}
		return nil
	})
	return held, err
}
