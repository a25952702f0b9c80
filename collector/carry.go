package collector

import (
	"context"
	"slices"

	"github.com/hlx/hlx/internal/ci/shortfall"
	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
)

// carryOver completes an unchanged build that was collected again with what the previous snapshot holds of it, and the
// provider no longer gives.
func (s *setRun) carryOver(ctx context.Context, f *fetcher, now *draft, before *share) error {
	earlier, err := s.reopen(s.previous, before)
	if err != nil {
		return err
	}
	c := newCarrier(ctx, f, now, earlier, s.previous.samePolicy && !earlier.hasGap(manifest.GapSetThreshold))
	now.isMixed = c.hasSetback() && c.carry()
	return nil
}

// earlierShareOfEpoch returns the previous snapshot's share of a build that was collected again, if both are surely
// of the same finished attempt.
func (s *setRun) earlierShareOfEpoch(m *member, f *fetcher) *share {
	earlier := s.previous.shareOf(m.id)
	if earlier == nil || f.record.Epoch == "" {
		return nil
	}
	if f.record.Epoch != earlier.Epoch || earlier.hasGap(manifest.GapBuildChanged) {
		return nil
	}
	return earlier
}

// carrier merges one build's earlier share into its new one, attempt by attempt.
type carrier struct {
	now, earlier *draft
	fetcher      *fetcher
	samePolicy   bool
	// taken is the new evidence. byKey and byID give the positions of the new attempts.
	taken map[providers.Key]providers.Entry
	byKey map[providers.Key]int
	byID  map[string]int
}

func newCarrier(ctx context.Context, f *fetcher, now, earlier *draft, samePolicy bool) *carrier {
	c := &carrier{
		now: now, earlier: earlier, fetcher: f, samePolicy: samePolicy,
		taken: map[providers.Key]providers.Entry{}, byKey: map[providers.Key]int{}, byID: map[string]int{},
	}
	for _, entry := range entriesIn(ctx, f.view) {
		c.taken[entry.Key] = entry
	}
	for i, a := range c.now.attempts {
		c.byID[a.ID] = i
		if a.CacheKey != "" {
			c.byKey[a.CacheKey] = i
		}
	}
	return c
}

// hasSetback reports whether the provider failed or gave less than before. Otherwise evidence that is no longer held
// is only what a narrower policy leaves out.
func (c *carrier) hasSetback() bool {
	if slices.ContainsFunc(c.now.attempts, func(a manifest.Attempt) bool { return a.Error != nil }) {
		return true
	}
	return slices.ContainsFunc(c.earlier.attempts, func(then manifest.Attempt) bool {
		if at, remade := c.byKey[then.CacheKey]; remade {
			return c.isPoorer(c.now.attempts[at], then)
		}
		return c.samePolicy && isFinal(c.earlier.entries[then.CacheKey])
	})
}

func (c *carrier) carry() (carried bool) {
	var downloads bool
	for _, then := range c.earlier.attempts {
		if c.carryAttempt(then) {
			carried, downloads = true, downloads || then.Phase == c.fetcher.provider.bytesPhase()
		}
	}
	if downloads {
		c.carryDownloadReports()
	}
	for rule, count := range c.earlier.Masked {
		// The counts are not kept by key, so the larger is the nearest to the truth.
		if carried && count > c.now.Masked[rule] {
			c.now.Masked[rule] = count
		}
	}
	return carried
}

func (c *carrier) carryAttempt(then manifest.Attempt) bool {
	at, remade := c.byKey[then.CacheKey]
	switch {
	case !remade:
		return c.addUnreached(then)
	case !c.isPoorer(c.now.attempts[at], then):
		return false
	}
	now := c.now.attempts[at]
	for _, entry := range c.entriesOf(now) {
		c.fetcher.view.Drop(entry.Key)
	}
	c.now.entries[then.CacheKey] = c.earlier.entries[then.CacheKey]
	if now.Succeeded() || c.makesUpForFailure(then) {
		c.now.dropGapsOf(now)
		c.now.attempts[at], c.now.gaps = then, append(c.now.gaps, c.earlier.gapsOf(then)...)
	}
	return true
}

// addUnreached carries what the new collection did not come to, such as the logs of a timeline that it could not read.
func (c *carrier) addUnreached(then manifest.Attempt) bool {
	entries := c.earlier.entries[then.CacheKey]
	if then.CacheKey == "" || !c.samePolicy && len(bodiesAmong(entries)) == 0 {
		return false
	}
	at, sameID := c.byID[then.ID]
	switch {
	case !sameID:
		c.now.attempts = append(c.now.attempts, then)
	case c.now.attempts[at].Skip == nil:
		// A new policy asks for the same thing under another key, such as the results of all outcomes.
		then.ID += ":earlier"
		c.now.attempts = append(c.now.attempts, then)
	case c.samePolicy:
		c.now.dropGapsOf(c.now.attempts[at])
		c.now.attempts[at] = then
	default:
		return false
	}
	c.now.entries[then.CacheKey], c.now.gaps = entries, append(c.now.gaps, c.earlier.gapsOf(then)...)
	return true
}

// isPoorer reports whether a new attempt holds less than the earlier one at the same resource.
func (c *carrier) isPoorer(now, then manifest.Attempt) bool {
	before, after := bodiesAmong(c.earlier.entries[then.CacheKey]), bodiesAmong(c.entriesOf(now))
	switch {
	case len(before) == 0:
		return false
	case now.Skip != nil:
		return c.samePolicy
	case !now.Succeeded() && (then.Succeeded() || len(after) < len(before)):
		return true
	case !isFinal(before):
		return false
	case now.Paging != nil && then.Paging != nil && now.Paging.Returned < then.Paging.Returned:
		return true
	}
	return c.fetcher.shortfalls.NeverShrinks(c.fetcher.resolve(then.CacheKey).Class) && len(after) > 0 && shortfall.Shorter(after[0], before[0])
}

// makesUpForFailure reports whether the earlier copy leaves nothing missing. It does not if it could still grow, or if
// a new policy would have followed it to more evidence.
func (c *carrier) makesUpForFailure(then manifest.Attempt) bool {
	return isFinal(c.earlier.entries[then.CacheKey]) && (c.samePolicy || c.fetcher.resolve(then.CacheKey).Class.Is(leafRoles))
}

func (c *carrier) carryDownloadReports() {
	if c.samePolicy {
		c.now.downloads = nil
	}
	c.now.downloads = append(c.now.downloads, c.earlier.downloads...)
	c.now.attempts = slices.DeleteFunc(c.now.attempts, func(a manifest.Attempt) bool {
		return c.samePolicy && a.Skip != nil && a.Skip.Kind == providers.SkipNoMatches
	})
}

func (c *carrier) entriesOf(a manifest.Attempt) []providers.Entry {
	entries, _ := pagesFrom(a.CacheKey, func(key providers.Key) (providers.Entry, bool, error) {
		entry, held := c.taken[key]
		return entry, held, nil
	})
	return entries
}

func bodiesAmong(entries []providers.Entry) []providers.Entry {
	return slices.DeleteFunc(slices.Clone(entries), func(entry providers.Entry) bool { return entry.Failure != nil })
}

func isFinal(entries []providers.Entry) bool {
	return len(entries) > 0 && !slices.ContainsFunc(entries, func(entry providers.Entry) bool { return !entry.Final })
}
