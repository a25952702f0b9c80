package live_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/hlx/hlx/internal/testkit/testenv"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/azdo"
	"github.com/hlx/hlx/providers/azdo/azdolive"
	"github.com/hlx/hlx/providers/live"
)

func TestAzdoRoutes(t *testing.T) {
	for ref, want := range map[providers.Ref]string{
		someBuild:                             "build/builds/42?api-version=7.0",
		azdo.ClassTimeline.Of(someIDs):        "build/builds/42/timeline?api-version=7.0",
		azdo.ClassEarlierTimeline.Of(someIDs): "build/builds/42/timeline/t1?api-version=7.0",
		azdo.ClassLogList.Of(someIDs):         "build/builds/42/logs?api-version=7.0",
		someLog:                               "build/builds/42/logs/9?api-version=7.0",
		azdo.ClassChanges.Of(someIDs):         "build/builds/42/changes?$top=200&api-version=7.0",
		azdo.ClassArtifacts.Of(someIDs):       "build/builds/42/artifacts?api-version=7.0",
		azdo.ClassTestRuns.Of(someIDs):        "test/runs?$skip=0&$top=1000&api-version=7.0&buildUri=vstfs%3A%2F%2F%2FBuild%2FBuild%2F42&includeRunDetails=true",
		azdo.ClassTestResults.Of(someIDs):     "test/runs/7/results?$skip=0&$top=1000&api-version=7.0&outcomes=Failed%2CError",
		azdo.ClassTestResult.Of(someIDs):      "test/runs/7/results/100001?api-version=7.0&detailsToInclude=SubResults",

		azdo.BuildOf(someIDs).TestResultsRef(7, azdo.AllOutcomes()): "test/runs/7/results?$skip=0&$top=1000&api-version=7.0",

		attachmentListOf(0, 0): "test/runs/7/attachments?api-version=7.0",
		attachmentListOf(5, 0): "test/runs/7/results/5/attachments?api-version=7.0",
		attachmentListOf(5, 2): "test/runs/7/results/5/attachments?api-version=7.0&testSubResultId=2",
	} {
		const body = `{"id":"","value":[]}`
		server := newMock(t, answering(200, body))
		if got, err := server.read(t, ref, live.Options{}); ref != someBuild && (err != nil || got.text != body) {
			t.Errorf("%s: got %q, %v", ref.Key(), got.text, err)
		}
		if r := server.requests()[0]; r.RequestURI != "/acme/my%20web/_apis/"+want || r.Header.Get("X-TFS-FedAuthRedirect") != "Suppress" {
			t.Errorf("asked for %s with %v, want %s", r.RequestURI, r.Header, want)
		}
	}
}

func attachmentListOf(result, subResult int64) providers.Ref {
	ids := someIDs
	ids.ResultID, ids.SubResultID = result, subResult
	return azdo.ClassAttachments.Of(ids)
}

func TestRecordedAnswersPassUnchanged(t *testing.T) {
	for pattern, class := range map[string]*providers.Class{
		"build-get*": azdo.ClassBuild, "timeline*": azdo.ClassTimeline, "logs-list*": azdo.ClassLogList, "log-get*": azdo.ClassLog,
		"changes*": azdo.ClassChanges, "artifacts*": azdo.ClassArtifacts, "test-runs-list*": azdo.ClassTestRuns,
		"test-results-list*": azdo.ClassTestResults, "test-result-get*": azdo.ClassTestResult, "*attachments-list*": azdo.ClassAttachments,
	} {
		for _, path := range succeed(filepath.Glob(filepath.Join(testenv.Shared(t, "wire/azdo"), pattern))) {
			body := string(succeed(os.ReadFile(path)))
			if got, err := newMock(t, answering(200, body)).read(t, class.Of(someIDs), live.Options{}); err != nil || got.text != body {
				t.Errorf("%s changed or failed: %v", path, err)
			}
		}
	}
}

