package citools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/ci/trend"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
)

// How many runs are read unless the caller says. Live, each costs several requests.
const (
	liveRuns = 30
	heldRuns = 500
)

// PipelineInput is the input of ci_health and ci_flaky.
type PipelineInput struct {
	Project  string `json:"project" alias:"repo" doc:"URL or owner/name; optional in replay"`
	Pipeline string `json:"pipeline" alias:"workflow"`
	Branch   string `json:"branch"`
	Runs     int    `json:"runs" min:"1" max:"500" doc:"Newest runs to read; 30 live"`
	Offset   int    `json:"offset" min:"0" max:"100000"`
}

// RunRef names a run that an answer rests on.
type RunRef struct {
	// Run is what the other tools take.
	Run    string `json:"run"`
	Number string `json:"number,omitempty"`
	Commit string `json:"commit,omitempty"`
}

// Basis is the runs that were read for an answer.
type Basis struct {
	Pipeline string `json:"pipeline,omitempty"`
	// Branch is empty if they are of every branch.
	Branch string `json:"branch,omitempty"`
	Runs   int    `json:"runs"`
	// Since and Until are when the oldest and the newest were queued.
	Since string `json:"since,omitempty"`
	Until string `json:"until,omitempty"`
}

// pipelineRuns is the finished runs of one pipeline, oldest first.
type pipelineRuns struct {
	lister
	runs []providers.Run
	// isWhole says that no run is missing between the first and the last, or after it.
	isWhole bool
	notes   []string
}

// list finds the runs of the first of some branches that has any. "" is every branch, and is passed over if the snapshot
// has a whole list only of a later one.
func (in PipelineInput) list(ctx context.Context, env *tools.Env, branches ...string) (*pipelineRuns, error) {
	if err := env.AllowFileSearch(); err != nil {
		return nil, err
	}
	filter := providers.Filter{Pipeline: strings.TrimSpace(in.Pipeline), EndedWillDo: true, Limit: cmp.Or(in.Runs, liveRuns)}
	if env.Snapshot != nil {
		filter.Limit = cmp.Or(in.Runs, heldRuns)
	}
	if named := strings.TrimSpace(in.Branch); named != "" {
		branches = []string{named}
	}
	var found *pipelineRuns
	for _, filter.Branch = range branches {
		p, err := listPipeline(ctx, lister{env: env, project: strings.TrimSpace(in.Project), filter: filter})
		if err != nil {
			return nil, err
		}
		if len(p.runs) > 0 && (found == nil || p.isWhole) {
			found = p
		}
		if found != nil && (found.isWhole || found.filter.Branch != "") {
			break
		}
	}
	if found == nil {
		return nil, fmt.Errorf("no finished run matches; %s (hlx run list) shows the pipelines and branches that have runs", runsTool)
	}
	return found, nil
}

func listPipeline(ctx context.Context, l lister) (*pipelineRuns, error) {
	p := &pipelineRuns{lister: l}
	listing, err := p.list(ctx)
	if err != nil || len(listing.Runs) == 0 {
		return p, err
	}
	newest := listing.Runs[0]
	if l.env.Snapshot == nil && !l.env.Providers.Lists(newest.Key) {
		return nil, errors.New("a folder is one run; collect several with hlx collect folders, and ask the snapshot")
	}
	names := distinct(listing.Runs, func(run providers.Run) string { return run.Pipeline })
	if len(names) > 1 {
		return listNamedRunsPipeline(ctx, l, chooseOne("pipeline", names))
	}
	p.isWhole = !slices.ContainsFunc(p.gaps, func(gap providers.Gap) bool { return gap.Kind == gapOnlyHeld })
	if !p.isWhole && l.filter.PipelineID == "" {
		// A set of just this pipeline answers only when it is named, or known by its id.
		l.filter.Pipeline, l.filter.PipelineID = cmp.Or(l.filter.Pipeline, newest.Pipeline), newest.PipelineID
		if named, err := listPipeline(ctx, l); err == nil && len(named.runs) > 0 {
			return named, nil
		}
	}
	p.keep(text.First(listing.Runs, l.filter.Limit))
	return p, nil
}

// listNamedRunsPipeline takes the pipeline from the project's URL, if that is a run's.
func listNamedRunsPipeline(ctx context.Context, l lister, otherwise error) (*pipelineRuns, error) {
	if l.filter.Pipeline != "" || !strings.Contains(l.project, "://") {
		return nil, otherwise
	}
	located, err := l.env.Locate(ctx, l.project, "")
	if err != nil || located.Caveat != "" || !strings.Contains(l.project, path.Base(string(located.Key))) {
		return nil, otherwise
	}
	reader, err := l.env.OpenRun(ctx, located.Key)
	if err != nil || reader.Run().Pipeline == "" {
		return nil, otherwise
	}
	l.filter.Pipeline, l.filter.PipelineID = reader.Run().Pipeline, reader.Run().PipelineID
	return listPipeline(ctx, l)
}

