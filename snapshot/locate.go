package snapshot

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

const giveAnExport = "give the folder or .zip that hlx collect --export wrote"

var fileNames = []string{ManifestName, IndexName, PackName}

// locate returns the folder that holds a snapshot's files. unpack makes that of a bundle.
func locate(path string, unpack func() (string, error)) (string, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", &Problem{Code: CodeNotFound, Message: fmt.Sprintf("there is no snapshot at %q", path), Remedy: giveAnExport}
	case err != nil:
		return "", problemOf(path, err)
	case info.IsDir():
		return findInFolder(path)
	case !info.Mode().IsRegular() || slices.Contains([]string{IndexName, PackName, filepath.Base(ManifestName)}, info.Name()):
		return "", notASnapshot("give the folder that holds "+IndexName+", or a .zip of it", "%q is not a snapshot's folder or bundle", path)
	}
	return unpack()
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
	entries = slices.DeleteFunc(entries, func(entry fs.DirEntry) bool { return !holdsAny(filepath.Join(dir, entry.Name()), IndexName) })
	switch {
	case len(entries) == 1:
		return filepath.Join(dir, entries[0].Name()), nil
	case len(entries) > 1:
		remedy := fmt.Sprintf("name one, such as %q", filepath.Join(dir, entries[0].Name()))
		return "", notASnapshot(remedy, "%q holds %d snapshots", dir, len(entries))
	case holdsAny(dir, "cache.db"):
		return "", notASnapshot("convert it with hlx snapshot import", "%q is a snapshot of the .NET hlx, whose format is different", dir)
	}
	return "", notASnapshot(giveAnExport, "%q is not a snapshot: it has no %s", dir, IndexName)
}

func holdsAny(dir string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, err := os.Stat(filepath.Join(dir, filepath.FromSlash(name)))
		return err == nil
	})
}
