package citools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hlx/hlx/internal/ci/trend"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
)

// RunsInput is the input of ci_runs.
type RunsInput struct {
	Project  string `json:"project" alias:"repo" doc:"URL or owner/name; optional in replay"`
	Pipeline string `json:"pipeline" alias:"workflow"`
	Branch   string `json:"branch"`
	Result   string `json:"result" enum:"passed,failed,cancelled" also:"succeeded=passed,success=passed,failure=failed,canceled=cancelled"`
	Limit    int    `json:"limit" default:"10" min:"1" alias:"top"`
	Offset   int    `json:"offset" min:"0" max:"100000"`
}

// RunsOutput is the result of ci_runs.
type RunsOutput struct {
	Runs []RunRow `json:"runs"`
	// Window is set if a snapshot's set answered, and bounds the times at which its runs were queued.
	Window *Window `json:"window,omitempty"`
	Ending
}

// Window is a range of time. Since is empty if it reaches back to the first run.
type Window struct {
	Since string `json:"since,omitempty"`
	Until string `json:"until"`
}

// gapOnlyHeld is a list that was made from a snapshot's runs, for want of the provider's.
const gapOnlyHeld = "only_held"

// Runs handles ci_runs.
func Runs(ctx context.Context, env *tools.Env, in RunsInput) (RunsOutput, error) {
	limit := min(in.Limit, maxRows)
	l := lister{env: env, project: strings.TrimSpace(in.Project), filter: providers.Filter{
		Pipeline: strings.TrimSpace(in.Pipeline), Branch: strings.TrimSpace(in.Branch), Outcome: providers.Outcome(in.Result),
		// One run more tells whether there is another page.
		Limit: in.Offset + limit + 1,
	}}
	listing, err := l.list(ctx)
	if err != nil {
		return RunsOutput{}, err
	}
	rows := []RunRow{}
	for _, run := range page(listing.Runs, in.Offset, limit) {
		rows = append(rows, rowOf(env, run, l.project))
	}
	var window *Window
	if !listing.Until.IsZero() {
		window = &Window{Since: stamp(listing.Since), Until: stamp(listing.Until)}
	}
	if len(rows) < limit && !listing.Since.IsZero() {
		l.gaps.Addf(string(providers.NotInSnapshot), "runs from before %s were not collected", window.Since)
	}
	return fit(len(rows), func(n int) RunsOutput {
		out := RunsOutput{Runs: rows[:n], Window: window, Ending: endingOf(l.gaps, l.note)}
		if next := in; in.Offset+n < len(listing.Runs) {
			next.Offset += n
			out.Next = tools.ActionFor(runsTool, next)
		}
		return out
	}), nil
}

// lister answers one call of ci_runs.
type lister struct {
	env     *tools.Env
	project string
	filter  providers.Filter
	gaps    providers.Gaps
	note    string
}

func (l *lister) list(ctx context.Context) (providers.Listing, error) {
	ask := l.env.Locator(l.project, "")
	for _, provider := range l.env.Providers {
		list, isLister := provider.(providers.Lister)
		if !isLister {
			continue
		}
		project, err := list.Project(ask)
		if errors.As(err, new(providers.NotMine)) {
			continue
		} else if err != nil {
			return providers.Listing{}, err
		}
		listing, err := list.Newest(ctx, l.env.Evidence(), project, l.filter, &l.gaps)
		held := slices.DeleteFunc(ask.Held, func(run providers.Key) bool { return !run.Under(project) })
		if len(held) == 0 || !providers.IsKind(err, providers.NotInSnapshot) {
			return listing, err
		}
		return l.among(ctx, held)
	}
	return l.withoutList(ctx, ask)
}

func (l *lister) withoutList(ctx context.Context, ask providers.Locator) (providers.Listing, error) {
	const forms = "give project, as the URL of a project or repository, or as owner/name"
	switch {
	case l.project == "" && l.env.Snapshot == nil:
		return providers.Listing{}, errors.New(forms)
	case l.project == "":
		return l.among(ctx, ask.Held)
	}
	located, err := l.env.Locate(ctx, l.project, "")
	if errors.As(err, new(providers.NotMine)) {
		err = errors.New("that names no project; " + forms)
	}
	if err != nil {
		return providers.Listing{}, err
	}
	if l.env.Providers.Lists(located.Key) {
		return providers.Listing{}, errors.New("that names a run and no project; " + forms)
	}
	return l.among(ctx, []providers.Key{located.Key})
}

// among lists the matches among some runs, from their records.
func (l *lister) among(ctx context.Context, keys []providers.Key) (listing providers.Listing, _ error) {
	for _, key := range keys {
		reader, err := l.env.OpenRun(ctx, key)
		if err == nil && l.filter.Matches(reader.Run()) {
			listing.Runs = append(listing.Runs, reader.Run())
		}
		if err := l.gaps.Absorb(err); err != nil {
			return listing, err
		}
	}
	text.Sort(listing.Runs, providers.NewestFirst)
	l.note = fmt.Sprintf("Runs held: %d, of which these filters match %d.", len(keys), len(listing.Runs))
	if slices.ContainsFunc(keys, l.env.Providers.Lists) {
		l.gaps.Addf(gapOnlyHeld, "the snapshot has no whole list of such runs, so there may be others, newer ones too.%s",
			l.howToCollect(listing.Runs))
	}
	return listing, nil
}

// howToCollect is a sentence with the command for a whole list of runs like some that are held, or empty if there is
// none. The list reaches back to the oldest of them, and a week before the newest.
func (l *lister) howToCollect(held []providers.Run) string {
	const day, week = 24 * time.Hour, 7 * 24 * time.Hour
	if len(held) == 0 {
		return ""
	}
	newest, oldest := slices.MinFunc(held, providers.NewestFirst), slices.MaxFunc(held, providers.NewestFirst)
	provider, _ := l.env.Providers.Of(newest.Key)
	collector, isCollector := provider.(providers.SetCollector)
	project, isOne := providers.OnlyProject(newest.Key.Provider(), text.Map(held, func(run providers.Run) providers.Key { return run.Key }))
	if !isCollector || !isOne {
		return ""
	}
	// The names of other branches, like those of pipelines, may be the provider's text, which never becomes a command.
	var filter providers.Filter
	if slices.Contains(providers.UsualBranches(), l.filter.Branch) {
		filter.Branch = l.filter.Branch
	}
	if l.filter.Pipeline != "" {
		filter.PipelineID = newest.PipelineID
	}
	since := cmp.Or(trend.QueuedAt(newest), l.env.Clock()).Add(-week)
	if first := trend.QueuedAt(oldest); !first.IsZero() && first.Before(since) {
		since = first
	}
	argv := append(collector.SetCommand(project, filter, providers.Time{Time: since.UTC().Truncate(day)}), "--allow-large")
	recovery := providers.Recollection(argv, "runs", fmt.Append(nil, argv, l.env.Snapshot.ID))
	return fmt.Sprintf(" With %s unset, this collects them: %s", providers.SnapshotVariable, recovery.Command)
}
