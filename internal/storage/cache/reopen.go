package cache

import (
	"context"

	"github.com/hlx/hlx/internal/storage/store"
	"github.com/hlx/hlx/internal/text/scrub"
	"github.com/hlx/hlx/providers"
)

// Reopen opens an entry that a View listed, so that a large collection need not keep its views. The view's checkpoint
// must still be running.
func (c *Cache) Reopen(ctx context.Context, in Partition, entry providers.Entry) (providers.Body, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	r := row{
		Digest: entry.Digest, Size: entry.Size, Lines: entry.Lines, Failure: entry.Failure, FetchedAt: entry.FetchedAt, Final: entry.Final,
		// A view takes nothing that earlier rules scrubbed.
		ScrubVersion: scrub.Version,
	}
	if entry.More {
		// It is never followed, so only that there is one matters.
		r.Cursor = "more"
	}
	f, err := c.partitionNamed(in.Name).findRow(entry.Key, r)
	if err != nil {
		return nil, c.explain(err)
	}
	if f == nil {
		return nil, lost(entry.Key, store.ErrNoBody)
	}
	return f.result()
}
