package search

import (
	"context"
	"fmt"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/hlx/hlx/internal/text/logtext"
	"github.com/hlx/hlx/providers"
)

// maxWorkers bounds memory, since each holds a few frames.
const maxWorkers = 16

func workers() int { return min(runtime.GOMAXPROCS(0), maxWorkers) }

// content is the bytes of a log, under one of the keys that have them.
type content struct {
	index       providers.Index
	key         providers.Key
	digest      string
	size, lines int64
	unfinished  bool

	// chosenFor is the first document of a build that met the filter. isRuledOut says that no piece needs scanning.
	chosenFor  *document
	isRuledOut bool
	// counts has the matching lines of each piece.
	counts  []int64
	failure atomic.Pointer[providers.Error]
	// shortfall is what the log under key lacks. neverWas means that its job uploaded none, so none is missing.
	shortfall *providers.Error
	neverWas  bool
}

func (c *content) matches() (total int64) {
	for _, count := range c.counts {
		total += count
	}
	return total
}

// open refuses other bytes than were listed, which a cache can hold by now.
func (c *content) open(ctx context.Context, source providers.Source) (providers.Body, error) {
	body, err := source.Open(ctx, c.key)
	if err == nil && body.Entry().Digest != c.digest {
		body.Close()
		return nil, &providers.Error{
			Kind: providers.InvalidResponse, Provider: providers.LocalProvider, Resource: providers.Resource{Key: c.key},
			Message: fmt.Sprintf("%s changed during the search; search again", c.key),
		}
	}
	return body, err
}

// absorb keeps a failure that concerns this content alone. Any other error is returned.
func (c *content) absorb(err error) error {
	if failure := providers.AsError(err); failure != nil {
		c.failure.CompareAndSwap(nil, failure)
		return nil
	}
	return err
}

type visitor = func(logtext.Hit) error

// task is work for any core.
type task func(context.Context, *logtext.Scanner) error

// inParallel runs what produce submits. Every task is run, if only to find its context cancelled and clean up.
func inParallel(ctx context.Context, pattern *logtext.Pattern, produce func(context.Context, func(task)) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	// The queue is deep enough that workers seldom wait for the producer to be scheduled.
	tasks := make(chan task, 64)
	var group errgroup.Group
	for range workers() {
		group.Go(func() error {
			s := logtext.NewScanner(pattern)
			for work := range tasks {
				if err := work(ctx, s); err != nil {
					cancel(err)
				}
			}
			return nil
		})
	}
	if err := produce(ctx, func(work task) { tasks <- work }); err != nil {
		cancel(err)
	}
	close(tasks)
	_ = group.Wait() // Errors are the context's cause.
	return context.Cause(ctx)
}

// examine opens the log, and notes what is wrong with it. The body is nil if there is none to scan.
func (c *content) examine(ctx context.Context, source providers.Source) (providers.Body, error) {
	body, err := c.open(ctx, source)
	if err != nil {
		c.neverWas = c.index.NeverWritten(ctx, err)
		return nil, c.absorb(err)
	}
	c.shortfall = body.Entry().Shortfall
	return body, nil
}

// count submits a task for each piece. scanned is told of the bytes of each.
func (c *content) count(
	ctx context.Context, source providers.Source, ruledOut logtext.RuledOut, submit func(task), scanned func(int64),
) error {
	body, err := c.examine(ctx, source)
	if body == nil {
		return err
	}
	pieces := piecesOf(body)
	var users atomic.Int64
	users.Store(int64(len(pieces)) + 1)
	release := func() {
		if users.Add(-1) == 0 {
			body.Close()
		}
	}
	defer release()
	c.counts = make([]int64, len(pieces))
	for i, piece := range pieces {
		if ruledOut(c.digest, piece.Offset, piece.Size) {
			scanned(piece.Size)
			release()
			continue
		}
		submit(func(ctx context.Context, s *logtext.Scanner) error {
			defer release()
			if err := ctx.Err(); err != nil {
				return err
			}
			var count int64
			err := s.Scan(ctx, textOf(body, piece, s.NeedsTimestamps()), func(logtext.Hit) error { count++; return nil })
			c.counts[i] = count
			scanned(piece.Size)
			return c.absorb(err)
		})
	}
	return nil
}

// walk visits the matching lines after the first few, reading only the pieces that have them.
func (c *content) walk(ctx context.Context, source providers.Source, s *logtext.Scanner, skip int64, timestamps bool, visit visitor) error {
	body, err := c.open(ctx, source)
	if err != nil {
		return err
	}
	defer body.Close()
	for i, piece := range piecesOf(body) {
		if c.counts[i] <= skip {
			skip -= c.counts[i]
			continue
		}
		if err := s.Scan(ctx, textOf(body, piece, timestamps || s.NeedsTimestamps()), skipping(&skip, visit)); err != nil {
			return err
		}
	}
	return nil
}

func skipping(skip *int64, visit visitor) visitor {
	return func(h logtext.Hit) error {
		if *skip > 0 {
			*skip--
			return nil
		}
		return visit(h)
	}
}
