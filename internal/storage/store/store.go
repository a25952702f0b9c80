package store

import (
	"errors"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"
)

const (
	indexName   = "index.db"
	journalName = "index.journal"
	damagedName = "index.damaged"
	compactName = "index.compact"
	lockName    = "index.lock"
	bodiesName  = "bodies"
)

// Store is a folder of bodies and their index, which processes share under a lock. A damaged index is set aside and
// starts again empty. Nothing is created before the first update.
type Store struct {
	Dir string
	// Patience bounds the wait for another process's lock.
	Patience time.Duration
	// Volatile skips syncing, for a store that ends with its process.
	Volatile bool
	// Batched keeps the lock and the index for a moment after a transaction, for those that follow. Its transactions
	// take turns, even those that only read, and so must be short.
	Batched bool

	// mu queues this process's goroutines, which would each block a thread on the file lock.
	mu    sync.RWMutex
	batch batch
	// refusal is the latest failure to get the lock in time.
	refusal   error
	refusedAt time.Time
	// waitedAt is when another process last had the lock that this one wanted.
	waitedAt atomic.Pointer[time.Time]
	// checked is set once this process has checked the index's pages.
	checked atomic.Bool
}

func (s *Store) path(name string) string { return filepath.Join(s.Dir, name) }

// View runs read in a transaction. After damage it runs again, so it must not accumulate.
func (s *Store) View(read func(*Tx) error) error {
	var err error
	if s.Batched {
		err = s.transact(reading, read)
	} else {
		err = s.viewAlone(read)
	}
	switch {
	case errors.Is(err, ErrCorrupt), errors.Is(err, errJournalLeft):
		return s.Journal(read)
	case errors.Is(err, errNoIndex):
		return read(&Tx{store: s})
	}
	return err
}

// viewAlone reads in a session of its own, beside any other readers.
func (s *Store) viewAlone(read func(*Tx) error) error {
	s.mu.RLock()
	defer s.mu.RUnlock()
	n, err := s.begin(false)
	if err != nil {
		return err
	}
	defer n.close()
	return n.run(read)
}

// Update runs apply in a transaction that is durable when it returns. One that changes nothing writes nothing. After
// damage apply runs again.
func (s *Store) Update(apply func(*Tx) error) error { return s.transact(committing, apply) }

// Journal is Update, except that a batched store commits a moment later, along with the transactions that follow.
// Until then the change survives the end of the process, but not that of the machine.
func (s *Store) Journal(apply func(*Tx) error) error { return s.transact(journaling, apply) }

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
