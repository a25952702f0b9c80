package daemon

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hlx/hlx/collector"
	"github.com/hlx/hlx/manifest"
)

// testClock adds a settable offset to a synctest bubble's time. Its timers, like a machine's, ignore the offset.
type testClock struct{ offset atomic.Int64 }

func (c *testClock) Now() time.Time                         { return time.Now().Add(time.Duration(c.offset.Load())).UTC() }
func (c *testClock) After(d time.Duration) <-chan time.Time { return time.After(d) }
func (c *testClock) jump(by time.Duration)                  { c.offset.Add(int64(by)) }

// script is a source that notes when it is run, and ends as it is told.
type script struct {
	clock Clock

	mu     sync.Mutex
	starts []time.Time
	takes  time.Duration
	err    error
}

func (s *script) String() string { return "a script" }

func (s *script) set(takes time.Duration, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.takes, s.err = takes, err
}

func (s *script) collect(ctx context.Context, _ *collector.Collector, _ collector.Job, _ collector.Series) (*manifest.Manifest, error) {
	s.mu.Lock()
	s.starts = append(s.starts, s.clock.Now())
	takes, err := s.takes, s.err
	s.mu.Unlock()
	select {
	case <-ctx.Done():
		return nil, collector.ErrInterrupted
	case <-time.After(takes):
		return &manifest.Manifest{Header: manifest.Header{Complete: true}}, err
	}
}

// bench is a daemon in a synctest bubble.
type bench struct {
	*Daemon
	t     *testing.T
	clock *testClock
}

func testOptions(clock Clock) Options {
	return Options{Clock: clock, Log: slog.New(slog.DiscardHandler), Collector: func(context.Context) (*collector.Collector, error) { return nil, nil }}
}

func inBubble(t *testing.T, at string, test func(*testing.T, bench)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		clock := &testClock{}
		clock.jump(time.Until(moment(t, at)))
		d := New(testOptions(clock))
		defer d.Stop()
		test(t, bench{d, t, clock})
	})
}

func (b bench) job(when string) Job {
	return Job{Name: "job", Schedule: schedule(b.t, when), Export: b.t.TempDir(), Timeout: time.Hour, source: &script{clock: b.clock}}
}

func (b bench) apply(jobs ...Job) {
	b.t.Helper()
	must(b.t, b.Apply(b.t.Context(), jobs))
	synctest.Wait()
}

// expect lets time pass, and compares the times of day in UTC at which the job has started since the last call.
func (b bench) expect(job Job, during time.Duration, want string) {
	b.t.Helper()
	time.Sleep(during)
	synctest.Wait()
	s := job.source.(*script)
	s.mu.Lock()
	defer s.mu.Unlock()
	var got []string
	for _, at := range s.starts {
		got = append(got, strings.TrimSuffix(at.Format(time.TimeOnly), ":00"))
	}
	if s.starts = nil; strings.Join(got, " ") != want {
		b.t.Errorf("runs began at %v, want %s", got, want)
	}
}

func TestNewJobRunsAtOnceAndThenOnSchedule(t *testing.T) {
	inBubble(t, "2026-01-01T10:07:00Z", func(_ *testing.T, b bench) {
		job := b.job("*/15 * * * *")
		b.apply(job)
		b.expect(job, 40*time.Minute, "10:07 10:15 10:30 10:45")
	})
}

func TestSlowRunsNeverOverlap(t *testing.T) {
	inBubble(t, "2026-01-01T10:00:00Z", func(_ *testing.T, b bench) {
		job := b.job("*/10 * * * *")
		job.source.(*script).set(35*time.Minute, nil)
		b.apply(job)
		job.source.(*script).set(0, nil)
		b.expect(job, 55*time.Minute, "10:00 10:35 10:40 10:50")
	})
}

func TestDowntimeIsCaughtUpOnce(t *testing.T) {
	inBubble(t, "2026-01-01T10:00:00Z", func(_ *testing.T, b bench) {
		job := b.job("@hourly")
		b.apply(job)
		b.expect(job, 10*time.Minute, "10:00")
		b.Stop()
		b.apply(job)
		b.expect(job, 10*time.Minute, "")
		b.Stop()
		time.Sleep(5 * time.Hour)
		b.apply(job)
		b.expect(job, time.Hour, "15:20 16:00")
	})
}

func TestInterruptedRunIsContinuedAndThenCaughtUp(t *testing.T) {
	inBubble(t, "2026-01-01T10:00:00Z", func(t *testing.T, b bench) {
		job := b.job("@hourly")
		job.source.(*script).set(time.Hour, nil)
		b.apply(job)
		b.Stop()
		if s := ReadStatus([]Job{job}, b.clock.Now()).Jobs[0]; !s.Unfinished || s.ConsecutiveFailures != 0 || s.LastRun.Outcome != Interrupted {
			t.Errorf("after a stop: %+v", s)
		}
		time.Sleep(150 * time.Minute)
		job.source.(*script).set(time.Minute, nil)
		b.apply(job)
		b.expect(job, 40*time.Minute, "10:00 12:30 12:31 13:00")
	})
}

