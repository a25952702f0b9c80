package transcript

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/hlx/hlx/providers"
)

// watcher is the Source of one call. Tools try a key and then a wider one, so not every absent key is a miss.
type watcher struct {
	providers.Source
	known providers.Set

	mu      sync.Mutex
	missed  map[providers.Key]bool
	readSet bool
}

// Open implements providers.Source.
func (w *watcher) Open(ctx context.Context, key providers.Key) (providers.Body, error) {
	body, err := w.Source.Open(ctx, key)
	missed := providers.IsKind(err, providers.NotInSnapshot) && !HasStandIn(ctx, w.Source, w.known.Resolve(key))
	w.mu.Lock()
	defer w.mu.Unlock()
	if missed {
		w.missed[key] = true
	}
	// A set is read only once a list has been missed, so most calls need not resolve their keys.
	w.readSet = w.readSet || err == nil && len(w.missed) > 0 && w.known.Resolve(key).Class.Is(providers.RoleSet)
	return body, err
}

func (w *watcher) misses(a Answer) []providers.Key {
	w.mu.Lock()
	defer w.mu.Unlock()
	keys := slices.Sorted(maps.Keys(w.missed))
	if w.readSet && !strings.Contains(string(a.JSON), `"`+string(providers.NotInSnapshot)+`"`) {
		// A collected set answered in the list's place.
		keys = slices.DeleteFunc(keys, w.known.IsQuery)
	}
	if len(keys) == 0 && a.ErrorKind == string(providers.NotInSnapshot) {
		return []providers.Key{providers.AsError(a.Err).Resource.Key}
	}
	return keys
}

// HasStandIn reports whether a snapshot holds what tools read in place of a key that it lacks: the whole archive for
// its catalogue or a member, and all of a run's results for some.
func HasStandIn(ctx context.Context, held providers.Source, ref providers.Ref) bool {
	if ref.Class == nil || ref.Class.Wider == nil || ref.Page > 0 {
		return false
	}
	body, err := held.Open(ctx, ref.Class.Wider(ref).Key())
	if err == nil {
		body.Close()
	}
	return !providers.IsKind(err, providers.NotInSnapshot)
}
