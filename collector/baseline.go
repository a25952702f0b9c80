package collector

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/hlx/hlx/internal/storage/archive"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
)

const (
	phaseBaseline = "baseline"
	// maxBaseline is the most runs that triage reads for its verdicts.
	maxBaseline = 100
)

// BaselineReader reads what the verdicts on a run rest on, with at most limit runs of its base, and names those runs.
type BaselineReader func(ctx context.Context, in providers.Evidence, run providers.Key, limit int) (manifest.Baseline, error)

// baseline adds to a run's view each key that is read through it. Its attempts and gaps are apart from the run's.
type baseline struct {
	*fetcher
	// refused are the keys that the run's own walk could not take.
	refused map[providers.Key]bool
	// fetchedOf has the steps that asked the provider, by the record of their run. The fetcher's lock guards it.
	fetchedOf map[providers.Key][]string
	// excluded counts the resources that were left out, by the flag that says so. The same lock guards it.
	excluded map[string]int
}

func (c *Collector) checkBaseline(own providers.Provider, limit int) error {
	_, hasList := own.(providers.Lister)
	switch {
	case limit < 0 || limit > maxBaseline:
		return fmt.Errorf("--baseline must be from 0 to %d, not %d", maxBaseline, limit)
	case limit > 0 && (!hasList || c.ReadBaseline == nil):
		return fmt.Errorf("a baseline needs a list of runs, and none can be read from %s", own.Spec().Name)
	}
	return nil
}

// addBaseline takes the baseline of a run whose manifest is otherwise done. Only a local failure changes that run's gaps.
func (c *collection) addBaseline(fetching context.Context, own *fetcher, m *manifest.Manifest) {
	c.progress.stage("fetching the baseline")
	b := newBaseline(own)
	in := evidenceOf(b.view, b.view)
	in.Source = b
	read, err := c.ReadBaseline(fetching, in, own.target.Record.Key(), c.Baseline)
	b.recheck(fetching)
	b.declareExclusions()
	if stopped := context.Cause(fetching); stopped != nil {
		b.addGap(manifest.Gap{Code: manifest.GapCancelled, Message: fmt.Sprintf("the baseline stopped early (%v)", stopped)})
	} else if err != nil {
		b.addGap(manifest.Gap{Code: manifest.GapFetchFailed, Message: err.Error()})
	}
	b.verify(context.WithoutCancel(fetching))

	var attempts []manifest.Attempt
	attempts, read.Gaps = b.account()
	for _, a := range attempts {
		a.Required = false
		m.Attempts = append(m.Attempts, a)
	}
	read.Limit = c.Baseline
	m.Baseline, m.Summary = &read, manifest.Summarize(m.Attempts)
	m.CompletedAt = providers.Time{Time: in.Now()}
	m.Redaction = archive.Redaction(b.view.Masked(), m.Redaction.SecretShapes)
	if hard, ok := errors.AsType[hardError](context.Cause(fetching)); ok && m.ExitCode != manifest.ExitFailed {
		m.IncompleteDetails = slices.Insert(m.IncompleteDetails, 0, manifest.Gap{Code: manifest.GapHardError, Message: hard.Error()})
		c.judge(m)
	}
}

func newBaseline(own *fetcher) *baseline {
	b := &baseline{
		fetcher: own.newFetcher(own.view),
		refused: map[providers.Key]bool{}, fetchedOf: map[providers.Key][]string{}, excluded: map[string]int{},
	}
	b.awaiting = taking{b}
	for _, a := range own.attempts {
		b.refused[a.CacheKey] = b.refused[a.CacheKey] || a.Outcome == manifest.Failed
	}
	return b
}

// Open implements providers.Source. It answers as replay will, so a key that could not be taken is a miss.
func (b *baseline) Open(ctx context.Context, key providers.Key) (providers.Body, error) {
	b.take(ctx, key)
	body, err := b.view.Open(ctx, key)
	if err != nil {
		return nil, err
	}
	return b.shortfalls.Declare(body, b.shortfalls.Check(ctx, taking{b}, body))
}

