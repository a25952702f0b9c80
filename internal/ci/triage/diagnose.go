// Package triage says why a run failed. It reads the run through its provider, and its rules are the same for all.
package triage

import (
	"context"
	"slices"
	"sync"

	"github.com/hlx/hlx/internal/ci/extract"
	"github.com/hlx/hlx/internal/ci/knownissues"
	"github.com/hlx/hlx/internal/storage/store"
	"github.com/hlx/hlx/internal/text/scrub"
	"github.com/hlx/hlx/providers"
)

// maxGapRunes has room for the command that collects what a snapshot lacks.
const maxGapRunes = 700

// Diagnosis is why a run failed. The same evidence always gives the same one.
type Diagnosis struct {
	Run      providers.Run
	Findings []Finding
	// Discounted are the errors that Options.Green has too, and that are therefore no findings.
	Discounted []extract.Signal
	Gaps       providers.Gaps
	// Jobs and Suites are all that the run has, whatever became of them.
	Jobs   []providers.Job
	Suites []providers.Suite
}

// Options are what a diagnosis reads through.
type Options struct {
	Providers providers.Set
	Evidence  providers.Evidence
	Scrubber  *scrub.Scrubber
	// Rules may be nil.
	Rules    *knownissues.Set
	Progress func(done, total int64)
	// OnlyJobs, if set, leaves unread the failures of jobs with other names.
	OnlyJobs map[string]bool
	// Green may be nil.
	Green *Green
}

// Diagnose reads a run's evidence.
func Diagnose(ctx context.Context, key providers.Key, options Options) (Diagnosis, error) {
	ctx, watch := store.WatchDamage(ctx)
	reader, err := options.Providers.Open(ctx, options.Evidence, key)
	if err != nil {
		return Diagnosis{}, err
	}
	d := Diagnosis{Run: Shortened(reader.Run())}
	if !d.Run.Outcome.Ended() {
		d.Gaps.Addf(providers.GapRunning, "the run has not finished, so more may fail")
	}
	jobs, err := reader.Jobs(ctx, providers.Causes, &d.Gaps)
	if err != nil {
		return Diagnosis{}, err
	}
	suites, err := reader.Suites(ctx, &d.Gaps)
	if err != nil {
		return Diagnosis{}, err
	}
	d.Jobs, d.Suites = jobs, suites
	units := unitsOf(d.Run, jobs, suites, &d.Gaps)
	if options.OnlyJobs != nil {
		units = slices.DeleteFunc(units, func(u *unit) bool { return u.Job != "" && !options.OnlyJobs[u.Job] })
	}
	all, err := examineAll(ctx, units, &options, &d.Gaps)
	if err != nil {
		return Diagnosis{}, err
	}
	all = withoutUnproven(all, d.Run)
	d.Findings = findingsOf(all)
	d.Discounted = discountedIn(all, d.Findings)
	d.Gaps.LeadWith(watch.Found())
	for i := range d.Gaps {
		d.Gaps[i].Message = Shorten(d.Gaps[i].Message, maxGapRunes)
	}
	return d, nil
}

// Shortened makes each of a run's names one safe line.
func Shortened(run providers.Run) providers.Run {
	for _, name := range []*string{&run.Pipeline, &run.Branch, &run.TargetBranch, &run.Word} {
		*name = Shorten(*name, maxNameRunes)
	}
	return run
}

func examineAll(ctx context.Context, units []*unit, options *Options, gaps *providers.Gaps) ([]*examined, error) {
	all := make([]*examined, len(units))
	for i, u := range units {
		all[i] = &examined{unit: u, Options: options}
		all[i].readListed()
	}
	allotLogs(all, gaps)
	var mu sync.Mutex
	var done int64
	_, err := providers.ReadEach(ctx, all, providers.Parallel, func(ctx context.Context, u *examined) (struct{}, error) {
		err := u.readBodies(ctx)
		mu.Lock()
		defer mu.Unlock()
		done++
		options.Progress(done, int64(len(all)))
		return struct{}{}, err
	})
	omitted := 0
	for _, u := range all {
		gaps.Merge(u.gaps...)
		omitted += u.omitted
	}
	if omitted > 0 {
		gaps.Addf(providers.GapLimit,
			"%d more failures, in jobs that have many, were not examined; each finding's call lists those of its job", omitted)
	}
	return all, err
}

// allotLogs gives the limit first to the logs without which a unit has no cause.
func allotLogs(units []*examined, gaps *providers.Gaps) {
	wanting := slices.DeleteFunc(slices.Clone(units), func(u *examined) bool { return !u.wantsLog() })
	slices.SortStableFunc(wanting, func(a, b *examined) int { return providers.TrueFirst(a.needsCause(), b.needsCause()) })
	for _, u := range wanting[:min(len(wanting), providers.MaxLogs)] {
		u.mayReadLog = true
	}
	if len(wanting) > providers.MaxLogs {
		gaps.Addf(providers.GapLimit, "only %d of %d logs were read; extract_failure_signal reads any other", providers.MaxLogs, len(wanting))
	}
}
