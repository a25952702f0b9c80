package collector

import (
	"cmp"
	"context"
	"slices"

	"github.com/hlx/hlx/internal/storage/archive"
	"github.com/hlx/hlx/internal/text/scrub"
	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/snapshot"
)

// describe lists the runs that the evidence is about, and what was masked in it.
func (c *collection) describe(ctx context.Context, m *manifest.Manifest, taken snapshot.Evidence, masked scrub.Counts) {
	keptShapes := false
	for _, partition := range c.partitions {
		keptShapes = keptShapes || partition.KeepSecretShapes
	}
	m.Redaction = archive.Redaction(masked, !keptShapes)
	records := slices.DeleteFunc(slices.Clone(c.classes), func(class *providers.Class) bool { return !class.Is(recordRoles) })
	for entry, err := range taken.List(ctx, "") {
		if err != nil {
			// The export lists the same evidence, and reports it.
			break
		}
		if record, other := providers.Resolve(records, entry.Key); other == nil {
			c.hold(ctx, m, taken, record)
		}
	}
	slices.SortStableFunc(m.Holdings.Builds, func(a, b manifest.HeldBuild) int { return cmp.Compare(b.BuildID, a.BuildID) })
	slices.SortStableFunc(m.Holdings.Runs, func(a, b manifest.HeldRun) int { return cmp.Compare(b.RunID, a.RunID) })
}

func (c *collection) hold(ctx context.Context, m *manifest.Manifest, taken snapshot.Evidence, record providers.Ref) {
	key := record.Key()
	owner, _ := c.Providers.Of(key)
	if holder, ok := owner.(manifest.Holder); ok {
		holder.Hold(ctx, taken, record, c.partitions[key.Provider()].BaseURL, m)
	} else if record.Class == owner.Spec().Record {
		heading := c.Providers.Index(evidenceOf(taken, taken), providers.Outline).Heading(ctx, key)
		m.Holdings.OtherRuns = append(m.Holdings.OtherRuns, manifest.OtherRun{
			Key: key, URL: heading.URL, Pipeline: heading.Pipeline, Branch: heading.Branch, Result: heading.Result,
		})
	}
}
