package snapshot

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"

	"go.etcd.io/bbolt"

	"github.com/hlx/hlx/manifest"
)

// Snapshot is an open snapshot: a providers.Source and Catalog that writes nothing. Any number of processes and
// goroutines can read one at once.
type Snapshot struct {
	dir          string
	header       manifest.Header
	afterHeader  manifest.Bookmark
	index        *index
	packs        []*os.File
	dictionaries dictionaries
	derived      derivedFiles
}

// Options say how a snapshot is opened.
type Options struct {
	// BundleDir is where zips are unpacked. If it is empty or cannot be written, the temp folder is used.
	BundleDir string
	// Derivers have a validation compute the derived files again. Without them it checks only their checksums.
	Derivers []Deriver
	// IsKnownSound, if set, spares a validation the packs and files of attempts that were checked before.
	IsKnownSound func(manifest.File) bool
}

// Open opens a snapshot folder, bundle or latest file. It checks the manifest's header and the whole index at once,
// and each frame of a pack when it is read. A failure is a *Problem.
func Open(path string, options Options) (s *Snapshot, err error) {
	err = viaLatest(path, func(target string) (err error) {
		s, err = openAt(target, options)
		return err
	})
	return s, err
}

func openAt(path string, options Options) (*Snapshot, error) {
	dir, err := locate(path, func() (string, error) { return unpackOnce(path, options) })
	if err != nil {
		return nil, err
	}
	s, err := withHeader(dir)
	if err != nil {
		return nil, err
	}
	if err := s.openFiles(); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Header returns the manifest without its attempts.
func (s *Snapshot) Header() manifest.Header { return s.header }

// Dir returns the folder that holds the files: for a bundle, where it was unpacked.
func (s *Snapshot) Dir() string { return s.dir }

// Close releases the files. Bodies cannot be read afterwards.
func (s *Snapshot) Close() error {
	s.derived.close()
	var errs []error
	if s.index != nil {
		errs = append(errs, s.index.close())
	}
	for _, pack := range s.packs {
		errs = append(errs, pack.Close())
	}
	return errors.Join(errs...)
}

// openFile refuses pipes and devices, on which a read could block for ever.
func openFile(dir, name string) (*os.File, int64, error) {
	path := pathIn(dir, name)
	info, err := os.Stat(path)
	if err != nil {
		return nil, 0, problemOf(name, err)
	}
	if !info.Mode().IsRegular() {
		return nil, 0, damaged("%s in the snapshot is not a plain file", name)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, 0, problemOf(name, err)
	}
	return file, info.Size(), nil
}

// withHeader returns a snapshot whose other files are not open yet. Even with an error it has what was read.
func withHeader(dir string) (*Snapshot, error) {
	s := &Snapshot{dir: dir, dictionaries: newDictionaries()}
	file, _, err := openFile(dir, ManifestName)
	if err != nil {
		return s, err
	}
	defer file.Close()
	s.header, s.afterHeader, err = manifest.ReadHeaderAndMark(file)
	return s, checkHeader(s.header, err)
}

func readHeader(dir string) (manifest.Header, error) {
	s, err := withHeader(dir)
	return s.header, err
}

// checkHeader takes the error of reading it too.
func checkHeader(header manifest.Header, err error) error {
	// A newer format may check its manifest in another way, so the version comes first.
	if version := header.Snapshot.FormatVersion; version > FormatVersion {
		problem := newerFormat(version)
		if err != nil {
			problem.Remedy += "; if this is the latest, the manifest is damaged: " + fetchAgain
		}
		return problem
	}
	if err != nil {
		return problemOf(ManifestName, err)
	}
	if header.Snapshot.FormatVersion < 1 {
		return damaged("the manifest describes no snapshot")
	}
	return CheckNames(header.Snapshot.Contents)
}

func newerFormat(version int) *Problem {
	return &Problem{
		Code:    CodeNewerFormat,
		Message: fmt.Sprintf("the snapshot has format version %d, and this hlx reads up to version %d", version, FormatVersion),
		Remedy:  "upgrade hlx",
	}
}

func (s *Snapshot) openFiles() (err error) {
	// All are opened now, so that a version which is removed meanwhile stays whole for this reader.
	for _, want := range s.Packs() {
		pack, err := openSized(s.dir, want.Name, want)
		if err != nil {
			return err
		}
		s.packs = append(s.packs, pack)
	}
	if s.index, err = openIndex(s.dir, s.header.Snapshot.Index); err == nil {
		err = s.index.view(s.checkMeta)
	}
	if err != nil {
		return problemOf(IndexName, err)
	}
	return nil
}

func (s *Snapshot) checkMeta(tx *bbolt.Tx) error {
	meta := tx.Bucket(metaBucket)
	if meta == nil || tx.Bucket(keysBucket) == nil || tx.Bucket(bodiesBucket) == nil {
		return damaged("%s is not the index of a snapshot", IndexName)
	}
	version, _ := strconv.Atoi(string(meta.Get(versionKey)))
	if version > FormatVersion {
		return newerFormat(version)
	}
	if version != s.header.Snapshot.FormatVersion || string(meta.Get(idKey)) != s.header.Snapshot.ID {
		return damaged("the manifest and %s belong to different snapshots", IndexName)
	}
	return nil
}

func openSized(dir, name string, want manifest.File) (*os.File, error) {
	file, size, err := openFile(dir, name)
	if err == nil && size != want.Bytes {
		file.Close()
		return nil, damaged("%s is %d bytes, and the manifest says %d: it was cut short or altered", name, size, want.Bytes)
	}
	return file, err
}

func checkDigest(dir, name string, want manifest.File) error {
	file, err := openSized(dir, name, want)
	if err != nil {
		return err
	}
	defer file.Close()
	return compareDigest(name, file, want)
}

func compareDigest(name string, content io.Reader, want manifest.File) error {
	got, err := describe(name, content)
	if err != nil {
		return problemOf(name, err)
	}
	if got.SHA256 != want.SHA256 {
		return damaged("%s is damaged: it hashes to %.12s, and the manifest says %.12s", name, got.SHA256, want.SHA256)
	}
	return nil
}

func describe(name string, content io.Reader) (manifest.File, error) {
	hash := sha256.New()
	size, err := io.Copy(hash, content)
	return manifest.File{Name: name, Bytes: size, SHA256: hex.EncodeToString(hash.Sum(nil))}, err
}
