package snapdiff

import (
	"cmp"
	"context"

	"github.com/hlx/hlx/providers"
)

// RunChange is a build or workflow run that only one snapshot holds, or whose evidence differs.
type RunChange struct {
	Change   Change        `json:"change"`
	Key      providers.Key `json:"key"`
	URL      string        `json:"url"`
	Pipeline string        `json:"pipeline"`
	// OldState and NewState are its result, or its progress if it has none.
	OldState string `json:"oldState,omitempty"`
	NewState string `json:"newState,omitempty"`
	// Keys counts the differing keys that the run owns.
	Keys int `json:"keys"`
}

type heldRun struct{ url, pipeline, state string }

func runsOf(ctx context.Context, of Side, indexes providers.Indexes) map[providers.Key]heldRun {
	runs := map[providers.Key]heldRun{}
	for _, key := range of.RunKeys() {
		if reader, err := of.Providers.Open(ctx, of.Evidence, key); err == nil {
			run := reader.Run()
			runs[key] = heldRun{run.Address(), run.Pipeline, run.Word}
		} else {
			runs[key] = heldRun{url: indexes.Heading(ctx, key).URL, state: "not readable"}
		}
	}
	return runs
}

// countByRun asks both snapshots, since only one may hold what ties a key to its run. Evidence that cannot be read ties
// nothing: the comparison of keys and triage report it.
func countByRun(ctx context.Context, changes []KeyChange, before, after providers.Indexes) map[providers.Key]int {
	counts := map[providers.Key]int{}
	for _, change := range changes {
		was, _ := before.RunOf(ctx, change.Key)
		is, _ := after.RunOf(ctx, change.Key)
		if counts[was]++; is != was {
			counts[is]++
		}
	}
	return counts
}

func (d *Diff) compareRuns(ctx context.Context, oldSide, newSide Side) {
	oldIndex := oldSide.Providers.Index(oldSide.Evidence, providers.Causes)
	newIndex := newSide.Providers.Index(newSide.Evidence, providers.Causes)
	before, after := runsOf(ctx, oldSide, oldIndex), runsOf(ctx, newSide, newIndex)
	differing := countByRun(ctx, d.Keys, oldIndex, newIndex)
	for _, key := range keysOfBoth(before, after) {
		a, inOld := before[key]
		b, inNew := after[key]
		if inOld != inNew || differing[key] > 0 {
			d.Runs = append(d.Runs, RunChange{
				Change: changeOf(inOld, inNew), Key: key, URL: cmp.Or(b.url, a.url), Pipeline: cmp.Or(b.pipeline, a.pipeline),
				OldState: a.state, NewState: b.state, Keys: differing[key],
			})
		}
	}
}
