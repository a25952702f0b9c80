package providers

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
)

// MaxDocumentBytes bounds a JSON document, which is decoded whole. The largest real timelines are a few megabytes.
const MaxDocumentBytes = 256 << 20

// Decode opens a JSON resource and decodes it into a T.
func Decode[T any](ctx context.Context, source Source, ref Ref) (T, Entry, error) {
	var value T
	body, err := source.Open(ctx, ref.Key())
	if err != nil {
		return value, Entry{}, err
	}
	defer body.Close()
	value, err = DecodeBody[T](body, ref)
	return value, body.Entry(), err
}

// DecodeBody decodes an open JSON resource into a T.
func DecodeBody[T any](body Body, ref Ref) (T, error) {
	var value T
	size := body.Entry().Size
	if size > MaxDocumentBytes {
		return value, ref.Errorf(InvalidResponse, "%s is %d bytes, past the limit of %d", ref.Key(), size, MaxDocumentBytes)
	}
	data := make([]byte, size)
	if n, err := body.ReadAt(data, 0); n < len(data) {
		return value, fmt.Errorf("read %s: %w", ref.Key(), err)
	}
	if err := json.Unmarshal(data, &value); err != nil {
		return value, ref.Errorf(InvalidResponse, "%s is not the JSON that was expected: %v", ref.Key(), err)
	}
	return value, nil
}

// Read is Decode for a caller that needs only the value.
func Read[T any](ctx context.Context, source Source, ref Ref) (T, error) {
	value, _, err := Decode[T](ctx, source, ref)
	return value, err
}

// Pages decodes a list's pages, each only when it is wanted. An error ends the sequence.
func Pages[T any](ctx context.Context, source Source, list Ref) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for number := int64(0); ; number++ {
			page, entry, err := Decode[T](ctx, source, list.AtPage(number))
			if !yield(page, err) || err != nil || !entry.More {
				return
			}
		}
	}
}

// All gathers a sequence up to its end or its error.
func All[T any](rows iter.Seq2[T, error]) ([]T, error) {
	all := []T{}
	for row, err := range rows {
		if err != nil {
			return all, err
		}
		all = append(all, row)
	}
	return all, nil
}

// EachDocument visits the documents of a class that are listed below a prefix, and passes over recorded failures.
func EachDocument[T any](ctx context.Context, source Source, catalog Catalog, prefix Key, class *Class, visit func(T, Entry)) error {
	for entry, err := range catalog.List(ctx, prefix) {
		if err != nil {
			return err
		}
		if ref, other := class.Parse(entry.Key); other == nil && entry.Failure == nil {
			value, err := Read[T](ctx, source, ref)
			if err != nil {
				return err
			}
			visit(value, entry)
		}
	}
	return nil
}
