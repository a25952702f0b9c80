package collector

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hlx/hlx/internal/storage/cache"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
)

// CacheExport asks for a snapshot of what the cache holds now.
type CacheExport struct {
	Destination string
	// Partitions are labels or folder names. For each provider the default is the current credential's partition,
	// or else the only one.
	Partitions []string
	Argv       []string
}

// ExportCache writes a snapshot of one partition for each provider, without a request. It leaves out copies that
// are known to be outdated.
func (c *Collector) ExportCache(ctx context.Context, export CacheExport) (*manifest.Manifest, error) {
	run, err := c.open(Job{Policy: DefaultPolicy(), Export: export.Destination, Argv: export.Argv}, c.Providers...)
	if err != nil {
		return nil, err
	}
	defer run.cache.Close()
	if err := run.identify(ctx); err != nil {
		return nil, err
	}
	chosen, err := run.choosePartitions(export.Partitions)
	if err != nil {
		return nil, err
	}
	if run.checkpoint, err = run.cache.Begin(text.RandomHex(16)); err != nil {
		return nil, err
	}
	defer run.checkpoint.Finish() //nolint:errcheck // it expires by itself
	view, outdated := run.checkpoint.NewView(), 0
	for _, partition := range chosen {
		left, err := view.TakeAll(partition)
		if err != nil {
			return nil, err
		}
		run.partitions[partition.Provider], outdated = partition, outdated+left
	}
	m := run.newManifest("snapshot", "export")
	m.CompletedAt = providers.Time{Time: time.Now()}
	m.IncompleteDetails = []manifest.Gap{{
		Code:    manifest.GapNoPolicy,
		Message: fmt.Sprintf("this is a copy of a cache, so it holds only what was asked for; %d outdated entries were left out", outdated),
	}}
	run.describe(ctx, m, view, view.Masked())
	return m, run.writer(m).Write(ctx, run.Export, view, m)
}

func (c *collection) choosePartitions(names []string) ([]cache.Partition, error) {
	status, err := c.cache.Status()
	if err != nil {
		return nil, err
	}
	if len(status.Partitions) == 0 {
		return nil, fmt.Errorf("the cache at %s is empty; ask about a build first, or use hlx collect with --export", status.Folder)
	}
	for _, name := range names {
		if !slices.ContainsFunc(status.Partitions, func(p cache.PartitionStatus) bool { return isNamed(p.Partition, name) }) {
			return nil, fmt.Errorf("the cache has no partition %.80q; it has %s", name, listPartitions(status.Partitions))
		}
	}
	var chosen []cache.Partition
	var errs []error
	// A run can own resources of its provider's further services, which therefore come after its own.
	for _, provider := range c.services() {
		options := slices.DeleteFunc(slices.Clone(status.Partitions), func(p cache.PartitionStatus) bool { return p.Provider != provider })
		options = prefer(options, func(p cache.Partition) bool {
			return slices.ContainsFunc(names, func(name string) bool { return isNamed(p, name) })
		})
		switch options = prefer(options, func(p cache.Partition) bool { return p.Name == c.partitions[provider].Name }); len(options) {
		case 0:
		case 1:
			chosen = append(chosen, options[0].Partition)
		default:
			errs = append(errs, fmt.Errorf("a snapshot holds one identity's evidence; give --partition one of %s", listPartitions(options)))
		}
	}
	return chosen, errors.Join(errs...)
}

func isNamed(p cache.Partition, name string) bool {
	return strings.EqualFold(p.Name, name) || strings.EqualFold(p.Label, name)
}

// prefer narrows the options to those that pass the test, if any does.
func prefer(options []cache.PartitionStatus, test func(cache.Partition) bool) []cache.PartitionStatus {
	if passing := slices.DeleteFunc(slices.Clone(options), func(p cache.PartitionStatus) bool { return !test(p.Partition) }); len(passing) > 0 {
		return passing
	}
	return options
}

func listPartitions(partitions []cache.PartitionStatus) string {
	var names []string
	for _, p := range partitions {
		names = append(names, fmt.Sprintf("%s (%s at %s)", p.Name, p.Label, p.BaseURL))
	}
	return strings.Join(names, ", ")
}
