package snapshot

import (
	"encoding/binary"
	"io"
	"slices"

	"github.com/hlx/hlx/internal/storage/store"
	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
)

// A version keeps the sketches of its newest bases as a derived file, so that the next can compress against them without
// decoding any to choose. A row is a digest, a count of features, and the features.
const (
	sketchesKind, sketchesVersion = "sketches", "1"
	maxSketches                   = 2048
	maxSketchBytes                = len(store.Digest{}) + 1 + 4*sketchSize
)

type sketched struct {
	digest   store.Digest
	features []uint32
}

// recallBases offers the planner the previous version's bases that a key still names. One that has left gains no new
// dependants, so that it can go once its last has.
func (b *build) recallBases() {
	for _, known := range b.earlierSketches() {
		body := b.byDigest[known.digest]
		if body == nil || body.keys == 0 || !body.isEarlier || !canBeBase(body.at.record) {
			continue
		}
		at := body.at
		b.planner.addBase(base{sketched: known, record: at.record, open: func() (*store.Body, error) {
			return b.Previous.frames(providers.Entry{}, at), nil
		}, isEarlier: true})
	}
}

// earlierSketches computes them for a version that has none, as one of format 1.
func (b *build) earlierSketches() (sketches []sketched) {
	if files, _ := b.Previous.Derived(sketchesKind, sketchesVersion); len(files) > 0 {
		data, _ := io.ReadAll(io.NewSectionReader(files[0], 0, int64(maxSketches*maxSketchBytes)))
		return parseSketches(data)
	}
	for _, body := range slices.Backward(b.bodies) {
		if !body.isEarlier || !canBeBase(body.at.record) || len(sketches) == maxSketches {
			continue
		}
		if text, err := b.Previous.frames(providers.Entry{}, body.at).Text(0); err == nil {
			sketches = append(sketches, sketched{body.digest, sketch(text)})
		}
	}
	slices.Reverse(sketches)
	return sketches
}

func canBeBase(record store.Record) bool { return record.Base == nil && isAlikeSize(record) }

// parseSketches stops at a row that is malformed.
func parseSketches(data []byte) (sketches []sketched) {
	const headBytes = len(store.Digest{}) + 1
	for len(data) >= headBytes {
		row, count := sketched{digest: store.Digest(data)}, int(data[headBytes-1])
		if data = data[headBytes:]; count > sketchSize || len(data) < 4*count {
			break
		}
		for ; count > 0; count, data = count-1, data[4:] {
			row.features = append(row.features, binary.BigEndian.Uint32(data))
		}
		sketches = append(sketches, row)
	}
	return sketches
}

func (b *build) saveSketches(into *Derivation) error {
	var data []byte
	for _, base := range b.planner.bases[max(len(b.planner.bases)-maxSketches, 0):] {
		data = append(append(data, base.digest[:]...), byte(len(base.features)))
		for _, feature := range base.features {
			data = binary.BigEndian.AppendUint32(data, feature)
		}
	}
	if !b.Shared || len(data) == 0 {
		return nil
	}
	return into.Add(manifest.Derived{Kind: sketchesKind, Version: sketchesVersion}, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}
