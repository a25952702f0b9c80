package cache

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"
	"sync"

	"github.com/hlx/hlx/internal/storage/archive"
	"github.com/hlx/hlx/internal/storage/store"
	"github.com/hlx/hlx/internal/text/scrub"
	"github.com/hlx/hlx/providers"
)

// View is the evidence that a collection has taken: each key once, fixed to one digest. As a Source and Catalog it
// yields only that, and never fetches. It is safe for concurrent use.
type View struct {
	checkpoint *Checkpoint

	mu    sync.Mutex
	taken map[providers.Key]taken
}

type taken struct {
	row
	part *partition
}

// NewView starts an empty view, whose evidence the checkpoint pins.
func (k *Checkpoint) NewView() *View { return &View{checkpoint: k, taken: map[providers.Key]taken{}} }

// Terms say which held copies will do for a key. With none, only a final copy of the owner's present epoch does.
type Terms struct {
	// Owner stands in for a class that has none. The owner must be in the view first, or it counts as running.
	Owner providers.Key
	// Refetch asks the provider, whatever is held.
	Refetch bool
	// Resume also accepts, however old, what an earlier run of the collection pinned.
	Resume bool
	// Settled says that the resource can no longer change although its owner is running, so a resume may reuse it.
	Settled bool
	// TextOnly takes a download without what cannot be scrubbed, since nobody asked for it by name.
	TextOnly bool
}

// Take adds a key to the view, from a held copy or the provider, and reports whether it was the provider. A failure
// that would recur is added too, and comes back in the entry. One key must not be taken twice at once.
func (v *View) Take(ctx context.Context, key providers.Key, terms Terms) (entry providers.Entry, fetched bool, err error) {
	if held, ok := v.get(key); ok && !terms.Refetch {
		return held.entry(key), false, nil
	}
	c := v.checkpoint.cache
	want, err := v.demandFor(ctx, key, terms)
	if err != nil {
		return entry, false, err
	}
	f, err := v.reuse(want, terms)
	if fetched = f == nil; fetched && err == nil {
		f, err = c.download(ctx, want)
	}
	if err == nil && terms.TextOnly && f.Masked[archive.Binary] > 0 {
		f, err = want.pinTextOf(ctx, f)
	}
	if err != nil {
		return entry, fetched, c.explain(err)
	}
	defer f.close()
	v.set(key, f.row, want.part)
	return f.entry(key), fetched && !f.stoodIn, nil
}

func (v *View) get(key providers.Key) (taken, bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	held, ok := v.taken[key]
	return held, ok
}

func (v *View) set(key providers.Key, r row, part *partition) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.taken[key] = taken{r, part}
}

func (v *View) pinOf(key providers.Key) string { return v.checkpoint.id + "/" + string(key) }

func (v *View) demandFor(ctx context.Context, key providers.Key, terms Terms) (*demand, error) {
	want, err := v.checkpoint.cache.demandFor(ctx, key)
	if err != nil {
		return nil, err
	}
	ownerKey := terms.Owner
	if want.owned {
		ownerKey = want.ref.Owner()
	}
	owner, hasOwner := v.get(ownerKey)
	want.ownerUnread = ownerKey != "" && (!hasOwner || owner.Failure != nil)
	// What can change without an owner is a query's list, or a record that is always fetched again.
	want.immutable = !terms.Refetch && want.ref.Query == ""
	want.owned, want.epoch, want.pin, want.settled = ownerKey != "", owner.Epoch, v.pinOf(key), terms.Settled
	want.textOnly, want.needsBinaries = terms.TextOnly, !terms.TextOnly
	if want.ref.Page == 0 {
		return want, nil
	}
	previous, ok := v.get(want.ref.AtPage(want.ref.Page - 1).Key())
	if !ok {
		return nil, fmt.Errorf("%s was asked for before the page that leads to it", key)
	}
	return want, want.follow(previous.row)
}

// reuse returns a held copy that meets the terms, pinned, or nil.
func (v *View) reuse(want *demand, terms Terms) (f *found, err error) {
	if terms.Refetch {
		return nil, nil
	}
	var pinned bool
	pick := func(tx *store.Tx) (r row, ok bool) {
		if r, ok = getRow(tx, pinTable, want.pin); ok && terms.Resume && v.accepts(want, terms, r, true) {
			pinned = true
			return r, true
		}
		r, ok = getRow(tx, entryTable, string(want.key))
		return r, ok && v.accepts(want, terms, r, false)
	}
	if f, err = want.part.find(want.key, pick); f == nil || pinned {
		return f, err
	}
	var kept bool
	err = want.part.Journal(func(tx *store.Tx) error {
		// Another process may have evicted the body since it was found.
		if kept = tx.HasBody(f.Digest); !kept {
			return nil
		}
		return putJSON(tx, pinTable, want.pin, f.row)
	})
	if err != nil || !kept {
		f.close()
		return nil, err
	}
	return f, want.part.noteUse(want.key, f.row, v.checkpoint.cache.options.Now())
}

func (v *View) accepts(want *demand, terms Terms, r row, pinned bool) bool {
	if r.Failure != nil || !want.continues(r) || !want.sameEpoch(r) || want.lacksBinaries(r) {
		return false
	}
	unchanging := r.Final || r.Settled && terms.Settled && terms.Resume
	return unchanging && (pinned || r.youngerThan(want.lifetime(), v.checkpoint.cache.options.Now()))
}

// CurrentEpoch asks the provider for a build's or job's epoch now, leaving the view as it is.
func (v *View) CurrentEpoch(ctx context.Context, key providers.Key) (string, error) {
	c := v.checkpoint.cache
	want, err := c.demandFor(ctx, key)
	if err != nil {
		return "", err
	}
	f, err := c.download(ctx, want)
	if err != nil {
		return "", c.explain(err)
	}
	defer f.close()
	_, err = f.result()
	return f.Epoch, err
}

// Drop takes a key out of the view.
func (v *View) Drop(key providers.Key) {
	v.mu.Lock()
	defer v.mu.Unlock()
	delete(v.taken, key)
}

// Open implements providers.Source.
func (v *View) Open(ctx context.Context, key providers.Key) (providers.Body, error) {
	held, ok := v.get(key)
	if err := ctx.Err(); err != nil {
		return nil, err
	} else if !ok {
		return nil, &providers.Error{
			Kind: providers.NotInSnapshot, Provider: providers.LocalProvider, Resource: providers.Resource{Key: key},
			Message: fmt.Sprintf("%s was not collected", key),
		}
	}
	f, err := held.part.findRow(key, held.row)
	if err != nil {
		return nil, v.checkpoint.cache.explain(err)
	}
	if f == nil {
		return nil, lost(key, store.ErrNoBody)
	}
	return f.result()
}

// List implements providers.Catalog.
func (v *View) List(_ context.Context, prefix providers.Key) iter.Seq2[providers.Entry, error] {
	return func(yield func(providers.Entry, error) bool) {
		v.mu.Lock()
		keys := slices.Sorted(maps.Keys(v.taken))
		v.mu.Unlock()
		for _, key := range keys {
			if held, ok := v.get(key); ok && key.Under(prefix) && !yield(held.entry(key), nil) {
				return
			}
		}
	}
}

// Masked counts, by rule, what the scrubber removed from the view's evidence.
func (v *View) Masked() scrub.Counts {
	v.mu.Lock()
	defer v.mu.Unlock()
	total := scrub.Counts{}
	for _, held := range v.taken {
		total = total.Plus(held.Masked)
	}
	return total
}
