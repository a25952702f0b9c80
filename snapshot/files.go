package snapshot

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/manifest"
)

const (
	// sharedFolder holds the files of format 2 that never change, each named by its digest.
	sharedFolder               = "packs"
	packSuffix, attemptsSuffix = ".pack", ".attempts.zst"
	// maxListedFiles bounds the packs, and the files of attempts, of a snapshot. hlx writes no more than MaxPacks.
	maxListedFiles = 256
)

var sharedName = text.LazyRegexp(`^` + sharedFolder + `/[0-9a-f]{64}\.(pack|attempts\.zst)$`)

// PackFiles names a snapshot's packs, in the order of their numbers.
func PackFiles(contents manifest.Contents) []manifest.File {
	if contents.FormatVersion < sharedFormat {
		return []manifest.File{{Name: PackName, Bytes: contents.Pack.Bytes, SHA256: contents.Pack.SHA256}}
	}
	return namedByDigest(contents.Packs, packSuffix)
}

// RequiredFiles names the files, beside its manifest, without which a snapshot is not whole. The names are hlx's own, so
// once CheckNames has passed each can be used as a path.
func RequiredFiles(contents manifest.Contents) []manifest.File {
	index := manifest.File{Name: IndexName, Bytes: contents.Index.Bytes, SHA256: contents.Index.SHA256}
	return slices.Concat([]manifest.File{index}, PackFiles(contents), attemptsFiles(contents))
}

func attemptsFiles(contents manifest.Contents) []manifest.File {
	if contents.FormatVersion < sharedFormat {
		return nil
	}
	return namedByDigest(contents.Attempts, attemptsSuffix)
}

func namedByDigest(files []manifest.File, suffix string) []manifest.File {
	return text.Map(files, func(file manifest.File) manifest.File {
		file.Name = sharedFolder + "/" + file.SHA256 + suffix
		return file
	})
}

// CheckNames refuses a manifest whose digests could not be the names of files.
func CheckNames(contents manifest.Contents) error {
	if contents.FormatVersion < sharedFormat {
		return nil
	}
	if len(contents.Packs) == 0 || max(len(contents.Packs), len(contents.Attempts)) > maxListedFiles {
		return damaged("the manifest must list 1 to %d packs, and at most as many files of attempts", maxListedFiles)
	}
	isListed := map[string]bool{}
	for _, file := range RequiredFiles(contents)[1:] {
		if !sharedName().MatchString(file.Name) || isListed[file.Name] {
			return damaged("the manifest lists a file twice, or with the digest %.80q", file.SHA256)
		}
		isListed[file.Name] = true
	}
	return nil
}

// FilesIn names the files that a snapshot in a folder has beside its manifest: those that are required, and the derived
// ones that are there.
func FilesIn(dir string, contents manifest.Contents) []manifest.File {
	derived := slices.DeleteFunc(DerivedFiles(contents), func(file manifest.File) bool { return !holdsAny(dir, file.Name) })
	return append(RequiredFiles(contents), derived...)
}

func pathIn(dir, name string) string { return filepath.Join(dir, filepath.FromSlash(name)) }

// linkOrCopy copies on a file system that has no hard links.
func linkOrCopy(from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil || os.Link(from, to) == nil {
		return err
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	// What is there already may be a link, which must never be written through.
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Sync(), target.Close())
}
