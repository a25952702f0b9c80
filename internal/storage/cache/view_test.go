package cache

import (
	"errors"
	"testing"
	"time"

	"github.com/hlx/hlx/internal/storage/fileio"
	"github.com/hlx/hlx/providers"
)

func TestARunningCollectionLosesNothingToClearOrEviction(t *testing.T) {
	w := newWorld(t)
	c, other := w.open(Options{MaxBytes: smallCap}), w.open(Options{MaxBytes: smallCap})
	w.fill(other, 0, 2, 300_000)
	checkpoint, view := w.begin(c, "build")
	w.take(view, Terms{}, buildKey)
	for id := range 8 {
		w.texts[logKey(id)] = noise(id, 300_000>>(id/6*8))
		if w.take(view, Terms{}, logKey(id)); id%2 == 1 {
			w.pass(2 * maxIdle)
			w.check(other.Clear())
		}
	}
	for id := range 8 {
		w.expect(view, logKey(id), 1)
	}
	w.check(checkpoint.Finish())
	w.closeWithin(c, smallCap)
}

func TestAViewKeepsItsCopyWhenTheCacheMovesOn(t *testing.T) {
	w := newWorld(t)
	c := w.open(Options{})
	_, view := w.begin(c, "build")
	w.texts[buildKey] = "first attempt"
	w.take(view, Terms{}, buildKey)
	w.epoch, w.texts[buildKey] = "second", "second attempt"
	if epoch, err := view.CurrentEpoch(t.Context(), buildKey); epoch != "second" || w.read(view, buildKey) != "first attempt" {
		t.Errorf("the epoch is %q, %v, and the view has %q", epoch, err, w.read(view, buildKey))
	}
	w.expect(c, buildKey, 2)
	view.Drop(buildKey)
	if _, err := view.Open(t.Context(), buildKey); !providers.IsKind(err, providers.NotInSnapshot) {
		t.Errorf("a dropped key gave %v", err)
	}
}

func TestResume(t *testing.T) {
	denied, keys := logKey(2), []providers.Key{logKey(1), logKey(2), pageKey(0), pageKey(1)}
	for name, c := range map[string]struct {
		epoch, laterEpoch string
		idle              time.Duration
		terms             Terms
		clear             bool
		requested         []providers.Key
	}{
		"reuses pins however old":      {"e", "e", 72 * time.Hour, Terms{Resume: true}, false, keys[1:2]},
		"a new run retries failures":   {"e", "e", 0, Terms{}, false, keys[1:2]},
		"a new run takes no old copy":  {"e", "e", 72 * time.Hour, Terms{}, false, keys},
		"a retried build starts again": {"e", "f", 0, Terms{Resume: true}, false, keys},
		"a running build is refetched": {"", "", 0, Terms{Resume: true}, false, keys},
		"unless that part has settled": {"", "", time.Hour, Terms{Resume: true, Settled: true}, false, keys[1:2]},
		"and the build has not ended":  {"", "e", 0, Terms{Resume: true, Settled: true}, false, keys},
		"clear ends a stopped run":     {"e", "e", 0, Terms{Resume: true}, true, keys},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.epoch, w.failures[denied] = c.epoch, providers.AccessDenied
			killed, view := w.begin(w.open(Options{}), "build")
			w.take(view, Terms{Refetch: true}, buildKey)
			w.take(view, Terms{Settled: c.terms.Settled}, keys...)
			w.check(killed.lock.Close())

			later := w.open(Options{})
			if w.pass(c.idle); c.clear {
				w.check(later.Clear())
			}
			w.epoch = c.laterEpoch
			_, view = w.begin(later, "build")
			w.take(view, Terms{Refetch: true}, buildKey)
			w.same(w.take(view, c.terms, keys...), c.requested...)
			if first, second := w.read(view, pageKey(0)), w.read(view, pageKey(1)); first != second {
				t.Errorf("the pages are of %s and %s", first, second)
			}
		})
	}
}

func TestTwoRunsOfOneCollectionKeepTheirOwnPins(t *testing.T) {
	w := newWorld(t)
	c := w.open(Options{})
	first, firstView := w.begin(c, "build")
	second, secondView := w.begin(w.open(Options{}), "build")
	w.take(firstView, Terms{}, buildKey, logKey(1))
	w.take(secondView, Terms{}, buildKey, logKey(1))
	w.check(errors.Join(first.Finish(), c.Clear()))
	w.expect(secondView, logKey(1), 1)
	w.check(errors.Join(second.Suspend(), c.Clear()))
	if fileio.TreeBytes(w.base) != 0 {
		t.Errorf("%d bytes are left", fileio.TreeBytes(w.base))
	}
}

func TestTakeAllLeavesOutWhatWouldMislead(t *testing.T) {
	w := newWorld(t)
	c, jobsKey := w.open(Options{}), providers.Key("helix/builds/acme/web/1/q")
	for _, epoch := range []string{"", "first"} {
		w.epoch = epoch
		w.read(c, logKey(len(epoch)))
		w.pass(time.Hour)
	}
	w.epoch, w.failures[logKey(2)] = "second", providers.NotFound
	w.read(c, pageKey(2))
	w.pass(time.Hour)
	for _, key := range []providers.Key{pageKey(0), logKey(1), logKey(2), jobsKey} {
		_, _ = readAll(t.Context(), c, key)
	}

	_, view := w.begin(c, "export")
	w.requests = nil
	for provider, want := range []int{4, 0} {
		about, err := c.Identify(t.Context(), []string{"azdo", "helix"}[provider])
		outdated, takeErr := view.TakeAll(about)
		if w.check(errors.Join(err, takeErr)); outdated != want {
			t.Errorf("%d entries of %s were outdated, want %d", outdated, about.Provider, want)
		}
	}
	w.same(w.listed(view, ""), buildKey, buildKey+"/logs", logKey(1), logKey(2), pageKey(0), jobsKey)
	w.check(c.Clear())
	w.expect(view, logKey(1), 0)
	w.same(w.requests)
}
