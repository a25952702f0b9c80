package github

import (
	"cmp"
	"fmt"
	"net/url"
	"path"
	"strconv"
	"strings"

	"github.com/hlx/hlx/providers"
)

// PublicURL is the hosted service's API.
const PublicURL = "https://api.github.com"

// URLVariable gives the address of another server.
const URLVariable = "GITHUB_API_URL"

const (
	publicHost = "github.com"
	// What the API's address ends in on a server of one's own.
	enterpriseAPI, giteaAPI = "/api/v3", "/api/v1"
)

// Site reads and writes the addresses of runs on one server.
type Site struct {
	// BaseURL is the API's address, or empty for the hosted service.
	BaseURL string
}

func (s Site) api() *url.URL {
	base, err := url.Parse(strings.TrimRight(cmp.Or(strings.TrimSpace(s.BaseURL), PublicURL), "/"))
	if err != nil {
		return &url.URL{Scheme: "https", Host: "api." + publicHost}
	}
	return base
}

// IsGitea reports whether the API is Gitea's, which is GitHub's with fewer routes and fields.
func (s Site) IsGitea() bool { return strings.HasSuffix(s.api().Path, giteaAPI) }

// IsEnterprise reports whether the API is that of GitHub Enterprise Server.
func (s Site) IsEnterprise() bool { return strings.HasSuffix(s.api().Path, enterpriseAPI) }

// IsHosted reports whether GitHub runs the server: github.com, or a subdomain of ghe.com.
func (s Site) IsHosted() bool {
	return s.Host() == publicHost || strings.HasSuffix(s.Host(), ".ghe.com")
}

// HasAnnotations is false for a server whose jobs have no check runs.
func (s Site) HasAnnotations() bool { return !s.IsGitea() }

// Host is the server's name as people and gh know it.
func (s Site) Host() string { return s.web().Host }

// Serves reports whether a URL is on the server's host.
func (s Site) Serves(address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && webHost(parsed.Host) == s.Host()
}

// web is the address that the server's pages are under. Gitea's can have a path.
func (s Site) web() *url.URL {
	if providers.StandsInForHosted(s.BaseURL) {
		return &url.URL{Scheme: "https", Host: publicHost}
	}
	base := s.api()
	web := &url.URL{Scheme: base.Scheme, Host: webHost(base.Host)}
	for _, api := range []string{enterpriseAPI, giteaAPI} {
		if root, found := strings.CutSuffix(base.Path, api); found {
			web.Path = root
		}
	}
	return web
}

func webHost(host string) string {
	host = strings.TrimSuffix(strings.ToLower(host), ":443")
	if host == "api."+publicHost || host == "www."+publicHost || strings.HasPrefix(host, "api.") && strings.HasSuffix(host, ".ghe.com") {
		_, host, _ = strings.Cut(host, ".")
	}
	return host
}

// WebURL returns an address of the run that ResolveLink reads. That is its page, except on Gitea, where only the record
// knows the page: there it is the record's address. PageURL is better where the record is at hand.
func (s Site) WebURL(run RunRef) string {
	if s.IsGitea() {
		return fmt.Sprintf("%s/repos/%s/actions/runs/%d", s.api(), run.Repo, run.ID)
	}
	return s.page(run.Repo, run.ID)
}

// PageURL returns the run's page. With a record that could not be read, it is WebURL.
func (s Site) PageURL(run RunRef, record Run) string {
	if number := record.pageNumber(); s.IsGitea() && number != 0 {
		return s.page(run.Repo, number)
	}
	if providers.StandsInForHosted(s.BaseURL) && record.isOffPublicHost() {
		// The address is no simulator of github.com, but the way to another server.
		return fmt.Sprintf("%s/%s/actions/runs/%d", s.api(), run.Repo, run.ID)
	}
	return s.WebURL(run)
}

// FormerURL is the address that the first release gave a run, and under which it kept what was published about it.
func (s Site) FormerURL(run RunRef) string {
	host := s.Host()
	if providers.IsLoopbackURL(s.BaseURL) {
		host = publicHost
	}
	return fmt.Sprintf("https://%s/%s/actions/runs/%d", host, run.Repo, run.ID)
}

func (r Run) isOffPublicHost() bool {
	page, err := url.Parse(r.HTMLURL)
	return err == nil && page.Host != "" && webHost(page.Host) != publicHost
}

func (s Site) page(repo Repo, number int64) string {
	return fmt.Sprintf("%s/%s/actions/runs/%d", s.web(), repo, number)
}

// pageNumber is what the address of the run's page ends in, or 0. Gitea 1.25 puts the run's number there, not its id.
func (r Run) pageNumber() int64 {
	number, _ := strconv.ParseInt(path.Base(r.HTMLURL), 10, 64)
	return number
}
