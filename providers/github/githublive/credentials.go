package githublive

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/github"
	"github.com/hlx/hlx/providers/live"
	"github.com/hlx/hlx/providers/live/credentials"
)

const fromCLI = "GitHub CLI"

// Credentials finds a token in the variables that are meant for its server, then in the GitHub CLI's sign-in. It is safe
// for concurrent use.
type Credentials struct {
	*credentials.Chain
	getenv func(string) string
	site   github.Site
}

// NewCredentials returns the chain for the API at baseURL, which is empty for the hosted service.
func NewCredentials(getenv func(string) string, baseURL string) *Credentials {
	g := &Credentials{getenv: getenv, site: github.Site{BaseURL: baseURL}}
	g.Chain = credentials.NewChain(g.lookUp, remedy(g.site))
	return g
}

func remedy(site github.Site) string {
	const inWorkflow = "in a workflow, grant actions: read and checks: read, and pass github.token in the step's env."
	switch {
	case site.IsGitea():
		return "Set GITEA_TOKEN to a token with the read:repository scope."
	case !site.IsEnterprise():
		return "Run `gh auth login`, or set GH_TOKEN or GITHUB_TOKEN to a token that can read Actions; " + inWorkflow
	}
	return "Run `gh auth login`, or set GH_ENTERPRISE_TOKEN to a token that can read Actions; " + inWorkflow
}

func (g *Credentials) lookUp(ctx context.Context, previous credentials.Finding) credentials.Finding {
	var found credentials.Finding
	meant, withheld := tokenVariables(g.getenv, g.site)
	for _, name := range meant {
		if token := found.Variable(g.getenv, name); token != "" {
			found.Accept(live.Credential{Token: token, Path: "environment variable", Source: name})
			return found
		}
	}
	token, err := g.askCLI(ctx)
	pause := credentials.RememberNone
	switch {
	case err == nil:
		found.Accept(live.Credential{Token: token, Path: fromCLI, Source: "gh auth token", Ambient: true})
		pause = credentials.CLIReuse
	case previous.Credential.Token != "":
		// One failed renewal must not make a running collection anonymous.
		found = previous
	default:
		found.Tried = append(found.Tried, err.Error())
		for _, name := range withheld {
			found.Warnings = append(found.Warnings, fmt.Sprintf("%s may be for github.com, so it is not sent to %s; set %s.",
				name, g.site.Host(), meant[0]))
		}
	}
	found.RenewAt = g.Now().Add(pause)
	return found
}

// askCLI names the host, so that one server is never sent the sign-in of another.
func (g *Credentials) askCLI(ctx context.Context) (string, error) {
	switch {
	case providers.IsLoopbackURL(g.site.BaseURL):
		return "", errors.New("a gh sign-in is not sent to a server on this machine")
	case g.site.IsGitea():
		// gh would take the host for Enterprise Server, and give that server's token.
		return "", errors.New("a gh sign-in is not sent to Gitea")
	}
	ctx, cancel := context.WithTimeout(ctx, credentials.CLITimeout)
	defer cancel()
	var complaint bytes.Buffer
	gh := exec.CommandContext(ctx, "gh", "auth", "token", "--hostname", g.site.Host()) //nolint:gosec // the user's own setting, as one argument
	gh.Stderr, gh.WaitDelay = &complaint, time.Second
	output, err := gh.Output()
	token := strings.TrimSpace(string(output))
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return "", errors.New("gh is not on PATH")
	case ctx.Err() != nil:
		return "", fmt.Errorf("gh gave no answer in %s", credentials.CLITimeout)
	case err != nil || len(strings.Fields(token)) != 1:
		return "", fmt.Errorf("gh gave no token (%s)", credentials.Brief(complaint.String()))
	}
	return token, nil
}
