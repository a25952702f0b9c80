package delivery

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/hlx/hlx/internal/storage/fileio"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/providers"
)

const (
	contentSuffix = ".bin"
	receiptSuffix = ".receipt"
	aliasSuffix   = ".alias"
	tempPrefix    = "hlx-partial-"
	lockName      = "hlx-evidence.lock"

	lockWait = 30 * time.Second
	lockPoll = 10 * time.Millisecond
)

var errDamaged = errors.New("the file does not match its receipt")

// shelf is one partition's folder. An evidence file there is its content, its receipt, and an alias that leads from
// the content's digest to its id. The receipt is written first and removed last, so a sweep finds all that is ours.
// Its modification time is the last use. The content has the same time unless something else has written to it.
type shelf struct{ root, partition string }

func (s shelf) dir() string { return filepath.Join(s.root, s.partition) }

func (s shelf) path(id, suffix string) string { return filepath.Join(s.dir(), id+suffix) }

func (s shelf) aliasPath(receipt Receipt) string {
	return s.path(text.SHA256(receipt.SHA256+receipt.MediaType), aliasSuffix)
}

func (s shelf) createTemp() (*os.File, error) {
	if err := os.MkdirAll(s.dir(), 0o700); err != nil {
		return nil, err
	}
	return os.CreateTemp(s.dir(), tempPrefix+"*")
}

// lock takes a folder's lock: shared to write or pin files, exclusive to remove them.
func lock(ctx context.Context, root string, exclusive bool) (io.Closer, error) {
	ctx, cancel := context.WithTimeout(ctx, lockWait)
	defer cancel()
	file := flock.New(filepath.Join(root, lockName), flock.SetPermissions(0o600))
	try := file.TryRLockContext
	if exclusive {
		try = file.TryLockContext
	}
	if _, err := try(ctx, lockPoll); err != nil {
		return nil, fmt.Errorf("lock %s, which a suspended hlx may hold: %w", file.Path(), err)
	}
	return file, nil
}

// reuse pins a held file with the receipt's digest and media type, and describes it by the new receipt.
func (s shelf) reuse(ctx context.Context, receipt Receipt, now time.Time) (Receipt, bool) {
	id, err := os.ReadFile(s.aliasPath(receipt))
	if err != nil || !idPattern().Match(id) {
		return Receipt{}, false
	}
	held, err := s.readReceipt(string(id))
	if err != nil || held.SHA256 != receipt.SHA256 {
		return Receipt{}, false
	}
	receipt.EvidenceID, receipt.Bytes = held.EvidenceID, held.Bytes
	// With no file to put in its place, commit fails if the content is missing or damaged.
	receipt, err = s.commit(ctx, "", receipt, now)
	return receipt, err == nil
}

// commit gives the file at temp its final name, unless a sound copy is there already, and pins it.
func (s shelf) commit(ctx context.Context, temp string, receipt Receipt, now time.Time) (Receipt, error) {
	held, err := lock(ctx, s.root, false)
	if err != nil {
		return Receipt{}, err
	}
	defer held.Close()
	id := receipt.EvidenceID
	sound := s.verify(receipt) == nil
	if !sound && temp == "" {
		return Receipt{}, errDamaged
	}
	data, err := json.Marshal(receipt)
	if err == nil {
		err = s.replace(s.path(id, receiptSuffix), data)
	}
	if err == nil && !sound {
		// Windows refuses to replace a file that a racing writer has just put there and opened.
		if err = os.Rename(temp, s.path(id, contentSuffix)); err != nil && s.verify(receipt) == nil {
			err = nil
		}
	}
	if err != nil {
		return Receipt{}, err
	}
	return s.locate(receipt, now), errors.Join(s.pin(id, now), s.replace(s.aliasPath(receipt), []byte(id)))
}

// replace writes a small file atomically.
func (s shelf) replace(path string, data []byte) error {
	if held, err := os.ReadFile(path); err == nil && string(held) == string(data) {
		return nil
	}
	temp, err := s.createTemp()
	if err != nil {
		return err
	}
	_, err = temp.Write(data)
	return fileio.Commit(temp, path, err)
}

func (s shelf) open(ctx context.Context, id string, now time.Time) (*os.File, Receipt, error) {
	info, err := os.Stat(s.path(id, receiptSuffix))
	if err != nil {
		// A folder that cannot be entered holds nothing.
		return nil, Receipt{}, fs.ErrNotExist
	}
	held, err := lock(ctx, s.root, false)
	if err != nil {
		return nil, Receipt{}, err
	}
	defer held.Close()
	receipt, err := s.readReceipt(id)
	if err == nil {
		err = s.verify(receipt)
	}
	if err != nil {
		return nil, Receipt{}, err
	}
	if s.pin(id, now) != nil {
		// A folder that has become read-only still answers, under its old pin.
		now = info.ModTime()
	}
	file, err := os.Open(s.path(id, contentSuffix))
	return file, s.locate(receipt, now), err
}

func (s shelf) readReceipt(id string) (Receipt, error) {
	var receipt Receipt
	data, err := os.ReadFile(s.path(id, receiptSuffix))
	if err == nil && (json.Unmarshal(data, &receipt) != nil || receipt.EvidenceID != id) {
		err = errDamaged
	}
	return receipt, err
}

// verify hashes the content only if it was touched, so that reading a large file in chunks stays cheap.
func (s shelf) verify(receipt Receipt) error {
	path := s.path(receipt.EvidenceID, contentSuffix)
	content, err := os.Lstat(path)
	if err != nil {
		return err
	}
	if !content.Mode().IsRegular() || content.Size() != receipt.Bytes {
		return errDamaged
	}
	if used, err := os.Stat(s.path(receipt.EvidenceID, receiptSuffix)); err == nil && used.ModTime().Equal(content.ModTime()) {
		return nil
	}
	digest, err := fileio.HashFile(path)
	if err == nil && digest != receipt.SHA256 {
		err = errDamaged
	}
	return err
}

func (s shelf) pin(id string, now time.Time) error {
	now = now.Truncate(time.Second)
	return errors.Join(os.Chtimes(s.path(id, receiptSuffix), now, now), os.Chtimes(s.path(id, contentSuffix), now, now))
}

// locate fills in what depends on where and when a file was last used.
func (s shelf) locate(receipt Receipt, used time.Time) Receipt {
	receipt.ResourceURI = uriScheme + s.partition + "/" + receipt.EvidenceID
	receipt.LocalPath = s.path(receipt.EvidenceID, contentSuffix)
	receipt.PinnedUntil = providers.Time{Time: used.Truncate(time.Second).Add(PinDuration).UTC()}
	return receipt
}
