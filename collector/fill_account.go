package collector

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hlx/hlx/internal/storage/archive"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
)

// leafRoles lead a collection to nothing further, so holding such a resource closes its gap.
const leafRoles = providers.RoleLeaf | providers.RoleLog | providers.RoleFile

// buildManifest is the parent's manifest with the fill's attempts. Its command, source and policy stay, since replay
// builds on them.
func (f *filling) buildManifest(ctx context.Context, missed []providers.Key, stopped error) *manifest.Manifest {
	f.explain(missed, stopped != nil)
	own := f.newManifest("collect", phaseFill)
	m := &manifest.Manifest{Header: f.before.Header, ByteDownloads: f.before.ByteDownloads}
	m.Parent = &manifest.Parent{
		ID: f.before.Snapshot.ID, ManifestID: f.before.ManifestID, CollectedAt: f.before.CollectedAt(), FilledBy: own.Command,
	}
	m.Parent.FilledBy.Options = withDefaults(f.options())
	m.ManifestID, m.HlxVersion, m.GeneratedAt, m.Cache, m.Snapshot = own.ManifestID, own.HlxVersion, own.GeneratedAt, own.Cache, manifest.Snapshot{}
	f.addAccess(m, own)
	f.addHoldings(ctx, m)

	attempts, gaps := f.accountOwn()
	m.Attempts, m.IncompleteDetails = f.inherit()
	if len(m.IncompleteDetails) == 0 {
		m.Recovery = nil
	}
	if hard, ok := errors.AsType[hardError](stopped); ok {
		gaps = slices.Insert(gaps, 0, manifest.Gap{Code: manifest.GapHardError, Message: hard.Error()})
	} else if stopped != nil {
		gaps = slices.Insert(gaps, 0, manifest.Gap{
			Code: manifest.GapCancelled, Operation: phaseFill, Message: fmt.Sprintf("the fill stopped early (%v), so some calls may still miss", stopped),
		})
	}
	if slices.ContainsFunc(gaps, func(gap manifest.Gap) bool { return gap.Code != manifest.GapBuildChanged }) && len(own.Command.Argv) > 0 {
		// Starting from the parent again also repeats the requests that were refused.
		argv := append(own.Command.Without("export", "timeout"), "--allow-large", "--export", manifest.ResumedPath(f.Export, text.RandomHex(16)))
		m.Recovery = providers.NewRecovery("live_recollection", argv)
	}
	m.Attempts, m.IncompleteDetails = append(m.Attempts, attempts...), append(gaps, m.IncompleteDetails...)
	m.CompletedAt, m.Summary = providers.Time{Time: time.Now()}, manifest.Summarize(m.Attempts)
	m.Complete, m.ExitCode = len(m.IncompleteDetails) == 0, f.exitCode(m.IncompleteDetails)
	return m
}

// explain makes sure that no call is left with a miss that the manifest does not declare.
func (f *filling) explain(missed []providers.Key, stopped bool) {
	for _, key := range missed {
		ref, err := providers.Resolve(f.classes, key)
		if err != nil || stopped || f.withheld[key] {
			continue
		}
		if !slices.ContainsFunc(f.attempts, func(a *attempt) bool { return a.ID == fillID(ref) && a.Required && !a.Succeeded() }) {
			f.forget(fillID(ref))
			f.leave(ref, errors.New("a call still misses it"))
		}
	}
}

func (f *filling) accountOwn() (attempts []manifest.Attempt, gaps []manifest.Gap) {
	slices.SortFunc(f.attempts, func(a, b *attempt) int { return cmp.Compare(a.ID, b.ID) })
	gaps = slices.SortedFunc(slices.Values(f.gaps), func(a, b manifest.Gap) int { return cmp.Compare(a.Message, b.Message) })
	for _, a := range f.attempts {
		attempts = append(attempts, a.Attempt)
		if a.Required && !a.Succeeded() {
			gaps = append(gaps, gapOf(a.Attempt))
		}
	}
	return attempts, gaps
}

// inherit returns the parent's attempts and gaps, less those that the fill has overtaken.
func (f *filling) inherit() (attempts []manifest.Attempt, gaps []manifest.Gap) {
	made := map[string]*attempt{}
	for _, a := range f.attempts {
		made[a.ID] = a
	}
	for _, a := range f.before.Attempts {
		again, _ := f.remade(made, a.Operation, a.Resource)
		if made[a.ID] != nil || again != nil && !a.Succeeded() {
			continue
		}
		if a.Succeeded() {
			a.Outcome = manifest.Cached
		}
		attempts = append(attempts, a)
	}
	for _, gap := range f.before.IncompleteDetails {
		if gap, stands := f.revise(gap, made); stands {
			gaps = append(gaps, gap)
		}
	}
	return attempts, gaps
}

