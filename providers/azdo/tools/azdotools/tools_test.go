package azdotools_test

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hlx/hlx/internal/testkit/testenv"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/azdo"
	"github.com/hlx/hlx/providers/azdo/tools/azdotools"
)

var build = azdo.BuildRef{Project: azdo.DefaultProject(), ID: 42}

// call runs a tool on the test's build. members are the rest of its JSON arguments.
func call(ctx context.Context, env *tools.Env, name, members string) (any, error) {
	all := azdotools.All()
	tool := all[slices.IndexFunc(all, func(tool tools.Tool) bool { return tool.Name == name })]
	args, err := tools.ParseArgs([]byte("{" + members + "}"))
	if err != nil {
		return nil, err
	}
	if len(tool.Params()) > 0 && tool.Params()[0].Name == "buildIdOrUrl" {
		args.Set("buildId", build.ID)
	}
	return tool.Call(ctx, env, args)
}

// expect checks that an answer's JSON holds each fragment, or lacks one that starts with "!".
func expect(t *testing.T, env *tools.Env, name, members string, fragments ...string) {
	t.Helper()
	result, err := call(t.Context(), env, name, members)
	if err != nil {
		t.Fatalf("%s {%s}: %v", name, members, err)
	}
	data, _ := tools.Marshal(result)
	for _, fragment := range fragments {
		if text, absent := strings.CutPrefix(fragment, "!"); strings.Contains(string(data), text) == absent {
			t.Errorf("%s {%s}: want %s in %.2000s", name, members, fragment, data)
		}
	}
}

func list(rows ...string) string { return `{"value":[` + strings.Join(rows, ",") + `]}` }

