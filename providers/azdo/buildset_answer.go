package azdo

import (
	"context"
	"slices"
	"time"

	"github.com/hlx/hlx/providers"
)

// HeldSet is a BuildSet as a snapshot holds it.
type HeldSet struct {
	BuildSet
	CapturedAt time.Time
}

// HeldSets returns the sets of a project, the latest first.
func HeldSets(ctx context.Context, source providers.Source, catalog providers.Catalog, project Project) (sets []HeldSet, _ error) {
	err := providers.EachDocument(ctx, source, catalog, project.prefix()+"/buildsets", ClassBuildSet, func(set BuildSet, entry providers.Entry) {
		// A newer hlx may know filters that this one would drop, and so take a narrow set for a wide one.
		var invalid error
		if set.Query, invalid = set.Query.Normalize(); invalid == nil && set.Ref().Key() == entry.Key {
			sets = append(sets, HeldSet{BuildSet: set, CapturedAt: entry.FetchedAt})
		}
	})
	slices.SortStableFunc(sets, func(a, b HeldSet) int { return b.CapturedAt.Compare(a.CapturedAt) })
	return sets, err
}

// Covers reports whether the set's query provably selects every match of q, which is of the same project. asOf stands
// in for an unset maxTime. The answer is whole only if the set is also SourceComplete.
func (s HeldSet) Covers(q Query, asOf time.Time) bool {
	return s.effective().covers(q.Effective(asOf, s.Definitions))
}

func (s HeldSet) effective() Query { return s.Query.Effective(s.CapturedAt, s.Definitions) }

// SetAnswer is the part of a set that a query selects.
type SetAnswer struct {
	// Builds are in the query's order.
	Builds []Build
	// Definitions are those of the query's name. A set that has no name knows only those of its members.
	Definitions []Definition
	// Changed are members that may have matched when they were found, and whose record has since left the set.
	Changed []int64
	// Unreadable are members whose record the provider refused, so whether they match is unknown.
	Unreadable []int64
}

// Select answers a query that the set covers, from its members' records. A record that was not collected is a
// not_in_snapshot error.
func (s HeldSet) Select(ctx context.Context, source providers.Source, q Query, asOf time.Time) (SetAnswer, error) {
	var answer SetAnswer
	var members []Build
	known := slices.Clone(s.Definitions)
	for _, id := range slices.Compact(slices.Sorted(slices.Values(s.Members))) {
		build, err := Reader{Source: source, BuildRef: BuildRef{Project: s.Query.ProjectRef(), ID: id}}.Build(ctx)
		switch failure := providers.AsError(err); {
		case err == nil:
			members, known = append(members, build), append(known, build.Definition)
		case failure == nil || failure.Kind == providers.NotInSnapshot || failure.Provider == providers.LocalProvider:
			return SetAnswer{}, err
		default:
			answer.Unreadable = append(answer.Unreadable, id)
		}
	}
	known = distinctDefinitions(known)
	whole, wanted := s.effective(), q.Effective(asOf, known)
	for _, build := range members {
		switch {
		case wanted.Matches(build):
			answer.Builds = append(answer.Builds, build)
		case wanted.matchesFixed(build) && !whole.Matches(build):
			answer.Changed = append(answer.Changed, build.ID)
		}
	}
	slices.SortFunc(answer.Builds, q.Compare)
	answer.Definitions = slices.DeleteFunc(known, func(d Definition) bool { return !slices.Contains(wanted.DefinitionIDs, d.ID) })
	return answer, nil
}
