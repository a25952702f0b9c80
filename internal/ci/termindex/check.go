package termindex

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/snapshot"
)

var errUntrue = errors.New("it is not what its evidence gives")

// Check indexes again the pieces that each file lists, and demands that it has all their terms. A file that a daemon has kept also lists
// bodies that have left the snapshot. No search asks about those, so they are passed over.
func (Deriver) Check(ctx context.Context, s *snapshot.Snapshot) error {
	files, _ := s.Derived(kind, version)
	if len(files) == 0 {
		return nil
	}
	c := checker{source: s, keys: map[bodyID]providers.Key{}}
	for body, err := range s.Bodies() {
		if err != nil {
			return err
		}
		id, _ := idOf(body.Digest)
		c.keys[id] = body.Key
	}
	for _, file := range files {
		r := newReader(ctx, file, file.Bytes)
		if err := r.eachSegment(func(pieces []piece) error { return c.segment(ctx, r, pieces) }); err != nil {
			return fmt.Errorf("the search index %.12s: %w", file.SHA256, err)
		}
	}
	return nil
}

type checker struct {
	source providers.Source
	keys   map[bodyID]providers.Key
	texts  textReader
}

func (c *checker) segment(ctx context.Context, r *reader, pieces []piece) error {
	made := newSegment()
	for len(made.pieces) < len(pieces) {
		if err := c.addBody(ctx, made, pieces); err != nil {
			return err
		}
	}
	listed := make([]bool, len(pieces))
	if err := r.eachBlock(func(terms []byte) error { return takeTerms(made, r, terms, listed) }); err != nil {
		return err
	}
	if len(made.entries) > 0 {
		return errUntrue
	}
	return nil
}

// addBody adds the next of the listed pieces to a segment, and those of the same body that follow it.
func (c *checker) addBody(ctx context.Context, made *segment, listed []piece) error {
	before := len(made.pieces)
	first := listed[before]
	if c.keys[first.body] == "" {
		made.pieces = append(made.pieces, first)
		return nil
	}
	isNext := func(s span) bool {
		rest := listed[len(made.pieces):]
		return len(rest) > 0 && rest[0].body == first.body && rest[0].span == s
	}
	err := c.texts.each(ctx, c.source, c.keys[first.body], isNext, func(_ piece, text []byte) error {
		// No segment that hlx wrote goes on past these bounds.
		if made.isFull(maxSegmentBytes) {
			return errUntrue
		}
		if _, isAdded := made.add(listed[len(made.pieces)], text, maxSegmentBytes); !isAdded {
			return errUntrue
		}
		return nil
	})
	if err == nil && len(made.pieces) == before {
		return errUntrue
	}
	return err
}

// takeTerms removes the terms of a block from a segment, if their lists have every group that it has.
func takeTerms(made *segment, r *reader, terms []byte, listed []bool) error {
	var before []byte
	for i, term := range bytes.Split(terms[1:len(terms)-1], lineFeed) {
		clear(listed)
		if r.mark(listed, i) != nil || bytes.Compare(before, term) >= 0 {
			return errMalformed
		}
		if e := made.entries[string(term)]; e != nil && slices.ContainsFunc(e.groups, func(group uint16) bool { return !listed[group] }) {
			return errUntrue
		}
		delete(made.entries, string(term))
		before = term
	}
	return nil
}
