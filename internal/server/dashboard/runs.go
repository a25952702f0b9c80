package dashboard

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/ci/history"
	"github.com/hlx/hlx/internal/ci/published"
	"github.com/hlx/hlx/internal/ci/triage"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
)

// maxRuns bounds the builds that an overview counts.
const maxRuns = 5000

// run is a build that is held or remembered.
type run struct {
	history.Run
	// State is empty if only history knows the build.
	State  string
	Passed bool
	// Examined says that history has it, and Failures are then all that are known.
	Examined bool
	Failures []history.Failure
	// Unreadable is why its record cannot be had.
	Unreadable *problem
	Explained  bool
	// Link leads to its page, if it has one.
	Link string
}

// Number is the build's id.
func (r run) Number() string { return runNumber(r.URL) }

func runNumber(runURL string) string { return runURL[strings.LastIndexAny(runURL, "=/")+1:] }

// inventory is the builds that an Env knows without fetching.
type inventory struct {
	// Runs has the newest first. Cut says that there are older ones.
	Runs     []run
	Cut      bool
	Warnings []string
}

// takeInventory reads no log: findings come from history, which examines a snapshot only once.
func takeInventory(ctx context.Context, env *tools.Env) (inv inventory, err error) {
	byURL := map[string]*run{}
	survey, err := env.History.Survey(ctx, maxRuns)
	if err != nil {
		inv.Warnings = append(inv.Warnings, "No failures are shown, since history could not be read: "+err.Error())
		survey = history.Survey{}
	}
	inv.Warnings = append(inv.Warnings, survey.Warnings...)
	for _, known := range survey.Runs {
		known.URL = rememberedPage(ctx, env, known.Run)
		byURL[strings.ToLower(known.URL)] = &run{Run: known.Run, Examined: true, Failures: known.Failures}
	}
	held, err := heldRuns(ctx, env)
	if err != nil {
		return inv, err
	}
	for _, r := range held {
		if known := byURL[strings.ToLower(r.URL)]; known != nil {
			if r.Unreadable != nil {
				r.Run = known.Run
			}
			r.Examined, r.Failures = known.Examined, known.Failures
		}
		byURL[strings.ToLower(r.URL)] = &r
	}
	if env.Snapshot != nil && env.Snapshot.Baseline > 0 {
		inv.Warnings = append(inv.Warnings, "The builds of the baseline are held only in part, and are neither listed nor counted.")
		// History has those that someone has opened since.
		maps.DeleteFunc(byURL, func(address string, _ *run) bool {
			return !slices.ContainsFunc(held, func(r run) bool { return strings.EqualFold(r.URL, address) })
		})
	}
	explained := map[string]bool{}
	ids, err := env.Publications().List(ctx)
	if err != nil {
		inv.Warnings = append(inv.Warnings, "Published explanations could not be read: "+err.Error())
	}
	for _, id := range ids {
		explained[id] = true
	}
	for _, r := range byURL {
		r.Explained, r.Link = explained[published.ID(r.URL)], buildLink(r.URL)
		inv.Runs = append(inv.Runs, *r)
	}
	text.Sort(inv.Runs, func(a, b run) int { return cmp.Or(b.Time.Compare(a.Time.Time), strings.Compare(b.URL, a.URL)) })
	inv.Cut, inv.Runs = survey.Older > 0 || len(inv.Runs) > maxRuns, text.First(inv.Runs, maxRuns)
	return inv, ctx.Err()
}

// withoutFetching returns an Env that reads only what is held.
func withoutFetching(env *tools.Env) *tools.Env {
	held := *env
	if env.Held != nil {
		held.Source = env.Held
	}
	return &held
}

// indexOf answers from what is held, and fetches nothing.
func indexOf(env *tools.Env) providers.Indexes {
	return env.Providers.Index(env.Evidence(), providers.Outline)
}

func heldRuns(ctx context.Context, env *tools.Env) (runs []run, err error) {
	env = withoutFetching(env)
	for _, provider := range env.Providers {
		spec := provider.Spec()
		depth := strings.Count(spec.Record.Pattern, "/")
		for entry, err := range env.Catalog.List(ctx, providers.Key(spec.Name)) {
			if err != nil {
				return nil, err
			}
			// In a cache, a failure is only what someone asked for in vain.
			if strings.Count(string(entry.Key), "/") != depth || entry.Failure != nil && env.Snapshot == nil {
				continue
			}
			if _, other := providers.Resolve([]*providers.Class{spec.Record}, entry.Key); other == nil && !env.Snapshot.HoldsInPart(entry.Key) {
				runs = append(runs, describe(ctx, env, entry.Key))
			}
		}
	}
	return runs, nil
}

func describe(ctx context.Context, env *tools.Env, record providers.Key) run {
	reader, err := env.OpenRun(ctx, record)
	if err != nil {
		return run{Run: history.Run{URL: indexOf(env).Heading(ctx, record).URL}, Unreadable: problemOf(err)}
	}
	described := triage.Shortened(reader.Run())
	return run{Run: history.RunOf(described), State: described.Word, Passed: described.Outcome == providers.Passed}
}

// rememberedPage corrects a run that the first release remembered with no time, and under its former address.
func rememberedPage(ctx context.Context, env *tools.Env, r history.Run) string {
	if !r.Time.IsZero() {
		return r.URL
	}
	now := indexOf(env).Heading(ctx, providers.Key(r.Key))
	if now.FormerURL == "" || strings.EqualFold(now.URL, r.URL) {
		return r.URL
	}
	return now.URL
}

func runTitle(r history.Run) string {
	return fmt.Sprintf("%s #%s", cmp.Or(r.Pipeline, "Build"), runNumber(r.URL))
}
