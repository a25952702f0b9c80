package azdo

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/text/logtext"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/helix"
)

const (
	maxTestsPerRun = 500
	maxTests       = 5000
	// maxDetailsPerRun bounds the results that are read again, one request each, for their sub-results.
	maxDetailsPerRun = 20
	maxTestTextRunes = 8000
)

var reportArtifact = text.LazyRegexp(`(?i)[jnx]unit|surefire|failsafe|trx|test[ _.-]?(result|report)`)

// Suites lists the test runs that have failures, and the artifacts that failed jobs published under a name that
// promises test reports. The test runs are read with the jobs, since they name work items.
func (r *runReader) Suites(ctx context.Context, gaps *providers.Gaps) ([]providers.Suite, error) {
	if !r.explained {
		if _, err := r.Jobs(ctx, providers.Causes, gaps); err != nil {
			return nil, err
		}
	}
	if len(r.suspects) == 0 {
		return r.results, nil
	}
	suites := slices.Clone(r.results)
	artifacts, err := r.reader.Artifacts(ctx)
	for _, artifact := range artifacts {
		// A job's id can repeat across attempts, and then the latest, which is listed first, is the publisher.
		at := slices.IndexFunc(r.suspects, func(s suspect) bool { return strings.EqualFold(s.record.ID, artifact.Source) })
		if at < 0 || !reportArtifact().MatchString(artifact.Name) {
			continue
		}
		files := r.reader.Archive(artifact)
		files.More = func(path string) *providers.Call {
			return providers.NewCall("extract_failure_signal", "run", r.run.URL, "artifactName", artifact.Name, "memberPath", path)
		}
		suites = append(suites, providers.Suite{Name: artifact.Name, Archive: &files, Job: r.suspects[at].ID})
	}
	return suites, gaps.Absorb(err)
}

// Archive describes an artifact's zip and its members.
func (b BuildRef) Archive(artifact Artifact) providers.Archive {
	ids := b.IDs()
	ids.ArtifactID = artifact.ID
	size, _ := strconv.ParseInt(artifact.Resource.Properties["artifactsize"], 10, 64)
	return providers.Archive{
		Name: artifact.Name, File: ClassArtifact.Of(ids), Bytes: size, Root: artifact.Name, Catalog: ClassArtifactCatalog.Of(ids),
		Member: func(path string) providers.Ref {
			member := ids
			member.MemberPath = path
			return ClassArtifactMember.Of(member)
		},
	}
}

// runFailures are the failed results of one test run, and those that passed on rerun.
type runFailures struct {
	results []TestResult
	omitted int
	// unnamed counts those that passed on rerun and are not among the results.
	unnamed int
}

func (r *runReader) readResults(ctx context.Context, items *workItems, gaps *providers.Gaps) error {
	runs, err := r.testRuns(ctx, gaps)
	if err != nil {
		return err
	}
	kept, read := 0, 0
	for batch := range slices.Chunk(runs, providers.Parallel) {
		if kept >= maxTests {
			gaps.Addf(providers.GapLimit, "%d test runs were not read, after %d failed tests; azdo_test_runs lists them", len(runs)-read, kept)
			break
		}
		readings, err := providers.ReadEach(ctx, batch, providers.Parallel, r.readFailures)
		if err != nil {
			return err
		}
		for i, failures := range providers.Values(readings, gaps) {
			kept, read = kept+len(failures.results), read+1
			if failures.unnamed > 0 {
				gaps.Addf(providers.GapNotCollected, "%d of the tests of %s that passed on rerun are not named; a snapshot needs --test-scope all",
					failures.unnamed, batch[i].Name)
			}
			if suite := r.suiteOf(batch[i], failures, items); len(suite.Failed)+suite.MoreFailed > 0 {
				r.results = append(r.results, suite)
			}
		}
	}
	return nil
}

func (r *runReader) readFailures(ctx context.Context, run TestRun) (failures runFailures, err error) {
	details := 0
	keep := func(result TestResult) error {
		if len(failures.results) == maxTestsPerRun {
			failures.omitted++
			return nil
		}
		result, err := r.withDetails(ctx, run, result, &details)
		if err != nil {
			return err
		}
		result.ErrorMessage, result.StackTrace, result.SubResults = clipped(result.ErrorMessage), clipped(result.StackTrace), nil
		failures.results = append(failures.results, result)
		return nil
	}
	if err := r.eachFailure(ctx, run.ID, keep); err != nil {
		return failures, err
	}
	flaky, err := r.rerunPasses(ctx, run)
	flaky = flaky[:min(len(flaky), maxTestsPerRun-len(failures.results))]
	failures.unnamed = run.passedOnRerun() - len(flaky)
	for _, result := range flaky {
		err = cmp.Or(err, keep(result))
	}
	return failures, err
}

// clipped copies, so that the whole text can be freed.
func clipped(text string) string {
	text, _ = logtext.Clip(text, maxTestTextRunes)
	return strings.Clone(text)
}

// suiteOf gives each failed test to the work item that ran it, if one did.
func (r *runReader) suiteOf(run TestRun, failures runFailures, items *workItems) providers.Suite {
	suite := providers.Suite{Name: run.Name, MoreFailed: failures.omitted}
	more := r.call("azdo_test_results", "runId", run.ID)
	others := r.call("azdo_test_results", "runId", run.ID, "outcomes", FailureOutcomes().String())
	for _, result := range failures.results {
		test := providers.Test{
			Name: cmp.Or(result.AutomatedTestName, result.TestCaseTitle), Message: result.ErrorMessage, Stack: result.StackTrace, More: more,
		}
		if result.PassedOnRerun() {
			// It explains no work item's failure, so it is given to none.
			test.Flaky, test.More = true, r.call("azdo_test_results", "runId", run.ID, "outcomes", "Passed")
			suite.Failed = append(suite.Failed, test)
			continue
		}
		if !strings.EqualFold(result.Outcome, "Failed") {
			test.Message, test.More = cmp.Or(test.Message, "The outcome is "+result.Outcome+"."), others
		}
		if mention, _ := helix.MentionInComment(result.Comment); mention.WorkItem != "" {
			item := items.named(mention)
			item.Place, test.Job = cmp.Or(item.Place, run.Name), item.ID
			// Helix reports each failed work item as a test of this name too.
			if strings.HasSuffix(test.Name, "WorkItemExecution") || strings.HasSuffix(result.TestCaseTitle, " Work Item") {
				item.Remarks = append(item.Remarks, test.Message)
				continue
			}
		}
		suite.Failed = append(suite.Failed, test)
	}
	return suite
}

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
