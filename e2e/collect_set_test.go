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
	"github.com/hlx/hlx/manifest"
)

const collectQuery = `{"result":"failed"}`

func collectSetBuild(i int, spec simci.Spec) *simci.Build {
	spec.Seed, spec.QueueTime = uint64(i), time.Date(2024, 3, 1, 0, i, 0, 0, time.UTC)
	return simci.Generate(spec)
}

// collectSetWorld has that many failed builds, and one that passed.
func collectSetWorld(t testing.TB, options simci.Options, builds int) (*simci.Server, hlxtest.Machine) {
	t.Helper()
	sim, machine := hlxtest.Simulate(t, options, collectSetBuild(builds, simci.Spec{Succeeded: true}))
	for i := range builds {
		sim.Add(collectSetBuild(i, simci.Spec{FailedTests: 4}))
	}
	return sim, machine
}

func collectSetArgs(args ...string) []string {
	return slices.Clip(slices.Concat([]string{"collect", "azdo-builds", "--query-json", collectQuery, "--json-manifest"}, collectQuickRetries, args))
}

func collectSet(m hlxtest.Machine, code int, args ...string) collected {
	m.T.Helper()
	return collectResult(m.T, m.Run(collectSetArgs(args...)...), code)
}

func TestCollectSet(t *testing.T) {
	t.Parallel()
	sim, machine := collectSetWorld(t, simci.Options{Token: collectToken, PageSize: 2}, 5)
	got := collectSet(machine, 0, "--export", "snap")
	if d := got.Source.Discovery; len(got.Builds) != 5 || *d.Total != 5 || d.Pages != 3 || !d.SourceComplete || got.SchemaVersion != 2 || len(got.Holdings.Builds) != 5 {
		t.Fatalf("builds are %+v, and discovery %+v", got.Builds, d)
	}
	got.expect(2, manifest.OK, "azdo.builds")
	for _, member := range got.Builds {
		if a := got.expect(1, manifest.OK, member.AttemptIDPrefix+"helix.logs:")[0]; a.Resource.BuildID != member.BuildID || !member.Complete {
			t.Errorf("member %+v has the attempt %+v", member, a)
		}
	}
	hlxtest.Replaying(t, machine.Path("snap")).Run("call", "azdo_search_log", "--arg", "buildId=1600003", "--arg", "pattern=CS0103").Exits(0).Says("rentedLength")

	// Page cuts, the time of capture and the way the query was saved are no part of the id.
	otherSim, other := collectSetWorld(t, simci.Options{Token: collectToken}, 5)
	if err := os.WriteFile(other.Path("query.json"), []byte("\ufeff{\r\n \"Result\": \" FAILED \"\r\n}\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	var summary struct {
		SnapshotPath, ManifestPath string
		Complete                   bool
		Builds, Total              int
	}
	other.Run("collect", "azdo-builds", "--query", "query.json", "--json", "--export", "snap.zip").Exits(0).Decode(&summary)
	again := collectRead(t, summary.ManifestPath)
	if !summary.Complete || summary.Builds != 5 || summary.Total != 5 || again.Source.Discovery.SHA256 != got.Source.Discovery.SHA256 {
		t.Errorf("the summary is %+v", summary)
	}
	otherSim.Close()
	if warm := collectSet(machine, 0, "--export", "warm"); warm.Snapshot.ID != got.Snapshot.ID {
		t.Error("unchanged evidence has another id")
	}

	sim.ResetRequests()
	records := collectSet(machine, 0, "--build-scope", "metadata")
	if len(records.Attempts) != 7 || len(sim.Requests()) != 8 {
		t.Errorf("the metadata scope made %d attempts and %d requests", len(records.Attempts), len(sim.Requests()))
	}
}

func TestCollectSetFreezesItsMembers(t *testing.T) {
	t.Parallel()
	sim, machine := collectSetWorld(t, simci.Options{Token: collectToken, PageSize: 2}, 5)
	var once sync.Once
	sim.OnRequest(func(request simci.Request) {
		if strings.Contains(request.Path, "/timeline") {
			once.Do(func() {
				sim.Add(collectSetBuild(20, simci.Spec{}))
				sim.Add(simci.Generate(simci.Spec{Seed: 21, QueueTime: time.Now()}))
			})
		}
	})
	first := collectSet(machine, 2, "--max-builds", "2", "--export", "snap").hasGaps("build_set_threshold")
	lastList := slices.IndexFunc(sim.Requests(), func(r simci.Request) bool { return !strings.HasSuffix(r.Path, "/builds") })
	if len(first.Builds) != 2 || first.Builds[0].BuildID != 1600004 || lastList != collectCount(sim, "/builds?") {
		t.Errorf("builds are %+v; %d list requests came before the first member", first.Builds, lastList)
	}

	sim.ResetRequests()
	rest := collectResult(t, machine.Run(first.IncompleteDetails[0].Resource.Argv...), 0)
	if len(rest.Builds) != 5 || rest.ManifestID != first.ManifestID || collectCount(sim, "/builds?") > 0 || collectCount(sim, "/builds/1600004/") > 0 {
		t.Errorf("the resume has %d builds, and made the requests %v", len(rest.Builds), sim.Requests())
	}
	if again := collectSet(machine, 0, "--resume"); len(again.Builds) != 5 {
		t.Errorf("a resume of a complete set has %d builds", len(again.Builds))
	}
	if fresh := collectSet(machine, 0, "--build-scope", "metadata"); len(fresh.Builds) != 7 {
		t.Errorf("a new collection has %d builds", len(fresh.Builds))
	}
}

func TestCollectSetThresholdsFallAlike(t *testing.T) {
	t.Parallel()
	sim, _ := collectSetWorld(t, simci.Options{Token: collectToken, PageSize: 2}, 6)
	whole := collectSet(hlxtest.NewMachine(t, sim.Env()...), 0, "--export", "snap").Snapshot.ID
	for code, flags := range map[string][]string{
		"test_result_limit": {"--max-set-test-results", "8"}, "test_attachment_limit": {"--max-set-test-attachments", "8"},
		"build_set_threshold": {"--max-scan-builds", "3"},
	} {
		var ids []string
		for _, concurrency := range []string{"1", "16"} {
			machine := hlxtest.NewMachine(t, sim.Env()...)
			got := collectSet(machine, 2, append(flags, "--export", "snap", "--max-concurrency", concurrency)...).hasGaps(code)
			ids = append(ids, got.Snapshot.ID)
			if concurrency == "1" && testing.Short() {
				continue
			}
			if collectResult(t, machine.Run(got.Recovery.Argv...), 0).Snapshot.ID != whole {
				t.Errorf("the recovery from %s gives other evidence than one whole run", flags[0])
			}
		}
		if ids[0] != ids[1] {
			t.Errorf("%s falls on other evidence when builds are collected at once", flags[0])
		}
	}
}

func TestCollectSetDefinitions(t *testing.T) {
	t.Parallel()
	sim, machine := hlxtest.Simulate(t, simci.Options{})
	for i := range 3 {
		sim.Add(collectSetBuild(i, simci.Spec{Definition: simci.Definition{ID: int64(10 + i), Name: fmt.Sprint("ci-", i)}}))
	}
	byName := func(code int, name string, args ...string) collected {
		query := fmt.Sprintf(`{"definitionName":%q}`, name)
		return collectSet(machine, code, append(args, "--build-scope", "metadata", "--query-json", query)...)
	}
	some := byName(2, "ci-*", "--max-definitions", "2").hasGaps("build_set_threshold")
	all := collectResult(t, machine.Run(some.Recovery.Argv...), 0)
	none := byName(0, "nightly", "--export", "empty")
	if len(some.Builds) != 2 || some.Source.Discovery.Total != nil || len(all.Builds) != 3 || len(all.Source.ResolvedDefinitions) != 3 || *none.Source.Discovery.Total != 0 {
		t.Errorf("the sets have %d, %d and %d builds", len(some.Builds), len(all.Builds), len(none.Builds))
	}
}

func TestCollectSetNeverCallsABrokenListComplete(t *testing.T) {
	t.Parallel()
	sim, machine := collectSetWorld(t, simci.Options{PageSize: 2}, 5)
	sim.Inject(simci.Fault{Match: "/builds?", Kind: simci.FaultLoopToken})
	looped := collectSet(machine, 2, "--export", "looped").hasGaps("fetch_failed")
	if looped.Source.Discovery.SourceComplete || len(looped.Builds) > 0 || looped.Attempts[0].Error.Kind != "invalid_response" {
		t.Errorf("discovery is %+v", looped.Source.Discovery)
	}
	hlxtest.Replaying(t, machine.Path("looped")).Run("call", "azdo_builds", "--arg", "result=failed").Exits(1).Says("not_in_snapshot")

	sim.ClearFaults()
	sim.Inject(simci.Fault{Match: "/builds?", Skip: 2, Status: 500})
	collectSet(machine, 2)
	sim.ClearFaults()
	sim.ResetRequests()
	if rest := collectSet(machine, 0, "--resume"); len(rest.Builds) != 5 || collectCount(sim, "/builds?") != 1 {
		t.Errorf("the resume has %d builds after %d list requests", len(rest.Builds), collectCount(sim, "/builds?"))
	}
}

func TestCollectSetResumeNeedsItsCheckpoint(t *testing.T) {
	t.Parallel()
	_, machine := collectSetWorld(t, simci.Options{}, 3)
	machine.Run(collectSetArgs("--resume")...).Exits(1).Says("no earlier collection")
	collectSet(machine, 2, "--max-builds", "1")
	machine.Run(collectSetArgs("--resume", "--query-json", `{"result":"canceled"}`)...).Exits(1).Says("same query")

	if err := os.RemoveAll(machine.CacheDir + "/store-v1"); err != nil {
		t.Fatal(err)
	}
	lost := collectSet(machine, 2, "--resume", "--export", "snap").hasGaps("discovery_recapture_required")
	if fresh := collectResult(t, machine.Run(lost.Recovery.Argv...), 0); len(fresh.Builds) != 3 || !fresh.Snapshot.Exported || fresh.ManifestID == lost.ManifestID {
		t.Errorf("the fresh start has %d builds", len(fresh.Builds))
	}
	machine.Run("collect", "azdo-builds").Exits(1).Says("--query FILE")
	machine.Run(collectSetArgs("--query-json", `{"top":5}`)...).Exits(1).Says("top")
}

func TestCollectSetDoubtsItsMembers(t *testing.T) {
	t.Parallel()
	sim, machine := collectSetWorld(t, simci.Options{}, 3)
	sim.Inject(simci.Fault{Host: simci.Blob, Match: "Logs_Build", Kind: simci.FaultStallHeaders})
	sim.Inject(simci.Fault{Match: "format=zip", Kind: simci.FaultStallHeaders})
	collectSet(machine, 0)
	stopped := collectSet(machine, 2, "--resume", "--download-azdo-artifacts", "Logs*", "--timeout", "2s")
	if slices.ContainsFunc(stopped.Builds, func(member manifest.Member) bool { return member.Complete }) {
		t.Errorf("a member without its downloads is called complete: %+v", stopped.Builds)
	}
	sim.Retry(1600001, simci.Succeeded)
	collectSet(machine, 2, "--resume").hasGaps("build_changed")
}

func TestCollectSetNeedsAPatternToMatchSomewhere(t *testing.T) {
	t.Parallel()
	_, machine := collectSetWorld(t, simci.Options{}, 1)
	collectSet(machine, 0, "--query-json", "{}", "--download-artifact-members", "**/Build.binlog").expect(1, manifest.Skipped, "azdo.bytes:")
	collectSet(machine, 2, "--query-json", "{}", "--download-test-attachments", "*.nothing").hasGaps("fetch_skipped")
}
