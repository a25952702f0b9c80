package github

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hlx/hlx/providers"
)

// pullRef names a pull request.
type pullRef struct {
	repo   Repo
	number int64
}

// pullRequestIn reads the address of a pull request, which has pull on GitHub and pulls on Gitea.
func (s Site) pullRequestIn(text string) (pullRef, bool) {
	repo, rest, ok := s.repoIn(text)
	if !ok || len(rest) < 2 || rest[0] != "pull" && rest[0] != "pulls" {
		return pullRef{}, false
	}
	number, err := strconv.ParseInt(rest[1], 10, 64)
	return pullRef{repo, number}, err == nil && number > 0
}

// pullRecord is what tells a pull request's runs from others.
type pullRecord struct {
	CreatedAt providers.Time `json:"created_at"`
	ClosedAt  providers.Time `json:"closed_at"`
	Head      struct {
		Ref  string     `json:"ref"`
		SHA  string     `json:"sha"`
		Repo Repository `json:"repo"`
	} `json:"head"`
}

// ran goes by branch, since a run does not list a pull request that is from a fork or closed. A branch's name can be
// used again, so the run must also be of the pull request's time, or of its last commit.
func (p pullRecord) ran(run Run) bool {
	ofDeletedFork := p.Head.Repo.FullName == "" && run.HeadSHA == p.Head.SHA
	fromHead := ofDeletedFork || strings.EqualFold(run.HeadRepository.FullName, p.Head.Repo.FullName)
	whileOpen := !run.CreatedAt.Before(p.CreatedAt.Time) && (p.ClosedAt.IsZero() || !run.CreatedAt.After(p.ClosedAt.Time))
	return fromHead && run.HeadBranch == p.Head.Ref && (whileOpen || run.HeadSHA == p.Head.SHA)
}

// isNamedBy reports whether a run's own record says that the pull request started it. Gitea ends the path in its ref.
func (p pullRef) isNamedBy(run Run) bool {
	listed := slices.ContainsFunc(run.PullRequests, func(other PullRequest) bool { return other.Number == p.number })
	hasRef := strings.HasSuffix(run.Path, fmt.Sprintf("@refs/pull/%d/head", p.number))
	return hasRef || listed && strings.HasPrefix(run.Event, "pull_request")
}

// failedRunsOf returns the question of a pull request's latest failed run. isExact is false if that rests on the runs'
// own records for want of the pull request's, as in a snapshot.
func (s Site) failedRunsOf(ctx context.Context, in providers.Evidence, pull pullRef) (q Newest, isExact bool, err error) {
	q = Newest{Site: s, Query: Query{Repo: pull.repo, Status: Completed}, Limit: 1}
	belongs, isExact := pull.isNamedBy, s.IsGitea()
	if !isExact {
		ref := ClassPull.Of(providers.Resource{RepoOwner: pull.repo.Owner, Repo: pull.repo.Name, Query: fmt.Sprint(pull.number)})
		record, err := providers.Read[pullRecord](ctx, in.Source, ref)
		if err != nil && !providers.IsKind(err, providers.NotInSnapshot) {
			return q, false, err
		}
		if err == nil {
			q.Query.Branch, belongs, isExact = record.Head.Ref, record.ran, true
		}
	}
	// A push cancels the runs of the commit before it, which are then no failures.
	q.Keep = func(run Run) bool { return run.Failed() && run.Conclusion != Cancelled && belongs(run) }
	return q, isExact, nil
}

func (s Site) latestFailed(ctx context.Context, in providers.Evidence, pull pullRef) (providers.Located, error) {
	q, isSure, err := s.failedRunsOf(ctx, in, pull)
	if err != nil {
		return providers.Located{}, err
	}
	runs, err := q.Runs(ctx, in)
	if providers.IsKind(err, providers.NotInSnapshot) {
		runs, err = HeldRuns(ctx, in.Source, in.Catalog, pull.repo)
		runs, isSure = slices.DeleteFunc(runs, q.rejects), false
	}
	switch {
	case errors.Is(err, providers.ErrScanLimit):
		err = fmt.Errorf("none of the newest %d runs is a failed one of pull request %d; give a run's URL", MaxScanned, pull.number)
	case err != nil:
	case len(runs) > 0:
		run := s.describe(RunRef{Repo: pull.repo, ID: runs[0].ID}, runs[0], nil)
		return providers.OfPullRequest(run, fmt.Sprint(pull.number), isSure), nil
	case isSure:
		err = fmt.Errorf("pull request %d of %s has no failed run in Actions; for a check from another CI system, give that check's URL",
			pull.number, pull.repo)
	default:
		err = fmt.Errorf("no failed run that is held names pull request %d of %s, and one from a fork or a closed pull request names none; "+
			"give a run's URL, from ci_runs", pull.number, pull.repo)
	}
	return providers.Located{}, err
}