// A suspend is a jump forward too: the time of day moves on while timers stand still.
func TestJumpForwardOrSuspendGivesOneRunSoon(t *testing.T) {
	inBubble(t, "2026-01-01T10:00:00Z", func(_ *testing.T, b bench) {
		job := b.job("0 2,14 * * *")
		b.apply(job)
		b.expect(job, time.Minute, "10:00")
		b.clock.jump(10 * 24 * time.Hour)
		b.expect(job, 5*time.Hour, "10:01:30 14:00")
	})
}

func TestSmallJumpBackRepeatsNoRun(t *testing.T) {
	inBubble(t, "2026-01-01T01:00:00Z", func(_ *testing.T, b bench) {
		job := b.job("0 2,8 * * *")
		b.apply(job)
		b.expect(job, 70*time.Minute, "01:00 02:00")
		b.clock.jump(-time.Hour)
		b.expect(job, 8*time.Hour, "08:00")
	})
}

func TestLargeJumpBackHoldsNothingUp(t *testing.T) {
	inBubble(t, "2036-01-01T10:00:00Z", func(_ *testing.T, b bench) {
		sound, failing := b.job("@hourly"), b.job("@daily")
		failing.source.(*script).set(0, collector.ErrUnavailable)
		b.apply(sound, failing)
		b.clock.jump(-3650 * 24 * time.Hour)
		b.expect(failing, 2*time.Minute, "10:00 10:01:30")
		b.expect(sound, 2*time.Hour, "10:00 11:00 12:00")
	})
}

func TestSkippedHourGivesOneRun(t *testing.T) {
	inBubble(t, "2026-03-08T05:00:00Z", func(_ *testing.T, b bench) {
		job := b.job("TZ=America/New_York 30 2 * * *")
		b.apply(job)
		b.expect(job, 30*time.Hour, "05:00 07:00 06:30")
	})
}

func TestRepeatedHourGivesOneRun(t *testing.T) {
	inBubble(t, "2026-11-01T04:00:00Z", func(_ *testing.T, b bench) {
		job := b.job("TZ=America/New_York 30 1 * * *")
		b.apply(job)
		b.expect(job, 30*time.Hour, "04:00 05:30 06:30")
	})
}

func TestFailingJobBacksOffAlone(t *testing.T) {
	inBubble(t, "2026-01-01T10:00:00Z", func(t *testing.T, b bench) {
		sound, failing := b.job("@hourly"), b.job("*/5 * * * *")
		failing.source.(*script).set(0, errors.New("no"))
		b.apply(sound, failing)
		b.expect(failing, 3*time.Hour+5*time.Minute, "10:00 10:01 10:03 10:07 10:15 10:31 11:03 12:03 13:03")
		b.expect(sound, 0, "10:00 11:00 12:00 13:00")
		if s := ReadStatus([]Job{failing}, b.clock.Now()).Jobs[0]; s.ConsecutiveFailures != 9 || !s.Stale || s.LastRun.Error != "no" {
			t.Errorf("while failing: %+v", s)
		}
		failing.source.(*script).set(0, nil)
		b.expect(failing, 66*time.Minute, "14:03 14:05 14:10")
		if s := b.Status().Jobs[1]; s.ConsecutiveFailures != 0 || s.LastComplete.IsZero() {
			t.Errorf("after a success: %+v", s)
		}
	})
}

func TestApplyDisturbsOnlyWhatChanged(t *testing.T) {
	inBubble(t, "2026-01-01T10:00:00Z", func(t *testing.T, b bench) {
		busy, changed, removed, added := b.job("@daily"), b.job("@daily"), b.job("@hourly"), b.job("@daily")
		busy.source.(*script).set(5*time.Hour, nil)
		b.apply(busy, changed, removed)
		changed.Schedule = schedule(t, "30 * * * *")
		b.apply(busy, changed, added)
		b.expect(changed, 2*time.Hour, "10:00 10:30 11:30")
		for _, job := range []Job{busy, removed, added} {
			b.expect(job, 0, "10:00")
		}

		rival := New(b.options)
		defer rival.Stop()
		must(t, rival.Apply(t.Context(), []Job{removed}))
		spare := b.job("@daily")
		if err := b.Apply(t.Context(), []Job{spare, removed}); err == nil || !strings.Contains(err.Error(), "another daemon") {
			t.Errorf("two daemons own one job: %v", err)
		}
		b.expect(changed, time.Hour, "12:30")
		must(t, rival.Apply(t.Context(), []Job{spare}))
	})
}

