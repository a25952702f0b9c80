//go:build (linux && !android) || darwin

package store

import (
	"errors"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"go.etcd.io/bbolt"
)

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

func TestTheIndexStaysOpenForAWhile(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		s := storeAt(t.TempDir())
		check(t, put(s, "first"))
		opened := s.kept.Load()
		wantRow(t, s, "first")
		check(t, put(s, "second"))
		if opened == nil || s.kept.Load() != opened {
			t.Error("the index was opened again")
		}
		time.Sleep(2 * indexLifetime)
		if s.kept.Load() != nil {
			t.Error("an idle index is still open")
		}
		wantRow(t, s, "second")
	})
}

func TestAKeptIndexFollowsWhatOthersDoToItsFile(t *testing.T) {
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
		"written within one tick of the clock": {func(other *Store) error {
			info, err := os.Stat(other.path(indexName))
			if err != nil {
				return err
			}
			return errors.Join(put(other, "theirs"), os.Chtimes(other.path(indexName), info.ModTime(), info.ModTime()))
		}, "theirs"},
		"opened by bbolt alone": {func(other *Store) error {
			db, err := bbolt.Open(other.path(indexName), 0, &bbolt.Options{Timeout: time.Millisecond})
			if err != nil {
				return err
			}
			return db.Close()
		}, "mine"},
	} {
		t.Run(name, func(t *testing.T) {
			// The clock stands still, so the index does not expire.
			synctest.Test(t, func(t *testing.T) {
				s := storeAt(t.TempDir())
				// After a few commits the file has free pages, and the next does not grow it.
				check(t, errors.Join(put(s, "1"), put(s, "2"), put(s, "3"), put(s, "mine")))
				kept := s.kept.Load()
				check(t, c.change(storeAt(s.Dir)))
				wantRow(t, s, c.want)
				check(t, put(s, "last"))
				if reused := s.kept.Load() == kept; reused != (c.want == "mine") {
					t.Errorf("the kept index was used again: %t", reused)
				}
				wantRow(t, storeAt(s.Dir), "last")
				time.Sleep(2 * indexLifetime)
			})
		})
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
