package collector

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
)

// discover lists the members, and reports whether it got far enough for them to be collected. Each page is pinned as
// it arrives, so a resume reads the same ones without a request.
func (s *setRun) discover(ctx context.Context) bool {
	f := s.frozen
	found := s.scan(ctx)
	if f.failure == nil && s.previous != nil {
		found = s.withPrevious(ctx, found)
	}
	f.complete = f.failure == nil && len(s.gaps) == 0
	f.found = len(found)
	f.document = s.finder.Document(text.Map(found, func(m *member) providers.Target { return m.Target }), f.complete)
	if f.failure != nil {
		return false
	}
	s.members = s.withinThreshold(found)
	s.saveProgress(true)
	return true
}

// scan keeps only what a set needs of each row, since a list can be long.
func (s *setRun) scan(ctx context.Context) (found []*member) {
	t := s.frozen.fetcher.begin(providers.Step{ID: s.provider.recordStepID() + "s", Phase: "discovery", Ref: s.setRef})
	t.terms.Refetch = !s.Resume
	err := s.finder.Scan(ctx, t, s.caps, s.deferWork, func(run providers.Found) {
		found = append(found, &member{id: idOf(run.Target), Found: &run})
	})
	if errors.Is(err, providers.ErrScanLimit) {
		s.deferWork(fmt.Sprintf("the search stopped after %d builds, so more may match: that is --max-scan-builds", s.finder.Describe().Scanned))
		err = nil
	}
	if bad, isBad := errors.AsType[providers.BadQuery](err); isBad && s.series == nil {
		// No evidence is missing, so this must end the collection and not become its gap.
		err = refusedQuery(bad.Error())
	}
	s.frozen.failure = err
	t.Count(len(found))
	t.End(ctx, err)
	return found
}

// refusedQuery ends a collection that no second try can complete.
type refusedQuery string

func (r refusedQuery) Error() string { return string(r) }

// withinThreshold keeps the first members in the query's order. Those copied from the previous snapshot cost no
// request and do not count, so a series catches up over its runs. Those that await evidence are fetched again only in
// the room that is left, so that they push out no other.
func (s *setRun) withinThreshold(found []*member) (kept []*member) {
	room, deferred := s.caps.MaxBuilds, 0
	for _, m := range found {
		switch earlier := s.previous.shareOf(m.id); {
		case m.copied != nil:
		case room > 0:
			room--
		case earlier != nil:
			m.copied = earlier.outdated()
		default:
			deferred++
			continue
		}
		kept = append(kept, m)
	}
	for _, m := range kept {
		if m.awaited && room > 0 {
			m.copied, room = nil, room-1
		}
	}
	if deferred > 0 {
		s.deferWork(fmt.Sprintf("%d of the %d builds were left for later: --max-builds is %d", deferred, len(found), s.caps.MaxBuilds))
	}
	return kept
}

// outdated returns the share of a build that is due to be collected again, to be kept until a run has room for that.
func (s *share) outdated() *share {
	if s.hasGap(manifest.GapSetThreshold) {
		return s
	}
	own := *s
	own.gaps = append(slices.Clone(s.gaps), manifest.Gap{
		Code: manifest.GapSetThreshold, Resource: &manifest.GapResource{Resource: providers.Resource{BuildID: s.BuildID}},
		Message: fmt.Sprintf("build %d is an earlier copy, which may be out of date: --max-builds left no room to collect it again", s.BuildID),
	})
	return &own
}

func (s *setRun) deferWork(message string) {
	s.gaps = append(s.gaps, manifest.Gap{Code: manifest.GapSetThreshold, Operation: s.setRef.Class.Operation, Message: message})
}

// document stands for the set in a snapshot.
func (s *setRun) document() []byte {
	if s.frozen.document == nil {
		return s.finder.Document(nil, false)
	}
	return s.frozen.document
}
