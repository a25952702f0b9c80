package checkout

import (
	"errors"
	"io/fs"
	"path"
	"path/filepath"

	"github.com/hlx/hlx/internal/gitops/evidence"
	"github.com/hlx/hlx/providers"
)

// Why a program may not be given a file that is in the checkout, as the end of a sentence that starts with its path.
var (
	errIgnored  = errors.New(evidence.Ignored)
	errSkipped  = errors.New("is in a folder that is skipped")
	errUnlisted = errors.New("is not in the checkout's list of files, as spelled")
)

// ignore withholds what git ignores. A folder becomes one entry, so that nothing in it is read or named.
func (w *walk) ignore(name string, info fs.FileInfo) {
	switch {
	case info.IsDir() && w.isPackages(name):
		// Helm reads these, so a change to one must be seen.
		children, _ := w.children(name, MaxFiles) // What cannot be listed here cannot be by helm.
		for _, child := range children {
			if info, err := child.Info(); err == nil {
				w.ignore(path.Join(name, child.Name()), info)
			}
		}
	case info.IsDir() && !w.holdsFile(name):
	case info.Mode().IsRegular() && w.isDependency(name):
		w.entries = append(w.entries, &entry{File: evidence.File{Path: name, Withheld: evidence.Ignored}, info: info})
	default:
		w.withhold(name, evidence.Ignored)
	}
}

// isPackages reports whether a folder is where a chart keeps its dependencies.
func (d *disk) isPackages(dir string) bool {
	if path.Base(dir) != "charts" {
		return false
	}
	_, err := d.Lstat(filepath.FromSlash(path.Join(path.Dir(dir), "Chart.yaml")))
	return err == nil
}

// isDependency reports whether a file is a chart that helm has downloaded, which a repository seldom tracks.
func (d *disk) isDependency(name string) bool { return isArchive(name) && d.isPackages(path.Dir(name)) }

// holdsFile is true too of a folder that cannot be listed.
func (d *disk) holdsFile(dir string) bool {
	return fs.WalkDir(d.FS(), dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			return fs.ErrExist
		}
		return err
	}) != nil
}

// isIgnored reports whether git ignores a path, a folder above it, or what a link on the way leads to.
func (c *scan) isIgnored(name string) bool {
	listed := c.find(c.tree.Follow(name))
	return listed != nil && listed.IsIgnored()
}

// checkKept refuses a file that git ignores. It must find the file in the tree, since where letter case is not told
// apart another spelling would open an ignored one.
func (c *scan) checkKept(name string) error {
	switch listed := c.find(c.tree.Follow(name)); {
	case listed == nil:
		return errUnlisted
	case listed.IsIgnored():
		return errIgnored
	}
	return nil
}

func ignoresUnknown(err error) error {
	return treeRef().Errorf(providers.InvalidResponse, "the checkout is not read, since what git ignores in it is unknown: %v", err)
}
