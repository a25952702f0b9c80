package e2e

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/hlx/hlx/internal/testkit/hlxtest"
	"github.com/hlx/hlx/internal/testkit/simci"
	"github.com/hlx/hlx/providers"
)

func TestReplayRecoveryCommandsCollectWhatWasMissed(t *testing.T) {
	t.Parallel()
	w := newToolsWorld(t, simci.Options{TestPageSize: 4})
	other := simci.Generate(simci.Spec{Seed: 1, Org: "acme", Project: "Web Shop", LogLines: 10, EarlierAttempt: true})
	w.sim.Add(other)
	type args = hlxtest.Args
	usual := w.machine.Snapshot(w.build)
	bare := w.machine.Snapshot(w.build, "--log-scope", "none", "--test-scope", "none", "--helix-scope", "none")
	members := w.machine.Snapshot(w.build, "--download-artifact-members", "**/build.log")
	listed := w.machine.Snapshot(w.build, "--download-test-attachments", "*.txt")
	missing := map[string]hlxtest.Client{}
	for _, path := range []string{usual, bare, members, listed} {
		missing[path] = hlxtest.Replaying(t, path).Connect(nil)
	}
	green := args{"jobId": w.job, "workItem": w.greenItem}
	for name, c := range map[string]struct {
		from, tool string
		args       args
	}{
		"another build":      {usual, "azdo_build", args{"buildUrl": other.URL()}},
		"its timeline":       {usual, "azdo_timeline", args{"buildUrl": other.URL()}},
		"its first attempt":  {usual, "azdo_timeline", args{"buildUrl": other.URL(), "timelineId": other.Earlier[0].ID}},
		"its logs":           {usual, "azdo_search_log", args{"buildUrl": other.URL(), "logId": 1}},
		"its changes":        {usual, "azdo_changes", args{"buildUrl": other.URL()}},
		"its artifacts":      {usual, "azdo_artifacts", args{"buildUrl": other.URL()}},
		"a passed log":       {usual, "azdo_log", w.ofBuild(args{"logId": w.greenLog})},
		"an unknown log":     {usual, "azdo_log", w.ofBuild(args{"logId": 9999})},
		"every log":          {bare, "azdo_search_log", w.ofBuild(args{"maxLogsToSearch": 500})},
		"test runs":          {bare, "azdo_test_runs", w.ofBuild(nil)},
		"failed tests":       {bare, "azdo_test_results", w.ofBuild(args{"runId": w.run})},
		"passed tests":       {usual, "azdo_test_results", w.ofBuild(args{"runId": w.run, "outcomes": "Passed"})},
		"an attachment list": {usual, "azdo_test_attachments", args{"runId": w.run}},
		"an attachment":      {usual, "azdo_download_test_attachments", args{"runId": w.run, "resultId": simci.FirstResultID, "pattern": "*.dmp"}},
		"its member":         {listed, "azdo_download_test_attachments", args{"runId": w.run, "pattern": "*.zip", "memberPath": "raw/hits.bin"}},
		"its members":        {listed, "azdo_download_test_attachments", args{"runId": w.run, "pattern": "*.zip", "memberPattern": "**"}},
		"an artifact":        {usual, "azdo_download_artifacts", w.ofBuild(args{"artifactName": w.logs.Name})},
		"a member":           {usual, "azdo_download_artifacts", w.ofBuild(args{"artifactName": w.logs.Name, "memberPath": "Release/build.log"})},
		"members":            {usual, "azdo_download_artifacts", w.ofBuild(args{"artifactName": w.logs.Name, "memberPattern": "**/*.binlog"})},
		"more members":       {members, "azdo_download_artifacts", w.ofBuild(args{"artifactName": w.logs.Name, "memberPattern": "**/*.binlog"})},
		"the Helix jobs":     {bare, "azdo_helix_jobs", w.ofBuild(nil)},
		"a failed job":       {bare, "helix_status", args{"jobId": w.job}},
		"a passed job":       {usual, "helix_status", args{"jobId": w.greenJob}},
		"a passed item":      {usual, "helix_work_item", green},
		"its console":        {usual, "helix_logs", green},
		"its files":          {usual, "helix_files", green},
		"an upload":          {usual, "helix_download", w.ofItem(args{"pattern": "*.binlog"})},
	} {
		miss := missing[c.from].Try(c.tool, c.args)
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			recovery := replayRecovery(t, miss)
			machine := hlxtest.NewMachine(t, w.sim.Env()...)
			if run := machine.Run(recovery.Argv...); run.Code != 2 {
				run.Exits(0)
			}
			client := hlxtest.Replaying(t, machine.Path(recovery.Argv[len(recovery.Argv)-1])).Connect(nil)
			answer := client.Try(c.tool, c.args)
			if strings.Contains(answer.Text, string(providers.NotInSnapshot)) || answer.IsError != (name == "an unknown log") {
				t.Errorf("after %s: %.1500s", recovery.Command, answer.Text)
			}
			if c.from == members {
				client.JSON("azdo_download_artifacts", w.ofBuild(args{"artifactId": w.build.Artifacts[2].ID, "memberPath": "Release/build.log"})).Has(hlxtest.Want{"ok": true})
			}
		})
	}
}

// replayRecovery returns the command of the first miss in an answer: its error, a gap, or a row of its report.
func replayRecovery(t *testing.T, answer hlxtest.Answer) *providers.Recovery {
	t.Helper()
	miss := answer.Failure
	if !answer.IsError {
		document := hlxtest.Parse(t, answer.Text)
		if report, ok := document.Get("delivery.localPath").(string); ok {
			document = hlxtest.Parse(t, toolsRead(t, report))
		}
		for _, path := range []string{"gaps.0", "results.0.error", "primaryAcquisitionError"} {
			if data, _ := json.Marshal(document.Get(path)); miss == nil && json.Unmarshal(data, &miss) != nil {
				t.Fatalf("%s is not an error: %s", path, data)
			}
		}
	}
	if miss == nil || miss.Kind != providers.NotInSnapshot || miss.Resource.Recovery == nil ||
		!slices.Contains(miss.Resource.Recovery.UnsetEnvironment, "HLX_EVAL_SNAPSHOT") {
		t.Fatalf("no recovery in %.1500s", answer.Text)
	}
	return miss.Resource.Recovery
}

func TestReplayAnswersALinkFromACacheExport(t *testing.T) {
	t.Parallel()
	w := newToolsWorld(t, simci.Options{PlainLinks: true})
	link := hlxtest.Args{"url": hlxtest.NewMachine(t, w.sim.Env()...).Connect(nil).JSON("helix_files", toolsWith(w.ofItem(nil), "workItem", w.greenItem)).Text("testResults.0.uri")}
	toolsSays(t, hlxtest.Replaying(t, w.machine.Snapshot(w.build)).Connect(nil).Fails("helix_download", link, providers.NotInSnapshot).Message, "hlx snapshot export")

	want := toolsRead(t, w.machine.Connect(nil).JSON("helix_download", link).Text("downloadedFiles.0"))
	w.machine.Run("snapshot", "export", "cached").Exits(0)
	toolsSame(t, "the file", toolsRead(t, hlxtest.Replaying(t, w.machine.Path("cached")).Connect(nil).JSON("helix_download", link).Text("downloadedFiles.0")), want)
}
