package collector

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/hlx/hlx/internal/storage/cache"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
)

var errCheckpointLost = errors.New("the set's checkpoint is gone")

// frozen is what fixes a set's membership: the time ceiling, and the pages of discovery that its own checkpoint pins.
type frozen struct {
	checkpoint *cache.Checkpoint
	// fetcher makes the attempts of discovery. Its view is never exported.
	fetcher *fetcher
	frozenState

	// document names all the members that were found, and complete says that no more match.
	document []byte
	found    int
	complete bool
	// failure is what ended discovery early, other than a threshold.
	failure error
	savedAt time.Time
}

// frozenState is written before the first request, so that a resume after any kill finds it.
type frozenState struct {
	ManifestID string    `json:"manifestId"`
	CapturedAt time.Time `json:"capturedAt"`
	// Ended tells the next run of a series to start afresh.
	Ended bool `json:"ended"`
}

func (c *collection) stateKey() providers.Key { return providers.NewKey(c.home().Provider, "frozen") }

// freeze takes up the earlier run's ceiling on a resume, and otherwise sets a new one.
func (s *setRun) freeze(ctx context.Context) error {
	checkpoint, err := s.cache.Begin(s.checkpointName("discovery"))
	if err != nil {
		return err
	}
	f := &frozen{checkpoint: checkpoint, fetcher: s.newFetcher(checkpoint.NewView())}
	s.frozen = f
	state, err := f.fetcher.view.Recall(ctx, f.fetcher.stateKey())
	if err != nil {
		return err
	}
	found := json.Unmarshal(state, &f.frozenState) == nil
	if s.series != nil {
		s.Resume = found && !f.Ended
		s.previous = s.openPrevious(ctx)
	}
	switch {
	case s.Resume && !found:
		return s.explainMissingCheckpoint()
	case !s.Resume:
		f.frozenState = frozenState{ManifestID: text.RandomHex(16), CapturedAt: s.started.UTC().Truncate(time.Millisecond)}
		if err := errors.Join(checkpoint.Reset(ctx, s.home().Provider), f.saveState(ctx)); err != nil {
			return err
		}
	}
	s.finder.Pin(f.CapturedAt)
	s.saveProgress(true)
	return nil
}

func (f *frozen) saveState(ctx context.Context) error {
	state, err := json.Marshal(f.frozenState)
	if err != nil {
		return err
	}
	return f.fetcher.view.Put(ctx, f.fetcher.stateKey(), state, f.CapturedAt)
}

// explainMissingCheckpoint tells a set that was begun and lost from one that was never begun.
func (s *setRun) explainMissingCheckpoint() error {
	var earlier manifest.Header
	if file, err := os.Open(s.ManifestPath); err == nil {
		defer file.Close()
		// An altered manifest still says which query it was for.
		earlier, _ = manifest.ReadHeader(file)
	}
	switch {
	case earlier.Source == nil || earlier.Source.Discovery == nil:
		return fmt.Errorf("--resume found no earlier collection of this query in the cache, and no set's manifest at %s; "+
			"give the earlier --cache-dir, or leave out --resume to start one", s.ManifestPath)
	case earlier.Source.QueryHash != s.setRef.Query || !s.isOwnPlace(earlier.Source):
		return fmt.Errorf("--resume needs the same query, and %s is the manifest of another; leave out --resume to collect this one", s.ManifestPath)
	}
	s.frozen.frozenState = frozenState{ManifestID: earlier.ManifestID, CapturedAt: earlier.Source.Discovery.CapturedAt.Time}
	s.finder.Pin(s.frozen.CapturedAt)
	return errCheckpointLost
}

func (s *setRun) isOwnPlace(source *manifest.Source) bool {
	own := s.place
	return source.Provider == own.Provider && strings.EqualFold(source.Org+"/"+source.Project+"/"+source.Repo, own.Org+"/"+own.Project+"/"+own.Repo)
}
