package simci

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	buildURIPrefix        = "vstfs:///Build/Build/"
	maxResultPage         = 1000
	maxDetailedResultPage = 200
	maxStackTrace         = 4000
)

var testOutcomes = strings.Fields(`Unspecified None Passed Failed Inconclusive Timeout Aborted Blocked NotExecuted
	Warning Error NotApplicable Paused InProgress NotImpacted`)

// testRun is a run with the build that it belongs to.
type testRun struct {
	*TestRun
	build *Build
}

// runJSON has no counter of failures: unanalyzedTests stays 0.
type runJSON struct {
	ID                 int64           `json:"id"`
	Name               string          `json:"name"`
	URL                string          `json:"url"`
	Build              nameJSON        `json:"build"`
	IsAutomated        bool            `json:"isAutomated"`
	State              string          `json:"state"`
	TotalTests         int             `json:"totalTests"`
	PassedTests        int             `json:"passedTests"`
	IncompleteTests    int             `json:"incompleteTests"`
	NotApplicableTests int             `json:"notApplicableTests"`
	UnanalyzedTests    int             `json:"unanalyzedTests"`
	StartedDate        string          `json:"startedDate,omitempty"`
	CompletedDate      string          `json:"completedDate,omitempty"`
	RunStatistics      []statisticJSON `json:"runStatistics,omitempty"`
}

type statisticJSON struct {
	State    string `json:"state"`
	Outcome  string `json:"outcome"`
	Count    int    `json:"count"`
	Metadata string `json:"resultMetadata,omitempty"`
}

// verdictJSON is what results and sub-results share.
type verdictJSON struct {
	ID              int           `json:"id"`
	Outcome         string        `json:"outcome,omitempty"`
	DurationInMs    float64       `json:"durationInMs,omitempty"`
	ErrorMessage    string        `json:"errorMessage,omitempty"`
	StackTrace      string        `json:"stackTrace,omitempty"`
	Comment         string        `json:"comment,omitempty"`
	ResultGroupType string        `json:"resultGroupType,omitempty"`
	DisplayName     string        `json:"displayName,omitempty"`
	SubResults      []verdictJSON `json:"subResults,omitempty"`
}

type resultJSON struct {
	verdictJSON
	TestCaseTitle        string   `json:"testCaseTitle"`
	AutomatedTestName    string   `json:"automatedTestName"`
	AutomatedTestStorage string   `json:"automatedTestStorage,omitempty"`
	State                string   `json:"state"`
	TestRun              nameJSON `json:"testRun"`
	Build                nameJSON `json:"build"`
}

type attachmentJSON struct {
	ID             int64  `json:"id"`
	FileName       string `json:"fileName"`
	Comment        string `json:"comment"`
	CreatedDate    string `json:"createdDate,omitempty"`
	Size           int64  `json:"size"`
	AttachmentType string `json:"attachmentType"`
	URL            string `json:"url"`
}

// runs returns the test runs of the request's project, or of the one build that uri names.
func (c *call) runs(uri string) (runs []testRun) {
	for _, b := range c.builds {
		if c.inProject(b) && !b.Deleted && (uri == "" || uri == buildURIPrefix+decimal(b.ID)) {
			for i := range b.TestRuns {
				runs = append(runs, testRun{&b.TestRuns[i], b})
			}
		}
	}
	return runs
}

func withRun(handle func(*call, testRun) reply) func(*call) reply {
	return func(c *call) reply {
		run := find(c.runs(""), func(run *testRun) bool { return decimal(run.ID) == c.args[0] })
		if run == nil {
			return c.notFound("TestObjectNotFoundException", "test run "+c.args[0])
		}
		return handle(c, *run)
	}
}

func (c *call) runList() reply {
	size := pageSize(c.number("$top"), maxResultPage, maxResultPage, c.options.TestPageSize)
	details := strings.EqualFold(c.param("includeRunDetails"), "true")
	page := window(c.runs(c.param("buildUri")), c.number("$skip"), size)
	return okJSON(listOf(mapped(page, func(run testRun) runJSON { return c.runJSON(run, details) })))
}

func (c *call) runJSON(run testRun, details bool) runJSON {
	counts := map[string]int{"Passed": run.MorePassed, "Failed": run.MoreFailed}
	reruns := 0
	for _, result := range run.Results {
		counts[result.Outcome]++
		if result.Outcome == "Passed" && result.GroupType == "rerun" {
			reruns++
		}
	}
	out := runJSON{
		ID: run.ID, Name: run.Name, URL: c.apiURL(run.build, "test", "Runs", run.ID), Build: nameJSON{ID: decimal(run.build.ID)},
		IsAutomated: true, State: "Completed",
		TotalTests: run.total(), PassedTests: counts["Passed"], NotApplicableTests: counts["NotExecuted"],
	}
	if details {
		out.StartedDate, out.CompletedDate = azdoTime(run.build.StartTime), azdoTime(run.build.lastChanged())
		if reruns > 0 {
			counts["Passed"] -= reruns
			out.RunStatistics = append(out.RunStatistics, statisticJSON{"Completed", "Passed", reruns, "rerun"})
		}
		for _, outcome := range slices.Sorted(maps.Keys(counts)) {
			if counts[outcome] > 0 {
				out.RunStatistics = append(out.RunStatistics, statisticJSON{"Completed", outcome, counts[outcome], ""})
			}
		}
	}
	return out
}

func (r *TestRun) total() int { return len(r.Results) + r.MorePassed + r.MoreFailed }