func recording(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(testenv.Shared(t, "wire/azdo/"+name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestBuild(t *testing.T) {
	source := testenv.Source{}
	source.Put(azdo.ClassBuild.Of(build.IDs()), `{"id":42,"status":"completed","definition":{"id":7,"name":"\u001b[1mci"},
		"startTime":"2026-01-02T03:00:00Z","finishTime":"2026-01-02T04:01:02.5Z","validationResults":[{"message":"bad YAML"}]}`)
	expect(t, &tools.Env{Source: source}, "azdo_build", "", `{"Id":42,"BuildNumber":null`, `"DefinitionName":"ci","DefinitionId":7`,
		`"QueueTime":null`, `"Duration":"01:01:02.5000000"`, `/dnceng-public/public/_build/results?buildId=42"`, `["bad YAML"]`)
}

func TestLog(t *testing.T) {
	source := testenv.Source{}
	env := &tools.Env{Source: source}
	source.Put(build.LogRef(1), "first\r\n"+strings.Repeat("x\r\n", 499)+"last\r\n")
	expect(t, env, "azdo_log", `"logId":1`, "!first", "last")
	expect(t, env, "azdo_log", `"logId":"1","tailLines":1`, `"last\r\n"`)
	expect(t, env, "azdo_log", `"logId":1,"tailLines":null`, "first")
	expect(t, env, "azdo_log", `"logId":1,"tailLines":-1`, "first")

	source.Put(build.LogRef(2), "")
	source.Put(build.LogRef(3), "")
	source.Put(azdo.ClassLogList.Of(build.IDs()), list(`{"id":2}`))
	source.Put(build.TimelineRef(""), "")
	expect(t, env, "azdo_log", `"logId":2`, `""`)
	for id, kind := range map[int]providers.Kind{3: providers.NotFound, 4: providers.NotInSnapshot} {
		if _, err := call(t.Context(), env, "azdo_log", fmt.Sprintf(`"logId":%d`, id)); !providers.IsKind(err, kind) {
			t.Errorf("log %d gives %v, want %s", id, err, kind)
		}
	}
}

func TestListsSayWhetherMoreRowsExist(t *testing.T) {
	first := azdo.ClassChanges.Of(build.IDs())
	source := testenv.Source{first.Key(): {Data: []byte(list(`{"id":"a"}`, `{"id":"b"}`)), More: true}}
	env := &tools.Env{Source: source}
	expect(t, env, "azdo_changes", `"top":1`, `"truncated":true,"note":"More rows exist`, `!"b"`, "!gaps")
	expect(t, env, "azdo_changes", "", `"b"`, `"truncated":true`, `"complete":false`, "not_in_snapshot")
	source.Put(first.AtPage(1), list(`{"id":"c"}`))
	expect(t, env, "azdo_changes", `"top":3`, `"truncated":true`, "no more rows exist")
	expect(t, env, "azdo_changes", `"top":4`, `"truncated":false}`)
	source.Put(first, list())
	expect(t, env, "azdo_changes", "", `{"results":[],"truncated":false}`)
}

func TestUnreadableTestsAreNotNoTests(t *testing.T) {
	runs := azdo.ClassTestRuns.Of(build.IDs())
	source := testenv.Source{runs.Key(): {Failure: runs.Errorf(providers.AccessDenied, "sign in")}}
	if _, err := call(t.Context(), &tools.Env{Source: source}, "azdo_test_runs", ""); !providers.IsKind(err, providers.AccessDenied) {
		t.Errorf("got %v", err)
	}
}

func TestFailedTestsComeFromStatisticsWhenThereAreAny(t *testing.T) {
	source := testenv.Source{}
	source.Put(azdo.ClassTestRuns.Of(build.IDs()), list(`{"id":1,"unanalyzedTests":4}`,
		`{"id":2,"runStatistics":[{"outcome":"Failed","count":28},{"outcome":"Aborted","count":1},{"outcome":"Passed","count":9}]}`))
	expect(t, &tools.Env{Source: source}, "azdo_test_runs", "", `"unanalyzedTests":4,"failedTests":4`, `"unanalyzedTests":0,"failedTests":29`)
}

func TestFailedResultsGainTheirFailedSubResults(t *testing.T) {
	source := testenv.Source{}
	env := &tools.Env{Source: source}
	source.Put(build.TestResultsRef(5, azdo.FailureOutcomes()), list(`{"id":1,"outcome":"Failed","resultGroupType":"dataDriven"}`,
		`{"id":2,"outcome":"Aborted"}`, `{"id":3,"outcome":"Failed","resultGroupType":"rerun"}`))
	ids := build.IDs()
	ids.RunID, ids.ResultID = 5, 1
	source.Put(azdo.ClassTestResult.Of(ids), `{"subResults":[{"id":7,"outcome":"Passed","subResults":[{"id":8,"outcome":"Failed","errorMessage":"deep"}]}]}`)
	expect(t, env, "azdo_test_results", `"runId":5,"top":1`, `"subResults":[{"id":8`, "deep", "!gaps")
	expect(t, env, "azdo_test_results", `"runId":5`, `"id":3`, "!Aborted", `"complete":false`, `"gapTotal":1`)
	expect(t, env, "azdo_test_results", `"runId":5,"outcomes":"aborted"`, `"id":2`, "!Failed")
	if _, err := call(t.Context(), env, "azdo_test_results", `"runId":5,"outcomes":"Broken"`); err == nil || providers.AsError(err) != nil {
		t.Errorf("an unknown outcome gives %v", err)
	}
}

func TestArtifactsAreFilteredThenCapped(t *testing.T) {
	source := testenv.Source{}
	source.Put(azdo.ClassArtifacts.Of(build.IDs()), list(`{"name":"Packages"}`, `{"name":"Logs_a"}`, `{"name":"Logs_b"}`))
	expect(t, &tools.Env{Source: source}, "azdo_artifacts", `"pattern":"logs_*","top":1`, "Logs_a", "!Logs_b", "More rows exist")
}

func TestAttachmentsOfAnyProjectAndSubResult(t *testing.T) {
	source := testenv.Source{}
	env := &tools.Env{Source: source}
	source.Put(azdo.ClassAttachments.Of(providers.Resource{Org: "acme", Project: "web", RunID: 5, ResultID: 1, SubResultID: 8}), list(`{"fileName":"a.dmp"}`))
	const ids = `"runId":5,"resultId":1,"subResultId":8,`
	expect(t, env, "azdo_test_attachments", ids+`"org":"acme","project":"web"`, `"fileName":"a.dmp","size":null`)
	expect(t, env, "azdo_test_attachments", ids+`"org":"https://dev.azure.com/acme/web/_build/results?buildId=1"`, "a.dmp")
	if _, err := call(t.Context(), env, "azdo_test_attachments", `"runId":5,"subResultId":8`); err == nil || providers.AsError(err) != nil {
		t.Errorf("a sub-result without its result gives %v", err)
	}
}

func TestRecordedResponses(t *testing.T) {
	ids := build.IDs()
	ids.RunID = 5
	for name, c := range map[string]struct {
		ref                 providers.Ref
		file, members, want string
	}{
		"azdo_build":            {azdo.ClassBuild.Of(ids), "build-get-638.json", "", `"FinishTime":null,"Duration":null`},
		"azdo_changes":          {azdo.ClassChanges.Of(ids), "changes-list-391.json", "", `"author":{"displayName":"`},
		"azdo_artifacts":        {azdo.ClassArtifacts.Of(ids), "artifacts-list-391-container.json", "", `"downloadUrl":"http`},
		"azdo_test_runs":        {azdo.ClassTestRuns.Of(ids), "test-runs-list-details.json", "", `"startedDate":"20`},
		"azdo_test_results":     {build.TestResultsRef(5, azdo.AllOutcomes()), "test-results-list.json", `"runId":5`, `"outcome":"Failed"`},
		"azdo_test_attachments": {azdo.ClassAttachments.Of(ids), "test-run-attachments-list.json", `"runId":5`, `"fileName":"`},
		"azdo_search_log":       {build.LogRef(88), "log-get-1613631-88-tail.txt", `"logId":88`, "NU1102"},
	} {
		source := testenv.Source{}
		source.Put(c.ref, recording(t, c.file))
		expect(t, &tools.Env{Source: source}, name, c.members, c.want)
	}
}

type fixedAuth providers.AuthStatus

func (a fixedAuth) Status(context.Context, string) (providers.AuthStatus, error) {
	return providers.AuthStatus(a), nil
}

func TestAuthStatus(t *testing.T) {
	now := time.Date(2026, 1, 2, 0, 0, 0, 0, time.UTC)
	env := &tools.Env{Auth: fixedAuth{}, Clock: func() time.Time { return now }}
	expect(t, env, "azdo_auth_status", "", `{"isAuthenticated":false,"path":"anonymous","source":"anonymous","warnings":[]}`)
	env.Auth = fixedAuth{Authenticated: true, ExpiresAt: now.Add(-time.Hour)}
	expect(t, env, "azdo_auth_status", "", `"looksExpired":true,"expiresOnUtc":"2026-01-01T23:00:00+00:00"`)
}
