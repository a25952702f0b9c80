package trend

import (
	"context"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/providers"
)

const (
	// listedRuns is how far back a service's list is searched for the runs before one. It is one page.
	listedRuns = 100
	// fartherRuns is how far it is searched if none of those is before the run.
	fartherRuns = 1000
	// nearRuns is how many of a set's runs are read around one, so that a verdict costs the same in a set of any size.
	nearRuns = 500
)

// Lack is why the runs of a base are not known.
type Lack string

// The lacks.
const (
	LackTurnedOff    Lack = "turned off"
	LackNotCollected Lack = "not collected"
	// LackNoWholeList is a snapshot that has some runs of the base and may lack others, as one of failures only does.
	LackNoWholeList Lack = "no whole list"
	LackUnreadable  Lack = "unreadable"
)

// Others are the runs that the verdicts on one rest on.
type Others struct {
	// Branch is the base's, and IsOwn says that the run is on it too.
	Branch string
	IsOwn  bool
	// Base has the base's runs, newest first, and without the run itself. It is empty if there is a Lack.
	Base []Summary
	Lack Lack
	// Collect is the command that puts a base's runs in a snapshot.
	Collect string
	// Failure is the provider's, for LackUnreadable.
	Failure string
	// Rest has the other runs of the pipeline that a snapshot holds, or else the last few of the run's own branch.
	Rest []Summary
}

// Baseline finds and reads the other runs.
type Baseline struct {
	Reader
	// Limit is the most runs that are read from a service's list. With 0, no run is read.
	Limit int
	// Unlisted says that the evidence is known to have no list of runs, so that none is asked for.
	Unlisted bool

	// unread has the failure for each held run whose record cannot be read.
	unread map[providers.Key]error
}

// Read returns the runs around one. It reads only the jobs in which that has failures.
func (b Baseline) Read(ctx context.Context, own Summary) (Others, error) {
	others := Others{Branch: own.Run.BaseBranches()[0], Collect: b.collectCommand(own.Run)}
	others.IsOwn = own.Run.IsOn(others.Branch)
	if b.Limit == 0 {
		others.Lack = LackTurnedOff
		return others, nil
	}
	if !slices.ContainsFunc(own.Failures, func(f Failure) bool { return !f.PassedOnRetry() }) {
		return others, nil
	}
	held, err := b.heldOfPipeline(ctx, own.Run)
	if err != nil {
		return others, err
	}
	if len(held) == 0 {
		// They come out of the limit, which the base has the rest of.
		held = b.earlierPushes(ctx, own.Run, others.Branch)
		b.Limit -= len(held)
	}
	base, err := b.findBase(ctx, own.Run, held, &others)
	if err != nil {
		return others, err
	}
	base, rest := near(own.Run, base, held)
	b.narrowTo(own)
	summaries, err := b.Summarise(ctx, slices.Concat(base, rest))
	if err == nil {
		others.Base, others.Rest = summaries[:len(base)], summaries[len(base):]
	}
	return others, err
}

// earlierPushes lists the runs just before one of a pull request. Without them, a flaky test that it has really broken
// would seem to fail for the first time at every push.
func (b Baseline) earlierPushes(ctx context.Context, run providers.Run, base string) []providers.Run {
	b.Limit = min(brokenTries-1, b.Limit/4)
	if b.Limit == 0 || b.Unlisted || run.IsOn(base) || run.Branch == "" || len(b.Held) > 1 {
		return nil
	}
	listing, _ := b.list(ctx, run, providers.ShortBranch(run.Branch), listedRuns) // The base's list reports what is wrong.
	runs := slices.DeleteFunc(listing.Runs, func(other providers.Run) bool {
		return other.PipelineID != run.PipelineID || lineOf(other) != lineOf(run) || !isBefore(other, run)
	})
	return text.First(runs, b.Limit)
}

// near keeps, of a base's runs and the other held ones, those around a run in time. The base keeps its newest too.
func near(run providers.Run, base, held []providers.Run) (nearBase, rest []providers.Run) {
	at, _ := slices.BinarySearchFunc(held, run, providers.NewestFirst)
	first := max(min(at-nearRuns/2, len(held)-nearRuns), 0)
	held = text.First(held[first:], nearRuns)
	isWanted := map[providers.Key]bool{}
	for _, other := range slices.Concat(held, around(base, run, listedRuns)) {
		isWanted[other.ID] = true
	}
	for _, other := range base {
		if isWanted[other.ID] {
			nearBase = append(nearBase, other)
		}
		delete(isWanted, other.ID)
	}
	return nearBase, slices.DeleteFunc(slices.Clone(held), func(other providers.Run) bool { return !isWanted[other.ID] })
}

// collectCommand names a set's command for a provider without a list, which has no baseline to take.
func (b Baseline) collectCommand(run providers.Run) string {
	provider, err := b.Providers.Of(run.Key)
	if err != nil {
		return ""
	}
	spec := provider.Spec()
	name := strings.TrimSuffix(spec.Name+"-"+spec.Noun, "-"+spec.Name)
	if b.Providers.Lists(run.Key) {
		return "hlx collect " + name + " " + run.URL + " --baseline 10"
	}
	return "hlx collect " + name + "s"
}

// findBase takes the first of the base's possible branches that has a run before this one, or else says what is lacking.
func (b Baseline) findBase(ctx context.Context, run providers.Run, held []providers.Run, others *Others) (base []providers.Run, _ error) {
	for i, branch := range run.BaseBranches() {
		runs, err := b.runsOn(ctx, run, branch, held)
		if lack := lackOf(err, len(b.Held) > 1 && len(held) > 0); lack != "" && ctx.Err() == nil {
			if i == 0 {
				others.Lack, others.Failure = lack, err.Error()
			}
			return base, nil
		} else if err != nil {
			return nil, err
		}
		if i == 0 {
			base = runs
		}
		if len(runs) > 0 && isBefore(runs[len(runs)-1], run) {
			others.Branch, others.IsOwn = branch, others.IsOwn && i == 0
			return runs, nil
		}
	}
	return base, nil
}

