package helixtools_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/hlx/hlx/internal/testkit/testenv"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/azdo/tools/azdotools"
	"github.com/hlx/hlx/providers/helix"
	"github.com/hlx/hlx/providers/helix/helixtools"
)

const (
	jobID   = "0a1b2c3d-1111-2222-3333-abcdefabcdef"
	otherID = "ffffffff-1111-2222-3333-abcdefabcdef"
	itemURL = "https://helix.dot.net/api/2019-06-17/jobs/" + jobID + "/workitems/My%20Tests"
	ofJob   = `"jobId":"` + jobID + `"`
	ofItem  = `"jobId":"` + itemURL + `/console"`
)

var job = helix.Reader{JobID: jobID}

// failedJob holds one work item of each outcome, and the console and uploads of "My Tests". uploads alternate
// between names and contents.
func failedJob(uploads ...string) (testenv.Source, *tools.Env) {
	source := testenv.Source{}
	source.Put(helix.ClassJob.Of(job.IDs("")), `{"Name":"`+jobID+`","QueueId":"ubuntu","InitialWorkItemCount":7}`)
	source.Put(helix.ClassWorkItems.Of(job.IDs("")), `[{"Name":"HelixController Work Queueing"},
		{"Name":"green","State":"Finished","ExitCode":0}, {"Name":"late green"}, {"Name":"running"}, {"Name":"unknown","State":"Finished"},
		{"Name":"crashed","State":"Finished","ExitCode":139}, {"Name":"stale","State":"TimedOut"}, {"Name":"My Tests","ExitCode":1}]`)
	for name, details := range map[string]string{
		"late green": `{"State":"Finished","ExitCode":0}`, "running": `{"State":"Running"}`, "stale": `{"State":"Running"}`,
		"My Tests": `{"State":"Finished","ExitCode":1,"MachineName":"m1","Started":"2026-01-02T03:00:00Z","Finished":"2026-01-02T03:03:05Z"}`,
	} {
		source.Put(helix.ClassWorkItem.Of(job.IDs(name)), details)
	}
	source.Put(helix.ClassConsole.Of(job.IDs("My Tests")), "start\x00\n\x1b[31mA [FAIL]\x1b[0m\nend\n")
	files := []helix.File{}
	for upload := range slices.Chunk(uploads, 2) {
		files = append(files, helix.File{Name: upload[0], Link: "https://blob.example/link"})
		source.Put(job.FileRef("My Tests", upload[0]), upload[1])
	}
	listing, _ := tools.Marshal(files)
	source.Put(helix.ClassFiles.Of(job.IDs("My Tests")), string(listing))
	return source, &tools.Env{Source: source, Catalog: source}
}

func call(ctx context.Context, env *tools.Env, name, members string) (any, error) {
	args, err := tools.ParseArgs([]byte("{" + members + "}"))
	for _, tool := range helixtools.All() {
		if tool.Name == name && err == nil {
			return tool.Call(ctx, env, args)
		}
	}
	return nil, fmt.Errorf("cannot call %s: %w", name, err)
}

// answer returns a call's JSON, or its error with the kind in front.
func answer(t *testing.T, env *tools.Env, name, members string) string {
	result, err := call(t.Context(), env, name, members)
	if failure := providers.AsError(err); failure != nil {
		return fmt.Sprintf("error %s: %v", failure.Kind, err)
	} else if err != nil {
		return "error: " + err.Error()
	}
	data, _ := tools.Marshal(result)
	return string(data)
}

func expect(t *testing.T, env *tools.Env, name, members string, fragments ...string) {
	t.Helper()
	got := answer(t, env, name, members)
	for _, fragment := range fragments {
		if !strings.Contains(got, fragment) {
			t.Errorf("%s {%s} gives %s\nwhich lacks %s", name, members, got, fragment)
		}
	}
}

func TestTheTwentyToolsFitTheirShareOfTheToolList(t *testing.T) {
	const annotationBytes, limit = 120, 12500
	all, size := append(helixtools.All(), azdotools.All()...), 0
	for _, tool := range all {
		size += len(tool.Name) + len(tool.Description) + len(tool.InputSchema()) + annotationBytes
	}
	t.Logf("%d bytes", size)
	if len(all) != 20 || size > limit {
		t.Errorf("%d tools take %d bytes, want 20 in at most %d", len(all), size, limit)
	}
}

