package online

import (
	"context"
	"slices"

	"github.com/hlx/hlx/collector"
	"github.com/hlx/hlx/internal/ci/trend"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
)

// greenRunsListed is how many of a branch's newest runs are searched for the last green one. It is the page that verdicts read.
const greenRunsListed = 100

// BaselineReader reads as triage does, so replay finds all that triage asks for. envOver gives the tools' view of evidence.
func BaselineReader(envOver func(providers.Evidence) *tools.Env) collector.BaselineReader {
	return func(ctx context.Context, in providers.Evidence, run providers.Key, limit int) (manifest.Baseline, error) {
		return readBaseline(ctx, envOver(in), run, limit)
	}
}

func readBaseline(ctx context.Context, env *tools.Env, run providers.Key, limit int) (read manifest.Baseline, _ error) {
	if err := env.AllowFileSearch(); err != nil {
		return read, err
	}
	d, err := env.Diagnose(ctx, run, nil)
	if err != nil {
		return read, err
	}
	own := trend.SummaryOf(d)
	others, err := env.Baseline(ctx, limit).Read(ctx, own)
	read.Branch = others.Branch
	for _, other := range others.Base {
		read.Runs = append(read.Runs, other.Run.Key)
	}
	if err != nil || len(others.Base) == 0 {
		return read, err
	}
	if read.LastGreen, err = lastGreen(ctx, env, d.Run, others.Branch); err != nil || read.LastGreen == "" {
		return read, err
	}
	green, err := env.OpenRun(ctx, read.LastGreen)
	if err != nil {
		return read, err
	}
	// The collector accounts for what cannot be had.
	if _, err := env.Providers.ChangesBetween(ctx, env.Evidence(), green.Run(), d.Run, providers.Causes, &providers.Gaps{}); err != nil {
		return read, err
	}
	return read, readLogsOfFailedJobs(ctx, green, own)
}

// lastGreen returns the newest run of a branch that passed before another was queued, or "".
func lastGreen(ctx context.Context, env *tools.Env, before providers.Run, branch string) (providers.Key, error) {
	provider, _ := env.Providers.Of(before.Key)
	lister := provider.(providers.Lister)
	project, err := lister.Project(providers.Locator{Held: []providers.Key{before.Key}})
	if err != nil {
		return "", err
	}
	filter := providers.Filter{Pipeline: before.Pipeline, Branch: branch, Limit: greenRunsListed}
	listing, err := lister.Newest(ctx, env.Evidence(), project, filter, &providers.Gaps{})
	green := slices.DeleteFunc(listing.Runs, func(run providers.Run) bool {
		isOfBase := run.PipelineID == before.PipelineID && run.TargetBranch == ""
		return !isOfBase || run.Outcome != providers.Passed || providers.NewestFirst(run, before) <= 0
	})
	if len(green) == 0 {
		return "", err
	}
	return slices.MinFunc(green, providers.NewestFirst).Key, err
}

// readLogsOfFailedJobs opens a run's logs of the jobs and steps in which another failed.
func readLogsOfFailedJobs(ctx context.Context, reader providers.RunReader, failed trend.Summary) error {
	jobs, err := reader.Jobs(ctx, providers.Outline, &providers.Gaps{})
	if err != nil {
		return err
	}
	wanted := map[trend.Spot]bool{}
	for _, failure := range failed.Failures {
		for _, spot := range failure.Spots {
			wanted[trend.Spot{Job: spot.Job}], wanted[trend.Spot{Job: spot.Job, Step: spot.Step}] = true, true
		}
	}
	var logs []*providers.Log
	for _, job := range jobs {
		if job.Superseded || !wanted[trend.Spot{Job: job.Name}] {
			continue
		}
		logs = append(logs, job.Log)
		for _, step := range job.Steps {
			if wanted[trend.Spot{Job: job.Name, Step: step.Name}] {
				logs = append(logs, step.Log)
			}
		}
	}
	_, err = providers.ReadEach(ctx, logs, providers.Parallel, touch)
	return err
}

// touch opens a log, which may be nil. The collector accounts for one that cannot be had.
func touch(ctx context.Context, log *providers.Log) (none struct{}, _ error) {
	if log == nil {
		return none, nil
	}
	if body, err := log.Open(ctx); err == nil {
		body.Close()
	}
	return none, ctx.Err()
}
