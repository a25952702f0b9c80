package githublive

import (
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/providers/github"
	"github.com/hlx/hlx/providers/live/credentials"
)

// tokenPrefix starts every token that GitHub has issued since 2021, and none of Gitea's.
var tokenPrefix = text.LazyRegexp(`^(gh[pousr]|github_pat)_`)

// tokenVariables returns the variables whose token is meant for a server, in gh's order, and those that are set and
// are withheld from it since they are github.com's.
func tokenVariables(getenv func(string) string, site github.Site) (meant, withheld []string) {
	general, enterprise := []string{"GH_TOKEN", "GITHUB_TOKEN"}, []string{"GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"}
	switch {
	case site.IsHosted():
		return general, nil
	case site.IsGitea():
		meant = []string{"GITEA_TOKEN"}
	case site.IsEnterprise():
		meant = enterprise
	default:
		// No server has its API at such an address, so it is a proxy, which may stand before github.com.
		return append(enterprise, general...), nil
	}
	for _, name := range general {
		switch token := credentials.CleanToken(getenv(name)); {
		case token == "":
		case isOwnToken(site, name, token, getenv("GITHUB_SERVER_URL")):
			meant = append(meant, name)
		default:
			withheld = append(withheld, name)
		}
	}
	return meant, withheld
}

// isOwnToken reports whether a general variable holds a token of a server of one's own. In a workflow, both variables
// are that workflow's server's. Elsewhere GITHUB_TOKEN is the companion of GITHUB_API_URL, and GH_TOKEN is gh's.
func isOwnToken(site github.Site, name, token, workflowServer string) bool {
	switch {
	case site.IsGitea() && tokenPrefix().MatchString(token):
		return false
	case workflowServer != "":
		return site.Serves(workflowServer)
	}
	return name == "GITHUB_TOKEN"
}

func forwarded(getenv func(string) string) []string {
	meant, _ := tokenVariables(getenv, github.Site{BaseURL: credentials.CleanToken(getenv(github.URLVariable))})
	return meant
}
