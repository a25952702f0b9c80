package azdo

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/providers"
)

// projectIn reads the project of an address on the site, and the segments that follow it.
func (s Site) projectIn(text string) (project Project, rest []string, ok bool) {
	path, known := s.pathFromOrg(providers.PastedURL(text))
	if known && len(path) > 2 && path[1] == "_git" {
		// A repository that is named as its project may leave the project out.
		path = slices.Insert(path, 1, path[2])
	}
	if !known || len(path) < 2 || strings.HasPrefix(path[1], "_") {
		return project, nil, false
	}
	return s.Named(Project{Org: path[0], Name: path[1]}), path[2:], true
}

// pullRequestIn reads the address of a pull request in Azure Repos as the query of its failed builds.
func (s Site) pullRequestIn(text string) (Query, bool) {
	project, rest, ok := s.projectIn(text)
	if !ok || len(rest) < 4 || rest[0] != "_git" || !strings.EqualFold(rest[2], "pullrequest") {
		return Query{}, false
	}
	// A project can also build GitHub's pull requests, whose numbers and branches look the same.
	return Query{Org: project.Org, Project: project.Name, PRNumber: rest[3], RepositoryType: "TfsGit", Result: "failed"}, true
}

// latestFailed finds the latest build of a pull request's query.
func (s Site) latestFailed(ctx context.Context, in providers.Evidence, q Query, held []providers.Key) (providers.Located, error) {
	q, err := q.Normalize()
	if err != nil {
		return providers.Located{}, err
	}
	var gaps providers.Gaps
	listing, err := s.newest(ctx, in, q, providers.Filter{Limit: 1}, &gaps)
	isSure := err == nil && len(gaps) == 0
	if providers.IsKind(err, providers.NotInSnapshot) {
		listing.Runs, err = s.heldMatches(ctx, in, q, held)
	}
	switch {
	case err != nil:
		return providers.Located{}, err
	case len(listing.Runs) > 0:
		return providers.OfPullRequest(listing.Runs[0], q.PRNumber, isSure), nil
	case isSure && listing.Since.IsZero():
		return providers.Located{}, fmt.Errorf("pull request %s has no failed build", q.PRNumber)
	}
	return providers.Located{}, fmt.Errorf("no failed build of pull request %s is among those that could be read; "+
		"give a build's URL, or collect the pull request's builds", q.PRNumber)
}

func (s Site) heldMatches(ctx context.Context, in providers.Evidence, q Query, held []providers.Key) (runs []providers.Run, _ error) {
	for _, key := range held {
		ref, err := ClassBuild.Parse(key)
		if err != nil || !key.Under(q.ProjectRef().prefix()) {
			continue
		}
		reader := Reader{Source: in.Source, BuildRef: BuildOf(ref.Resource)}
		build, err := reader.Build(ctx)
		if providers.Optional(err) != nil {
			return nil, err
		}
		if err == nil && q.Matches(build) {
			runs = append(runs, s.describe(reader.BuildRef, build))
		}
	}
	text.Sort(runs, providers.NewestFirst)
	return runs, nil
}
