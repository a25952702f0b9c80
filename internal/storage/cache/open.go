package cache

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"

	"github.com/hlx/hlx/internal/storage/store"
	"github.com/hlx/hlx/providers"
)

// Open implements providers.Source: it serves a fresh copy, or fetches one. Neither a failure nor a copy with a
// shortfall is served again without asking the provider.
func (c *Cache) Open(ctx context.Context, key providers.Key) (providers.Body, error) {
	f, err := c.open(ctx, key)
	if err != nil {
		return nil, c.explain(err)
	}
	if f.Failure != nil {
		return f.result()
	}
	short := c.shortfalls.Check(ctx, c, f.body)
	if short != nil && !f.fetched {
		if again := c.refetch(ctx, key); again != nil {
			f.close()
			f, short = again, c.shortfalls.Check(ctx, c, again.body)
		}
	}
	if err := ctx.Err(); err != nil {
		f.close()
		return nil, err
	}
	return c.shortfalls.Declare(f.body, short)
}

// refetch returns a whole new copy, or nil if none is to be had. The held one and its shortfall then answer.
func (c *Cache) refetch(ctx context.Context, key providers.Key) *found {
	want, err := c.demandFor(ctx, key)
	if err != nil {
		return nil
	}
	f, err := c.flights.share(ctx, want, func() (*found, error) {
		if _, err := c.findEpoch(ctx, want); err != nil {
			return nil, err
		}
		return c.download(ctx, want)
	})
	if err != nil || f.Failure != nil {
		return nil
	}
	return f
}

func (c *Cache) open(ctx context.Context, key providers.Key) (*found, error) {
	want, err := c.demandFor(ctx, key)
	if err != nil {
		return nil, err
	}
	return c.flights.share(ctx, want, func() (*found, error) {
		held, fresh, err := c.lookUp(ctx, want)
		if fresh || err != nil {
			return held, err
		}
		defer held.close()
		if held != nil && held.canGrow() && want.epoch == "" && !c.options.Off {
			want.growing = held
		}
		return c.download(ctx, want)
	})
}

// Peek implements providers.Related.
func (c *Cache) Peek(ctx context.Context, key providers.Key) (providers.Body, bool) {
	want, err := c.demandFor(ctx, key)
	if err != nil {
		return nil, false
	}
	held, fresh, _ := c.lookUp(ctx, want)
	if !fresh {
		held.close()
		return nil, false
	}
	return held.body, true
}

// lookUp returns the held copy, if there is one, and whether it is fresh. If not, want is ready for a download.
func (c *Cache) lookUp(ctx context.Context, want *demand) (held *found, fresh bool, err error) {
	if err := c.findPreviousPage(ctx, want); err != nil {
		return nil, false, err
	}
	if held, err = want.part.findEntry(want.key); err != nil {
		return nil, false, err
	}
	now := c.options.Now()
	usable := held != nil && held.Failure == nil && want.continues(held.row) && (!c.options.Off || held.isArchiveInUse(now.Add(-downloadGrace)))
	if usable && !held.Final && held.youngerThan(want.ref.Class.Running, now) {
		fresh, err = c.agreesWithOwner(want, held.row)
	}
	if !fresh && err == nil {
		var unreachable bool
		unreachable, err = c.findEpoch(ctx, want)
		fresh = usable && held.Final && held.youngerThan(want.lifetime(), now) && (want.sameEpoch(held.row) || unreachable)
	}
	if fresh && err == nil {
		err = want.part.noteUse(want.key, held.row, now)
	}
	if err != nil {
		held.close()
		return nil, false, err
	}
	return held, fresh, nil
}

// agreesWithOwner is false once the cache has seen the build or job end, so that no caller is told that it has
// finished and is then given the log that it had while running. It makes no request.
func (c *Cache) agreesWithOwner(want *demand, held row) (agrees bool, err error) {
	if !want.owned || c.options.Off {
		return true, nil
	}
	return read(want.part, func(tx *store.Tx) bool {
		owner, ok := getRow(tx, entryTable, string(want.ref.Owner()))
		return !ok || owner.Epoch == "" || owner.Epoch == held.Epoch || owner.FetchedAt.Before(held.FetchedAt)
	})
}

// findEpoch reads the build or job before what it owns, since only a copy made after the end is final. If the owner
// cannot be read, the resource is asked for anyway, and gives its own answer.
func (c *Cache) findEpoch(ctx context.Context, want *demand) (unreachable bool, err error) {
	if !want.owned || c.options.Off {
		return false, nil
	}
	owner, err := c.open(ctx, want.ref.Owner())
	if err != nil {
		if failure := providers.AsError(err); failure != nil && failure.Provider != providers.LocalProvider {
			want.ownerUnread = true
			return true, nil
		}
		return false, err
	}
	defer owner.close()
	want.epoch, want.ownerUnread = owner.Epoch, owner.Failure != nil
	return false, nil
}

// findPreviousPage takes the page before as it is held, however old: the reader has just come from it.
func (c *Cache) findPreviousPage(ctx context.Context, want *demand) error {
	if want.ref.Page == 0 {
		return nil
	}
	key := want.ref.AtPage(want.ref.Page - 1).Key()
	previous, err := want.part.findEntry(key)
	if err == nil && (previous == nil || previous.Failure != nil) {
		previous, err = c.open(ctx, key)
	}
	if err != nil {
		return err
	}
	defer previous.close()
	return want.follow(previous.row)
}

// List implements providers.Catalog, for the current credentials. It lists stale entries too.
func (c *Cache) List(ctx context.Context, prefix providers.Key) iter.Seq2[providers.Entry, error] {
	return func(yield func(providers.Entry, error) bool) {
		for _, provider := range slices.Sorted(maps.Keys(c.options.Origins)) {
			if prefix != "" && prefix.Provider() != provider {
				continue
			}
			entries, err := c.entriesOf(ctx, provider, prefix)
			if err != nil {
				yield(providers.Entry{}, c.explain(err))
				return
			}
			for _, entry := range entries {
				listed, err := c.mayList(entry.Key)
				if err != nil {
					yield(providers.Entry{}, err)
					return
				}
				if listed && !yield(entry, nil) {
					return
				}
			}
		}
	}
}

// entriesOf reads them all before any is used, so that no lock is held while a caller works.
func (c *Cache) entriesOf(ctx context.Context, provider string, prefix providers.Key) (entries []providers.Entry, err error) {
	who, err := c.callerOf(ctx, provider)
	if err != nil {
		return nil, err
	}
	var outdated []int
	err = who.part.View(func(tx *store.Tx) error {
		entries, outdated = nil, nil
		for name, value := range tx.Scan(entryTable, string(prefix)) {
			if r, ok := parseRow(value); ok && providers.Key(name).Under(prefix) {
				if r.isOutdated() {
					outdated = append(outdated, len(entries))
				}
				entries = append(entries, r.entry(providers.Key(name)))
			}
		}
		return nil
	})
	// An entry must describe the body that Open will give. One that is lost says so when it is opened.
	for _, i := range outdated {
		f, findErr := who.part.findEntry(entries[i].Key)
		if f.close(); f != nil {
			entries[i] = f.entry(entries[i].Key)
		} else if providers.AsError(findErr) == nil {
			err = cmp.Or(err, findErr)
		}
	}
	return entries, err
}
