package collector

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/hlx/hlx/internal/storage/cache"
	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/snapshot"
)

// previous is the last snapshot of a series, divided among its members. A nil one has none.
type previous struct {
	snapshot *snapshot.Snapshot
	header   manifest.Header
	shares   map[int64]*share
	// mustGo means that a new version is due even if its evidence is the same, and repacks that it may share no pack.
	mustGo, repacks bool
	// isTrusted means that this hlx wrote it and it is sound, so that what it says of its runs needs no second look.
	isTrusted bool
	// lost are the keys whose bodies are damaged.
	lost map[providers.Key]bool
	// samePolicy means that it was collected to the same depth, and anonymous that no credential is in use now for
	// a provider, so that a refusal would recur.
	samePolicy bool
	anonymous  map[string]bool
	// readable and denied hold the operations that succeeded, and that were refused, for some member.
	readable, denied map[string]bool
}

func (p *previous) close() {
	if p != nil {
		_ = p.snapshot.Close()
	}
}

func (p *previous) shareOf(buildID int64) *share {
	if p == nil {
		return nil
	}
	return p.shares[buildID]
}

// entries lists the evidence that can still be read.
func (p *previous) entries(ctx context.Context) (all union, _ error) {
	if p == nil {
		return nil, nil
	}
	open := openerOf(p.snapshot)
	for entry, err := range p.snapshot.List(ctx, "") {
		if err != nil {
			return nil, err
		}
		if !p.lost[entry.Key] {
			all = append(all, sourced{&entry, open})
		}
	}
	return all, nil
}

// patience is how long evidence is waited for.
const patience = 24 * time.Hour

// isReusable reports whether collecting an unchanged build again could not give more.
func (p *previous) isReusable(own *share) bool {
	unsettled := own.run.Unsettled
	switch {
	case !p.samePolicy, unsettled.Failed:
		return false
	case own.hasGap(manifest.GapBuildChanged):
		// Its evidence may mix two attempts.
		return false
	case own.hasGap(manifest.GapTestResultLimit), own.hasGap(manifest.GapSetThreshold):
		// This run may have room for what that one left out.
		return false
	case time.Since(unsettled.GoingAt.Time) <= patience:
		// Work that has stood still for a day is given up on, or its build would be fetched for ever.
		return false
	}
	// A credential may since have lifted a refusal.
	return !slices.ContainsFunc(strings.Fields(unsettled.RefusedBy), func(provider string) bool { return !p.anonymous[provider] })
}

// awaitsEvidence reports whether something that was missing or damaged may yet come, as a log that is uploaded after
// its build has ended does. That is ruled out once a run has asked more than a day after the end. What the
// provider sent short is known to exist, so it is always awaited.
func (s *share) awaitsEvidence(ended, lastRun time.Time) bool {
	missingAt, deadline := s.run.Unsettled.MissingAt, ended.Add(patience)
	return s.run.Unsettled.Short || lastRun.Before(deadline) && !missingAt.IsZero() && missingAt.Before(deadline)
}

// openPrevious returns nil if there is no snapshot that this run may copy from.
func (s *setRun) openPrevious(ctx context.Context) *previous {
	if s.series.Previous == "" {
		return nil
	}
	p, err := s.readPrevious(ctx)
	if err != nil {
		p.close()
		s.warnings = append(s.warnings, fmt.Sprintf("nothing was copied from the previous snapshot: %v", err))
		return nil
	}
	return p
}

func (s *setRun) readPrevious(ctx context.Context) (*previous, error) {
	opened, err := snapshot.Open(s.series.Previous, snapshot.Options{})
	if err != nil {
		return nil, err
	}
	p := &previous{snapshot: opened, header: opened.Header(), anonymous: map[string]bool{}, lost: map[providers.Key]bool{}}
	now := s.setHeader()
	s.summarizeSet(now, nil)
	if !s.isOfThisSeries(p.header, now.Header) {
		return p, errors.New("it is of another server or project, or was scrubbed in another way")
	}
	if isScrubbedByOldRules(opened) {
		// The version on disk may hold secrets, so a working copy takes its place.
		clean, err := s.rescrubbed(ctx, opened)
		if err != nil {
			return p, err
		}
		p.close()
		p.snapshot, p.header, p.mustGo, p.repacks = clean, clean.Header(), true, true
	}
	for provider, partition := range s.partitions {
		p.anonymous[provider] = partition.Label == cache.PublicLabel
	}
	p.samePolicy = reflect.DeepEqual(depthOf(p.header.Command.Options), depthOf(now.Command.Options))
	if err := s.inspect(ctx, p); err != nil {
		return p, err
	}
	return p, s.divide(ctx, p)
}

func (s *setRun) isOfThisSeries(earlier, now manifest.Header) bool {
	isSamePlace := earlier.Kind == now.Kind && maps.Equal(earlier.Endpoints, now.Endpoints) && s.isOwnPlace(earlier.Source)
	return isSamePlace && earlier.Redaction.SecretShapes != s.home().KeepSecretShapes
}

// sweepRuns is how many runs it takes to check every place that a pack can have. The sweep must not depend on the number of
// packs, which on a busy job grows in step with the turn. It goes from the last place to the first, as a pack does when
// older ones are dropped, so that none slips past it.
const sweepRuns = snapshot.MaxPacks

// inspect decides how much of the previous snapshot the next may take over unread.
func (s *setRun) inspect(ctx context.Context, p *previous) error {
	first := sweepRuns - 1 - s.series.Turn%sweepRuns
	isSound, lost, err := p.snapshot.CheckPack(ctx, first)
	for more := 1; s.series.AfterFailure && isSound && more < len(p.snapshot.Packs()); more++ {
		isSound, lost, err = p.snapshot.CheckPack(ctx, first+int64(more))
	}
	if err != nil {
		return err
	}
	for _, key := range lost {
		p.lost[key] = true
	}
	if !isSound {
		s.warnings = append(s.warnings, fmt.Sprintf(
			"a pack of the previous snapshot is damaged, so it is replaced; resources that must be fetched again: %d", len(lost)))
	}
	// A pack keeps bodies that have left, which a narrower allowlist or policy may not want anywhere.
	allowlist, isKnown := p.snapshot.Allowlist()
	if !isSound || isKnown && allowlist != s.Allowlist {
		p.mustGo, p.repacks = true, true
	}
	p.repacks = p.repacks || !p.samePolicy
	if problem := p.snapshot.CheckAttempts(); problem != nil {
		p.mustGo = true
		s.warnings = append(s.warnings, problem.Message+", so the attempts that it has lost are made out from the evidence")
	}
	p.isTrusted = p.snapshot.HasRuns() && p.header.HlxVersion == s.Version && !p.mustGo && !p.repacks
	return nil
}

// depthOf leaves out the options that do not change what is collected of a build.
func depthOf(options *manifest.Options) manifest.Options {
	o := *options
	o.CacheDir, o.Manifest, o.Export, o.Timeout, o.Resume, o.AllowIncomplete, o.SemanticQuery = "", "", "", "", false, false, nil
	o.MaxConcurrency, o.RetryCount, o.RetryKinds, o.RetryInitialDelay, o.RetryMaxDelay, o.IncludeKey = 0, 0, "", "", "", nil
	return o
}
