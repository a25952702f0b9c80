package collector

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
)

// SetJob is the collection of the builds that a query finds.
type SetJob struct {
	Job
	Set SetPolicy
	// Series makes this one of a sequence of collections of the same query.
	Series *Series
}

// setRun is one run of a SetJob.
type setRun struct {
	*collection
	finder providers.Finder
	// setRef names the set's document, and place says where its runs are.
	setRef   providers.Ref
	place    manifest.Source
	policy   SetPolicy
	caps     providers.SetCaps
	series   *Series
	previous *previous
	frozen   *frozen

	mu      sync.Mutex
	members []*member
	// unreadable is why a build of the previous snapshot could not be asked about, and warnings why that snapshot
	// went unused.
	unreadable error
	warnings   []string
	// gaps are those of the set as a whole.
	gaps []manifest.Gap
	// unsettled is why a member that was fetched has no share.
	unsettled error
}

// member is a build of the set.
type member struct {
	id int64
	// Found lasts until it has its share, and fetcher while it is being collected.
	*providers.Found
	fetcher *fetcher
	// copied is its share of the previous snapshot, if that is to stand.
	copied  *share
	expired bool
	// share is its part of the manifest, once that is made.
	share *share
	// awaited means that copied lacks something which the provider may have by now.
	awaited bool
	// cutShort means that the collection stopped before all that the build leads to was known.
	cutShort bool
	// lostAccess is a failure in its fetching that keeps a series from moving on.
	lostAccess error
}

// CollectSet freezes a query's membership, then collects the members together into one manifest and one snapshot.
// The results are as for Collect, except that a Series has errors of its own.
func (c *Collector) CollectSet(ctx context.Context, query providers.Query, job SetJob) (*manifest.Manifest, error) {
	s, err := c.beginSet(ctx, query, job)
	if err != nil {
		return nil, err
	}
	defer s.close()
	if err := s.freeze(ctx); errors.Is(err, errCheckpointLost) {
		m := s.recaptureManifest()
		return m, s.conclude(m, true)
	} else if err != nil {
		return nil, errors.Join(err, s.checkpoint.Suspend())
	}
	fetching, release := s.fetching(ctx)
	defer release()
	s.progress.stage("discovering")
	if s.discover(fetching) {
		s.collectMembers(fetching)
	}
	return s.finish(ctx, context.Cause(fetching))
}

func (c *Collector) beginSet(ctx context.Context, query providers.Query, job SetJob) (*setRun, error) {
	setRef := query.SetRef()
	own, err := c.Providers.Of(setRef.Key())
	if err != nil {
		return nil, err
	}
	if err := job.Set.Normalize(); err != nil {
		return nil, err
	}
	if len(job.Policy.IncludeKeys) > 0 {
		return nil, errors.New("--include-key names a resource of one build; use it with hlx collect " + Command(own.Spec()))
	}
	run, err := c.open(job.Job, own)
	if err != nil {
		return nil, err
	}
	run.isSet = true
	if err := cmp.Or(run.identify(ctx), run.cache.Permit(folded(setRef))); err != nil {
		return nil, errors.Join(err, run.cache.Close())
	}
	s := &setRun{
		finder:     query.Finder(providers.Server{Provider: run.provider.Provider, BaseURL: run.home().BaseURL, Wants: run.Policy.Wants}),
		collection: run, setRef: folded(setRef), place: *placeOf(setRef),
		policy: job.Set, caps: job.Set.caps(run.Policy), series: job.Series,
	}
	if run.checkpoint, err = run.cache.Begin(s.checkpointName("evidence")); err != nil {
		return nil, errors.Join(err, run.cache.Close())
	}
	return s, nil
}

func (s *setRun) checkpointName(part string) string {
	name := fmt.Sprintf("%s %s %s", s.home().BaseURL, s.setRef.Key(), part)
	if s.series != nil {
		name += " " + s.series.Name
	}
	return name
}

// close leaves the frozen membership for a resume, even of a set that is complete. What it fails to tidy expires.
func (s *setRun) close() {
	if s.frozen != nil {
		_ = s.frozen.checkpoint.Suspend()
	}
	s.previous.close()
	_ = s.cache.Close()
}

// membersAtOnce bounds the members whose fetchers are in memory.
const membersAtOnce = 128

func (s *setRun) collectMembers(ctx context.Context) {
	nextQuota := quotasFrom(providers.Allowance{Results: s.caps.MaxSetTestResults, Attachments: s.caps.MaxSetTestAttachments})
	due := slices.DeleteFunc(slices.Clone(s.members), func(m *member) bool { return m.copied != nil })
	for batch := range slices.Chunk(due, membersAtOnce) {
		s.progress.stage("fetching")
		workers := s.Policy.NewWorkers()
		for _, m := range batch {
			if ctx.Err() == nil {
				quota := nextQuota()
				workers.Start(func() { s.collectMember(ctx, m, quota) })
			}
		}
		workers.Wait()
		s.progress.stage("downloading")
		for _, m := range batch {
			if m.fetcher != nil {
				s.finishMember(ctx, m)
			}
		}
	}
}

// finishMember is called in the set's order, so that the budget of bytes falls on the same files every time.
func (s *setRun) finishMember(ctx context.Context, m *member) {
	if s.policy.BuildScope == scopeEvidence {
		selected := m.fetcher.walker.FetchFiles(ctx)
		m.cutShort = m.cutShort || selected && ctx.Err() != nil
	}
	if err := s.settle(context.WithoutCancel(ctx), m); err != nil {
		s.unsettled = err
		s.abort(hardError{err})
	}
}

func (s *setRun) collectMember(ctx context.Context, m *member, quota *quota) {
	defer quota.end()
	var f *fetcher
	if s.policy.BuildScope == scopeEvidence {
		f = s.collectEvidence(ctx, m.Target, quota)
	} else {
		f = s.newRunFetcher(m.Target)
		f.fetchRecord(ctx)
	}
	if matched, err := s.finder.Matches(ctx, f.view, m.Record); err == nil && !matched {
		f.doubt("changed after the set was frozen, and no longer matches the query")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	m.cutShort = ctx.Err() != nil
	if earlier := s.previous.shareOf(m.id); earlier != nil && providers.IsKind(f.unreadable, providers.NotFound) {
		m.copied, m.expired = earlier, true
	} else {
		m.fetcher = f
	}
	s.saveProgress(false)
}

// finish accounts for the set and exports it. An interrupted collection still exports what it has, unless it is of a
// series, whose next run goes on from the checkpoint.
func (s *setRun) finish(ctx context.Context, stopped error) (*manifest.Manifest, error) {
	if s.series == nil {
		ctx = context.WithoutCancel(ctx)
	}
	if m := s.unchangedManifest(stopped); m != nil {
		return m, s.finishSeries(ctx, m, nil, nil)
	}
	evidence, err := s.gather(context.WithoutCancel(ctx))
	if err := cmp.Or(s.unsettled, err); err != nil {
		stopped = hardError{err}
	}
	m := s.setManifest(stopped)
	m.Holdings = s.copiedHoldings()
	s.describe(context.WithoutCancel(ctx), m, evidence, maskedIn(m.Builds))
	if s.series == nil {
		s.export(ctx, m, evidence)
		return m, s.conclude(m, slices.ContainsFunc(m.IncompleteDetails, isResumable))
	}
	return m, s.finishSeries(ctx, m, evidence, stopped)
}
