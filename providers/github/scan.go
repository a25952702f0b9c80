package github

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"net/url"
	"slices"
	"time"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/providers"
)

const (
	// listCap is where GitHub ends a filtered list, whatever its total_count says.
	listCap = 1000
	// maxOvercount is how far total_count may exceed the rows of a list that GitHub has ended, since it counts runs
	// that it does not list. Any further, and a whole page is missing.
	maxOvercount = 99
	// pagesPerWindow aims a split at a window that is nearly full.
	pagesPerWindow = 8

	// Seconds since 1970 that stand for the open ends of a window: the years 2000 and 2100.
	earliest, latest = 946684800, 4102444800
)

// WorkflowFilter is the part of a run list's query that goes into the route.
const WorkflowFilter = "workflow"

var (
	errStopped    = errors.New("the caller has enough")
	errPastWindow = errors.New("the rest of the list is too old")
)

// ScanStats bounds one scan and follows its progress.
type ScanStats struct {
	// MaxScanned, if positive, is the most runs to examine.
	MaxScanned int

	// Scanned counts distinct runs, whether they matched or not.
	Scanned int
	Pages   int
}

// ScanRuns yields each run that matches an effective query, once and newest first. A page is opened only when its
// rows are wanted, and which are opened depends only on the query and the pages before. A sequence that ends without
// an error is complete. MaxTime may be unset, which lets a repeated question find its pages in the cache.
func (s Site) ScanRuns(ctx context.Context, source providers.Source, effective Query, stats *ScanStats) iter.Seq2[Run, error] {
	return func(yield func(Run, error) bool) {
		*stats = ScanStats{MaxScanned: stats.MaxScanned}
		scan := runScan{source: source, gitea: s.IsGitea(), stats: stats, seen: map[int64]bool{}, yield: yield}
		if err := scan.run(ctx, effective); err != nil && !errors.Is(err, errStopped) {
			yield(Run{}, err)
		}
	}
}

// window is a range of creation times in whole seconds, with both ends.
type window struct{ from, to int64 }

func (q Query) window() window {
	w := window{from: max(earliest, q.MinTime.Add(time.Second-1).Unix()), to: latest}
	if !q.MaxTime.IsZero() {
		w.to = min(latest, q.MaxTime.Unix())
	}
	return w
}

func (w window) lacks(run Run) bool {
	return run.CreatedAt.Unix() < w.from || run.CreatedAt.Unix() > w.to
}

// split halves a window, or cuts it nearer its end if a page of its runs, newest first, shows them to be dense.
func (w window) split(page []Run) (newer, older window) {
	cut := (w.from + w.to) / 2
	if len(page) > 0 {
		newest, oldest := page[0].CreatedAt.Unix(), page[len(page)-1].CreatedAt.Unix()
		cut = max((w.from+newest)/2, newest-pagesPerWindow*(newest-oldest)-1)
	}
	cut = min(max(cut, w.from), w.to-1)
	return window{from: cut + 1, to: w.to}, window{from: w.from, to: cut}
}

// list names the first page of the provider's list for a window.
func (q Query) list(w window) providers.Ref {
	filter := url.Values{"per_page": {"100"}}
	set := func(name, value string, send bool) {
		if send && value != "" {
			filter.Set(name, value)
		}
	}
	stamp := func(second int64) string { return time.Unix(second, 0).UTC().Format(time.RFC3339) }
	set(WorkflowFilter, q.route(), true)
	// GitHub's description of the filter leaves this one conclusion out.
	set("status", q.Status, q.Status != StartupFailure)
	set("created", stamp(w.from)+".."+stamp(w.to), w != window{from: earliest, to: latest})
	for name, value := range map[string]string{"branch": q.Branch, "event": q.Event, "actor": q.Actor, "head_sha": q.HeadSHA} {
		set(name, value, true)
	}
	return ClassRunList.Of(providers.Resource{RepoOwner: q.Repo.Owner, Repo: q.Repo.Name, Query: filter.Encode()})
}

