package github

import (
	"context"
	"errors"
	"strings"

	"github.com/hlx/hlx/providers"
)

var statusOf = map[providers.Outcome]string{providers.Passed: Success, providers.Failed: Completed, providers.Cancelled: Cancelled}

// Project implements providers.Lister. It takes owner/name, or the URL of a repository or of anything in one.
func (p provider) Project(ask providers.Locator) (providers.Key, error) {
	if project, only := providers.OnlyProject(Provider, ask.Held); ask.Text == "" && only {
		return project, nil
	}
	if repo, err := ParseRepo(ask.Text); err == nil {
		return repo.Prefix(), nil
	}
	if repo, _, ok := p.repoIn(ask.Text); ok {
		return repo.Prefix(), nil
	}
	return "", providers.NotMine{}
}

// repoIn reads the repository of a page on the site, and the segments that follow it.
func (s Site) repoIn(text string) (repo Repo, rest []string, ok bool) {
	address := providers.PastedURL(text)
	if address == nil {
		return repo, nil, false
	}
	page, isPage := below(s.web(), address)
	path := strings.Split(strings.Trim(page, "/"), "/")
	if !isPage || len(path) < 2 {
		return repo, nil, false
	}
	repo, err := ParseRepo(path[0] + "/" + strings.TrimSuffix(path[1], ".git"))
	return repo, path[2:], err == nil
}

// Newest implements providers.Lister.
func (p provider) Newest(
	ctx context.Context, in providers.Evidence, project providers.Key, filter providers.Filter, gaps *providers.Gaps,
) (listing providers.Listing, _ error) {
	names := project.Segments()
	repo := Repo{Owner: names[1], Name: names[2]}
	// A fork's branch is owner:name, of which GitHub's filter takes the name.
	branch := filter.Branch[strings.IndexByte(filter.Branch, ':')+1:]
	rest := providers.Filter{Branch: filter.Branch, Outcome: filter.Outcome}
	runs, err := Newest{
		Site: p.Site, Limit: filter.Limit, WorkflowKey: workflowKeyOf(filter), EndedWillDo: filter.EndedWillDo, SetWillDo: filter.MembersWillDo,
		Query:  Query{Repo: repo, Workflow: filter.Pipeline, Branch: branch, Status: statusOf[filter.Outcome]},
		Keep:   func(run Run) bool { return rest.Matches(p.Neutral(repo, run, nil)) },
		Note:   func(format string, args ...any) { gaps.Addf(providers.GapLimit, format, args...) },
		Within: func(set HeldSet) { listing = listingOf(set, filter) },
	}.Runs(ctx, in)
	if errors.Is(err, providers.ErrScanLimit) {
		gaps.Addf(providers.GapLimit, "only the newest %d runs were examined; narrow the filters", MaxScanned)
	} else if err != nil {
		return listing, err
	}
	workflows, err := WorkflowsFor(ctx, in.Source, repo, runs...)
	for _, run := range runs {
		listing.Runs = append(listing.Runs, p.Neutral(repo, run, workflows))
	}
	return listing, err
}

func listingOf(set HeldSet, filter providers.Filter) providers.Listing {
	listing := providers.Listing{Since: set.Since(), Until: providers.Time{Time: set.CapturedAt}}
	for i := 0; filter.MembersWillDo && i < len(set.Members); i++ {
		listing.Members = append(listing.Members, RunRef{Repo: set.Query.Repo, ID: set.Members[i]}.Ref().Key())
	}
	return listing
}

// workflowKeyOf is empty unless the filter has a pipeline's id.
func workflowKeyOf(filter providers.Filter) string {
	_, key, _ := strings.Cut(string(filter.PipelineID), "/workflows/")
	return key[strings.LastIndexByte(key, '/')+1:] // The repository may be called "workflows" too.
}

// SetCommand implements providers.SetCollector.
func (provider) SetCommand(project providers.Key, filter providers.Filter, since providers.Time) []string {
	names := project.Segments()
	q := Query{Repo: Repo{Owner: names[1], Name: names[2]}, Workflow: workflowKeyOf(filter), Branch: filter.Branch, MinTime: since}
	return []string{"collect", "github-runs", "--query-json", string(q.Encode())}
}
