package citools

import (
	"context"
	"maps"
	"slices"

	"github.com/hlx/hlx/internal/ci/trend"
	"github.com/hlx/hlx/providers"
)

// maxComparedTests bounds the results that are read of each run. A service lists them at a request for a thousand.
const maxComparedTests = 50_000

// results is the tests that ran, and whether each passed. It is whole if there are no others.
type results struct {
	passed  map[string]bool
	isWhole bool
}

func (c *comparison) compareTests(ctx context.Context) error {
	here, err := c.readResults(ctx, c.own)
	if err != nil {
		return err
	}
	there, err := c.readResults(ctx, c.other)
	if err != nil {
		return err
	}
	own, other := c.summaryOf(c.own, here), c.summaryOf(c.other, there)
	broke, failing := failedTests(own, other)
	fixed, _ := failedTests(other, own)
	c.out.Broke, c.out.Failing, c.out.Fixed = namesOf(broke), namesOf(failing), namesOf(fixed)
	switch {
	case !here.isWhole || !c.own.Run().Outcome.Ended():
		c.notes = append(c.notes, "Not all of this run's test results were read, so which tests vanished is not known.")
	case len(here.passed) == 0 && len(there.passed) > 0:
		c.out.Vanished.Count = len(there.passed)
		c.notes = append(c.notes, "This run has no test results at all.")
	default:
		maps.DeleteFunc(there.passed, func(test string, _ bool) bool {
			_, ran := here.passed[test]
			return ran
		})
		c.out.Vanished = namesOf(slices.Sorted(maps.Keys(there.passed)))
	}
	return nil
}

func (c *comparison) readResults(ctx context.Context, s side) (results, error) {
	passed := map[string]bool{}
	t := tally{reading: &reading{RunReader: s.RunReader}, env: c.env, in: TestsInput{All: true, Offset: maxComparedTests}}
	t.each = func(result providers.Result) {
		if !t.isFull() && (result.Outcome == providers.Passed || result.Outcome == providers.Failed) {
			passedSoFar, seen := passed[result.Name]
			passed[result.Name] = result.Outcome == providers.Passed && (passedSoFar || !seen)
		}
	}
	err := t.readSuites(ctx)
	if t.isFull() {
		t.gaps.Addf(providers.GapLimit, "only some %d test results of a run are compared", maxComparedTests)
	}
	c.addGaps(t.gaps)
	return results{passed, t.gaps.Complete()}, err
}

// summaryOf adds the tests that passed where trend.Summarise would, without reading the reports again.
func (c *comparison) summaryOf(s side, read results) trend.Summary {
	summary := trend.SummaryOf(s.diagnosis)
	if read.isWhole && !c.env.Providers.Lists(s.Run().Key) {
		names := slices.Collect(maps.Keys(read.passed))
		summary.Passed = trend.NewTestSet(slices.DeleteFunc(names, func(test string) bool { return !read.passed[test] })...)
	}
	return summary
}

// failedTests parts the tests that failed in one run by whether another shows them passing.
func failedTests(in, other trend.Summary) (passedThere, rest []string) {
	seen := map[string]bool{}
	for _, failure := range in.Failures {
		if failure.Test == "" || !failure.Current() || seen[failure.Test] {
			continue
		}
		seen[failure.Test] = true
		if showing := other.Shows(failure); showing == trend.Passed || showing == trend.Flaked {
			passedThere = append(passedThere, failure.Test)
		} else {
			rest = append(rest, failure.Test)
		}
	}
	return passedThere, rest
}
