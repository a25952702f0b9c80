// Package collector gathers a run's evidence through the cache, accounts for every fetch in a manifest, and
// exports the result as a snapshot.
package collector

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/hlx/hlx/internal/ci/shortfall"
	"github.com/hlx/hlx/internal/config/settings"
	"github.com/hlx/hlx/internal/storage/cache"
	"github.com/hlx/hlx/internal/storage/fileio"
	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/snapshot"
)

// Collector collects into one cache folder.
type Collector struct {
	Providers providers.Set
	// Origins are the services of those providers, by the first segment of their keys.
	Origins map[string]providers.Origin
	// CacheDir is the cache's base folder, and CacheMaxBytes its cap, 1 GiB by default.
	CacheDir      string
	CacheMaxBytes int64
	// Permit, if set, refuses the resources that may be neither fetched nor exported.
	Permit func(providers.Ref) error
	// Allowlist stands for what Permit allows. When it changes, a series keeps no pack of its previous version.
	Allowlist string
	// Secrets are masked in all text, besides each provider's own credential.
	Secrets []string
	// KeepSecretShapes leaves text that merely looks like a secret.
	KeepSecretShapes bool
	// Version goes in the manifest, as do the AuthWarnings about a provider's credential.
	Version      string
	AuthWarnings func(ctx context.Context, provider string) []string
	// ReadBaseline is needed for a Job with a Baseline.
	ReadBaseline BaselineReader
	// Derivers add their files to each export.
	Derivers []snapshot.Deriver
	// OnProgress is told of each change, one call at a time, and must return quickly.
	OnProgress func(Progress)
	// OnCollected is given the evidence of a collection that has not failed, after any export. It is valid for the call.
	OnCollected func(*manifest.Manifest, providers.Evidence)
}

// Job is one collection.
type Job struct {
	Policy Policy
	// Export is the snapshot to write, a folder or a .zip that must not exist. Empty writes none.
	Export string
	// ManifestPath defaults to public/hlx-collect-manifest.json in the cache's base.
	ManifestPath string
	// Baseline is how many runs of the base Collect takes too, as far as verdicts need them.
	Baseline int
	// Resume reuses what an earlier run of the same collection pinned.
	Resume bool
	// Timeout ends the fetching, as the end of the context does. What was fetched is still exported.
	Timeout time.Duration
	// Argv is the command line, without the program's name. The manifest repeats it, and builds its recovery on it.
	Argv []string
}

// collection is one run of a Job.
type collection struct {
	*Collector
	Job
	cache      *cache.Cache
	checkpoint *cache.Checkpoint
	partitions map[string]cache.Partition
	// provider is the one whose runs are collected. reads has it first, and any others that a fill or an export reads.
	provider provider
	reads    []provider
	// classes are those of every provider, since a snapshot can hold any.
	classes      []*providers.Class
	isSet        bool
	authWarnings map[string][]string
	started      time.Time
	// slots bounds the requests in flight, and budget the bytes of downloads.
	slots      chan struct{}
	budget     *providers.Budget
	progress   progress
	shortfalls *shortfall.Checker
	// isVersion says that the export is of a series, and lastVersion is the one whose packs it may share, or nil.
	isVersion   bool
	lastVersion *snapshot.Snapshot
	// abort ends all fetching after a local failure, such as a full disk.
	abort context.CancelCauseFunc
}

// hardError is a local failure, as the cause of a cancelled context.
type hardError struct{ error }

// ErrTimeout matches the reason for which a collection stopped at its Job's Timeout.
var ErrTimeout = errors.New("the timeout was reached")

type timeoutError time.Duration

func (e timeoutError) Error() string {
	return fmt.Sprintf("its --timeout of %s was reached", time.Duration(e))
}

func (timeoutError) Is(target error) bool { return target == ErrTimeout }

