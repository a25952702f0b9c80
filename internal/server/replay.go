package server

import (
	"context"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/hlx/hlx/internal/app/offline/anyformat"
	"github.com/hlx/hlx/snapshot"
)

const (
	// followInterval lets an idle server give up an old version, which a daemon cannot remove while it is open.
	followInterval = 2 * time.Second
	retryInterval  = 30 * time.Second
)

// replayEvidence is one snapshot, or whichever a latest file names. A request keeps the one that it began with.
type replayEvidence struct {
	options Options
	// series is the folder of the latest file, or empty for a snapshot that is not followed.
	series    string
	stop      context.CancelFunc
	following sync.WaitGroup

	// opening guards the fields below it, and is held while a version is checked.
	opening      sync.Mutex
	name, broken string
	retryAt      time.Time

	mu sync.Mutex
	// current is nil once closed.
	current *shared
}

func openReplay(options Options) (backend, error) {
	r := &replayEvidence{options: options}
	path := options.Settings.Snapshot
	if r.series, r.name = seriesOf(path); r.series != "" {
		path = filepath.Join(r.series, r.name)
	}
	var err error
	if r.current, err = r.open(path); err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	if r.stop = stop; r.series != "" {
		r.following.Go(func() { r.follow(ctx) })
	}
	return r, nil
}

// seriesOf returns the folder and content of the latest file that a path is or holds, if there is one.
func seriesOf(path string) (dir, name string) {
	dir, _ = filepath.EvalSymlinks(path)
	if info, err := os.Stat(dir); err != nil {
		return "", ""
	} else if !info.IsDir() && info.Name() == snapshot.LatestName {
		dir = filepath.Dir(dir)
	}
	name, err := snapshot.Latest(dir)
	if err != nil {
		return "", ""
	}
	return dir, name
}

func (r *replayEvidence) open(path string) (*shared, error) {
	s := r.options.Settings
	s.Snapshot = path
	env, opened, err := anyformat.Open(s)
	if err != nil {
		return nil, err
	}
	env.Snapshot.Gaps = withoutPaths(env.Snapshot.Gaps)
	if baseline := env.Snapshot.BaselineHeld; baseline != nil {
		held := *baseline
		held.Gaps = withoutPaths(held.Gaps)
		env.Snapshot.BaselineHeld = &held
	}
	r.options.Log("Serving the snapshot %s.", path)
	return &shared{env: env, closer: opened, warn: r.options.Log}, nil
}

func (r *replayEvidence) follow(ctx context.Context) {
	ticker := time.NewTicker(followInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			r.refresh()
		}
	}
}

// refresh moves to the version that latest names. Requests that come meanwhile are answered from the old one.
func (r *replayEvidence) refresh() {
	if r.series == "" || !r.opening.TryLock() {
		return
	}
	defer r.opening.Unlock()
	name, err := snapshot.Latest(r.series)
	if name == r.name || name == r.broken && time.Now().Before(r.retryAt) {
		return
	}
	var next *shared
	if err == nil {
		next, err = r.open(filepath.Join(r.series, name))
	}
	if err != nil {
		r.broken, r.retryAt = name, time.Now().Add(retryInterval)
		r.options.Log("Warning: still serving %s, since the latest cannot be opened: %v", r.name, err)
		return
	}
	r.name = name
	r.replace(next)
}

// replace gives up the current version for another, or for nil.
func (r *replayEvidence) replace(next *shared) {
	r.mu.Lock()
	old := r.current
	if old == nil {
		// Closed while next was being opened.
		old, next = next, nil
	} else if next != nil {
		// Evidence ids are digests of content, so those that callers hold stay good.
		next.env.Delivery = old.env.Delivery
	}
	r.current = next
	r.mu.Unlock()
	old.release()
}

func (r *replayEvidence) lease(ownTokens) (*shared, error) {
	r.refresh()
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.current == nil {
		return nil, errClosed
	}
	return r.current.retain(), nil
}

func (r *replayEvidence) close() {
	r.stop()
	r.following.Wait()
	r.replace(nil)
}
