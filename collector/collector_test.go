package collector_test

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/hlx/hlx/collector"
	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/snapshot"
)

const testLog = "fake/runs/7/logs/test"

// world is a collector of the fake provider.
type world struct {
	*server
	t         *testing.T
	collector *collector.Collector
}

func newWorld(t *testing.T, runs ...string) *world {
	t.Parallel()
	s := &server{attempts: map[string]int{}, failures: map[providers.Key]providers.Kind{}}
	for _, name := range runs {
		s.attempts[name] = 1
	}
	return &world{s, t, &collector.Collector{
		Providers: providers.Set{fake{}}, Origins: map[string]providers.Origin{"fake": s}, CacheDir: t.TempDir(),
	}}
}

// job also forgets the requests so far.
func (w *world) job() collector.Job {
	w.requests = nil
	job := collector.Job{Policy: collector.DefaultPolicy(), Export: filepath.Join(w.t.TempDir(), "snap")}
	job.Policy.RetryInitialDelay = 0
	return job
}

func (w *world) setJob(series *collector.Series) collector.SetJob {
	return collector.SetJob{Job: w.job(), Set: collector.DefaultSetPolicy(), Series: series}
}

func (w *world) collect(job collector.Job, gaps ...string) *manifest.Manifest {
	w.t.Helper()
	m, err := w.collector.Collect(w.t.Context(), "fake", "7", job)
	return w.expect(m, err, gaps)
}

func (w *world) collectSet(job collector.SetJob, gaps ...string) *manifest.Manifest {
	w.t.Helper()
	m, err := w.collector.CollectSet(w.t.Context(), everyRun{}, job)
	return w.expect(m, err, gaps)
}

func (w *world) expect(m *manifest.Manifest, err error, gaps []string) *manifest.Manifest {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
	if !slices.EqualFunc(m.IncompleteDetails, gaps, func(gap manifest.Gap, code string) bool { return gap.Code == code }) {
		w.t.Fatalf("the gaps are %+v, want %q", m.IncompleteDetails, gaps)
	}
	return m
}

func (w *world) open(m *manifest.Manifest) *snapshot.Snapshot {
	w.t.Helper()
	opened, err := snapshot.Open(m.Snapshot.Path, snapshot.Options{})
	if err != nil {
		w.t.Fatal(err)
	}
	w.t.Cleanup(func() { opened.Close() })
	return opened
}

// holds checks a snapshot's text under a key, or the kind of its failure.
func (w *world) holds(m *manifest.Manifest, key providers.Key, want string) {
	w.t.Helper()
	body, err := w.open(m).Open(w.t.Context(), key)
	var got []byte
	if failure := providers.AsError(err); failure != nil {
		got = []byte(failure.Kind)
	} else if err == nil {
		defer body.Close()
		got, _ = io.ReadAll(providers.NewReader(body))
	}
	if !strings.Contains(string(got), want) {
		w.t.Errorf("%s holds %q (%v), want %q", key, got, err, want)
	}
}

func (w *world) asked(part string, want int) {
	w.t.Helper()
	matching := slices.DeleteFunc(slices.Clone(w.requests), func(key providers.Key) bool { return !strings.Contains(string(key), part) })
	if len(matching) != want {
		w.t.Errorf("want %d requests for %s among %q", want, part, w.requests)
	}
}

func TestOneRun(t *testing.T) {
	w := newWorld(t, "7")
	m := w.collect(w.job())
	if s := m.Source; m.Kind != "hlx.collect.fake-run" || s.BuildID != 7 || s.BuildURL != "https://fake.test/7" || s.Result != "red" {
		t.Errorf("%s of %+v", m.Kind, s)
	}
	if m.Endpoints["fake"] != "https://fake.test" || m.Auth["fake"].CachePartition != "public" {
		t.Errorf("read from %v as %v", m.Endpoints, m.Auth)
	}
	if held := m.Holdings.OtherRuns; len(held) != 1 || held[0].Key != "fake/runs/7" || held[0].Pipeline != "ci" {
		t.Errorf("it holds %+v", held)
	}
	w.holds(m, testLog, "attempt 1")
	w.holds(m, "fake/runs/7/report", "attempt 1")
	w.holds(m, "fake/runs/7/logs/lint", "not_in_snapshot")
	if again := w.collect(w.job()); again.Snapshot.ID != m.Snapshot.ID {
		t.Error("the same evidence has another id")
	}
	w.asked("fake/", 1)
}

func TestScopes(t *testing.T) {
	w := newWorld(t, "7", "8")
	job := w.job()
	job.Policy.LogScope, job.Policy.TestScope = "all", "none"
	m := w.collect(job)
	w.holds(m, "fake/runs/7/logs/lint", "attempt 1")
	w.holds(m, "fake/runs/7/report", "not_in_snapshot")

	job = w.job()
	job.Policy.LogScope, job.Policy.IncludeKeys = "none", []providers.Key{"fake/runs/7/logs/lint"}
	m = w.collect(job)
	w.holds(m, "fake/runs/7/logs/lint", "attempt 1")
	w.holds(m, testLog, "not_in_snapshot")

	job = w.job()
	job.Policy.IncludeKeys = []providers.Key{"fake/runs/8/jobs"}
	if _, err := w.collector.Collect(t.Context(), "fake", "7", job); err == nil || !strings.Contains(err.Error(), "does not belong") {
		t.Errorf("a key of another run gave %v", err)
	}
}

