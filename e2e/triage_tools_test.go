package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hlx/hlx/internal/testkit/hlxtest"
	"github.com/hlx/hlx/internal/testkit/simci"
	"github.com/hlx/hlx/internal/testkit/testenv"
	"github.com/hlx/hlx/providers"
)

const triageTool = "triage_pipeline_failure"

// triageBoth returns the live triage of a build, which a default snapshot must repeat byte for byte.
func triageBoth(t *testing.T, build *simci.Build) hlxtest.Document {
	t.Helper()
	sim, machine := hlxtest.Simulate(t, simci.Options{Token: toolsToken}, build)
	replay := hlxtest.Replaying(t, machine.Snapshot(build)).Connect(nil)
	live := hlxtest.NewMachine(t, sim.Env()...).Connect(nil)
	var text string
	for _, format := range []string{"text", "markdown", "json"} {
		args := hlxtest.Args{"run": build.URL(), "format": format}
		text = live.Text(triageTool, args)
		toolsSame(t, format, replay.Text(triageTool, args), text)
		if t.Log(text); len(text) > 6000 {
			t.Errorf("the %s answer has %d bytes", format, len(text))
		}
	}
	answer := hlxtest.Parse(t, text).Has(hlxtest.Want{"complete": true, "gaps.#": 0})
	for _, finding := range answer.Each("findings") {
		replay.Text(finding.Text("more.tool"), finding.Get("more.arguments").(map[string]any))
	}
	return answer
}

func TestTriageRecordedBuilds(t *testing.T) {
	t.Parallel()
	for id, want := range map[int64]hlxtest.Want{
		618592: {
			"findings.*.category": []string{"build", "infrastructure"}, "findings.0.message": hlxtest.Containing("MSB3073"),
			"findings.1.where.0": hlxtest.Containing("tvOS_arm64"),
		},
		795146: {
			"run.state": "succeeded", "findings.*.category": []string{"test", "infrastructure"}, "findings.*.passedOnRetry": []int{1, 1},
			"findings.0.where.0": hlxtest.Containing("System.Linq.Expressions.Tests (attempt 1; retry passed)"),
		},
		799195: {"run.state": "failed", "findings.*.places": []int{1, 1, 3}, "findings.2.history": nil},
	} {
		for _, realText := range []bool{false, true} {
			if realText && id != 799195 && testing.Short() {
				continue
			}
			t.Run(fmt.Sprint(id, realText), func(t *testing.T) {
				t.Parallel()
				var logs []string
				if realText {
					logs = replayRealLogs(t)
				}
				build, err := simci.FromRecording(testenv.Shared(t, "wire/azdo"), id, logs)
				if err != nil {
					t.Fatal(err)
				}
				want := want
				if id == 799195 && realText { // That log has a failed test, and the outage behind it.
					want = hlxtest.Want{"findings.*.category": []string{"test", "infrastructure", "test", "unknown"}, "findings.3.places": 3}
				}
				if answer := triageBoth(t, build).Has(want); id == 799195 {
					toolsSays(t, answer.Text("findings.*.where"), "Microsoft.Extensions.Configuration.Ini.Tests", "format.py")
				}
			})
		}
	}
}

func TestTriageGroupsAlikeLegsAndDropsWrappers(t *testing.T) {
	t.Parallel()
	triageBoth(t, simci.Generate(simci.Spec{FailedJobs: 40, LogLines: 20, LostAgent: true, EarlierAttempt: true})).Has(hlxtest.Want{
		"findings.*.places": []int{40, 1, 1, 1}, "findings.0.message": hlxtest.Containing("CS0103"), "findings.1.testName": simci.FailedTest,
		"findings.2.category": "infrastructure", "findings.3.passedOnRetry": 1, "findings.3.earlierAttempt": true,
	})
}

func TestTriageFindsHelixFailuresWhereverTheyAreNamed(t *testing.T) {
	t.Parallel()
	answer := triageBoth(t, simci.Generate(simci.Spec{
		Succeeded: true, Monitor: true, HelixInLogOnly: true, HelixInCommentOnly: true, DataDriven: true, EmptyLog: true,
	})).Has(hlxtest.Want{"totalFindings": 5, "findings.4.category": "unknown", "findings.4.source": "status"})
	toolsSays(t, answer.Text("findings.*.where"), simci.MonitoredItem, simci.LogOnlyItem, simci.CommentOnlyItem, simci.EmptyLogJob)
	toolsSays(t, answer.Text("findings.*.message"), "FormatException")
}

