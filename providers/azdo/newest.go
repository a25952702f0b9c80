package azdo

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/hlx/hlx/providers"
)

// maxNewestScanned bounds the builds that are examined to list the newest.
const maxNewestScanned = 5000

var resultOf = map[providers.Outcome]string{providers.Passed: "succeeded", providers.Failed: "failed", providers.Cancelled: "canceled"}

// Project implements providers.Lister. It takes the URL of a project, or of anything in one.
func (p provider) Project(ask providers.Locator) (providers.Key, error) {
	if project, only := providers.OnlyProject(Provider, ask.Held); ask.Text == "" && only {
		return project, nil
	}
	project, _, ok := p.projectIn(ask.Text)
	if !ok {
		return "", providers.NotMine{}
	}
	return project.prefix(), project.Validate()
}

// Newest implements providers.Lister.
func (p provider) Newest(
	ctx context.Context, in providers.Evidence, project providers.Key, filter providers.Filter, gaps *providers.Gaps,
) (providers.Listing, error) {
	names := project.Segments()
	q := Query{Org: names[1], Project: names[2], DefinitionName: filter.Pipeline, Branch: filter.Branch, Result: resultOf[filter.Outcome]}
	return p.newest(ctx, in, q, filter, gaps)
}

// definitionOf is 0 unless the filter has a pipeline's id.
func definitionOf(filter providers.Filter) int64 {
	id, _ := parseID(path.Base(string(filter.PipelineID)))
	return id
}

// SetCommand implements providers.SetCollector.
func (provider) SetCommand(project providers.Key, filter providers.Filter, since providers.Time) []string {
	names := project.Segments()
	q := Query{Org: names[1], Project: names[2], DefinitionID: definitionOf(filter), Branch: filter.Branch, MinTime: since}
	return []string{"collect", "azdo-builds", "--query-json", string(q.Encode())}
}

// newest answers from the provider's list or, where that was not collected, from a set. The query has the filter's
// conditions already.
func (s Site) newest(
	ctx context.Context, in providers.Evidence, q Query, filter providers.Filter, gaps *providers.Gaps,
) (providers.Listing, error) {
	q, err := q.Normalize()
	if err != nil {
		return providers.Listing{}, err
	}
	var listing providers.Listing
	builds, err := newestListed(ctx, in, q, filter.Limit, gaps)
	if providers.IsKind(err, providers.NotInSnapshot) {
		builds, listing, err = newestInSets(ctx, in, q, filter, err, gaps)
	}
	for _, build := range builds[:min(len(builds), filter.Limit)] {
		listing.Runs = append(listing.Runs, s.describe(BuildRef{Project: q.ProjectRef(), ID: build.ID}, build))
	}
	return listing, err
}

func newestListed(ctx context.Context, in providers.Evidence, q Query, limit int, gaps *providers.Gaps) (builds []Build, _ error) {
	definitions, err := ResolveDefinitions(ctx, in.Source, q)
	if err != nil {
		return nil, err
	}
	if q.DefinitionName != "" && len(definitions) == 0 {
		return nil, unknownPipeline(q)
	}
	// With no end to its window, a repeated question finds its pages in the cache.
	asked := q.Effective(in.Now(), definitions)
	asked.MaxTime = providers.Time{}
	for build, err := range ScanBuilds(ctx, in.Source, asked, &ScanStats{MaxScanned: maxNewestScanned}) {
		if errors.Is(err, providers.ErrScanLimit) {
			gaps.Addf(providers.GapLimit, "only the newest %d builds were examined; narrow the filters", maxNewestScanned)
			break
		}
		if err != nil {
			return nil, err
		}
		if builds = append(builds, build); len(builds) == limit {
			break
		}
	}
	return builds, nil
}

func unknownPipeline(q Query) error {
	return fmt.Errorf("no pipeline of %s/%s is known as %.80q; names are case-sensitive", q.Org, q.Project, q.DefinitionName)
}

// newestInSets returns miss if no set has every match since its own start.
func newestInSets(
	ctx context.Context, in providers.Evidence, q Query, filter providers.Filter, miss error, gaps *providers.Gaps,
) (_ []Build, window providers.Listing, _ error) {
	sets, err := HeldSets(ctx, in.Source, in.Catalog, q.ProjectRef())
	if err != nil {
		return nil, window, err
	}
	for _, set := range slices.DeleteFunc(sets, func(set HeldSet) bool { return !set.SourceComplete }) {
		within, ok := set.Within(set.inOwnTerms(q, filter), set.CapturedAt)
		if !ok {
			continue
		}
		window = providers.Listing{Since: within.MinTime, Until: providers.Time{Time: set.CapturedAt}}
		if filter.MembersWillDo {
			for _, id := range set.Members {
				window.Members = append(window.Members, ClassBuild.Of(BuildRef{Project: q.ProjectRef(), ID: id}.IDs()).Key())
			}
			return nil, window, nil
		}
		answer, err := set.Select(ctx, in.Source, within, set.CapturedAt)
		if providers.IsKind(err, providers.NotInSnapshot) {
			continue
		}
		if unsure := len(answer.Changed) + len(answer.Unreadable); unsure > 0 {
			gaps.Addf(providers.GapUnreadable, "%d builds that may match changed or could not be read while they were collected", unsure)
		}
		// A set by another time has only some of the builds that were queued before its start.
		answer.Builds = slices.DeleteFunc(answer.Builds, func(b Build) bool { return b.QueueTime.Before(within.MinTime.Time) })
		slices.SortFunc(answer.Builds, q.Compare)
		return answer.Builds, window, err
	}
	return nil, providers.Listing{}, miss
}

// inOwnTerms puts a query as the set's own does, where the filter shows that to mean the same.
func (s HeldSet) inOwnTerms(q Query, filter providers.Filter) Query {
	if definition := definitionOf(filter); definition != 0 && definition == s.Query.DefinitionID {
		q.DefinitionID, q.DefinitionName = definition, ""
	}
	if own := s.effective(); filter.EndedWillDo && (own.Status == "completed" || own.TimeField() != q.TimeField()) {
		q.Status, q.QueryOrder = "completed", own.TimeField()+descending
	}
	return q
}

// Within starts a query where the set starts, and reports whether the set then covers it. It is for a query that lists
// the newest first and has no start of its own, since no older build can come before those of the set.
func (s HeldSet) Within(q Query, asOf time.Time) (Query, bool) {
	if !q.MinTime.IsZero() || q.Last != "" || !strings.HasSuffix(q.QueryOrder, descending) {
		return q, false
	}
	q.MinTime = s.effective().MinTime
	return q, s.Covers(q, asOf) && (q.MaxTime.IsZero() || !q.MaxTime.Before(q.MinTime.Time))
}