// revise returns a gap of the parent as it is now, and whether it is still one.
func (f *filling) revise(gap manifest.Gap, made map[string]*attempt) (manifest.Gap, bool) {
	switch {
	case isArtifactGap(gap):
		return gap, false
	case gap.Resource == nil:
		return gap, true
	case gap.Operation == phaseFill:
		// An earlier fill's doubt gives way to this one's finding.
		return gap, !slices.ContainsFunc(f.checked, func(o *owner) bool { return o.Resource == gap.Resource.Resource && o.failure == nil })
	case gap.Code != manifest.GapFetchFailed && gap.Code != manifest.GapFetchSkipped:
		return gap, true
	}
	again, class := f.remade(made, gap.Operation, gap.Resource.Resource)
	switch {
	case again == nil:
		return gap, true
	case slices.ContainsFunc(f.before.Attempts, func(a manifest.Attempt) bool { return a.ID == again.ID }) && gap.Operation == again.Operation &&
		!strings.Contains(gap.Message, leadsOn):
		// It was an earlier fill's, which followed no policy.
		return gap, false
	case again.Succeeded() && !class.Is(leafRoles):
		gap.Code, gap.Message = manifest.GapFetchSkipped, string(again.CacheKey)+leadsOn
		return gap, true
	}
	// A new attempt that is required brings its own gap.
	return gap, !again.Succeeded() && !again.Required
}

const leadsOn = " is now held, but of what it leads to only that which the calls needed; collect anew for the rest"

// remade finds the fill's attempt at the resource of an earlier attempt or gap.
func (f *filling) remade(made map[string]*attempt, operation string, ids providers.Resource) (*attempt, *providers.Class) {
	for _, class := range f.classes {
		if class.Operation != operation {
			continue
		}
		if ref := class.Of(ids); made[fillID(ref)] != nil && strings.EqualFold(ref.TimelineID, ids.TimelineID) && ref.MemberPath == ids.MemberPath {
			return made[fillID(ref)], class
		}
	}
	return nil, nil
}

// addAccess notes the servers and identities that are new to the snapshot.
func (f *filling) addAccess(m, own *manifest.Manifest) {
	m.Endpoints, m.Auth = manifest.Endpoints{}, manifest.Auth{}
	maps.Copy(m.Endpoints, f.before.Endpoints)
	maps.Copy(m.Auth, f.before.Auth)
	for service, now := range own.Auth {
		if !slices.ContainsFunc(f.attempts, func(a *attempt) bool { return a.Provider == service }) {
			continue
		}
		identity, wasRead := m.Auth[service]
		if !wasRead {
			identity = now
		} else if identity.CachePartition != now.CachePartition {
			warning := fmt.Sprintf("A fill added evidence that was read as %s (%s).", now.CachePartition, now.Path)
			identity.Warnings = append(slices.Clone(identity.Warnings), warning)
		}
		m.Endpoints[service], m.Auth[service] = own.Endpoints[service], identity
	}
}

// addHoldings lists the new builds, runs and jobs after the parent's, and counts what was masked in the new evidence.
func (f *filling) addHoldings(ctx context.Context, m *manifest.Manifest) {
	for entry, err := range f.view.List(ctx, "") {
		if err == nil && f.inherits(entry.Key) {
			f.view.Drop(entry.Key)
		}
	}
	var added manifest.Manifest
	f.describe(ctx, &added, f.view, f.view.Masked())
	for i := range added.Holdings.Builds {
		added.Holdings.Builds[i].Filled = true
	}
	m.Holdings = manifest.Holdings{
		Builds: slices.Concat(m.Holdings.Builds, added.Holdings.Builds), Runs: slices.Concat(m.Holdings.Runs, added.Holdings.Runs),
		HelixJobs: slices.Concat(m.Holdings.HelixJobs, added.Holdings.HelixJobs),
		OtherRuns: slices.Concat(m.Holdings.OtherRuns, added.Holdings.OtherRuns),
	}
	m.Redaction = archive.Redaction(archive.CountsOf(m.Redaction).Plus(f.view.Masked()), m.Redaction.SecretShapes)
}
