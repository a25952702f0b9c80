package citools

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hlx/hlx/providers"
)

// maxCandidates bounds the jobs that an error names.
const maxCandidates = 8

// placed is a job or a step, with the name of what it is in.
type placed struct {
	providers.Job
	in string
}

func (p placed) steps() (steps []placed) {
	for _, step := range p.Steps {
		steps = append(steps, placed{step, p.Name})
	}
	return steps
}

// title names it as triage does.
func (p placed) title() string { return strings.TrimPrefix(p.in+" › "+p.Name, " › ") }

// outline lists the provider's own jobs, without the groups that only sum up others.
func (r *reading) outline(ctx context.Context) (listed []placed, _ error) {
	jobs, err := r.Jobs(ctx, providers.Outline, &r.gaps)
	byID, isParent := map[string]providers.Job{}, map[string]bool{}
	for _, job := range jobs {
		byID[job.ID], isParent[job.Parent] = job, true
	}
	for _, job := range jobs {
		if job.Kind != providers.KindGroup || !isParent[job.ID] {
			// The outermost group is the stage, and a phase between them is named as its job.
			parent := byID[job.Parent]
			listed = append(listed, placed{job, cmp.Or(job.Place, byID[parent.Parent].Name, parent.Name)})
		}
	}
	return listed, err
}

// withCauses adds the work items that failed, and the causes that the provider states. The outline is kept for the
// rest, since at that detail a job loses a log that explains nothing.
func (r *reading) withCauses(ctx context.Context, jobs []placed) ([]placed, error) {
	if !slices.ContainsFunc(jobs, placed.standsOut) {
		return jobs, nil
	}
	var gaps providers.Gaps
	explained, err := r.Jobs(ctx, providers.Causes, &gaps)
	for _, gap := range gaps {
		isKnown := slices.ContainsFunc(r.gaps, func(known providers.Gap) bool { return known.Message == gap.Message })
		if gap.Kind != providers.GapCancelled && !isKnown {
			r.gaps.Merge(gap)
		}
	}
	at := map[string]int{}
	for i, job := range jobs {
		at[job.ID] = i
	}
	for _, job := range explained {
		if i, isListed := at[job.ID]; isListed {
			jobs[i].Cause = job.Cause
		} else if job.Kind == providers.KindWorkItem {
			jobs = append(jobs, placed{job, job.Place})
		}
	}
	return jobs, err
}

// findJob finds a job or a step. It looks for work items only if it must, since that reads much more.
func (r *reading) findJob(ctx context.Context, text string) (placed, error) {
	jobs, err := r.outline(ctx)
	found := matching(jobs, text)
	if err == nil && len(found) == 0 {
		jobs, err = r.withCauses(ctx, jobs)
		found = matching(jobs, text)
	}
	lacking := slices.IndexFunc(r.gaps, func(gap providers.Gap) bool { return gap.Kind != providers.GapSkipped })
	switch {
	case err != nil:
		return placed{}, err
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		return placed{}, fmt.Errorf("%d jobs and steps could be meant; give job as one of: %s", len(found), candidates(found))
	case lacking >= 0:
		return placed{}, fmt.Errorf("no such job or step is among those that could be read: %s", r.gaps[lacking].Message)
	case text == "":
		return placed{}, fmt.Errorf("give job, since none is known to have failed; %s (hlx run jobs) lists them", jobsTool)
	}
	return placed{}, fmt.Errorf("the run has no job or step %.120q; %s (hlx run jobs) lists them", text, jobsTool)
}

// matching tries each way to name a job in turn. Only an id or a log's key names an attempt that another followed,
// unless no later one has the name. No text means the only job, or those that failed.
func matching(jobs []placed, text string) []placed {
	if text = strings.TrimSpace(text); text == "" {
		if len(jobs) == 1 {
			return jobs
		}
		return filter(jobs, func(p placed) bool { return p.Outcome == providers.Failed && !p.Superseded })
	}
	var steps []placed
	for _, job := range jobs {
		steps = append(steps, job.steps()...)
	}
	isNamed := func(p placed) bool {
		return strings.EqualFold(name(p.Name), text) || strings.EqualFold(p.title(), text)
	}
	for _, matches := range []func(placed) bool{
		func(p placed) bool { return p.ID == text },
		func(p placed) bool { return p.Log != nil && string(p.Log.Key) == text },
		func(p placed) bool { return isNamed(p) && !p.Superseded },
		isNamed,
	} {
		for _, among := range [][]placed{jobs, steps} {
			if found := filter(among, matches); len(found) > 0 {
				return found
			}
		}
	}
	return nil
}

func filter(jobs []placed, keep func(placed) bool) []placed {
	return slices.DeleteFunc(slices.Clone(jobs), func(p placed) bool { return !keep(p) })
}

func candidates(jobs []placed) string {
	var names []string
	for _, job := range page(jobs, 0, maxCandidates) {
		names = append(names, fmt.Sprintf("%s (%s)", name(job.ID), name(job.title())))
	}
	if len(jobs) > maxCandidates {
		names = append(names, "and more, which "+jobsTool+" lists")
	}
	return strings.Join(names, ", ")
}