func TestWhatIsNotFoundIsAGapThatReplays(t *testing.T) {
	for _, key := range []providers.Key{testLog, "fake/runs/7/jobs", "fake/runs/7/report", "fake/runs/7"} {
		t.Run(string(key), func(t *testing.T) {
			w := newWorld(t, "7")
			w.failures[key] = providers.NotFound
			w.holds(w.collect(w.job(), manifest.GapFetchFailed), key, "not_found")
		})
	}
}

func TestAFileOverBudgetIsAGap(t *testing.T) {
	w := newWorld(t, "7")
	job := w.job()
	job.Policy.MaxFileBytes = 1
	w.holds(w.collect(job, manifest.GapFetchSkipped), "fake/runs/7/report", "not_in_snapshot")
}

func TestARetryInTheMiddleStartsAgain(t *testing.T) {
	w := newWorld(t, "7")
	w.onFetch = func(key providers.Key) {
		if key == testLog {
			w.attempts["7"] = 2
		}
	}
	m := w.collect(w.job())
	w.holds(m, "fake/runs/7", "2")
	w.holds(m, testLog, "attempt 2")
	w.asked("/jobs", 2)

	w.attempts["7"], w.onFetch = 3, func(providers.Key) { w.attempts["7"]++ }
	w.collect(w.job(), manifest.GapBuildChanged)
}

func TestResumeFetchesOnlyWhatFailed(t *testing.T) {
	w := newWorld(t, "7")
	w.failures[testLog] = providers.TransportError
	w.collect(w.job(), manifest.GapFetchFailed)
	w.asked(testLog, 3)

	clear(w.failures)
	job := w.job()
	job.Resume = true
	w.holds(w.collect(job), testLog, "attempt 1")
	w.asked("/jobs", 0)
}

func TestASetKeepsItsMembersOnResume(t *testing.T) {
	w := newWorld(t, "a", "b", "c")
	job := w.setJob(nil)
	job.Set.MaxBuilds = 2
	if m := w.collectSet(job, manifest.GapSetThreshold); len(m.Builds) != 2 || m.Builds[0].BuildID == m.Builds[1].BuildID {
		t.Errorf("the members are %+v", m.Builds)
	}
	w.attempts["d"] = 1
	job = w.setJob(nil)
	job.Resume = true
	m := w.collectSet(job)
	w.holds(m, "fake/sets/every", "[a b c] true")
	w.holds(m, "fake/runs/c/logs/test", "attempt 1")
}

func TestALargeSetHasEveryAttemptInOrder(t *testing.T) {
	w := newWorld(t)
	for i := range 130 {
		w.attempts[strconv.Itoa(i)] = 1
	}
	job := w.setJob(nil)
	job.Policy.AllowLarge = true
	m, err := w.open(w.collectSet(job)).ReadManifest()
	if err != nil {
		t.Fatal(err)
	}
	if len(m.Builds) != 130 || !slices.IsSortedFunc(m.Attempts, manifest.CompareAttempts) || manifest.Summarize(m.Attempts) != m.Summary {
		t.Errorf("%d builds have %d attempts, and the summary is %+v", len(m.Builds), len(m.Attempts), m.Summary)
	}
}

func TestSeries(t *testing.T) {
	w := newWorld(t, "a", "b")
	first := w.collectSet(w.setJob(&collector.Series{}))
	series := &collector.Series{Previous: first.Snapshot.Path}
	if quiet := w.collectSet(w.setJob(series)); quiet.Snapshot.Exported || quiet.Snapshot.ID != first.Snapshot.ID {
		t.Errorf("nothing changed, and the snapshot is %+v", quiet.Snapshot)
	}
	w.asked("/runs/", 0)

	w.attempts = map[string]int{"b": 2, "c": 1}
	m := w.collectSet(w.setJob(series))
	w.holds(m, "fake/sets/every", "[a b c] true")
	w.holds(m, "fake/runs/a/logs/test", "attempt 1")
	w.holds(m, "fake/runs/b/logs/test", "attempt 2")

	w.failures["fake/list"] = providers.TransportError
	if _, err := w.collector.CollectSet(t.Context(), everyRun{}, w.setJob(series)); !errors.Is(err, collector.ErrUnavailable) {
		t.Errorf("an outage gave %v", err)
	}
}

func TestFillTakesNothingOfARetriedRun(t *testing.T) {
	w := newWorld(t, "7")
	const lint = "fake/runs/7/logs/lint"
	need := collector.Need{
		Parent: w.open(w.collect(w.job())), Missed: []providers.Key{lint},
		Ask: func(ctx context.Context, _ snapshot.Evidence, fetching providers.Source) {
			if body, err := fetching.Open(ctx, lint); err == nil {
				body.Close()
			}
		},
		Check: func(context.Context, snapshot.Evidence) []providers.Key { return nil },
	}
	m, err := w.collector.Fill(t.Context(), need, w.job())
	w.holds(w.expect(m, err, nil), lint, "attempt 1")

	w.attempts["7"] = 2
	m, err = w.collector.Fill(t.Context(), need, w.job())
	w.holds(w.expect(m, err, []string{manifest.GapBuildChanged}), lint, "not_in_snapshot")
}
