package cache

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"github.com/hlx/hlx/internal/storage/fileio"
	"github.com/hlx/hlx/providers"
)

const smallCap = 1 << 20

func (w *world) fill(c *Cache, from, count, size int) {
	w.t.Helper()
	for id := from; id < from+count; id++ {
		w.texts[logKey(id)] = noise(id, size)
		w.read(c, logKey(id))
	}
}

func (w *world) closeWithin(c *Cache, limit int64) {
	w.t.Helper()
	if w.check(c.Close()); fileio.TreeBytes(w.base) > limit {
		w.t.Errorf("the folder takes %d bytes, past %d", fileio.TreeBytes(w.base), limit)
	}
}

func TestTheFolderIsWithinTheCapAfterClose(t *testing.T) {
	// Bodies of just over half a page waste the most of an index.
	for _, size := range []int{2100, 4200, 30_000, 200_000, 2 * smallCap} {
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			w := newWorld(t)
			c := w.open(Options{MaxBytes: smallCap})
			for round := range 6 {
				w.identity.Subject = fmt.Sprint(round % 2)
				count := 1 + smallCap/5/size
				w.fill(c, round*count, count, size)
				if w.closeWithin(c, smallCap); size < smallCap {
					w.expect(c, logKey((round+1)*count-1), 1)
				}
			}
		})
	}
}

func TestTheLeastRecentlyUsedGoFirstWhoeverUsedThem(t *testing.T) {
	w := newWorld(t)
	writer, reader := w.open(Options{MaxBytes: 4 * smallCap}), w.open(Options{})
	w.fill(writer, 0, 6, 500_000)
	w.pass(5 * time.Minute)
	w.expect(reader, logKey(0), 1)
	w.check(reader.Close())
	w.fill(writer, 6, 3, 500_000)
	w.closeWithin(writer, 4*smallCap)
	w.expect(reader, logKey(0), 1)
	w.expect(reader, logKey(8), 1)
	w.expect(reader, logKey(1), 2)
}

func TestAnArchivePastTheCapStaysWhileItIsRead(t *testing.T) {
	w := newWorld(t)
	c := w.open(Options{MaxBytes: smallCap})
	w.fill(c, 0, 1, 50_000)
	w.texts[archiveKey] = "\x00" + noise(0, 2*smallCap)
	for i := range 3 {
		w.expect(c, archiveKey, 1)
		w.pass(downloadGrace - time.Minute)
		w.fill(c, 1+i, 1, 50_000)
	}
	w.closeWithin(c, smallCap)
	w.expect(c, logKey(0), 1)
}

func TestAnOpenBodyOutlivesItsEviction(t *testing.T) {
	w := newWorld(t)
	c := w.open(Options{})
	w.fill(c, 0, 1, 100_000)
	body, err := c.Open(t.Context(), logKey(0))
	w.check(errors.Join(err, c.Clear()))
	defer body.Close()
	got := make([]byte, 100_000)
	if _, err := body.ReadAt(got, 0); err != nil || string(got) != w.text(logKey(0)) {
		t.Errorf("it reads differently: %v", err)
	}
}

func TestIdleEntriesGoAndTheIndexIsCompacted(t *testing.T) {
	w := newWorld(t)
	c := w.open(Options{})
	w.fill(c, 0, 30, 20_000)
	w.check(c.Close())
	w.pass(maxIdle + time.Hour)
	w.fill(c, 99, 1, 10)
	w.closeWithin(c, 100_000)
	w.same(w.listed(c, ""), buildKey, buildKey+"/logs", logKey(99))
}

func TestClearLeavesOnlyWhatIsNotOurs(t *testing.T) {
	w := newWorld(t)
	c, foreign := w.open(Options{}), filepath.Join(w.base, "public", "cache.db")
	w.check(errors.Join(os.Mkdir(filepath.Dir(foreign), 0o700), os.WriteFile(foreign, []byte("theirs"), 0o600)))
	w.fill(c, 0, 2, 100_000)
	w.identity.Subject = "whose index is lost"
	w.fill(c, 0, 2, 100_000)
	w.check(errors.Join(os.Remove(w.files("partitions/*/index.db")[0]), c.Clear()))
	if fileio.TreeBytes(w.base) != int64(len("theirs")) {
		t.Errorf("%d bytes are left", fileio.TreeBytes(w.base))
	}
}

func overwrite(offset func(size int) int) func([]byte) []byte {
	return func(data []byte) []byte {
		copy(data[offset(len(data)):], noise(0, 64))
		return data
	}
}

