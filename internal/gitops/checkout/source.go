// Package checkout reads a GitOps repository on this machine, and renders its charts and kustomizations. Nothing
// outside the repository is read, and no value of a Secret leaves the package.
package checkout

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/hlx/hlx/internal/gitops/evidence"
	"github.com/hlx/hlx/internal/storage/store"
	"github.com/hlx/hlx/internal/text/scrub"
	"github.com/hlx/hlx/providers"
)

// Source is one checkout. It is safe for concurrent use.
type Source struct {
	dir      string
	scrubber *scrub.Scrubber
	maxFiles int

	// scanning is held by the one scan that may run, and latest is the last that ended.
	scanning   chan struct{}
	scans      atomic.Int64
	latest     atomic.Pointer[scan]
	renderings renderings
}

// New reads nothing yet.
func New(dir string, scrubber *scrub.Scrubber) *Source {
	if scrubber == nil {
		scrubber = scrub.New(scrub.Options{})
	}
	return &Source{dir: dir, scrubber: scrubber, maxFiles: MaxFiles, scanning: make(chan struct{}, 1)}
}

// Dir is the checkout's folder.
func (s *Source) Dir() string { return s.dir }

// Fetch yields the tree, a file or a rendering.
func (s *Source) Fetch(ctx context.Context, ref providers.Ref) (providers.Body, error) {
	data, err := s.fetch(ctx, ref)
	if err != nil {
		return nil, err
	}
	return store.InMemory(ref.Key(), data, time.Now()), nil
}

func (s *Source) fetch(ctx context.Context, ref providers.Ref) ([]byte, error) {
	switch ref.Class {
	case evidence.ClassTree:
		current, err := s.scan(ctx)
		if err != nil {
			return nil, err
		}
		return current.body, nil
	case evidence.ClassFile:
		return s.file(ctx, ref)
	case evidence.ClassChart:
		return s.rendering(ctx, ref, planChart)
	case evidence.ClassKustomization:
		return s.rendering(ctx, ref, planKustomization)
	}
	return nil, fmt.Errorf("%.200q is not a resource of a checkout", ref.Key())
}
