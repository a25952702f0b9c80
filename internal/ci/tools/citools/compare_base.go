package citools

import (
	"context"
	"errors"
	"slices"

	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
)

// listedForGreen is how many runs are looked through for a green one. It is one page of a service's list.
const listedForGreen = 100

// openFailed is open, but that no name also means the newest failed run of a snapshot that has one pipeline.
func (p RunParam) openFailed(ctx context.Context, env *tools.Env) (*reading, error) {
	r, unnamed := p.open(ctx, env)
	if unnamed == nil || p.Run != "" {
		return r, unnamed
	}
	held, err := (&lister{env: env}).among(ctx, env.Locator("", "").Held)
	if err != nil {
		return nil, err
	}
	failed := slices.DeleteFunc(slices.Clone(held.Runs), func(run providers.Run) bool { return run.Outcome == providers.Passed })
	isOnePipeline := len(distinct(held.Runs, func(run providers.Run) string { return string(run.PipelineID) })) == 1
	newest := slices.IndexFunc(failed, func(run providers.Run) bool { return run.Outcome == providers.Failed || len(failed) == 1 })
	if newest < 0 || len(failed) > 1 && !isOnePipeline {
		return nil, unnamed
	}
	if r, err = (RunParam{string(failed[newest].Key)}).open(ctx, env); err == nil && len(failed) > 1 {
		r.notes = append(r.notes, "No run was named, so this is the newest that failed.")
	}
	return r, err
}

// openLastGreen returns nil, and leaves a gap, if no green run is known.
func (c *comparison) openLastGreen(ctx context.Context) (*reading, error) {
	run := c.own.Run()
	if c.env.Snapshot == nil && !c.env.Providers.Lists(run.Key) {
		return nil, errors.New("give other, a run that passed: this run is in no list that could name one")
	}
	branches := run.BaseBranches()
	for _, branch := range branches {
		// The unfiltered list is the one that verdicts read, so it is more often held. The other reaches further back.
		for _, outcome := range []providers.Outcome{"", providers.Passed} {
			l := lister{env: c.env, filter: providers.Filter{
				Pipeline: run.Pipeline, PipelineID: run.PipelineID, Branch: branch, Outcome: outcome, EndedWillDo: true, Limit: listedForGreen,
			}}
			listing, err := l.listBeside(ctx, run)
			if err != nil {
				return nil, c.gaps.Absorb(err)
			}
			listing.Runs = fromBaseOf(run, listing.Runs)
			at := slices.IndexFunc(listing.Runs, func(other providers.Run) bool { return isGreenBefore(other, run, branch) })
			if at >= 0 {
				c.addGaps(l.gaps)
				return c.openListed(ctx, listing.Runs[at])
			}
			if len(listing.Runs) < listedForGreen {
				break
			}
		}
	}
	c.noteNoGreen(ctx, branches[0])
	return nil, nil
}

// listBeside lists the runs of another's project or, where there are no projects, those that are held.
func (l *lister) listBeside(ctx context.Context, run providers.Run) (providers.Listing, error) {
	if !l.env.Providers.Lists(run.Key) {
		return l.among(ctx, slices.DeleteFunc(l.env.Locator("", "").Held, l.env.Providers.Lists))
	}
	l.project = run.URL
	return l.list(ctx)
}

// fromBaseOf drops the runs that are newer than the commit which a pull request was merged onto, if one is of that commit.
func fromBaseOf(run providers.Run, newestFirst []providers.Run) []providers.Run {
	at := slices.IndexFunc(newestFirst, func(other providers.Run) bool { return run.BaseCommit != "" && other.Commit == run.BaseCommit })
	return newestFirst[max(at, 0):]
}

func isGreenBefore(other, run providers.Run, branch string) bool {
	return other.Outcome == providers.Passed && other.PipelineID == run.PipelineID && providers.NewestFirst(other, run) > 0 &&
		other.ID != run.ID && other.IsOn(branch)
}

func (c *comparison) openListed(ctx context.Context, run providers.Run) (*reading, error) {
	reader, err := c.env.OpenRun(ctx, run.Key)
	if err != nil {
		return nil, c.gaps.Absorb(err)
	}
	return &reading{RunReader: reader, row: rowOf(c.env, reader.Run(), "")}, nil
}

func (c *comparison) noteNoGreen(ctx context.Context, branch string) {
	if c.env.Snapshot == nil {
		c.gaps.Addf(string(providers.NotFound), "no green run of %q before this one was found; name another run to compare with", name(branch))
		return
	}
	run := c.own.Run()
	argv := []string{"collect", "folders", "RUNS"}
	provider, _ := c.env.Providers.Of(run.Key)
	if recollector, ok := provider.(providers.Recollector); ok && c.env.Providers.Lists(run.Key) {
		_, argv = recollector.Recollect(ctx, c.env.Evidence(), providers.Miss{Ref: c.env.Providers.Resolve(run.Key)})
		argv = append(argv, "--baseline", "10")
	}
	c.gaps.Addf(string(providers.NotInSnapshot), "no green run of %q before this one is held. With %s unset, this collects the base's runs: %s",
		name(branch), providers.SnapshotVariable, providers.Recollection(argv, "baseline", []byte(run.ID)).Command)
}
