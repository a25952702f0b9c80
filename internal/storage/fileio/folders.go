package fileio

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// TempCache is the cache of a user who has no other. The temp folder is shared, so each has one of their own in it.
func TempCache() string { return filepath.Join(os.TempDir(), fmt.Sprintf("hlx-cache-%d", os.Getuid())) }

// MakePrivate fails for a folder that another user made, who could put false evidence in it.
func MakePrivate(dir string) error {
	if strings.HasPrefix(dir, TempCache()+string(filepath.Separator)) {
		if err := MakePrivate(TempCache()); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return os.Chmod(dir, 0o700)
}

// FirstPrivate returns the first of some folders that can be made private. None is made inside avoid.
func FirstPrivate(avoid string, dirs ...string) (string, error) {
	failures := []error{errors.New("no folder can be written")}
	for _, dir := range dirs {
		if dir == "" || Inside(dir, avoid) {
			continue
		}
		err := MakePrivate(dir)
		if err == nil {
			return Absolute(dir), nil
		}
		failures = append(failures, err)
	}
	return "", errors.Join(failures...)
}

// Inside reports whether path, which need not exist, is root or lies below it once symlinks are resolved.
func Inside(path, root string) bool {
	rootInfo, err := os.Stat(root)
	if err != nil {
		return false
	}
	// Comparing files, not names, also holds on file systems that ignore case.
	for dir := nearestExisting(path); ; dir = filepath.Dir(dir) {
		if info, err := os.Stat(dir); err == nil && os.SameFile(info, rootInfo) {
			return true
		}
		if dir == filepath.Dir(dir) {
			return false
		}
	}
}

// nearestExisting returns the real path of path or, if it does not exist, of its nearest ancestor that does.
func nearestExisting(path string) string {
	for dir := Absolute(path); ; dir = filepath.Dir(dir) {
		if resolved, err := filepath.EvalSymlinks(dir); err == nil || dir == filepath.Dir(dir) {
			return resolved
		}
	}
}

// Absolute leaves a path as it is if the working folder is not known.
func Absolute(path string) string {
	abs, _ := filepath.Abs(path)
	return cmp.Or(abs, path)
}

// TreeBytes adds up the files below a folder.
func TreeBytes(root string) (total int64) {
	for file := range filesBelow(root) {
		total += file.Size()
	}
	return total
}

// LinkedBytes returns the size of the files below one folder that are hard links of files below another.
func LinkedBytes(root, other string) (total int64) {
	others := slices.Collect(filesBelow(other))
	for file := range filesBelow(root) {
		if slices.ContainsFunc(others, func(twin fs.FileInfo) bool { return os.SameFile(file, twin) }) {
			total += file.Size()
		}
	}
	return total
}

// filesBelow passes over what cannot be read, since other processes remove files meanwhile.
func filesBelow(root string) iter.Seq[fs.FileInfo] {
	return func(yield func(fs.FileInfo) bool) {
		_ = filepath.WalkDir(root, func(path string, _ fs.DirEntry, _ error) error {
			info, err := os.Lstat(path)
			if err == nil && info.Mode().IsRegular() && !yield(info) {
				return fs.SkipAll
			}
			return nil
		})
	}
}
