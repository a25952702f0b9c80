package azdo

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/hlx/hlx/providers"
)

// TestRun is one published set of test results. No counter of it gives the failures reliably.
type TestRun struct {
	ID                 int64               `json:"id"`
	Name               string              `json:"name"`
	State              string              `json:"state"`
	TotalTests         int64               `json:"totalTests"`
	PassedTests        int64               `json:"passedTests"`
	UnanalyzedTests    int64               `json:"unanalyzedTests"`
	IncompleteTests    int64               `json:"incompleteTests"`
	NotApplicableTests int64               `json:"notApplicableTests"`
	StartedDate        providers.Time      `json:"startedDate"`
	CompletedDate      providers.Time      `json:"completedDate"`
	BuildConfiguration *BuildConfiguration `json:"buildConfiguration"`
	RunStatistics      []RunStatistic      `json:"runStatistics"`
	Publisher          Publisher           `json:"pipelineReference"`
}

// Publisher is the attempt at a job that published a test run. A classic pipeline's runs have none.
type Publisher struct {
	Stage struct {
		Name    string `json:"stageName"`
		Attempt int    `json:"attempt"`
	} `json:"stageReference"`
	Phase struct {
		Name    string `json:"phaseName"`
		Attempt int    `json:"attempt"`
	} `json:"phaseReference"`
	Job struct {
		Name    string `json:"jobName"`
		Attempt int    `json:"attempt"`
	} `json:"jobReference"`
}

// isRepeatedBy reports whether a later attempt at the same job published the other run, under the same name.
func (r TestRun) isRepeatedBy(other TestRun) bool {
	a, b := r.Publisher, other.Publisher
	sameJob := a.Stage.Name == b.Stage.Name && a.Phase.Name == b.Phase.Name && a.Job.Name == b.Job.Name
	later := cmp.Or(b.Stage.Attempt-a.Stage.Attempt, b.Phase.Attempt-a.Phase.Attempt, b.Job.Attempt-a.Job.Attempt) > 0
	return r.Name == other.Name && sameJob && later
}

// Running reports whether the run can still gain results.
func (r TestRun) Running() bool {
	return r.State == "NotStarted" || r.State == "InProgress" || r.State == "Waiting"
}

// BuildConfiguration ties a run to its pipeline.
type BuildConfiguration struct {
	ID                int64 `json:"id"`
	BuildDefinitionID int64 `json:"buildDefinitionId"`
}

// RunStatistic counts a run's results with one outcome.
type RunStatistic struct {
	Outcome string `json:"outcome"`
	Count   int64  `json:"count"`
	// ResultMetadata is rerun or flaky for the results of an outcome that are counted apart as such.
	ResultMetadata string `json:"resultMetadata,omitempty"`
}

// TestResult is one test. Its id is unique only within its run.
type TestResult struct {
	ID                   int64       `json:"id"`
	Outcome              string      `json:"outcome"`
	TestCaseTitle        string      `json:"testCaseTitle"`
	AutomatedTestName    string      `json:"automatedTestName"`
	AutomatedTestStorage string      `json:"automatedTestStorage"`
	DurationInMs         *float64    `json:"durationInMs"`
	ErrorMessage         string      `json:"errorMessage"`
	StackTrace           string      `json:"stackTrace"`
	Comment              string      `json:"comment"`
	ResultGroupType      string      `json:"resultGroupType"`
	SubResults           []SubResult `json:"subResults"`
}

// HasSubResults reports whether messages and attachments may sit on sub-results, which only Reader.TestResult gives.
func (r TestResult) HasSubResults() bool {
	return r.ResultGroupType != "" && !strings.EqualFold(r.ResultGroupType, "none")
}

// SubResult is one data row or rerun of a test.
type SubResult struct {
	ID           int64       `json:"id"`
	DisplayName  string      `json:"displayName"`
	Outcome      string      `json:"outcome"`
	ErrorMessage string      `json:"errorMessage"`
	StackTrace   string      `json:"stackTrace"`
	SubResults   []SubResult `json:"subResults"`
}

// FailedSubResults returns the sub-results that failed, at any depth.
func FailedSubResults(subResults []SubResult) []SubResult {
	var failed []SubResult
	for _, sub := range subResults {
		if FailureOutcomes().Has(sub.Outcome) {
			failed = append(failed, sub)
		}
		failed = append(failed, FailedSubResults(sub.SubResults)...)
	}
	return failed
}

// Attachment is a file on a run, result or sub-result.
type Attachment struct {
	ID          int64          `json:"id"`
	FileName    string         `json:"fileName"`
	Size        *int64         `json:"size"`
	Comment     string         `json:"comment"`
	URL         string         `json:"url"`
	CreatedDate providers.Time `json:"createdDate"`
}

