package snapshot

import (
	"bytes"
	"context"
	"io"
	"sync"

	"github.com/hlx/hlx/internal/storage/store"
	"github.com/hlx/hlx/providers"
)

// A body is compressed against another only between these sizes. Setting up a dictionary costs more than a smaller
// one saves, and a larger one is mostly like its own earlier lines.
const (
	minAlikeBytes = 256
	maxAlikeBytes = 16 << 20
)

// planner gives each body, as its dictionary, the most similar earlier body that has none itself.
type planner struct {
	source       providers.Source
	likeness     likeness
	bases        []base
	dictionaries dictionaries
}

func isAlikeSize(record store.Record) bool {
	return record.Size() >= minAlikeBytes && record.Size() <= maxAlikeBytes && record.IsCompressed()
}

// base is a body that stands alone.
type base struct {
	sketched
	record store.Record
	open   func() (*store.Body, error)
	// isEarlier says that it lies in the previous version, and may have been damaged there.
	isEarlier bool
}

func (p *planner) addBase(b base) {
	p.likeness.add(len(p.bases), b.features)
	p.bases = append(p.bases, b)
	if stale := len(p.bases) - 1 - maxSketches; stale >= 0 {
		p.bases[stale].features = nil
	}
}

// planned is a body on its way into the pack.
type planned struct {
	body    *distinctBody
	source  providers.Body
	writeTo func(io.Writer) (store.Record, error)
	work    sync.WaitGroup
}

func (p *planned) close() {
	p.work.Wait()
	p.source.Close()
}

// plan opens a body, and starts to compress it if it resembles an earlier one.
func (p *planner) plan(ctx context.Context, body *distinctBody) (*planned, error) {
	source, err := p.open(ctx, body.key)
	if err != nil {
		return nil, err
	}
	plan := &planned{body: body, source: source, writeTo: func(w io.Writer) (store.Record, error) { return writeAlone(w, source) }}
	framed, ok := source.(*store.Body)
	if !ok || !isAlikeSize(framed.Record()) {
		return plan, nil
	}
	text, err := framed.Text(0)
	if err != nil {
		plan.close()
		return nil, err
	}
	features := sketch(text)
	if i, found := p.likeness.closest(features); found && p.isReadable(p.bases[i], framed.Record().Frames()) {
		p.compressAgainst(plan, framed, p.bases[i])
		return plan, nil
	}
	p.addBase(base{sketched: sketched{body.digest, features}, record: framed.Record(), open: func() (*store.Body, error) {
		source, err := p.open(ctx, body.key)
		framed, _ := source.(*store.Body)
		return framed, err
	}})
	return plan, nil
}

// isReadable keeps damage in an older pack from spreading to the new one.
func (p *planner) isReadable(b base, frames int) bool {
	dictionary := p.dictionaries.of(b.digest, b.record, b.open)
	for frame := 0; b.isEarlier && frame < frames; frame++ {
		if _, err := dictionary(frame); err != nil {
			return false
		}
	}
	return true
}

func (p *planner) compressAgainst(plan *planned, framed *store.Body, like base) {
	dictionary := p.dictionaries.of(like.digest, like.record, like.open)
	// The record keeps this, and must not keep all of like with it.
	digest := like.digest
	var frames bytes.Buffer
	var record store.Record
	var err error
	plan.work.Go(func() { record, err = framed.Recode(&frames, &digest, dictionary) })
	plan.writeTo = func(w io.Writer) (store.Record, error) {
		if plan.work.Wait(); err == nil {
			_, err = frames.WriteTo(w)
		}
		return record, err
	}
}

// open puts a body that is not in frames into them, if it is of a size to have or be a dictionary.
func (p *planner) open(ctx context.Context, key providers.Key) (providers.Body, error) {
	source, err := p.source.Open(ctx, key)
	if _, framed := source.(*store.Body); err != nil || framed || source.Entry().Size > maxAlikeBytes {
		return source, err
	}
	defer source.Close()
	var frames bytes.Buffer
	record, err := writeAlone(&frames, source)
	if err != nil {
		return nil, err
	}
	return store.NewBody(source.Entry(), record, bytes.NewReader(frames.Bytes())), nil
}

// writeAlone copies frames that already stand alone without decoding them.
func writeAlone(w io.Writer, body providers.Body) (store.Record, error) {
	if framed, ok := body.(*store.Body); ok {
		return framed.Recode(w, nil, nil)
	}
	frames := store.NewWriter(w)
	if _, err := io.Copy(frames, providers.NewReader(body)); err != nil {
		return store.Record{}, err
	}
	record, _, err := frames.Finish()
	return record, err
}
