package daemon

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/hlx/hlx/internal/testkit/simci"
	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/snapshot"
)

// entries returns what the latest version holds.
func (w *world) entries() map[providers.Key]providers.Entry {
	w.t.Helper()
	latest, err := snapshot.Open(w.job.Export, snapshot.Options{})
	must(w.t, err)
	defer latest.Close()
	entries := map[providers.Key]providers.Entry{}
	for entry, err := range latest.List(w.t.Context(), "") {
		must(w.t, err)
		entries[entry.Key] = entry
	}
	return entries
}

// stillHolds fails the test unless the latest version has each body of an earlier one.
func (w *world) stillHolds(earlier map[providers.Key]providers.Entry) {
	w.t.Helper()
	now := w.entries()
	for key, entry := range earlier {
		if entry.Failure == nil && now[key].Digest != entry.Digest {
			w.t.Errorf("%s had %d lines, and is now %+v", key, entry.Lines, now[key])
		}
	}
}

// failedLog returns the route and the key of the log of a build's broken step.
func (w *world) failedLog(id int64) (route string, key providers.Key) {
	w.sim.Update(id, func(b *simci.Build) {
		log := b.Task(simci.CompileJob, simci.BuildStep).LogID
		route = fmt.Sprintf("/builds/%d/logs/%d?", id, log)
		key = providers.Key(fmt.Sprintf("azdo/%s/%s/builds/%d/logs/%d", b.Org, b.Project, id, log))
	})
	return route, key
}

func codes(m *manifest.Manifest) (codes []string) {
	for _, gap := range m.IncompleteDetails {
		codes = append(codes, gap.Code)
	}
	return codes
}

func TestShortRepliesHealHoweverOldTheBuild(t *testing.T) {
	for name, fault := range map[string]simci.Fault{
		"an empty log": {Kind: simci.FaultShort},
		"a short log":  {Kind: simci.FaultShort, Lines: 3},
		"no timeline":  {Kind: simci.FaultShort, Status: 204, Match: "/builds/1/timeline"},
		"no console":   {Kind: simci.FaultShort, Match: "console"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, simci.Spec{ID: 1})
			w.sim.Update(1, func(b *simci.Build) {
				b.StartTime, b.FinishTime = time.Now().AddDate(0, 0, -4), time.Now().AddDate(0, 0, -3)
			})
			if fault.Match == "" {
				fault.Match, _ = w.failedLog(1)
			}
			w.sim.Inject(fault)
			w.expect(Incomplete, changed)
			w.expect(Incomplete, unchanged)
			w.sim.ClearFaults()
			if w.expect(Complete, changed).SnapshotID != w.freshID() {
				t.Error("the mended version differs from a fresh collection")
			}
		})
	}
}

func TestShorterReplyNeverReplacesALongerOne(t *testing.T) {
	w := newWorld(t, simci.Spec{ID: 1})
	route, key := w.failedLog(1)
	w.sim.Inject(simci.Fault{Match: route, Kind: simci.FaultShort, Lines: 5})
	w.expect(Incomplete, changed)
	w.sim.ClearFaults()
	w.cache = t.TempDir()
	w.sim.Inject(simci.Fault{Match: route, Kind: simci.FaultShort, Lines: 2})
	if w.expect(Incomplete, unchanged); w.entries()[key].Lines != 5 {
		t.Errorf("the log is %+v", w.entries()[key])
	}
}

func TestOneGapClosesWhileOtherEvidenceHasExpired(t *testing.T) {
	w := newWorld(t, simci.Spec{ID: 1})
	w.sim.Inject(simci.Fault{Match: "/builds/1/changes"})
	w.expect(Incomplete, changed)
	w.sim.ClearFaults()
	whole := w.freshID()
	w.cache = t.TempDir()
	w.sim.Update(1, func(b *simci.Build) { b.HelixJobs[0].Expired, b.Logs, b.TestRuns = true, nil, nil })
	if w.expect(Complete, changed).SnapshotID != whole {
		t.Error("the version differs from one collected before anything expired")
	}
}

