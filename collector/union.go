package collector

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/hlx/hlx/providers"
)

// union is the evidence of several sources as one. It is read only once it is sorted.
type union []sourced

type sourced struct {
	*providers.Entry
	open opener
}

type opener func(context.Context, providers.Entry) (providers.Body, error)

func openerOf(source providers.Source) opener {
	return func(ctx context.Context, entry providers.Entry) (providers.Body, error) {
		return source.Open(ctx, entry.Key)
	}
}

// sorted keeps the first body for a key that two builds share.
func (u union) sorted() union {
	slices.SortStableFunc(u, func(a, b sourced) int { return cmp.Compare(a.Key, b.Key) })
	kept := u[:0]
	for _, next := range u {
		switch last := len(kept) - 1; {
		case last < 0 || kept[last].Key != next.Key:
			kept = append(kept, next)
		case kept[last].Failure != nil && next.Failure == nil:
			kept[last] = next
		}
	}
	return kept
}

func (u union) search(key providers.Key) (at int, isHeld bool) {
	return slices.BinarySearchFunc(u, key, func(held sourced, key providers.Key) int { return cmp.Compare(held.Key, key) })
}

// Open implements providers.Source.
func (u union) Open(ctx context.Context, key providers.Key) (providers.Body, error) {
	at, isHeld := u.search(key)
	if !isHeld {
		return nil, &providers.Error{
			Kind: providers.NotInSnapshot, Provider: providers.LocalProvider, Resource: providers.Resource{Key: key},
			Message: fmt.Sprintf("%s was not collected", key),
		}
	}
	return u[at].open(ctx, *u[at].Entry)
}

// List implements providers.Catalog.
func (u union) List(_ context.Context, prefix providers.Key) iter.Seq2[providers.Entry, error] {
	return func(yield func(providers.Entry, error) bool) {
		first, _ := u.search(prefix)
		for _, held := range u[first:] {
			if !strings.HasPrefix(string(held.Key), string(prefix)) || held.Key.Under(prefix) && !yield(*held.Entry, nil) {
				return
			}
		}
	}
}

// gather joins the members' evidence and the set's own document.
func (s *setRun) gather(ctx context.Context) (union, error) {
	own := s.checkpoint.NewView()
	if err := own.Put(ctx, s.setRef.Key(), s.document(), s.frozen.CapturedAt); err != nil {
		return nil, err
	}
	earlier, err := s.previous.entries(ctx)
	if err != nil {
		return nil, err
	}
	evidence := union{{&entriesIn(ctx, own)[0], openerOf(own)}}
	fromCache := func(ctx context.Context, entry providers.Entry) (providers.Body, error) {
		return s.cache.Reopen(ctx, s.partitions[entry.Key.Provider()], entry)
	}
	for _, share := range s.shares() {
		for i := range share.taken {
			evidence = append(evidence, sourced{&share.taken[i], fromCache})
		}
		for _, key := range share.kept {
			if at, isHeld := earlier.search(key); isHeld {
				evidence = append(evidence, earlier[at])
			}
		}
	}
	return evidence.sorted(), nil
}
