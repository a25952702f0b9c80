package testenv

import (
	"context"
	"io"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/hlx/hlx/internal/storage/store"
	"github.com/hlx/hlx/providers"
)

// Source is a providers.Source and Catalog in memory, for tests of what sits above the seam. A key that it lacks is
// not_in_snapshot. Fill it before use: it has no lock.
type Source map[providers.Key]Held

// Held is a body or a failure.
type Held struct {
	Data    []byte
	More    bool
	Failure *providers.Error
}

// Put stores a body.
func (s Source) Put(ref providers.Ref, data string) { s[ref.Key()] = Held{Data: []byte(data)} }

// Open implements providers.Source.
func (s Source) Open(_ context.Context, key providers.Key) (providers.Body, error) {
	held, ok := s[key]
	if !ok {
		return nil, &providers.Error{
			Kind: providers.NotInSnapshot, Provider: providers.LocalProvider,
			Resource: providers.Resource{Key: key}, Message: string(key) + " was not collected",
		}
	}
	if held.Failure != nil {
		return nil, held.Failure
	}
	return heldBody{store.InMemory(key, held.Data, time.Time{}), held.entry(key)}, nil
}

// List implements providers.Catalog.
func (s Source) List(_ context.Context, prefix providers.Key) iter.Seq2[providers.Entry, error] {
	return func(yield func(providers.Entry, error) bool) {
		for _, key := range slices.Sorted(maps.Keys(s)) {
			if key.Under(prefix) && !yield(s[key].entry(key), nil) {
				return
			}
		}
	}
}

func (h Held) entry(key providers.Key) providers.Entry {
	entry := store.InMemory(key, h.Data, time.Time{}).Entry()
	entry.More, entry.Failure = h.More, h.Failure
	return entry
}

type heldBody struct {
	providers.Body
	entry providers.Entry
}

func (b heldBody) Entry() providers.Entry { return b.entry }

// MemoryCache puts an origin behind a Source that keeps every body for good, unscrubbed. It has no lock.
type MemoryCache struct {
	Origin providers.Origin
	// Held is what has been fetched, and so serves as a snapshot of it.
	Held Source
}

// Open implements providers.Source, for resources that are not paged.
func (c MemoryCache) Open(ctx context.Context, key providers.Key) (providers.Body, error) {
	if body, held := c.Peek(ctx, key); held {
		return body, nil
	}
	ref, err := providers.Resolve(c.Origin.Classes(), key)
	if err != nil {
		return nil, err
	}
	response, err := c.Origin.Fetch(ctx, providers.Request{Ref: ref, Related: c})
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, err
	}
	c.Held[key] = Held{Data: data}
	return c.Held.Open(ctx, key)
}

// Peek implements providers.Related.
func (c MemoryCache) Peek(ctx context.Context, key providers.Key) (providers.Body, bool) {
	body, err := c.Held.Open(ctx, key)
	return body, err == nil
}
