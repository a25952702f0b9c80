package azdo

import (
	"context"
	"slices"
	"strings"

	"github.com/hlx/hlx/providers"
)

// maxPassesRead bounds the passed results of one test run that are looked through for those that needed a rerun. The
// service cannot list them by themselves.
const maxPassesRead = 10_000

// PassedOnRerun reports a result whose failed tries are among its sub-results.
func (r TestResult) PassedOnRerun() bool {
	return strings.EqualFold(r.Outcome, "Passed") && strings.EqualFold(r.ResultGroupType, "rerun")
}

// passedOnRerun counts such results. They are part of PassedTests.
func (r TestRun) passedOnRerun() (count int) {
	for _, statistic := range r.RunStatistics {
		if strings.EqualFold(statistic.Outcome, "Passed") && strings.EqualFold(statistic.ResultMetadata, "rerun") {
			count += int(statistic.Count)
		}
	}
	return count
}

// rerunPasses returns the results that passed on rerun, as far as they can be had. They failed nothing, so it is for the
// caller to say that some are missing.
func (r *runReader) rerunPasses(ctx context.Context, run TestRun) (found []TestResult, _ error) {
	wanted, read := min(run.passedOnRerun(), maxDetailsPerRun), 0
	if wanted <= 0 {
		return nil, nil
	}
	for result, err := range r.reader.TestResults(ctx, run.ID, Outcomes{"Passed"}) {
		if err != nil && providers.AsError(err) == nil {
			return nil, err
		}
		if err == nil && result.PassedOnRerun() {
			found = append(found, result)
		}
		if read++; err != nil || len(found) == wanted || read == maxPassesRead {
			break
		}
	}
	return found, nil
}

// withoutRerunPasses drops the rows of a failed test that passed in the end, with their failed tries.
func withoutRerunPasses(rows []SubResult) []SubResult {
	rows = slices.DeleteFunc(slices.Clone(rows), func(row SubResult) bool { return strings.EqualFold(row.Outcome, "Passed") })
	for i := range rows {
		rows[i].SubResults = withoutRerunPasses(rows[i].SubResults)
	}
	return rows
}
