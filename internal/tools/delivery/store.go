package delivery

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/hlx/hlx/internal/storage/fileio"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/providers"
)

const (
	// PinDuration is how long a file is kept after it was last written or read, whatever the budget.
	PinDuration = 24 * time.Hour
	// DefaultBudgetBytes applies when Options.BudgetBytes is 0.
	DefaultBudgetBytes = 256 << 20

	uriScheme       = "hlx-evidence://"
	publicPartition = "public"
)

var (
	idPattern        = text.LazyRegexp(`^[0-9a-f]{64}$`)
	partitionPattern = text.LazyRegexp(`^[a-z0-9][a-z0-9_-]{0,79}$`)
)

// Options configure a Store.
type Options struct {
	// Dirs are tried in order. Files go to the first that can be made the user's own.
	Dirs []string
	// Avoid is the active snapshot, inside which nothing is written.
	Avoid string
	// Partition names the caller's credential. Nil, or an empty name, is "public".
	Partition func(context.Context) (string, error)
	// Permit, if set, can refuse to open a file for the key that it was made from.
	Permit func(providers.Key) error
	// BudgetBytes is the size of a folder above which unpinned files are removed.
	BudgetBytes int64
	// Now dates pins, so it is the real time even in replay. Nil is time.Now.
	Now func() time.Time
}

// Store keeps evidence files. Goroutines and processes may share its folders.
type Store struct {
	options Options
	// trimmedAt is the Unix time of the last look at the budget.
	trimmedAt atomic.Int64
}

// New returns a Store. It creates nothing until the first Publish.
func New(options Options) *Store {
	options.BudgetBytes = cmp.Or(options.BudgetBytes, DefaultBudgetBytes)
	if options.Now == nil {
		options.Now = time.Now
	}
	return &Store{options: options}
}

// Publish stores a payload and pins it. An error from the payload's Write is returned unchanged.
func (s *Store) Publish(ctx context.Context, payload Payload) (Receipt, error) {
	shelf, err := s.shelf(ctx)
	if err != nil {
		return Receipt{}, err
	}
	receipt := Receipt{
		MediaType: cmp.Or(payload.MediaType, "application/octet-stream"), Encoding: "binary", SHA256: payload.SHA256,
		Complete: payload.Complete, SourceFingerprint: payload.SourceFingerprint, BackingCacheKey: payload.BackingKey,
		CapturedAt: providers.Time{Time: payload.CapturedAt}, Freshness: "snapshot",
	}
	temp, err := shelf.createTemp()
	if err != nil {
		return Receipt{}, unwritable(err)
	}
	defer os.Remove(temp.Name())
	defer temp.Close()
	if payload.SHA256 != "" && !payload.Rewrite {
		if reused, ok := shelf.reuse(ctx, receipt, s.options.Now()); ok {
			return reused, nil
		}
	}
	if err := fill(ctx, temp, payload, &receipt); err != nil {
		return Receipt{}, err
	}
	if receipt, err = shelf.commit(ctx, temp.Name(), receipt, s.options.Now()); err != nil {
		return Receipt{}, fmt.Errorf("keep an evidence file in %s: %w", shelf.dir(), err)
	}
	s.trimSometimes(shelf.root)
	return receipt, nil
}

// Open returns an evidence file, which the caller closes, and renews its pin. It also takes a receipt's URI.
func (s *Store) Open(ctx context.Context, evidenceID string) (*os.File, Receipt, error) {
	id := strings.ToLower(strings.TrimSpace(evidenceID))
	if rest, isURI := strings.CutPrefix(id, uriScheme); isURI {
		_, id, _ = strings.Cut(rest, "/")
	}
	if !idPattern().MatchString(id) {
		return nil, Receipt{}, fmt.Errorf("%.80q is not an evidence id; give the 64 hex digits of delivery.evidenceId", evidenceID)
	}
	failure := &providers.Error{
		Kind: providers.NotFound, Provider: providers.LocalProvider, Operation: "read_evidence",
		Message: "no evidence file " + id + " is held for this credential and cache folder; repeat the call that produced it",
	}
	// Asking must not make a folder.
	if !slices.ContainsFunc(s.options.Dirs, isDir) {
		return nil, Receipt{}, failure
	}
	shelf, err := s.shelf(ctx)
	if err != nil {
		return nil, Receipt{}, err
	}
	switch file, receipt, err := shelf.open(ctx, id, s.options.Now()); {
	case err == nil:
		return s.permitted(file, receipt)
	case errors.Is(err, errDamaged):
		failure.Kind = providers.InvalidResponse
		failure.Message = "evidence file " + id + " was changed after it was written; repeat the call that produced it"
	case !errors.Is(err, fs.ErrNotExist):
		return nil, Receipt{}, fmt.Errorf("open evidence file %s: %w", id, err)
	}
	return nil, Receipt{}, failure
}

func (s *Store) permitted(file *os.File, receipt Receipt) (*os.File, Receipt, error) {
	if s.options.Permit != nil {
		if err := s.options.Permit(receipt.BackingCacheKey); err != nil {
			return nil, Receipt{}, errors.Join(err, file.Close())
		}
	}
	return file, receipt, nil
}

// shelf returns the caller's place.
func (s *Store) shelf(ctx context.Context) (shelf, error) {
	partition := publicPartition
	if s.options.Partition != nil {
		name, err := s.options.Partition(ctx)
		if err != nil {
			return shelf{}, err
		}
		partition = cmp.Or(name, publicPartition)
	}
	if !partitionPattern().MatchString(partition) {
		partition = "p-" + text.SHA256(partition)[:32]
	}
	root, err := fileio.FirstPrivate(s.options.Avoid, s.options.Dirs...)
	if err == nil && fileio.Inside(filepath.Join(root, partition), s.options.Avoid) {
		err = fmt.Errorf("%s leads into it", root)
	}
	if err != nil {
		return shelf{}, unwritable(err)
	}
	return shelf{root: root, partition: partition}, nil
}

func unwritable(err error) error {
	return fmt.Errorf("evidence files need a writable folder outside the snapshot; "+
		"set XDG_CACHE_HOME (LOCALAPPDATA on Windows) to one: %w", err)
}

// fill writes the payload to temp, closes it, and completes the receipt's size, digest and id.
func fill(ctx context.Context, temp *os.File, payload Payload, receipt *Receipt) error {
	hash := sha256.New()
	sink := fileio.WriterFunc(func(p []byte) (int, error) {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		receipt.Bytes += int64(len(p))
		hash.Write(p)
		return temp.Write(p)
	})
	buffered := bufio.NewWriterSize(sink, 64<<10)
	if err := payload.Write(buffered); err != nil {
		return err
	}
	if err := errors.Join(buffered.Flush(), temp.Sync(), temp.Close()); err != nil {
		return fmt.Errorf("write an evidence file: %w", err)
	}
	receipt.SHA256 = hex.EncodeToString(hash.Sum(nil))
	if payload.SHA256 != "" && payload.SHA256 != receipt.SHA256 {
		return &providers.Error{
			Kind: providers.InvalidResponse, Provider: providers.LocalProvider, Operation: "verify_collected_evidence",
			Resource: providers.Resource{Key: payload.BackingKey},
			Message:  fmt.Sprintf("%s hashes to %s, not %s; clear the cache or get the snapshot again", payload.BackingKey, receipt.SHA256, payload.SHA256),
		}
	}
	hash.Write([]byte(receipt.MediaType))
	receipt.EvidenceID = hex.EncodeToString(hash.Sum(nil))
	return nil
}