// Result returns the result with that id, whether it is listed or made up.
func (r *TestRun) Result(id int) (result TestResult, found bool) {
	index := id - FirstResultID
	switch {
	case index < 0 || index >= r.total():
		return result, false
	case index < len(r.Results):
		return r.Results[index], true
	}
	library := libraryName(index / 50)
	result = TestResult{
		Name: fmt.Sprintf("%s.Tests.RoundTripTests.Case%d", library, index), Storage: library + ".Tests.dll",
		Outcome: "Passed", Duration: time.Duration(index%97) * 1500 * time.Microsecond,
	}
	if index >= len(r.Results)+r.MorePassed {
		result.Outcome = "Failed"
		result.ErrorMessage = fmt.Sprintf("Assert.Equal() Failure: Values differ\nExpected: %d\nActual:   %d", index, index+1)
		result.StackTrace = "   at " + result.Name + "()"
	}
	return result, true
}

// resultIDs returns one page of the results that have one of the outcomes, without visiting the rows that it skips.
func (r *TestRun) resultIDs(outcomes []string, skip, size int) (ids []int) {
	next := FirstResultID
	take := func(outcome string, rows int) {
		if allows(outcomes, outcome) {
			skipped := min(skip, rows)
			skip -= skipped
			for row := skipped; row < rows && len(ids) < size; row++ {
				ids = append(ids, next+row)
			}
		}
		next += rows
	}
	for _, result := range r.Results {
		take(result.Outcome, 1)
	}
	take("Passed", r.MorePassed)
	take("Failed", r.MoreFailed)
	return ids
}

func (c *call) details() []string {
	return c.list("detailsToInclude", "None", "Iterations", "WorkItems", "SubResults", "Point")
}

// resultList never includes sub-results, and gives no sign that more rows follow.
func (c *call) resultList(run testRun) reply {
	limit := maxResultPage
	if !allows(c.details(), "None") {
		limit = maxDetailedResultPage
	}
	size := pageSize(c.number("$top"), limit, limit, c.options.TestPageSize)
	ids := run.resultIDs(c.list("outcomes", testOutcomes...), c.number("$skip"), size)
	return okJSON(listOf(mapped(ids, func(id int) resultJSON {
		result, _ := run.Result(id)
		return run.resultJSON(id, result)
	})))
}

func (c *call) resultRecord(run testRun) reply {
	id, _ := strconv.Atoi(c.args[1])
	result, found := run.Result(id)
	if !found {
		return c.notFound("TestObjectNotFoundException", "test result "+c.args[1])
	}
	out := run.resultJSON(id, result)
	if containsFold(c.details(), "SubResults") {
		out.SubResults = subResultsJSON(result.SubResults, new(0))
	}
	return okJSON(out)
}

func (run testRun) resultJSON(id int, r TestResult) resultJSON {
	return resultJSON{
		r.verdictJSON(id), r.Name, r.Name, r.Storage, "Completed",
		nameJSON{decimal(run.ID), run.Name}, nameJSON{decimal(run.build.ID), run.build.Number},
	}
}

func (r *TestResult) verdictJSON(id int) verdictJSON {
	return verdictJSON{
		ID: id, Outcome: r.Outcome, DurationInMs: float64(r.Duration) / float64(time.Millisecond), Comment: r.Comment,
		ErrorMessage: r.ErrorMessage, StackTrace: clip(r.StackTrace, maxStackTrace), ResultGroupType: r.GroupType,
	}
}

func subResultsJSON(results []TestResult, lastID *int) []verdictJSON {
	return mapped(results, func(r TestResult) verdictJSON {
		*lastID++
		out := r.verdictJSON(*lastID)
		out.DisplayName, out.SubResults = r.Name, subResultsJSON(r.SubResults, lastID)
		return out
	})
}

// flatten lists a result and all below it, so that the index of each sub-result is its id.
func (r *TestResult) flatten() []*TestResult {
	all := []*TestResult{r}
	for i := range r.SubResults {
		all = append(all, r.SubResults[i].flatten()...)
	}
	return all
}

func (c *call) runAttachments(run testRun) reply {
	return c.attachments(run, run.Attachments, c.args[1:], c.apiURL(run.build, "test", "Runs", run.ID, "Attachments"), "")
}

func (c *call) resultAttachments(run testRun) reply {
	id, _ := strconv.Atoi(c.args[1])
	result, found := run.Result(id)
	all, sub := result.flatten(), c.number("testSubResultId")
	if !found || sub >= len(all) {
		return c.notFound("TestObjectNotFoundException", "test result "+c.args[1])
	}
	query := ""
	if sub > 0 {
		query = fmt.Sprintf("?testSubResultId=%d", sub)
	}
	base := c.apiURL(run.build, "test", "Runs", run.ID, "Results", id, "Attachments")
	return c.attachments(run, all[sub].Attachments, c.args[2:], base, query)
}

// attachments lists them all, or sends the bytes of the one whose id is in rest.
func (c *call) attachments(run testRun, all []Attachment, rest []string, base, query string) reply {
	if len(rest) == 0 {
		created := azdoTime(cmp.Or(run.build.StartTime, defaultQueueTime))
		return okJSON(listOf(mapped(all, func(a Attachment) attachmentJSON {
			return attachmentJSON{a.ID, a.FileName, a.Comment, created, a.Content.Size(), "generalAttachment", link(base, a.ID) + query}
		})))
	}
	a := find(all, func(a *Attachment) bool { return decimal(a.ID) == rest[0] })
	if a == nil {
		return c.notFound("TestObjectNotFoundException", "attachment "+rest[0])
	}
	return ok(typeBinary, a.Content)
}
