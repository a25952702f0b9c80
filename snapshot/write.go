package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/hlx/hlx/internal/storage/fileio"
	"github.com/hlx/hlx/internal/storage/store"
	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
)

// Evidence is what goes into a snapshot: everything that it lists.
type Evidence interface {
	providers.Source
	providers.Catalog
}

// ErrInvalid marks an export that was written but did not pass validation, and so was not published.
var ErrInvalid = errors.New("the new snapshot failed validation")

const stagingPrefix = ".hlx-export-"

// IsBundle reports whether a destination names a zip.
func IsBundle(destination string) bool { return strings.EqualFold(filepath.Ext(destination), ".zip") }

// CheckDestination refuses a path that Write would, so that a long collection need not find out at its end. It makes
// the parent folder.
func CheckDestination(destination string) error {
	staging, err := stageBeside(filepath.Clean(destination))
	if err != nil {
		return err
	}
	return staging.Remove()
}

func checkVacant(destination string) error {
	if _, err := os.Lstat(destination); err == nil {
		return fmt.Errorf("%s already exists, and a snapshot never overwrites: export to a new path (%w)", destination, fs.ErrExist)
	}
	return nil
}

func stageBeside(destination string) (*store.Scratch, error) {
	if err := checkVacant(destination); err != nil {
		return nil, err
	}
	var staging *store.Scratch
	err := os.MkdirAll(filepath.Dir(destination), 0o777)
	if err == nil {
		staging, err = store.NewScratch(filepath.Dir(destination), stagingPrefix)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot write a snapshot at %s: %w; choose a folder that can be written", destination, err)
	}
	return staging, nil
}

// Writer writes snapshots. The zero Writer writes format 1, with no derived files.
type Writer struct {
	Derivers []Deriver
	// Shared writes format 2.
	Shared bool
	// Previous, if set, is an earlier version whose work is taken over where that still holds. With Shared, its packs are
	// linked, and may hold bodies that have left. Without Previous everything is packed anew, and nothing else remains.
	Previous *Snapshot
	// Allowlist is kept with a Shared set, for the writer of the next version to compare.
	Allowlist string
}

// Write is that of the zero Writer.
func Write(ctx context.Context, destination string, evidence Evidence, m *manifest.Manifest) error {
	return Writer{}.Write(ctx, destination, evidence, m)
}

// Write exports evidence as a folder, or as a bundle if destination ends in .zip. The snapshot is built beside its
// destination, validated, synced and then renamed, so it appears whole or not at all. On success m.Snapshot describes it.
func (w Writer) Write(ctx context.Context, destination string, evidence Evidence, m *manifest.Manifest) error {
	destination = fileio.Absolute(destination)
	if err := CheckDestination(destination); err != nil {
		return err
	}
	own := *m
	own.Snapshot = manifest.Snapshot{Exported: true, Validated: true, Path: destination}
	if !IsBundle(destination) {
		own.Snapshot.ManifestPath = filepath.Join(destination, filepath.FromSlash(ManifestName))
	}
	if w.Shared {
		// Their attempts go into files of their own.
		own.Runs = nil
	}
	var built *build
	options := Options{IsKnownSound: func(file manifest.File) bool { return built.isLinked(file) }}
	report, err := Receive(ctx, destination, options, func(dir string) (err error) {
		if built, err = w.build(ctx, dir, evidence, m); err != nil {
			return err
		}
		own.Snapshot.Contents = built.contents
		if own.Snapshot.Derived, err = built.derive(ctx, own.Header); err != nil {
			return err
		}
		return own.Save(pathIn(dir, ManifestName))
	})
	if report != nil && !report.Valid {
		err = fmt.Errorf("%w: %s; check the disk, clear the cache and collect again", ErrInvalid, report.Errors[0].Message)
	}
	if _, isDisk := errors.AsType[*fs.PathError](err); isDisk {
		return fmt.Errorf("export to %s: %w; nothing was left there: free some space or choose another folder", destination, err)
	} else if err != nil {
		return fmt.Errorf("export to %s: %w", destination, err)
	}
	m.Snapshot = own.Snapshot
	return nil
}

// Receive places a snapshot, as a folder or as a bundle if destination ends in .zip. fill
// creates its files, and syncs them, in the folder that it is given. They are validated before they are renamed
// into place, and replace nothing. An invalid snapshot gives its report and its first *Problem.
func Receive(ctx context.Context, destination string, options Options, fill func(dir string) error) (*Report, error) {
	destination = fileio.Absolute(destination)
	staging, err := stageBeside(destination)
	if err != nil {
		return nil, err
	}
	defer staging.Remove() //nolint:errcheck // a folder that resists is swept by the next export

	dir := filepath.Join(staging.Path, "snapshot")
	manifestDir := filepath.Dir(filepath.Join(dir, filepath.FromSlash(ManifestName)))
	if err := os.MkdirAll(manifestDir, 0o777); err != nil {
		return nil, err
	}
	if err := fill(dir); err != nil {
		return nil, err
	}
	report, err := Validate(ctx, dir, options)
	if err != nil {
		return nil, err
	}
	if !report.Valid {
		return report, report.Errors[0]
	}
	if err := syncFolders(dir); err != nil {
		return nil, err
	}
	report.Path = destination
	return report, publish(dir, destination)
}

func syncFolders(root string) error {
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		return fileio.SyncDir(path)
	})
}

func publish(built, destination string) error {
	if IsBundle(destination) {
		if err := writeBundle(built+".zip", built); err != nil {
			return err
		}
		built += ".zip"
		// A link fails where a rename would replace a file that has appeared meanwhile.
		if os.Link(built, destination) == nil {
			return fileio.SyncDir(filepath.Dir(destination))
		}
	}
	if err := checkVacant(destination); err != nil {
		return err
	}
	if err := os.Rename(built, destination); err != nil {
		return err
	}
	return fileio.SyncDir(filepath.Dir(destination))
}
