package online

import (
	"context"
	"slices"

	"github.com/hlx/hlx/collector"
	"github.com/hlx/hlx/internal/ci/tools/citools"
	"github.com/hlx/hlx/internal/ci/trend"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
)

// BaselineReader reads as triage and compare do, so replay finds all they ask for. envOver gives the tools' view of evidence.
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
	for _, other := range slices.Concat(others.Rest, others.Base) {
		read.Runs = append(read.Runs, other.Run.Key)
	}
	if err != nil || len(others.Base) == 0 {
		return read, err
	}
	compared, err := citools.Compare(ctx, env, citools.CompareInput{RunParam: citools.RunParam{Run: env.RunName(d.Run, "")}})
	if err != nil || compared.Other == nil {
		return read, err
	}
	located, err := env.Locate(ctx, compared.Other.Run, "")
	if err != nil {
		return read, err
	}
	read.LastGreen = located.Key
	green, err := env.OpenRun(ctx, located.Key)
	if err != nil {
		return read, err
	}
	// A comparison reads the logs of only the first few jobs.
	return read, readLogsOfFailedJobs(ctx, green, own)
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