func TestStatusNeverGuessesAnUnreadItem(t *testing.T) {
	source, env := failedJob()
	expect(t, env, "helix_status", ofJob,
		`"totalWorkItems":7,"failedCount":3,"passedCount":2,"inProgressCount":1,"unreadCount":1`, `"passed":null`, `"unread":["unknown"]`,
		`{"name":"My Tests","exitCode":1,"state":"Finished","machineName":"m1","duration":"3m 5s","consoleLogUrl":"`+itemURL+`/console","failureCategory":"TestFailure"}`,
		`"failed":[{"name":"crashed","exitCode":139`, `"name":"stale","exitCode":-1,"state":"TimedOut"`, `"inProgress":[{"name":"running","exitCode":-1`,
		`"complete":false`, `"gapTotal":2`, `"helixUrl":"https://helix.dot.net/api/jobs/`+jobID+`/details"`)
	env.Endpoints = map[string]string{helix.Provider: "https://helix.example/"}
	expect(t, env, "helix_status", ofJob+`,"filter":"Passed"`, `"failed":null`,
		`"passed":[{"name":"green","exitCode":0,"state":null,"machineName":null,"duration":null,"consoleLogUrl":"https://helix.example/api/`)

	source.Put(helix.ClassWorkItems.Of(job.IDs("")), `[{"Name":"HelixController Work Queueing"}]`)
	expect(t, env, "helix_status", ofJob+`,"filter":"all"`, `"failed":[],"passed":[],"note":"The job was sent 7 work items but lists 0`)
	delete(source, helix.ClassJob.Of(job.IDs("")).Key())
	expect(t, env, "helix_status", ofJob, `"name":null`, `"gapTotal":1`)
	delete(source, helix.ClassWorkItems.Of(job.IDs("")).Key())
	expect(t, env, "helix_status", ofJob, "error not_in_snapshot")
}

func TestBatchStatusCountsEachReadableJobOnce(t *testing.T) {
	_, env := failedJob()
	expect(t, env, "helix_batch_status", fmt.Sprintf(`"jobIds":[%q,%q,%q]`, otherID, jobID, itemURL),
		`"totalFailed":3,"totalPassed":2,"totalInProgress":1,"totalUnread":1,"jobCount":1`,
		`"failureBreakdown":{"Crash":1,"TestFailure":1,"Timeout":1}`, `"unreadJobs":["`+otherID, `"gapTotal":3`)
	expect(t, env, "helix_batch_status", fmt.Sprintf(`"jobIds":[%q]`, otherID), "error not_in_snapshot")
	expect(t, env, "helix_batch_status", `"jobIds":"`+strings.Repeat(jobID+",", 51)+`"`, "error: jobIds takes 1 to 50")
	expect(t, env, "helix_batch_status", `"jobIds":["0a1b2c3d"]`, "not a Helix job id")
}

func TestWorkItemItsFilesAndItsConsole(t *testing.T) {
	_, env := failedJob("a.BINLOG", "", "out/a.trx", "", "core.1", "")
	expect(t, env, "helix_work_item", ofItem, `"isCompleted":true,"files":[{"name":"a.BINLOG","uri":"https://blob.example/link"}`)
	expect(t, env, "helix_work_item", ofItem+`,"workItem":"running"`, `"isCompleted":false,"files":null,"complete":false`)
	expect(t, env, "helix_work_item", ofJob, "error: workItem is required")
	expect(t, env, "helix_files", ofItem, `"binlogs":[{"name":"a.BINLOG"`, `"testResults":[{"name":"out/a.trx"`, `"other":[{"name":"core.1"`)
	expect(t, env, "helix_logs", ofItem+`,"tail":2`, `"A [FAIL]\nend\n"`)
}

