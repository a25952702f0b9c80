package collect

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/azdo"
	"github.com/hlx/hlx/providers/helix"
)

const (
	phaseTestRuns = "azdo_tests"
	phaseTests    = "azdo.tests"
)

// testRun is a run and what its results showed.
type testRun struct {
	azdo.TestRun
	// rows counts the results that were fetched, wanted those of them that call for more, and allotted those of
	// the wanted that the thresholds have room for.
	rows, wanted, allotted int64
	mentions               []helix.Mention
	// fetched closes once rows, wanted and mentions are known.
	fetched chan struct{}
}

// collectTests goes through the runs in order, so that a threshold falls on the same results every time. It starts on
// a run's details while the results of later ones are still on their way.
func (w *walker) collectTests(ctx context.Context) {
	if w.TestScope == providers.ScopeNone {
		return
	}
	runs := w.listTestRuns(ctx)
	detailed := make(chan *testRun, len(runs))
	defer close(detailed)
	w.Go("", func() { w.collectResultDetails(ctx, detailed) })
	w.Allot(func(left *providers.Allowance) {
		room := w.roomForDetails(left)
		for _, run := range runs {
			<-run.fetched
			if left.Results <= 0 {
				w.giveBack(run)
				continue
			}
			run.allotted = min(run.wanted, room)
			room -= run.allotted
			left.Results, left.Attachments = left.Results-run.rows, left.Attachments-run.allotted
			w.testRuns = append(w.testRuns, run)
			w.followMentions(ctx, run.mentions)
			w.noteUnlistedAttachments(run, run.wanted-run.allotted)
			detailed <- run
		}
	})
}

// giveBack undoes a run that starts past a set's threshold. How many results those before it have is known only once
// they are fetched.
func (w *walker) giveBack(run *testRun) {
	s := w.resultsStep(run, w.outcomes())
	w.Retract(s.ID)
	s.ID = fmt.Sprintf("azdo.test-results-limit:%d", run.ID)
	w.Skip(s, providers.SkipTestResultLimit, fmt.Sprintf(
		"the results of run %d were left out: the set has reached --max-set-test-results", run.ID))
}

// listTestRuns returns the runs in id order. It starts on each one's results as soon as the list shows it.
func (w *walker) listTestRuns(ctx context.Context) (runs []*testRun) {
	// A page of results takes memory, so no more are read than can be in flight.
	byID, reading := map[int64]*testRun{}, make(chan struct{}, w.MaxConcurrency)
	s := providers.Step{ID: "azdo.test-runs", Phase: phaseTestRuns, Ref: azdo.ClassTestRuns.Of(w.ref.IDs())}
	list := func(s providers.Source) iter.Seq2[azdo.TestRun, error] { return w.reader(s).TestRuns(ctx) }
	providers.FetchRows(ctx, w, s, list, func(listed azdo.TestRun) {
		if byID[listed.ID] != nil {
			return
		}
		run := &testRun{TestRun: listed, fetched: make(chan struct{})}
		byID[run.ID] = run
		w.Go("", func() {
			defer close(run.fetched)
			reading <- struct{}{}
			defer func() { <-reading }()
			if !w.ResultsSpent() {
				w.fetchResults(ctx, run)
			}
		})
	})
	for _, id := range slices.Sorted(maps.Keys(byID)) {
		runs = append(runs, byID[id])
	}
	return runs
}

// outcomes returns those of the results that the test scope takes.
func (w *walker) outcomes() azdo.Outcomes {
	if w.TestScope == providers.ScopeAll {
		return azdo.AllOutcomes()
	}
	return azdo.FailureOutcomes()
}

func (w *walker) resultsStep(run *testRun, outcomes azdo.Outcomes) providers.Step {
	name := "Failed"
	if !azdo.FailureOutcomes().Covers(outcomes) {
		name = outcomes.String()
	}
	return w.testStep(run, fmt.Sprintf("azdo.test-results:%d:%s", run.ID, name), w.ref.TestResultsRef(run.ID, outcomes))
}

// testStep ties even a run's attachment lists, whose keys name no build, to the build's epoch.
func (w *walker) testStep(run *testRun, id string, ref providers.Ref) providers.Step {
	owner := azdo.ClassBuild.Of(w.ref.IDs()).Key()
	return providers.Step{ID: id, Phase: phaseTests, Ref: ref, Owner: owner, Settled: !run.Running()}
}

// fetchResults asks every run, since no counter of a run tells reliably that nothing failed.
func (w *walker) fetchResults(ctx context.Context, run *testRun) {
	list := func(s providers.Step, outcomes azdo.Outcomes, visit func(azdo.TestResult)) {
		providers.FetchRows(ctx, w, s, func(s providers.Source) iter.Seq2[azdo.TestResult, error] {
			return w.reader(s).TestResults(ctx, run.ID, outcomes)
		}, visit)
	}
	whole := w.resultsStep(run, w.outcomes())
	list(whole, w.outcomes(), func(result azdo.TestResult) {
		run.rows++
		if w.wantsAttachments(result) || wantsSubResults(result) {
			run.wanted++
		}
		if !azdo.FailureOutcomes().Has(result.Outcome) {
			return
		}
		if mention, ok := helix.MentionInComment(result.Comment); ok {
			mention.Failed = true
			if !slices.Contains(run.mentions, mention) {
				run.mentions = append(run.mentions, mention)
			}
		}
	})
	if w.TestScope == providers.ScopeAll {
		// The failures are kept apart as well, so that asking for them need not read every row.
		failures := w.resultsStep(run, azdo.FailureOutcomes())
		failures.ID, failures.Parent = fmt.Sprintf("azdo.test-results-derived:%d:Failed", run.ID), whole.ID
		list(failures, azdo.FailureOutcomes(), func(azdo.TestResult) {})
	}
}
