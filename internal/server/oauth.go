package server

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/time/rate"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/providers"
)

const (
	metadataPath  = "/.well-known/oauth-protected-resource"
	issuerTimeout = 15 * time.Second
)

var jwtPattern = text.LazyRegexp(`eyJ[\w-]+\.[\w-]+\.[\w-]*`)

// OAuth names the identity provider whose JWT access tokens the server accepts.
type OAuth struct {
	Issuer string
	// Audience defaults to the public URL of /mcp, and to the API that an api:// scope names.
	Audience string
	// Scope, if set, is what clients are told to ask for, and must be among a token's scopes or roles.
	Scope string
}

// audiences returns the names of this server, one of which a token must have.
func (o OAuth) audiences(at site) (names []string) {
	if o.Audience != "" {
		return spellingsOf(o.Audience)
	}
	if at.public != nil {
		names = append(names, at.public.String()+"/mcp")
	}
	if api, _ := splitScope(o.Scope); strings.HasPrefix(api, applicationScheme) {
		names = append(names, spellingsOf(api)...)
	}
	return names
}

// issuer checks tokens. The nil issuer has issued none.
type issuer struct {
	OAuth
	audiences []string
	// verifier checks all but the audience, since it could take only one.
	verifier *oidc.IDTokenVerifier
}

func discover(ctx context.Context, options OAuth, at site) (*issuer, error) {
	audiences := options.audiences(at)
	switch {
	case options == OAuth{}:
		return nil, nil
	case !strings.HasPrefix(options.Issuer, "https://") && !providers.IsLoopbackURL(options.Issuer):
		return nil, errors.New("--oauth-issuer must be an https URL, or http on loopback")
	case len(audiences) == 0:
		return nil, errors.New("--oauth-issuer needs --oauth-audience or --public-url, so that tokens for other services are refused")
	}
	client := &http.Client{Timeout: issuerTimeout, Transport: paced{rate.NewLimiter(1, 10)}}
	provider, err := oidc.NewProvider(oidc.ClientContext(ctx, client), options.Issuer)
	if err != nil {
		return nil, fmt.Errorf("--oauth-issuer: its OpenID configuration cannot be used: %.500s", err.Error())
	}
	return &issuer{options, audiences, provider.Verifier(&oidc.Config{SkipClientIDCheck: true})}, nil
}

// paced keeps forged tokens, each of which makes the verifier look for new keys, from flooding the issuer.
type paced struct{ *rate.Limiter }

func (p paced) RoundTrip(r *http.Request) (*http.Response, error) {
	if err := p.Wait(r.Context()); err != nil {
		return nil, err
	}
	return http.DefaultTransport.RoundTrip(r)
}

// words is a claim that is a list, or one text with spaces between its items.
type words []string

func (w *words) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		*w = strings.Fields(text)
	} else if json.Unmarshal(data, (*[]string)(w)) != nil {
		*w = nil
	}
	return nil
}

type claims struct {
	Issuer   string `json:"iss"`
	Audience words  `json:"aud"`
	ID       string `json:"jti"`
	Username string `json:"preferred_username"`
	Email    string `json:"email"`
	Scope    words  `json:"scope"`
	Scp      words  `json:"scp"`
	Roles    words  `json:"roles"`
}

// claimsOf verifies nothing. Whatever cannot be read is left empty.
func claimsOf(token string) (read claims) {
	if parts := strings.Split(token, "."); len(parts) > 1 {
		payload, _ := base64.RawURLEncoding.DecodeString(strings.TrimRight(parts[1], "="))
		_ = json.Unmarshal(payload, &read)
	}
	return read
}

// issued and isAudienceOf go by what a token claims, and only decide that it must not reach a provider.
func (i *issuer) issued(token string) bool { return i != nil && claimsOf(token).Issuer == i.Issuer }

func (i *issuer) isAudienceOf(token string) bool {
	return i != nil && i.isAmong(claimsOf(token).Audience)
}

func (i *issuer) isAmong(audiences []string) bool {
	return slices.ContainsFunc(audiences, func(audience string) bool { return slices.Contains(i.audiences, audience) })
}

func (i *issuer) hasScope(said claims) bool {
	granted := slices.Concat(said.Scope, said.Scp, said.Roles)
	name := scopeInTokens(i.Scope, i.audiences)
	if name == everyScope {
		// Any application of the tenant can get a token that grants nothing.
		return len(granted) > 0
	}
	return i.Scope == "" || slices.Contains(granted, i.Scope) || slices.Contains(granted, name)
}

func (i *issuer) identify(ctx context.Context, secret string) (identity, *refusal) {
	who := identity{method: byOAuth}
	token, err := i.verifier.Verify(ctx, secret)
	if _, expired := errors.AsType[*oidc.TokenExpiredError](err); expired {
		return who, refusalf(http.StatusUnauthorized, reasonBadToken, "Unauthorized: the OAuth token has expired; sign in again.")
	}
	if err != nil || token.Subject == "" || !i.isAmong(token.Audience) {
		return who, refusalf(http.StatusUnauthorized, reasonBadToken,
			"Unauthorized: the OAuth token must have a subject, be signed by %s, and be for the audience %s.",
			i.Issuer, strings.Join(i.audiences, " or "))
	}
	said := claimsOf(secret)
	who.person, who.subject, who.tokenID = cmp.Or(said.Username, said.Email, token.Subject), token.Subject, said.ID
	if !i.hasScope(said) {
		return who, refusalf(http.StatusForbidden, reasonScope, "Forbidden: the OAuth token lacks the scope or role %s.", i.Scope)
	}
	return who, nil
}

// challenge is the rest of a WWW-Authenticate header, by which a client finds the issuer.
func (i *issuer) challenge(baseURL string, r *http.Request) string {
	metadata := baseURL + metadataPath
	if strings.HasPrefix(r.URL.Path, "/mcp") {
		metadata += "/mcp"
	}
	challenge := fmt.Sprintf(", resource_metadata=%q", metadata)
	if i.Scope != "" {
		challenge += fmt.Sprintf(", scope=%q", i.Scope)
	}
	return challenge
}

// resourceMetadata is that of RFC 9728.
type resourceMetadata struct {
	Resource string   `json:"resource"`
	Name     string   `json:"resource_name"`
	Issuers  []string `json:"authorization_servers"`
	Methods  []string `json:"bearer_methods_supported"`
	Scopes   []string `json:"scopes_supported,omitempty"`
}

func (s *Server) serveMetadata(v *visit) {
	resource, ok := strings.CutPrefix(v.request.URL.Path, metadataPath)
	if s.oauth == nil || !ok || resource != "" && resource != "/mcp" {
		http.NotFound(v, v.request)
	} else if v.allows(http.MethodGet, http.MethodHead) {
		writeJSON(v, http.StatusOK, resourceMetadata{
			Resource: s.site.baseURL(v.request) + resource, Name: "hlx",
			Issuers: []string{s.oauth.Issuer}, Methods: []string{"header"}, Scopes: strings.Fields(s.oauth.Scope),
		})
	}
}
