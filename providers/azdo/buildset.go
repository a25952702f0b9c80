package azdo

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/hlx/hlx/providers"
)

// BuildSet says which builds a query found. A collector writes it into a snapshot; no provider serves it.
//
// It holds no capture time, so that unchanged evidence has one snapshot id: that time is its Entry.FetchedAt. Its
// rows are the members' own build records, which a threshold or a failure can leave out of the snapshot.
type BuildSet struct {
	// Query is normalized, and not effective.
	Query Query `json:"query"`
	// Definitions are the pipelines that the query's name stood for.
	Definitions []Definition `json:"definitions"`
	Members     []int64      `json:"members"`
	// SourceComplete reports that Members is every match: no limit or failure cut the discovery short.
	SourceComplete bool `json:"sourceComplete"`
}

// Ref names the set.
func (s BuildSet) Ref() providers.Ref {
	return ClassBuildSet.Of(providers.Resource{Org: s.Query.Org, Project: s.Query.Project, Query: s.Query.Hash()})
}

// Encode returns the set's document, which does not depend on the order in which its lists were found.
func (s BuildSet) Encode() []byte {
	s.Definitions = distinctDefinitions(append([]Definition{}, s.Definitions...))
	s.Members = append([]int64{}, s.Members...)
	slices.Sort(s.Members)
	s.Members = slices.Compact(s.Members)
	data, _ := json.Marshal(s) // No field can fail to encode.
	return data
}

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

// covers reports whether every build that matches inner also matches q. Both are effective. It may miss a proof,
// and never claims a false one.
func (q Query) covers(inner Query) bool {
	return q.TimeField() == inner.TimeField() &&
		!inner.MinTime.Before(q.MinTime.Time) && !inner.MaxTime.After(q.MaxTime.Time) &&
		q.coversDefinitions(inner) &&
		// A pull request is its branch and one more condition.
		unsetOr(q.sourceBranch(), inner.sourceBranch()) && unsetOr(q.PRNumber, inner.PRNumber) &&
		coversPattern(q.BuildNumber, inner.BuildNumber) && containsAll(inner.Tags, q.Tags) &&
		coversChoice(q.Status, inner.Status, allows) && coversChoice(q.Result, inner.Result, allows) &&
		coversChoice(q.Reason, inner.Reason, allowsReason) &&
		unsetOr(q.RepositoryID, inner.RepositoryID) &&
		(q.RepositoryType == "" || strings.EqualFold(q.RepositoryType, inner.RepositoryType))
}

// coversDefinitions never takes an id for a name, since pipelines in different folders can share one.
func (q Query) coversDefinitions(inner Query) bool {
	switch {
	case q.DefinitionID != 0:
		return q.DefinitionID == inner.DefinitionID
	case q.DefinitionName != "" && inner.DefinitionID != 0:
		return slices.Contains(q.DefinitionIDs, inner.DefinitionID)
	}
	return coversPattern(q.DefinitionName, inner.DefinitionName)
}

func coversChoice(outer, inner string, allowed func(filter, value string) bool) bool {
	return outer == "" || outer == anyValue || inner != "" && inner != anyValue && allowed(outer, inner)
}

// coversPattern reports whether outer matches all that inner does. A wildcard of inner can stand for any text, so
// only a "*" of outer can absorb it.
func coversPattern(outer, inner string) bool {
	_, innerIsGlob := literalPrefix(inner)
	switch {
	case outer == "" || outer == inner:
		return true
	case inner == "" || innerIsGlob && strings.Contains(outer, "?"):
		return false
	}
	return providers.MatchGlob(outer, inner)
}
