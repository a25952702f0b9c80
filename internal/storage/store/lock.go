package store

import (
	"fmt"
	"os"
	"time"

	"github.com/gofrs/flock"

	"github.com/hlx/hlx/providers"
)

// WithLock runs work while no other process or goroutine does so for the same lock file.
func WithLock(path string, patience time.Duration, work func() error) error {
	lock, err := lockFile(path, true, patience, func() {})
	if err != nil {
		return err
	}
	defer lock.Close()
	return work()
}

// lock takes the store's lock. A writer makes the folder first.
func (s *Store) lock(exclusive bool) (*flock.Flock, error) {
	if exclusive {
		if err := os.MkdirAll(s.path(bodiesName), 0o700); err != nil {
			return nil, err
		}
	}
	return lockFile(s.path(lockName), exclusive, s.Patience, func() { s.waitedAt.Store(new(time.Now())) })
}

func isLockTimeout(err error) bool { return providers.IsKind(err, providers.Timeout) }

// lockFile takes a lock that other processes respect. It blocks in the kernel, since polling made the slowest
// waits twenty times longer. It calls waited if it had to wait.
func lockFile(path string, exclusive bool, patience time.Duration, waited func()) (*flock.Flock, error) {
	lock := flock.New(path)
	try, wait := lock.TryRLock, lock.RLock
	if exclusive {
		try, wait = lock.TryLock, lock.Lock
	}
	if locked, err := try(); locked || err != nil {
		return lock, err
	}
	defer waited()
	result := make(chan error, 1)
	go func() { result <- wait() }()
	select {
	case err := <-result:
		return lock, err
	case <-time.After(patience):
		// The system call cannot be interrupted, so the lock is given back whenever it comes.
		go func() {
			if <-result == nil {
				_ = lock.Close()
			}
		}()
		return nil, &providers.Error{
			Kind: providers.Timeout, Provider: providers.LocalProvider, Operation: "lock_cache",
			Message: fmt.Sprintf("another hlx process has held the cache lock %s for over %s; it may be suspended: "+
				"resume or end that process, or use another cache folder", path, patience),
		}
	}
}
