package azdo

import (
	"context"
	"slices"

	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/helix"
)

func (p provider) Recollect(ctx context.Context, in providers.Evidence, miss providers.Miss) (providers.Key, []string) {
	build, ok := buildFor(ctx, in.Source, miss)
	if !ok {
		return "", nil
	}
	key := ClassBuild.Of(build.IDs()).Key()
	argv, scopes := []string{"collect", "azdo-build", p.WebURL(build)}, providers.Scopes{}
	if len(miss.Argv) > 0 && ClassBuild.Of(miss.Subject).Key() == key {
		argv, scopes = miss.Argv, miss.Scopes
	}
	return key, slices.Concat(argv, widening(ctx, in.Source, miss.Ref, scopes))
}

// buildFor returns the build whose collection can take a resource. One that no build is known to own goes with the
// snapshot's first that could.
func buildFor(ctx context.Context, source providers.Source, miss providers.Miss) (BuildRef, bool) {
	if miss.BuildID != 0 || miss.Class == helix.ClassLink {
		return BuildOf(miss.Resource), miss.BuildID != 0
	}
	for _, key := range slices.Concat([]providers.Key{miss.Holder}, miss.Held) {
		held, other := ClassBuild.Parse(key)
		if other != nil || miss.Org != "" && (miss.Org != held.Org || miss.Project != held.Project) {
			continue
		}
		build, _ := readerOf(source, held).withCapitals(ctx)
		return build, true
	}
	return BuildRef{}, false
}

// widening returns the flags that make a collection take a resource: a wider scope if there is one, since the next
// question will be like this one, and otherwise the key with those that a tool reads next.
func widening(ctx context.Context, source providers.Source, ref providers.Ref, scopes providers.Scopes) []string {
	var flags []string
	switch ref.Class {
	case ClassBuild, ClassTimeline, ClassLogList, ClassChanges, ClassArtifacts:
		return nil
	case ClassLog:
		if scopes.Logs != "all" && mayList(ctx, source, ref) {
			return []string{"--log-scope", "all"}
		}
	case ClassTestRuns, ClassTestResults, ClassTestResult:
		if scopes.Tests == "none" {
			flags = []string{"--test-scope", "failed"}
		}
		if ref.Class == ClassTestRuns {
			return flags
		}
	}
	if ref.Key().Provider() == helix.Provider && scopes.Helix == "none" {
		flags = []string{"--helix-scope", "suggested"}
	}
	for _, class := range takenWith(ctx, source, ref) {
		flags = append(flags, "--include-key", string(class.Of(ref.Resource).AtPage(0).Key()))
	}
	return flags
}

// mayList is false for a log that the snapshot's list lacks, which no scope would take.
func mayList(ctx context.Context, source providers.Source, log providers.Ref) bool {
	logs, err := readerOf(source, log).Logs(ctx)
	return err != nil || slices.ContainsFunc(logs, func(listed LogInfo) bool { return listed.ID == log.LogID })
}

// takenWith returns the classes to collect for a resource. Members that a pattern selects come from the whole archive.
func takenWith(ctx context.Context, source providers.Source, ref providers.Ref) []*providers.Class {
	catalog, whole := ClassAttachmentCatalog, ClassAttachment
	if ref.ArtifactID != 0 {
		catalog, whole = ClassArtifactCatalog, ClassArtifact
	}
	switch {
	case ref.Class == helix.ClassJob:
		return []*providers.Class{helix.ClassWorkItems}
	case ref.Class == helix.ClassWorkItem, ref.Class == helix.ClassConsole, ref.Class == helix.ClassFiles:
		return []*providers.Class{helix.ClassWorkItem, helix.ClassConsole, helix.ClassFiles}
	case ref.Class == catalog, ref.MemberPath != "" && providers.Holds(ctx, source, catalog.Of(ref.Resource)):
		return []*providers.Class{whole}
	}
	return []*providers.Class{ref.Class}
}