func TestFolderThatWasEmptiedIsClaimedAgain(t *testing.T) {
	inBubble(t, "2026-01-01T10:00:00Z", func(t *testing.T, b bench) {
		job := b.job("@hourly")
		b.apply(job)
		must(t, os.RemoveAll(job.Export))
		b.expect(job, time.Hour, "10:00 11:00")
		if code := Once(t.Context(), b.options, []Job{job}); code != manifest.ExitFailed {
			t.Errorf("a second owner exited %d", code)
		}
	})
}

func TestStaleness(t *testing.T) {
	t.Parallel()
	friday := moment(t, "2026-01-02T09:00:00Z")
	for i, c := range []struct {
		state             State
		staleAfter, later time.Duration
		want              bool
	}{
		{State{}, 0, 0, true},
		{State{LastScheduled: friday}, 0, time.Minute, false},
		{State{LastScheduled: friday, ConsecutiveFailures: 1}, 0, time.Minute, true},
		{State{LastSuccess: friday, ConsecutiveFailures: 5}, 0, 4 * 24 * time.Hour, false},
		{State{LastSuccess: friday}, 0, 4*24*time.Hour + 61*time.Minute, true},
		{State{LastSuccess: friday}, time.Hour, 61 * time.Minute, true},
		{State{LastSuccess: friday}, time.Hour, -1000 * time.Hour, true},
	} {
		job := Job{Schedule: schedule(t, "0 9 * * mon-fri"), Timeout: time.Hour, StaleAfter: c.staleAfter}
		if got := c.state.isStale(job, friday.Add(c.later)); got != c.want {
			t.Errorf("case %d: stale is %v", i, got)
		}
	}
}

func TestRetentionBounds(t *testing.T) {
	t.Parallel()
	now := time.Now()
	var versions []version
	for days := 4; days > 0; days-- {
		versions = append(versions, version{Name: fmt.Sprint(days), CreatedAt: now.Add(time.Duration(-24*days) * time.Hour), Bytes: 100})
	}
	for _, c := range []struct {
		keep         Retention
		latest, want string
	}{
		{Retention{}, "1", ""}, {Retention{Count: 2}, "1", "3 4"}, {Retention{Count: 2}, "4", "2 3"},
		{Retention{Age: 60 * time.Hour}, "1", "3 4"}, {Retention{Age: time.Second}, "1", "2 3 4"},
		{Retention{Bytes: 300}, "1", "4"}, {Retention{Bytes: 1}, "2", "1 3 4"}, {Retention{Count: 3, Bytes: 299}, "1", "3 4"},
	} {
		if got := strings.Join(c.keep.surplus(versions, c.latest, 0, now), " "); got != c.want {
			t.Errorf("%+v with latest %s removes %q, want %q", c.keep, c.latest, got, c.want)
		}
	}
}

func TestRetentionCountsWhatVersionsShareOnce(t *testing.T) {
	t.Parallel()
	versions := []version{{Name: "a", Bytes: 100}}
	for _, name := range []string{"b", "c", "d"} {
		versions = append(versions, version{Name: name, Bytes: 100, SharedBytes: 90, SharedWith: versions[len(versions)-1].Name})
	}
	if got := bytesOf(versions); got != 130 {
		t.Errorf("they take %d bytes, want 130", got)
	}
	for expected, want := range []string{"a", "b a"} {
		if got := strings.Join(Retention{Bytes: 120}.surplus(versions, "d", expected, time.Now()), " "); got != want {
			t.Errorf("with %d to come, %q are removed, want %q", expected, got, want)
		}
	}
}

func TestDamagedRecordDeletesNothing(t *testing.T) {
	t.Parallel()
	for _, content := range []string{"{", `{"versions":[{"name":"../precious"},{"name":"20260101T000000Z-0123456789ab"}]}`} {
		root := t.TempDir()
		job := Job{Name: "a/b", Schedule: schedule(t, "@daily"), Export: filepath.Join(root, "out"), Retention: Retention{Count: 1}, source: &script{clock: systemClock{}}}
		kept := []string{filepath.Join(root, "precious"), filepath.Join(job.Export, "20260101T000000Z-0123456789ab"), filepath.Dir(recordPath(job))}
		for _, dir := range kept {
			must(t, os.MkdirAll(dir, 0o777))
		}
		must(t, os.WriteFile(recordPath(job), []byte(content), 0o666))
		if s := ReadStatus([]Job{job}, time.Now()); s.OK || !strings.Contains(s.Jobs[0].Error, "damaged") {
			t.Errorf("status: %+v", s)
		}
		if code := Once(t.Context(), testOptions(nil), []Job{job}); code != 0 || slices.ContainsFunc(kept, func(dir string) bool { return !exists(dir) }) {
			t.Errorf("%s: exit %d, or a folder is gone", content, code)
		}
	}
}