// keep takes the finished runs from a list that has the newest first.
func (p *pipelineRuns) keep(listed []providers.Run) {
	unfinished, namesakes := 0, 0
	for _, run := range slices.Backward(listed) {
		switch {
		case run.PipelineID != listed[0].PipelineID:
			namesakes++
		case !run.Outcome.Ended():
			unfinished++
		default:
			p.runs = append(p.runs, run)
		}
	}
	if unfinished > 0 {
		p.notes = append(p.notes, fmt.Sprintf("Left out: %s still going.", text.Count(unfinished, "run")))
	}
	if namesakes > 0 {
		p.gaps.Addf(providers.GapLimit, "left out: %s of another pipeline with the same name", text.Count(namesakes, "run"))
	}
}

// checkWhole says why the runs may not be all, and how to collect them. Only whoever gathered folders knows that they are.
func (p *pipelineRuns) checkWhole() {
	const unknown = "so neither the state of a branch nor a rate can be told"
	p.gaps = slices.DeleteFunc(p.gaps, func(gap providers.Gap) bool { return gap.Kind == gapOnlyHeld })
	switch {
	case !p.isWhole:
		p.gaps.Addf(gapOnlyHeld, "the snapshot has no whole list of these runs, as when only failures or single runs were collected, "+
			"%s.%s", unknown, p.howToCollect(p.runs))
	case p.env.Providers.Lists(p.runs[0].Key):
	case !p.env.Snapshot.Complete:
		p.isWhole = false
		p.gaps.Addf(gapOnlyHeld, "the collection was incomplete and may have left runs out, %s. "+
			"hlx snapshot info says why; collect again, with --allow-large if there were too many", unknown)
	case slices.ContainsFunc(p.runs, func(run providers.Run) bool { return trend.QueuedAt(run).IsZero() }):
		p.isWhole = false
		p.gaps.Addf(gapOnlyHeld, "the order of the runs is not known, %s. Give each a time in its run.json, and collect again", unknown)
	case !slices.ContainsFunc(p.runs, trend.IsGreen):
		p.isWhole = false
		p.gaps.Addf(gapOnlyHeld, "no run is known to have passed, as when only failures were kept, %s. "+
			"Collect the runs that passed too, each with a result in its run.json", unknown)
	}
}

// summarise reads the runs, and declares those that say less than they might.
func (p *pipelineRuns) summarise(ctx context.Context) ([]trend.Summary, error) {
	summaries, err := p.env.Runs(ctx).Summarise(ctx, p.runs)
	for _, s := range slices.Backward(summaries) {
		switch run := p.ref(&s.Run).Run; {
		case s.Unread != "":
			p.gaps.Addf(s.Unread, "a run that could not be read counts as no pass; the newest is %s, and its triage says why", run)
		case s.Partial:
			p.gaps.Addf(providers.GapUnreadable,
				"a run that was read only in part may have other failures; the newest is %s, and its triage says why", run)
		}
	}
	return summaries, err
}

func (p *pipelineRuns) basis() Basis {
	oldest, newest := p.runs[0], p.runs[len(p.runs)-1]
	return Basis{
		Pipeline: name(newest.Pipeline), Branch: name(providers.ShortBranch(p.filter.Branch)), Runs: len(p.runs),
		Since: queuedStamp(oldest), Until: queuedStamp(newest),
	}
}

// ref returns nil for nil.
func (p *pipelineRuns) ref(run *providers.Run) *RunRef {
	const commitRunes = 12
	if run == nil {
		return nil
	}
	return &RunRef{Run: p.env.RunName(*run, ""), Number: name(run.Number), Commit: fmt.Sprintf("%.*s", commitRunes, name(run.Commit))}
}

// ending closes an answer that shows some of a number of rows.
func (p *pipelineRuns) ending(tool string, in PipelineInput, shown, rows int) Ending {
	end := endingOf(p.gaps, p.notes...)
	if in.Offset += shown; in.Offset < rows {
		end.Next = tools.ActionFor(tool, in)
	}
	return end
}

func queuedStamp(run providers.Run) string { return stamp(cmp.Or(run.Queued, run.Started)) }

func distinct(runs []providers.Run, of func(providers.Run) string) []string {
	return slices.Compact(slices.Sorted(slices.Values(text.Map(runs, of))))
}

func chooseOne(param string, values []string) error {
	return fmt.Errorf("give %s as one of: %s", param, strings.Join(text.Few(text.Map(values, name), maxCandidates), ", "))
}
