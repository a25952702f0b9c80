package collector

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync"

	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/snapshot"
)

// Need is what a snapshot lacks, as questions that can be asked again.
type Need struct {
	Parent *snapshot.Snapshot
	// Missed are keys that Parent is known to lack. They decide which CI systems' credentials are looked up.
	Missed []providers.Key
	// Ask reads what is needed. held is the parent with all that was taken so far, and fetching also takes what that
	// lacks from the provider.
	Ask func(ctx context.Context, held snapshot.Evidence, fetching providers.Source)
	// Check returns the keys that the questions still miss in the new snapshot's evidence.
	Check func(ctx context.Context, held snapshot.Evidence) []providers.Key
}

// filling is the fetcher of a fill. As evidence it is the parent, and then the view.
type filling struct {
	*fetcher
	parent *snapshot.Snapshot
	before *manifest.Manifest
	// session is the context of the fetches that all calls share, which no single call may cancel.
	session context.Context
	// locks holds a *sync.Mutex for each list or resource, and owners a func() *owner for each record.
	locks, owners sync.Map
	// These are guarded by the fetcher's lock. refusals are keys that are not asked for again, and withheld those whose
	// absence a gap of their owner explains.
	refusals map[providers.Key]error
	withheld map[providers.Key]bool
	checked  []*owner
}

// Fill exports a snapshot with all that the parent holds and what need.Ask reads besides. Of a policy it
// heeds only what is not about evidence. The results are as for Collect.
func (c *Collector) Fill(ctx context.Context, need Need, job Job) (*manifest.Manifest, error) {
	before, err := c.readParent(need.Parent, job)
	if err != nil {
		return nil, err
	}
	own := *c
	own.KeepSecretShapes = c.KeepSecretShapes && !before.Redaction.SecretShapes
	if options := before.Command.Options; options != nil && options.AllowIncomplete {
		job.Policy.AllowIncomplete = true
	}
	run, err := own.open(job, c.providersFor(need.Missed, before.Auth)...)
	if err != nil {
		return nil, err
	}
	// The cache is trimmed again by the next process that writes to it.
	defer run.cache.Close()
	if err := run.identify(ctx); err != nil {
		return nil, err
	}
	fetching, release := run.fetching(ctx)
	defer release()
	f := &filling{parent: need.Parent, before: before, session: fetching, refusals: map[providers.Key]error{}, withheld: map[providers.Key]bool{}}
	if err := f.start(run, need.Missed); err != nil {
		return nil, err
	}
	if isScrubbedByOldRules(f.parent) {
		if err := f.rescrubParent(ctx); err != nil {
			return nil, errors.Join(err, run.checkpoint.Finish())
		}
		defer f.parent.Close()
	}
	run.progress.stage("fetching")
	need.Ask(fetching, f, fillSource{f})
	stopped := context.Cause(fetching)

	// An interrupted fill still accounts for itself and exports what it has.
	ctx = context.WithoutCancel(ctx)
	f.recheckOwners(ctx, stopped != nil)
	f.verify(ctx)
	m := f.buildManifest(ctx, need.Check(ctx, f), stopped)
	if run.export(ctx, m, f); m.ExitCode == manifest.ExitFailed {
		m.Recovery = nil
	}
	return m, run.conclude(m, false)
}

func (c *Collector) readParent(parent *snapshot.Snapshot, job Job) (*manifest.Manifest, error) {
	if job.Export == "" {
		return nil, errors.New("a fill makes a new snapshot; give --export its path")
	}
	if parent.Header().Holdings.Checkout != nil {
		return nil, errors.New("a checkout and a cluster move on, so their snapshot cannot be added to; collect again with hlx collect gitops --transcript")
	}
	for _, path := range []string{job.Export, job.ManifestPath, c.CacheDir} {
		if path != "" && isInside(path, parent.Dir()) {
			return nil, fmt.Errorf("%s is in the snapshot being filled, which never changes; choose a path outside it", path)
		}
	}
	return parent.ReadManifest()
}

