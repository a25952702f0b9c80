package collector

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/snapshot"
)

// Series makes a collection one of a sequence, as a schedule runs them. Such a run resumes by itself if the one
// before was interrupted, and copies unchanged members from the previous snapshot without a request. It exports only
// if it ran to its end, could read the provider, and has other evidence or gaps than the previous snapshot; otherwise
// the manifest's Snapshot has the id and is not Exported.
type Series struct {
	// Name keeps the checkpoints of two series with one query apart.
	Name string
	// Previous is the last snapshot, or empty. What is damaged in it is ignored, with a warning in the manifest.
	Previous string
	// LastSuccess is when the last successful run ended. It may have found nothing new, so Previous cannot tell. Left
	// zero, a build with a missing log is asked about again until a snapshot dates from a day after its end.
	LastSuccess time.Time
	// Turn counts the runs. Each checks another of the previous snapshot's packs, or all of them AfterFailure, which
	// damage may have caused.
	Turn         int64
	AfterFailure bool
	// Place, if set, is called just before an export with the snapshot's id, and returns the path that replaces
	// Job.Export.
	Place func(id string) (string, error)
}

// The errors of a run of a series that exported nothing.
var (
	ErrUnavailable = errors.New("the provider could not be read, so the previous snapshot stands")
	ErrInterrupted = errors.New("the run was interrupted, and the next one continues it")
)

// withPrevious marks the members that need no fetching, and adds those of the previous snapshot that still match but
// that the provider has deleted.
func (s *setRun) withPrevious(ctx context.Context, found []*member) []*member {
	listed := map[int64]bool{}
	for _, m := range found {
		listed[m.id] = true
		if share := s.previous.shareOf(m.id); share != nil && m.Epoch != "" && share.Epoch == m.Epoch && s.previous.isReusable(share) {
			m.copied, m.awaited = share, share.awaitsEvidence(m.Ended, s.series.LastSuccess)
		}
	}
	for _, earlier := range s.previous.header.Builds {
		share := s.previous.shareOf(earlier.BuildID)
		if listed[earlier.BuildID] || share == nil {
			continue
		}
		run := providers.Target{Record: s.resolve(share.run.Record), URL: share.BuildURL}
		if run.Record.Class == nil {
			continue
		}
		if idOf(run) != share.BuildID {
			run.Number = share.BuildID
		}
		matched, err := s.finder.Matches(ctx, s.previous.snapshot, run.Record)
		if errors.As(err, new(*snapshot.Problem)) {
			s.warnings = append(s.warnings, fmt.Sprintf("%s is no longer listed and its record is damaged, so it is left out", nameOf(run)))
		}
		if err == nil && matched && (earlier.Expired || s.hasExpired(ctx, run)) {
			found = append(found, &member{id: earlier.BuildID, Found: &providers.Found{Target: run}, copied: share, expired: true})
		}
	}
	return found
}

// hasExpired tells a deleted build from one that a retry took out of the query. A deleted build's record can outlive
// its place in lists, but then it is unchanged.
func (s *setRun) hasExpired(ctx context.Context, run providers.Target) bool {
	f := s.newRunFetcher(run)
	f.fetchRecord(ctx)
	if f.hasRecord {
		matched, err := s.finder.Matches(ctx, f.view, run.Record)
		s.unreadable = cmp.Or(s.unreadable, err)
		return matched
	}
	if !providers.IsKind(f.unreadable, providers.NotFound) {
		s.unreadable = f.unreadable
	}
	return true
}

func (s *setRun) finishSeries(ctx context.Context, m *manifest.Manifest, evidence union, stopped error) error {
	var outcome error
	switch lost := s.lostAccess(); {
	case stopped != nil:
		outcome = fmt.Errorf("%w: %w", ErrInterrupted, stopped)
	case lost != nil:
		outcome = fmt.Errorf("%w: %w", ErrUnavailable, lost)
	default:
		if outcome = s.exportIfChanged(ctx, m, evidence); (outcome != nil || m.Snapshot.ID == "") && ctx.Err() != nil {
			outcome = fmt.Errorf("%w: %w", ErrInterrupted, context.Cause(ctx))
		}
		if name := s.finder.Describe().Unmatched; name != "" {
			s.warnings = append(s.warnings, fmt.Sprintf("no pipeline is named %q, so the set is empty; letter case counts", name))
		}
	}
	m.Snapshot.ValidationWarnings = s.warnings
	if s.frozen.Ended = !errors.Is(outcome, ErrInterrupted); s.frozen.Ended {
		outcome = errors.Join(outcome, s.frozen.saveState(context.WithoutCancel(ctx)))
	}
	if err := s.conclude(m, !s.frozen.Ended); outcome == nil {
		return err
	}
	return outcome
}

