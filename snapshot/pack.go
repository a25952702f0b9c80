package snapshot

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/hlx/hlx/manifest"
)

// writePack writes some bodies to evidence.pack, which will be the pack with a number, and notes where each lies. One
// goroutine plans the bodies and another writes them, while those in between are being compressed.
func (b *build) writePack(ctx context.Context, bodies []*distinctBody, number int) (manifest.File, error) {
	file, err := os.Create(pathIn(b.dir, PackName))
	if err != nil {
		return manifest.File{}, err
	}
	hash := sha256.New()
	p := &packer{out: bufio.NewWriterSize(io.MultiWriter(file, hash), 256<<10), next: location{pack: number}}
	group, ctx := errgroup.WithContext(ctx)
	queue := make(chan *planned, 2*min(runtime.GOMAXPROCS(0), 4))
	group.Go(func() error { return b.planAll(ctx, bodies, queue) })
	group.Go(func() error { return p.writeAll(queue) })
	if err = group.Wait(); err == nil {
		err = file.Sync()
	}
	for abandoned := range queue {
		abandoned.close()
	}
	return manifest.File{Name: PackName, Bytes: p.next.offset, SHA256: hex.EncodeToString(hash.Sum(nil))}, errors.Join(err, file.Close())
}

func (b *build) planAll(ctx context.Context, bodies []*distinctBody, queue chan<- *planned) error {
	defer close(queue)
	for _, body := range bodies {
		plan, err := b.plan(ctx, body)
		if err != nil {
			return err
		}
		select {
		case queue <- plan:
		case <-ctx.Done():
			plan.close()
			return ctx.Err()
		}
	}
	return nil
}

func (b *build) plan(ctx context.Context, body *distinctBody) (*planned, error) {
	if body.isEarlier {
		return planMove(b.Previous, body), nil
	}
	return b.planner.plan(ctx, body)
}

type packer struct {
	out  *bufio.Writer
	next location
}

// writeAll leaves it to validation to compare the bytes with the digests that were listed.
func (p *packer) writeAll(queue <-chan *planned) error {
	n, _ := p.out.WriteString(packMagic)
	p.next.offset = int64(n)
	for plan := range queue {
		record, err := plan.writeTo(p.out)
		if plan.close(); err != nil {
			return err
		}
		plan.body.at = location{p.next.pack, p.next.offset, record}
		p.next.offset += record.StoredSize()
	}
	return p.out.Flush()
}
