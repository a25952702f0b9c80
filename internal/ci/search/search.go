// Package search looks for a pattern in every log and test failure that a snapshot or a cache holds.
//
// A search first counts the matching lines of all the evidence, on every core, and keeps only the counts. A page is
// then read from the few pieces that have its lines.
package search

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"sync"

	"github.com/hlx/hlx/internal/text/logtext"
	"github.com/hlx/hlx/providers"
)

// Request is one search.
type Request struct {
	Providers providers.Set
	// Evidence is searched as far as it is held.
	Evidence providers.Evidence
	Pattern  *logtext.Pattern
	Filter   Filter
	// InBaseline, if set, tells the runs that are held only as far as the verdicts on another read them.
	InBaseline func(run providers.Key) bool
	// Progress, if set, is told of the bytes scanned, by one goroutine at a time.
	Progress func(done, total int64)
}

// Searched says how much evidence was read. Bytes and Lines are those of logs and consoles.
type Searched struct {
	Builds       int   `json:"builds"`
	Logs         int   `json:"logs"`
	Consoles     int   `json:"consoles"`
	TestFailures int   `json:"testFailures"`
	Lines        int64 `json:"lines"`
	Bytes        int64 `json:"bytes"`
	// Unfinished counts the logs and consoles that were fetched before their build or job was known to have ended.
	Unfinished int `json:"unfinished,omitempty"`
}

// Absent counts what is known to exist and could not be searched.
type Absent struct {
	providers.Absent
	// Undescribed counts the builds that a filter could not judge, since their record is not held or does not say.
	Undescribed int `json:"undescribedBuilds,omitempty"`
	// Baseline counts the builds of a baseline that meet the filter. What they lack is in no other count.
	Baseline int `json:"baselineBuilds,omitempty"`
}

// Result is a search's totals, from which pages of matches are read.
type Result struct {
	// Builds are those with matches, newest first.
	Builds   []*Build
	Matches  int64
	Searched Searched
	Absent   Absent
	// Gaps are the failures to read what is held, recorded ones included, and the logs that are held only in part.
	Gaps []*providers.Error
	// MayRepeat says that a Job had too many distinct matches for all its repeats to be recognised.
	MayRepeat bool

	request Request
	corpus  *corpus
	mu      sync.Mutex
}

// Run counts the matching lines.
func Run(ctx context.Context, request Request) (*Result, error) {
	c, err := gather(ctx, request.Providers, request.Evidence)
	if err != nil {
		return nil, err
	}
	r := &Result{request: request, corpus: c}
	builds := r.chooseBuilds()
	if err := r.count(ctx, builds); err != nil {
		return nil, err
	}
	if err := r.dropRepeats(ctx, builds); err != nil {
		return nil, err
	}
	for _, build := range builds {
		r.tally(build)
	}
	return r, nil
}

func (r *Result) chooseBuilds() (builds []*Build) {
	for _, build := range r.corpus.builds {
		switch filter := r.request.Filter; {
		case !filter.canJudge(build):
			r.Absent.Undescribed += min(len(build.documents), 1)
		case filter.allows(build):
			build.sortDocuments()
			r.markBaseline(build)
			builds = append(builds, build)
		}
	}
	slices.SortFunc(builds, newestFirst)
	return builds
}

func (r *Result) markBaseline(build *Build) {
	if build.described && r.request.InBaseline != nil && r.request.InBaseline(build.Key) {
		build.InBaseline = true
		r.Absent.Baseline++
	}
}

func (r *Result) count(ctx context.Context, builds []*Build) error {
	var contents []*content
	var done, total int64
	chosen := map[*content]bool{nil: true}
	for _, build := range builds {
		for _, d := range build.documents {
			if !chosen[d.content] {
				contents, chosen[d.content], total = append(contents, d.content), true, total+d.content.size
			}
		}
	}
	// A snapshot compresses a log against one with an earlier key, which in this order is decoded by the time of its turn.
	slices.SortFunc(contents, func(a, b *content) int { return cmp.Compare(b.key, a.key) })
	scanned := func(bytes int64) {
		r.mu.Lock()
		defer r.mu.Unlock()
		if done += bytes; r.request.Progress != nil {
			r.request.Progress(done, total)
		}
	}
	return inParallel(ctx, r.request.Pattern, func(ctx context.Context, submit func(task)) error {
		for _, build := range builds {
			r.countBesideLogs(build, submit)
		}
		for _, c := range contents {
			if err := c.count(ctx, r.corpus.source, submit, scanned); err != nil {
				return err
			}
		}
		return nil
	})
}

