package collector

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
)

// maxWalks lets a run finish and be retried during one collection.
const maxWalks = 3

// Collect collects the run that text names, such as a URL, from the provider with that name. The manifest's ExitCode
// says how it went; it is nil only if the job could not start. The error is set exactly when there is no manifest or
// its exit code is 1.
func (c *Collector) Collect(ctx context.Context, providerName, text string, job Job) (*manifest.Manifest, error) {
	own, err := c.Providers.Of(providers.NewKey(providerName))
	if err != nil {
		return nil, err
	}
	if err := c.checkBaseline(own, job.Baseline); err != nil {
		return nil, err
	}
	run, err := c.open(job, own)
	if err != nil {
		return nil, err
	}
	// The cache is trimmed again by the next process that writes to it.
	defer run.cache.Close()
	fetching, release := run.fetching(ctx)
	defer release()
	target, err := run.findTarget(fetching, text)
	if err != nil {
		return nil, err
	}
	if err := run.identify(ctx); err != nil {
		return nil, err
	}
	if run.checkpoint, err = run.cache.Begin(run.home().BaseURL + " " + string(target.Record.Key())); err != nil {
		return nil, err
	}
	run.progress.stage("fetching")
	f := run.collectEvidence(fetching, target, soleQuota())
	run.progress.stage("downloading")
	f.walker.FetchFiles(fetching)

	// An interrupted collection still accounts for itself and exports what it has.
	ctx = context.WithoutCancel(ctx)
	f.verify(ctx)
	m := run.buildManifest(f, context.Cause(fetching))
	run.describe(ctx, m, f.view, f.view.Masked())
	if job.Baseline > 0 {
		run.addBaseline(fetching, f, m)
	}
	run.export(ctx, m, f.view)
	return m, run.conclude(m, slices.ContainsFunc(m.IncompleteDetails, isResumable))
}

// findTarget returns the run that the command names, if it may be collected.
func (c *collection) findTarget(ctx context.Context, text string) (providers.Target, error) {
	in := evidenceOf(retrying{c}, c.cache)
	in.Held = c.cache.Held()
	target, err := c.provider.findTarget(ctx, in, c.Policy.Wants, text)
	if err != nil {
		return target, err
	}
	c.Argv = slices.Clone(c.Argv)
	for i, arg := range c.Argv {
		if arg == text {
			c.Argv[i] = cmp.Or(target.Argument, arg)
		}
	}
	return target, cmp.Or(c.cache.Permit(folded(target.Record)), c.checkIncludedKeys(target))
}

// collectEvidence walks the run until a walk ends in the epoch in which it began, so that a snapshot never mixes
// two attempts without saying so.
func (c *collection) collectEvidence(ctx context.Context, run providers.Target, quota *quota) *fetcher {
	recordKey := run.Record.Key()
	for walks := 1; ; walks++ {
		f := c.newRunFetcher(run)
		f.quota = quota
		f.fetchRecord(ctx)
		f.walker.FetchEvidence(ctx)
		f.gaps = append(f.gaps, c.flawsOf(context.WithoutCancel(ctx), f.view, run.Record)...)
		f.collectIncluded(ctx)
		// What was reused belongs to the epoch that the record has just shown.
		fetchedMore := slices.ContainsFunc(f.attempts, func(a *attempt) bool { return a.fetched && a.CacheKey != recordKey })
		if !f.hasRecord || ctx.Err() != nil || !fetchedMore {
			return f
		}
		epoch, err := f.currentEpoch(ctx, recordKey)
		switch {
		case err != nil:
			f.unreadable = err
			f.doubt("could not be read again at the end, so a retry during the collection is not ruled out: %v", err)
		case epoch == f.record.Epoch:
		case walks < maxWalks:
			continue
		default:
			f.doubt("finished or was retried during each of %d passes, so its evidence may mix attempts; collect it again", walks)
		}
		return f
	}
}

// currentEpoch asks the provider, and leaves the view as it is.
func (f *fetcher) currentEpoch(ctx context.Context, record providers.Key) (epoch string, err error) {
	_, err = f.try(ctx, func() (err error) {
		epoch, err = f.view.CurrentEpoch(ctx, record)
		return err
	})
	return epoch, err
}

// fetchRecord always asks the provider, since a finished run may have been retried. If a resume gets no answer,
// the record that it pinned vouches for the evidence that it pinned, which would otherwise be lost.
func (f *fetcher) fetchRecord(ctx context.Context) {
	var restore func() error
	if f.Resume {
		restore = f.view.Remember(ctx, f.target.Record.Key())
	}
	t := f.begin(providers.Step{ID: f.provider.recordStepID(), Phase: f.provider.spec.Name + "_root", Ref: folded(f.target.Record)})
	t.terms.Refetch = true
	f.record, f.unreadable = f.walker.ReadRecord(ctx, t)
	if providers.AsError(f.unreadable) != nil && restore != nil && restore() == nil {
		t.recorded = false
		f.record, _ = f.walker.ReadRecord(ctx, f.view)
		f.doubt("could not be read now, so its record is that of the earlier run, and a retry since then is not ruled out")
	}
	f.hasRecord = t.End(ctx, f.unreadable)
}

// doubt declares that the evidence may not be of the run as it is. The message follows the run's name.
func (f *fetcher) doubt(format string, args ...any) {
	record := folded(f.target.Record)
	f.addGap(manifest.Gap{
		Code: manifest.GapBuildChanged, Message: nameOf(f.target) + " " + fmt.Sprintf(format, args...),
		Operation: record.Class.Operation, Resource: &manifest.GapResource{Resource: record.Resource},
	})
}