// open checks the job and opens the cache, which the caller closes.
func (c *Collector) open(job Job, reads ...providers.Provider) (*collection, error) {
	if err := job.Policy.Normalize(reads[0]); err != nil {
		return nil, err
	}
	if err := c.settlePaths(&job); err != nil {
		return nil, err
	}
	run := &collection{
		Collector: c, Job: job, provider: providerOf(reads[0]), started: time.Now(), shortfalls: shortfall.New(c.Providers, false),
		partitions: map[string]cache.Partition{}, authWarnings: map[string][]string{}, progress: progress{report: c.OnProgress},
		slots: make(chan struct{}, job.Policy.MaxConcurrency), budget: providers.NewBudget(job.Policy.limits()),
	}
	for _, read := range reads {
		run.reads = append(run.reads, providerOf(read))
	}
	for _, known := range c.Providers {
		run.classes = append(run.classes, known.Spec().Classes...)
	}
	origins := maps.Clone(c.Origins)
	maps.DeleteFunc(origins, func(service string, _ providers.Origin) bool { return !slices.Contains(run.services(), service) })
	var err error
	run.cache, err = cache.New(cache.Options{
		Permit: c.Permit, Base: c.CacheDir, MaxBytes: c.CacheMaxBytes, Secrets: c.Secrets, KeepSecretShapes: c.KeepSecretShapes,
		Origins: origins, Providers: c.Providers,
	})
	return run, err
}

// services lists those that are read, each provider's own before any other that it uses.
func (c *collection) services() (names []string) {
	for _, read := range c.reads {
		names = append(names, read.services()...)
	}
	return names
}

// identify looks up the credentials.
func (c *collection) identify(ctx context.Context) (err error) {
	for _, service := range c.services() {
		if c.partitions[service], err = c.cache.Identify(ctx, service); err != nil {
			return err
		}
	}
	for _, read := range c.reads {
		if c.AuthWarnings != nil {
			c.authWarnings[read.spec.Name] = c.AuthWarnings(ctx, read.spec.Name)
		}
	}
	return nil
}

// resolve returns the zero Ref for a key that no provider has.
func (c *collection) resolve(key providers.Key) providers.Ref {
	ref, _ := providers.Resolve(c.classes, key)
	return ref
}

// home is the partition of the provider's own service.
func (c *collection) home() cache.Partition { return c.partitions[c.provider.spec.Name] }

// settlePaths refuses at the start what would otherwise fail at the end.
func (c *Collector) settlePaths(job *Job) error {
	if c.CacheDir == "" {
		return errors.New("a collection needs a cache folder")
	}
	if job.ManifestPath == "" {
		job.ManifestPath = filepath.Join(c.CacheDir, "public", filepath.Base(snapshot.ManifestName))
	}
	job.ManifestPath = fileio.Absolute(job.ManifestPath)
	if info, err := os.Stat(job.ManifestPath); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("--manifest %s is not a plain file; name a file to write, or use --json to print the manifest", job.ManifestPath)
	}
	if job.Export == "" {
		return nil
	}
	switch job.Export = fileio.Absolute(job.Export); {
	case isInside(job.Export, settings.Layout(c.CacheDir).Root):
		return fmt.Errorf("%s lies inside the cache, which may be cleared; export to a path outside it", job.Export)
	case isInside(job.ManifestPath, job.Export) || isInside(c.CacheDir, job.Export):
		return fmt.Errorf("the snapshot at %s is written whole, so the manifest and the cache must lie outside it; it has its own copy of the manifest", job.Export)
	}
	return snapshot.CheckDestination(job.Export)
}

func isInside(path, root string) bool {
	rel, err := filepath.Rel(fileio.Absolute(root), fileio.Absolute(path))
	return err == nil && filepath.IsLocal(rel)
}

// fetching returns the context of all requests, and its release.
func (c *collection) fetching(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, c.abort = context.WithCancelCause(ctx)
	ctx = providers.WithMeter(ctx, func(_ providers.Key, chunk int64) error {
		c.progress.update(func(p *Progress) { p.Bytes += chunk })
		return nil
	})
	if c.Timeout <= 0 {
		return ctx, func() { c.abort(nil) }
	}
	timer := time.AfterFunc(c.Timeout-time.Since(c.started), func() { c.abort(timeoutError(c.Timeout)) })
	return ctx, func() {
		timer.Stop()
		c.abort(nil)
	}
}