// taking is the baseline for the check of a short reply, which opens the key that is being taken and must not wait for it.
type taking struct{ *baseline }

func (t taking) Open(ctx context.Context, key providers.Key) (providers.Body, error) {
	if !t.holds(ctx, key) {
		t.take(ctx, key)
	}
	return t.view.Open(ctx, key)
}

func (b *baseline) holds(ctx context.Context, key providers.Key) bool {
	body, err := b.view.Open(ctx, key)
	if err == nil {
		body.Close()
	}
	return !providers.IsKind(err, providers.NotInSnapshot)
}

// take makes one attempt at a key, after the record that owns it.
func (b *baseline) take(ctx context.Context, key providers.Key) {
	b.Once(taskFor(key), func() {
		ref, err := b.cache.Resolve(key)
		if err != nil || b.refused[key] || b.holds(ctx, key) {
			return
		}
		step := providers.Step{ID: phaseBaseline + ":" + string(key), Phase: phaseBaseline, Ref: ref}
		if b.skipIfExcluded(step) {
			return
		}
		if owner := ref.Owner(); owner != "" && owner != key && !b.holds(ctx, owner) {
			b.take(ctx, owner)
		}
		t, run := b.begin(step), b.runOf(ctx, key)
		if ref.Class.Is(providers.RoleRun) {
			t.terms.Refetch = true
		} else {
			t.terms.Owner = run
		}
		if ref.Class.Is(providers.RoleFile) {
			t.download(ctx, key)
		} else {
			t.End(ctx, t.Take(ctx, key))
		}
		if t.terms.Owner != "" && t.attempt.fetched {
			b.locked(func() { b.fetchedOf[run] = append(b.fetchedOf[run], t.attempt.ID) })
		}
	})
}

// skipIfExcluded keeps out of the snapshot what the user's scopes exclude, whichever run it is of.
func (b *baseline) skipIfExcluded(step providers.Step) bool {
	flag := b.provider.excludedBy(&b.Policy.Wants, step.Ref)
	if flag == "" {
		return false
	}
	b.Skip(step, providers.SkipPolicyExcluded, "--"+flag+" is none")
	b.locked(func() { b.excluded[flag]++ })
	return true
}

// declareExclusions adds one gap for each flag, since the verdicts may differ from the live ones.
func (b *baseline) declareExclusions() {
	for _, flag := range slices.Sorted(maps.Keys(b.excluded)) {
		b.addGap(manifest.Gap{Code: manifest.GapFetchSkipped, Message: fmt.Sprintf(
			"--%s none leaves out %s that verdicts and comparisons read", flag, text.Count(b.excluded[flag], "resource"))})
	}
}

// runOf returns the record of the run whose retry would change a resource, if there is one.
func (b *baseline) runOf(ctx context.Context, key providers.Key) providers.Key {
	resource, known := b.index(b.view, b.view, key)
	if !known {
		return ""
	}
	// Evidence that cannot be read fails the export.
	run, _ := resource.Run(ctx)
	if run.Provider() != key.Provider() {
		return ""
	}
	return run
}

// recheck gives back what was fetched of each run that has changed meanwhile, so that no two attempts are mixed.
func (b *baseline) recheck(ctx context.Context) {
	for _, run := range slices.Sorted(maps.Keys(b.fetchedOf)) {
		then, _, _ := b.provider.epochOf(context.WithoutCancel(ctx), b.view, b.view, b.resolve(run))
		now, err := b.currentEpoch(ctx, run)
		switch {
		case err != nil:
			b.addGap(manifest.Gap{Code: manifest.GapBuildChanged, Message: fmt.Sprintf("%s could not be read again at the end: %v", run, err)})
		case now != then:
			b.addGap(manifest.Gap{Code: manifest.GapBuildChanged, Message: fmt.Sprintf("%s finished or was retried while it was read", run)})
			for _, id := range b.fetchedOf[run] {
				b.Retract(id)
			}
		}
	}
}
