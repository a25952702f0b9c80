package providers

import (
	"context"
	"slices"
	"time"
)

// Tested is a RunReader that has more test results than those that Suites lists to explain a failure.
type Tested interface {
	// AllSuites lists every suite of the run, whatever passed. One whose rows the provider lists has Rows, not Failed.
	AllSuites(ctx context.Context, gaps *Gaps) ([]Suite, error)
}

// Rows are the results that a provider lists for one suite.
type Rows struct {
	// Total and Passed are the provider's own counts. Flaky is the part of Passed that failed first.
	Total, Passed, Flaky int
	// Each streams the failures, or with failed false the other results. It stops when visit returns false.
	Each func(ctx context.Context, failed bool, visit func(Result) bool) error
}

// Result is a test with its outcome, which is Passed, Failed or Skipped.
type Result struct {
	Test
	Outcome Outcome
	// Took is 0 if it is not known.
	Took time.Duration
}

// SuitesOf makes a suite of each archive. They come oldest first, and only a retry uploads a name again.
func SuitesOf(archives []Archive) (suites []Suite) {
	for i, archive := range archives {
		again := slices.ContainsFunc(archives[i+1:], func(later Archive) bool { return later.Name == archive.Name })
		suites = append(suites, Suite{Name: archive.Name, Archive: &archive, Superseded: again})
	}
	return suites
}