func TestFindFilesGoesPastUncollectedItems(t *testing.T) {
	source, env := failedJob("a.binlog", "", "b.txt", "")
	const binlog = `"results":[{"workItem":"My Tests","files":[{"name":"a.binlog","uri":"https://blob.example/link"}]}]`
	expect(t, env, "helix_find_files", ofJob+`,"pattern":"*.binlog","maxItems":2`, `"scannedItems":2,"readItems":1,"found":1`, binlog, `"gapTotal":6`)
	expect(t, env, "helix_find_files", ofItem+`,"pattern":"*.binlog"`, `"scannedItems":1`, binlog+"}")
	expect(t, env, "helix_find_files", ofJob+`,"workItem":"green"`, "error not_in_snapshot")
	source.Put(helix.ClassFiles.Of(job.IDs("green")), "[]")
	expect(t, env, "helix_find_files", ofJob+`,"maxItems":1`, `"results":[],"truncated":true`, "1 of 7")
}

func TestSearch(t *testing.T) {
	_, env := failedJob("wasm-console.log", "error one", "console.log", "\xff\xfeE\x00R\x00R\x00O\x00R\x00", "a.dmp", "error\x00")
	expect(t, env, "helix_search", ofItem+`,"pattern":"[fail]","contextLines":0`,
		`{"workItem":"My Tests","fileName":null,"pattern":"[fail]","totalLines":3,"matchCount":1,"truncated":false,"matches":[{"lineNumber":2,"line":"A [FAIL]","context":null}]}`)
	expect(t, env, "helix_search", ofItem+`,"pattern":"^(a|end)","regex":true,"maxMatches":1`, `"matchCount":1,"truncated":true`)
	expect(t, env, "helix_search", ofItem+`,"fileName":"console.log"`, `"line":"ERROR"`)
	expect(t, env, "helix_search", ofItem+`,"fileName":"*.log"`, `"fileName":"wasm-console.log"`, "Only the first")
	for name, want := range map[string]error{"a.dmp": helixtools.ErrBinary, "absent": helixtools.ErrNoMatch} {
		if _, err := call(t.Context(), env, "helix_search", ofItem+`,"fileName":"`+name+`"`); !errors.Is(err, want) {
			t.Errorf("%s gives %v", name, err)
		}
	}
	env.NoFileSearch = true
	expect(t, env, "helix_search", ofItem, "HLX_DISABLE_FILE_SEARCH")
	expect(t, env, "helix_parse_uploaded_trx", ofItem, "HLX_DISABLE_FILE_SEARCH")
}

func TestParseResults(t *testing.T) {
	const xunit = `<assemblies><assembly><collection><test name="A" result="Pass"/>
		<test name="B" result="Fail" time="1.5"><failure><message>boom</message></failure></test></collection></assembly></assemblies>`
	source, env := failedJob("testResults.xml", xunit, "broken.trx", "<TestRun><Res", "custom.xml", xunit, "core.77", "")
	expect(t, env, "helix_parse_uploaded_trx", ofItem, `"fileCount":1`, `"totalTests":2,"passed":1,"failed":1,"skipped":0`,
		`"results":[{"testName":"B","outcome":"Failed","duration":"1.5s","computerName":null,"errorMessage":"boom"`, `"gapKinds":{"invalid_response":1}`)
	expect(t, env, "helix_parse_uploaded_trx", ofItem+`,"fileName":"custom.xml","includePassed":true`, `"testName":"A"`)
	delete(source, job.FileRef("My Tests", "testResults.xml").Key())
	expect(t, env, "helix_parse_uploaded_trx", ofItem+`,"fileName":"testResults.xml"`, "error not_in_snapshot", "azdo_test_results")
	_, env = failedJob("core.77", "", "run.log", "")
	expect(t, env, "helix_parse_uploaded_trx", ofItem, "error: the work item uploaded no test report", `crash: "core.77"`, "run.log")
}

type tokenAuth string

func (a tokenAuth) Status(context.Context, string) (providers.AuthStatus, error) {
	return providers.AuthStatus{Authenticated: a != "", Source: string(a)}, nil
}

func TestLocalTools(t *testing.T) {
	expect(t, &tools.Env{Auth: tokenAuth("")}, "helix_auth_status", "", `{"isAuthenticated":false,"source":"none"}`)
	expect(t, &tools.Env{Auth: tokenAuth("git")}, "helix_auth_status", "", `{"isAuthenticated":true,"source":"git"}`)
	expect(t, &tools.Env{}, "helix_ci_guide", `"repo":"dotnet/roslyn"`, "roslyn-CI")
}
