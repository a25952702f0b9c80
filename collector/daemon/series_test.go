package daemon

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hlx/hlx/collector"
	"github.com/hlx/hlx/internal/app/online"
	"github.com/hlx/hlx/internal/config/queryfile"
	"github.com/hlx/hlx/internal/config/settings"
	"github.com/hlx/hlx/internal/testkit/hlxtest"
	"github.com/hlx/hlx/internal/testkit/simci"
	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers/all"
	"github.com/hlx/hlx/providers/azdo"
	"github.com/hlx/hlx/providers/azdo/collect"
	"github.com/hlx/hlx/snapshot"
)

// world is one job and the simulator that it collects from.
type world struct {
	t     *testing.T
	sim   *simci.Server
	job   Job
	cache string
	token string
	// allowlist stands for one that is in force.
	allowlist string
}

const worldToken = "pat-for-the-daemon-0123456789"

func newWorld(t *testing.T, builds ...simci.Spec) *world {
	t.Parallel()
	sim, err := simci.Start(simci.Options{Token: worldToken, PageSize: 2, TestPageSize: 2})
	must(t, err)
	t.Cleanup(sim.Close)
	config, err := parseConfig("test", t.TempDir(), strings.NewReader(
		`jobs: [{name: ci, schedule: "@hourly", export: out, query: {definitionName: ci, last: 24h}, policy: {retryCount: 1}}]`),
		all.At(all.Sites{}))
	must(t, err)
	w := &world{t: t, sim: sim, job: config.Jobs[0], cache: t.TempDir(), token: worldToken}
	for _, spec := range builds {
		w.add(spec)
	}
	return w
}

func (w *world) add(spec simci.Spec) {
	spec.Seed, spec.Jobs, spec.LogLines, spec.TestResults, spec.WorkItems = uint64(spec.ID), 2, 10, 10, 2
	spec.Definition, spec.QueueTime = simci.Definition{ID: 7, Name: "ci"}, time.Now().Add(time.Duration(spec.ID-600)*time.Minute)
	w.sim.Add(simci.Generate(spec))
}

// ask replaces the job's query.
func (w *world) ask(text string) {
	query, err := queryfile.Parse(collect.New(azdo.Site{}).Collection().Query, "query", strings.NewReader(text))
	must(w.t, err)
	w.builds().query = query
}

func (w *world) builds() *querySource { return w.job.source.(*querySource) }

func (w *world) collector(ctx context.Context) (*collector.Collector, error) {
	env := map[string]string{"HLX_AZDO_URL": w.sim.AzdoURL, "HLX_HELIX_URL": w.sim.HelixURL, "AZDO_TOKEN": w.token, "HELIX_ACCESS_TOKEN": "unused-helix-token"}
	getenv := func(name string) string { return env[name] }
	s := settings.Read(getenv)
	s.UseCacheDir(w.cache)
	live, err := online.Connect(s, getenv, "test")
	if err != nil {
		return nil, err
	}
	gatherer, err := live.Collector(ctx)
	if err == nil {
		gatherer.Allowlist = w.allowlist
	}
	return gatherer, err
}

func (w *world) runUntil(ctx context.Context) Run {
	options := testOptions(nil)
	options.Collector = w.collector
	w.sim.ResetRequests()
	Once(ctx, options, []Job{w.job})
	return ReadStatus([]Job{w.job}, time.Now()).Jobs[0].LastRun
}

const changed, unchanged = true, false

func (w *world) expect(outcome Outcome, exports bool) Run {
	w.t.Helper()
	before := w.latest()
	run := w.runUntil(w.t.Context())
	if after := w.latest(); run.Outcome != outcome || (run.Version != "") != exports || exports && after != run.Version || !exports && before != "" && after != before {
		w.t.Fatalf("want %s and a new version %v; got %+v, and latest went from %q to %q", outcome, exports, run, before, after)
	}
	return run
}

func (w *world) latest() string {
	name, _ := snapshot.Latest(w.job.Export)
	return name
}

func (w *world) versions() []string {
	paths, _ := filepath.Glob(filepath.Join(w.job.Export, "2*"))
	return paths
}

