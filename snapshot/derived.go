package snapshot

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/manifest"
)

// derivedFolder holds the files that are computed from the evidence. They save time, and no answer depends on them.
const derivedFolder = "derived"

var derivedName = text.LazyRegexp(`^` + derivedFolder + `/[a-z]{1,32}-[0-9a-z]{1,32}/[0-9a-f]{64}$`)

// Deriver makes the derived files of one kind.
type Deriver interface {
	Derive(ctx context.Context, into *Derivation) error
	// Check computes again what a snapshot's files of this kind say. It returns nil if it can use none of them.
	Check(ctx context.Context, s *Snapshot) error
}

// Derivation adds derived files to a snapshot that is being written.
type Derivation struct {
	// Snapshot has all its evidence. Previous is the version before it, or nil.
	Snapshot, Previous *Snapshot
	files              []manifest.Derived
}

// Add writes a file of the kind, version and input that label gives.
func (d *Derivation) Add(label manifest.Derived, write func(io.Writer) error) error {
	draft, err := os.Create(filepath.Join(d.Snapshot.dir, "derived.tmp"))
	if err != nil {
		return err
	}
	hash := sha256.New()
	out := bufio.NewWriter(io.MultiWriter(draft, hash))
	if err = write(out); err == nil {
		err = errors.Join(out.Flush(), draft.Sync())
	}
	label.Bytes, _ = draft.Seek(0, io.SeekCurrent)
	if err = errors.Join(err, draft.Close()); err != nil {
		return err
	}
	label.SHA256 = hex.EncodeToString(hash.Sum(nil))
	return d.place(label, func(path string) error { return os.Rename(draft.Name(), path) })
}

// Keep takes over a file of the previous version.
func (d *Derivation) Keep(file DerivedFile) error {
	earlier := pathIn(d.Previous.dir, fileOfDerived(file.Derived).Name)
	return d.place(file.Derived, func(path string) error { return linkOrCopy(earlier, path) })
}

func (d *Derivation) place(file manifest.Derived, create func(path string) error) error {
	path := pathIn(d.Snapshot.dir, fileOfDerived(file).Name)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	if _, absent := os.Lstat(path); absent != nil {
		if err := create(path); err != nil {
			return err
		}
	}
	d.files = append(d.files, file)
	return os.RemoveAll(pathIn(d.Snapshot.dir, "derived.tmp"))
}

func fileOfDerived(file manifest.Derived) manifest.File {
	return manifest.File{Name: derivedFolder + "/" + file.Kind + "-" + file.Version + "/" + file.SHA256, Bytes: file.Bytes, SHA256: file.SHA256}
}

// DerivedFiles names the derived files that a manifest lists. It leaves out any whose name hlx would not have made, so
// that each can be used as a path.
func DerivedFiles(contents manifest.Contents) (files []manifest.File) {
	for _, derived := range contents.Derived {
		file := fileOfDerived(derived)
		if derivedName().MatchString(file.Name) && !slices.Contains(files, file) {
			files = append(files, file)
		}
	}
	return files
}

// DerivedFile is a derived file that matches its checksum. It can be read until its snapshot is closed.
type DerivedFile struct {
	manifest.Derived
	io.ReaderAt
}

// derivedFiles are opened when they are first wanted.
type derivedFiles struct {
	mu   sync.Mutex
	open map[string]*os.File
}

// Derived returns, in the manifest's order, the sound files of a kind and version, and whether those are all that it lists.
func (s *Snapshot) Derived(kind, version string) (files []DerivedFile, isWhole bool) {
	isWhole = true
	for _, derived := range s.header.Snapshot.Derived {
		if derived.Kind != kind || derived.Version != version {
			continue
		}
		if file := s.derived.get(s.dir, derived); file != nil {
			files = append(files, DerivedFile{derived, file})
		} else {
			isWhole = false
		}
	}
	return files, isWhole
}

// OpenDerived opens one file of a snapshot's folder, which the caller closes. It returns nil for one that is missing or damaged.
func OpenDerived(dir string, derived manifest.Derived) *os.File {
	want := fileOfDerived(derived)
	if !derivedName().MatchString(want.Name) {
		return nil
	}
	file, err := openSized(dir, want.Name, want)
	if err == nil && compareDigest(want.Name, file, want) != nil {
		file.Close()
		return nil
	}
	return file
}

// get is OpenDerived, once for each file.
func (f *derivedFiles) get(dir string, derived manifest.Derived) *os.File {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.open == nil {
		f.open = map[string]*os.File{}
	}
	name := fileOfDerived(derived).Name
	if _, isKnown := f.open[name]; !isKnown {
		f.open[name] = OpenDerived(dir, derived)
	}
	return f.open[name]
}

func (f *derivedFiles) close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, file := range f.open {
		_ = file.Close() // They were only read, and a nil one is harmless.
	}
}

// derive adds the derived files to a snapshot that still lacks its manifest.
func (b *build) derive(ctx context.Context, header manifest.Header) ([]manifest.Derived, error) {
	d := &Derivation{Snapshot: &Snapshot{dir: b.dir, header: header, dictionaries: newDictionaries()}, Previous: b.Previous}
	defer d.Snapshot.Close()
	err := b.saveSketches(d)
	if err == nil && len(b.Derivers) > 0 {
		err = d.Snapshot.openFiles()
	}
	// What only the packs needed is let go, since the derivers have much of their own.
	b.bodies, b.byDigest, b.planner = nil, nil, planner{}
	for i := 0; i < len(b.Derivers) && err == nil; i++ {
		err = b.Derivers[i].Derive(ctx, d)
	}
	return d.files, err
}
