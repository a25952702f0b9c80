package cache

import (
	"context"
	"errors"
	"io"
	"maps"

	"github.com/hlx/hlx/internal/storage/archive"
	"github.com/hlx/hlx/internal/storage/store"
	"github.com/hlx/hlx/internal/text/scrub"
	"github.com/hlx/hlx/providers"
)

// isOutdated reports whether a body was scrubbed by earlier rules, which let more through.
func (r row) isOutdated() bool { return r.Failure == nil && r.ScrubVersion < scrub.Version }

// upToDate stands between every held body and its reader.
func (p *partition) upToDate(key providers.Key, f *found) (*found, error) {
	if f == nil || !f.isOutdated() {
		return f, nil
	}
	return p.rescrub(key, f)
}

// rescrub replaces a held copy by one that today's rules have scrubbed, in the entry and in every checkpoint. The
// provider may no longer have it, so it is never merely dropped. The old body goes with the next sweep.
func (p *partition) rescrub(key providers.Key, old *found) (*found, error) {
	// The work is a migration, which the caller that happens to meet it should not cancel.
	staged, counts, err := p.restage(context.Background(), old, false)
	if err != nil {
		return nil, err
	}
	defer staged.Discard()
	checkpoints := p.cache.checkpointIDs()
	return p.store(key, old.withBody(staged, counts), staged, func(tx *store.Tx) error {
		replace := func(r *row) {
			if r.Digest == old.Digest && r.isOutdated() {
				*r = r.withBody(staged, counts)
			}
		}
		err := editRow(tx, entryTable, string(key), replace)
		for id := range checkpoints {
			err = errors.Join(err, editRow(tx, pinTable, id+"/"+string(key), replace))
		}
		return err
	})
}

// pinTextOf pins a download without its binaries. The entry keeps them, for whoever asked for them.
func (d *demand) pinTextOf(ctx context.Context, whole *found) (*found, error) {
	staged, counts, err := d.part.restage(ctx, whole, true)
	if err != nil {
		return nil, archive.Blame(d.ref, err)
	}
	defer staged.Discard()
	r := whole.withBody(staged, counts)
	return d.part.store(d.key, r, staged, func(tx *store.Tx) error { return putJSON(tx, pinTable, d.pin, r) })
}

// restage scrubs a held body again, and closes it.
func (p *partition) restage(ctx context.Context, held *found, textOnly bool) (*store.Staged, scrub.Counts, error) {
	defer held.close()
	content := &providers.Response{Body: io.NopCloser(providers.NewReader(held.body)), Opaque: held.Opaque}
	return p.stage(ctx, p.currentScrubber(), content, textOnly)
}

// withBody returns the row with a body that was scrubbed from its own.
func (r row) withBody(staged *store.Staged, counts scrub.Counts) row {
	r.Masked = maps.Clone(r.Masked)
	// Binaries are counted anew by each scrubbing, where secrets add up.
	delete(r.Masked, archive.Binary)
	r.Masked = r.Masked.Plus(counts)
	r.Digest, r.Size, r.Lines, r.ScrubVersion = staged.Digest.String(), staged.Record.Size(), staged.Record.Lines(), scrub.Version
	return r
}
