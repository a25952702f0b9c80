package collect

import (
	"context"
	"fmt"
	"math"

	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/azdo"
)

var diagnosticOutcomes = azdo.Outcomes{"Failed", "Error", "Timeout", "Aborted", "Inconclusive", "Blocked", "Warning"}

func (w *walker) wantsAttachments(result azdo.TestResult) bool {
	scope := w.options.TestAttachmentScope
	return scope == providers.ScopeAll || scope == scopeDiagnostic && diagnosticOutcomes.Has(result.Outcome)
}

// wantsSubResults picks the failures, and the tests that passed on rerun, whose messages may be only on their sub-results.
func wantsSubResults(result azdo.TestResult) bool {
	return result.HasSubResults() && azdo.FailureOutcomes().Has(result.Outcome) || result.PassedOnRerun()
}

// roomForDetails returns how many of the build's results may have their details taken.
func (w *walker) roomForDetails(left *providers.Allowance) int64 {
	if w.AllowLarge || w.options.TestAttachmentScope == providers.ScopeAll {
		return math.MaxInt64
	}
	return min(w.options.MaxTestAttachments, left.Attachments)
}

// collectResultDetails takes attachment lists and sub-results.
func (w *walker) collectResultDetails(ctx context.Context, runs <-chan *testRun) {
	workers := w.NewWorkers()
	defer workers.Wait()
	for run := range runs {
		left := run.allotted
		if left == 0 {
			continue
		}
		// A failure here is that of the list's own attempt, which has reported it.
		for result, err := range w.reader(w.Held).TestResults(ctx, run.ID, w.outcomes()) {
			if err != nil || left == 0 {
				break
			}
			if w.wantsAttachments(result) || wantsSubResults(result) {
				left--
				workers.Start(func() { w.fetchResultDetails(ctx, run, result) })
			}
		}
	}
}

func (w *walker) noteUnlistedAttachments(run *testRun, pastCap int64) {
	ids := w.ref.IDs()
	ids.RunID = run.ID
	s := providers.Step{Phase: phaseTests, Ref: azdo.ClassAttachments.Of(ids)}
	if pastCap > 0 {
		s.ID = fmt.Sprintf("azdo.test-attachment-limit:%d", run.ID)
		w.Skip(s, providers.SkipTestAttachmentLimit, fmt.Sprintf(
			"the attachments and sub-results of %d results of run %d were not listed: the threshold of attachment lists was reached", pastCap, run.ID))
	}
	if excluded := run.rows - run.wanted; excluded > 0 {
		s.ID, s.Optional = fmt.Sprintf("azdo.test-attachment-exclusions:%d", run.ID), true
		w.Skip(s, providers.SkipPolicyExcluded, fmt.Sprintf(
			"--test-attachment-scope %s leaves out %d results of run %d", w.options.TestAttachmentScope, excluded, run.ID))
	}
}

func (w *walker) fetchResultDetails(ctx context.Context, run *testRun, result azdo.TestResult) {
	ids := w.ref.IDs()
	ids.RunID, ids.ResultID = run.ID, result.ID
	var failed []azdo.SubResult
	if wantsSubResults(result) {
		failed = w.fetchFailedSubResults(ctx, run, ids)
	}
	if !w.wantsAttachments(result) {
		return
	}
	w.fetchAttachmentList(ctx, run, ids, true)
	for _, sub := range failed {
		ids.SubResultID = sub.ID
		w.fetchAttachmentList(ctx, run, ids, true)
	}
}

func (w *walker) fetchFailedSubResults(ctx context.Context, run *testRun, ids providers.Resource) []azdo.SubResult {
	s := w.testStep(run, fmt.Sprintf("azdo.test-result:%d:%d", run.ID, ids.ResultID), azdo.ClassTestResult.Of(ids))
	s.MayBeAbsent = true
	read := func(source providers.Source) (azdo.TestResult, error) {
		return w.reader(source).TestResult(ctx, run.ID, ids.ResultID)
	}
	w.Once(s.ID, func() { providers.FetchValue(ctx, w, s, read) })
	result, _ := read(w.Held)
	return azdo.FailedSubResults(result.SubResults)
}

// fetchAttachmentList lists the attachments of the run, result or sub-result that ids name.
func (w *walker) fetchAttachmentList(ctx context.Context, run *testRun, ids providers.Resource, optional bool) {
	s := w.testStep(run, fmt.Sprintf("azdo.test-attachments:%d:%d", run.ID, ids.ResultID), azdo.ClassAttachments.Of(ids))
	s.Optional = optional
	if ids.SubResultID != 0 {
		s.ID += fmt.Sprintf(":%d", ids.SubResultID)
	}
	w.Once(s.ID, func() {
		providers.FetchList(ctx, w, s, func(source providers.Source) ([]azdo.Attachment, error) { return azdo.Attachments(ctx, source, ids) })
	})
	if !optional {
		w.Require(s.ID)
	}
}
