package history

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"maps"
	"os"
	"slices"

	"github.com/hlx/hlx/internal/storage/store"
)

// backingOf returns the backing that keeps a provider's runs and notes.
func (h *History) backingOf(provider string) (backing, error) {
	if b := cmp.Or[backing](h.shared, h.byProvider[provider]); b != nil {
		return b, nil
	}
	return nil, fmt.Errorf("%.40q is not a provider, so it has no history", provider)
}

// backingsOf returns a provider's backing or, for no provider, all that hold anything. So a question about no run in
// particular looks up the credentials only of the providers that this machine uses.
func (h *History) backingsOf(provider string) []backing {
	if b, err := h.backingOf(provider); err == nil {
		return []backing{b}
	}
	return slices.DeleteFunc(h.backings(), func(b backing) bool { return provider != "" || b.(folderBacking).unused() })
}

func (h *History) backings() (all []backing) {
	for _, provider := range slices.Sorted(maps.Keys(h.byProvider)) {
		all = append(all, h.byProvider[provider])
	}
	return all
}

// unused is false where the folder cannot be read, so that using it gives the reason.
func (d *disk) unused() bool {
	entries, err := os.ReadDir(d.root())
	if d.dir == "" || err != nil && !os.IsNotExist(err) {
		return false
	}
	return !slices.ContainsFunc(entries, isHistory)
}

// notebooks returns where a note belongs: with its provider, or with the runs that have its signature, or else
// wherever one may come to be.
func (h *History) notebooks(ctx context.Context, signature, provider string) ([]backing, error) {
	used := h.backingsOf(provider)
	switch len(used) {
	case 0:
		return h.backings(), nil
	case 1:
		return used, nil
	}
	var having []backing
	for _, b := range used {
		seen := false
		_, err := b.view(ctx, func(t scanner) error {
			seen = hasSightings(t, current(t, signature))
			return nil
		})
		if err != nil {
			return nil, err
		}
		if seen {
			having = append(having, b)
		}
	}
	if having == nil {
		return used, nil
	}
	return having, nil
}

// scanner is the part of a transaction that a search needs.
type scanner interface {
	Scan(table store.Table, prefix string) iter.Seq2[string, []byte]
}

// viewAll reads several backings as one, along with what is already open.
func viewAll(ctx context.Context, backings []backing, open scanner, read func(scanner)) ([]string, error) {
	if len(backings) == 0 {
		read(open)
		return nil, nil
	}
	var inner []string
	warnings, err := backings[0].view(ctx, func(t scanner) (err error) {
		inner, err = viewAll(ctx, backings[1:], union{open, t}, read)
		return err
	})
	return append(warnings, inner...), err
}

// union yields the rows of both in key order, and a key that both have once.
type union struct{ left, right scanner }

func (u union) Scan(table store.Table, prefix string) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		next, stop := iter.Pull2(u.left.Scan(table, prefix))
		defer stop()
		waiting, value, more := next()
		for key, data := range u.right.Scan(table, prefix) {
			for ; more && waiting <= key; waiting, value, more = next() {
				if waiting != key && !yield(waiting, value) {
					return
				}
			}
			if !yield(key, data) {
				return
			}
		}
		for more && yield(waiting, value) {
			waiting, value, more = next()
		}
	}
}
