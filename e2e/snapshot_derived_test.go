package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/hlx/hlx/internal/testkit/hlxtest"
	"github.com/hlx/hlx/internal/testkit/simci"
)

func derivedFilesOf(t *testing.T, snapshot, kind string) []string {
	t.Helper()
	files, err := filepath.Glob(filepath.Join(snapshot, "derived", kind+"-*", "*"))
	if err != nil || len(files) == 0 {
		t.Fatalf("%s has no derived file of the kind %s (%v)", snapshot, kind, err)
	}
	return files
}

// acrossRuns asks everything that reads summaries, with a transcript so that the misses count too.
func acrossRuns(t *testing.T, snapshot, run string) string {
	t.Helper()
	replay := hlxtest.Replaying(t, snapshot)
	answers := goldenAnswers(replay, []string{"triage", run, "--json"}, []string{"health", "--json"}, []string{"flaky", "--json"},
		[]string{"compare", run, "--json"}, []string{"call", "find_similar_past_failures", `{"text":"e"}`})
	replay.Run("--transcript", "calls", "triage", run).Exits(0)
	return string(answers) + hlxtest.Parse(t, toolsRead(t, replay.Path("calls"))).Text("missed")
}

func TestAnswersAreTheSameWithoutDerivedFiles(t *testing.T) {
	t.Parallel()
	for name, flags := range map[string][]string{"whole": nil, "without logs": {"--log-scope", "none"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			builds, pull := verdictBuilds("pfpff*f")
			_, live := hlxtest.Simulate(t, simci.Options{Token: toolsToken}, builds...)
			live.Run(slices.Concat([]string{"collect", "azdo-builds", "--query-json", weekOf(pull, ""), "--export", "week"}, flags)...).Exits(0)
			week := live.Path("week")
			want, file := acrossRuns(t, week, pull.URL()), derivedFilesOf(t, week, "summary")[0]

			damaged := []byte(toolsRead(t, file))
			damaged[len(damaged)/2] ^= 4
			triageWrite(t, file, string(damaged))
			toolsSame(t, "with a damaged summary", acrossRuns(t, week, pull.URL()), want)
			live.Run("snapshot", "validate", week).Exits(1).Says("delete the folder derived")

			if err := os.RemoveAll(filepath.Join(week, "derived")); err != nil {
				t.Fatal(err)
			}
			toolsSame(t, "without summaries", acrossRuns(t, week, pull.URL()), want)
			live.Run("snapshot", "validate", week).Exits(0)
		})
	}
}

func TestBundlesCarrySummaries(t *testing.T) {
	t.Parallel()
	runs, _, live := tellRuns(t, onMain(oneJob("")), onMain(oneJob(addsFails+exitOne)), onMain(oneJob(addsFails+exitOne)))
	live.Run("collect", "github-runs", "--query-json", `{"repo":"acme/shop","last":"1d"}`, "--export", "day.zip").Exits(0)
	replay := hlxtest.Replaying(t, live.Path("day.zip"))
	replay.Run("triage", runs[2].URL()).Exits(0).Says("since #2")
	unpacked, _ := filepath.Glob(filepath.Join(replay.CacheDir, "*", "bundles", "*", "derived", "*", "*"))
	if len(unpacked) == 0 {
		t.Error("the bundle does not carry the summaries")
	}
}

func TestDaemonSummarisesEachRunOnce(t *testing.T) {
	t.Parallel()
	sim, machine := hlxtest.Simulate(t, simci.Options{Token: toolsToken})
	triageWrite(t, machine.Path("hlx.yaml"), `jobs: [{name: day, schedule: "@every 1h", export: day, query: {last: 24h}}]`)
	tick := func() (string, []string) {
		machine.Run("daemon", "--once").Exits(0)
		// Validation computes every summary again.
		version := machine.Run("snapshot", "validate", "day/latest", "--json").Exits(0).JSON().Text("id")
		folders, _ := filepath.Glob(machine.Path("day", "*-"+version[:12]))
		return folders[0], derivedFilesOf(t, folders[0], "summary")
	}
	for id := range int64(3) {
		sim.Add(simci.Generate(simci.Spec{ID: id + 1, QueueTime: time.Now().Add(-5 * time.Hour), Jobs: 2, LogLines: 10}))
	}
	_, first := tick()
	sim.Retry(2, "succeeded")
	version, second := tick()
	if len(second) != 2 || !slices.ContainsFunc(second, func(file string) bool { return filepath.Base(file) == filepath.Base(first[0]) }) {
		t.Errorf("after one retry, the summaries %v became %v", first, second)
	}
	want := acrossRuns(t, version, "1")
	// The earlier file alone would have the retried build as it was.
	for _, file := range second {
		if filepath.Base(file) != filepath.Base(first[0]) {
			_ = os.Remove(file)
		}
	}
	toolsSame(t, "with only the earlier file", acrossRuns(t, version, "1"), want)
}