func TestTriagePagesEveryFindingWithinItsSize(t *testing.T) {
	t.Parallel()
	build := simci.Generate(simci.Spec{FailedWorkItems: 30})
	_, machine := hlxtest.Simulate(t, simci.Options{Token: toolsToken}, build)
	client, seen := machine.Connect(nil), map[string]bool{}
	for args := (hlxtest.Args{"run": build.ID}); args != nil; {
		text := client.Text(triageTool, args)
		page := hlxtest.Parse(t, text).Has(hlxtest.Want{"totalFindings": 31})
		if len(text) > 6000 {
			t.Errorf("a page has %d bytes", len(text))
		}
		for _, finding := range page.Each("findings") {
			seen[finding.Text("signature")] = true
		}
		args, _ = page.Get("next.arguments").(map[string]any)
	}
	if len(seen) != 31 {
		t.Errorf("the pages hold %d findings", len(seen))
	}
	client.Refuses(triageTool, hlxtest.Args{"run": build.ID, "offset": 31}, "past the end")
	client.Refuses(triageTool, hlxtest.Args{"run": build.ID, "signature": "0000"}, "no finding")
	client.Fails(triageTool, hlxtest.Args{"run": build.ID + 1}, providers.NotFound)
}

func TestTriagePrefersReportsAndFallsBackOneAtATime(t *testing.T) {
	t.Parallel()
	build := simci.Generate(simci.Spec{Succeeded: true})
	for i, job := range []string{"kept", "expired"} {
		log := build.AddLog(simci.Text("--- FAIL: TestFromLog (0.00s)\n    a_test.go:9: got 1 in " + job + "\nFAIL\n"))
		build.Timeline.Records = append(build.Timeline.Records,
			simci.Record{ID: job, Type: "Job", Name: job, Result: simci.Failed},
			simci.Record{ID: job + "-step", ParentID: job, Type: "Task", Name: "Test", Result: simci.Failed, LogID: log})
		build.Artifacts = append(build.Artifacts, simci.Artifact{Name: "junit-" + job, Source: job, Expired: i == 1, Members: []simci.Member{{
			Path: "out/results.xml", Content: simci.Text(`<testsuite><testcase classname="a" name="FromReport"><failure message="boom"/></testcase></testsuite>`),
		}}})
	}
	build.Result = simci.Failed
	_, machine := hlxtest.Simulate(t, simci.Options{Token: toolsToken}, build)
	both := hlxtest.Want{"findings.*.source": []string{"log", "test report"}, "findings.1.testName": "a.FromReport", "gaps.*.kind": []string{"not_found"}, "complete": false}
	args := hlxtest.Args{"run": build.ID}
	for _, on := range []hlxtest.Machine{
		machine, hlxtest.Replaying(t, machine.Snapshot(build, "--download-azdo-artifacts", "junit-*")),
		hlxtest.Replaying(t, machine.Snapshot(build, "--baseline", "1")),
	} {
		client := on.Connect(nil)
		client.Follow(client.JSON(triageTool, args).Has(both), "findings.1.more").Has(hlxtest.Want{"tests.failed": 1, "format": "junit"})
	}
	hlxtest.Replaying(t, machine.Snapshot(build)).Connect(nil).JSON(triageTool, args).
		Has(hlxtest.Want{"findings.*.source": []string{"log", "log"}, "complete": true, "gaps.*.kind": []string{"optional_not_collected"}})
}

