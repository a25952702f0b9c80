package termindex

import (
	"cmp"
	"context"
	"io"
	"slices"

	"github.com/hlx/hlx/internal/text/scrub"
	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/snapshot"
)

const (
	// A smaller pack, or one with less text in its logs, is scanned in a few milliseconds and is not worth an index.
	minPackBytes, minTextBytes = 64 << 10, 4 << 20
	// maxPieceBytes bounds the text that is held. Only a line of megabytes makes a larger piece.
	maxPieceBytes = 4 << 20
)

// Text such as base64 has new terms without end, and its index would rival the pack. So the terms of a file, and the new
// ones of a piece, may only be so much of their text. Real logs stay well within it.
func fileAllowance(textBytes int64) int  { return 256<<10 + int(textBytes/64) }
func pieceAllowance(textBytes int64) int { return 32<<10 + int(textBytes/4) }

// Deriver implements snapshot.Deriver. It writes one file for each pack, of the logs in it.
type Deriver struct {
	Providers providers.Set

	// Only tests set these, in place of the constants.
	minBytes, maxSegmentBytes, groupBytes int64
}

// Derive keeps the files of the packs that the previous version shares, and indexes the other packs.
func (d Deriver) Derive(ctx context.Context, into *snapshot.Derivation) error {
	unindexed, err := d.keepEarlier(into)
	if err != nil {
		return err
	}
	if err := d.findLogs(into.Snapshot, unindexed); err != nil {
		return err
	}
	for number, pack := range into.Snapshot.Packs() {
		logs := unindexed[number]
		if sizeOf(logs) < cmp.Or(d.minBytes, minTextBytes) {
			continue
		}
		label := manifest.Derived{Kind: kind, Version: version, Input: pack.SHA256}
		if err := into.Add(label, func(out io.Writer) error { return d.write(ctx, out, into.Snapshot, alikeTogether(logs)) }); err != nil {
			return err
		}
	}
	return nil
}

// keepEarlier returns a place for each pack that may need a new file. Most of a daemon's versions have none, and are spared
// the listing of every key.
func (d Deriver) keepEarlier(into *snapshot.Derivation) (unindexed map[int][]snapshot.Placed, _ error) {
	var earlier []snapshot.DerivedFile
	var judged []manifest.File
	if into.Previous != nil {
		var isWhole bool
		earlier, isWhole = into.Previous.Derived(kind, version)
		if isWhole && len(earlier) > 0 {
			judged = into.Previous.Packs()
		}
	}
	unindexed = map[int][]snapshot.Placed{}
	for number, pack := range into.Snapshot.Packs() {
		at := slices.IndexFunc(earlier, func(file snapshot.DerivedFile) bool { return file.Input == pack.SHA256 })
		switch {
		case at >= 0:
			if err := into.Keep(earlier[at]); err != nil {
				return nil, err
			}
		case !slices.Contains(judged, pack) && pack.Bytes >= cmp.Or(d.minBytes, minPackBytes):
			unindexed[number] = nil
		}
	}
	return unindexed, nil
}

// findLogs fills in the logs of the packs that have a place in byPack.
func (d Deriver) findLogs(s *snapshot.Snapshot, byPack map[int][]snapshot.Placed) error {
	if len(byPack) == 0 {
		return nil
	}
	for body, err := range s.Bodies() {
		if err != nil {
			return err
		}
		if logs, isWanted := byPack[body.Pack]; isWanted && d.Providers.Resolve(body.Key).Class.Is(providers.RoleLog) {
			byPack[body.Pack] = append(logs, body)
		}
	}
	return nil
}

// alikeTogether puts each log beside those that it shares a dictionary with. They share most terms too, so lists are short.
func alikeTogether(logs []snapshot.Placed) []snapshot.Placed {
	slices.SortStableFunc(logs, func(a, b snapshot.Placed) int { return cmp.Compare(cmp.Or(a.Base, a.Digest), cmp.Or(b.Base, b.Digest)) })
	return logs
}

func sizeOf(logs []snapshot.Placed) (total int64) {
	for _, log := range logs {
		total += log.Size
	}
	return total
}

func (d Deriver) write(ctx context.Context, out io.Writer, source providers.Source, logs []snapshot.Placed) error {
	w, err := newWriter(out)
	if err != nil {
		return err
	}
	s, left := newSegment(), fileAllowance(sizeOf(logs))
	add := func(p piece, text []byte) (err error) {
		if s.isFull(cmp.Or(d.maxSegmentBytes, maxSegmentBytes)) {
			err = w.segment(s)
			s = newSegment()
		}
		p.group = s.groupFor(p.size, cmp.Or(d.groupBytes, groupBytes))
		brought, _ := s.add(p, text, min(left, pieceAllowance(p.size)))
		left -= brought
		return err
	}
	var texts textReader
	for _, log := range logs {
		// Damage is for validation to report. What it hides is left to be scanned.
		if err := providers.Optional(texts.each(ctx, source, log.Key, func(span) bool { return true }, add)); err != nil {
			return err
		}
	}
	if len(s.pieces) == 0 {
		return nil
	}
	return w.segment(s)
}

// textReader reads pieces whole, into one buffer.
type textReader struct{ text []byte }

// each visits those wanted pieces of a log that can be indexed.
func (r *textReader) each(
	ctx context.Context, source providers.Source, key providers.Key, isWanted func(span) bool, visit func(piece, []byte) error,
) error {
	body, err := source.Open(ctx, key)
	if err != nil {
		return err
	}
	defer body.Close()
	id, hasID := idOf(body.Entry().Digest)
	divisible, isDivisible := body.(providers.Divisible)
	if !hasID || !isDivisible {
		return nil
	}
	for _, part := range divisible.Pieces() {
		p := piece{body: id, span: span{part.Offset, part.Size}}
		if part.Size > maxPieceBytes || !isWanted(p.span) {
			continue
		}
		r.text = r.text[:0]
		if err := part.Scan(false, func(chunk []byte) error { r.text = append(r.text, chunk...); return ctx.Err() }); err != nil {
			return err
		}
		// A search reports UTF-16 as a gap, for which it has to meet it.
		if p.offset == 0 && scrub.IsUTF16(r.text) {
			continue
		}
		if err := visit(p, r.text); err != nil {
			return err
		}
	}
	return nil
}
