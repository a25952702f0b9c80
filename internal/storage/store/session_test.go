package store

import (
	"bytes"
	"errors"
	"os"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gofrs/flock"
	"go.etcd.io/bbolt"
)

func batchedAt(dir string) *Store {
	return &Store{Dir: dir, Patience: time.Minute, Volatile: true, Batched: true}
}

func journalRow(s *Store, value string) error {
	return s.Journal(func(tx *Tx) error { return tx.Put("t", "k", []byte(value)) })
}

// kill leaves the files as the end of the process would.
func kill(s *Store) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = s.end(nil)
}

// commits counts those that the index has had.
func commits(t *testing.T, s *Store) uint64 {
	t.Helper()
	data, err := os.ReadFile(s.path(indexName))
	check(t, err)
	m, err := currentMeta(bytes.NewReader(data))
	check(t, err)
	return m.transaction
}

func put(s *Store, value string) error {
	return s.Update(func(tx *Tx) error { return tx.Put("t", "k", []byte(value)) })
}

func wantRow(t *testing.T, s *Store, want string) {
	t.Helper()
	var got string
	check(t, s.View(func(tx *Tx) error {
		got = string(tx.Get("t", "k"))
		return nil
	}))
	if got != want {
		t.Errorf("the row is %.20q, want %.20q", got, want)
	}
}

// In a bubble the clock stands still, so a session lasts until the test sleeps.
func inBubble(t *testing.T, test func(t *testing.T, s *Store)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		s := batchedAt(t.TempDir())
		check(t, put(s, "committed"))
		test(t, s)
		check(t, s.Flush())
	})
}

func TestJournaledChangesShareACommitAndAnIdleStoreHoldsNothing(t *testing.T) {
	t.Parallel()
	inBubble(t, func(t *testing.T, s *Store) {
		before := commits(t, s)
		for i := range 100 {
			check(t, journalRow(s, strconv.Itoa(i)))
			wantRow(t, s, strconv.Itoa(i))
		}
		time.Sleep(2 * maxIdle)
		if _, err := os.Stat(s.path(journalName)); err == nil || commits(t, s) != before+1 {
			t.Errorf("%d commits, and the journal gives %v", commits(t, s)-before, err)
		}
		db, err := bbolt.Open(s.path(indexName), 0, &bbolt.Options{Timeout: time.Millisecond})
		check(t, err)
		check(t, db.Close())
		wantRow(t, storeAt(s.Dir), "99")
	})
}

func TestAnUpdateThatChangesNothingWritesNothing(t *testing.T) {
	t.Parallel()
	s := storeAt(t.TempDir())
	check(t, put(s, "same"))
	before := commits(t, s)
	check(t, put(s, "same"))
	if commits(t, s) != before {
		t.Error("it was committed")
	}
}

func TestAKillLosesNothingThatWasJournaled(t *testing.T) {
	t.Parallel()
	for name, next := range map[string]func(*Store) error{
		"read":      func(*Store) error { return nil },
		"compacted": func(s *Store) error { return s.Compact("t") },
		"killed again": func(s *Store) error {
			defer kill(s)
			return s.View(func(*Tx) error { return nil })
		},
		"written": func(s *Store) error { return s.Journal(func(tx *Tx) error { return tx.Put("t", "other", nil) }) },
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T, s *Store) {
				check(t, s.Journal(func(tx *Tx) error { return tx.Delete("t", "k") }))
				check(t, journalRow(s, "journaled"))
				kill(s)
				check(t, next(batchedAt(s.Dir)))
				wantRow(t, storeAt(s.Dir), "journaled")
			})
		})
	}
}

func TestADamagedJournalGivesWholeTransactionsInOrder(t *testing.T) {
	t.Parallel()
	inBubble(t, func(t *testing.T, s *Store) {
		var ends []int
		for _, value := range []string{"a", "b", "c"} {
			check(t, s.Journal(func(tx *Tx) error {
				return errors.Join(tx.Put("t", "k", []byte(value)), tx.Put("u", "k", []byte(value)))
			}))
			ends = append(ends, int(fileSize(s.path(journalName))))
		}
		kill(s)
		index, indexErr := os.ReadFile(s.path(indexName))
		sound, err := os.ReadFile(s.path(journalName))
		check(t, errors.Join(indexErr, err))
		want := []string{"committed", "aa", "bb"}
		for at := range sound {
			if at == ends[0] {
				ends, want = ends[1:], want[1:]
			}
			flipped := bytes.Clone(sound)
			flipped[at] ^= 1 << (at % 8)
			for _, journal := range [][]byte{sound[:at], flipped} {
				check(t, errors.Join(os.WriteFile(s.path(indexName), index, 0o600), os.WriteFile(s.path(journalName), journal, 0o600)))
				check(t, storeAt(s.Dir).View(func(tx *Tx) error {
					if got := string(tx.Get("t", "k")) + string(tx.Get("u", "k")); got != want[0] {
						t.Errorf("damage at %d gave %q, want %q", at, got, want[0])
					}
					return nil
				}))
			}
		}
	})
}