// unchangedManifest returns that of a run which has copied the whole previous snapshot and found nothing else, or nil.
// Such a run need not so much as list its evidence, and leaves the Holdings to that snapshot.
func (s *setRun) unchangedManifest(stopped error) *manifest.Manifest {
	p := s.previous
	if stopped != nil || p == nil || !p.isTrusted || len(s.members) != len(p.shares) {
		return nil
	}
	if slices.ContainsFunc(s.members, func(m *member) bool { return m.copied == nil }) {
		return nil
	}
	m := s.setManifest(nil)
	now, before := m.Source.Discovery, p.header.Source.Discovery
	if before == nil || now.CacheKey != before.CacheKey || now.SHA256 != before.SHA256 || !s.isAsBefore(m, p.header.Snapshot.ID) {
		return nil
	}
	m.Redaction, m.Snapshot.Contents = p.header.Redaction, p.header.Snapshot.Contents
	return m
}

// copiedHoldings returns what the previous snapshot says of the members that were copied, so that no record of theirs is read.
func (s *setRun) copiedHoldings() manifest.Holdings {
	if s.previous == nil || !s.previous.isTrusted {
		return manifest.Holdings{}
	}
	isCopied := map[providers.Key]bool{}
	for _, share := range s.shares() {
		isCopied[share.run.Record] = share.Copied
	}
	return s.previous.header.Holdings.OnlyRuns(func(record providers.Key) bool { return isCopied[record] })
}

func (s *setRun) exportIfChanged(ctx context.Context, m *manifest.Manifest, evidence union) error {
	if m.Snapshot.ID != "" {
		return nil
	}
	id, err := snapshot.IDOf(ctx, evidence)
	switch {
	case err != nil:
		return err
	case s.isAsBefore(m, id):
		m.Snapshot.Contents = s.previous.header.Snapshot.Contents
		return nil
	case s.series.Place != nil:
		if s.Export, err = s.series.Place(id); err != nil {
			return err
		}
		m.Command.Options.Export = s.Export
	}
	s.isVersion = true
	if s.previous != nil && !s.previous.repacks {
		s.lastVersion = s.previous.snapshot
	}
	s.export(ctx, m, evidence)
	return nil
}

// isAsBefore reports whether the previous snapshot has the same evidence, and declares the same gaps in it.
func (s *setRun) isAsBefore(m *manifest.Manifest, id string) bool {
	if s.previous == nil || s.previous.mustGo {
		return false
	}
	before := s.previous.header
	return id == before.Snapshot.ID && maps.Equal(countGaps(m.IncompleteDetails), countGaps(before.IncompleteDetails))
}

// gapSubject is a gap without its message, which can differ between two runs that lack the same thing.
type gapSubject struct {
	code, operation string
	resource        providers.Resource
}

func countGaps(gaps []manifest.Gap) map[gapSubject]int {
	counts := map[gapSubject]int{}
	for _, gap := range gaps {
		subject := gapSubject{code: gap.Code, operation: gap.Operation}
		if gap.Resource != nil {
			subject.resource = gap.Resource.Resource
		}
		counts[subject]++
	}
	return counts
}

// lostAccess returns the failure that shows this run to know less than one with access would: the list or a build's
// record was unreadable, or something that the previous run could read is now refused or down.
func (s *setRun) lostAccess() error {
	if err := errors.Join(s.frozen.failure, s.unreadable); err != nil {
		return err
	}
	// The provider leaves out of its list, without a word, the pipelines that a caller may no longer see.
	if name := s.finder.Describe().Unmatched; name != "" && s.previous != nil {
		if earlier := s.previous.header.Source; earlier.QueryHash == s.setRef.Query && len(earlier.ResolvedDefinitions) > 0 {
			return fmt.Errorf("no pipeline is named %q any more; check that it was not renamed, and that the credential may see it", name)
		}
	}
	for _, m := range s.members {
		if m.lostAccess != nil {
			return m.lostAccess
		}
	}
	return nil
}

// lostAccessTo is lostAccess for one member that was fetched.
func (s *setRun) lostAccessTo(m *member, f *fetcher, attempts []manifest.Attempt) error {
	if f.unreadable != nil && !providers.IsKind(f.unreadable, providers.NotFound) {
		return f.unreadable
	}
	p := s.previous
	if p == nil {
		return nil
	}
	carriesOver := s.earlierShareOfEpoch(m, f) != nil
	for _, a := range attempts {
		isNewlyRefused := a.WasRefused() && p.readable[a.Operation] && !p.denied[a.Operation]
		if a.Required && (isNewlyRefused || s.isOutage(a, carriesOver)) {
			return a.Error
		}
	}
	return nil
}

// isOutage picks out a passing failure that would cost evidence which the previous snapshot has, or the list of a
// build's jobs, without which nothing else of it is known. carriesOver says that the build is unchanged, so that
// carryOver will make good what it has lost.
func (s *setRun) isOutage(a manifest.Attempt, carriesOver bool) bool {
	if a.Outcome != manifest.Failed || isLasting(a.Error) {
		return false
	}
	entry, held, _ := s.previous.snapshot.Entry(a.CacheKey)
	listsJobs := s.resolve(a.CacheKey).Class.Is(providers.RoleJobList)
	return a.Error.Kind != providers.InvalidResponse && (listsJobs || held && entry.Failure == nil && !carriesOver)
}
