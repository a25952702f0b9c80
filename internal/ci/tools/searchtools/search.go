// Package searchtools holds hlx_search, which looks through the evidence of every build at once.
package searchtools

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/hlx/hlx/internal/ci/search"
	"github.com/hlx/hlx/internal/storage/store"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
)

const (
	// responseBytes is the size of an answer over MCP, and maxResponseMatches more than can fit in one.
	responseBytes      = 16384
	maxResponseMatches = 200
)

// All returns the package's tools.
func All() []tools.Tool { return []tools.Tool{Tool()} }

// Tool returns hlx_search.
func Tool() tools.Tool {
	return tools.Define(tools.Spec{
		Name: "hlx_search", Toolset: "triage", Effects: tools.ReadsLocal,
		Description: "Search the logs and test failures of every build already held, fetching nothing. " +
			"Gives matches by build, newest first, with first and last seen. For one build, use ci_log.",
	}, Search)
}

// Input is the input of hlx_search. Handlers expect it with its defaults, as tools.Tool.Call binds it.
type Input struct {
	Pattern  string `json:"pattern" required:"true" doc:"Text within a line, in any case"`
	Regex    bool   `json:"regex" default:"false" doc:"The pattern is RE2"`
	Pipeline string `json:"pipeline" alias:"definitionName,definitionId,workflow" doc:"Name, glob or id"`
	Branch   string `json:"branch" doc:"Name or glob"`
	Result   string `json:"result" enum:"succeeded,partiallySucceeded,failed,canceled,none" also:"success=succeeded,failure=failed,cancelled=canceled" doc:"Of the build"`
	MinTime  string `json:"minTime" alias:"since" doc:"Earliest queue time"`
	MaxTime  string `json:"maxTime" alias:"until" doc:"Latest queue time"`
	Last     string `json:"last" doc:"Window: 24h, 7d"`
	Count    bool   `json:"count" default:"false" doc:"Totals only"`
	PerBuild int64  `json:"perBuild" default:"0" min:"0" doc:"Most matches listed for a build; 0 is all"`
	Limit    int64  `json:"limit" default:"20" min:"1" max:"100000" alias:"maxMatches,top" doc:"Matches per page"`
	Cursor   string `json:"cursor" doc:"nextCursor of the page before"`
}

// Search is hlx_search. Its page ends early rather than outgrow a response.
func Search(ctx context.Context, env *tools.Env, in Input) (Output, error) {
	in.Limit = min(in.Limit, maxResponseMatches)
	f, err := find(ctx, env, in)
	if err != nil {
		return Output{}, err
	}
	budget := tools.NewBudget(responseBytes)
	if whole := f.output(len(f.page)); budget.Fits(whole) {
		return whole, nil
	}
	fitting := sort.Search(len(f.page), func(last int) bool { return !budget.Fits(f.output(last + 1)) })
	// A page without a match would never lead on.
	return f.output(min(max(fitting, 1), len(f.page))), nil
}

// Find answers with the page that was asked for, whatever its size.
func Find(ctx context.Context, env *tools.Env, in Input) (Output, error) {
	f, err := find(ctx, env, in)
	if err != nil {
		return Output{}, err
	}
	return f.output(len(f.page)), nil
}

// found is a search and one page of it.
type found struct {
	*search.Result
	in     Input
	cached bool
	// uncollected counts the gaps that the snapshot declares.
	uncollected int
	offset      int64
	page        []search.Match
}

// find counts as a gap any damage that the search passed over, such as that of a record which names or dates a build.
func find(ctx context.Context, env *tools.Env, in Input) (*found, error) {
	ctx, watch := store.WatchDamage(ctx)
	f, err := findPage(ctx, env, in)
	if err != nil {
		return nil, err
	}
	damage := watch.Found()
	others := slices.DeleteFunc(f.Gaps, func(gap *providers.Error) bool {
		return slices.ContainsFunc(damage, func(d *providers.Error) bool { return d.Resource.Key == gap.Resource.Key })
	})
	f.Gaps = slices.Concat(damage, others)
	return f, nil
}

func findPage(ctx context.Context, env *tools.Env, in Input) (*found, error) {
	request, err := in.request(env)
	if err != nil {
		return nil, err
	}
	request.Progress = func(done, total int64) {
		tools.Progress(ctx, done, total, fmt.Sprintf("searched %d of %d MiB", done>>20, total>>20))
	}
	f := &found{in: in, cached: env.Held != nil}
	if env.Snapshot != nil {
		f.uncollected = len(env.Snapshot.Gaps)
	}
	if f.Result, err = search.Run(ctx, request); err != nil || in.Count {
		return f, err
	}
	if cursor := strings.TrimSpace(in.Cursor); cursor != "" {
		position, _, _ := strings.Cut(cursor, "-")
		if f.offset, err = strconv.ParseInt(position, 10, 64); err != nil || f.cursorAt(f.offset) != cursor {
			return nil, errors.New("cursor does not belong to this search: the pattern, perBuild or the matches have changed; " +
				"start again without it")
		}
	}
	f.page, err = f.Page(ctx, f.offset, in.Limit, in.PerBuild)
	return f, err
}

func (f *found) cursorAt(offset int64) string {
	sum := sha256.Sum256(fmt.Appendf(f.Fingerprint(), "%q %t %d %d", f.in.Pattern, f.in.Regex, f.in.PerBuild, offset))
	return fmt.Sprintf("%d-%x", offset, sum[:6])
}

func (in Input) request(env *tools.Env) (request search.Request, err error) {
	if err := env.AllowFileSearch(); err != nil {
		return request, err
	}
	request = search.Request{Providers: env.Providers, Evidence: env.Evidence(), Index: env.SearchIndex, InBaseline: env.Snapshot.HoldsInPart}
	if request.Filter, err = in.filter(env); err == nil {
		request.Pattern, err = search.Compile(in.Pattern, in.Regex)
	}
	return request, err
}

func (in Input) filter(env *tools.Env) (filter search.Filter, err error) {
	from, err := providers.ParseMinTime(in.MinTime)
	if err != nil {
		return filter, fmt.Errorf("minTime: %w", err)
	}
	to, err := providers.ParseMaxTime(in.MaxTime)
	if err != nil {
		return filter, fmt.Errorf("maxTime: %w", err)
	}
	filter = search.Filter{
		Pipeline: strings.TrimSpace(in.Pipeline), Branch: strings.TrimSpace(in.Branch), Result: in.Result, MinTime: from.Time, MaxTime: to.Time,
	}
	switch last := strings.TrimSpace(in.Last); {
	case last != "" && !from.IsZero():
		return filter, errors.New("last and minTime both say where the window starts; give one")
	case last != "":
		window, err := providers.ParseWindow(last)
		filter.MinTime = cmp.Or(to.Time, env.Clock()).Add(-window)
		return filter, err
	case !to.IsZero() && to.Before(from.Time):
		return filter, errors.New("minTime is after maxTime; swap them")
	}
	return filter, nil
}