func TestAJournalIsVoidOnceTheIndexHasMovedOn(t *testing.T) {
	t.Parallel()
	inBubble(t, func(t *testing.T, s *Store) {
		check(t, journalRow(s, "journaled"))
		kill(s)
		// An earlier hlx knows of no journal.
		db, err := bbolt.Open(s.path(indexName), 0, nil)
		check(t, err)
		write := func(tx *bbolt.Tx) error {
			return tx.Bucket([]byte("t")).Put([]byte("k"), seal([]byte("k"), []byte("theirs")))
		}
		check(t, errors.Join(db.Update(write), db.Close()))
		wantRow(t, s, "theirs")
	})
}

func TestAFailedTransactionUndoesOnlyItself(t *testing.T) {
	t.Parallel()
	inBubble(t, func(t *testing.T, s *Store) {
		check(t, journalRow(s, "journaled"))
		refused := errors.New("refused")
		if err := s.Journal(func(tx *Tx) error { return errors.Join(tx.Delete("t", "k"), refused) }); !errors.Is(err, refused) {
			t.Errorf("got %v", err)
		}
		wantRow(t, s, "journaled")
	})
}

func TestAStoreFollowsWhatOthersDoBetweenItsSessions(t *testing.T) {
	t.Parallel()
	large := string(make([]byte, 1<<20))
	for name, c := range map[string]struct {
		change func(other *Store) error
		want   string
	}{
		"grown":     {func(other *Store) error { return put(other, large) }, large},
		"compacted": {func(other *Store) error { return errors.Join(other.Compact("t"), put(other, "theirs")) }, "theirs"},
		"removed":   {func(other *Store) error { return os.RemoveAll(other.Dir) }, ""},
		"made anew": {func(other *Store) error { return errors.Join(os.RemoveAll(other.Dir), put(other, "theirs")) }, "theirs"},
		"cut short": {func(other *Store) error { return os.Truncate(other.path(indexName), 100) }, ""},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T, s *Store) {
				check(t, journalRow(s, "mine"))
				time.Sleep(2 * maxIdle)
				check(t, c.change(storeAt(s.Dir)))
				wantRow(t, s, c.want)
				check(t, put(s, "last"))
				wantRow(t, storeAt(s.Dir), "last")
			})
		})
	}
}

func TestABusyStoreStarvesNoProgramThatLocksForEachTransaction(t *testing.T) {
	t.Parallel()
	s := batchedAt(t.TempDir())
	check(t, put(s, "first"))
	var done atomic.Bool
	var busy sync.WaitGroup
	for range 2 {
		busy.Go(func() {
			for i := 0; !done.Load(); i++ {
				if err := journalRow(s, strconv.Itoa(i)); err != nil {
					t.Error(err)
				}
			}
		})
	}
	for range 20 {
		time.Sleep(time.Millisecond)
		if err := WithLock(s.path(lockName), 10*time.Second, func() error { return nil }); err != nil {
			t.Error(err)
		}
	}
	done.Store(true)
	busy.Wait()
	check(t, s.Flush())
}

func TestGoroutinesInLineShareOneTimeOut(t *testing.T) {
	t.Parallel()
	s := batchedAt(t.TempDir())
	check(t, put(s, "first"))
	suspended := flock.New(s.path(lockName))
	check(t, suspended.Lock())
	defer suspended.Close()
	s.Patience = 200 * time.Millisecond
	const calls = 50
	var waiting sync.WaitGroup
	start := time.Now()
	for range calls {
		waiting.Go(func() {
			if err := journalRow(s, "second"); !isLockTimeout(err) {
				t.Errorf("got %v", err)
			}
		})
	}
	waiting.Wait()
	if took := time.Since(start); took > calls/2*s.Patience {
		t.Errorf("they waited for %s", took)
	}
}

func TestFreeSpaceIsSeenInTheNextUpdate(t *testing.T) {
	t.Parallel()
	s := storeAt(t.TempDir())
	check(t, errors.Join(put(s, string(make([]byte, 1<<20))), put(s, "small")))
	check(t, s.Update(func(tx *Tx) error {
		if !tx.HasFreeSpace() {
			t.Error("a freed megabyte is not counted")
		}
		return nil
	}))
}
