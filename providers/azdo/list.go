package azdo

import (
	"context"
	"iter"

	"github.com/hlx/hlx/providers"
)

// readPage takes the rows from the wrapper around every list, whose count is only the size of that page.
func readPage[T any](ctx context.Context, source providers.Source, ref providers.Ref) ([]T, providers.Entry, error) {
	page, entry, err := providers.Decode[struct{ Value []T }](ctx, source, ref)
	if err == nil && page.Value == nil {
		err = ref.Errorf(providers.InvalidResponse, "%s is not a list: it has no value array", ref.Key())
	}
	if err != nil {
		return nil, entry, err
	}
	return page.Value, entry, nil
}

func wholeList[T any](ctx context.Context, source providers.Source, ref providers.Ref) ([]T, error) {
	rows, _, err := readPage[T](ctx, source, ref)
	return rows, err
}

// pagedRows opens each page only when its rows are wanted. A list that grows while it is paged repeats rows on the
// next page, so ids of the page before are skipped. An error ends the sequence.
func pagedRows[T any, ID comparable](ctx context.Context, source providers.Source, list providers.Ref, idOf func(T) ID) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var before map[ID]bool
		for page := int64(0); ; page++ {
			rows, entry, err := readPage[T](ctx, source, list.AtPage(page))
			if err != nil {
				var none T
				yield(none, err)
				return
			}
			seen := make(map[ID]bool, len(rows))
			for _, row := range rows {
				// Rows without an id cannot be told to be repeats.
				seen[idOf(row)] = idOf(row) != *new(ID)
				if !before[idOf(row)] && !yield(row, nil) {
					return
				}
			}
			if !entry.More {
				return
			}
			before = seen
		}
	}
}
