// Package live is the one HTTP path that the origins of all providers share. It follows redirects by hand,
// chooses the Authorization header for each hop, obeys Retry-After and gives up on a silent server.
package live

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/hlx/hlx/providers"
)

const (
	defaultConnectTimeout = 20 * time.Second
	// Azure DevOps throttles by holding a request for up to 30 s, on top of the time that it takes to answer.
	defaultStallTimeout = 90 * time.Second
	idleConnections     = 64
)

// Options configures an origin. The zero value reaches the public service anonymously.
type Options struct {
	// BaseURL must be https, or http on loopback. A loopback base keeps every request on this machine.
	BaseURL string
	// Credentials is nil for an anonymous caller.
	Credentials Credentials
	UserAgent   string
	// ConnectTimeout bounds a dial and a TLS handshake, 20 s by default. It does not apply to a given Transport.
	ConnectTimeout time.Duration
	// StallTimeout bounds the wait for the headers and for each later chunk, 90 s by default. A download that keeps
	// moving has no deadline.
	StallTimeout time.Duration
	// Transport replaces the default one, which honours the proxy variables.
	Transport http.RoundTripper
}

// parseBase checks a base URL. Its errors never repeat the text, which may hold a password.
func parseBase(text string) (*url.URL, error) {
	base, err := url.Parse(strings.TrimRight(strings.TrimSpace(text), "/"))
	switch {
	case err != nil || base.Hostname() == "":
		return nil, errors.New("is not an absolute URL")
	case base.User != nil || base.RawQuery != "" || base.ForceQuery || base.Fragment != "":
		return nil, errors.New("must have no user name, query or fragment")
	case base.Scheme != "https" && (base.Scheme != "http" || !IsLoopback(base)):
		return nil, fmt.Errorf("must be https, or http on loopback, but is %s", Shown(base))
	}
	base.Host = strings.ToLower(base.Host)
	return base, nil
}

// IsLoopback reports whether an address is on this machine.
func IsLoopback(address *url.URL) bool { return providers.IsLoopbackURL(address.String()) }

func newTransport(connectTimeout time.Duration) *http.Transport {
	return &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: connectTimeout}).DialContext,
		TLSHandshakeTimeout: connectTimeout,
		ForceAttemptHTTP2:   true,
		// Without pings, every later request would be sent down a shared connection that has silently died.
		HTTP2:                  &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
		MaxIdleConnsPerHost:    idleConnections,
		MaxIdleConns:           4 * idleConnections,
		IdleConnTimeout:        time.Minute,
		MaxResponseHeaderBytes: 1 << 20,
	}
}
