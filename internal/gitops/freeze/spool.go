package freeze

import (
	"context"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/hlx/hlx/internal/storage/fileio"
	"github.com/hlx/hlx/internal/storage/store"
	"github.com/hlx/hlx/providers"
)

// spool is a Source that asks the live one once for each key, and from then on gives that answer. Whatever reads
// through it is thereby collected. Bodies wait on disk, named by their digests.
type spool struct {
	live providers.Source
	dir  string

	mu    sync.Mutex
	taken map[providers.Key]*taking
}

// taking is the one attempt at a key. It has an entry, or an error that no snapshot can replay.
type taking struct {
	once              sync.Once
	entry             providers.Entry
	err               error
	started, finished time.Time
}

// Open implements providers.Source.
func (s *spool) Open(ctx context.Context, key providers.Key) (providers.Body, error) {
	s.mu.Lock()
	t := s.taken[key]
	if t == nil {
		t = &taking{}
		s.taken[key] = t
	}
	s.mu.Unlock()
	t.once.Do(func() {
		t.started = time.Now()
		t.entry, t.err = s.take(ctx, key)
		t.finished = time.Now()
	})
	switch {
	case t.err != nil:
		return nil, t.err
	case t.entry.Failure != nil:
		return nil, t.entry.Failure
	}
	data, err := os.ReadFile(filepath.Join(s.dir, t.entry.Digest))
	if err != nil {
		return nil, err
	}
	return store.InMemory(key, data, t.entry.FetchedAt), nil
}

func (s *spool) take(ctx context.Context, key providers.Key) (providers.Entry, error) {
	body, err := s.live.Open(ctx, key)
	if failure := providers.AsError(err); failure != nil && slices.Contains(recurring, failure.Kind) {
		return providers.Entry{Key: key, Final: true, FetchedAt: time.Now(), Failure: failure}, nil
	} else if err != nil {
		return providers.Entry{}, err
	}
	defer body.Close()
	return body.Entry(), s.keep(body)
}

// recurring are the failures that a snapshot records.
var recurring = []providers.Kind{providers.NotFound, providers.AccessDenied, providers.InvalidResponse}

// keep renames, since another key can be reading the same content.
func (s *spool) keep(body providers.Body) error {
	file, err := os.CreateTemp(s.dir, "")
	if err != nil {
		return err
	}
	_, err = file.ReadFrom(providers.NewReader(body))
	return fileio.Commit(file, filepath.Join(s.dir, body.Entry().Digest), err)
}

// List implements providers.Catalog, once collecting has ended.
func (s *spool) List(_ context.Context, prefix providers.Key) iter.Seq2[providers.Entry, error] {
	return func(yield func(providers.Entry, error) bool) {
		for _, key := range slices.Sorted(maps.Keys(s.taken)) {
			t := s.taken[key]
			if t.err == nil && key.Under(prefix) && !yield(t.entry, nil) {
				return
			}
		}
	}
}
