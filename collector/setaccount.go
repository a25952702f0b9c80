package collector

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/hlx/hlx/internal/text/scrub"
	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
)

// shares returns those of the members that were collected or copied.
func (s *setRun) shares() (shares []*share) {
	for _, m := range s.members {
		if m.share == nil && m.copied != nil {
			m.share, m.Found = new(*m.copied), nil
			m.share.Copied, m.share.Expired = true, m.expired
		}
		if m.share != nil {
			shares = append(shares, m.share)
		}
	}
	return shares
}

func (s *setRun) setManifest(stopped error) *manifest.Manifest {
	m := s.setHeader()
	m.Attempts, m.IncompleteDetails = s.discoveryAccount(m.Source.Discovery)
	m.IncompleteDetails = append(m.IncompleteDetails, s.gaps...)
	for _, share := range s.shares() {
		share.Complete, share.ExitCode = len(share.gaps) == 0, s.exitCode(share.gaps)
		m.Builds, m.Runs = append(m.Builds, share.Member), append(m.Runs, share.run)
		m.IncompleteDetails, m.Running = append(m.IncompleteDetails, share.gaps...), append(m.Running, share.running...)
		m.ByteDownloads = append(m.ByteDownloads, share.downloads...)
	}
	m.IncompleteDetails = append(m.IncompleteDetails, selectionsWithoutMatch(m.Runs)...)
	s.summarizeSet(m, stopped)
	return m
}

// selectionsWithoutMatch returns a gap for each pattern that matched nothing in any member.
func selectionsWithoutMatch(runs []*manifest.Run) (gaps []manifest.Gap) {
	members := map[string]int{}
	for _, run := range runs {
		for _, gap := range run.Unmatched {
			members[gap.Message]++
			if members[gap.Message] == len(runs) {
				gaps = append(gaps, gap)
			}
		}
	}
	return gaps
}

func (s *setRun) summarizeSet(m *manifest.Manifest, stopped error) {
	s.summarize(m, stopped)
	m.Policy.Caps.SetCaps = s.policy.SetCaps
	m.Command.Options.SemanticQuery, m.Command.Options.BuildScope = m.Source.Query, s.policy.BuildScope
	for i, gap := range m.IncompleteDetails {
		if r := m.Recovery; r != nil && gap.Resource == nil && (gap.Code == manifest.GapSetThreshold || gap.Code == manifest.GapRecaptureRequired) {
			m.IncompleteDetails[i].Resource = &manifest.GapResource{
				Argv: r.Argv, Command: r.Command, ExecutionHost: r.ExecutionHost, ManifestPath: s.ManifestPath,
			}
		}
	}
}

// discoveryAccount has one attempt for the provider's list, and one for the document that stands for it in the snapshot.
func (s *setRun) discoveryAccount(discovery *manifest.Discovery) ([]manifest.Attempt, []manifest.Gap) {
	attempts, gaps := s.frozen.fetcher.account()
	document := attempts[0]
	document.ID, document.SHA256 = document.ID+":"+s.setRef.Query, discovery.SHA256
	if !document.Succeeded() {
		return attempts, gaps
	}
	document.Bytes = new(int64(len(s.document())))
	if paging := document.Paging; !discovery.SourceComplete {
		paging.Complete, paging.Truncated, paging.Total = false, true, nil
	}
	return append(attempts, document), gaps
}

func (s *setRun) setHeader() *manifest.Manifest {
	f, m := s.frozen, s.newManifest("collect", Command(s.provider.spec)+"s")
	m.SchemaVersion, m.ManifestID, m.Builds = 2, f.ManifestID, []manifest.Member{}
	search := s.finder.Describe()
	m.Source = new(s.place)
	m.Source.SetSource = manifest.SetSource{
		Query: search.Written, EffectiveQuery: search.Effective, QueryHash: s.setRef.Query, ResolvedDefinitions: search.Pipelines,
		Discovery: &manifest.Discovery{Scanned: search.Scanned, Pages: search.Pages},
	}
	d, digest := m.Source.Discovery, fmt.Sprintf("%x", sha256.Sum256(s.document()))
	d.CacheKey, d.CapturedAt, d.ViewID, d.SHA256 = s.setRef.Key(), providers.Time{Time: f.CapturedAt}, digest, digest
	if d.Returned, d.SourceComplete = len(s.members), f.complete; f.complete {
		d.Total = new(f.found)
	}
	return m
}

// saveProgress leaves a manifest that says the collection is under way, in case it is killed. It has no attempts and
// is written every few seconds at most, since rewriting them all after each build would take quadratic time.
func (s *setRun) saveProgress(always bool) {
	const interval = 2 * time.Second
	if !always && time.Since(s.frozen.savedAt) < interval {
		return
	}
	m, done := s.setHeader(), 0
	for _, member := range s.members {
		if member.fetcher != nil || member.share != nil || member.copied != nil {
			done++
		}
	}
	m.IncompleteDetails = []manifest.Gap{{
		Code: manifest.GapInProgress, Message: fmt.Sprintf("the collection is running or was killed, with %d of %d builds done; --resume continues it", done, len(s.members)),
	}}
	s.summarizeSet(m, nil)
	m.CompletedAt, s.frozen.savedAt = providers.Time{}, time.Now()
	// The checkpoint does not depend on this file, and the last save reports a failure.
	_ = m.Save(s.ManifestPath)
}

// recaptureManifest is for a resume whose frozen membership is gone. Finding it again would give another set.
func (s *setRun) recaptureManifest() *manifest.Manifest {
	m := s.setHeader()
	m.IncompleteDetails = []manifest.Gap{{
		Code: manifest.GapRecaptureRequired, Operation: s.setRef.Class.Operation,
		Message: "the checkpoint of this set's membership is gone (the cache was cleared, or the credential is another's); start it afresh",
	}}
	if len(m.Command.Argv) > 0 {
		m.Recovery = providers.NewRecovery("recapture", slices.DeleteFunc(m.Command.Without(), isResumeFlag))
	}
	s.summarizeSet(m, nil)
	return m
}

func maskedIn(members []manifest.Member) scrub.Counts {
	total := scrub.Counts{}
	for _, member := range members {
		total = total.Plus(member.Masked)
	}
	return total
}
