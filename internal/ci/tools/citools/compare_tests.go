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
	own, other := c.testedOf(c.own, here), c.testedOf(c.other, there)
	failed, hadFailed := own.failedAgainst(other), other.failedAgainst(own)
	c.out.Broke, c.out.BrokeOrNew, c.out.Failing = namesOf(failed.passed), namesOf(failed.jobPassed), namesOf(failed.rest)
	c.out.Fixed, c.out.FixedOrGone = namesOf(hadFailed.passed), namesOf(hadFailed.jobPassed)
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

// tested is a run with the tests that its results name.
type tested struct {
	trend.Summary
	ran, passed trend.TestSet
	isWhole     bool
}

// testedOf gives the summary the tests that passed where trend.Summarise would, without reading the reports again.
func (c *comparison) testedOf(s side, read results) tested {
	names := slices.Collect(maps.Keys(read.passed))
	t := tested{Summary: trend.SummaryOf(s.diagnosis), ran: trend.NewTestSet(names...), isWhole: read.isWhole}
	t.passed = trend.NewTestSet(slices.DeleteFunc(names, func(test string) bool { return !read.passed[test] })...)
	if read.isWhole && !c.env.Providers.Lists(s.Run().Key) {
		t.Passed = t.passed
	}
	return t
}

// failedTests is those of one run, by what another shows: that they passed, that only their job did, or neither.
type failedTests struct{ passed, jobPassed, rest []string }

func (t tested) failedAgainst(other tested) (tests failedTests) {
	seen := map[string]bool{}
	for _, failure := range t.Failures {
		test := failure.Test
		if test == "" || !failure.Current() || seen[test] {
			continue
		}
		seen[test] = true
		// A name that only a log gives may be spelled otherwise in the results.
		isAbsent := other.isWhole && len(other.ran) > 0 && t.ran.Has(test) && !other.ran.Has(test)
		switch showing := other.Shows(failure); {
		case showing == trend.Flaked, (showing == trend.Passed || showing == trend.Presumed) && other.passed.Has(test):
			tests.passed = append(tests.passed, test)
		case showing == trend.Passed && !isAbsent:
			tests.jobPassed = append(tests.jobPassed, test)
		default:
			tests.rest = append(tests.rest, test)
		}
	}
	return tests
}
