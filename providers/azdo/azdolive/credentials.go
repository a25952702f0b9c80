package azdolive

import (
	"context"
	"errors"
	"net/url"
	"strings"
	"time"

	"github.com/hlx/hlx/providers/live"
	"github.com/hlx/hlx/providers/live/credentials"
)

const (
	fromEnv = "environment variable"
	fromCLI = "AzureCliCredential"
	remedy  = "Run `az login`, or set AZDO_TOKEN to a personal access token with the Build (read) and Test (read) scopes; " +
		"in a pipeline, map SYSTEM_ACCESSTOKEN: $(System.AccessToken) in the step's env."

	cliMargin = 5 * time.Minute
)

// Credentials finds a token for Azure DevOps in AZDO_TOKEN, then SYSTEM_ACCESSTOKEN, then the Azure CLI's sign-in.
// It is safe for concurrent use.
type Credentials struct {
	*credentials.Chain
	getenv  func(string) string
	baseURL string
}

// NewCredentials returns the chain. getenv also supplies AZDO_TOKEN_TYPE.
func NewCredentials(getenv func(string) string, baseURL string) *Credentials {
	a := &Credentials{getenv: getenv, baseURL: baseURL}
	a.Chain = credentials.NewChain(a.lookUp, remedy)
	return a
}

func (a *Credentials) lookUp(ctx context.Context, previous credentials.Finding) credentials.Finding {
	var found credentials.Finding
	if token := found.Variable(a.getenv, "AZDO_TOKEN"); token != "" {
		credential := live.Credential{Token: token, Scheme: live.SchemeBasic, Path: fromEnv, Source: "AZDO_TOKEN (PAT)"}
		if a.isBearer(token, &found) {
			credential.Scheme, credential.Source = live.SchemeBearer, "AZDO_TOKEN (Bearer)"
		}
		found.Accept(credential)
		return found
	}
	if token := found.Variable(a.getenv, "SYSTEM_ACCESSTOKEN"); token != "" {
		found.Accept(live.Credential{Token: token, Scheme: live.SchemeBearer, Path: fromEnv, Source: "SYSTEM_ACCESSTOKEN (Bearer)"})
		return found
	}
	token, err := a.askCLI(ctx)
	soon := a.Now().Add(credentials.RememberNone)
	switch {
	case err == nil:
		found.Accept(live.Credential{Token: token.token, Scheme: live.SchemeBearer, Path: fromCLI, Source: fromCLI, Ambient: true})
		found.ExpiresAt = token.expires
		// The CLI hands out its old token until close to the end, so asking again at once would gain nothing.
		found.RenewAt = a.Now().Add(max(min(credentials.CLIReuse, token.expires.Sub(a.Now())-cliMargin), credentials.RememberNone/2))
	case previous.ExpiresAt.After(soon):
		// One failed renewal must not make a running collection anonymous.
		found, found.RenewAt = previous, soon
	default:
		found.Tried, found.RenewAt = append(found.Tried, err.Error()), soon
	}
	return found
}

func (a *Credentials) isBearer(token string, found *credentials.Finding) bool {
	switch strings.ToLower(strings.Trim(a.getenv("AZDO_TOKEN_TYPE"), " \t\r\n\"'")) {
	case "pat":
		return false
	case "bearer":
		return true
	case "":
	default:
		found.Warnings = append(found.Warnings, "AZDO_TOKEN_TYPE is ignored: it must be pat or bearer.")
	}
	return credentials.LooksLikeJWT(token)
}

func (a *Credentials) askCLI(ctx context.Context) (cliToken, error) {
	if !isHosted(a.baseURL) {
		return cliToken{}, errors.New("an az sign-in is not sent to the server in HLX_AZDO_URL")
	}
	return askAz(ctx)
}

// isHosted reports whether a base URL is Microsoft's own service, the only one that an Entra token is meant for.
func isHosted(baseURL string) bool {
	base, err := url.Parse(strings.ToLower(strings.TrimSpace(baseURL)))
	return err == nil && (*base == url.URL{} || base.Hostname() == "dev.azure.com" || strings.HasSuffix(base.Hostname(), ".visualstudio.com"))
}
