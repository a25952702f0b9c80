package snapshot

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/hlx/hlx/internal/storage/fileio"
)

// The other two files of a snapshot, beside ManifestName.
const (
	IndexName = indexName
	PackName  = packName
)

// Receive places a snapshot that was written elsewhere, as a folder or as a bundle if destination ends in .zip. fill
// creates its three files, and syncs them, in the folder that it is given. They are validated before they are renamed
// into place, and replace nothing. An invalid snapshot gives its first *Problem.
func Receive(ctx context.Context, destination string, fill func(dir string) error) (*Report, error) {
	destination, err := filepath.Abs(destination)
	if err != nil {
		return nil, err
	}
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
	report, err := Validate(ctx, dir, Options{})
	if err != nil {
		return nil, err
	}
	if !report.Valid {
		return nil, report.Errors[0]
	}
	if err := errors.Join(fileio.SyncDir(manifestDir), fileio.SyncDir(dir)); err != nil {
		return nil, err
	}
	report.Path = destination
	return report, publish(dir, destination)
}
