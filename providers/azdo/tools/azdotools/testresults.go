package azdotools

import (
	"cmp"
	"context"

	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/azdo"
)

const subResultReaders = 8

// TestResultsInput is the input of azdo_test_results.
type TestResultsInput struct {
	BuildParam
	RunID    int64  `json:"runId" required:"true" min:"1"`
	Top      int    `json:"top" default:"200" min:"1" doc:"Most rows"`
	Outcomes string `json:"outcomes" doc:"Comma list of Failed (default), Passed, Aborted, Error, Timeout, NotExecuted..."`
}

// TestResultRow is one test.
type TestResultRow struct {
	ID                int64      `json:"id"`
	TestCaseTitle     tools.Null `json:"testCaseTitle"`
	Outcome           tools.Null `json:"outcome"`
	DurationInMs      *float64   `json:"durationInMs"`
	ErrorMessage      tools.Null `json:"errorMessage"`
	StackTrace        tools.Null `json:"stackTrace"`
	AutomatedTestName tools.Null `json:"automatedTestName"`
	// Comment names the job and work item of a test that Helix ran.
	Comment tools.Null `json:"comment,omitempty"`
	// SubResults are the failed ones, which AddSubResults fills in.
	SubResults []SubResultRow `json:"subResults,omitempty"`

	failedGroup bool
}

// SubResultRow is one data row or rerun of a test.
type SubResultRow struct {
	ID           int64      `json:"id"`
	DisplayName  tools.Null `json:"displayName"`
	Outcome      tools.Null `json:"outcome"`
	ErrorMessage tools.Null `json:"errorMessage"`
	StackTrace   tools.Null `json:"stackTrace"`
}

// TestResults handles azdo_test_results.
func TestResults(ctx context.Context, env *tools.Env, in TestResultsInput) (List[TestResultRow], error) {
	list, err := firstRows(ctx, env, in, in.Top, TestResultRows)
	if err != nil {
		return list, err
	}
	gaps, err := AddSubResults(ctx, env, in, list.Results)
	list.Merge(gaps)
	return list, err
}

// TestResultRows returns the whole list, whatever Top is. Sub-results cost a request each, so they are left to
// AddSubResults, for the rows that will be shown.
func TestResultRows(ctx context.Context, env *tools.Env, in TestResultsInput) (Rows[TestResultRow], error) {
	reader, buildErr := in.Reader(env)
	outcomes, outcomesErr := azdo.ParseOutcomes(in.Outcomes)
	rows := rowsOf(reader.TestResultsRef(in.RunID, outcomes), reader.TestResults(ctx, in.RunID, outcomes), testResultRow)
	return rows, cmp.Or(buildErr, outcomesErr)
}

// AddSubResults fills in the failed sub-results of the failed rows that have any, and returns those it could not read.
func AddSubResults(ctx context.Context, env *tools.Env, in TestResultsInput, rows []TestResultRow) (tools.Gaps, error) {
	var gaps tools.Gaps
	reader, err := in.Reader(env)
	if err != nil {
		return gaps, err
	}
	var groups []*TestResultRow
	for i := range rows {
		if rows[i].failedGroup {
			groups = append(groups, &rows[i])
		}
	}
	readings, err := providers.ReadEach(ctx, groups, subResultReaders, func(ctx context.Context, row *TestResultRow) ([]SubResultRow, error) {
		result, err := reader.TestResult(ctx, in.RunID, row.ID)
		return subResultRows(result), err
	})
	for i, reading := range readings {
		groups[i].SubResults = reading.Value
		gaps.Add(reading.Failure)
	}
	return gaps, err
}

func testResultRow(result azdo.TestResult) TestResultRow {
	return TestResultRow{
		ID: result.ID, TestCaseTitle: tools.Shown(result.TestCaseTitle), Outcome: tools.Shown(result.Outcome),
		DurationInMs: result.DurationInMs, ErrorMessage: tools.Shown(result.ErrorMessage), StackTrace: tools.Shown(result.StackTrace),
		AutomatedTestName: tools.Shown(result.AutomatedTestName), Comment: tools.Shown(result.Comment),
		failedGroup: result.HasSubResults() && azdo.FailureOutcomes().Has(result.Outcome),
	}
}

func subResultRows(result azdo.TestResult) []SubResultRow {
	var rows []SubResultRow
	for _, sub := range azdo.FailedSubResults(result.SubResults) {
		rows = append(rows, SubResultRow{
			ID: sub.ID, DisplayName: tools.Shown(sub.DisplayName), Outcome: tools.Shown(sub.Outcome),
			ErrorMessage: tools.Shown(sub.ErrorMessage), StackTrace: tools.Shown(sub.StackTrace),
		})
	}
	return rows
}
