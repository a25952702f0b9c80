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
