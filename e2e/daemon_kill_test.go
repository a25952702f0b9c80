//go:build unix

package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hlx/hlx/internal/testkit/hlxtest"
	"github.com/hlx/hlx/internal/testkit/simci"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/snapshot"
)

const killedJob = `{logFormat: json, jobs: [{name: ci, schedule: "@daily", export: ci, query: {last: 24h, result: failed},
  retention: {count: 2}, policy: {testScope: none, helixScope: none}}]}`

// killedDaemon follows a few builds at a time, so that its packs soon go stale and are repacked.
type killedDaemon struct {
	t      *testing.T
	sim    *simci.Server
	m      hlxtest.Machine
	random *rand.Rand
	// builds match the query, oldest first. The provider has deleted the first, so only the versions have it.
	builds []int64
	// held is what the latest version had after the last kill.
	held  map[providers.Key]string
	packs []string
	// met counts what the kills left behind, and the repackings.
	met map[string]int
}

func (k *killedDaemon) addBuild(id int64) {
	k.sim.Add(simci.Generate(simci.Spec{
		Seed: uint64(id), ID: id, QueueTime: time.Now().Add(time.Duration(id)*time.Second - 10*time.Hour), Jobs: 1, LogLines: 10,
	}))
	k.builds = append(k.builds, id)
}

// change adds a build, and lets a retry take some of the others out of the query.
func (k *killedDaemon) change() {
	k.addBuild(k.builds[len(k.builds)-1] + 1)
	for len(k.builds) > 3+k.random.IntN(3) {
		k.sim.Retry(k.builds[1], simci.Succeeded)
		k.builds = slices.Delete(k.builds, 1, 2)
	}
}

// run kills a run after a time, and returns how long it took if it had ended by then.
func (k *killedDaemon) run(after time.Duration) (took time.Duration, wasKilled bool) {
	d := daemonStart(k.m, "--once")
	d.await("run started")
	started := time.Now()
	timer := time.AfterFunc(after, func() { _ = d.command.Process.Kill() })
	err := d.command.Wait()
	timer.Stop()
	if d.command.ProcessState.Exited() && err != nil {
		k.t.Fatalf("a run after a kill gave %v:\n%s", err, k.m.Run("daemon", "status").Stdout)
	}
	k.sim.ResetRequests()
	return time.Since(started), err != nil
}

// check validates every version, and compares the latest with what it held before. It reports whether that has changed.
func (k *killedDaemon) check() (hasMoved bool) {
	k.t.Helper()
	for _, path := range daemonVersions(k.m, "ci") {
		if report, err := snapshot.Validate(k.t.Context(), path, snapshot.Options{}); err != nil || !report.Valid {
			k.t.Fatalf("%s is not valid: %v %v", path, err, report.Errors)
		}
	}
	held, packs := k.readLatest()
	for key, digest := range k.held {
		isDue := slices.ContainsFunc(k.builds, func(id int64) bool { return strings.Contains(string(key)+"/", fmt.Sprintf("/builds/%d/", id)) })
		if isDue && held[key] != digest {
			k.t.Fatalf("%s was lost", key)
		}
	}
	if slices.ContainsFunc(k.packs, func(pack string) bool { return !slices.Contains(packs, pack) }) {
		k.met["a repacking"]++
	}
	hasMoved = !slices.Equal(packs, k.packs)
	k.held, k.packs = held, packs
	return hasMoved
}

func (k *killedDaemon) readLatest() (held map[providers.Key]string, packs []string) {
	latest, err := snapshot.Open(k.m.Path("ci", "latest"), snapshot.Options{})
	if err != nil {
		k.t.Fatal(err)
	}
	defer latest.Close()
	held = map[providers.Key]string{}
	for entry, err := range latest.List(k.t.Context(), "") {
		if err != nil {
			k.t.Fatal(err)
		}
		held[entry.Key] = entry.Digest
	}
	for _, pack := range latest.Packs() {
		packs = append(packs, pack.SHA256)
	}
	return held, packs
}

// drafts are how far an export had come, by what only a killed one leaves.
var drafts = map[string]string{
	"a draft's packs": "packs/*.pack", "a draft's attempts": "packs/*.attempts.zst", "a draft's summaries": "derived/summary-*/*",
	"a draft's manifest": snapshot.ManifestName,
}

func (k *killedDaemon) noteDrafts() {
	for name, pattern := range drafts {
		if found, _ := filepath.Glob(k.m.Path("ci", ".hlx-export-*", "snapshot", pattern)); len(found) > 0 {
			k.met[name]++
		}
	}
}

// Each run continues the one that was killed before it, and is killed at any time up to the usual length of a run.
func TestDaemonLosesNothingToAThousandKills(t *testing.T) {
	t.Parallel()
	kills := 1000
	if testing.Short() {
		kills = 8
	}
	sim, m := hlxtest.Simulate(t, simci.Options{})
	daemonWrite(m, killedJob)
	k := &killedDaemon{t: t, sim: sim, m: m, random: rand.New(rand.NewPCG(17, 17)), met: map[string]int{}}
	k.addBuild(1)
	usual, _ := k.run(time.Minute)
	k.check()
	sim.Update(1, func(b *simci.Build) { b.Deleted = true })
	k.change()
	for kills > 0 {
		after := time.Duration(k.random.Float64() * 1.1 * float64(usual))
		took, wasKilled := k.run(after)
		if wasKilled {
			kills--
			k.noteDrafts()
		}
		// The estimate follows the machine's load, from the runs that ended and from those that outlasted it.
		if !wasKilled || after > usual {
			usual += (took + took/4 - usual) / 4
		}
		if k.check() || !wasKilled {
			k.change()
		}
	}
	t.Logf("%d builds, and %v", k.builds[len(k.builds)-1], k.met)
	if !testing.Short() && len(k.met) != len(drafts)+1 {
		t.Errorf("the kills met only %v", k.met)
	}

	// The first run may only finish the set that was frozen before the last change.
	for range 2 {
		m.Run("daemon", "--once").Exits(0)
		k.check()
	}
	m.Run("snapshot", "validate", "ci").Exits(0)
	sim.Update(1, func(b *simci.Build) { b.Deleted = false })
	fresh := hlxtest.NewMachine(t, sim.Env()...)
	daemonWrite(fresh, killedJob)
	fresh.Run("daemon", "--once").Exits(0)
	if entries, _ := os.ReadDir(m.Path("ci")); daemonLatestID(m, "ci") != daemonLatestID(fresh, "ci") || len(entries) != 4 {
		t.Errorf("the kills left another id than a fresh collection's, or these files: %v", entries)
	}
}
