package github

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/providers"
)

var (
	// runPath matches the web and API paths of a run and of what lies below it.
	runPath = text.LazyRegexp(`(?i)^(?:(?:/api/v3)?/repos)?/([^/]+/[^/]+)/actions/runs/(\d+)` +
		`(?:/attempts/(\d+))?(?:/job/(\d+))?(?:/.*)?$`)
	// giteaPagePath matches the page of a run or job on Gitea.
	giteaPagePath = text.LazyRegexp(`^/([^/]+/[^/]+)/actions/runs/(\d+)(?:/jobs/(\d+))?/?$`)
)

// Link is what a URL says. Attempt and JobID are 0 unless it names them.
type Link struct {
	Run            RunRef
	Attempt, JobID int64
}

// parsedURL is a Link, or a page of Gitea's, of which Link has only the repository.
type parsedURL struct {
	Link
	// pageNumber is the run's among those of its repository, and jobIndex the job's place in the run or "".
	pageNumber int64
	jobIndex   string
}

// IsRunURL reports whether text has the shape of a run's URL, on any server.
func IsRunURL(text string) bool { return strings.Contains(strings.ToLower(text), "/actions/runs/") }

// PlainURL returns a link with only what names its run, or false if text is no link to one.
func (s Site) PlainURL(text string) (string, bool) {
	parsed, err := s.parse(text)
	if parsed.pageNumber != 0 {
		return s.page(parsed.Run.Repo, parsed.pageNumber), err == nil
	}
	return s.WebURL(parsed.Run), err == nil
}

func (s Site) parse(text string) (parsedURL, error) {
	text = providers.Unpasted(text)
	parsed, why := s.parseURL(text)
	if why != "" {
		return parsedURL{}, fmt.Errorf("%.120q is not the URL of a run: %s; give a link such as %s",
			withoutSecrets(text), why, s.page(Repo{Owner: "acme", Name: "web"}, 42))
	}
	return parsed, nil
}

func (s Site) parseURL(text string) (parsed parsedURL, why string) {
	address := providers.PastedURL(text)
	if address == nil {
		return parsed, "it is not an http or https URL"
	}
	route, isAPI := below(s.api(), address)
	page, isPage := below(s.web(), address)
	switch {
	case isAPI && (!isPage || strings.HasPrefix(route, "/repos/")):
		return parseRunPath(route)
	case isPage && s.IsGitea():
		return parseGiteaPage(page)
	case isPage:
		return parseRunPath(page)
	}
	// The same name and id on another server would be another run.
	return parsed, "it is not on " + s.Host() + s.web().Path + ", and another server needs GITHUB_API_URL"
}

// below returns the part of an address's path that follows a root, if it is under that root.
func below(root, address *url.URL) (string, bool) {
	rest, found := strings.CutPrefix(address.Path, root.Path+"/")
	return "/" + rest, found && webHost(address.Host) == webHost(root.Host)
}

func parseRunPath(path string) (parsed parsedURL, why string) {
	parts := runPath().FindStringSubmatch(path)
	if parts == nil {
		return parsed, "its path is not /OWNER/NAME/actions/runs/ID"
	}
	why = readParts(parts[1:], &parsed.Run.Repo, &parsed.Run.ID, &parsed.Attempt, &parsed.JobID)
	return parsed, why
}

func parseGiteaPage(path string) (parsed parsedURL, why string) {
	parts := giteaPagePath().FindStringSubmatch(path)
	if parts == nil {
		return parsed, "its path is not /OWNER/NAME/actions/runs/NUMBER, with or without /jobs/INDEX"
	}
	parsed.jobIndex, why = parts[3], readParts(parts[1:], &parsed.Run.Repo, &parsed.pageNumber)
	return parsed, why
}

