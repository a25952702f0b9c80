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
	"maps"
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
	// Index may be nil.
	Index logtext.Index
	// InBaseline, if set, tells the runs that are held only as far as the verdicts on another read them.
	InBaseline func(run providers.Key) bool
	// Progress, if set, is told of the bytes scanned, by one goroutine at a time.
	Progress func(done, total int64)
}

// consult asks an index while the caller goes on. The function that it returns waits for the answer.
func consult(ctx context.Context, index logtext.Index, pattern *logtext.Pattern) func() logtext.RuledOut {
	if index == nil {
		return func() logtext.RuledOut { return func(string, int64, int64) bool { return false } }
	}
	answer := sync.OnceValue(func() logtext.RuledOut { return index(ctx, pattern) })
	go answer()
	return answer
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
	lookUp := consult(ctx, request.Index, request.Pattern)
	c, err := gather(ctx, request.Providers, request.Evidence)
	ruledOut := lookUp()
	if err != nil {
		return nil, err
	}
	r := &Result{request: request, corpus: c}
	builds, err := r.chooseBuilds(ctx)
	if err != nil {
		return nil, err
	}
	if err := r.count(ctx, builds, ruledOut); err != nil {
		return nil, err
	}
	if err := r.dropRepeats(ctx, builds); err != nil {
		return nil, err
	}
	return r, r.report(ctx, builds)
}

// chooseBuilds applies the filter.
func (r *Result) chooseBuilds(ctx context.Context) (chosen []*Build, _ error) {
	all, filter := slices.Collect(maps.Values(r.corpus.builds)), r.request.Filter
	slices.SortFunc(all, func(a, b *Build) int { return cmp.Compare(a.Key, b.Key) })
	inBaseline := func(b *Build) bool { return r.request.InBaseline != nil && r.request.InBaseline(b.Key) }
	if err := r.describe(ctx, all, func(b *Build) bool { return filter != Filter{} || inBaseline(b) }); err != nil {
		return nil, err
	}
	for _, build := range all {
		switch {
		case !filter.canJudge(build):
			r.Absent.Undescribed += min(len(build.documents), 1)
		case filter.allows(build):
			build.InBaseline = build.described && inBaseline(build)
			if build.InBaseline {
				r.Absent.Baseline++
			}
			chosen = append(chosen, build)
		}
	}
	return chosen, nil
}

func (r *Result) describe(ctx context.Context, builds []*Build, isWanted func(*Build) bool) error {
	return inParallel(ctx, r.request.Pattern, func(_ context.Context, submit func(task)) error {
		for _, build := range builds {
			if isWanted(build) {
				submit(func(ctx context.Context, _ *logtext.Scanner) error { return build.describe(ctx) })
			}
		}
		return nil
	})
}

func (r *Result) count(ctx context.Context, builds []*Build, ruledOut logtext.RuledOut) error {
	var toScan []*content
	var done, total int64
	for _, build := range builds {
		for _, d := range build.documents {
			if c := d.content; c != nil && c.chosenFor == nil {
				c.chosenFor, c.isRuledOut = d, ruledOut(c.digest, 0, c.size)
				if !c.isRuledOut {
					toScan, total = append(toScan, c), total+c.size
				}
			}
		}
	}
	// A snapshot compresses a log against one with an earlier key, which in this order is decoded by the time of its turn.
	slices.SortFunc(toScan, func(a, b *content) int { return cmp.Compare(b.key, a.key) })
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
		for _, c := range toScan {
			if err := c.count(ctx, r.corpus.source, ruledOut, submit, scanned); err != nil {
				return err
			}
		}
		return nil
	})
}

func (r *Result) countBesideLogs(build *Build, submit func(task)) {
	miss := r.corpus.missOf(build)
	submit(func(ctx context.Context, _ *logtext.Scanner) error {
		if err := r.countAbsent(ctx, build, miss); err != nil {
			return err
		}
		return build.findShortfalls(ctx, r.corpus.source)
	})
	for _, d := range build.documents {
		if d.tests != nil {
			submit(func(ctx context.Context, s *logtext.Scanner) error {
				return d.tests.walk(ctx, s, func(logtext.Hit, Match) error { d.matches++; return nil }, miss)
			})
		}
	}
}

func (r *Result) countAbsent(ctx context.Context, build *Build, miss func(error) error) error {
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

// report adds up the builds, and lists those that have matches or gaps, newest first.
func (r *Result) report(ctx context.Context, builds []*Build) error {
	for _, build := range builds {
		r.tally(build)
	}
	builds = slices.DeleteFunc(builds, func(b *Build) bool { return b.Matches == 0 && len(b.gaps) == 0 })
	if err := r.describe(ctx, builds, func(*Build) bool { return true }); err != nil {
		return err
	}
	slices.SortFunc(builds, newestFirst)
	for _, build := range builds {
		slices.SortFunc(build.gaps, func(a, b *providers.Error) int { return cmp.Compare(a.Message, b.Message) })
		r.Gaps = append(r.Gaps, build.gaps...)
		if build.Matches > 0 {
			build.sortDocuments()
			r.Builds = append(r.Builds, build)
		}
	}
	return nil
}

func (r *Result) tally(build *Build) {
	searched := &r.Searched
	for _, d := range build.documents {
		build.Matches += d.matches
		switch c := d.content; {
		case c == nil:
			searched.TestFailures += d.tests.failures
		case c.neverWas:
		case c.failure.Load() != nil:
			build.gaps = append(build.gaps, c.failure.Load())
		default:
			searched.add(d.kind, c)
			if short := d.lacks(); short != nil {
				build.gaps = append(build.gaps, short)
			}
		}
	}
	r.Matches += build.Matches
	searched.Builds += min(len(build.documents), 1)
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