// holds compares the latest version's members, each marked c if copied and x if expired.
func (w *world) holds(want string) *manifest.Manifest {
	w.t.Helper()
	data, err := os.ReadFile(filepath.Join(w.job.Export, w.latest(), snapshot.ManifestName))
	must(w.t, err)
	hlxtest.CheckManifest(w.t, data)
	latest, err := snapshot.Open(w.job.Export, snapshot.Options{})
	must(w.t, err)
	defer latest.Close()
	m, err := latest.ReadManifest()
	must(w.t, err)
	var got []string
	for _, member := range m.Builds {
		got = append(got, fmt.Sprint(member.BuildID)+map[bool]string{true: "c"}[member.Copied]+map[bool]string{true: "x"}[member.Expired])
	}
	if slices.Sort(got); strings.Join(got, " ") != want {
		w.t.Fatalf("the latest version holds %v, want %s", got, want)
	}
	return m
}

// freshID is the id that a collection with no history gives now.
func (w *world) freshID() string {
	fresh := *w
	fresh.cache, fresh.job.Export = w.t.TempDir(), w.t.TempDir()
	return fresh.runUntil(w.t.Context()).SnapshotID
}

func TestCopiedMembersEqualFetchedOnes(t *testing.T) {
	w := newWorld(t, simci.Spec{ID: 1, EarlierAttempt: true, Monitor: true, DataDriven: true, FailedTests: 5}, simci.Spec{ID: 2, EmptyLog: true})
	policy := &w.builds().policy
	own := collect.OptionsOf(&policy.Wants)
	own.DownloadHelixFiles, policy.DownloadArtifacts, own.DownloadArtifactMembers, own.DownloadTestAttachments = "*", "*", "**/*.log", "*"
	w.expect(Complete, changed)
	downloads := len(w.holds("1 2").ByteDownloads)
	w.cache = t.TempDir()
	w.expect(Complete, unchanged)
	w.add(simci.Spec{ID: 3})
	run := w.expect(Complete, changed)
	if m := w.holds("1c 2c 3"); run.SnapshotID != w.freshID() || len(m.ByteDownloads) < downloads || downloads == 0 {
		t.Errorf("the version differs from a fresh collection, or reports %d of %d downloads", len(m.ByteDownloads), downloads)
	}
}

func TestWholeArchivesAreCopiedToo(t *testing.T) {
	w := newWorld(t, simci.Spec{ID: 1})
	policy := &w.builds().policy
	policy.DownloadArtifacts, collect.OptionsOf(&policy.Wants).ArtifactByteMode, policy.TestScope, policy.LogScope = "*", "archive", "all", "all"
	w.expect(Complete, changed)
	w.cache = t.TempDir()
	w.expect(Complete, unchanged)
}

func TestRunningBuildThatStandsStillMakesNoVersion(t *testing.T) {
	w := newWorld(t, simci.Spec{ID: 1, Running: true})
	w.expect(Complete, changed)
	w.expect(Complete, unchanged)
	w.sim.Finish(1, simci.Failed)
	if w.expect(Complete, changed).SnapshotID != w.freshID() {
		t.Error("the finished build differs from a fresh collection")
	}
}

func TestHelixJobThatOutlivesItsBuildIsFollowed(t *testing.T) {
	w := newWorld(t, simci.Spec{ID: 1})
	endJobs := func(at time.Time) {
		w.cache = t.TempDir()
		w.sim.Update(1, func(b *simci.Build) {
			for i := range b.HelixJobs {
				b.HelixJobs[i].Finished = at
			}
		})
	}
	endJobs(time.Time{})
	w.expect(Complete, changed)
	endJobs(time.Now())
	w.expect(Complete, changed)
	if run := w.expect(Complete, unchanged); run.Copied != 1 {
		t.Errorf("%d builds were copied once the job had ended, want 1", run.Copied)
	}
}

func TestExpiredBuildStaysUntilItLeavesTheWindow(t *testing.T) {
	w := newWorld(t, simci.Spec{ID: 1}, simci.Spec{ID: 500})
	w.expect(Complete, changed)
	w.sim.Update(1, func(b *simci.Build) { b.Deleted = true })
	w.cache = t.TempDir()
	w.expect(Complete, unchanged)
	w.add(simci.Spec{ID: 501})
	w.expect(Complete, changed)
	w.holds("1cx 500c 501")
	w.ask(`{"definitionName": "ci", "last": "5h"}`)
	w.expect(Complete, changed)
	w.holds("500c 501c")
}

func TestRetryCanTakeABuildOutOfTheQuery(t *testing.T) {
	w := newWorld(t, simci.Spec{ID: 1}, simci.Spec{ID: 2})
	w.ask(`{"definitionName": "ci", "last": "24h", "result": "failed"}`)
	w.expect(Complete, changed)
	w.sim.Retry(1, simci.Succeeded)
	w.expect(Complete, changed)
	w.holds("2c")
}

