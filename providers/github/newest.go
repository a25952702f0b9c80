package github

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/providers"
)

// MaxScanned bounds the runs that one call examines: 30 requests, or half an anonymous caller's hour.
const MaxScanned = 3000

// Newest asks for the newest runs that match a query.
type Newest struct {
	Site  Site
	Query Query
	Limit int
	// WorkflowKey, if set, is that of the workflow which the query names, so that a set which was chosen by it answers too.
	WorkflowKey string
	// Failed keeps only runs that failed, which no one filter of GitHub's selects.
	Failed bool
	// EndedWillDo lets a set of completed runs answer.
	EndedWillDo bool
	// SetWillDo returns no runs where a set answers, and only tells Within.
	SetWillDo bool
	// Note, if set, is told what an answer cannot vouch for.
	Note func(format string, args ...any)
	// Keep, if set, is a further filter.
	Keep func(Run) bool
	// Within, if set, is told of the set that answers, which may then start too late to have all that were asked for.
	Within func(HeldSet)
}

func (q Newest) rejects(run Run) bool {
	return q.Failed && !run.Failed() || q.Keep != nil && !q.Keep(run)
}

// Runs answers from the provider's list or, where that was not collected, from a set. With ErrScanLimit it
// returns the runs that were found.
func (q Newest) Runs(ctx context.Context, in providers.Evidence) (runs []Run, err error) {
	if q.Query, err = q.Query.Normalize(); err != nil {
		return nil, err
	}
	asked := q.Query
	if asked.Last != "" {
		asked = asked.Effective(in.Now())
	}
	for run, err := range q.Site.ScanRuns(ctx, in.Source, asked, &ScanStats{MaxScanned: MaxScanned}) {
		switch {
		case providers.IsKind(err, providers.NotInSnapshot):
			return q.fromSets(ctx, in)
		case err != nil:
			return runs, err
		case q.rejects(run):
			continue
		}
		if runs = append(runs, run); len(runs) == q.Limit {
			break
		}
	}
	return runs, nil
}

// fromSets also takes a set that starts too late, if it has enough matches: no older run can be among the newest.
func (q Newest) fromSets(ctx context.Context, in providers.Evidence) ([]Run, error) {
	sets, err := HeldSets(ctx, in.Source, in.Catalog, q.Query.Repo)
	if err != nil {
		return nil, err
	}
	why := "no collected set of runs provably covers it"
	for _, set := range sets {
		asked := q.Query
		if q.WorkflowKey != "" && q.WorkflowKey == set.Query.Workflow {
			asked.Workflow = q.WorkflowKey
		}
		if q.EndedWillDo && asked.Status == "" && set.Query.Status == Completed {
			asked.Status = Completed
		}
		if !set.CoversSince(asked) {
			continue
		}
		if q.SetWillDo && set.SourceComplete && !set.ChosenByRunName() {
			q.Within(set)
			return nil, nil
		}
		runs, err := set.Select(ctx, in.Source, asked)
		if err != nil && (providers.AsError(err) == nil || errors.As(err, new(UnknownWorkflowError))) {
			return nil, err
		}
		switch runs = slices.DeleteFunc(runs, q.rejects); {
		case q.lacksWorkflows(err) || set.ChosenByRunName() && len(set.Members) == 0:
			why = "it has no list of workflows, and a run can be called otherwise than its workflow"
		case err != nil || !set.SourceComplete:
			why = "the set that covers it was not collected to its end"
		case len(runs) >= q.Limit || set.Covers(asked) || q.Within != nil:
			if q.Within != nil {
				q.Within(set)
			}
			if set.ChosenByRunName() && q.Note != nil {
				q.Note("An earlier hlx collected these by each run's own name, which leaves out any that run-name: renamed.")
			}
			return runs[:min(len(runs), q.Limit)], nil
		default:
			why = fmt.Sprintf("it asks for %s, and the collected set has %d since it starts at %s, so ask for fewer or for a later window",
				text.Count(q.Limit, "run"), len(runs), set.Since())
		}
	}
	return nil, q.miss(in, why)
}

func (q Newest) lacksWorkflows(err error) bool {
	failure := providers.AsError(err)
	return failure != nil && failure.Resource.Key == q.Query.Repo.WorkflowsRef().Key()
}

func (q Newest) miss(in providers.Evidence, why string) *providers.Error {
	query := q.Query.Encode()
	// The clock is the snapshot's, so the folder is neither this snapshot nor that of an earlier recovery.
	argv := []string{"collect", "github-runs", "--query-json", string(query)}
	recovery := providers.Recollection(argv, "runs", fmt.Append(query, in.Now().UnixMilli()))
	recovery.Query = query
	set := RunSet{Query: q.Query}.Ref()
	miss := set.Errorf(providers.NotInSnapshot, "the snapshot cannot list these runs of %s: %s. With %s unset, this collects them: %s",
		q.Query.Repo, why, providers.SnapshotVariable, recovery.Command)
	miss.Provider, miss.Source, miss.Resource.Key, miss.Resource.Recovery = providers.LocalProvider, "snapshot", set.Key(), recovery
	return miss
}

// Found is the outcome of LatestRun.
type Found struct {
	// Run is nil if the repository has no such run.
	Run *Run
	// Caveat, if set, must be shown: the run is only the newest of those that a snapshot holds.
	Caveat string
}

// LatestRun finds a repository's newest run, or its newest failed one. branch may be empty.
func (s Site) LatestRun(ctx context.Context, in providers.Evidence, repo Repo, branch string, failed bool) (Found, error) {
	q := Newest{Site: s, Query: Query{Repo: repo, Branch: branch}, Limit: 1, Failed: failed}
	if failed {
		q.Query.Status = Completed
	}
	runs, err := q.Runs(ctx, in)
	switch {
	case providers.IsKind(err, providers.NotInSnapshot):
		return q.latestHeld(ctx, in, err)
	case errors.Is(err, providers.ErrScanLimit):
		return Found{}, fmt.Errorf("none of the newest %d completed runs of %s failed; give the id of an older one", MaxScanned, repo)
	case err != nil || len(runs) == 0:
		return Found{}, err
	}
	return Found{Run: &runs[0]}, nil
}

func (q Newest) latestHeld(ctx context.Context, in providers.Evidence, miss error) (Found, error) {
	query, badQuery := q.Query.Normalize()
	held, err := HeldRuns(ctx, in.Source, in.Catalog, q.Query.Repo)
	if err := errors.Join(badQuery, err); err != nil {
		return Found{}, err
	}
	i := slices.IndexFunc(held, func(run Run) bool { return query.Matches(run) && !q.rejects(run) })
	if i < 0 {
		return Found{}, miss
	}
	caveat := fmt.Sprintf("This is the newest such run of the %d that the snapshot holds; GitHub may have had a newer one.", len(held))
	return Found{Run: &held[i], Caveat: caveat}, nil
}
