package daemon

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hlx/hlx/internal/testkit/simci"
	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/snapshot"
)

func (w *world) open() *snapshot.Snapshot {
	w.t.Helper()
	latest, err := snapshot.Open(w.job.Export, snapshot.Options{})
	must(w.t, err)
	w.t.Cleanup(func() { latest.Close() })
	return latest
}

func (w *world) mustBeValid() {
	w.t.Helper()
	if report, err := snapshot.Validate(w.t.Context(), w.job.Export, snapshot.Options{}); err != nil || !report.Valid {
		w.t.Fatalf("latest is not valid: %v %v", err, report.Errors)
	}
}

// flip changes a byte in place, and so in every version that links the file.
func flip(t *testing.T, path string, offset int64) {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	data[offset] ^= 0x10
	must(t, os.WriteFile(path, data, 0o666))
}

func (w *world) damageBody(key providers.Key) {
	latest := w.open()
	at, _, err := latest.Place(key)
	must(w.t, err)
	flip(w.t, filepath.Join(latest.Dir(), latest.Packs()[at.Pack].Name), at.Offset+5)
}

// untilChanged allows a run for each pack, since they are checked in turn.
func (w *world) untilChanged() Run {
	w.t.Helper()
	for range w.open().Packs() {
		if run := w.runUntil(w.t.Context()); run.Version != "" {
			return run
		}
	}
	w.t.Fatal("no run made a version")
	return Run{}
}

func TestDamagedPackCostsOnlyItsRuns(t *testing.T) {
	w := newWorld(t, simci.Spec{ID: 1})
	w.expect(Complete, changed)
	w.add(simci.Spec{ID: 2})
	before := w.expect(Complete, changed)
	_, key := w.failedLog(2)
	w.damageBody(key)
	w.cache = t.TempDir()
	if run := w.untilChanged(); run.Outcome != Complete || run.SnapshotID != before.SnapshotID {
		t.Errorf("got %+v after %+v", run, before)
	}
	w.holds("1c 2")
	w.mustBeValid()
	w.expect(Complete, unchanged)
}

func TestBusyJobFindsDamageToItsOldestPack(t *testing.T) {
	w := newWorld(t, simci.Spec{ID: 1})
	w.expect(Complete, changed)
	w.add(simci.Spec{ID: 2})
	w.expect(Complete, changed)
	// From here on, the number of runs and that of the packs grow together.
	w.expect(Complete, unchanged)
	_, key := w.failedLog(1)
	w.damageBody(key)
	damaged := w.open().Packs()[0]
	for id := int64(3); slices.Contains(w.open().Packs(), damaged); id++ {
		if id == 3+16 {
			t.Fatal("16 runs have not found the damage")
		}
		w.add(simci.Spec{ID: id})
		w.expect(Complete, changed)
	}
	w.mustBeValid()
}

func TestDamageToAnExpiredBuildIsAGapAndSparesTheRest(t *testing.T) {
	w := newWorld(t, simci.Spec{ID: 1})
	w.expect(Complete, changed)
	rest := w.entries()
	key := providers.Key("azdo/" + simci.DefaultOrg + "/" + simci.DefaultProject + "/builds/1/changes/pages/0")
	delete(rest, key)
	w.damageBody(key)
	w.cache = t.TempDir()
	w.sim.Update(1, func(b *simci.Build) { b.Deleted = true })
	w.expect(Incomplete, changed)
	if m := w.holds("1cx"); len(m.IncompleteDetails) != 1 || !strings.Contains(m.IncompleteDetails[0].Message, string(key)+" was damaged") {
		t.Errorf("the gaps are %+v", m.IncompleteDetails)
	}
	w.stillHolds(rest)
	w.mustBeValid()
	w.expect(Incomplete, unchanged)
}

func TestDamagedAttemptsLoseNoEvidence(t *testing.T) {
	for name, damage := range map[string]func(t *testing.T, path string){
		"flipped": func(t *testing.T, path string) { flip(t, path, 100) },
		"cut":     func(t *testing.T, path string) { must(t, os.Truncate(path, 10)) },
		"removed": func(t *testing.T, path string) { must(t, os.Remove(path)) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, simci.Spec{ID: 1}, simci.Spec{ID: 2}, simci.Spec{ID: 3})
			w.sim.Inject(simci.Fault{Match: "/builds/3/changes"})
			w.expect(Incomplete, changed)
			w.sim.ClearFaults()
			whole := w.freshID()
			w.sim.Update(1, func(b *simci.Build) { b.Deleted = true })
			latest := w.open()
			damage(t, filepath.Join(latest.Dir(), latest.Header().Snapshot.Attempts[0].Name))
			if report, _ := snapshot.Validate(t.Context(), w.job.Export, snapshot.Options{}); report.Valid {
				t.Error("the damage passes validation")
			}
			w.cache = t.TempDir()
			if w.expect(Complete, changed).SnapshotID != whole {
				t.Error("the version differs from a fresh collection")
			}
			w.holds("1cx 2c 3")
			w.mustBeValid()
			w.expect(Complete, unchanged)
		})
	}
}

func TestNewAllowlistLeavesNoBodyOfARunThatHasLeft(t *testing.T) {
	w := newWorld(t, simci.Spec{ID: 1}, simci.Spec{ID: 500}, simci.Spec{ID: 501}, simci.Spec{ID: 502})
	w.expect(Complete, changed)
	first := w.open().Packs()[0]
	w.ask(`{"definitionName": "ci", "last": "5h"}`)
	before := w.expect(Complete, changed)
	if packs := w.open().Packs(); packs[0] != first {
		t.Fatalf("the packs are %v", packs)
	}
	w.allowlist = "narrower"
	run, packs := w.expect(Complete, changed), w.open().Packs()
	if run.SnapshotID != before.SnapshotID || len(packs) != 1 || packs[0].Bytes >= first.Bytes {
		t.Errorf("got %+v, with the packs %v", run, packs)
	}
	w.holds("500c 501c 502c")
	w.expect(Complete, unchanged)
}

func TestSharedAttemptsReadAsTheirManifestWould(t *testing.T) {
	w := newWorld(t, simci.Spec{ID: 1}, simci.Spec{ID: 10})
	w.expect(Complete, changed)
	first, earlier := w.holds("1 10"), w.open().Header().Snapshot.Attempts[0]
	file, err := os.Open(filepath.Join(w.job.StateDir(), "last-run.json"))
	must(t, err)
	defer file.Close()
	whole, err := manifest.Read(file)
	must(t, err)
	isSame := func(a, b manifest.Attempt) bool {
		return a.ID == b.ID && a.SHA256 == b.SHA256 && a.Outcome == b.Outcome
	}
	if !slices.EqualFunc(first.Attempts, whole.Attempts, isSame) || manifest.Summarize(whole.Attempts) != first.Summary {
		t.Errorf("the version has %d attempts, and the run made %d", len(first.Attempts), len(whole.Attempts))
	}
	w.add(simci.Spec{ID: 2})
	w.expect(Complete, changed)
	second := w.holds("10c 1c 2")
	if manifest.Summarize(second.Attempts) != second.Summary || second.Snapshot.Attempts[0] != earlier || len(second.Holdings.Builds) != 3 {
		t.Errorf("the summary is %+v, the files %v and the holdings %+v", second.Summary, second.Snapshot.Attempts, second.Holdings)
	}
}
