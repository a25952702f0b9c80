package snapshot

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/hlx/hlx/internal/storage/store"
	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
)

// packer writes each distinct body once, in the order of the first key that names it, and gathers the index's rows.
// One goroutine plans the bodies and another writes them, while those in between are being compressed.
type packer struct {
	planner
	sizes    map[store.Digest]int64
	keys     []row
	id       identity
	contents manifest.Contents

	out    *bufio.Writer
	offset int64
	bodies []row
}

func writeEvidence(ctx context.Context, dir string, evidence Evidence) (manifest.Contents, error) {
	file, err := os.Create(filepath.Join(dir, PackName))
	if err != nil {
		return manifest.Contents{}, err
	}
	p := &packer{
		planner: planner{source: evidence, dictionaries: newDictionaries()},
		out:     bufio.NewWriterSize(file, 256<<10), sizes: map[store.Digest]int64{}, id: newIdentity(),
	}
	if err = p.addAll(ctx, evidence); err == nil {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close()); err != nil {
		return p.contents, err
	}
	p.contents.ID, p.contents.FormatVersion = p.id.String(), FormatVersion
	if err := p.writeIndex(filepath.Join(dir, IndexName)); err != nil {
		return p.contents, err
	}
	if p.contents.Pack, err = describeFile(dir, PackName); err != nil {
		return p.contents, err
	}
	p.contents.Index, err = describeFile(dir, IndexName)
	return p.contents, err
}

func describeFile(dir, name string) (manifest.File, error) {
	file, err := os.Open(filepath.Join(dir, name))
	if err != nil {
		return manifest.File{}, err
	}
	defer file.Close()
	return describe(name, file)
}

func (p *packer) addAll(ctx context.Context, catalog providers.Catalog) error {
	n, _ := p.out.WriteString(packMagic)
	p.offset = int64(n)
	group, ctx := errgroup.WithContext(ctx)
	queue := make(chan *planned, 2*min(runtime.GOMAXPROCS(0), 4))
	group.Go(func() error {
		defer close(queue)
		for entry, err := range catalog.List(ctx, "") {
			if err == nil {
				err = p.add(ctx, entry, queue)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	group.Go(func() error {
		for body := range queue {
			if err := p.write(body); err != nil {
				return err
			}
		}
		return p.out.Flush()
	})
	err := group.Wait()
	for abandoned := range queue {
		abandoned.close()
	}
	return err
}

func (p *packer) add(ctx context.Context, entry providers.Entry, queue chan<- *planned) error {
	if len(p.keys) > 0 && string(p.keys[len(p.keys)-1].key) >= string(entry.Key) {
		return fmt.Errorf("the evidence lists %s out of order", entry.Key)
	}
	value, err := encodeEntry(entry)
	if err != nil {
		return err
	}
	p.keys = append(p.keys, row{[]byte(entry.Key), value})
	p.id.add(entry)
	p.contents.Keys++
	if entry.Failure != nil {
		p.contents.RecordedFailures++
		return nil //nolint:nilerr // a recorded failure is evidence
	}
	digest := store.Digest(value[entryHeadBytes:])
	if _, packed := p.sizes[digest]; !packed {
		body, err := p.plan(ctx, entry.Key, digest)
		if err != nil {
			return err
		}
		p.sizes[digest] = body.source.Entry().Size
		select {
		case queue <- body:
		case <-ctx.Done():
			body.close()
			return ctx.Err()
		}
	}
	p.contents.RawBytes += p.sizes[digest]
	return nil
}

// write leaves it to validation to compare the bytes with the digest that was listed.
func (p *packer) write(body *planned) error {
	defer body.close()
	record, err := body.writeTo(p.out)
	// A slice of the body's own digest would keep all its frames in memory.
	digest := body.digest
	p.bodies = append(p.bodies, row{digest[:], location{p.offset, record}.encode()})
	p.offset += record.StoredSize()
	return err
}