func TestDisguisedRefusalsAreAccessDenied(t *testing.T) {
	for name, handler := range map[string]http.HandlerFunc{
		"203":             answering(203, mockSignIn, "Content-Type", "text/html"),
		"labelled page":   answering(200, "<div>Sign in</div>", "Content-Type", "text/html; charset=utf-8"),
		"unlabelled page": answering(200, "\ufeff<!-- a -->"+mockSignIn, "Content-Type", "application/json"),
		"redirect":        redirecting("/_signin?sig=abc"),
	} {
		t.Run(name, func(t *testing.T) {
			for _, ref := range []providers.Ref{someBuild, someLog, azdo.ClassTimeline.Of(someIDs)} {
				_, err := newMock(t, handler).read(t, ref, withToken)
				wantFailure(t, err, providers.AccessDenied, "acme/my web", "A_VARIABLE", "Renew it.")
			}
			_, err := newMock(t, handler).read(t, azdo.ClassTestRuns.Of(someIDs), live.Options{})
			wantFailure(t, err, providers.AccessDenied, "not readable without a token", "AZDO_TOKEN", "az login")
		})
	}
	_, err := newMock(t, redirecting("/elsewhere")).read(t, someBuild, live.Options{})
	wantFailure(t, err, providers.AccessDenied)
	_, err = newMock(t, answering(404, "")).read(t, someBuild, live.Options{})
	wantFailure(t, err, providers.NotFound, "private project")
}

func TestJunkIsNeverEvidence(t *testing.T) {
	for _, class := range []*providers.Class{azdo.ClassBuild, azdo.ClassTimeline, azdo.ClassLogList, azdo.ClassTestRuns, azdo.ClassTestResult} {
		for _, body := range []string{
			"", "null", "[]", `"text"`, "{}", `{"message":"oops"}`, `{"value":null}`, `{"value":[1]}`, `{"id":1,"value":[`,
			`{"id":1,"value":[]} trailing`, "<error/>", strings.Repeat("[", 20_000),
		} {
			if body != "" || class != azdo.ClassTimeline {
				_, err := newMock(t, answering(200, body)).read(t, class.Of(someIDs), live.Options{})
				wantFailure(t, err, providers.InvalidResponse)
			}
		}
	}
	_, err := newMock(t, answering(200, "{", "Content-Length", "999999999")).read(t, someBuild, live.Options{})
	wantFailure(t, err, providers.InvalidResponse, "limit")
}

func TestABuildHasAnEpochOnceFinished(t *testing.T) {
	epochs := map[string]bool{}
	for _, body := range []string{
		`{"id":42,"status":"inProgress"}`,
		`{"id":42,"status":"completed","result":"failed","finishTime":"2026-01-01T00:00:00"}`,
		`{"id":42,"status":"completed","result":"failed","finishTime":"2026-01-02T00:00:00.1234567Z"}`,
	} {
		got := succeed(newMock(t, answering(200, "\ufeff"+body)).read(t, someBuild, live.Options{}))
		running := strings.Contains(body, "inProgress")
		if got.text != body || got.Provisional != running || (got.Epoch == "") != running || epochs[got.Epoch] {
			t.Errorf("got %+v", got)
		}
		epochs[got.Epoch] = true
	}
}

func TestAMissingTimelineIsEmpty(t *testing.T) {
	for _, handler := range []http.HandlerFunc{answering(204, ""), answering(200, ""), answering(200, "\r\n")} {
		if got, err := newMock(t, handler).read(t, azdo.ClassTimeline.Of(someIDs), live.Options{}); err != nil || got.text != "" {
			t.Error(got, err)
		}
	}
}

