package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hlx/hlx/internal/testkit/hlxtest"
	"github.com/hlx/hlx/internal/testkit/simci"
	"github.com/hlx/hlx/internal/testkit/testenv"
)

func TestReplayRecordedBuilds(t *testing.T) {
	t.Parallel()
	for id, earlier := range map[int64]int{799195: 3, 618592: 0, 795146: 1} {
		if id == 618592 && testing.Short() {
			continue
		}
		t.Run(fmt.Sprint(id), func(t *testing.T) {
			t.Parallel()
			build, err := simci.FromRecording(testenv.Shared(t, "wire/azdo"), id, replayRealLogs(t))
			if err != nil || len(build.Earlier) != earlier {
				t.Fatalf("the recording: %v", err)
			}
			sim, machine := hlxtest.Simulate(t, simci.Options{Token: toolsToken}, build)
			path := machine.Snapshot(build)
			sim.Close()

			offline := hlxtest.Replaying(t, path)
			offline.Run("snapshot", "validate", path).Exits(0)
			client := offline.Connect(nil)
			client.JSON("hlx_snapshot_info", nil).Has(hlxtest.Want{"complete": true})
			for _, timeline := range append(build.Earlier, build.Timeline) {
				replayHoldsAttempt(t, client, id, timeline)
			}
			if id == 799195 {
				replayLeadsToWorkItem(t, client, "Microsoft.Extensions.Configuration.Ini.Tests")
			}
		})
	}
}

// replayRealLogs returns the corpus's logs, less the large ones: a job's log repeats those of all its tasks.
func replayRealLogs(t *testing.T) []string {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(testenv.Shared(t, "corpus/logs"), "*", "*.gz"))
	paths = slices.DeleteFunc(paths, func(path string) bool {
		info, err := os.Stat(path)
		return err != nil || info.Size() > 30<<10
	})
	if len(paths) == 0 {
		t.Fatal("the corpus has no logs")
	}
	return paths
}

func replayHoldsAttempt(t *testing.T, client hlxtest.Client, build int64, timeline simci.Timeline) {
	t.Helper()
	client.JSON("azdo_timeline", hlxtest.Args{"buildId": build, "timelineId": timeline.ID, "projection": "summary"}).
		Has(hlxtest.Want{"timelineRecords": len(timeline.Records)})
	for _, record := range timeline.Records {
		if record.Type != "Task" || record.Result != simci.Failed || record.LogID == 0 {
			continue
		}
		log := client.Text("azdo_log", hlxtest.Args{"buildId": build, "logId": record.LogID})
		if len(record.Issues) > 0 {
			toolsSays(t, log, strings.Fields(record.Issues[len(record.Issues)-1].Message)[0])
		}
	}
}

// replayLeadsToWorkItem asks only what earlier answers make possible, starting with no knowledge of the snapshot.
func replayLeadsToWorkItem(t *testing.T, client hlxtest.Client, item string) {
	t.Helper()
	build := client.JSON("hlx_snapshot_info", nil).Text("builds.0.buildId")
	timeline := client.JSON("azdo_timeline", hlxtest.Args{"buildIdOrUrl": build})
	step := timeline.Each("records")[0].Has(hlxtest.Want{"name": "Send to Helix", "result": "failed"})
	toolsSays(t, client.Text("azdo_log", hlxtest.Args{"buildIdOrUrl": build, "logId": step.Get("log.id")}), item)
	issue := client.Follow(step, "fullAction").Text("records.0.issues.0.message")
	_, link, _ := strings.Cut(issue, "Failure log: ")
	console := client.Text("helix_logs", hlxtest.Args{"jobId": link})
	toolsSays(t, console, "Console log: '"+item+"'", "[FAIL]")

	failure := client.JSON("azdo_evidence_plan", hlxtest.Args{"buildIdOrUrl": build}).Each("helixFailures")[0].Has(hlxtest.Want{"workItem": item})
	client.JSON("helix_status", hlxtest.Args{"jobId": failure.Get("helixJobId")}).Has(hlxtest.Want{"failed.*.name": []string{item}, "gaps": nil})
	answers := map[string]string{}
	for _, fetch := range failure.Each("suggestedFetches") {
		answers[fetch.Text("tool")] = client.Text(fetch.Text("tool"), hlxtest.Args{"jobId": fetch.Get("helixJobId"), "workItem": fetch.Get("workItem")})
	}
	toolsSame(t, "the plan's console", answers["helix_logs"], console)
	toolsSays(t, answers["helix_work_item"], `"exitCode":1`)
	toolsSays(t, answers["helix_files"], item+".trx")
}
