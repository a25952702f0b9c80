// Package freeze collects a GitOps checkout, and if asked a cluster, into a snapshot. It reads them through the same
// Source and readers as the tools, so the two agree about keys.
package freeze

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hlx/hlx/internal/gitops/cluster"
	"github.com/hlx/hlx/internal/gitops/evidence"
	"github.com/hlx/hlx/internal/storage/store"
	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/snapshot"
)

// DefaultMaxPods bounds the pods whose descriptions and logs are taken, each of which costs several runs of kubectl.
const DefaultMaxPods = 200

const concurrency = 6

// Job says what to collect.
type Job struct {
	// Source is the live evidence of the checkout in Dir, which Selector chose.
	Source        providers.Source
	Dir, Selector string
	Export        string

	Cluster bool
	// Namespaces replaces those that the checkout and kubectl's context name.
	Namespaces    []string
	AllNamespaces bool
	MaxPods       int64
	// Validate and Plan run the provider plugins that the checkout has installed.
	Validate, Plan bool
	IncludeKeys    []providers.Key
	// Ask, if set, reads whatever else is wanted.
	Ask func(ctx context.Context, collecting providers.Source)

	// Argv, which must hold no secret, Version and SecretShapes go into the manifest.
	Argv         []string
	Version      string
	SecretShapes bool
}

// collection is one run of a Job.
type collection struct {
	Job
	spool    *spool
	checkout *evidence.Checkout
	programs evidence.Programs
	held     manifest.HeldCheckout
	// mayFail holds the keys whose refusal is expected.
	mayFail map[providers.Key]bool

	mu sync.Mutex
	// gaps are those that no single attempt stands for.
	gaps []manifest.Gap
}

// Collect exports a snapshot. Whatever could not be had is a gap in the manifest; an error means that there is no snapshot.
func Collect(ctx context.Context, job Job) (*manifest.Manifest, error) {
	included, err := job.check()
	if err != nil {
		return nil, err
	}
	scratch, err := store.NewScratch(os.TempDir(), "hlx-gitops-")
	if err != nil {
		return nil, err
	}
	defer scratch.Remove() //nolint:errcheck // the next collection sweeps a folder that resists
	c := &collection{Job: job, mayFail: map[providers.Key]bool{}}
	c.spool = &spool{live: job.Source, dir: scratch.Path, taken: map[providers.Key]*taking{}}
	started := time.Now()
	if err := c.collect(ctx, included); err != nil {
		return nil, err
	}
	m, err := c.account(ctx, started)
	if err != nil {
		return nil, err
	}
	return m, snapshot.Write(ctx, job.Export, c.spool, m)
}

// check refuses before any work what it can, and returns the included resources.
func (j Job) check() (included []providers.Ref, err error) {
	if j.Export == "" {
		return nil, errors.New("deployment evidence is not cached, so it needs a snapshot to go to; give --export a path")
	}
	if !j.Cluster && (j.AllNamespaces || len(j.Namespaces) > 0) {
		return nil, errors.New("--namespace and --all-namespaces choose a part of the cluster; add --cluster")
	}
	for _, namespace := range j.Namespaces {
		if err := cluster.CheckNamespace(namespace); err != nil {
			return nil, fmt.Errorf("--namespace: %w", err)
		}
	}
	for _, key := range j.IncludeKeys {
		ref, err := providers.Resolve(evidence.Classes(), key)
		if err != nil {
			return nil, fmt.Errorf("--include-key: %w; copy it from a not_in_snapshot error", err)
		}
		included = append(included, ref)
	}
	return included, snapshot.CheckDestination(j.Export)
}

func (c *collection) collect(ctx context.Context, included []providers.Ref) error {
	graph, err := c.takeCheckout(ctx)
	if err != nil {
		return err
	}
	if c.Cluster {
		c.takeCluster(ctx, graph)
	}
	c.take(ctx, c.infrastructureRefs()...)
	if c.take(ctx, included...); c.Ask != nil {
		c.Ask(ctx, guarded{c})
	}
	return c.checkUnchanged(ctx)
}

// take reads some resources. What became of each is in the spool, from which the manifest is written.
func (c *collection) take(ctx context.Context, refs ...providers.Ref) {
	var group errgroup.Group
	group.SetLimit(concurrency)
	for _, ref := range refs {
		if ctx.Err() != nil {
			break
		}
		group.Go(func() error {
			if body, err := c.spool.Open(ctx, ref.Key()); err == nil {
				body.Close()
			}
			return nil
		})
	}
	_ = group.Wait() // No goroutine fails.
}

func (c *collection) declare(code, format string, args ...any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if gap := (manifest.Gap{Code: code, Message: fmt.Sprintf(format, args...)}); !slices.Contains(c.gaps, gap) {
		c.gaps = append(c.gaps, gap)
	}
}

// guarded is what Job.Ask reads. An agent chose those calls, so they reach a cluster or run the checkout's code only
// where the job does so anyway.
type guarded struct{ *collection }

// Open implements providers.Source.
func (g guarded) Open(ctx context.Context, key providers.Key) (providers.Body, error) {
	ref, err := providers.Resolve(evidence.Classes(), key)
	if err != nil {
		return nil, err
	}
	if flag := g.missingFlag(ref); flag != "" {
		g.declare(manifest.GapFetchSkipped, "some calls of the transcript were left out, since they need %s", flag)
		return nil, errors.New("this needs " + flag)
	}
	return g.spool.Open(ctx, key)
}

func (g guarded) missingFlag(ref providers.Ref) string {
	program := ref.Key().Segments()[1]
	switch {
	case (program == "kubectl" || program == "argocd") && !g.Cluster:
		return "--cluster"
	case ref.Action == cluster.ActionPlan && !g.Plan:
		return "--plan"
	case (ref.Action == cluster.ActionValidate || ref.Action == cluster.ActionShow) && !g.Plan && !g.Validate:
		return "--validate"
	}
	return ""
}