func TestGapIsClosedByALaterRun(t *testing.T) {
	w := newWorld(t, simci.Spec{ID: 1})
	w.sim.Inject(simci.Fault{Match: "/changes"})
	w.expect(Incomplete, changed)
	w.expect(Incomplete, unchanged)
	w.sim.ClearFaults()
	if w.expect(Complete, changed).SnapshotID != w.freshID() {
		t.Error("the mended version differs from a fresh collection")
	}
}

func TestLogThatComesLateIsCollected(t *testing.T) {
	w := newWorld(t, simci.Spec{ID: 1})
	w.sim.Inject(simci.Fault{Match: "/builds/1/logs/", Status: 404})
	w.expect(Incomplete, changed)
	w.expect(Incomplete, unchanged)
	w.sim.ClearFaults()
	if w.expect(Complete, changed).SnapshotID != w.freshID() {
		t.Error("the mended version differs from a fresh collection")
	}
}

func TestLateLogIsGivenUpOnAfterADay(t *testing.T) {
	w := newWorld(t, simci.Spec{ID: 1})
	w.sim.Update(1, func(b *simci.Build) { b.FinishTime = time.Now().Add(-23 * time.Hour) })
	w.sim.Inject(simci.Fault{Match: "/builds/1/logs/", Status: 404})
	w.expect(Incomplete, changed)
	if run := w.expect(Incomplete, unchanged); run.Copied != 0 {
		t.Error("the build was copied within its day")
	}
	r, err := readRecord(w.job)
	must(t, err)
	r.LastSuccess = time.Now().Add(2 * time.Hour)
	must(t, r.write(w.job))
	if run := w.expect(Incomplete, unchanged); run.Copied != 1 {
		t.Error("the build was fetched again, though a run had asked after its day")
	}
}

func TestWaitingForLogsTakesNoBuildsPlace(t *testing.T) {
	w := newWorld(t, simci.Spec{ID: 1}, simci.Spec{ID: 2})
	w.builds().set.MaxBuilds = 1
	w.sim.Inject(simci.Fault{Match: "/logs/", Status: 404})
	w.expect(Incomplete, changed)
	w.holds("2")
	w.expect(Incomplete, changed)
	w.holds("1 2c")
	w.sim.ClearFaults()
	w.expect(Incomplete, changed)
	w.holds("1c 2")
	w.expect(Complete, changed)
}

func TestClosingAGapLosesNothingThatHasExpired(t *testing.T) {
	w := newWorld(t, simci.Spec{ID: 1})
	w.sim.Inject(simci.Fault{Match: "/builds/1/changes"})
	w.expect(Incomplete, changed)
	w.cache = t.TempDir()
	w.sim.Update(1, func(b *simci.Build) { b.HelixJobs[0].Expired, b.Logs = true, nil })
	w.expect(Incomplete, unchanged)
	w.add(simci.Spec{ID: 2})
	w.expect(Incomplete, changed)
	if m := w.holds("1 2"); len(m.IncompleteDetails) != 1 || len(m.Holdings.Builds) != 2 {
		t.Errorf("gaps %+v, holdings %+v", m.IncompleteDetails, m.Holdings)
	}
}

func TestThresholdIsCaughtUpOverRuns(t *testing.T) {
	w := newWorld(t, simci.Spec{ID: 1}, simci.Spec{ID: 2}, simci.Spec{ID: 3})
	w.builds().set.MaxBuilds = 2
	w.expect(Incomplete, changed)
	w.holds("2 3")
	w.expect(Complete, changed)
	w.holds("1 2c 3c")
}

func TestChangedPolicyCollectsAgain(t *testing.T) {
	w := newWorld(t, simci.Spec{ID: 1})
	w.expect(Complete, changed)
	w.builds().policy.MaxConcurrency = 2
	w.expect(Complete, unchanged)
	w.builds().policy.LogScope = "all"
	w.expect(Complete, changed)
	w.holds("1")
}

func TestLostAccessMovesNothing(t *testing.T) {
	w := newWorld(t, simci.Spec{ID: 1})
	w.expect(Complete, changed)
	w.add(simci.Spec{ID: 2})
	w.expect(Complete, changed)
	w.add(simci.Spec{ID: 3})
	w.job.Retention.Count = 1
	for _, fault := range []simci.Fault{
		{Status: 503}, {Kind: simci.FaultSignIn}, {Status: 404}, {Match: "/builds/3?", Status: 403}, {Match: "/test/", Status: 401},
	} {
		w.sim.Inject(fault)
		w.expect(Unavailable, unchanged)
		w.sim.ClearFaults()
	}
	for _, w.token = range []string{"a-token-that-has-expired", ""} {
		w.expect(Unavailable, unchanged)
	}
	w.token = worldToken
	for id := range int64(3) {
		w.sim.Update(id+1, func(b *simci.Build) { b.Project = "hidden" })
	}
	w.expect(Unavailable, unchanged)
	if want := []string{filepath.Join(w.job.Export, w.latest())}; !slices.Equal(w.versions(), want) {
		t.Errorf("retention left %v", w.versions())
	}
}

