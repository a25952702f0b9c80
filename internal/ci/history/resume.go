package history

import (
	"context"
	"slices"

	"github.com/hlx/hlx/internal/storage/store"
)

// tableSources has a row for each source of runs that Resume was given. It lies beside the runs, so that it is lost
// with them.
const tableSources store.Table = "sources"

const sourceBegun, sourceDone = "begun", "done"

// Resume records a provider's runs from a series of sources, whose names stand for their content. record is given the
// first that this history has not taken whole, and records that one and all after it.
func (h *History) Resume(ctx context.Context, provider string, sources []string, record func(first int) error) error {
	b, err := h.backingOf(provider)
	if err != nil {
		return err
	}
	first := len(sources)
	err = b.update(ctx, func(t tables) error {
		at := slices.IndexFunc(sources, func(source string) bool { return string(t.Get(tableSources, source)) != sourceDone })
		if at < 0 {
			return nil
		}
		first = min(first, at)
		for _, source := range sources[at:] {
			if err := t.Put(tableSources, source, []byte(sourceBegun)); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil || first == len(sources) {
		return err
	}
	if err := record(first); err != nil {
		return err
	}
	return b.update(ctx, func(t tables) error {
		for _, source := range sources[first:] {
			// A history that was lost meanwhile lacks this row, and some of the runs.
			if t.Get(tableSources, source) == nil {
				continue
			}
			if err := t.Put(tableSources, source, []byte(sourceDone)); err != nil {
				return err
			}
		}
		return nil
	})
}
