package snapshot

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"
)

// ErrInUse means that a process has the snapshot open.
var ErrInUse = errors.New("a replay has it open")

// Retire renames a snapshot's folder, so that it can be deleted without ever being seen in part. It refuses one that
// is open, and one that holds anything but a snapshot's files.
func Retire(dir, to string) error {
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !isOwn(name, entry) {
			return fmt.Errorf("it holds %q, which hlx did not write", name)
		}
		return err
	})
	if err != nil {
		return err
	}
	// Each reader shares a lock on the index. Windows instead refuses to rename a folder with an open file, which is
	// why this lock is given back first.
	lock := flock.New(filepath.Join(dir, IndexName), flock.SetFlag(os.O_RDONLY))
	switch free, err := lock.TryLock(); {
	case err == nil && !free:
		return ErrInUse
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return err
	}
	return errors.Join(lock.Close(), os.Rename(dir, to))
}

func isOwn(name string, entry fs.DirEntry) bool {
	if entry.IsDir() {
		return slices.Contains([]string{".", path.Dir(ManifestName), sharedFolder, derivedFolder}, name) || path.Dir(name) == derivedFolder
	}
	return entry.Type().IsRegular() && (slices.Contains(fileNames, name) || sharedName().MatchString(name) || derivedName().MatchString(name))
}
