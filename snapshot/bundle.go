package snapshot

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/hlx/hlx/internal/storage/fileio"
	"github.com/hlx/hlx/internal/storage/store"
	"github.com/hlx/hlx/manifest"
)

const unpackingPrefix = ".unpacking-"

func writeBundle(zipPath, dir string) error {
	header, err := readHeader(dir)
	if err != nil {
		return err
	}
	file, err := os.Create(zipPath)
	if err != nil {
		return err
	}
	archive := zip.NewWriter(file)
	for _, member := range append([]manifest.File{{Name: ManifestName}}, FilesIn(dir, header.Snapshot.Contents)...) {
		if err := addToBundle(archive, dir, member.Name); err != nil {
			return errors.Join(err, file.Close())
		}
	}
	return errors.Join(archive.Close(), file.Sync(), file.Close())
}

func addToBundle(archive *zip.Writer, dir, name string) error {
	file, err := os.Open(filepath.Join(dir, filepath.FromSlash(name)))
	if err != nil {
		return err
	}
	defer file.Close()
	header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: time.Now()}
	if header.SetMode(0o644); name != ManifestName && name != IndexName {
		header.Method = zip.Store
	}
	member, err := archive.CreateHeader(header)
	if err == nil {
		_, err = io.Copy(member, file)
	}
	return err
}

// bundleDir returns the folder of unpacked bundles, in which no other user can put evidence under a bundle's name.
func bundleDir(options Options) (string, error) {
	dir, err := fileio.FirstPrivate("", options.BundleDir, filepath.Join(fileio.TempCache(), "bundles"))
	if err != nil {
		return "", cannotUnpack(err)
	}
	return dir, nil
}

func cannotUnpack(err error) *Problem {
	return &Problem{
		Code: CodeUnreadable, Message: fmt.Sprintf("cannot unpack the bundle: %v", err),
		Remedy: "free some space in the cache or temp folder, or unzip it yourself and give the folder",
	}
}

// unpackOnce returns the folder named by the bundle's digest, filling it first if it is absent or unsound.
func unpackOnce(zipPath string, options Options) (string, error) {
	bundle, err := describeFile(filepath.Split(zipPath))
	if err != nil {
		return "", problemOf(zipPath, err)
	}
	return CopyOnce(bundle.SHA256, options, func(dir string) error { return unpackBundle(zipPath, dir) })
}

// CopyOnce returns the folder of a snapshot that is derived from something else, whose hex SHA-256 is digest. It is
// kept with the unpacked bundles. If it is absent or unsound, write creates it at the path that it is given.
func CopyOnce(digest string, options Options, write func(dir string) error) (string, error) {
	if _, err := store.ParseDigest(digest); err != nil {
		return "", err
	}
	dir, err := bundleDir(options)
	if err != nil {
		return "", err
	}
	unpacked := filepath.Join(dir, digest)
	if isSound(unpacked) {
		// The time tells removeIdleCopies that this one is in use.
		_ = os.Chtimes(unpacked, time.Now(), time.Now())
		return unpacked, nil
	}
	scratch, err := store.NewScratch(dir, unpackingPrefix)
	if err != nil {
		return "", cannotUnpack(err)
	}
	defer scratch.Remove() //nolint:errcheck // the next unpacking sweeps what is left
	removeIdleCopies(dir)
	fresh := filepath.Join(scratch.Path, "fresh")
	if err := write(fresh); err != nil {
		return "", err
	}
	// The rename fails if another process was quicker, or over an unsound copy.
	if os.Rename(fresh, unpacked) == nil {
		return unpacked, nil
	}
	if err := replaceIfUnsound(unpacked, fresh); err != nil && !isSound(unpacked) {
		return "", cannotUnpack(err)
	}
	return unpacked, nil
}

// replaceIfUnsound holds a lock, so that no process moves away the copy that another has just put right and is opening.
func replaceIfUnsound(unpacked, fresh string) error {
	const patience = 5 * time.Minute
	return store.WithLock(filepath.Join(filepath.Dir(unpacked), "replace.lock"), patience, func() error {
		if isSound(unpacked) {
			return nil
		}
		return errors.Join(os.Rename(unpacked, fresh+".unsound"), os.Rename(fresh, unpacked))
	})
}

// removeIdleCopies keeps a machine that is handed a new bundle every day from filling up.
func removeIdleCopies(dir string) {
	const maxIdle = 7 * 24 * time.Hour
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		_, notDigest := store.ParseDigest(entry.Name())
		if info, err := entry.Info(); notDigest == nil && err == nil && time.Since(info.ModTime()) > maxIdle {
			_ = os.RemoveAll(filepath.Join(dir, entry.Name()))
		}
	}
}

func isSound(dir string) bool {
	header, err := readHeader(dir)
	return err == nil && !slices.ContainsFunc(RequiredFiles(header.Snapshot.Contents), func(file manifest.File) bool {
		return checkDigest(dir, file.Name, file) != nil
	})
}
