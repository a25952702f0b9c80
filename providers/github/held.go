package github

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/hlx/hlx/providers"
)

// HeldSet is a RunSet as a snapshot holds it.
type HeldSet struct {
	RunSet
	CapturedAt time.Time
}

// HeldSets returns the sets of a repository, the latest first.
func HeldSets(ctx context.Context, source providers.Source, catalog providers.Catalog, repo Repo) ([]HeldSet, error) {
	var sets []HeldSet
	prefix := repo.Prefix() + "/runsets"
	err := providers.EachDocument(ctx, source, catalog, prefix, ClassRunSet, func(set RunSet, entry providers.Entry) {
		// A newer hlx may know filters that this one would drop, and so take a narrow set for a wide one.
		if set.Ref().Key() == entry.Key {
			sets = append(sets, HeldSet{RunSet: set, CapturedAt: entry.FetchedAt})
		}
	})
	slices.SortStableFunc(sets, func(a, b HeldSet) int { return b.CapturedAt.Compare(a.CapturedAt) })
	return sets, err
}

// HeldRuns returns the runs of a repository whose records are held, newest first. GitHub may have others.
func HeldRuns(ctx context.Context, source providers.Source, catalog providers.Catalog, repo Repo) ([]Run, error) {
	var runs []Run
	keep := func(run Run, _ providers.Entry) { runs = append(runs, run) }
	err := providers.EachDocument(ctx, source, catalog, repo.Prefix()+"/runs", ClassRun, keep)
	slices.SortFunc(runs, NewestFirst)
	return runs, err
}

// Since is the start of the set's window, or zero if it reaches back to the first run.
func (s HeldSet) Since() providers.Time { return s.Query.Effective(s.CapturedAt).MinTime }

// CoversSince reports whether the set's query provably selects every match of q that was created from Since to the
// capture. It may miss a proof, and never claims a false one.
func (s HeldSet) CoversSince(q Query) bool {
	outer, inner := s.Query.Effective(s.CapturedAt), q.Effective(s.CapturedAt)
	return !inner.MaxTime.After(outer.MaxTime.Time) && unsetOr(outer.Workflow, inner.Workflow) &&
		unsetOr(outer.Branch, inner.Branch) && unsetOr(outer.Event, inner.Event) && unsetOr(outer.HeadSHA, inner.HeadSHA) &&
		(outer.Actor == "" || strings.EqualFold(outer.Actor, inner.Actor)) &&
		(unsetOr(outer.Status, inner.Status) || outer.Status == Completed && slices.Contains(conclusions, inner.Status))
}

// Covers reports whether it selects every match of q, however old. The answer is whole only if the set is also
// SourceComplete.
func (s HeldSet) Covers(q Query) bool {
	return s.CoversSince(q) && !q.Effective(s.CapturedAt).MinTime.Before(s.Since().Time)
}

// Select returns the members that match q, newest first. It fails if the record of any member cannot be read, or if
// the snapshot cannot tell which of them belong to a workflow that q names.
func (s HeldSet) Select(ctx context.Context, source providers.Source, q Query) ([]Run, error) {
	wanted := q.Effective(s.CapturedAt)
	if wanted.Workflow == s.Query.Workflow {
		wanted.Workflow = ""
	}
	filter, err := newMatcher(ctx, source, wanted)
	if err != nil {
		return nil, err
	}
	members, err := s.records(ctx, source)
	if err != nil {
		return nil, err
	}
	var runs []Run
	for _, run := range members {
		matched, err := filter.matches(run)
		if err != nil {
			return nil, err
		}
		if matched {
			runs = append(runs, run)
		}
	}
	return runs, filter.finish()
}

func (s HeldSet) records(ctx context.Context, source providers.Source) ([]Run, error) {
	var runs []Run
	for _, id := range s.Members {
		run, err := Reader{Source: source, RunRef: RunRef{Repo: s.Query.Repo, ID: id}}.Run(ctx)
		if err != nil {
			return nil, err
		}
		runs = append(runs, run)
	}
	slices.SortFunc(runs, NewestFirst)
	return runs, nil
}

// RunSet says which runs a query found. A collector writes it into a snapshot; no provider serves it. Its capture time
// is its Entry.FetchedAt, and its rows are the members' own records.
type RunSet struct {
	// Query is normalized, and not effective.
	Query Query `json:"query"`
	// Workflows are those that had the name in Query, if it has one.
	Workflows Workflows `json:"workflows,omitempty"`
	Members   []int64   `json:"members"`
	// SourceComplete reports that Members is every match: no limit or failure cut the discovery short.
	SourceComplete bool `json:"sourceComplete"`
}

// ChosenByRunName reports that its members are the runs that were themselves called by the query's name, as the first
// release chose them. It then lacks any run that run-name: had called otherwise.
func (s RunSet) ChosenByRunName() bool { return s.Query.NamesWorkflow() && len(s.Workflows) == 0 }

// Ref names the set.
func (s RunSet) Ref() providers.Ref {
	return ClassRunSet.Of(providers.Resource{RepoOwner: s.Query.Repo.Owner, Repo: s.Query.Repo.Name, Query: s.Query.Hash()})
}

// Encode returns the set's document, which does not depend on the order in which its members were found.
func (s RunSet) Encode() []byte {
	s.Members = append([]int64{}, slices.Compact(slices.Sorted(slices.Values(s.Members)))...)
	data, _ := json.Marshal(s) // No field can fail to encode.
	return data
}
