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
			item, err = s.resolve(tx.Bucket(bodiesBucket).Cursor(), key, row, withBases)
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

// depth is how much is looked up for an entry. Only a body that is to be read needs its base.
type depth bool

const withBases, withoutBases depth = true, false

// resolve takes a cursor, since a listing would otherwise make one for every key.
func (s *Snapshot) resolve(bodies *bbolt.Cursor, key providers.Key, row []byte, want depth) (item held, err error) {
	item.entry, err = decodeEntry(key, row)
	if err != nil || item.entry.Failure != nil {
		return item, err
	}
	item.location, err = s.locationOf(bodies, row[entryHeadBytes:])
	item.entry.Size, item.entry.Lines = item.record.Size(), item.record.Lines()
	if err != nil || item.record.Base == nil || want == withoutBases {
		return item, err
	}
	item.base, err = s.locationOf(bodies, item.record.Base[:])
	if err == nil && (item.base.record.Base != nil || item.base.record.Frames() == 0) {
		err = fmt.Errorf("%w: its dictionary does not stand alone", store.ErrCorrupt)
	}
	return item, err
}

func (s *Snapshot) locationOf(bodies *bbolt.Cursor, digest []byte) (location, error) {
	found, row := bodies.Seek(digest)
	if !bytes.Equal(found, digest) {
		row = nil
	}
	return s.decodeLocation(row)
}

// List implements providers.Catalog.
func (s *Snapshot) List(ctx context.Context, prefix providers.Key) iter.Seq2[providers.Entry, error] {
	return func(yield func(providers.Entry, error) bool) {
		for item, err := range s.scan(prefix, withoutBases) {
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
func (s *Snapshot) scan(prefix providers.Key, want depth) iter.Seq2[held, error] {
	return func(yield func(held, error) bool) {
		var batch []held
		for from := []byte(prefix); from != nil; {
			batch = batch[:0]
			err := s.index.view(func(tx *bbolt.Tx) (err error) {
				batch, from, err = s.readBatch(tx, batch, prefix, from, want)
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

// readBatch appends entries from a key on, and returns the key to go on from, which is nil at the end.
func (s *Snapshot) readBatch(tx *bbolt.Tx, batch []held, prefix providers.Key, from []byte, want depth) (_ []held, next []byte, _ error) {
	const batchSize = 256
	rows, bodies := tx.Bucket(keysBucket).Cursor(), tx.Bucket(bodiesBucket).Cursor()
	for name, row := rows.Seek(from); name != nil && bytes.HasPrefix(name, []byte(prefix)); name, row = rows.Next() {
		key := providers.Key(name)
		switch {
		case len(batch) == batchSize:
			return batch, bytes.Clone(name), nil
		case !key.Under(prefix):
			continue
		}
		item, err := s.resolve(bodies, key, row, want)
		if err != nil {
			return batch, nil, problemOfKey(key, err)
		}
		batch = append(batch, item)
	}
	return batch, nil, nil
}
