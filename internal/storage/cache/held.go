package cache

import (
	"context"
	"fmt"

	"github.com/hlx/hlx/providers"
)

// Held returns a Source of what List lists, however old. It makes no request, and does not count as a use.
func (c *Cache) Held() providers.Source { return heldSource{c} }

type heldSource struct{ cache *Cache }

func (h heldSource) Open(ctx context.Context, key providers.Key) (providers.Body, error) {
	want, err := h.cache.demandFor(ctx, key)
	if err != nil {
		return nil, err
	}
	f, err := want.part.findEntry(key)
	if err != nil {
		return nil, h.cache.explain(err)
	}
	if f == nil {
		return nil, &providers.Error{
			Kind: providers.NotFound, Provider: providers.LocalProvider, Operation: want.ref.Class.Operation,
			Resource: providers.Resource{Key: key}, Message: fmt.Sprintf("%s is not in the cache", key),
		}
	}
	if f.Failure != nil {
		return f.result()
	}
	return h.cache.shortfalls.Declare(f.body, h.cache.shortfalls.Check(ctx, h, f.body))
}