func TestLogsArriveAsText(t *testing.T) {
	long := strings.Repeat("x", 1<<20)
	for _, c := range []struct{ kind, body, want string }{
		{"text/plain", "", ""},
		{"text/plain", "\ufeffa\x00\xff\r\n" + long, "\ufeffa\x00\xff\r\n" + long},
		{"text/plain", "<?xml version=\"1.0\"?>\n<htmlish>", "<?xml version=\"1.0\"?>\n<htmlish>"},
		{"text/plain", `{"value":["a"]}`, `{"value":["a"]}`},
		{"application/json", "", ""},
		{"application/json", "2026 text\r\n", "2026 text\r\n"},
		{"application/json", `{"count":0,"value":[]}`, ""},
		{"application/json; charset=utf-8", "\ufeff" + `{"x":{"value":[1]},"value":["a\u00e9","","` + long + `"],"count":3} `, "aé\n\n" + long + "\n"},
	} {
		if got, err := newMock(t, answering(200, c.body, "Content-Type", c.kind)).read(t, someLog, live.Options{}); err != nil || got.text != c.want {
			t.Errorf("%.50q gave %.50q, %v", c.body, got.text, err)
		}
	}
	for _, body := range []string{`{"value":["a"`, `{"value":["a",`, `{"value":["a"]`, `{"value":[1]}`, `{"value":"a"}`, `{"message":"oops"}`, `{"value":[]}x`} {
		_, err := newMock(t, answering(200, body, "Content-Type", "application/json")).read(t, someLog, live.Options{})
		wantFailure(t, err, providers.InvalidResponse)
	}
}

func TestALogIsAppendedOnlyWhereLineCountsAgree(t *testing.T) {
	for _, c := range []struct {
		held, added string
		appends     bool
	}{
		{"a\r\nb\n", "c\r\n", true},
		{"a\r\n", "", true},
		{strings.Repeat("x", 32<<10-1) + "\r\n", "c\r\n", true},
		{"", "a\r\n", false},
		{"a\r\nb", "c\r\n", false},
		{"10%\r20%\r\n", "c\r\n", false},
		{"a\r\n", "<html>printed by a task</html>\r\n", false},
	} {
		origin := newMock(t, func(w http.ResponseWriter, r *http.Request) {
			start, _ := strconv.Atoi(r.URL.Query().Get("startLine"))
			answering(200, strings.Join(strings.SplitAfter(c.held+c.added, "\n")[max(start-1, 0):], ""))(w, r)
		}).originFor(t, someLog, live.Options{})
		cache := testenv.Source{}
		cache.Put(someLog, c.held)
		got := succeed(readWhole(t.Context(), origin, providers.Request{Ref: someLog, Held: succeed(cache.Open(t.Context(), someLog.Key()))}))
		if got.Appends {
			got.text = c.held + got.text
		}
		if got.Appends != c.appends || got.text != c.held+c.added {
			t.Errorf("%.20q: got %.40q, appends %v", c.held, got.text, got.Appends)
		}
	}
}

// walkPages reads a list from a handler until it ends or fails.
func walkPages(t *testing.T, class *providers.Class, handler http.HandlerFunc) ([]fetched, error) {
	t.Helper()
	origin := succeed(azdolive.New(live.Options{BaseURL: "http://127.0.0.1", Transport: inMemory(handler)}))
	var pages []fetched
	for req := (providers.Request{Ref: class.Of(someIDs)}); ; req.Ref.Page++ {
		page, err := readWhole(t.Context(), origin, req)
		if err != nil {
			return pages, err
		}
		if pages, req.Cursor = append(pages, page), page.Cursor; page.Cursor == "" {
			return pages, nil
		}
	}
}

func TestSkipPagingAdvancesByTheRowsReceived(t *testing.T) {
	rows := []string{`{"id":1}`, `{"id":2}`, `{"id":3,"state":"InProgress"}`, `{"id":4}`, `{"id":5}`}
	for class, want := range map[*providers.Class]string{
		azdo.ClassTestRuns:    "2 false,2 true,1 true,0 true,",
		azdo.ClassTestResults: "2 false,2 false,1 false,0 false,",
	} {
		got := ""
		for _, page := range succeed(walkPages(t, class, func(w http.ResponseWriter, r *http.Request) {
			skip, _ := strconv.Atoi(r.URL.Query().Get("$skip"))
			answering(200, `{"value":[`+strings.Join(rows[skip:min(skip+2, len(rows))], ",")+`]}`)(w, r)
		})) {
			got += fmt.Sprintf("%d %v,", strings.Count(page.text, `"id"`), page.Provisional)
		}
		if got != want {
			t.Errorf("%s: got %s", class.Operation, got)
		}
	}
}

