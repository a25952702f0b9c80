package server

import (
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/hlx/hlx/internal/server/tokens"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/providers/all/dial"
	"github.com/hlx/hlx/providers/live/credentials"
)

// method is how a caller proved who they are.
type method string

const (
	anonymous       method = "anonymous"
	byAPIKey        method = "api_key"
	byPersonalToken method = "personal_token"
	byOAuth         method = "oauth"
)

const (
	reasonBadToken = "bad_token"
	reasonScope    = "scope"
)

type identity struct {
	method method
	// person is for people to read, and subject tells them apart.
	person, subject string
	tokenID         string
	readOnly        bool
}

// account names whose rate a request counts towards. Those who share the API key, or have none, go by address.
func (i identity) account(ip string) string {
	if i.subject == "" {
		return string(i.method) + " " + ip
	}
	return string(i.method) + " " + i.subject
}

// providerHeaders yields the services that take a caller's own token, each with the header for it.
func providerHeaders(yield func(service, header string) bool) {
	for _, service := range dial.Services() {
		if service.TokenHeader != "" && !yield(service.Name, service.TokenHeader) {
			return
		}
	}
}

// ownTokens are a caller's provider tokens, by provider.
type ownTokens map[string]string

func readAPIKey(getenv func(string) string) (string, error) {
	given := getenv("HLX_API_KEY")
	key := strings.TrimSpace(given)
	if given != "" && key == "" {
		return "", errors.New("HLX_API_KEY holds only spaces; set it to a long random text, or unset it")
	}
	return key, nil
}

// sameSecret takes the same time whatever the texts' lengths and contents.
func sameSecret(a, b string) bool {
	sumA, sumB := sha256.Sum256([]byte(a)), sha256.Sum256([]byte(b))
	return subtle.ConstantTimeCompare(sumA[:], sumB[:]) == 1
}

func (s *Server) isAPIKey(secret string) bool {
	return s.apiKey != "" && sameSecret(credentials.CleanToken(secret), credentials.CleanToken(s.apiKey))
}

func isPersonal(secret string) bool {
	return strings.HasPrefix(strings.ToLower(secret), tokens.Prefix) || tokens.Pattern().MatchString(secret)
}

// presented are the secrets in a request's Authorization and X-Api-Key headers. None of them goes to a provider.
type presented struct {
	forHlx []string
	// foreignScheme is set if Authorization has a token that is not for hlx, such as one that a sign-in proxy added.
	foreignScheme string
}

func (s *Server) readPresented(r *http.Request) (p presented) {
	// A server without a key ignores one, as clients of the .NET hlx expect.
	key := credentials.CleanToken(r.Header.Get("X-Api-Key"))
	if key != "" && (s.apiKey != "" || isPersonal(key) || s.oauth.issued(key)) {
		p.forHlx = append(p.forHlx, key)
	}
	scheme, rest, _ := strings.Cut(strings.TrimSpace(r.Header.Get("Authorization")), " ")
	scheme, token := strings.ToLower(scheme), credentials.CleanToken(rest)
	switch scheme {
	case "bearer", "token":
		if s.isAPIKey(token) || isPersonal(token) || s.oauth.issued(token) || s.oauth.isAudienceOf(token) {
			p.forHlx = append(p.forHlx, token)
		} else if token != "" {
			p.foreignScheme = scheme
		}
	case "basic":
		// A browser adds this header to any request by itself, so it counts only for reading.
		if _, password, ok := r.BasicAuth(); ok && (r.Method == http.MethodGet || r.Method == http.MethodHead) {
			p.forHlx = append(p.forHlx, credentials.CleanToken(password))
		}
	}
	return p
}

// authenticate checks a request's secrets for hlx, each of which must be valid, and reads those for providers.
func (s *Server) authenticate(v *visit) *refusal {
	secrets := s.readPresented(v.request)
	v.own = ownTokens{}
	for _, secret := range secrets.forHlx {
		who, why := s.identify(v, secret)
		// A person says more than the shared key, and no second token widens the rights of a first.
		who.readOnly = who.readOnly || v.who.readOnly
		if v.who.subject == "" || who.subject != "" {
			v.who = who
		}
		if why != nil {
			return why
		}
	}
	// The scheme "token" is Helix's own. Ignoring it would answer as someone else than the caller meant.
	meantForHelix := secrets.foreignScheme == "token"
	onlyCredential := secrets.foreignScheme != "" && v.who.method == anonymous
	if meantForHelix || onlyCredential && s.isProtected() {
		return refusalf(http.StatusUnauthorized, reasonBadToken,
			"Unauthorized: the token in Authorization is not this server's. A token for Helix goes in X-Helix-Token.")
	}
	return s.readOwnTokens(v, secrets.forHlx)
}

func (s *Server) readOwnTokens(v *visit, forHlx []string) *refusal {
	for provider, name := range providerHeaders {
		token := credentials.CleanToken(v.request.Header.Get(name))
		if token == "" {
			continue
		}
		ours := s.isAPIKey(token) || isPersonal(token) || s.oauth.isAudienceOf(token)
		for _, secret := range forHlx {
			ours = ours || sameSecret(token, secret)
		}
		if ours {
			return refusalf(http.StatusBadRequest, "misplaced_token", "%s holds a token for hlx, which is never sent to a provider; "+
				"put it in Authorization, and the provider's own token here.", name)
		}
		v.own[provider] = token
	}
	return nil
}

// identify says who a secret belongs to. A refusal comes with as much as is known for certain.
func (s *Server) identify(v *visit, secret string) (identity, *refusal) {
	switch {
	case s.isAPIKey(secret):
		return identity{method: byAPIKey, person: "api-key"}, nil
	case isPersonal(secret):
		return s.identifyPersonal(secret)
	case s.oauth != nil && strings.Count(secret, ".") == 2:
		return s.oauth.identify(v.request.Context(), secret)
	}
	return identity{method: anonymous}, refusalf(http.StatusUnauthorized, reasonBadToken, "Unauthorized: the API key or token is not this server's.")
}

func (s *Server) identifyPersonal(secret string) (identity, *refusal) {
	token, err := s.tokens.Verify(secret, time.Now())
	who := identity{method: byPersonalToken, person: token.Person, subject: strings.ToLower(token.Person), tokenID: token.ID, readOnly: token.ReadOnly}
	switch {
	case err == nil:
		return who, nil
	case !errors.Is(err, tokens.ErrUnknown) && !errors.Is(err, tokens.ErrExpired) && !errors.Is(err, tokens.ErrRevoked):
		s.Log("Warning: %v", err)
		err = errors.New("the server cannot read its record of the personal token")
	}
	return who, refusalf(http.StatusUnauthorized, reasonBadToken, "Unauthorized: %v; ask for another, from hlx token create.", err)
}

// pastedToken also finds a personal token that lost its end or changed its case.
var pastedToken = text.LazyRegexp(`(?i)` + tokens.Prefix + `[0-9a-f]{12}_[0-9a-f]+`)

// maskSecrets is for text that a caller chose, such as a path, where one may have put a token by mistake.
func (s *Server) maskSecrets(text string) string {
	if s.apiKey != "" {
		text = strings.ReplaceAll(text, s.apiKey, "***")
	}
	return jwtPattern().ReplaceAllString(pastedToken().ReplaceAllString(text, "***"), "***")
}
