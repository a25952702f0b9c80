package live

import (
	"net/http"
	"net/url"
	"time"

	"github.com/hlx/hlx/providers"
)

// Service is what sets one server of evidence apart from another.
type Service struct {
	// Name starts its keys, and Title names it in messages. Provider is that of the runs which use it.
	Name, Title, Provider string
	Resources             []*providers.Class
	// URLVariable gives the address that replaces PublicURL.
	URLVariable, PublicURL string
	// TokenVariables may hold its tokens, which are masked wherever they turn up.
	TokenVariables []string
	// TokenHeader is where the callers of hlx serve send a token of their own. Forwarded lists the variables that
	// hlx call may take one from, in order, if those are not all the TokenVariables.
	TokenHeader string
	Forwarded   func(getenv func(string) string) []string
	// Scheme and Advice stand in for those that a credential does not bring.
	Scheme Scheme
	Advice string
	// Header is sent with every request.
	Header http.Header
	// Trusts reports whether a hop may carry the token.
	Trusts func(base *url.URL, ref providers.Ref, hop *url.URL) bool
	// Subject names a resource in messages.
	Subject func(ref providers.Ref) string
	// AnonymousHint explains why the service may refuse a resource to a caller without a token, or deny having it.
	AnonymousHint func(ref providers.Ref) string
	// Patience, if set, replaces maxWait.
	Patience time.Duration
	// Reinterpret, if set, may explain a failed status in its own way. what says what the server answered.
	Reinterpret func(h *Hop, header http.Header, what string) *providers.Error
}

// Versions fits requests to the API versions that a server turns out to have.
type Versions interface {
	// Fit returns the address with a version that the server is not known to refuse.
	Fit(class *providers.Class, target *url.URL) *url.URL
	// Learn reads the body of a 400, which may be the refusal of a version.
	Learn(class *providers.Class, refusal []byte)
}
