package azdo

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"time"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/providers"
)

const badRequest = 400

// The values of ScanStats.StatusApplied.
const (
	StatusByProvider = "provider"
	StatusByClient   = "client"
)

// ScanStats bounds one scan and follows its progress.
type ScanStats struct {
	// MaxScanned, if positive, is the most builds to examine.
	MaxScanned int

	// Scanned counts distinct builds, whether they matched or not.
	Scanned int
	Pages   int
	// StatusApplied says who filtered by status, and is empty for a query without one.
	StatusApplied string
	// FetchedAt is that of the first page, and zero if none was needed.
	FetchedAt time.Time
	// Exhausted reports that the list's last page has been examined.
	Exhausted bool
}

// ResolveDefinitions returns the pipelines that the query's name stands for, by id, or nil if it has no name.
func ResolveDefinitions(ctx context.Context, source providers.Source, q Query) ([]Definition, error) {
	if q.DefinitionName == "" {
		return nil, nil
	}
	listed, err := providers.All(pagedRows(ctx, source, q.definitionList(), func(d Definition) int64 { return d.ID }))
	if err != nil {
		return nil, err
	}
	return distinctDefinitions(slices.DeleteFunc(listed, func(d Definition) bool { return !providers.MatchGlob(q.DefinitionName, d.Name) })), nil
}

func distinctDefinitions(definitions []Definition) []Definition {
	text.Sort(definitions, func(a, b Definition) int { return cmp.Compare(a.ID, b.ID) })
	return slices.CompactFunc(definitions, func(a, b Definition) bool { return a.ID == b.ID })
}

// ScanBuilds yields each build that matches an effective query, once and in the query's order. A page is opened
// only when its rows are wanted. An error ends the sequence.
func ScanBuilds(ctx context.Context, source providers.Source, effective Query, stats *ScanStats) iter.Seq2[Build, error] {
	return func(yield func(Build, error) bool) {
		for builds, err := range ScanBuildPages(ctx, source, effective, stats) {
			if err != nil {
				yield(Build{}, err)
			}
			for _, build := range builds {
				if !yield(build, nil) {
					return
				}
			}
		}
	}
}

// ScanBuildPages is ScanBuilds by the page. It yields pages without a match too.
func ScanBuildPages(ctx context.Context, source providers.Source, effective Query, stats *ScanStats) iter.Seq2[[]Build, error] {
	return func(yield func([]Build, error) bool) {
		*stats = ScanStats{MaxScanned: stats.MaxScanned, Exhausted: effective.isEmpty()}
		scan := buildScan{source: source, query: effective, stats: stats, seen: map[int64]bool{}}
		scan.chooseList(effective)
		for !stats.Exhausted {
			builds, err := scan.nextPage(ctx)
			if (err == nil || len(builds) > 0) && !yield(builds, nil) {
				return
			}
			if err != nil {
				yield(nil, err)
				return
			}
		}
	}
}

// isEmpty reports whether no build can match.
func (q Query) isEmpty() bool {
	return q.DefinitionName != "" && len(q.DefinitionIDs) == 0 || !q.MaxTime.IsZero() && q.MinTime.After(q.MaxTime.Time)
}

type buildScan struct {
	source providers.Source
	query  Query
	stats  *ScanStats
	list   providers.Ref
	seen   map[int64]bool
}

// chooseList makes the provider's part of the work that of sent.
func (s *buildScan) chooseList(sent Query) {
	s.list = sent.BuildList()
	switch {
	case s.query.Status == "":
	case s.list != s.withoutStatus().BuildList():
		s.stats.StatusApplied = StatusByProvider
	default:
		s.stats.StatusApplied = StatusByClient
	}
}

func (s *buildScan) withoutStatus() Query {
	q := s.query
	q.Status = ""
	return q
}

func (s *buildScan) nextPage(ctx context.Context) ([]Build, error) {
	ref := s.list.AtPage(int64(s.stats.Pages))
	builds, entry, err := readPage[Build](ctx, s.source, ref)
	switch failure := providers.AsError(err); {
	case failure != nil && failure.HTTPStatus == badRequest && ref.Page == 0 && s.stats.StatusApplied == StatusByProvider:
		// The service refuses some pairs of status and order.
		s.chooseList(s.withoutStatus())
		return s.nextPage(ctx)
	case err != nil:
		return nil, err
	}
	if s.stats.Pages++; ref.Page == 0 {
		s.stats.FetchedAt = entry.FetchedAt
	}
	matches, err := s.examine(builds)
	s.stats.Exhausted = err == nil && !entry.More
	return matches, err
}

// examine returns the new matches of a page, and with ErrScanLimit those that came before the limit.
func (s *buildScan) examine(builds []Build) (matches []Build, err error) {
	text.Sort(builds, s.query.Compare)
	for _, build := range builds {
		if s.seen[build.ID] {
			continue
		}
		if s.stats.MaxScanned > 0 && s.stats.Scanned == s.stats.MaxScanned {
			return matches, providers.ErrScanLimit
		}
		s.seen[build.ID] = true
		if s.stats.Scanned++; s.query.Matches(build) {
			matches = append(matches, build)
		}
	}
	return matches, nil
}