func TestOutagePartwayThroughMovesNothing(t *testing.T) {
	w := newWorld(t, simci.Spec{ID: 1})
	w.job.Retention.Count = 1
	w.expect(Complete, changed)
	w.sim.Retry(1, simci.Failed)
	for _, route := range []string{"/builds/1/", "/test/runs?"} {
		w.cache = t.TempDir()
		w.sim.Inject(simci.Fault{Match: route, Status: 503})
		w.expect(Unavailable, unchanged)
		w.sim.ClearFaults()
	}
}

func TestDamagedOrMissingLatestIsMended(t *testing.T) {
	w := newWorld(t, simci.Spec{ID: 1})
	first := w.expect(Complete, changed)
	must(t, os.Remove(filepath.Join(w.job.Export, snapshot.LatestName)))
	if w.expect(Complete, unchanged); w.latest() != first.Version {
		t.Errorf("latest is %q", w.latest())
	}
	packs, _ := filepath.Glob(filepath.Join(w.job.Export, first.Version, "packs", "*.pack"))
	must(t, os.Truncate(packs[0], 10))
	if second := w.expect(Complete, changed); second.SnapshotID != first.SnapshotID || second.Version == first.Version {
		t.Errorf("got %+v after %+v", second, first)
	}
}

func TestTimeoutIsAFailureThatTheNextRunContinues(t *testing.T) {
	w := newWorld(t, simci.Spec{ID: 1})
	w.sim.Inject(simci.Fault{Match: "/changes", Kind: simci.FaultStallHeaders})
	w.job.Timeout = 200 * time.Millisecond
	if run := w.expect(Failed, unchanged); !strings.Contains(run.Error, "its timeout of 200ms") || !ReadStatus([]Job{w.job}, time.Now()).Jobs[0].Unfinished {
		t.Errorf("got %+v", run)
	}
	w.sim.ClearFaults()
	w.job.Timeout = time.Hour
	w.expect(Complete, changed)
}

func TestKillBetweenExportAndLatestLosesNoVersion(t *testing.T) {
	w := newWorld(t, simci.Spec{ID: 1})
	first := w.expect(Complete, changed)
	w.add(simci.Spec{ID: 2})
	second := w.expect(Complete, changed)

	// Put the folder back as it was just after the second export.
	r, err := readRecord(w.job)
	must(t, err)
	r.Unfinished, r.Versions[1].Pending, r.Versions[1].Bytes = true, true, 0
	must(t, errors.Join(r.write(w.job), snapshot.SetLatest(w.job.Export, first.Version)))

	w.job.Retention.Count = 1
	run := w.runUntil(t.Context())
	if status := ReadStatus([]Job{w.job}, time.Now()).Jobs[0]; run.Version != "" || status.Latest != second.Version || status.Bytes == 0 || len(w.versions()) != 1 {
		t.Errorf("got %+v and %v", status, w.versions())
	}
}

func TestRetentionSparesReplaysAndStrangers(t *testing.T) {
	w := newWorld(t, simci.Spec{ID: 1})
	w.job.Retention.Count = 1
	first := filepath.Join(w.job.Export, w.expect(Complete, changed).Version)
	stranger := filepath.Join(w.job.Export, "20200101T000000Z-0123456789ab")
	must(t, os.CopyFS(stranger, os.DirFS(first)))
	replay, err := snapshot.Open(w.job.Export, snapshot.Options{})
	must(t, err)
	w.add(simci.Spec{ID: 2})
	if w.expect(Complete, changed); len(w.versions()) != 3 {
		t.Errorf("during a replay: %v", w.versions())
	}
	must(t, replay.Close())
	w.expect(Complete, unchanged)
	trash, _ := filepath.Glob(filepath.Join(w.job.Export, ownFolder, trashPrefix+"*"))
	if want := []string{stranger, filepath.Join(w.job.Export, w.latest())}; !slices.Equal(w.versions(), want) || len(trash) > 0 {
		t.Errorf("after it: %v and %v", w.versions(), trash)
	}
}