func TestDamageIsHealed(t *testing.T) {
	const index, body = "partitions/*/index.db", "partitions/*/bodies/*"
	for name, c := range map[string]struct {
		file   string
		size   int
		damage func([]byte) []byte
		// told is set where the damage shows only while the body is being read.
		told bool
	}{
		"index of noise":  {index, 50_000, func(data []byte) []byte { return []byte(noise(1, len(data))) }, false},
		"index cut short": {index, 50_000, func(data []byte) []byte { return data[:9000] }, false},
		"index emptied":   {index, 50_000, func([]byte) []byte { return nil }, false},
		"pages zeroed":    {index, 50_000, func(data []byte) []byte { clear(data[2*os.Getpagesize():]); return data }, false},
		"inline body": {index, 500, func(data []byte) []byte {
			return []byte(strings.ReplaceAll(string(data), noise(0, 500)[:8], "12345678"))
		}, false},
		"small body":     {body, 50_000, overwrite(func(size int) int { return size / 2 }), false},
		"body cut short": {body, 3 << 20, func(data []byte) []byte { return data[:len(data)-1] }, false},
		"large body":     {body, 3 << 20, overwrite(func(size int) int { return size / 2 }), true},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			first := w.open(Options{})
			w.fill(first, 0, 1, c.size)
			w.check(first.flush())
			path := w.files(c.file)[0]
			data, err := os.ReadFile(path)
			w.check(errors.Join(err, os.WriteFile(path, c.damage(data), 0o600)))
			later := w.open(Options{})
			if c.told {
				if _, err := readAll(t.Context(), later, logKey(0)); !providers.IsKind(err, providers.InvalidResponse) || !strings.Contains(err.Error(), "ask again") {
					t.Errorf("got %v", err)
				}
			}
			w.expect(later, logKey(0), 2)
			w.expect(later, logKey(0), 2)
			if w.check(later.Close()); len(w.files("partitions/*/index.damaged")) > 0 {
				t.Error("the damaged index is still there")
			}
		})
	}
}

func TestTheFolderCanBeRemovedUnderARunningProcess(t *testing.T) {
	w := newWorld(t)
	c := w.open(Options{})
	w.fill(c, 0, 1, 100_000)
	if err := os.RemoveAll(w.base); err != nil {
		t.Skip("this system removes no open file:", err)
	}
	w.expect(c, logKey(0), 2)
	// Its scratch lock went with the folder.
	_ = c.Close()
}

func TestAHeldLockGivesAClearTimeOut(t *testing.T) {
	w := newWorld(t)
	c := w.open(Options{Patience: 20 * time.Millisecond, MaxBytes: smallCap})
	w.expect(c, buildKey, 1)
	suspended := flock.New(w.files("partitions/*/index.lock")[0])
	w.check(suspended.Lock())
	_, err := c.Open(t.Context(), buildKey)
	if !providers.IsKind(err, providers.Timeout) || !strings.Contains(err.Error(), "suspended") || !strings.Contains(err.Error(), suspended.Path()) {
		t.Errorf("got %v", err)
	}
	// Another partition works, although its growth cannot be weighed against this one.
	w.texts[jobKey] = noise(0, 100_000)
	w.expect(c, jobKey, 1)
	w.check(suspended.Close())
	for _, part := range c.usedPartitions() {
		part.Patience = time.Minute
	}
	w.expect(c, buildKey, 1)
}

func TestWhatKilledProcessesLeaveIsSwept(t *testing.T) {
	w := newWorld(t)
	c := w.open(Options{})
	w.fill(c, 0, 1, 100_000)
	checkpoint, view := w.begin(c, "killed")
	w.take(view, Terms{}, buildKey)
	w.check(errors.Join(checkpoint.lock.Close(), c.Close()))
	part := w.files("partitions/*")[0]
	left := []string{
		filepath.Join(c.folders.Scratch, "dead", "body-1"), filepath.Join(c.folders.Scratch, "dead.lock"),
		filepath.Join(part, "bodies", strings.Repeat("0", 64)), filepath.Join(part, "index.compact"),
	}
	for _, path := range left {
		w.check(errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte("left"), 0o600)))
	}
	w.fill(c, 1, 1, 10)
	w.check(c.Close())
	for _, path := range left {
		if _, err := os.Stat(path); err == nil {
			t.Errorf("%s is still there", path)
		}
	}
	w.expect(c, logKey(0), 1)
	for i, idle := range []time.Duration{maxIdle - sweepEvery, 2 * sweepEvery} {
		w.pass(idle)
		w.fill(c, 2+i, 1, 10)
		if w.check(c.Close()); len(w.files("checkpoints/*")) != 1-i {
			t.Errorf("after %s more the checkpoints are %v", idle, w.files("checkpoints/*"))
		}
	}
}

func TestManyCachesShareAFolderUnderEvictionAndClearing(t *testing.T) {
	w := newWorld(t)
	const logs = 40
	for id := range logs {
		w.texts[logKey(id)] = noise(id, 100<<(id%12))
	}
	var processes sync.WaitGroup
	for seed := range uint64(8) {
		c, random := w.open(Options{MaxBytes: smallCap, Patience: time.Minute}), rand.New(rand.NewPCG(seed, 0))
		processes.Go(func() {
			for range 25 {
				key := logKey(random.IntN(logs))
				got, err := readAll(t.Context(), c, key)
				if random.IntN(30) == 0 {
					err = errors.Join(err, c.Clear())
				}
				if err != nil || got != w.text(key) {
					t.Errorf("%s reads differently: %v", key, err)
				}
			}
		})
	}
	processes.Wait()
}
