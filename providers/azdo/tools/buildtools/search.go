package buildtools

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/azdo"
)

const (
	// maxScanned bounds the requests and the memory of one call.
	maxScanned = 50_000
	// pageSlack is how many builds a page may examine beyond its own rows and those before it.
	pageSlack = 5_000
)

// search is one call's question.
type search struct {
	env   *tools.Env
	in    Input
	query azdo.Query
	// view and after are nil unless the call continues a listing.
	view  *view
	after *azdo.Build
}

// found is the leading matches of a search: all of them, or at least those that its page needs.
type found struct {
	azdo.SetAnswer
	azdo.ScanStats
	capturedAt time.Time
	key        providers.Key
	// limited reports that the scan gave up before it had filled the page.
	limited bool
	// since is the start of the set that answered, if older builds may match too.
	since providers.Time
}

func newSearch(env *tools.Env, in Input) (*search, error) {
	in, err := in.tidied()
	if err != nil {
		return nil, err
	}
	s := &search{env: env, in: in}
	if s.query, err = in.query(azdo.SiteIn(env.Providers)); err != nil {
		return nil, err
	}
	s.in.Org, s.in.Project = s.query.Org, s.query.Project
	if s.view, err = parseView(in.ViewID, s.query); err != nil {
		return nil, err
	}
	s.after, err = parsePlace(in.After)
	return s, err
}

// run asks for the provider's list, and for a collected set if there is no such list to be had.
func (s *search) run(ctx context.Context) (found, error) {
	f, err := s.fromList(ctx)
	if providers.IsKind(err, providers.NotInSnapshot) {
		f, err = s.fromSets(ctx)
	}
	if err == nil && s.view != nil && s.after == nil && !s.view.holdsFor(f.Builds) {
		err = errViewChanged
	}
	return f, err
}

// asOf returns the capture time of the listing, which is that of its first call's evidence.
func (s *search) asOf(evidence time.Time) time.Time {
	if s.view != nil {
		return s.view.capturedAt
	}
	return evidence
}

// skipped counts the builds of a found that come before the page.
func (s *search) skipped() int {
	if s.after != nil {
		return 0
	}
	return s.in.Offset
}

func (s *search) needed() int {
	if s.view != nil && s.after == nil {
		return max(s.skipped()+s.in.Top, s.view.rows)
	}
	return s.skipped() + s.in.Top
}

func (s *search) wasShown(build azdo.Build) bool {
	return s.after != nil && s.query.Compare(build, *s.after) <= 0
}

func (s *search) fromList(ctx context.Context) (f found, err error) {
	if f.Definitions, err = azdo.ResolveDefinitions(ctx, s.env.Source, s.query); err != nil {
		return f, err
	}
	f.capturedAt, f.MaxScanned = s.asOf(s.env.Clock()), maxScanned
	if !s.in.All {
		f.MaxScanned = min(pageSlack+s.in.Offset+s.needed(), maxScanned)
	}
	asked := s.repeatable(f.capturedAt, f.Definitions)
	f.key = asked.BuildList().Key()
	for builds, err := range azdo.ScanBuildPages(ctx, s.env.Source, asked, &f.ScanStats) {
		if f.limited = errors.Is(err, providers.ErrScanLimit); err != nil && !f.limited {
			return f, err
		}
		f.capturedAt = s.asOf(f.FetchedAt)
		effective := s.query.Effective(f.capturedAt, f.Definitions)
		if effective.MinTime.Before(asked.MinTime.Time) {
			return f, asked.BuildList().Errorf(providers.NotInSnapshot, "the list that is held begins too late for this window")
		}
		f.Builds = append(f.Builds, slices.DeleteFunc(builds, func(b azdo.Build) bool { return !effective.Matches(b) || s.wasShown(b) })...)
		if !s.in.All && s.settled(f.Builds) >= s.needed() {
			break
		}
		tools.Progress(ctx, int64(f.Scanned), 0, fmt.Sprintf("%d builds examined, %d found", f.Scanned, len(f.Builds)))
	}
	text.Sort(f.Builds, s.query.Compare)
	if !f.Exhausted && !f.limited {
		f.Builds = f.Builds[:s.settled(f.Builds)]
	}
	return f, nil
}

// repeatable is the effective query, widened so that it does not depend on the moment of the call. A repeated call
// then asks for the same pages, which the cache has.
func (s *search) repeatable(now time.Time, definitions []azdo.Definition) azdo.Query {
	q := s.query.Effective(now, definitions)
	if q.MaxTime = s.query.MaxTime; s.query.Last != "" && q.MaxTime.IsZero() {
		// The window counts back from the first page's time, which is earlier if it comes from the cache.
		q.MinTime.Time = q.MinTime.Add(-time.Minute).Truncate(time.Hour)
	}
	return q
}

// settled counts the builds whose place is certain. The provider's next page can still hold ties of the last ones.
func (s *search) settled(builds []azdo.Build) int {
	n := len(builds)
	for n > 0 && s.query.TimeOf(builds[n-1]).Equal(s.query.TimeOf(builds[len(builds)-1])) {
		n--
	}
	return n
}
