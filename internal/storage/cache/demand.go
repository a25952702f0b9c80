package cache

import (
	"context"
	"fmt"
	"time"

	"github.com/hlx/hlx/internal/storage/archive"
	"github.com/hlx/hlx/providers"
)

// maxPage bounds the walk back from a page to the first, and is as far as any origin goes.
const maxPage = 10_000

// demand is a wanted resource and what is known around it.
type demand struct {
	caller
	key providers.Key
	ref providers.Ref
	// owned resources are valid for one epoch of their build or job, which is empty while that runs.
	owned bool
	epoch string
	// ownerUnread means that the epoch is empty only because the build or job could not be read.
	ownerUnread bool
	// immutable means that a resource without an owner no longer changes once it is final.
	immutable bool
	// neverShrinks means that the longer of two replies is the better.
	neverShrinks bool
	// previous is the page before, or zero.
	previous row
	// growing is an outdated copy that the origin may append to.
	growing *found
	// pin is the checkpoint row to write with the entry, if any.
	pin string
	// textOnly leaves a download's binaries out, and needsBinaries accepts no copy that lacks them.
	textOnly, needsBinaries bool
	settled                 bool
}

func (c *Cache) demandFor(ctx context.Context, key providers.Key) (*demand, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	ref, err := c.Resolve(key)
	if err != nil {
		return nil, err
	}
	if err := c.Permit(ref); err != nil {
		return nil, err
	}
	if ref.Page < 0 || ref.Page > maxPage {
		return nil, fmt.Errorf("%s names no page: they count from 0 to %d", key, maxPage)
	}
	who, err := c.callerOf(ctx, key.Provider())
	return &demand{caller: who, key: key, ref: ref, owned: ref.Owner() != "", neverShrinks: c.shortfalls.NeverShrinks(ref.Class)}, err
}

// lifetime is how long a final copy is served.
func (d *demand) lifetime() time.Duration { return max(d.ref.Class.Finished, d.ref.Class.Running) }

func (d *demand) lacksBinaries(r row) bool { return d.needsBinaries && r.Masked[archive.Withheld] > 0 }

func (d *demand) sameEpoch(r row) bool { return !d.owned || r.Epoch == d.epoch }

// continues reports whether a page came from the cursor of the page now before it, so that two readings of a list
// are never spliced.
func (d *demand) continues(r row) bool { return r.Follows.Equal(d.previous.FetchedAt) }

func (d *demand) follow(previous row) error {
	if previous.Failure != nil {
		return previous.failure()
	}
	if previous.Cursor == "" {
		return d.ref.Errorf(providers.TransportError, "the list got shorter while %s was being read; ask again", d.key)
	}
	d.previous = previous
	return nil
}
