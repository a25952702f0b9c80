package snapshot

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"iter"

	"go.etcd.io/bbolt"

	"github.com/hlx/hlx/internal/storage/store"
	"github.com/hlx/hlx/providers"
)

// held is an entry and, unless it is a failure, where its body lies.
type held struct {
	entry providers.Entry
	location
	// base is where the body's dictionary lies, if it has one.
	base location
}

func (s *Snapshot) find(key providers.Key) (item held, isHeld bool, err error) {
	err = s.index.view(func(tx *bbolt.Tx) (err error) {
		if row := tx.Bucket(keysBucket).Get([]byte(key)); row != nil {
			isHeld = true
			item, err = s.resolve(tx, key, row)
		}
		return err
	})
	if err != nil {
		return held{}, false, problemOfKey(key, err)
	}
	return item, isHeld, nil
}

// Entry returns what a key holds as it was written, a recorded failure included, and whether it is held at all.
func (s *Snapshot) Entry(key providers.Key) (entry providers.Entry, isHeld bool, err error) {
	item, isHeld, err := s.find(key)
	return item.entry, isHeld, err
}

// Open implements providers.Source. A key gives its evidence, its recorded failure or not_in_snapshot.
func (s *Snapshot) Open(ctx context.Context, key providers.Key) (providers.Body, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	found, isHeld, err := s.find(key)
	switch {
	case err != nil:
		return nil, reportDamage(ctx, key, err)
	case !isHeld:
		return nil, &providers.Error{
			Kind: providers.NotInSnapshot, Provider: providers.LocalProvider, Source: "snapshot",
			Resource: providers.Resource{Key: key}, Message: fmt.Sprintf("%s is not in this snapshot", key),
		}
	case found.entry.Failure != nil:
		failure := found.entry.Failure
		failure.Source, failure.Replayed, failure.RecordedAt = "snapshot", true, providers.Time{Time: found.entry.FetchedAt}
		return nil, failure
	}
	body := s.body(found)
	body.OnDamage = func(err error) error { return reportDamage(ctx, key, err) }
	return body, nil
}

// reportDamage also tells whoever watches the context, in case the reader makes nothing of the error.
func reportDamage(ctx context.Context, key providers.Key, err error) error {
	problem := problemOfKey(key, err)
	store.NoteDamage(ctx, providers.AsError(problem))
	return problem
}

func (s *Snapshot) body(item held) *store.Body {
	body := s.frames(item.entry, item.location)
	body.OnDamage = func(err error) error { return problemOfKey(item.entry.Key, err) }
	if base := item.record.Base; base != nil {
		body.Dictionary = s.dictionaries.of(*base, item.base.record, func() (*store.Body, error) { return s.frames(providers.Entry{}, item.base), nil })
	} else {
		body.KeptText = func(frame int) ([]byte, bool) { return s.dictionaries.kept(item.entry.Digest, frame) }
	}
	return body
}

func (s *Snapshot) frames(entry providers.Entry, at location) *store.Body {
	return store.NewBody(entry, at.record, io.NewSectionReader(s.packs[at.pack], at.offset, at.record.StoredSize()))
}

func (s *Snapshot) resolve(tx *bbolt.Tx, key providers.Key, row []byte) (held, error) {
	entry, err := decodeEntry(key, row)
	if err != nil || entry.Failure != nil {
		return held{entry: entry}, err
	}
	at, err := s.decodeLocation(tx.Bucket(bodiesBucket).Get(row[entryHeadBytes:]))
	entry.Size, entry.Lines = at.record.Size(), at.record.Lines()
	item := held{entry: entry, location: at}
	if err != nil || at.record.Base == nil {
		return item, err
	}
	if item.base, err = s.decodeLocation(tx.Bucket(bodiesBucket).Get(at.record.Base[:])); err == nil && (item.base.record.Base != nil || item.base.record.Frames() == 0) {
		err = fmt.Errorf("%w: its dictionary does not stand alone", store.ErrCorrupt)
	}
	return item, err
}

// List implements providers.Catalog.
func (s *Snapshot) List(ctx context.Context, prefix providers.Key) iter.Seq2[providers.Entry, error] {
	return func(yield func(providers.Entry, error) bool) {
		for item, err := range s.scan(prefix) {
			if err == nil {
				err = ctx.Err()
			}
			if !yield(item.entry, err) || err != nil {
				return
			}
		}
	}
}

// scan reads a batch per transaction, so that a caller's panic is never taken for damage.
func (s *Snapshot) scan(prefix providers.Key) iter.Seq2[held, error] {
	return func(yield func(held, error) bool) {
		for from := []byte(prefix); from != nil; {
			var batch []held
			err := s.index.view(func(tx *bbolt.Tx) (err error) {
				batch, from, err = s.readBatch(tx, prefix, from)
				return err
			})
			for _, item := range batch {
				if !yield(item, nil) {
					return
				}
			}
			if err != nil {
				yield(held{}, problemOf(IndexName, err))
				return
			}
		}
	}
}

// readBatch returns entries from a key on, and the key to go on from, which is nil at the end.
func (s *Snapshot) readBatch(tx *bbolt.Tx, prefix providers.Key, from []byte) (batch []held, next []byte, err error) {
	const batchSize = 256
	rows := tx.Bucket(keysBucket).Cursor()
	for name, row := rows.Seek(from); name != nil && bytes.HasPrefix(name, []byte(prefix)); name, row = rows.Next() {
		key := providers.Key(name)
		switch {
		case len(batch) == batchSize:
			return batch, bytes.Clone(name), nil
		case !key.Under(prefix):
			continue
		}
		item, err := s.resolve(tx, key, row)
		if err != nil {
			return batch, nil, problemOfKey(key, err)
		}
		batch = append(batch, item)
	}
	return batch, nil, nil
}
