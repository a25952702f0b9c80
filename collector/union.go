package collector

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/snapshot"
)

// union is the evidence of several sources as one.
type union map[providers.Key]sourced

type sourced struct {
	entry  providers.Entry
	source providers.Source
}

// add keeps the first body for a key that two builds share.
func (u union) add(source providers.Source, entry providers.Entry) {
	if known, ok := u[entry.Key]; !ok || known.entry.Failure != nil && entry.Failure == nil {
		u[entry.Key] = sourced{entry, source}
	}
}

func (u union) addAll(ctx context.Context, evidence snapshot.Evidence) error {
	for entry, err := range evidence.List(ctx, "") {
		if err != nil {
			return err
		}
		u.add(evidence, entry)
	}
	return nil
}

// Open implements providers.Source.
func (u union) Open(ctx context.Context, key providers.Key) (providers.Body, error) {
	held, ok := u[key]
	if !ok {
		return nil, &providers.Error{
			Kind: providers.NotInSnapshot, Provider: providers.LocalProvider, Resource: providers.Resource{Key: key},
			Message: fmt.Sprintf("%s was not collected", key),
		}
	}
	return held.source.Open(ctx, key)
}

// List implements providers.Catalog.
func (u union) List(_ context.Context, prefix providers.Key) iter.Seq2[providers.Entry, error] {
	return func(yield func(providers.Entry, error) bool) {
		for _, key := range slices.Sorted(maps.Keys(u)) {
			if key.Under(prefix) && !yield(u[key].entry, nil) {
				return
			}
		}
	}
}

// gather joins the members' evidence and the set's own document.
func (s *setRun) gather(ctx context.Context) (union, error) {
	evidence, own := union{}, s.checkpoint.NewView()
	if err := own.Put(ctx, s.setRef.Key(), s.document(), s.frozen.CapturedAt); err != nil {
		return evidence, err
	}
	err := evidence.addAll(ctx, own)
	for _, m := range s.members {
		if m.fetcher != nil && err == nil {
			m.fetcher.verify(ctx)
			err = evidence.addAll(ctx, m.fetcher.view)
		}
		for _, entry := range m.copiedEntries() {
			evidence.add(s.previous.snapshot, entry)
		}
	}
	return evidence, err
}
