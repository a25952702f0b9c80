package githubtools

import (
	"context"
	"slices"

	"github.com/hlx/hlx/internal/ci/trend"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/github"
)

// maxEarlierAttempts is the re-runs that GitHub allows, so a false count cannot make requests without end.
const maxEarlierAttempts = 50

// MixedInput is the input of mixed_outcome_workflows.
type MixedInput struct {
	RepoParam
	Workflow string `json:"workflow" doc:"Name, file or id"`
	Lookback int    `json:"lookback" default:"50" min:"1" doc:"Completed runs to examine"`
	Branch   string `json:"branch"`
}

// outcome is how the attempts at a run ended.
type outcome struct {
	providers.Run
	id             int64
	passed, failed bool
}

// MixedOutcomes handles mixed_outcome_workflows. It reads only the records of runs, where ci_flaky reads what failed.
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
	outcomes, err := p.outcomesOf(ctx, env, repo, runs)
	if err != nil {
		return "", err
	}
	mixed := slices.DeleteFunc(byWorkflow(outcomes), func(w *workflowSums) bool { return w.passed == 0 || len(w.failed) == 0 })
	p.say("%s both passed and failed in the newest %s of %s. Cancelled runs count as neither, and a re-run as each of its outcomes.",
		text.Count(len(mixed), "workflow"), text.Count(len(runs), "completed run"), repo)
	for _, w := range mixed {
		p.quote("%s: %d passed, %d failed; commits with both: %d; newest failure run_id=%d",
			w.name, w.passed, len(w.failed), w.flakyCommits(), w.failed[0])
	}
	if len(mixed) > 0 {
		p.say("This is a lead, not proof that a test is flaky: the code may have changed between runs. " +
			"Commits are counted by the rule of ci_flaky (hlx flaky), which names the tests and jobs.")
		p.next("to see what failed", "failing_jobs", RunInput{RepoParam: in.RepoParam, RunID: mixed[0].failed[0]})
	}
	return p.done(), nil
}

func (p *page) outcomesOf(ctx context.Context, env *tools.Env, repo github.Repo, runs []github.Run) (outcomes []outcome, _ error) {
	site := github.SiteIn(env.Providers)
	readings, err := providers.ReadEach(ctx, runs, providers.Parallel, func(ctx context.Context, run github.Run) (outcome, error) {
		o := outcome{Run: site.Neutral(repo, run, p.workflows), id: run.ID}
		return o.withAttempts(ctx, github.Reader{Source: env.Source, RunRef: github.RunRef{Repo: repo, ID: run.ID}}, run)
	})
	forgotten := 0
	for _, read := range readings {
		outcomes = append(outcomes, read.Value)
		if site.IsGitea() && read.Failure != nil && read.Failure.Kind == providers.NotFound {
			forgotten++
		} else {
			p.gaps.Add(read.Failure)
		}
	}
	if forgotten > 0 {
		p.say("The server gives only the last attempt of %s.", text.Count(forgotten, "re-run"))
	}
	return outcomes, err
}

// withAttempts reads back from the last attempt, until it has seen both a pass and a failure.
func (o outcome) withAttempts(ctx context.Context, reader github.Reader, run github.Run) (_ outcome, err error) {
	first := max(1, run.Attempt()-maxEarlierAttempts)
	for attempt := run.Attempt(); err == nil; attempt-- {
		o.passed = o.passed || run.Conclusion == github.Success
		o.failed = o.failed || run.Failed() && run.Conclusion != github.Cancelled
		if attempt == first || o.passed && o.failed {
			break
		}
		run, err = reader.Attempt(ctx, attempt-1)
	}
	return o, err
}

// showing takes the run's failure for one failure, whatever failed.
func (o outcome) showing() trend.Showing {
	switch {
	case o.failed && o.Outcome == providers.Passed:
		return trend.Flaked
	case o.failed:
		return trend.Failed
	case o.passed:
		return trend.Passed
	}
	return trend.NotExercised
}

// workflowSums is one workflow's runs. Its lists are newest first.
type workflowSums struct {
	name      string
	passed    int
	failed    []int64
	witnesses []trend.Witness
}

// byWorkflow goes by id, since two workflows can share a name and one can name each run differently.
func byWorkflow(outcomes []outcome) (ordered []*workflowSums) {
	byID := map[providers.Key]*workflowSums{}
	for _, o := range outcomes {
		w := byID[o.PipelineID]
		if w == nil {
			w = &workflowSums{name: o.Pipeline}
			byID[o.PipelineID], ordered = w, append(ordered, w)
		}
		w.witnesses = append(w.witnesses, trend.Witness{Run: o.Run, Shows: o.showing()})
		if o.passed {
			w.passed++
		}
		if o.failed {
			w.failed = append(w.failed, o.id)
		}
	}
	return ordered
}

func (w *workflowSums) flakyCommits() int {
	commits := map[string]bool{}
	for _, proof := range trend.ProofsAmong(w.witnesses) {
		commits[proof.Failed.Commit] = true
	}
	return len(commits)
}