// Outcomes is a set of test outcomes, in the order of AllOutcomes.
type Outcomes []string

// AllOutcomes returns every outcome that the service accepts.
func AllOutcomes() Outcomes {
	return Outcomes{
		"Unspecified", "None", "Passed", "Failed", "Inconclusive", "Timeout", "Aborted", "Blocked", "NotExecuted",
		"Warning", "Error", "NotApplicable", "Paused", "InProgress", "NotImpacted",
	}
}

// FailureOutcomes returns the outcomes that mean a test did not pass.
func FailureOutcomes() Outcomes { return Outcomes{"Failed", "Timeout", "Aborted", "Error"} }

// ParseOutcomes reads a comma list in any order and case. A blank one means Failed.
func ParseOutcomes(csv string) (Outcomes, error) {
	var asked Outcomes
	for name := range strings.SplitSeq(csv, ",") {
		if name = strings.TrimSpace(name); name == "" {
			continue
		}
		if !AllOutcomes().Has(name) {
			return nil, fmt.Errorf("%.60q is not a test outcome; use any of %s", name, AllOutcomes())
		}
		asked = append(asked, name)
	}
	if len(asked) == 0 {
		return Outcomes{"Failed"}, nil
	}
	return slices.DeleteFunc(AllOutcomes(), func(name string) bool { return !asked.Has(name) }), nil
}

// Has tests one outcome, ignoring case. The service leaves Unspecified out of a result.
func (o Outcomes) Has(outcome string) bool {
	_, known := spelled(cmp.Or(outcome, "Unspecified"), o)
	return known
}

// Covers reports whether o includes all of other.
func (o Outcomes) Covers(other Outcomes) bool {
	return !slices.ContainsFunc(other, func(name string) bool { return !o.Has(name) })
}

func (o Outcomes) String() string { return strings.Join(o, ",") }

// TestRuns yields the build's test runs.
func (r Reader) TestRuns(ctx context.Context) iter.Seq2[TestRun, error] {
	return pagedRows(ctx, r.Source, ClassTestRuns.Of(r.IDs()), func(run TestRun) int64 { return run.ID })
}

// TestResultsRef names the list that holds a run's results with those outcomes. Every kind of failure shares one
// list, so that one fetch answers them all.
func (b BuildRef) TestResultsRef(runID int64, outcomes Outcomes) providers.Ref {
	if FailureOutcomes().Covers(outcomes) {
		outcomes = FailureOutcomes()
	}
	ids := b.IDs()
	ids.RunID, ids.Outcomes = runID, outcomes.String()
	return ClassTestResults.Of(ids)
}

// TestResults yields a run's results with those outcomes. Where their own list was never collected, the list of all
// outcomes answers, and then one of exactly those outcomes, which only an imported snapshot has for some failures.
func (r Reader) TestResults(ctx context.Context, runID int64, outcomes Outcomes) iter.Seq2[TestResult, error] {
	return func(yield func(TestResult, error) bool) {
		var miss error
		lists := []providers.Ref{r.TestResultsRef(runID, outcomes), r.TestResultsRef(runID, AllOutcomes())}
		if exact := lists[0]; exact.Outcomes != outcomes.String() {
			exact.Outcomes = outcomes.String()
			lists = append(lists, exact)
		}
		for _, list := range lists {
			started := false
			err := r.filterResults(ctx, list, outcomes, func(result TestResult, err error) bool {
				started = true
				return yield(result, err)
			})
			if err == nil {
				return
			}
			// Starting again on the wider list would repeat results.
			if started || !providers.IsKind(err, providers.NotInSnapshot) {
				yield(TestResult{}, err)
				return
			}
			miss = cmp.Or(miss, err)
		}
		yield(TestResult{}, miss)
	}
}

func (r Reader) filterResults(ctx context.Context, list providers.Ref, outcomes Outcomes, yield func(TestResult, error) bool) error {
	for result, err := range pagedRows(ctx, r.Source, list, func(result TestResult) int64 { return result.ID }) {
		if err != nil || outcomes.Has(result.Outcome) && !yield(result, nil) {
			return err
		}
	}
	return nil
}

// TestResult returns one result with its sub-results.
func (r Reader) TestResult(ctx context.Context, runID, resultID int64) (TestResult, error) {
	ids := r.IDs()
	ids.RunID, ids.ResultID = runID, resultID
	return providers.Read[TestResult](ctx, r.Source, ClassTestResult.Of(ids))
}

// Attachments lists the files of the run, result or sub-result that ids name.
func Attachments(ctx context.Context, source providers.Source, ids providers.Resource) ([]Attachment, error) {
	return wholeList[Attachment](ctx, source, ClassAttachments.Of(ids))
}
