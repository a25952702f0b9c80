package cache

import (
	"context"
	"errors"

	"github.com/hlx/hlx/internal/ci/shortfall"
	"github.com/hlx/hlx/internal/storage/store"
	"github.com/hlx/hlx/providers"
)

// isBetter reports whether a held row is better evidence than a new reply, which then must not take its place.
func (d *demand) isBetter(held, reply row) bool {
	switch {
	case held.Failure != nil:
		return false
	case d.epoch != "" && !d.sameEpoch(held):
		// The build has ended or been retried since.
		return false
	case reply.Failure != nil:
		return true
	case !d.neverShrinks:
		return false
	case d.ownerUnread:
		// The reply belongs to no known epoch.
		return held.Final
	case !d.sameEpoch(held):
		return false
	case held.Final || held.Settled:
		return shortfall.Shorter(reply.entry(d.key), held.entry(d.key))
	}
	return reply.Size == 0 && held.Size > 0
}

// isStillTrue reports whether a held row is known to show the resource as it is now, however old it is.
func (d *demand) isStillTrue(held row) bool {
	switch {
	case !d.continues(held), d.lacksBinaries(held):
		return false
	case !d.owned:
		return held.Final && d.immutable
	}
	return !d.ownerUnread && d.sameEpoch(held) && (held.Final || held.Settled && d.settled)
}

// standIn returns a held row that answers in place of a failure or a shorter reply, if there is one. The pin comes
// first, since it can outlast the entry.
func (d *demand) standIn(reply row) (held row, ok bool, err error) {
	err = d.part.View(func(tx *store.Tx) error {
		ok = false
		for _, candidate := range d.heldRows(tx) {
			longest := !ok || shortfall.Shorter(held.entry(d.key), candidate.entry(d.key))
			if longest && d.isBetter(candidate, reply) && d.isStillTrue(candidate) && tx.HasBody(candidate.Digest) {
				held, ok = candidate, true
			}
		}
		return nil
	})
	return held, ok, err
}

func (d *demand) heldRows(tx *store.Tx) (rows []row) {
	if d.pin != "" {
		if pinned, ok := getRow(tx, pinTable, d.pin); ok {
			rows = append(rows, pinned)
		}
	}
	if entry, ok := getRow(tx, entryTable, string(d.key)); ok {
		rows = append(rows, entry)
	}
	return rows
}

// keepsEntry reports whether the key's entry stays as it is, whatever the reply.
func (d *demand) keepsEntry(tx *store.Tx, reply row) bool {
	held, ok := getRow(tx, entryTable, string(d.key))
	return ok && d.isBetter(held, reply) && tx.HasBody(held.Digest)
}

// Doubt marks copies that proved unusable when they were read, such as the pages of a list that does not add up. They
// stay in the view, but no later collection reuses them.
func (v *View) Doubt(ctx context.Context, keys []providers.Key) error {
	unsettle := func(r *row) { r.Final, r.Settled = false, false }
	for _, key := range keys {
		want, err := v.checkpoint.cache.demandFor(ctx, key)
		if err != nil {
			return err
		}
		err = want.part.Journal(func(tx *store.Tx) error {
			return errors.Join(editRow(tx, pinTable, v.pinOf(key), unsettle), editRow(tx, entryTable, string(key), unsettle))
		})
		if err != nil {
			return v.checkpoint.cache.explain(err)
		}
	}
	return nil
}
