package evidence

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// Tree lists a checkout. Its digest changes whenever a file's text does.
type Tree struct {
	// Files are sorted by Path, in byte order.
	Files []File `json:"files"`
	// Digest is that of the tree's body. It is not stored.
	Digest string `json:"-"`
}

// File is one entry of a tree. It has either a Digest, a Link or a reason for being Withheld.
type File struct {
	// Path is relative to the checkout, with forward slashes.
	Path string `json:"path"`
	// Digest and Size are those of the file's body under ClassFile.
	Digest string `json:"digest,omitempty"`
	Size   int64  `json:"size,omitempty"`
	// Masked counts the secrets that were taken out of it.
	Masked int `json:"masked,omitempty"`
	// Link is the path in the checkout at which a symbolic link ends, after every hop.
	Link string `json:"link,omitempty"`
	// Withheld says why the text is not to be had, as the end of a sentence that starts with the path.
	Withheld string `json:"withheld,omitempty"`
}

// Ignored is why a file is withheld that git ignores, or a folder that holds nothing else. Snapshots hold these words.
const Ignored = "is ignored by git"

// IsIgnored reports whether the entry is withheld because git ignores it.
func (f File) IsIgnored() bool { return f.Withheld == Ignored }

// Root is the path of the checkout itself.
const Root = "."

// maxLinks bounds the links followed in one path, since a stranger's snapshot can hold a cycle.
const maxLinks = 40

// CleanPath returns a path as trees and keys spell it, or refuses one that leaves the checkout.
func CleanPath(given string) (string, error) {
	cleaned := path.Clean(strings.ReplaceAll(strings.TrimSpace(given), `\`, "/"))
	hasDrive := len(cleaned) > 2 && cleaned[1:3] == ":/"
	if !fs.ValidPath(cleaned) || hasDrive || strings.ContainsRune(cleaned, 0) {
		return "", fmt.Errorf("%.200q is outside the repository; give a path relative to its top folder", given)
	}
	return cleaned, nil
}

// Find returns the entry at exactly this path.
func (t *Tree) Find(name string) (File, bool) {
	if i, found := t.search(name); found {
		return t.Files[i], true
	}
	return File{}, false
}

// Under returns the entries in a folder and below it, in order.
func (t *Tree) Under(dir string) []File {
	if dir == Root {
		return t.Files
	}
	// "0" is the byte after "/".
	from, _ := t.search(dir + "/")
	to, _ := t.search(dir + "0")
	return t.Files[from:to]
}

// Follow returns where a clean path leads once the links in it are followed. It stops at an entry that is withheld,
// such as a link out of the checkout.
func (t *Tree) Follow(name string) string {
	for range maxLinks {
		entry, rest := t.firstEntry(name)
		if entry.Withheld != "" {
			return entry.Path
		}
		if entry.Link == "" {
			break
		}
		name = path.Join(entry.Link, rest)
	}
	return name
}

// firstEntry returns the entry that a path starts with, if any, and the rest of the path.
func (t *Tree) firstEntry(name string) (File, string) {
	for end := 1; end <= len(name); end++ {
		if end == len(name) || name[end] == '/' {
			if entry, found := t.Find(name[:end]); found {
				return entry, name[end:]
			}
		}
	}
	return File{}, ""
}

func (t *Tree) search(name string) (int, bool) {
	return slices.BinarySearchFunc(t.Files, name, func(file File, name string) int { return strings.Compare(file.Path, name) })
}