func TestNewPolicyKeepsWhatHasExpired(t *testing.T) {
	for name, c := range map[string]struct {
		expire  func(w *world, failedLog string)
		outcome Outcome
	}{
		"a log is not found": {func(w *world, log string) { w.sim.Inject(simci.Fault{Match: log, Status: 404}) }, Complete},
		"a log is gone":      {func(w *world, log string) { w.sim.Inject(simci.Fault{Match: log, Status: 410}) }, Complete},
		"a log is empty":     {func(w *world, log string) { w.sim.Inject(simci.Fault{Match: log, Kind: simci.FaultShort}) }, Complete},
		// The logs that only the new policy asks for are missing.
		"all logs are deleted": {func(w *world, _ string) { w.sim.Update(1, func(b *simci.Build) { b.Logs = nil }) }, Incomplete},
		// The new policy cannot be applied to what the timeline leads to.
		"the timeline is not found": {func(w *world, _ string) { w.sim.Inject(simci.Fault{Match: "/timeline", Status: 404}) }, Incomplete},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, simci.Spec{ID: 1})
			w.expect(Complete, changed)
			before := w.entries()
			route, _ := w.failedLog(1)
			c.expire(w, route)
			w.cache, w.builds().policy.LogScope = t.TempDir(), "all"
			w.expect(c.outcome, changed)
			w.holds("1")
			w.stillHolds(before)
			w.expect(c.outcome, unchanged)
		})
	}
}

func TestNarrowerPolicyDropsWhatItDoesNotAskFor(t *testing.T) {
	w := newWorld(t, simci.Spec{ID: 1})
	w.builds().policy.LogScope = "all"
	w.expect(Complete, changed)
	w.builds().policy.LogScope = "failed"
	if w.expect(Complete, changed).SnapshotID != w.freshID() {
		t.Error("the version differs from a fresh collection")
	}
}

func TestBuildThatWaitsForRoomStaysInLatest(t *testing.T) {
	for name, outdate := range map[string]func(*world){
		"it was retried":     func(w *world) { w.sim.Retry(1, simci.Failed) },
		"the policy changed": func(w *world) { w.builds().policy.LogScope = "all" },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, simci.Spec{ID: 1})
			w.builds().set.MaxBuilds = 1
			w.expect(Complete, changed)
			outdate(w)
			w.add(simci.Spec{ID: 2})
			w.expect(Incomplete, changed)
			if m := w.holds("1c 2"); !slices.Equal(codes(m), []string{manifest.GapSetThreshold}) {
				t.Errorf("the gaps are %+v", m.IncompleteDetails)
			}
			run := w.expect(Complete, changed)
			w.holds("1 2c")
			if w.builds().set.MaxBuilds = 2; run.SnapshotID != w.freshID() {
				t.Error("the version differs from a fresh collection")
			}
		})
	}
}

// rewriteLatest gives the latest version the format and the manifest that an earlier hlx would have written for its evidence.
func (w *world) rewriteLatest(change func(*manifest.Manifest)) {
	m := w.holds("1")
	change(m)
	m.Complete = len(m.IncompleteDetails) == 0
	path := filepath.Join(w.job.Export, w.latest())
	latest, err := snapshot.Open(path, snapshot.Options{})
	must(w.t, err)
	must(w.t, errors.Join(snapshot.Write(w.t.Context(), path+".old", latest, m), latest.Close()))
	must(w.t, errors.Join(os.RemoveAll(path), os.Rename(path+".old", path)))
}

func TestShortLogThatWasFrozenAsCompleteHeals(t *testing.T) {
	w := newWorld(t, simci.Spec{ID: 1})
	route, key := w.failedLog(1)
	w.sim.Inject(simci.Fault{Match: route, Kind: simci.FaultShort, Lines: 3})
	w.expect(Incomplete, changed)
	w.rewriteLatest(func(m *manifest.Manifest) {
		at := slices.IndexFunc(m.Attempts, func(a manifest.Attempt) bool { return a.CacheKey == key })
		m.Attempts[at].Outcome, m.Attempts[at].Error, m.IncompleteDetails = manifest.OK, nil, nil
	})
	w.expect(Incomplete, changed)
	w.sim.ClearFaults()
	if w.expect(Complete, changed).SnapshotID != w.freshID() {
		t.Error("the mended version differs from a fresh collection")
	}
}

func TestFalseGapsOfAnEarlierVersionGo(t *testing.T) {
	w := newWorld(t, simci.Spec{ID: 1, LostAgent: true, Monitor: true})
	w.expect(Complete, changed)
	w.rewriteLatest(func(m *manifest.Manifest) {
		build := providers.Resource{Org: simci.DefaultOrg, Project: simci.DefaultProject, BuildID: 1}
		for _, code := range []string{"artifact_missing", "artifact_ambiguous", "monitor_unparseable"} {
			m.IncompleteDetails = append(m.IncompleteDetails, manifest.Gap{Code: code, Resource: &manifest.GapResource{Resource: build}})
		}
	})
	w.expect(Complete, changed)
	w.holds("1c")
}
