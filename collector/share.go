package collector

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/hlx/hlx/internal/storage/cache"
	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
)

// share is one member's part of a manifest and a snapshot. A set holds thousands, so it has nothing else of its fetching.
type share struct {
	manifest.Member
	run       *manifest.Run
	gaps      []manifest.Gap
	running   []providers.RunningRecord
	downloads []json.RawMessage
	// taken is its evidence in the cache, and kept that in the previous snapshot.
	taken []providers.Entry
	kept  []providers.Key
}

// draft is a share whose attempts can be read and changed.
type draft struct {
	share
	attempts []manifest.Attempt
	// entries are what comes from the previous snapshot, by the key of the attempt that took them.
	entries map[providers.Key][]providers.Entry
	// isShort and isMixed become those of manifest.Unsettled.
	isShort, isMixed bool
}

func (s *share) hasGap(code string) bool {
	return slices.ContainsFunc(s.gaps, func(gap manifest.Gap) bool { return gap.Code == code })
}

func isGapOf(a manifest.Attempt, gap manifest.Gap) bool {
	return !a.Succeeded() && gap.Operation == a.Operation && gap.Resource.Resource == a.Resource
}

func (s *share) gapsOf(a manifest.Attempt) []manifest.Gap {
	return slices.DeleteFunc(slices.Clone(s.gaps), func(gap manifest.Gap) bool { return !isGapOf(a, gap) })
}

func (s *share) dropGapsOf(a manifest.Attempt) {
	s.gaps = slices.DeleteFunc(slices.Clone(s.gaps), func(gap manifest.Gap) bool { return isGapOf(a, gap) })
}

func attemptPrefix(buildID int64) string { return fmt.Sprintf("build:%d:", buildID) }

func entriesIn(ctx context.Context, view *cache.View) (entries []providers.Entry) {
	for entry, err := range view.List(ctx, "") {
		// Listing a view cannot fail.
		if err == nil {
			entries = append(entries, entry)
		}
	}
	// The copy has no spare room.
	return slices.Clone(entries)
}

// settle makes the share of a member that was fetched, and lets go of its fetcher.
func (s *setRun) settle(ctx context.Context, m *member) (err error) {
	f := m.fetcher
	defer func() { m.fetcher, m.Found = nil, nil }()
	f.verify(ctx)
	own := s.draftOf(ctx, m, f)
	m.lostAccess = s.lostAccessTo(m, f, own.attempts)
	if earlier := s.earlierShareOfEpoch(m, f); earlier != nil {
		if err := s.carryOver(ctx, f, own, earlier); err != nil {
			return err
		}
	}
	own.taken = entriesIn(ctx, f.view)
	m.share, err = s.seal(own)
	return err
}

func (s *setRun) draftOf(ctx context.Context, m *member, f *fetcher) *draft {
	own := &draft{entries: map[providers.Key][]providers.Entry{}}
	own.Member = manifest.Member{
		BuildID: m.id, BuildURL: f.url(), Epoch: f.record.Epoch, AttemptIDPrefix: attemptPrefix(m.id), Masked: f.view.Masked(),
	}
	own.running, own.downloads = f.running, f.downloads
	if m.cutShort {
		f.addGap(manifest.Gap{
			Code: manifest.GapCancelled, Resource: &manifest.GapResource{},
			Message: fmt.Sprintf("the collection stopped before %s was done", nameOf(m.Target)),
		})
	}
	own.attempts, own.gaps = f.account()
	for i := range own.attempts {
		a := &own.attempts[i]
		a.ID, a.Resource.BuildID = own.AttemptIDPrefix+a.ID, m.id
		if a.ParentID != "" {
			a.ParentID = own.AttemptIDPrefix + a.ParentID
		}
		if a.Required && !a.Succeeded() && s.shortfalls.CheckKey(ctx, f.view, a.CacheKey) != nil {
			own.isShort = true
		}
	}
	for _, gap := range own.gaps {
		gap.Resource.BuildID = m.id
	}
	return own
}

// seal compresses a draft's attempts, and notes what later runs of a series need to know of them.
func (s *setRun) seal(d *draft) (*share, error) {
	run, err := manifest.NewRun(d.BuildID, d.attempts)
	if err != nil {
		return nil, err
	}
	own, entries := d.share, slices.Clone(d.taken)
	for _, pages := range d.entries {
		entries = append(entries, pages...)
	}
	own.run, own.kept = run, sortedKeys(own.kept, entries[len(d.taken):])
	run.Keys, run.Unsettled = sortedKeys(own.kept, d.taken), s.unsettledIn(d, entries)
	recordID := d.AttemptIDPrefix + s.provider.recordStepID()
	if at := slices.IndexFunc(d.attempts, func(a manifest.Attempt) bool { return a.ID == recordID }); at >= 0 {
		run.Record = d.attempts[at].CacheKey
	}
	return &own, nil
}

func sortedKeys(keys []providers.Key, entries []providers.Entry) []providers.Key {
	all := append(make([]providers.Key, 0, len(keys)+len(entries)), keys...)
	for _, entry := range entries {
		all = append(all, entry.Key)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func (s *setRun) unsettledIn(d *draft, entries []providers.Entry) manifest.Unsettled {
	u := manifest.Unsettled{Short: d.isShort, Mixed: d.isMixed}
	u.RefusedBy = manifest.Words(d.attempts,
		func(a manifest.Attempt) bool { return a.Required && a.WasRefused() }, func(a manifest.Attempt) string { return a.Provider })
	for _, a := range d.attempts {
		if !a.Required || isLasting(a.Error) {
			continue
		}
		u.Failed = u.Failed || a.Outcome == manifest.Failed
		isMissing := a.Outcome == manifest.RecordedFailure && !a.WasRefused()
		if isMissing && a.FinishedAt.Compare(cmp.Or(u.MissingAt, a.FinishedAt).Time) <= 0 {
			u.MissingAt = a.FinishedAt
		}
	}
	for _, entry := range entries {
		if s.outlivesItsRun(entry) && entry.FetchedAt.After(u.GoingAt.Time) {
			u.GoingAt.Time = entry.FetchedAt
		}
	}
	return u
}

// outlivesItsRun finds work that was still going, whose end will not change the run's record.
func (c *collection) outlivesItsRun(entry providers.Entry) bool {
	return !entry.Final && entry.Failure == nil && c.resolve(entry.Key).Class.Is(providers.RoleOutlives)
}

func isLasting(failure *providers.Error) bool { return failure != nil && isDefinite(failure) }