type runScan struct {
	source providers.Source
	gitea  bool
	// query is what the provider is asked, and filter what its rows must meet.
	query   Query
	filter  *matcher
	stats   *ScanStats
	seen    map[int64]bool
	matched bool
	yield   func(Run, error) bool
}

func (s *runScan) run(ctx context.Context, q Query) (err error) {
	if s.filter, err = newMatcher(ctx, s.source, q); err != nil {
		return err
	}
	s.query = s.filter.query
	if s.gitea {
		s.query = s.query.forGitea()
	} else if s.query.route() != "" {
		// The provider chooses by id or file, and knows of renames that the records do not show.
		s.filter.query.Workflow = ""
	}
	err = s.read(ctx, s.query.window())
	if errors.Is(err, errPastWindow) {
		err = nil
	}
	// GitHub has no list for a file or id that it does not know, and Gitea's has no match.
	if inVain := providers.IsKind(err, providers.NotFound) || s.gitea && err == nil; inVain && !s.matched {
		err = cmp.Or(s.refuseUnknownFile(ctx, q), err)
	}
	return cmp.Or(err, s.filter.finish())
}

func (s *runScan) refuseUnknownFile(ctx context.Context, q Query) error {
	if !routable().MatchString(q.Workflow) {
		return nil
	}
	// Without the list, the scan's own outcome stands.
	if all, err := ReadWorkflows(ctx, s.source, q.Repo); err == nil && len(all.selectedBy(q)) == 0 {
		return all.refuse(q)
	}
	return nil
}

// read yields a window's runs. Those of a first page come before any split, since most callers want no more.
func (s *runScan) read(ctx context.Context, w window) error {
	if w.from > w.to {
		return nil
	}
	list, count := s.query.list(w), newTally()
	for page, err := range providers.Pages[Page](ctx, s.source, list) {
		if err != nil {
			return err
		}
		s.stats.Pages++
		text.Sort(page.Runs, NewestFirst)
		count.expect(page.TotalCount)
		if err := s.examine(page.Runs, count); err != nil {
			return err
		}
		if !s.gitea && (page.TotalCount >= listCap || len(count.seen) >= listCap) {
			return s.readCapped(ctx, w, page.Runs)
		}
	}
	switch {
	case s.gitea:
		return count.check(list, 0)
	case len(count.seen) == 0:
		// No rows at all are more likely an empty reply than a count that is far off.
		return count.check(list, 1)
	}
	return count.check(list, maxOvercount)
}

func (s *runScan) readCapped(ctx context.Context, w window, page []Run) error {
	list := s.query.list(w)
	switch {
	case w.from == w.to:
		return list.Errorf(providers.InvalidResponse, "%d or more runs of %s were created in the second %s, and GitHub lists no more than that; add a filter",
			listCap, s.query.Repo, time.Unix(w.from, 0).UTC().Format(time.RFC3339))
	case slices.ContainsFunc(page, w.lacks):
		return list.Errorf(providers.InvalidResponse, "GitHub ignored the time range of a list of %s, so it cannot be read past %d runs; add a filter", s.query.Repo, listCap)
	}
	newer, older := w.split(page)
	if err := s.read(ctx, newer); err != nil {
		return err
	}
	return s.read(ctx, older)
}

func (s *runScan) examine(runs []Run, count *tally) error {
	for _, run := range runs {
		switch {
		case !count.isNew(run.ID) || s.seen[run.ID]:
			continue
		case s.gitea && !run.CreatedAt.IsZero() && run.CreatedAt.Before(s.filter.query.MinTime.Time):
			// Gitea lists by id, so the runs after this one were created before it started.
			return errPastWindow
		case s.stats.MaxScanned > 0 && s.stats.Scanned == s.stats.MaxScanned:
			return providers.ErrScanLimit
		}
		s.seen[run.ID] = true
		s.stats.Scanned++
		if err := s.offer(run); err != nil {
			return err
		}
	}
	return nil
}

func (s *runScan) offer(run Run) error {
	matched, err := s.filter.matches(run)
	if !matched {
		return err
	}
	s.matched = true
	if !s.yield(run, nil) {
		return errStopped
	}
	return nil
}
