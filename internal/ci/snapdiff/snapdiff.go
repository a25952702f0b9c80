// Package snapdiff says what came, went or changed between two snapshots: builds and runs, evidence, and failures.
package snapdiff

import (
	"context"
	"maps"
	"slices"

	"github.com/hlx/hlx/internal/ci/triage"
	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
)

// Change is what became of something on the way from the old snapshot to the new.
type Change string

// The changes.
const (
	Added   Change = "added"
	Removed Change = "removed"
	Changed Change = "changed"
)

func changeOf(inOld, inNew bool) Change {
	switch {
	case !inOld:
		return Added
	case !inNew:
		return Removed
	}
	return Changed
}

// Diff is the whole comparison.
type Diff struct {
	OldID string `json:"oldId"`
	NewID string `json:"newId"`
	// Same means the same evidence, whenever it was collected.
	Same       bool              `json:"same"`
	Runs       []RunChange       `json:"runs"`
	Signatures []SignatureChange `json:"signatures"`
	// Untriaged is what Signatures does not rest on, so a signature may only seem to have come or gone.
	Untriaged     []Untriaged `json:"untriaged"`
	Keys          []KeyChange `json:"keys"`
	UnchangedKeys int         `json:"unchangedKeys"`
}

// Side is one of the two snapshots.
type Side struct {
	*manifest.Overview
	triage.Options
	// Refusal, if set, says why its runs must not be triaged.
	Refusal error
}

// Compare says what differs.
func Compare(ctx context.Context, before, after Side) (*Diff, error) {
	d := &Diff{
		OldID: before.ID, NewID: after.ID,
		Runs: []RunChange{}, Signatures: []SignatureChange{}, Untriaged: []Untriaged{}, Keys: []KeyChange{},
	}
	if err := d.compareKeys(ctx, before.Evidence.Catalog, after.Evidence.Catalog); err != nil {
		return nil, err
	}
	if d.Same = len(d.Keys) == 0; d.Same {
		return d, nil
	}
	d.compareRuns(ctx, before, after)
	return d, d.compareSignatures(ctx, before, after)
}

func keysOfBoth[K string | providers.Key, V any](a, b map[K]V) []K {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}
