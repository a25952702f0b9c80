package cache

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"

	"github.com/hlx/hlx/internal/storage/store"
	"github.com/hlx/hlx/providers"
)

// download fetches a resource and commits it. A failure that would recur is committed too, for replay, and comes
// back as a row. A held copy that is still true answers in place of a failure or a shorter reply. No lock is held
// while the provider is asked.
func (c *Cache) download(ctx context.Context, want *demand) (*found, error) {
	reply, staged, err := c.ask(ctx, want)
	if err != nil {
		return nil, err
	}
	if staged != nil {
		defer staged.Discard()
	}
	held, stoodIn, err := want.standIn(reply)
	switch {
	case err != nil:
		return nil, err
	case stoodIn:
		reply, staged = held, nil
	case reply.Failure != nil && !recurs(reply.Failure):
		return nil, reply.Failure
	}
	// A long download has not been idle meanwhile.
	reply.UsedAt = c.options.Now().UTC()
	f, err := want.commit(reply, staged)
	if err == nil {
		f.fetched, f.stoodIn = true, stoodIn
	}
	return f, err
}

// ask returns the provider's reply, as a staged body or as a row with its failure. An error is not the provider's.
func (c *Cache) ask(ctx context.Context, want *demand) (row, *store.Staged, error) {
	r := row{
		FetchedAt: c.options.Now().UTC(), Epoch: want.epoch, Final: want.epoch != "", Settled: want.settled,
		Follows: want.previous.FetchedAt,
	}
	received := r
	staged, err := c.receive(ctx, want, &received)
	if err == nil {
		return received, staged, nil
	}
	failure := providers.AsError(err)
	if failure == nil || ctx.Err() != nil {
		return r, nil, cmp.Or(ctx.Err(), err)
	}
	r.Failure = new(*failure)
	r.Failure.Message = want.scrubber.String(failure.Message)
	if failure.Provider == providers.LocalProvider {
		return r, nil, r.Failure
	}
	return r, nil, nil
}

func recurs(failure *providers.Error) bool {
	return failure.Kind == providers.NotFound || failure.Kind == providers.AccessDenied || failure.Kind == providers.InvalidResponse
}

// commit writes the body, the entry and the pin in one transaction. A failure is never pinned, since a resume asks again.
func (d *demand) commit(r row, staged *store.Staged) (*found, error) {
	encoded, err := json.Marshal(r)
	if err != nil {
		return nil, err
	}
	return d.part.store(d.key, r, staged, func(tx *store.Tx) (err error) {
		if !d.keepsEntry(tx, r) {
			err = errors.Join(tx.Put(entryTable, string(d.key), encoded), putJSON(tx, aboutTable, aboutKey, d.Partition))
		}
		if err == nil && d.pin != "" && r.Failure == nil {
			err = tx.Put(pinTable, d.pin, encoded)
		}
		return err
	})
}

// store writes a body with the rows that name it, and opens it before eviction can take it.
func (p *partition) store(key providers.Key, r row, staged *store.Staged, putRows func(*store.Tx) error) (f *found, err error) {
	err = p.Journal(func(tx *store.Tx) (err error) {
		f.close()
		if staged != nil {
			err = tx.PutBody(staged)
		}
		if err == nil {
			err = putRows(tx)
		}
		if err == nil {
			f, err = p.attach(tx, key, r)
		}
		return err
	})
	if err == nil && f == nil {
		err = lost(key, errors.New("it did not read back as it was written"))
	}
	if err != nil {
		f.close()
		return nil, err
	}
	p.cache.noteGrowth(f)
	return p.upToDate(key, f)
}
