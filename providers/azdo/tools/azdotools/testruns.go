package azdotools

import (
	"context"

	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/azdo"
)

// TestRunsInput is the input of azdo_test_runs.
type TestRunsInput struct {
	BuildParam
	Top int `json:"top" default:"50" min:"1" doc:"Most rows"`
}

// TestRunRow is one test run.
type TestRunRow struct {
	ID                 int64                    `json:"id"`
	Name               tools.Null               `json:"name"`
	State              tools.Null               `json:"state"`
	TotalTests         int64                    `json:"totalTests"`
	PassedTests        int64                    `json:"passedTests"`
	UnanalyzedTests    int64                    `json:"unanalyzedTests"`
	FailedTests        int64                    `json:"failedTests"`
	IncompleteTests    int64                    `json:"incompleteTests"`
	NotApplicableTests int64                    `json:"notApplicableTests"`
	StartedDate        providers.Time           `json:"startedDate"`
	CompletedDate      providers.Time           `json:"completedDate"`
	BuildConfiguration *azdo.BuildConfiguration `json:"buildConfiguration"`
}

// TestRuns handles azdo_test_runs.
func TestRuns(ctx context.Context, env *tools.Env, in TestRunsInput) (List[TestRunRow], error) {
	return firstRows(ctx, env, in, in.Top, TestRunRows)
}

// TestRunRows returns the whole list, whatever Top is.
func TestRunRows(ctx context.Context, env *tools.Env, in TestRunsInput) (Rows[TestRunRow], error) {
	reader, err := in.Reader(env)
	return rowsOf(azdo.ClassTestRuns.Of(reader.IDs()), reader.TestRuns(ctx), testRunRow), err
}

func testRunRow(run azdo.TestRun) TestRunRow {
	return TestRunRow{
		ID: run.ID, Name: tools.Shown(run.Name), State: tools.Shown(run.State),
		TotalTests: run.TotalTests, PassedTests: run.PassedTests, UnanalyzedTests: run.UnanalyzedTests, FailedTests: failedTests(run),
		IncompleteTests: run.IncompleteTests, NotApplicableTests: run.NotApplicableTests,
		StartedDate: run.StartedDate, CompletedDate: run.CompletedDate, BuildConfiguration: run.BuildConfiguration,
	}
}

// failedTests prefers the statistics, because the count of unanalysed tests can be 0 in a run with failures.
func failedTests(run azdo.TestRun) int64 {
	if len(run.RunStatistics) == 0 {
		return run.UnanalyzedTests
	}
	var failed int64
	for _, statistic := range run.RunStatistics {
		if azdo.FailureOutcomes().Has(statistic.Outcome) {
			failed += statistic.Count
		}
	}
	return failed
}
