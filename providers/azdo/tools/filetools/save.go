package filetools

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/hlx/hlx/internal/storage/fileio"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/azdo"
	"github.com/hlx/hlx/providers/azdo/download"
)

const maxLeafChars = 90

// Destination is where the command line copies evidence files. Its zero value copies nothing.
type Destination struct {
	// OutputDir receives each downloaded file. Output receives the whole report, or an evidence file.
	OutputDir, Output string
	// Overwrite allows replacing a file that has other content.
	Overwrite bool
	// Snapshot is the active snapshot, inside which nothing is written, or empty.
	Snapshot string
	// Copied, if set, is told the path of each copy.
	Copied func(path string)
}

// Saves reports whether anything is copied, which is what DownloadOutput.ExitCode asks.
func (d Destination) Saves() bool { return d.OutputDir != "" || d.Output != "" }

// Check refuses a destination that cannot be used, so that a caller need not download first to find out.
func (d Destination) Check() error {
	var failures []error
	if d.OutputDir != "" {
		failures = append(failures, d.check(d.OutputDir, fs.ModeDir))
	}
	if d.Output != "" {
		failures = append(failures, d.check(d.Output, 0))
	}
	return errors.Join(failures...)
}

// check accepts a target that is absent or of the wanted type. Folders above it may be symlinks, as /tmp is on macOS.
func (d Destination) check(target string, want fs.FileMode) error {
	info, _ := os.Lstat(filepath.Clean(target))
	switch {
	case info != nil && info.Mode()&fs.ModeSymlink != 0:
		return fmt.Errorf("%s is a symlink, which hlx does not write through; give the real path", target)
	case fileio.Inside(target, d.Snapshot):
		return fmt.Errorf("%s is inside the snapshot, which must not change; give a path outside it", target)
	case info != nil && info.Mode().Type() != want && want == fs.ModeDir:
		return fmt.Errorf("%s is not a folder; give another path", target)
	case info != nil && info.Mode().Type() != want:
		return fmt.Errorf("%s is not a regular file; give another path", target)
	}
	return nil
}

// SaveDownload copies every file that a download kept, on any page, to OutputDir, and its whole report to Output.
func (d Destination) SaveDownload(ctx context.Context, from tools.Delivery, out DownloadOutput) error {
	if err := d.Check(); err != nil {
		return err
	}
	if d.OutputDir != "" {
		report, _, err := from.Open(ctx, out.Delivery.EvidenceID)
		if err != nil {
			return err
		}
		defer report.Close()
		err = eachKept(report, func(name string, file download.Result) error {
			copyName, err := nameOfCopy(providers.Key(file.CacheKey), name)
			if err != nil {
				return err
			}
			return d.save(ctx, from, file.Delivery.EvidenceID, filepath.Join(d.OutputDir, copyName))
		})
		if err != nil {
			return err
		}
	}
	return d.SaveEvidence(ctx, from, out.Delivery.EvidenceID)
}

// SaveEvidence copies a whole evidence file to Output, if that is set.
func (d Destination) SaveEvidence(ctx context.Context, from tools.Delivery, evidenceID string) error {
	if d.Output == "" {
		return nil
	}
	return d.save(ctx, from, evidenceID, filepath.Clean(d.Output))
}

var unsafeInName = text.LazyRegexp(`[^A-Za-z0-9._-]`)

// nameOfCopy is the same on every run. The hash of the key keeps apart members that share a leaf.
func nameOfCopy(key providers.Key, name string) (string, error) {
	ref, err := providers.Resolve(azdo.Classes(), key)
	leaf := unsafeInName().ReplaceAllString(path.Base(name), "_")
	resource := strings.ReplaceAll(download.Target{Resource: ref.Resource}.Identity(), ":", "-")
	sum := sha256.Sum256([]byte(key))
	return fmt.Sprintf("azdo-%s-%x-%s", resource, sum[:6], leaf[max(0, len(leaf)-maxLeafChars):]), err
}

func (d Destination) save(ctx context.Context, from tools.Delivery, evidenceID, target string) error {
	if err := errors.Join(ctx.Err(), d.check(target, 0)); err != nil {
		return err
	}
	file, receipt, err := from.Open(ctx, evidenceID)
	if err != nil {
		return err
	}
	defer file.Close()
	switch held, err := fileio.HashFile(target); {
	case err == nil && held == receipt.SHA256:
	case !errors.Is(err, fs.ErrNotExist) && !d.Overwrite:
		return errors.Join(err, fmt.Errorf("%s exists with other content; pass --overwrite to replace it", target))
	default:
		if err := copyVerified(file, receipt.SHA256, target); err != nil {
			return fmt.Errorf("write %s: %w", target, err)
		}
	}
	if d.Copied != nil {
		d.Copied(target)
	}
	return nil
}

// copyVerified renames a checked copy into place, so that target is never partial and no link is followed.
func copyVerified(from io.Reader, digest, target string) error {
	if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
		return err
	}
	temp, err := os.CreateTemp(filepath.Dir(target), ".hlx-partial-*")
	if err != nil {
		return err
	}
	hash := sha256.New()
	_, err = io.Copy(io.MultiWriter(temp, hash), from)
	if err == nil && hex.EncodeToString(hash.Sum(nil)) != digest {
		err = errors.New("its evidence file has been changed; repeat the call that produced it")
	}
	return fileio.Commit(temp, target, err)
}
