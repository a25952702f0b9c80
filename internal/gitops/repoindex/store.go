// Package repoindex ranks the files of a checkout for a query, by BM25 over chunks of whole lines.
//
// Texts are indexed one by one and kept by their digests. So an edit costs one file, checkouts and snapshots share what
// they have in common, and an answer depends on nothing but the tree that was asked about.
package repoindex

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/hlx/hlx/internal/gitops/evidence"
	"github.com/hlx/hlx/internal/storage/recent"
	"github.com/hlx/hlx/providers"
)

// MaxBytes bounds both the searchable text of one checkout and the indexes that the Shared store keeps.
const MaxBytes = 512 << 20

// Shared is the process's store, so that one bound holds however many callers or snapshots it has.
var Shared = sync.OnceValue(func() *Store { return NewStore(MaxBytes) })

// Store keeps the indexes of the texts that were searched last. It is safe for concurrent use.
type Store struct {
	limit int64
	// turn is held for a whole Load, so that callers who come together index a text once. It guards what follows it.
	turn  chan struct{}
	kept  *recent.Cache[string, *document]
	usage Usage

	status atomic.Pointer[Status]
}

// Usage says how full a store is, in bytes, and how often it had a file's index or had to make it.
type Usage struct {
	Size    int64 `json:"size"`
	MaxSize int64 `json:"max_size"`
	Hits    int64 `json:"hits"`
	Misses  int64 `json:"misses"`
}

// Status is a store as its last Load left it.
type Status struct {
	// Loaded is false until a Load has succeeded.
	Loaded bool
	Counts
	Usage
}

// NewStore returns a store that keeps so many bytes.
func NewStore(limit int64) *Store {
	s := &Store{limit: limit, turn: make(chan struct{}, 1), kept: recent.New[string, *document](limit), usage: Usage{MaxSize: limit}}
	s.status.Store(&Status{Usage: s.usage})
	return s
}

// Status reads no file and waits for no Load.
func (s *Store) Status() Status { return *s.status.Load() }

// Load returns the index of a checkout, and reads only the texts that the store has not seen.
func (s *Store) Load(ctx context.Context, checkout *evidence.Checkout) (*Index, error) {
	index := newIndex(checkout)
	if index.textBytes > s.limit {
		return nil, s.tooLarge()
	}
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if err := s.fill(ctx, index); err != nil {
		return nil, err
	}
	index.count()
	s.status.Store(&Status{Loaded: true, Counts: index.Counts, Usage: s.usage})
	return index, nil
}

func (s *Store) tooLarge() error {
	return fmt.Errorf("the repository's searchable text, or its index, is past the limit of %d MiB; set REPO_PATH to a folder within it", s.limit>>20)
}

// fill gives each of an index's files its document, or else a gap. Damage is an error.
func (s *Store) fill(ctx context.Context, index *Index) error {
	var unseen []*indexedFile
	var needed atomic.Int64
	counted := map[*document]bool{}
	for i := range index.files {
		file := &index.files[i]
		file.document, _ = s.kept.Get(file.Digest)
		if file.document == nil {
			unseen = append(unseen, file)
		} else if !counted[file.document] {
			counted[file.document] = true
			needed.Add(file.bytes())
		}
	}
	s.usage.Hits += int64(len(index.files) - len(unseen))
	s.usage.Misses += int64(len(unseen))
	// Indexing a text takes about ten times its size for a moment.
	readings, err := providers.ReadEach(ctx, unseen, min(runtime.GOMAXPROCS(0), 8), func(ctx context.Context, file *indexedFile) (*document, error) {
		text, err := index.checkout.Read(ctx, file.File)
		if err != nil {
			return nil, err
		}
		made := newDocument(text)
		if needed.Add(made.bytes()) > s.limit {
			return nil, s.tooLarge()
		}
		return made, nil
	})
	// What a cancelled call has done is kept for the next.
	for i, reading := range readings {
		if reading.Failure != nil {
			err = cmp.Or(err, index.absorb(reading.Failure))
		} else if reading.Value != nil {
			unseen[i].document = s.keep(reading.Value)
		}
	}
	return err
}

// keep drops the texts that have gone unused for longest, such as those from before an edit.
func (s *Store) keep(made *document) *document {
	kept, dropped := s.kept.Keep(made.digest, made, made.bytes())
	if kept == made {
		s.usage.Size += made.bytes()
	}
	for _, old := range dropped {
		s.usage.Size -= old.bytes()
	}
	return kept
}
