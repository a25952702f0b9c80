package helixlive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/helix"
	"github.com/hlx/hlx/providers/live"
	"github.com/hlx/hlx/providers/live/credentials"
)

const (
	gitUser       = "helix-api-token"
	tokenVariable = "HELIX_ACCESS_TOKEN"
	remedy        = "Run `hlx login`, or set " + tokenVariable + "."
	// storedReuse lets a long-lived server notice a login or logout.
	storedReuse = 5 * time.Minute
)

// Credentials finds a token for Helix in HELIX_ACCESS_TOKEN, then in git's credential store. Each server has its own entry
// there, so the public service's token goes to no other. It is safe for concurrent use.
type Credentials struct {
	*credentials.Chain
	getenv func(string) string
	entry  gitEntry
}

// NewCredentials returns the chain for a server. An empty baseURL is the public service.
func NewCredentials(getenv func(string) string, baseURL string) *Credentials {
	h := &Credentials{getenv: getenv, entry: gitEntry{url: cmp.Or(strings.TrimSpace(baseURL), helix.PublicURL), user: gitUser}}
	h.Chain = credentials.NewChain(h.lookUp, remedy)
	return h
}

func (h *Credentials) lookUp(ctx context.Context, _ credentials.Finding) credentials.Finding {
	var found credentials.Finding
	if token := found.Variable(h.getenv, tokenVariable); token != "" {
		found.Accept(live.Credential{Token: token, Scheme: live.SchemeToken, Path: "environment", Source: tokenVariable})
		return found
	}
	token, err := h.stored(ctx)
	if err != nil {
		found.Tried, found.RenewAt = append(found.Tried, err.Error()), h.Now().Add(credentials.RememberNone)
		return found
	}
	found.Accept(live.Credential{Token: token, Scheme: live.SchemeToken, Path: "stored-credential", Source: "git credential"})
	found.RenewAt = h.Now().Add(storedReuse)
	return found
}

func (h *Credentials) stored(ctx context.Context) (string, error) {
	token, err := h.entry.fill(ctx)
	if err != nil || !providers.IsLoopbackURL(h.entry.url) {
		return token, err
	}
	// A helper may answer alike for every host, and any local program can listen on loopback.
	public, err := gitEntry{url: helix.PublicURL, user: gitUser}.fill(ctx)
	if errors.Is(err, errNotStored) || err == nil && public != token {
		return token, nil
	}
	return "", cmp.Or(err, errors.New("the token stored for the public service is not sent to loopback"))
}

// HasStored reports whether git holds a token for this server, whatever the environment says.
func (h *Credentials) HasStored(ctx context.Context) bool {
	_, err := h.entry.fill(ctx)
	return err == nil
}

// Store saves a token, as pasted, in git's credential store.
func (h *Credentials) Store(ctx context.Context, token string) error {
	if token = credentials.CleanToken(token); token == "" {
		return errors.New("the token is empty; create one at " + helix.PublicURL + "/Account/Tokens")
	}
	defer h.Reset()
	if _, err := h.entry.run(ctx, "approve", token); err != nil {
		return fmt.Errorf("store the token: %w; set %s instead", err, tokenVariable)
	}
	// git reports success even when it has nowhere to keep a credential.
	if kept, err := h.entry.fill(ctx); err != nil || kept != token {
		return cmp.Or(ctx.Err(), errors.New("git did not keep the token; choose a store with "+
			"`git config --global credential.helper <name>`, or set "+tokenVariable+" instead"))
	}
	return nil
}

// Forget removes the stored token. Having none is not an error.
func (h *Credentials) Forget(ctx context.Context) error {
	defer h.Reset()
	if _, err := h.entry.run(ctx, "reject", ""); err != nil && !errors.Is(err, errNoGit) {
		return fmt.Errorf("remove the stored token: %w", err)
	}
	if h.HasStored(ctx) {
		return errors.New("git's credential helper still gives a token; remove it in the helper's own store")
	}
	return ctx.Err()
}
