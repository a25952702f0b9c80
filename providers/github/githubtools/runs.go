package githubtools

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/github"
)

// RecentRunsInput is the input of recent_runs.
type RecentRunsInput struct {
	RepoParam
	Branch   string `json:"branch"`
	Limit    int    `json:"limit" default:"10" min:"1" doc:"Most runs"`
	Workflow string `json:"workflow" doc:"Name, file or id"`
	Status   string `json:"status" doc:"A status or conclusion"`
	HeadSHA  string `json:"head_sha" alias:"headSha"`
	Last     string `json:"last" doc:"Window, such as 24h"`
}

// RecentRuns handles recent_runs.
func RecentRuns(ctx context.Context, env *tools.Env, in RecentRunsInput) (tools.Text, error) {
	repo, err := in.parse()
	if err != nil {
		return "", err
	}
	var p page
	query := github.Query{Repo: repo, Branch: in.Branch, Workflow: in.Workflow, Status: in.Status, HeadSHA: in.HeadSHA, Last: in.Last}
	runs, err := p.newest(ctx, env, query, in.Limit)
	switch {
	case err != nil:
		return "", err
	case len(runs) == 0:
		p.say("No run of %s matches.", repo)
		return p.done(), nil
	case len(runs) == in.Limit:
		p.say("The newest %s of %s; a higher limit shows any older ones.", text.Count(len(runs), "run"), repo)
	default:
		p.say("%s of %s, newest first.", text.Count(len(runs), "run"), repo)
	}
	for _, run := range runs {
		p.run(run)
	}
	if i := slices.IndexFunc(runs, github.Run.Failed); i >= 0 {
		p.next("for the newest of these that failed", "failing_jobs", RunInput{RepoParam: in.RepoParam, RunID: runs[i].ID})
	} else {
		p.next("for the newest one's jobs", "fetch_pipeline_run", RunInput{RepoParam: in.RepoParam, RunID: runs[0].ID})
	}
	return p.done(), nil
}

func (p *page) run(run github.Run) {
	var attempt string
	if run.Attempt() > 1 {
		attempt = fmt.Sprintf(" attempt=%d", run.Attempt())
	}
	workflow, title := p.workflows.NameOf(run), ""
	if run.Name != "" && run.Name != workflow {
		title = " " + run.Name
	}
	when := "not started"
	if !run.CreatedAt.IsZero() {
		when = run.CreatedAt.Format(time.RFC3339)
	}
	p.quote("#%d %s [%s] %s@%.7s run_id=%d%s %s %s%s", run.RunNumber, workflow, run.Outcome(), run.HeadBranch, run.HeadSHA,
		run.ID, attempt, run.Event, when, title)
}

// MixedInput is the input of mixed_outcome_workflows.
type MixedInput struct {
	RepoParam
	Workflow string `json:"workflow" doc:"Name, file or id"`
	Lookback int    `json:"lookback" default:"50" min:"1" doc:"Completed runs to examine"`
	Branch   string `json:"branch"`
}

// outcomes are one workflow's runs, newest first.
type outcomes struct{ green, red []github.Run }

// MixedOutcomes handles mixed_outcome_workflows.
func MixedOutcomes(ctx context.Context, env *tools.Env, in MixedInput) (tools.Text, error) {
	repo, err := in.parse()
	if err != nil {
		return "", err
	}
	var p page
	query := github.Query{Repo: repo, Workflow: in.Workflow, Branch: in.Branch, Status: github.Completed}
	runs, err := p.newest(ctx, env, query, in.Lookback)
	if err != nil {
		return "", err
	}
	mixed := slices.DeleteFunc(byWorkflow(runs), func(o *outcomes) bool { return len(o.green) == 0 || len(o.red) == 0 })
	p.say("%s both passed and failed in the newest %s of %s. Cancelled runs count as neither, and a re-run as its last attempt.",
		text.Count(len(mixed), "workflow"), text.Count(len(runs), "completed run"), repo)
	for _, o := range mixed {
		p.quote("%s: %d passed, %d failed; commits with both: %d; newest failure run_id=%d",
			p.workflows.NameOf(o.red[0]), len(o.green), len(o.red), o.splitCommits(), o.red[0].ID)
	}
	if len(mixed) > 0 {
		p.say("This is a lead, not proof that a test is flaky: the code may have changed between runs.")
		p.next("to see what failed", "failing_jobs", RunInput{RepoParam: in.RepoParam, RunID: mixed[0].red[0].ID})
	}
	return p.done(), nil
}

// byWorkflow goes by id, since two workflows can share a name and one can name each run differently.
func byWorkflow(runs []github.Run) (ordered []*outcomes) {
	groups := map[string]*outcomes{}
	for _, run := range runs {
		workflow := run.WorkflowKey()
		group := groups[workflow]
		if group == nil {
			group = new(outcomes)
			groups[workflow], ordered = group, append(ordered, group)
		}
		switch {
		case run.Conclusion == github.Success:
			group.green = append(group.green, run)
		case run.Failed() && run.Conclusion != github.Cancelled:
			group.red = append(group.red, run)
		}
	}
	return ordered
}

func (o *outcomes) splitCommits() int {
	split := map[string]bool{}
	for _, red := range o.red {
		if slices.ContainsFunc(o.green, func(green github.Run) bool { return green.HeadSHA == red.HeadSHA }) {
			split[red.HeadSHA] = true
		}
	}
	return len(split)
}

// newest lists runs for an answer that can stand with those found before the limit of a scan.
func (p *page) newest(ctx context.Context, env *tools.Env, query github.Query, limit int) ([]github.Run, error) {
	runs, err := github.Newest{Site: github.SiteIn(env.Providers), Query: query, Limit: limit, Note: p.say}.Runs(ctx, env.Evidence())
	if errors.Is(err, providers.ErrScanLimit) {
		p.lacks, err = append(p.lacks, fmt.Sprintf("only the newest %d runs were examined. Narrow the filters.", github.MaxScanned)), nil
	}
	if err == nil {
		p.workflows, err = github.WorkflowsFor(ctx, env.Source, query.Repo, runs...)
	}
	return runs, err
}