func TestTriageHistory(t *testing.T) {
	t.Parallel()
	day := time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
	main := simci.Generate(simci.Spec{ID: 71, Seed: 1, Branch: "refs/heads/main", QueueTime: day})
	pull := simci.Generate(simci.Spec{ID: 72, Seed: 2, QueueTime: day.AddDate(0, 0, 1)})
	_, machine := hlxtest.Simulate(t, simci.Options{Token: toolsToken}, main, pull)
	for _, run := range []string{"71", main.URL(), "72"} {
		machine.Run("triage", run).Exits(0).Says("CS0103")
	}
	known := hlxtest.Want{
		"findings.*.history.otherRuns": []int{1, 1}, "findings.0.history.firstSeen": hlxtest.Containing("2026-03-01"),
		"findings.0.history.targetBranch.failing": 1, "findings.0.history.targetBranch.inLatest": true,
	}
	signature := machine.Run("triage", "72", "--json").Exits(0).JSON().Has(known).Text("findings.0.signature")
	note, ask := hlxtest.Args{"signature": signature, "note": "Broken by the rename."}, hlxtest.Args{"signature": signature}
	client := machine.Connect(nil)
	client.JSON("record_triage_note", note).Has(hlxtest.Want{"added": true, "warnings": nil})
	client.JSON("record_triage_note", note).Has(hlxtest.Want{"added": false, "noteCount": 1})
	client.Refuses("record_triage_note", hlxtest.Args{"signature": "CS0103", "note": "x"}, "not a signature")
	client.Refuses("find_similar_past_failures", nil, "give a signature")

	machine.Run("cache", "clear").Exits(0)
	machine.Connect(nil).JSON("find_similar_past_failures", ask).Has(hlxtest.Want{"failures.0.runs": 2, "failures.0.notes.0.text": note["note"]})
	machine.Run("triage", "72").Says("Note: Broken by the rename.", "in 1 other run since 2026-03-01")
	machine.With("AZDO_TOKEN=a-renewed-token").Connect(nil).JSON("find_similar_past_failures", ask).
		Has(hlxtest.Want{"failures.0.runs": 2, "failures.0.noteCount": 1})

	// Replay on the same machine knows the snapshot's builds, and none of the machine's notes.
	machine.Run("collect", "azdo-builds", "--query-json", "{}", "--export", "set").Exits(0)
	replay := machine.With("HLX_EVAL_SNAPSHOT=set")
	first := replay.Connect(nil)
	byText := hlxtest.Args{"text": "cs0103"}
	first.JSON("find_similar_past_failures", byText).Has(hlxtest.Want{"failures.*.runs": []int{2}, "failures.0.noteCount": 0})
	first.JSON("record_triage_note", note).Has(hlxtest.Want{"added": true})
	first.JSON(triageTool, hlxtest.Args{"run": 72}).Has(known).Has(hlxtest.Want{"findings.0.history.noteCount": 1})
	replay.Connect(nil).JSON("find_similar_past_failures", ask).Has(hlxtest.Want{"failures.0.noteCount": 0})
}

func TestTriageAnswersWithoutHistory(t *testing.T) {
	t.Parallel()
	build := simci.Generate(simci.Spec{})
	_, machine := hlxtest.Simulate(t, simci.Options{Token: toolsToken}, build)
	triageWrite(t, machine.Path("file"), "")
	machine.With("HLX_DATA_DIR="+machine.Path("file")).Run("triage", fmt.Sprint(build.ID)).Exits(0).Says("CS0103", "This run was not recorded")
}