func (r *Result) countBesideLogs(build *Build, submit func(task)) {
	miss := r.corpus.missOf(build)
	submit(func(ctx context.Context, _ *logtext.Scanner) error {
		if build.InBaseline {
			return nil
		}
		absent, err := build.index.Absent(ctx, build.held, miss)
		r.mu.Lock()
		defer r.mu.Unlock()
		r.Absent.Logs += absent.Logs
		r.Absent.TestRuns += absent.TestRuns
		r.Absent.TestLists += absent.TestLists
		return err
	})
	for _, d := range build.documents {
		if d.class.Is(providers.RolePartial) && d.key != d.content.key {
			submit(func(ctx context.Context, _ *logtext.Scanner) error { return d.findShortfall(ctx, r.corpus.source) })
		}
		if d.tests != nil {
			submit(func(ctx context.Context, s *logtext.Scanner) error {
				return d.tests.walk(ctx, s, func(logtext.Hit, Match) error { d.matches++; return nil }, miss)
			})
		}
	}
}

// dropRepeats settles each log's count. Only a build with matches in two logs can have a line twice.
func (r *Result) dropRepeats(ctx context.Context, builds []*Build) error {
	err := inParallel(ctx, r.request.Pattern, func(_ context.Context, submit func(task)) error {
		for _, build := range builds {
			logs := 0
			for _, d := range build.documents {
				if d.hasMatches() {
					d.matches, logs = d.content.matches(), logs+1
				}
			}
			if logs > 1 {
				submit(func(ctx context.Context, _ *logtext.Scanner) error { return r.corpus.name(ctx, build) })
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return inParallel(ctx, r.request.Pattern, func(_ context.Context, submit func(task)) error {
		for _, build := range builds {
			for _, d := range build.documents {
				if d.mayRepeat() {
					submit(func(ctx context.Context, s *logtext.Scanner) error { return r.recount(ctx, s, d) })
				}
			}
		}
		return nil
	})
}

func (r *Result) recount(ctx context.Context, s *logtext.Scanner, d *document) error {
	d.matches = 0
	overflowed, err := d.walkUnrepeated(ctx, r.corpus.source, s, func(logtext.Hit) error { d.matches++; return nil })
	r.mu.Lock()
	defer r.mu.Unlock()
	r.MayRepeat = r.MayRepeat || overflowed
	return err
}

func (r *Result) tally(build *Build) {
	gaps, searched := r.corpus.gaps[build.Key], &r.Searched
	for _, d := range build.documents {
		build.Matches += d.matches
		switch c := d.content; {
		case c == nil:
			searched.TestFailures += d.tests.failures
		case c.neverWas:
		case c.failure.Load() != nil:
			gaps = append(gaps, c.failure.Load())
		default:
			searched.add(d.kind, c)
			if short := d.lacks(); short != nil {
				gaps = append(gaps, short)
			}
		}
	}
	slices.SortFunc(gaps, func(a, b *providers.Error) int { return cmp.Compare(a.Message, b.Message) })
	r.Gaps, r.Matches = append(r.Gaps, gaps...), r.Matches+build.Matches
	if searched.Builds += min(len(build.documents), 1); build.Matches > 0 {
		r.Builds = append(r.Builds, build)
	}
}

func (s *Searched) add(kind string, c *content) {
	if kind == KindConsole {
		s.Consoles++
	} else {
		s.Logs++
	}
	if s.Lines, s.Bytes = s.Lines+c.lines, s.Bytes+c.size; c.unfinished {
		s.Unfinished++
	}
}

// Fingerprint differs between two results in which a position could mean different lines.
func (r *Result) Fingerprint() []byte {
	sum := sha256.New()
	for _, build := range r.Builds {
		for _, d := range build.documents {
			if d.matches > 0 {
				fmt.Fprintln(sum, build.Key, d.key, d.matches)
			}
		}
	}
	return sum.Sum(nil)
}
