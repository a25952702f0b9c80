package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/hlx/hlx/internal/storage/fileio"
)

const (
	indexName   = "index.db"
	damagedName = "index.damaged"
	compactName = "index.compact"
	lockName    = "index.lock"
	bodiesName  = "bodies"

	// indexGrowth replaces bbolt's 16 MiB steps, which would count against a cache's size cap.
	indexGrowth = 512 << 10
	// thoroughCheckBytes is the largest index whose every page is checked. That takes about ten milliseconds.
	thoroughCheckBytes = 16 << 20
)

// Store is a folder of bodies and their index, shared between processes: each transaction takes a lock, and none
// is held between them. A damaged index is set aside and starts again empty. Nothing is created before the first
// update.
type Store struct {
	Dir string
	// Patience bounds the wait for another process's lock.
	Patience time.Duration
	// Volatile skips syncing, for a store that ends with its process.
	Volatile bool

	// access queues this process's goroutines, which would each block a thread on the file lock.
	access     sync.RWMutex
	committing sync.Mutex
	mu         sync.Mutex
	pending    []*update
	// checked is set once this process has checked the index's pages.
	checked atomic.Bool
	// kept is the index that the last transaction left open, and closing is set while a timer waits to close it.
	kept    atomic.Pointer[index]
	closing atomic.Bool
}

type update struct {
	apply func(*Tx) error
	done  bool
	err   error
}

func (s *Store) path(name string) string { return filepath.Join(s.Dir, name) }

// View runs read in a transaction. After damage it runs again, so it must not accumulate.
func (s *Store) View(read func(*Tx) error) error {
	err := s.locked(false, func() error { return s.transact(false, read) })
	switch {
	case errors.Is(err, ErrCorrupt):
		return s.Update(read)
	case errors.Is(err, errNoIndex):
		return read(&Tx{store: s})
	}
	return err
}

// Update runs apply in a durable transaction, which it shares with the updates that arrived while the one before
// was committing. One error fails them all. After damage apply runs again.
func (s *Store) Update(apply func(*Tx) error) error {
	mine := &update{apply: apply}
	s.mu.Lock()
	s.pending = append(s.pending, mine)
	s.mu.Unlock()

	s.committing.Lock()
	defer s.committing.Unlock()
	if !mine.done {
		s.mu.Lock()
		group := s.pending
		s.pending = nil
		s.mu.Unlock()
		err := s.locked(true, func() error { return s.commit(group) })
		for _, member := range group {
			member.done, member.err = true, err
		}
	}
	return mine.err
}

func (s *Store) commit(group []*update) error {
	applyAll := func(tx *Tx) error {
		for _, member := range group {
			if err := member.apply(tx); err != nil {
				return err
			}
		}
		if tx.addedFiles && !s.Volatile {
			// A body is durable before the entry that names it.
			return fileio.SyncDir(s.path(bodiesName))
		}
		return nil
	}
	err := s.transact(true, applyAll)
	// Only damage makes a row of a bucket, or a bucket of a row.
	if errors.Is(err, ErrCorrupt) || errors.Is(err, bolterrors.ErrIncompatibleValue) {
		if err = os.Rename(s.path(indexName), s.path(damagedName)); err == nil {
			err = s.transact(true, applyAll)
		}
	}
	return err
}

var errNoIndex = errors.New("the store has no index yet")

func (s *Store) locked(exclusive bool, work func() error) error {
	if exclusive {
		s.access.Lock()
		defer s.access.Unlock()
		if err := os.MkdirAll(s.path(bodiesName), 0o700); err != nil {
			return err
		}
	} else {
		s.access.RLock()
		defer s.access.RUnlock()
		if !s.Exists() {
			return errNoIndex
		}
	}
	lock, err := lockFile(s.path(lockName), exclusive, s.Patience)
	if err != nil {
		return err
	}
	defer lock.Close()
	return work()
}

func (s *Store) transact(writable bool, work func(*Tx) error) error {
	if !writable && !s.Exists() {
		return errNoIndex
	}
	if err := s.checkOnce(); err != nil {
		return err
	}
	opened, err := s.openIndex(writable)
	if err != nil {
		return err
	}
	if err := Guard(func() error { return s.run(opened.db, writable, work) }); err != nil {
		// After a panic or a failed commit, what bbolt has in memory may not be what the file has.
		opened.close()
		return err
	}
	s.keepIndex(opened)
	return nil
}

func (s *Store) run(db *bbolt.DB, writable bool, work func(*Tx) error) error {
	tx, err := db.Begin(writable)
	if err != nil {
		return err
	}
	// Unlike bbolt's own clean-up after a panic, this reads no page.
	defer tx.Rollback() //nolint:errcheck // it fails only after a commit
	if err := work(&Tx{bolt: tx, store: s}); err != nil || !writable {
		return err
	}
	if err := tx.Commit(); err != nil {
		return &fs.PathError{Op: "commit to", Path: db.Path(), Err: err}
	}
	return nil
}

func (s *Store) checkOnce() error {
	if s.checked.Load() || !s.Exists() {
		return nil
	}
	file, err := os.Open(s.path(indexName))
	if err != nil {
		return err
	}
	defer file.Close()
	size := fileSize(file.Name())
	err = CheckPages(file, size, size <= thoroughCheckBytes)
	s.checked.Store(err == nil)
	return err
}

// IsEmpty reports that the store has no index, and no file that one has left behind.
func (s *Store) IsEmpty() bool { return !s.Exists() && s.leftoverBytes() == 0 && s.files() == 0 }

// leftoverBytes is the size of an index that was set aside, and of a compaction that was killed.
func (s *Store) leftoverBytes() int64 {
	return fileSize(s.path(damagedName)) + fileSize(s.path(compactName))
}

func (s *Store) files() int {
	files, _ := os.ReadDir(s.path(bodiesName))
	return len(files)
}

// Exists reports whether the store has an index.
func (s *Store) Exists() bool { return fileSize(s.path(indexName)) > 0 }

func fileSize(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.Size()
}