// readParts reads a repository and the numbers after it, of which any may be absent.
func readParts(parts []string, repo *Repo, numbers ...*int64) (why string) {
	var err error
	if *repo, err = ParseRepo(parts[0]); err != nil {
		return "it names no repository"
	}
	for i, number := range numbers {
		if digits := parts[1+i]; digits != "" {
			if *number, err = strconv.ParseInt(digits, 10, 64); err != nil || *number == 0 {
				return "an id is out of range"
			}
		}
	}
	return ""
}

// ResolveLink reads the URL of a run, or of one of its attempts or jobs, as people paste it. For a page of Gitea's it takes
// the run and job whose own records name that page, so it cannot mistake a number for an id. Any other link opens nothing.
func (s Site) ResolveLink(ctx context.Context, in providers.Evidence, text string) (Link, error) {
	parsed, err := s.parse(text)
	if err != nil || parsed.pageNumber == 0 {
		return parsed.Link, err
	}
	link := parsed.Link
	if link.Run.ID = heldRunAt(ctx, in, parsed); link.Run.ID == 0 {
		link.Run.ID, err = s.listedRunAt(ctx, in.Source, parsed)
	}
	if err == nil && parsed.jobIndex != "" {
		link.JobID, err = jobAt(ctx, Reader{Source: in.Source, RunRef: link.Run}, parsed)
	}
	if err != nil {
		return Link{}, s.withRecovery(in, text, err)
	}
	return link, nil
}

// withRecovery gives a snapshot's miss the command that collects the page's run, since no key names that yet.
func (s Site) withRecovery(in providers.Evidence, text string, err error) error {
	miss := providers.AsError(err)
	if miss == nil || miss.Kind != providers.NotInSnapshot || miss.Resource.Recovery != nil {
		return err
	}
	page, _ := s.PlainURL(text)
	recovery := providers.Recollection([]string{"collect", "github-run", page}, "run", fmt.Append(nil, page, in.Now().UnixMilli()))
	miss.Resource.Recovery = recovery
	miss.Message = fmt.Sprintf("%s was not collected. With %s unset, this collects it: %s", page, providers.SnapshotVariable, recovery.Command)
	return miss
}

// heldRunAt returns 0 unless a held run has that page, and still has when its record is read afresh. What cannot be
// read is left to the provider's list.
func heldRunAt(ctx context.Context, in providers.Evidence, page parsedURL) int64 {
	held, _ := HeldRuns(ctx, in.Held, in.Catalog, page.Run.Repo)
	i := slices.IndexFunc(held, func(run Run) bool { return run.pageNumber() == page.pageNumber })
	if i < 0 {
		return 0
	}
	run, err := Reader{Source: in.Source, RunRef: RunRef{Repo: page.Run.Repo, ID: held[i].ID}}.Run(ctx)
	if err == nil && run.pageNumber() != page.pageNumber {
		return 0
	}
	return held[i].ID
}

// listedRunAt reads the list, newest first, down to the page's number, since Gitea has no route that takes one.
func (s Site) listedRunAt(ctx context.Context, source providers.Source, page parsedURL) (int64, error) {
	query := Query{Repo: page.Run.Repo}
	for run, err := range s.ScanRuns(ctx, source, query, &ScanStats{}) {
		if err != nil || run.pageNumber() == page.pageNumber {
			return run.ID, err
		}
		if run.pageNumber() < page.pageNumber {
			break
		}
	}
	return 0, query.list(query.window()).Errorf(providers.NotFound,
		"%s has no run number %d. It was deleted, or is too new for a list that is up to %s old", query.Repo, page.pageNumber, listed)
}

func jobAt(ctx context.Context, run Reader, page parsedURL) (int64, error) {
	for job, err := range run.Jobs(ctx) {
		if err != nil || strings.HasSuffix(job.HTMLURL, "/jobs/"+page.jobIndex) {
			return job.ID, err
		}
	}
	return 0, run.JobsRef().Errorf(providers.NotFound, "run number %d of %s has no job at /jobs/%.20s",
		page.pageNumber, run.Repo, page.jobIndex)
}
