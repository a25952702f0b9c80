package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hlx/hlx/internal/testkit/hlxtest"
	"github.com/hlx/hlx/internal/testkit/simci"
	"github.com/hlx/hlx/internal/testkit/testenv"
	"github.com/hlx/hlx/manifest"
)

func collectRunWorld(t testing.TB, spec simci.RunSpec) (*simci.Run, *simci.Server, hlxtest.Machine) {
	t.Helper()
	sim, machine := hlxtest.Simulate(t, simci.Options{GitHubToken: collectToken})
	run := simci.GenerateRun(spec)
	sim.AddRun(run)
	return run, sim, machine
}

func collectRun(m hlxtest.Machine, run *simci.Run, code int, args ...string) collected {
	m.T.Helper()
	return collectResult(m.T, m.Run(slices.Concat([]string{"collect", "github-run", run.URL(), "--json"}, collectQuickRetries, args)...), code)
}

func TestCollectRun(t *testing.T) {
	t.Parallel()
	run, sim, machine := collectRunWorld(t, simci.RunSpec{Jobs: 250, Rerun: true})
	got := collectRun(machine, run, 0, "--export", "snap")
	// Three jobs failed in both attempts, and one in the first alone.
	got.expect(7, manifest.OK, "github.log:")
	got.expect(7, manifest.OK, "github.annotations:")
	got.expect(1, manifest.OK, "github.attempt:1")
	got.expect(1, manifest.OK, fmt.Sprint("github.artifact:", run.Artifact(simci.RunTestArtifact).ID))
	got.expect(1, manifest.Skipped, fmt.Sprint("github.artifact:", run.Artifact(simci.RunBundleArtifact).ID))
	if jobs := got.expect(1, manifest.OK, "github.jobs")[0]; *jobs.Paging.Total != 500 || got.Kind != "hlx.collect.github-run" || got.Source.Repo != run.Repo || got.Auth["github"].Path == "" {
		t.Errorf("the job list is %+v, and the header %+v", jobs.Paging, got.Header)
	}
	machine.Run("snapshot", "info", "snap").Exits(0).Says("Run: " + fmt.Sprint(run.ID))

	sim.ResetRequests()
	if warm := collectRun(machine, run, 0, "--export", "warm"); warm.Snapshot.ID != got.Snapshot.ID || len(sim.Requests()) != 1 {
		t.Errorf("a warm collection made %d requests", len(sim.Requests()))
	}
	if cold := collectRun(hlxtest.NewMachine(t, sim.Env()...), run, 0, "--export", "cold"); cold.Snapshot.ID != got.Snapshot.ID {
		t.Error("unchanged evidence has another id")
	}
}

func TestCollectRunGaps(t *testing.T) {
	t.Parallel()
	run, _, machine := collectRunWorld(t, simci.RunSpec{ExpiredArtifact: true, Running: true})
	expired := collectRun(machine, run, 2).hasGaps("fetch_failed")
	if len(expired.IncompleteDetails) != 1 || !strings.Contains(expired.IncompleteDetails[0].Message, "expired") || expired.Running[0].Name != simci.RunRunningJob {
		t.Errorf("gaps are %+v, and running %+v", expired.IncompleteDetails, expired.Running)
	}
	wide := collectRun(machine, run, 0, "--test-scope", "none", "--log-scope", "all", "--download-artifacts", "web-*")
	if len(wide.named("github.log:")) <= len(expired.named("github.log:")) {
		t.Error("--log-scope all took no more logs")
	}
	wide.expect(1, manifest.OK, fmt.Sprint("github.artifact:", run.Artifact(simci.RunBundleArtifact).ID))
	collectRun(machine, run, 2, "--test-scope", "none", "--download-artifacts", "web-*", "--max-total-bytes", "10").hasGaps("fetch_skipped")
	collectRun(machine.With("GITHUB_TOKEN="), run, 2).expect(3, manifest.RecordedFailure, "github.log:")
	machine.Run("collect", "github-run", "42").Exits(1).Says("actions/runs")
}

func TestCollectRunNeverMixesAttempts(t *testing.T) {
	t.Parallel()
	run, sim, machine := collectRunWorld(t, simci.RunSpec{})
	var once sync.Once
	sim.OnRequest(func(request simci.Request) {
		if strings.HasSuffix(request.Path, "/logs") {
			once.Do(func() { sim.Rerun(run.ID, "failure") })
		}
	})
	during := collectRun(machine, run, 0, "--export", "snap")
	if during.expect(1, manifest.OK, "github.attempt:1"); during.Snapshot.ID != collectRun(hlxtest.NewMachine(t, sim.Env()...), run, 0, "--export", "snap").Snapshot.ID {
		t.Error("a re-run during the collection left the job list of the attempt before")
	}
}

func TestCollectRunsPastTheCapOfAList(t *testing.T) {
	t.Parallel()
	total := testenv.Size(2500, 1010)
	sim, machine := hlxtest.Simulate(t, simci.Options{GitHubToken: collectToken})
	for i := range total {
		sim.AddRun(simci.GenerateRun(simci.RunSpec{Seed: uint64(i), CreatedAt: time.Date(2025, 3, 1, 0, 0, 7*i, 0, time.UTC)}))
	}
	args := []string{"collect", "github-runs", "--query-json", `{"repo":"acme/web","status":"failure"}`, "--json", "--build-scope", "metadata", "--export", "snap"}
	var some, all struct {
		Builds, Total int
		Recovery      []struct{ Argv []string }
	}
	machine.Run(args...).Exits(2).Says("build_set_threshold").Decode(&some)
	sim.ResetRequests()
	machine.Run(some.Recovery[0].Argv...).Exits(0).Decode(&all)
	if some.Builds != 50 || some.Total != total || all.Builds != total || collectCount(sim, "/runs?") > 0 {
		t.Errorf("collected %d and then %d of %d, with %d more list requests", some.Builds, all.Builds, some.Total, collectCount(sim, "/runs?"))
	}
}

func TestCollectRunsOnASchedule(t *testing.T) {
	t.Parallel()
	run, sim, machine := collectRunWorld(t, simci.RunSpec{CreatedAt: time.Now().Add(-time.Hour)})
	configure := func(more string) {
		config := "jobs:\n  - name: web\n    schedule: '@hourly'\n    export: out\n    query: {repo: acme/web, last: 24h}\n" + more
		if err := os.WriteFile(machine.Path("hlx.yaml"), []byte(config), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	tick := func() (id string) {
		sim.ResetRequests()
		hlxtest.NewMachine(t, sim.Env()...).Run("daemon", "--once", "--config", machine.Path("hlx.yaml")).Exits(0)
		var info struct{ ID string }
		machine.Run("snapshot", "info", "--json", "out/latest").Exits(0).Decode(&info)
		return info.ID
	}
	configure("    provider: GitHub\n")
	first := tick()
	if quiet := tick(); quiet != first || len(sim.Requests()) != collectCount(sim, "/runs?") {
		t.Errorf("a quiet run with an empty cache made the requests %v", sim.Requests())
	}
	if sim.Rerun(run.ID, "success"); tick() == first {
		t.Error("a re-run made no new version")
	}
	configure("    provider: azdo\n    policy:\n      helixScope: none\n")
	machine.Run("daemon", "--check", "--config", "hlx.yaml").Exits(1).Says("does not go with the query", "helixScope is for Azure DevOps")
}
