package github

import (
	"fmt"
	"net/url"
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
