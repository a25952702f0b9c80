package snapshot

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/hlx/hlx/internal/storage/store"
)

var fileNames = []string{ManifestName, indexName, packName}

// locate returns the folder that holds a snapshot's files, unpacking a bundle if that was not done before.
func locate(path string, options Options) (string, error) {
	isDir, err := classify(path)
	switch {
	case err != nil:
		return "", err
	case isDir:
		return findInFolder(path)
	}
	return unpackOnce(path, options)
}

// locateAfresh is locate for validation, which must judge the bundle and not an earlier copy of it.
func locateAfresh(path string, options Options) (dir string, discard func(), err error) {
	if isDir, err := classify(path); err != nil || isDir {
		dir, err = locate(path, options)
		return dir, func() {}, err
	}
	if dir, err = bundleDir(options); err != nil {
		return "", nil, err
	}
	scratch, err := store.NewScratch(dir, unpackingPrefix)
	if err != nil {
		return "", nil, cannotUnpack(err)
	}
	discard = func() { _ = scratch.Remove() }
	if err := unpackBundle(path, scratch.Path); err != nil {
		discard()
		return "", nil, err
	}
	return scratch.Path, discard, nil
}

func classify(path string) (isDir bool, err error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return false, &Problem{
			Code: CodeNotFound, Message: fmt.Sprintf("there is no snapshot at %q", path),
			Remedy: "give the folder or .zip that hlx collect --export wrote",
		}
	case err != nil:
		return false, problemOf(path, err)
	case !info.IsDir() && (!info.Mode().IsRegular() || slices.Contains([]string{indexName, packName, filepath.Base(ManifestName)}, info.Name())):
		return false, &Problem{
			Code: CodeNotASnapshot, Message: fmt.Sprintf("%q is not a snapshot's folder or bundle", path),
			Remedy: "give the folder that holds " + indexName + ", or a .zip of it",
		}
	}
	return info.IsDir(), nil
}

// findInFolder accepts one enclosing folder, as a download of a CI artifact makes.
func findInFolder(dir string) (string, error) {
	if holdsAny(dir, fileNames...) && !holdsAny(dir, "cache.db") {
		return dir, nil
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return "", problemOf(dir, err)
	}
	entries = slices.DeleteFunc(entries, func(entry fs.DirEntry) bool { return !holdsAny(filepath.Join(dir, entry.Name()), indexName) })
	problem := &Problem{Code: CodeNotASnapshot, Remedy: "give the folder or .zip that hlx collect --export wrote"}
	switch {
	case len(entries) == 1:
		return filepath.Join(dir, entries[0].Name()), nil
	case len(entries) > 1:
		problem.Message = fmt.Sprintf("%q holds %d snapshots", dir, len(entries))
		problem.Remedy = fmt.Sprintf("name one, such as %q", filepath.Join(dir, entries[0].Name()))
	case holdsAny(dir, "cache.db"):
		problem.Message = fmt.Sprintf("%q is a snapshot of the .NET hlx, whose format is different", dir)
		problem.Remedy = "convert it with hlx snapshot import"
	default:
		problem.Message = fmt.Sprintf("%q is not a snapshot: it has no %s", dir, indexName)
	}
	return "", problem
}

func holdsAny(dir string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, err := os.Stat(filepath.Join(dir, filepath.FromSlash(name)))
		return err == nil
	})
}
