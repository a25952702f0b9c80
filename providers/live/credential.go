package live

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"fmt"

	"github.com/hlx/hlx/providers"
)

// Scheme is how a token is written in the Authorization header.
type Scheme string

// The schemes that providers take.
const (
	// SchemeBasic is for an Azure DevOps personal access token.
	SchemeBasic Scheme = "Basic"
	// SchemeBearer is for an Entra or pipeline token.
	SchemeBearer Scheme = "Bearer"
	// SchemeToken is for a Helix key.
	SchemeToken Scheme = "token"
)

// Credentials yields the credential to use now. It is asked before every request, from many goroutines.
type Credentials interface {
	Credential(ctx context.Context) (Credential, error)
}

// Credential is a token and what is known about it. Without a token it is anonymous.
type Credential struct {
	Token string
	// Scheme defaults to the Service's. User goes with SchemeBasic, where a service wants one.
	Scheme Scheme
	User   string
	// Path is the kind of place that the token came from, and Source the place itself.
	Path, Source string
	// Subject stays the same when the token is renewed. It defaults to a hash of the token.
	Subject string
	// Ambient marks a sign-in that nobody chose for this server. It is withheld from a loopback base.
	Ambient bool
	// Advice says what was tried and how to get access. It ends the message of a refusal.
	Advice string
}

// Credential makes a fixed credential its own Credentials.
func (c Credential) Credential(context.Context) (Credential, error) { return c, nil }

// String describes the credential without its token.
func (c Credential) String() string {
	if c.Token == "" {
		return "an anonymous caller"
	}
	return "the token from " + cmp.Or(c.Source, c.Path, "the caller")
}

// encoded returns the token as it goes on the wire.
func (c Credential) encoded() string {
	if c.Scheme == SchemeBasic {
		return base64.StdEncoding.EncodeToString([]byte(c.User + ":" + c.Token))
	}
	return c.Token
}

func (c Credential) secrets() []string {
	switch {
	case c.Token == "":
		return nil
	case c.Scheme == SchemeBasic:
		return []string{c.Token, c.encoded()}
	}
	return []string{c.Token}
}

// Credential returns the one that a request would carry now.
func (c *Client) Credential(ctx context.Context) (Credential, error) {
	credential, err := c.credentials.Credential(ctx)
	if err != nil {
		return Credential{}, cmp.Or(ctx.Err(), fmt.Errorf("get a credential for %s: %w", c.Title, err))
	}
	if credential.Ambient && IsLoopback(c.Base) {
		credential = Credential{}
	}
	credential.Scheme = cmp.Or(credential.Scheme, c.Scheme)
	credential.Advice = cmp.Or(credential.Advice, c.Advice)
	return credential, nil
}

// Identity implements providers.Origin.
func (c *Client) Identity(ctx context.Context) (providers.Identity, error) {
	credential, err := c.Credential(ctx)
	if err != nil {
		return providers.Identity{}, err
	}
	identity := providers.Identity{BaseURL: c.Base.String(), Path: "anonymous", Secrets: credential.secrets()}
	if credential.Token != "" {
		identity.Path = cmp.Or(credential.Path, "caller")
		identity.Subject = cmp.Or(credential.Subject, fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(credential.Token))))
	}
	return identity, nil
}