func triageWrite(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestTriageKnownIssues(t *testing.T) {
	t.Parallel()
	build := simci.Generate(simci.Spec{})
	_, machine := hlxtest.Simulate(t, simci.Options{Token: toolsToken}, build)
	for name, text := range map[string]string{
		"compile.md": "Seen twice.\n```json\n{\"ErrorMessage\": \"rentedLength\"}\n```\n",
		"item.json":  `[{"ErrorPattern": "command exited with \\d"}, {"ErrorMessage": "END OF WORK ITEM", "ExcludeConsoleLog": true}]`,
		"zero.json":  `{"ErrorMessage": "", "ErrorPattern": ""}`,
	} {
		triageWrite(t, machine.Path("rules", name), text)
	}
	want := hlxtest.Want{
		"findings.0.knownIssues.*.rule": []string{"compile.md"}, "findings.0.knownIssues.0.in": "failure",
		"findings.1.knownIssues.*.rule": []string{"item.json[1]"}, "findings.1.knownIssues.0.matchedLine": hlxtest.Containing("Command exited with 1"),
		"warnings.0": hlxtest.Containing("zero.json is not used"),
	}
	args := hlxtest.Args{"run": build.ID}
	machine.Run("triage", fmt.Sprint(build.ID), "--known-issues", "rules", "--json").Exits(0).JSON().Has(want)
	machine.Connect(nil, "--known-issues", "rules").JSON(triageTool, args).Has(want)
	machine.With("HLX_KNOWN_ISSUES=rules").Run("call", triageTool, "--arg", fmt.Sprint("run=", build.ID)).Exits(0).JSON().Has(want)
	machine.Run("mcp", "--known-issues", "absent").Exits(1).Says("known issues cannot be read")
}

func TestTriageMarkdownHoldsProviderText(t *testing.T) {
	t.Parallel()
	const hostile = "``` @octocat <img src=x> [a](b) ##vso[task.complete]\n# heading `"
	build := simci.Generate(simci.Spec{Succeeded: true})
	build.Definition.Name = hostile
	build.TestRuns = []simci.TestRun{{Name: hostile, Results: []simci.TestResult{{Name: hostile, Outcome: "Failed", ErrorMessage: hostile, StackTrace: "````\n" + hostile + "x"}}}}
	_, machine := hlxtest.Simulate(t, simci.Options{Token: toolsToken}, build)
	text := machine.Run("triage", fmt.Sprint(build.ID), "--format", "markdown").Exits(0).Says("<img").Stdout
	if strings.Contains(text, "@octocat") || strings.Contains(text, "##vso[") || strings.Contains(triageOutsideCode(text), "img") {
		t.Errorf("provider text is live in:\n%s", text)
	}
}

// triageOutsideCode drops code as Markdown reads it: from a run of backticks to the next run of the same length.
func triageOutsideCode(text string) string {
	var outside strings.Builder
	for open := 0; text != ""; {
		run := len(text) - len(strings.TrimLeft(text, "`"))
		switch {
		case run == 0 && open == 0:
			outside.WriteByte(text[0])
		case open == 0:
			open = run
		case run == open:
			open = 0
		}
		text = text[max(run, 1):]
	}
	return outside.String()
}

func TestTriageExtractTool(t *testing.T) {
	t.Parallel()
	const tool = "extract_failure_signal"
	build := simci.Generate(simci.Spec{})
	_, machine := hlxtest.Simulate(t, simci.Options{Token: toolsToken}, build)
	client := machine.Connect(nil, "--toolsets", "triage")
	signature := client.JSON(triageTool, hlxtest.Args{"run": build.ID}).Text("findings.1.signature")
	job, _ := build.WorkItem(simci.FailedItem)
	for _, file := range []string{"", "testResults.xml", simci.FailedItem + ".trx"} {
		client.JSON(tool, hlxtest.Args{"jobId": job.ID, "workItem": simci.FailedItem, "fileName": file}).Has(hlxtest.Want{"signals.0.signature": signature})
	}
	toolsSays(t, client.Text(tool, hlxtest.Args{"run": build.ID, "logId": build.Task(simci.CompileJob, simci.BuildStep).LogID, "format": "text"}), "CS0103")

	var many strings.Builder
	for i := range 200 {
		fmt.Fprintf(&many, "a.cs(1,1): error CS0103: The name '%s' does not exist\n", strings.Repeat("x", i+1))
	}
	if text := client.Text(tool, hlxtest.Args{"text": many.String(), "maxBytes": 1500}); len(text) > 1500 || !strings.Contains(text, "raise maxBytes") {
		t.Errorf("got %d bytes: %s", len(text), text)
	}
	triageWrite(t, machine.Path("local.log"), simci.CompilerError)
	if text := client.Text(tool, hlxtest.Args{"text": machine.Path("local.log")}); strings.Contains(text, "CS0103") {
		t.Error("a path was read")
	}
	client.Refuses(tool, hlxtest.Args{"run": build.ID}, "exactly one")
	disabled := machine.With("HLX_DISABLE_FILE_SEARCH=true").Connect(nil)
	disabled.Refuses(tool, hlxtest.Args{"text": "x"}, "HLX_DISABLE_FILE_SEARCH")
	disabled.Refuses(triageTool, hlxtest.Args{"run": build.ID}, "HLX_DISABLE_FILE_SEARCH")
}

func TestTriageKeepsTheOutageBehindAMissingPackage(t *testing.T) {
	t.Parallel()
	const origin = "src/Shop.csproj(0,0): error NU1301: "
	lines := []string{
		origin + "Unable to load the service index for source https://feed.example.test/v3/index.json.",
		origin + "  Response status code does not indicate success: 503 (Service Unavailable).",
	}
	for listed := range 3 {
		build := simci.Generate(simci.Spec{})
		task := build.Task(simci.CompileJob, simci.BuildStep)
		task.Issues, task.LogID = nil, build.AddLog(simci.Text("restoring\n"+strings.Join(lines, "\n")+"\n##[error]Bash exited with code '1'.\n"))
		for _, line := range lines[:listed] {
			task.Issues = append(task.Issues, simci.Issue{Type: "error", Message: line})
		}
		var found []string
		for _, finding := range triageBoth(t, build).Each("findings") {
			if message := finding.Text("message"); strings.Contains(message, "NU1301") || strings.Contains(message, "503") {
				found = append(found, finding.Text("category")+": "+message)
			}
		}
		if len(found) != 1 || !strings.HasPrefix(found[0], "infrastructure: NU1301: Unable") || !strings.Contains(found[0], "503") {
			t.Errorf("with %d lines in the timeline: %q", listed, found)
		}
	}
}
