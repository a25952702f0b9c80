package remote

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/hlx/hlx/internal/server/tokens"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/all/dial"
	"github.com/hlx/hlx/providers/live/credentials"
)

// How a caller gets in: a personal or OAuth token as a bearer, or the shared key in a header of its own.
const (
	TokenVariable  = "HLX_TOKEN"
	APIKeyVariable = "HLX_API_KEY"
	APIKeyHeader   = "X-Api-Key"
)

const maxSecretBytes = 16 << 10

// Endpoint returns the MCP address of a server, given with or without its /mcp. Errors do not repeat the address,
// which may hold a secret.
func Endpoint(server string) (string, error) {
	u, err := url.Parse(strings.TrimSpace(server))
	switch {
	case err != nil || u.Hostname() == "" || u.Scheme != "https" && u.Scheme != "http":
		return "", errors.New("--server is not a URL such as https://hlx.example.com")
	case u.User != nil || u.RawQuery != "" || u.Fragment != "":
		return "", errors.New("--server must have no user, query or fragment; a token goes in " + TokenVariable)
	case u.Scheme == "http" && !providers.IsLoopbackURL(u.String()):
		return "", errors.New("--server must be https, unless it is on this machine")
	}
	u.Path, u.RawPath = strings.TrimSuffix(strings.TrimRight(u.Path, "/"), "/mcp")+"/mcp", ""
	return u.String(), nil
}

// Access holds the secrets that go with each request. The zero value is anonymous.
type Access struct {
	secrets []secret
	// source is where the token or key came from.
	source string
}

type secret struct{ header, prefix, value string }

// FromEnvironment takes the token, or else the key, or else nothing.
func FromEnvironment(getenv func(string) string) (Access, error) {
	if token := credentials.CleanToken(getenv(TokenVariable)); token != "" {
		return admit(TokenVariable, byShape(token))
	}
	if key := strings.TrimSpace(getenv(APIKeyVariable)); key != "" {
		return admit(APIKeyVariable, secret{header: APIKeyHeader, value: key})
	}
	return Access{}, nil
}

// FromInput reads a token or key to the end of the input.
func FromInput(input io.Reader) (Access, error) {
	data, err := io.ReadAll(io.LimitReader(input, maxSecretBytes+1))
	token := credentials.CleanToken(string(data))
	switch {
	case err != nil:
		return Access{}, fmt.Errorf("read the token from stdin: %w", err)
	case token == "" || len(data) > maxSecretBytes:
		return Access{}, fmt.Errorf("--token-stdin needs one token on stdin, of at most %d bytes", maxSecretBytes)
	}
	return admit("stdin", byShape(token))
}

// byShape sends only personal and OAuth tokens as bearers, since a server of the first release, or of the .NET
// hlx, would pass any other bearer on to Helix.
func byShape(token string) secret {
	if strings.HasPrefix(token, tokens.Prefix) || strings.Count(token, ".") == 2 {
		return secret{header: "Authorization", prefix: "Bearer ", value: token}
	}
	return secret{header: APIKeyHeader, value: token}
}

func admit(source string, s secret) (Access, error) {
	access := Access{source: source}
	err := access.add(source, s)
	return access, err
}

func (a *Access) add(source string, s secret) error {
	if len(s.value) > maxSecretBytes || strings.ContainsFunc(s.value, func(c rune) bool { return c < ' ' || c == 0x7f }) {
		return fmt.Errorf("the secret in %s is too long or has control characters; copy it again", source)
	}
	a.secrets = append(a.secrets, s)
	return nil
}

// AddProviders adds the provider tokens in the environment. The sign-ins of az, gh and git are left alone: they grant
// far more than reading builds, and nobody chose them for this server.
func (a *Access) AddProviders(getenv func(string) string) error {
	before := len(a.secrets)
	for _, service := range dial.Services() {
		variables := service.TokenVariables
		if service.Forwarded != nil {
			variables = service.Forwarded(getenv)
		}
		for _, variable := range variables {
			if token := credentials.CleanToken(getenv(variable)); token != "" {
				if err := a.add(variable, secret{header: service.TokenHeader, value: token}); err != nil {
					return err
				}
				break
			}
		}
	}
	if len(a.secrets) == before {
		return errors.New("--send-credentials has nothing to send; set AZDO_TOKEN, GITHUB_TOKEN or HELIX_ACCESS_TOKEN")
	}
	return nil
}

func (a *Access) sign(header http.Header) {
	for _, s := range a.secrets {
		header.Set(s.header, s.prefix+s.value)
	}
}

// mask hides the secrets of some length or more that a server or proxy has echoed.
func (a *Access) mask(text string, shortest int) string {
	for _, s := range a.secrets {
		if len(s.value) >= shortest {
			text = strings.ReplaceAll(text, s.value, "***")
		}
	}
	return text
}
