package providers

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
)

// Lister is a Provider that has a list of its runs. The URL of each of its runs is one that Locate takes.
type Lister interface {
	// Project finds the project or repository that a user means, as the prefix of its runs' keys. With no text, that is
	// the only one of the held runs. It returns a NotMine for what may be another provider's.
	Project(ask Locator) (Key, error)
	// Newest lists a project's newest runs that match. A snapshot with no list that proves which they are is a
	// NotInSnapshot error.
	Newest(ctx context.Context, in Evidence, project Key, filter Filter, gaps *Gaps) (Listing, error)
}

// Lists reports whether a run's provider is a Lister.
func (s Set) Lists(run Key) bool {
	provider, _ := s.Of(run)
	_, isLister := provider.(Lister)
	return isLister
}

// Filter selects runs. What is left empty selects all.
type Filter struct {
	Pipeline, Branch string
	// PipelineID, if set, is that of the one pipeline of that name which is meant. A set that was chosen by it then answers.
	PipelineID Key
	// Outcome is Passed, Failed or Cancelled.
	Outcome Outcome
	// EndedWillDo lets a set answer that has only the runs which had ended.
	EndedWillDo bool
	// MembersWillDo lets a set answer with Members in place of Runs, which spares reading each one's record.
	MembersWillDo bool
	Limit         int
}

// Matches reports whether a run meets the filter.
func (f Filter) Matches(run Run) bool {
	return (f.Pipeline == "" || strings.EqualFold(f.Pipeline, run.Pipeline)) &&
		(f.Branch == "" || ShortBranch(f.Branch) == ShortBranch(run.Branch)) &&
		(f.Outcome == "" || f.Outcome == run.Outcome)
}

// ShortBranch spells a branch as people do.
func ShortBranch(branch string) string { return strings.TrimPrefix(branch, "refs/heads/") }

// Listing is runs, newest first.
type Listing struct {
	Runs []Run
	// Members are all the runs of a set, in no order. Those that match and were queued from Since on are the answer.
	Members []Key
	// Since and Until bound the collected set that answered, if one did. Since is zero if it reaches back to the first run.
	Since, Until Time
}

// OnlyProject returns the project that all of some runs are in, for a provider whose keys name one in two segments.
func OnlyProject(provider string, runs []Key) (project Key, ok bool) {
	const length = 3
	if len(runs) == 0 || runs[0].Provider() != provider || len(runs[0].Segments()) < length {
		return "", false
	}
	project = NewKey(runs[0].Segments()[:length]...)
	return project, !slices.ContainsFunc(runs, func(run Key) bool { return !run.Under(project) })
}

// NewestFirst orders runs by when they were queued.
func NewestFirst(a, b Run) int {
	if a.Sequence != 0 && b.Sequence != 0 {
		return cmp.Compare(b.Sequence, a.Sequence)
	}
	return cmp.Or(cmp.Or(b.Queued, b.Started).Compare(cmp.Or(a.Queued, a.Started).Time), cmp.Compare(b.Key, a.Key))
}

// OfPullRequest locates a pull request's latest failed run. Without isSure it is only the latest that is held.
func OfPullRequest(run Run, number string, isSure bool) Located {
	which := "This is the latest failed run of pull request %s, at commit %.7s. A later run may have passed."
	if !isSure {
		which = "This is the latest failed run of pull request %s that is held, at commit %.7s. There may be later runs."
	}
	return Located{Key: run.Key, Caveat: fmt.Sprintf(which, number, run.Commit)}
}

// IsQuery reports whether a key is a part of a search for runs or pipelines.
func (s Set) IsQuery(key Key) bool { return s.Resolve(key).Class.Is(RoleRunList | RoleLookup) }

// TrueFirst orders what is true ahead of what is false.
func TrueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}
