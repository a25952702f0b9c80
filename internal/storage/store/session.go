package store

import (
	"errors"
	"io/fs"
	"os"

	"github.com/gofrs/flock"
	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/hlx/hlx/internal/storage/fileio"
)

const (
	// indexGrowth replaces bbolt's 16 MiB steps, which would count against a cache's size cap.
	indexGrowth = 512 << 10
	// thoroughCheckBytes is the largest index whose every page is checked. That takes about ten milliseconds.
	thoroughCheckBytes = 16 << 20
)

// Either keeps a reader from opening the index.
var (
	errNoIndex     = errors.New("the store has no index yet")
	errJournalLeft = errors.New("the store has a journal to replay")
)

// session is the store's lock, the open index, and one bbolt transaction that all work under that lock shares.
type session struct {
	lock    *flock.Flock
	db      *bbolt.DB
	tx      *Tx
	journal journal
}

// begin waits for the lock, which is exclusive for a writer, and opens the index.
func (s *Store) begin(writable bool) (*session, error) {
	if !writable && !s.Exists() {
		return nil, errNoIndex
	}
	lock, err := s.lock(writable)
	if err != nil {
		return nil, err
	}
	n, err := s.open(writable)
	if writable && isDamage(err) {
		if err = s.setAside(); err == nil {
			n, err = s.open(writable)
		}
	}
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	n.lock = lock
	return n, nil
}

// isDamage counts a row that is a bucket, or a bucket that is a row, which only damage makes.
func isDamage(err error) bool {
	return errors.Is(err, ErrCorrupt) || errors.Is(err, bolterrors.ErrIncompatibleValue)
}

// setAside needs the exclusive lock.
func (s *Store) setAside() error { return os.Rename(s.path(indexName), s.path(damagedName)) }

// open needs the lock. A writer's transaction starts with what a journal holds.
func (s *Store) open(writable bool) (*session, error) {
	n := &session{journal: journal{path: s.path(journalName)}}
	exists := s.Exists()
	switch {
	case !writable && !exists:
		return nil, errNoIndex
	case !writable && fileSize(n.journal.path) > 0:
		return nil, errJournalLeft
	case !exists:
		n.journal.remove()
	case !s.checked.Load():
		if err := s.check(); err != nil {
			return nil, err
		}
	}
	var err error
	n.db, err = OpenBolt(s.path(indexName), bbolt.Options{ReadOnly: !writable, NoSync: s.Volatile, NoGrowSync: s.Volatile, Timeout: s.Patience})
	if err != nil {
		return nil, err
	}
	s.checked.Store(true)
	n.db.AllocSize, n.tx = indexGrowth, &Tx{store: s}
	err = n.run(func(tx *Tx) (err error) {
		if tx.bolt, err = n.db.Begin(writable); err == nil && writable {
			err = n.journal.replay(tx)
		}
		return err
	})
	if err != nil {
		n.close()
		return nil, err
	}
	return n, nil
}

func (s *Store) check() error {
	file, err := os.Open(s.path(indexName))
	if err != nil {
		return err
	}
	defer file.Close()
	size := fileSize(file.Name())
	return CheckPages(file, size, size <= thoroughCheckBytes)
}

func (n *session) writable() bool { return !n.db.IsReadOnly() }

func (n *session) run(work func(*Tx) error) error {
	return Guard(func() error { return work(n.tx) })
}

// commit makes the session's changes durable. Only close may follow.
func (n *session) commit() error {
	tx := n.tx
	if tx.addedFiles && !tx.store.Volatile {
		// A body is durable before the entry that names it.
		if err := fileio.SyncDir(tx.store.path(bodiesName)); err != nil {
			return err
		}
	}
	if tx.changed {
		err := n.run(func(tx *Tx) error { return tx.bolt.Commit() })
		if isDamage(err) {
			return err
		} else if err != nil {
			return &fs.PathError{Op: "commit to", Path: n.db.Path(), Err: err}
		}
	}
	if n.writable() {
		n.journal.remove()
	}
	return nil
}

// close drops whatever is not committed. The next session finds the journal's part of that.
func (n *session) close() {
	n.closeIndex()
	if n.lock != nil {
		_ = n.lock.Close()
	}
}

// closeIndex keeps the lock. It writes nothing, so nothing depends on its success.
func (n *session) closeIndex() {
	n.journal.close()
	if n.tx.bolt != nil {
		// Unlike bbolt's own clean-up after a panic, this reads no page.
		_ = n.tx.bolt.Rollback()
	}
	_ = n.db.Close()
}