func TestContinuationTokensGoBackEncoded(t *testing.T) {
	const odd = "2026-01-01T00:00:00+00:00 &$=%24"
	pages, err := walkPages(t, azdo.ClassChanges, func(w http.ResponseWriter, r *http.Request) {
		map[string]http.HandlerFunc{
			"":     answering(200, `{"value":[{"id":"a"}]}`, "x-ms-continuationtoken", odd),
			odd:    answering(200, `{"value":[]}`, "x-ms-continuationtoken", "last"),
			"last": answering(200, `{"value":[{"id":"b"}]}`),
		}[r.URL.Query().Get("continuationToken")](w, r)
	})
	if err != nil || len(pages) != 3 {
		t.Error(pages, err)
	}
}

func TestAListThatLoopsIsNeverComplete(t *testing.T) {
	const never = 1 << 30
	for _, c := range []struct {
		name                   string
		class                  *providers.Class
		rowPeriod, tokenPeriod int
		pages                  int
	}{
		{"page one again", azdo.ClassChanges, 1, never, 1},
		{"one token", azdo.ClassChanges, never, 1, 1},
		{"a long cycle of tokens", azdo.ClassChanges, never, 100, 100},
		{"endless tokens", azdo.ClassChanges, never, never, 999},
		{"$skip ignored", azdo.ClassTestResults, 1, never, 1},
		{"a long cycle of pages", azdo.ClassTestResults, 100, never, 100},
		{"endless pages", azdo.ClassTestResults, never, never, 10_000},
	} {
		n := 0
		pages, err := walkPages(t, c.class, func(w http.ResponseWriter, r *http.Request) {
			answering(200, fmt.Sprintf(`{"value":[{"id":%d}]}`, n%c.rowPeriod), "x-ms-continuationtoken", strconv.Itoa(n%c.tokenPeriod))(w, r)
			n++
		})
		if wantFailure(t, err, providers.InvalidResponse); len(pages) != c.pages {
			t.Errorf("%s: gave %d pages", c.name, len(pages))
		}
	}
}

func TestALaterPageNeedsItsCursor(t *testing.T) {
	if _, err := newMock(t, answering(200, `{"value":[]}`)).read(t, azdo.ClassTestRuns.Of(someIDs).AtPage(1), live.Options{}); err == nil {
		t.Error("page 0 passed for page 1")
	}
}

func TestALogIsNotDoubledByAServerThatIgnoresStartLine(t *testing.T) {
	for _, held := range []string{"a\r\n", "2026-01-02T03:04:05.1234567Z one\r\n"} {
		whole, cache := held+"two\r\n", testenv.Source{}
		cache.Put(someLog, held)
		origin := newMock(t, answering(200, whole)).originFor(t, someLog, live.Options{})
		got := succeed(readWhole(t.Context(), origin, providers.Request{Ref: someLog, Held: succeed(cache.Open(t.Context(), someLog.Key()))}))
		if got.Appends || got.text != whole {
			t.Errorf("after %q: got %q, appends %v", held, got.text, got.Appends)
		}
	}
}

func TestAShortListOfRunsNeedsNoPaging(t *testing.T) {
	pages, err := walkPages(t, azdo.ClassTestRuns, answering(200, `{"value":[{"id":1},{"id":2}]}`))
	if err != nil || len(pages) != 2 {
		t.Error(pages, err)
	}
	_, err = walkPages(t, azdo.ClassTestRuns, answering(200, `{"value":[`+strings.Repeat(`{"id":1},`, 99)+`{"id":2}]}`))
	wantFailure(t, err, providers.InvalidResponse)
}
