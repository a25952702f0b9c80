package cache

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/hlx/hlx/internal/storage/store"
	"github.com/hlx/hlx/providers"
)

// Put adds a document that the collection made itself. It is only pinned, so no tool is ever served it from the cache.
func (v *View) Put(ctx context.Context, key providers.Key, data []byte, madeAt time.Time) error {
	c := v.checkpoint.cache
	who, err := c.callerOf(ctx, key.Provider())
	if err != nil {
		return err
	}
	staged, err := who.part.Stage(c.scratchDir, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
	if err != nil {
		return c.explain(err)
	}
	defer staged.Discard()
	r := row{FetchedAt: madeAt, Final: true}.withBody(staged, nil)
	if err := who.part.Journal(func(tx *store.Tx) error {
		return errors.Join(tx.PutBody(staged), putJSON(tx, pinTable, v.pinOf(key), r))
	}); err != nil {
		return c.explain(err)
	}
	v.set(key, r, who.part)
	return nil
}

// Recall returns a document that an earlier run of the collection Put, or nil.
func (v *View) Recall(ctx context.Context, key providers.Key) ([]byte, error) {
	c := v.checkpoint.cache
	who, err := c.callerOf(ctx, key.Provider())
	if err != nil {
		return nil, err
	}
	f, err := who.part.findPin(key, v.pinOf(key))
	if f == nil || f.body == nil {
		return nil, c.explain(err)
	}
	defer f.close()
	return io.ReadAll(providers.NewReader(f.body))
}

// Remember returns a function that puts back, in the view and the checkpoint, the body that is now pinned for a key.
// It returns nil if none can be found.
func (v *View) Remember(ctx context.Context, key providers.Key) (restore func() error) {
	want, err := v.checkpoint.cache.demandFor(ctx, key)
	if err != nil {
		return nil
	}
	f, _ := want.part.findPin(key, v.pinOf(key))
	if f.close(); f == nil || f.Failure != nil {
		return nil
	}
	return func() error {
		err := want.part.Journal(func(tx *store.Tx) error { return putJSON(tx, pinTable, v.pinOf(key), f.row) })
		if err == nil {
			v.set(key, f.row, want.part)
		}
		return err
	}
}
