package checkout

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hlx/hlx/internal/gitops/evidence"
	"github.com/hlx/hlx/internal/gitops/secretmask"
)

const (
	// settleTime is the coarsest step of a file system's clock. A file that was read sooner than this after a write
	// may have been written again with the same time.
	settleTime = 2 * time.Second
	// maxReaders bounds the files that are in memory at once.
	maxReaders = 8
)

// entry is a line of the tree, with what tells whether it still holds. It does not change once its scan has ended.
type entry struct {
	evidence.File
	// info is nil for anything but a regular file that hlx or helm may read.
	info fs.FileInfo
	// settled says that the file is unchanged for as long as its info is.
	settled bool
	// original is the hash of the text before masking, on which renderings depend.
	original [sha256.Size]byte
	// facts is what the file says about the secrets of others, and hints what they said about its own.
	facts *secretmask.Facts
	hints secretmask.Hints
}

// scan is one state of the checkout.
type scan struct {
	number  int64
	ended   time.Time
	entries []*entry
	tree    evidence.Tree
	body    []byte
	secrets *secretmask.Index
	// state changes with any file, even where the tree does not: a secret's value, a packaged chart.
	state int64
}

func (c *scan) find(name string) *entry {
	i, found := slices.BinarySearchFunc(c.entries, name, func(e *entry, name string) int { return strings.Compare(e.Path, name) })
	if !found {
		return nil
	}
	return c.entries[i]
}

// scan returns a state of the checkout that is no older than the call. Callers that wait for one scan share the next.
func (s *Source) scan(ctx context.Context) (*scan, error) {
	begunBefore := s.scans.Load()
	select {
	case s.scanning <- struct{}{}:
		defer func() { <-s.scanning }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	previous := s.latest.Load()
	if previous == nil {
		previous = &scan{}
	}
	if previous.number > begunBefore {
		return previous, nil
	}
	next := &scan{number: s.scans.Add(1)}
	if err := s.fill(ctx, next, previous); err != nil {
		return nil, err
	}
	next.ended = time.Now()
	s.latest.Store(next)
	return next, nil
}

func (s *Source) fill(ctx context.Context, next, previous *scan) error {
	d, err := s.open()
	if err != nil {
		return err
	}
	defer d.Close()
	if next.entries, err = d.list(ctx, s.maxFiles); err != nil {
		return err
	}
	var changed, kept []*entry
	next.tree.Files = make([]evidence.File, len(next.entries))
	for i, listed := range next.entries {
		if next.tree.Files[i] = listed.File; listed.info == nil || listed.IsIgnored() {
			continue
		}
		if known := previous.find(listed.Path); known != nil && known.settled && sameState(known.info, listed.info) {
			*listed, kept = *known, append(kept, listed)
		} else {
			changed = append(changed, listed)
		}
	}
	if err := inParallel(ctx, changed, d.inspect); err != nil {
		return err
	}
	next.secrets = indexSecrets(next)
	// An edit to a template or a kustomization can change what is secret in a file that is itself unchanged.
	changed = append(changed, slices.DeleteFunc(kept, func(e *entry) bool { return e.hints.Equal(next.secrets.Hints(e.Path)) })...)
	err = inParallel(ctx, changed, func(e *entry) {
		e.hints = next.secrets.Hints(e.Path)
		s.read(d, e)
	})
	if err != nil {
		return err
	}
	if previous.body != nil && slices.EqualFunc(next.entries, previous.entries, sameContent) {
		next.tree, next.body, next.state = previous.tree, previous.body, previous.state
		return nil
	}
	next.state = next.number
	for i, listed := range next.entries {
		next.tree.Files[i] = listed.File
	}
	next.body, err = json.Marshal(next.tree)
	return err
}

func inParallel(ctx context.Context, entries []*entry, do func(*entry)) error {
	var readers sync.WaitGroup
	var taken atomic.Int64
	for range min(runtime.GOMAXPROCS(0), maxReaders, len(entries)) {
		readers.Go(func() {
			for i := taken.Add(1); i <= int64(len(entries)) && ctx.Err() == nil; i = taken.Add(1) {
				do(entries[i-1])
			}
		})
	}
	readers.Wait()
	return context.Cause(ctx)
}

func sameState(a, b fs.FileInfo) bool {
	return a.Size() == b.Size() && a.ModTime().Equal(b.ModTime()) && a.Mode() == b.Mode() && os.SameFile(a, b) && sameChangeTime(a, b)
}

func sameContent(a, b *entry) bool {
	switch {
	case a.File != b.File || a.original != b.original:
		return false
	case a.Withheld == "" || a.info == nil || b.info == nil:
		return true
	}
	return sameState(a.info, b.info)
}
