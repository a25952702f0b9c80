package summaryfile

import (
	"context"
	"iter"
	"slices"
	"sync"

	"github.com/hlx/hlx/providers"
)

// trace notes the keys that are opened and the prefixes that are listed.
type trace struct {
	evidence providers.Evidence
	mu       sync.Mutex
	missed   map[providers.Key]bool
}

// Open implements providers.Source.
func (t *trace) Open(ctx context.Context, key providers.Key) (providers.Body, error) {
	body, err := t.evidence.Source.Open(ctx, key)
	t.note(key, providers.IsKind(err, providers.NotInSnapshot))
	return body, err
}

// List implements providers.Catalog.
func (t *trace) List(ctx context.Context, prefix providers.Key) iter.Seq2[providers.Entry, error] {
	t.note(prefix, false)
	return t.evidence.Catalog.List(ctx, prefix)
}

func (t *trace) note(key providers.Key, missed bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.missed[key] = t.missed[key] || missed
}

func (t *trace) keys(wanted func(key providers.Key, missed bool) bool) (keys []providers.Key) {
	for key, missed := range t.missed {
		if wanted(key, missed) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}
