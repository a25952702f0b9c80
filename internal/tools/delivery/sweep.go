package delivery

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/hlx/hlx/internal/text"
)

// trimInterval keeps a call that writes thousands of files from listing the folder for each.
const trimInterval = time.Minute

// Usage counts evidence files, over all partitions.
type Usage struct {
	Files       int   `json:"files"`
	Bytes       int64 `json:"bytes"`
	PinnedFiles int   `json:"pinnedFiles"`
	PinnedBytes int64 `json:"pinnedBytes"`
}

// heldFile is an evidence file, or a partial one that a killed process may have left.
type heldFile struct {
	shelf shelf
	// id is empty for a partial file.
	id, name string
	bytes    int64
	used     time.Time
}

func (f heldFile) pinned(now time.Time) bool { return now.Before(f.used.Add(PinDuration)) }

// Usage says what the folders hold.
func (s *Store) Usage() (Usage, error) {
	var usage Usage
	for _, root := range s.options.Dirs {
		files, err := list(root)
		if err != nil {
			return usage, err
		}
		for _, file := range files {
			usage.add(file, s.options.Now())
		}
	}
	return usage, nil
}

func (u *Usage) add(file heldFile, now time.Time) {
	u.Files++
	u.Bytes += file.bytes
	if file.pinned(now) {
		u.PinnedFiles++
		u.PinnedBytes += file.bytes
	}
}

// Sweep removes every file that is not pinned, and returns what it removed.
func (s *Store) Sweep() (Usage, error) {
	var removed Usage
	var failures []error
	for _, root := range s.options.Dirs {
		failures = append(failures, s.trim(root, -1, &removed))
	}
	return removed, errors.Join(failures...)
}

func (s *Store) trimSometimes(root string) {
	now, last := s.options.Now().Unix(), s.trimmedAt.Load()
	if now-last >= int64(trimInterval.Seconds()) && s.trimmedAt.CompareAndSwap(last, now) {
		// The budget is soft: the answer is written, and a later call tries again.
		_ = s.trim(root, s.options.BudgetBytes, &Usage{})
	}
}

// trim removes unpinned files, least recently used first, until the folder is within budget.
func (s *Store) trim(root string, budget int64, removed *Usage) error {
	now := s.options.Now()
	files, err := list(root)
	if err != nil || len(surplus(files, budget, now)) == 0 {
		return err
	}
	held, err := lock(context.Background(), root, true)
	if err != nil {
		return err
	}
	defer held.Close()
	// A file may have been pinned before the lock was ours.
	files, err = list(root)
	failures := []error{err}
	for _, file := range surplus(files, budget, now) {
		if err := file.remove(); err != nil {
			failures = append(failures, err)
		} else {
			removed.add(file, now)
		}
	}
	return errors.Join(failures...)
}

func surplus(files []heldFile, budget int64, now time.Time) []heldFile {
	var total int64
	for _, file := range files {
		total += file.bytes
	}
	text.Sort(files, func(a, b heldFile) int { return a.used.Compare(b.used) })
	var doomed []heldFile
	for _, file := range files {
		if !file.pinned(now) && (total > budget || file.id == "") {
			doomed = append(doomed, file)
			total -= file.bytes
		}
	}
	return doomed
}

func (f heldFile) remove() error {
	var paths []string
	if f.id != "" {
		paths = append(paths, f.shelf.path(f.id, contentSuffix))
		if receipt, err := f.shelf.readReceipt(f.id); err == nil {
			paths = append(paths, f.shelf.aliasPath(receipt))
		}
	}
	for _, path := range append(paths, filepath.Join(f.shelf.dir(), f.name)) {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// list finds our files in a folder that may also hold another program's.
func list(root string) ([]heldFile, error) {
	if !isDir(root) {
		return nil, nil
	}
	partitions, err := os.ReadDir(root)
	if err != nil {
		return nil, err
	}
	var files []heldFile
	for _, partition := range partitions {
		if !partition.IsDir() {
			continue
		}
		shelf := shelf{root: root, partition: partition.Name()}
		entries, err := os.ReadDir(shelf.dir())
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if file, ours := shelf.describe(entry); ours {
				files = append(files, file)
			}
		}
	}
	return files, nil
}

func (s shelf) describe(entry fs.DirEntry) (heldFile, bool) {
	id, isReceipt := strings.CutSuffix(entry.Name(), receiptSuffix)
	isReceipt = isReceipt && idPattern().MatchString(id)
	if !isReceipt && !strings.HasPrefix(entry.Name(), tempPrefix) {
		return heldFile{}, false
	}
	info, err := entry.Info()
	if err != nil {
		return heldFile{}, false
	}
	file := heldFile{shelf: s, name: entry.Name(), bytes: info.Size(), used: info.ModTime()}
	if isReceipt {
		file.id, file.bytes = id, 0
		if content, err := os.Lstat(s.path(id, contentSuffix)); err == nil {
			file.bytes = content.Size()
		}
	}
	return file, true
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// Under returns a Store over every folder in parent, for counting and sweeping them together.
func Under(parent string) (*Store, error) {
	entries, err := os.ReadDir(parent)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var dirs []string
	for _, entry := range entries {
		if entry.IsDir() {
			dirs = append(dirs, filepath.Join(parent, entry.Name()))
		}
	}
	return New(Options{Dirs: dirs}), nil
}