var errUnlisted = &providers.Error{Kind: providers.NotInSnapshot, Message: "no other run is held"}

func lackOf(err error, holdsOthers bool) Lack {
	switch {
	case err == nil:
		return ""
	case !providers.IsKind(err, providers.NotInSnapshot):
		return LackUnreadable
	case holdsOthers:
		return LackNoWholeList
	}
	return LackNotCollected
}

// runsOn lists a branch's own runs, newest first. Where a provider has no list, the runs that are held are all there are.
func (b Baseline) runsOn(ctx context.Context, like providers.Run, branch string, held []providers.Run) ([]providers.Run, error) {
	elsewhere := func(run providers.Run) bool {
		return run.ID == like.ID || run.PipelineID != like.PipelineID || !run.IsOn(branch)
	}
	switch hasList := b.Providers.Lists(like.Key); {
	case b.Unlisted || !hasList && !isWholeFor(like, held):
		return nil, errUnlisted
	case !hasList:
		return slices.DeleteFunc(slices.Clone(held), elsewhere), nil
	}
	listing, err := b.list(ctx, like, branch, listedRuns)
	if err == nil && !listing.Until.IsZero() {
		runs, err := b.membersAmong(held, listing)
		return slices.DeleteFunc(runs, elsewhere), err
	}
	if err == nil && len(listing.Runs) == listedRuns && !isBefore(listing.Runs[listedRuns-1], like) {
		listing, err = b.list(ctx, like, branch, fartherRuns)
	}
	return around(slices.DeleteFunc(listing.Runs, elsewhere), like, b.Limit), err
}

// membersAmong returns the held runs that a set vouches for, unless some of its members were never collected or
// cannot be read. Any of those may be the run that a verdict turns on.
func (b Baseline) membersAmong(held []providers.Run, set providers.Listing) ([]providers.Run, error) {
	isMember, collected := setOf(set.Members), 0
	for _, key := range b.Held {
		if !isMember[key] {
			continue
		}
		if err := b.unread[key]; err != nil {
			return nil, err
		}
		collected++
	}
	if collected < len(isMember) {
		return nil, errUnlisted
	}
	return slices.DeleteFunc(slices.Clone(held), func(run providers.Run) bool {
		return !isMember[run.Key] || run.Sequence == 0 && QueuedAt(run).Before(set.Since.Time)
	}), nil
}

// isWholeFor judges runs that no list vouches for. With no pass among them, only failures may have been kept, and then
// nothing but its commit can tell which was a run's base.
func isWholeFor(run providers.Run, held []providers.Run) bool {
	return slices.ContainsFunc(held, func(other providers.Run) bool {
		return IsGreen(other) || run.BaseCommit != "" && other.Commit == run.BaseCommit
	})
}

// list returns the newest runs of a pipeline on a branch, newest first. A provider that has no list has none.
func (b Baseline) list(ctx context.Context, like providers.Run, branch string, limit int) (providers.Listing, error) {
	provider, _ := b.Providers.Of(like.Key)
	lister, hasList := provider.(providers.Lister)
	if !hasList {
		return providers.Listing{}, nil
	}
	project, err := lister.Project(providers.Locator{Held: []providers.Key{like.Key}})
	if err != nil {
		return providers.Listing{}, err
	}
	listing, err := lister.Newest(ctx, b.Evidence, project, providers.Filter{
		Pipeline: like.Pipeline, PipelineID: like.PipelineID, Branch: branch, EndedWillDo: true, MembersWillDo: true, Limit: limit,
	}, &providers.Gaps{})
	text.Sort(listing.Runs, providers.NewestFirst)
	return listing, err
}

// around picks of some runs, newest first, those just before one and a few of the very newest, which say whether the
// branch has been fixed.
func around(runs []providers.Run, run providers.Run, limit int) []providers.Run {
	first := slices.IndexFunc(runs, func(other providers.Run) bool { return isBefore(other, run) })
	if first < 0 {
		first = len(runs)
	}
	later := min(first, max(limit/4, limit-(len(runs)-first)))
	return slices.Concat(runs[:later], text.First(runs[first:], limit-later))
}

func isBefore(a, b providers.Run) bool { return providers.NewestFirst(a, b) > 0 }

// heldOfPipeline returns the snapshot's other runs of a run's pipeline, newest first. It notes those that it cannot read.
func (b *Baseline) heldOfPipeline(ctx context.Context, like providers.Run) ([]providers.Run, error) {
	b.unread = map[providers.Key]error{}
	runs := make([]providers.Run, 0, len(b.Held))
	for _, key := range b.Held {
		if key == like.Key || key.Provider() != like.Key.Provider() {
			continue
		}
		run, err := b.run(ctx, key)
		switch {
		case providers.AsError(err) != nil:
			b.unread[key] = err
		case err != nil:
			return nil, err
		case run.PipelineID == like.PipelineID && run.ID != like.ID:
			runs = append(runs, run)
		}
	}
	text.Sort(runs, providers.NewestFirst)
	return runs, nil
}

// narrowTo leaves unread a service's jobs in which a run has no failure.
func (b *Baseline) narrowTo(own Summary) {
	if !b.Providers.Lists(own.Run.Key) {
		return
	}
	b.OnlyJobs = map[string]bool{}
	for _, f := range own.Failures {
		for _, spot := range f.Spots {
			b.OnlyJobs[spot.Job] = true
		}
	}
}
