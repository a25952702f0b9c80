package azdo

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/providers"
)

var errEnough = errors.New("the caller has enough")

// AllSuites implements providers.Tested, with the test runs and the artifacts whose names promise test reports.
func (r *runReader) AllSuites(ctx context.Context, gaps *providers.Gaps) (suites []providers.Suite, _ error) {
	runs, err := r.testRuns(ctx, gaps)
	if err != nil {
		return nil, err
	}
	for _, run := range runs {
		rows := providers.Rows{Total: int(run.TotalTests), Passed: int(run.PassedTests), Flaky: run.passedOnRerun(), Each: r.resultsOf(run)}
		suites = append(suites, providers.Suite{Name: run.Name, Rows: &rows, Superseded: slices.ContainsFunc(runs, run.isRepeatedBy)})
	}
	artifacts, err := r.reader.Artifacts(ctx)
	var reports []providers.Archive
	for _, artifact := range slices.SortedFunc(slices.Values(artifacts), func(a, b Artifact) int { return cmp.Compare(a.ID, b.ID) }) {
		if reportArtifact().MatchString(artifact.Name) {
			reports = append(reports, r.reader.Archive(artifact))
		}
	}
	return append(suites, providers.SuitesOf(reports)...), gaps.Absorb(err)
}

func (r *runReader) resultsOf(run TestRun) func(context.Context, bool, func(providers.Result) bool) error {
	return func(ctx context.Context, failed bool, visit func(providers.Result) bool) error {
		if !failed {
			return r.eachOther(ctx, run, visit)
		}
		details := 0
		err := r.eachFailure(ctx, run.ID, func(result TestResult) (err error) {
			if result, err = r.withDetails(ctx, run, result, &details); err == nil && !visit(neutralResult(result)) {
				return errEnough
			}
			return err
		})
		if errors.Is(err, errEnough) {
			return nil
		}
		return err
	}
}

func (r *runReader) eachOther(ctx context.Context, run TestRun, visit func(providers.Result) bool) error {
	for result, err := range r.reader.TestResults(ctx, run.ID, AllOutcomes()) {
		if err != nil || !FailureOutcomes().Has(result.Outcome) && !visit(neutralResult(result)) {
			return err
		}
	}
	return nil
}

// testRuns lists the build's test runs by id, each once.
func (r *runReader) testRuns(ctx context.Context, gaps *providers.Gaps) ([]TestRun, error) {
	runs, err := providers.All(r.reader.TestRuns(ctx))
	text.Sort(runs, func(a, b TestRun) int { return cmp.Compare(a.ID, b.ID) })
	return slices.CompactFunc(runs, func(a, b TestRun) bool { return a.ID == b.ID }), gaps.Absorb(err)
}

// withDetails gives a result that has no message that of its first failed sub-result. read counts those of the run.
func (r *runReader) withDetails(ctx context.Context, run TestRun, result TestResult, read *int) (TestResult, error) {
	if !result.HasSubResults() || result.ErrorMessage != "" || *read == maxDetailsPerRun {
		return result, nil
	}
	*read++
	// The test is known to have failed even if its details are not to be had.
	whole, err := r.reader.TestResult(ctx, run.ID, result.ID)
	if providers.Optional(err) != nil {
		return result, err
	}
	for _, sub := range slices.Backward(FailedSubResults(withoutRerunPasses(whole.SubResults))) {
		if sub.ErrorMessage != "" {
			result.ErrorMessage, result.StackTrace = sub.ErrorMessage, sub.StackTrace
		}
	}
	return result, nil
}

func neutralResult(from TestResult) providers.Result {
	name := cmp.Or(from.AutomatedTestName, from.TestCaseTitle)
	result := providers.Result{
		Test:    providers.Test{Name: name, Message: from.ErrorMessage, Stack: from.StackTrace, Flaky: from.PassedOnRerun()},
		Outcome: providers.Skipped, Took: time.Duration(*cmp.Or(from.DurationInMs, new(0.0)) * float64(time.Millisecond)),
	}
	switch {
	case strings.EqualFold(from.Outcome, "Passed"):
		result.Outcome = providers.Passed
	case FailureOutcomes().Has(from.Outcome):
		result.Outcome, result.Message = providers.Failed, cmp.Or(result.Message, "The outcome is "+from.Outcome+".")
	}
	return result
}