// rescrubParent puts a copy of the parent in its place, which the caller closes. The new snapshot still names the
// original as its parent.
func (f *filling) rescrubParent(ctx context.Context) (err error) {
	if f.parent, err = f.rescrubbed(ctx, f.parent); err != nil {
		return err
	}
	original := f.before.Snapshot
	if f.before, err = f.parent.ReadManifest(); err != nil {
		return errors.Join(err, f.parent.Close())
	}
	f.before.Snapshot = original
	return nil
}

// providersFor returns the providers of the missed keys, or else those that the parent was read from, or else all.
func (c *Collector) providersFor(missed []providers.Key, before manifest.Auth) providers.Set {
	var needed, known providers.Set
	for _, p := range c.Providers {
		services := providerOf(p).services()
		if slices.ContainsFunc(missed, func(key providers.Key) bool { return slices.Contains(services, key.Provider()) }) {
			needed = append(needed, p)
		}
		if _, wasRead := before[services[0]]; wasRead {
			known = append(known, p)
		}
	}
	switch {
	case needed != nil:
		return needed
	case known != nil:
		return known
	}
	return c.Providers
}

// providerFor returns the provider of a key that the cache resolves.
func (f *filling) providerFor(key providers.Key) provider {
	i := slices.IndexFunc(f.reads, func(p provider) bool { return slices.Contains(p.services(), key.Provider()) })
	return f.reads[i]
}

// start refuses before any request what it can.
func (f *filling) start(run *collection, missed []providers.Key) (err error) {
	f.fetcher = &fetcher{collection: run, held: f, awaiting: fillSource{f}}
	for _, key := range missed {
		if err := f.checkServer(key); err != nil {
			return err
		}
	}
	for entry, err := range f.parent.List(f.session, "") {
		ref := f.resolve(entry.Key)
		if err == nil && ref.Class.Is(recordRoles) && f.Permit != nil {
			err = f.Permit(ref)
		}
		if err != nil {
			return err
		}
	}
	if run.checkpoint, err = run.cache.Begin("fill " + f.before.Snapshot.ID); err == nil {
		f.view = run.checkpoint.NewView()
	}
	return err
}

// checkServer keeps two servers' builds, whose ids mean different things, out of one snapshot.
func (f *filling) checkServer(key providers.Key) error {
	then, now := f.before.Endpoints[key.Provider()], f.partitions[key.Provider()].BaseURL
	if then != "" && now != "" && then != now {
		variable := cmp.Or(f.providerFor(key).URLVariables[key.Provider()], "its address")
		return fmt.Errorf("the snapshot was collected from %.200q, and hlx is set up for %s; if you trust that server, set %s to it", then, now, variable)
	}
	return nil
}

func (f *filling) inherits(key providers.Key) bool {
	// An index that cannot be read fails the export.
	_, held, _ := f.parent.Entry(key)
	return held
}

// Open implements providers.Source.
func (f *filling) Open(ctx context.Context, key providers.Key) (providers.Body, error) {
	body, err := f.parent.Open(ctx, key)
	if !providers.IsKind(err, providers.NotInSnapshot) {
		return body, err
	}
	if body, err = f.view.Open(ctx, key); err != nil {
		return nil, err
	}
	if entry := f.dated(body.Entry()); entry != body.Entry() {
		return providers.Described(body, entry), nil
	}
	return body, nil
}

// List implements providers.Catalog.
func (f *filling) List(ctx context.Context, prefix providers.Key) iter.Seq2[providers.Entry, error] {
	var all union
	for entry, err := range f.parent.List(ctx, prefix) {
		if err != nil {
			return func(yield func(providers.Entry, error) bool) { yield(entry, err) }
		}
		all = append(all, sourced{Entry: &entry})
	}
	inherited := all
	for entry, err := range f.view.List(ctx, prefix) {
		if _, isInherited := inherited.search(entry.Key); err == nil && !isInherited {
			all = append(all, sourced{Entry: new(f.dated(entry))})
		}
	}
	return all.sorted().List(ctx, prefix)
}

// dated gives a list of runs the snapshot's own time. A query's window ends at its list's time, and must not move
// to the day of the fill.
func (f *filling) dated(entry providers.Entry) providers.Entry {
	if f.resolve(entry.Key).Class.Is(providers.RoleRunList) {
		entry.FetchedAt = cmp.Or(f.before.CollectedAt().Time, entry.FetchedAt)
	}
	return entry
}
