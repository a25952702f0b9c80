package store

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/gofrs/flock"
)

const lockSuffix = ".lock"

// Scratch is a working folder that outlives its process only until the next one looks. A lock beside it tells the
// living from the killed.
type Scratch struct {
	Path string
	lock *flock.Flock
}

// NewScratch makes a folder in parent, after removing those of the same prefix that killed processes left.
func NewScratch(parent, prefix string) (*Scratch, error) {
	SweepScratch(parent, prefix)
	for {
		path := filepath.Join(parent, prefix+rand.Text()[:12])
		lock, err := Claim(path + lockSuffix)
		if err != nil {
			return nil, err
		}
		if lock != nil {
			scratch := &Scratch{Path: path, lock: lock}
			if err := os.Mkdir(path, 0o700); err != nil {
				return nil, errors.Join(err, scratch.Remove())
			}
			return scratch, nil
		}
	}
}

// Claim locks a file, creating it if need be. It returns nil if another process holds the file or has just removed it.
func Claim(path string) (*flock.Flock, error) {
	lock := flock.New(path)
	if locked, err := lock.TryLock(); !locked {
		return nil, err
	}
	held, _ := lock.Stat()
	if named, _ := os.Stat(path); !os.SameFile(held, named) {
		return nil, lock.Close()
	}
	return lock, nil
}

// Abandon removes a claimed file and releases it.
func Abandon(lock *flock.Flock) error {
	if runtime.GOOS == "windows" {
		// Windows removes no open file, and so none that another process has claimed meanwhile.
		return errors.Join(lock.Close(), os.Remove(lock.Path()))
	}
	return errors.Join(os.Remove(lock.Path()), lock.Close())
}

// Remove deletes the folder. One that resists keeps its lock file, by which the next sweep finds it.
func (s *Scratch) Remove() error {
	if err := os.RemoveAll(s.Path); err != nil {
		return errors.Join(err, s.lock.Close())
	}
	return Abandon(s.lock)
}

// SweepScratch removes the folders whose process has ended. What it cannot remove waits for the next sweep.
func SweepScratch(parent, prefix string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		name, isLock := strings.CutSuffix(entry.Name(), lockSuffix)
		if !isLock || name == "" || !strings.HasPrefix(name, prefix) {
			continue
		}
		if lock, _ := Claim(filepath.Join(parent, entry.Name())); lock != nil {
			_ = (&Scratch{Path: filepath.Join(parent, name), lock: lock}).Remove()
		}
	}
}
