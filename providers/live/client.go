package live

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/hlx/hlx/providers"
)

const (
	maxRedirects = 5
	// maxAsideBytes is how much is read of a body that is not evidence: a redirect's or an error's.
	maxAsideBytes = 64 << 10
)

// Client is the one HTTP path. A service's origin embeds it, and adds Fetch.
type Client struct {
	Service
	// Versions is nil for a service that has only one.
	Versions    Versions
	Base        *url.URL
	credentials Credentials
	userAgent   string
	stall       time.Duration
	transport   http.RoundTripper
	gates       gates
}

// NewClient makes no request and reads no credential.
func NewClient(s Service, options Options) (*Client, error) {
	base, err := parseBase(cmp.Or(strings.TrimSpace(options.BaseURL), s.PublicURL))
	if err != nil {
		return nil, fmt.Errorf("the base URL of %s %w; correct %s, or unset it for %s", s.Title, err, s.URLVariable, s.PublicURL)
	}
	c := &Client{
		Service: s, Base: base, credentials: options.Credentials, transport: options.Transport,
		userAgent: cmp.Or(options.UserAgent, "hlx"), stall: cmp.Or(options.StallTimeout, defaultStallTimeout),
	}
	if c.credentials == nil {
		c.credentials = Credential{}
	}
	if c.transport == nil {
		c.transport = newTransport(cmp.Or(options.ConnectTimeout, defaultConnectTimeout))
	}
	return c, nil
}

// Classes implements providers.Origin.
func (c *Client) Classes() []*providers.Class { return c.Resources }

// Call is one GET.
type Call struct {
	// Ref is what errors name and what the meter is told of.
	Ref    providers.Ref
	URL    string
	Accept string
	// Header is sent on every hop.
	header http.Header
	// RedirectDenies treats any redirect as the way to a sign-in page.
	RedirectDenies bool
	// MayBeEmpty accepts 204, which is otherwise not_found, and an empty JSON body.
	MayBeEmpty bool
	// Given marks a URL that the user gave, which may be http or on this machine.
	Given bool
	// Unchanged is the body that a 304 stands for.
	unchanged providers.Body
}

// Reply is a successful answer. Reading it gives the body, with failures as *providers.Error. The caller closes it.
type Reply struct {
	*bufio.Reader
	*Hop
	source *body
	Header http.Header
	// length is -1 when it is not known.
	length int64
}

// Close ends the request.
func (r *Reply) Close() error { return r.source.Close() }

// Broken returns the failure of the stream itself, for a reader whose decoder may have hidden it.
func (r *Reply) Broken() error {
	if errors.Is(r.source.err, io.EOF) {
		return nil
	}
	return r.source.err
}

// Hop is one request of a call's redirect chain.
type Hop struct {
	client     *Client
	Ref        providers.Ref
	target     *url.URL
	Credential Credential
	// Trusted means that the target may have the token, if there is one.
	Trusted bool
	Status  int
}

// Get follows a call to its body. Every status but 200, and 206 in answer to a Range, is an error.
func (c *Client) Get(ctx context.Context, call Call) (*Reply, error) {
	credential, err := c.Credential(ctx)
	if err != nil {
		return nil, err
	}
	target, err := c.firstTarget(call)
	if err != nil {
		return nil, err
	}
	if c.Versions != nil {
		target = c.Versions.Fit(call.Ref.Class, target)
	}
	for redirects := 0; ; redirects++ {
		h := &Hop{client: c, Ref: call.Ref, target: target, Credential: credential, Trusted: c.Trusts(c.Base, call.Ref, target)}
		answer, err := h.send(ctx, call)
		if err != nil {
			return nil, err
		}
		if h.Status == http.StatusNotModified && call.unchanged != nil {
			held := providers.NewReader(call.unchanged)
			return &Reply{Reader: bufio.NewReader(held), Hop: h, source: answer, Header: answer.header, length: held.Size()}, nil
		}
		if h.succeeded(call) {
			answer.meter = providers.MeterOf(ctx)
			return &Reply{Reader: bufio.NewReader(answer), Hop: h, source: answer, Header: answer.header, length: answer.length}, nil
		}
		// The status stands even if its explanation is cut short.
		aside, _ := io.ReadAll(io.LimitReader(answer, maxAsideBytes))
		answer.Close()
		if fitted := h.inOtherVersion(aside); fitted != nil && redirects < maxRedirects {
			target = fitted
			continue
		}
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case !isRedirect(h.Status):
			return nil, h.statusError(answer.header, aside)
		case redirects == maxRedirects:
			return nil, h.Errorf(providers.TransportError, "redirected more than %d times", maxRedirects)
		}
		if target, err = h.redirectTarget(call, answer.header.Get("Location")); err != nil {
			return nil, err
		}
	}
}

// inOtherVersion returns the address to ask if the server has refused the API version, and otherwise nil.
func (h *Hop) inOtherVersion(aside []byte) *url.URL {
	versions := h.client.Versions
	if versions == nil || h.Status != http.StatusBadRequest {
		return nil
	}
	versions.Learn(h.Ref.Class, bytes.TrimPrefix(aside, ByteOrderMark))
	if fitted := versions.Fit(h.Ref.Class, h.target); fitted.RawQuery != h.target.RawQuery {
		return fitted
	}
	return nil
}

func (h *Hop) succeeded(call Call) bool {
	return h.Status == http.StatusOK ||
		h.Status == http.StatusNoContent && call.MayBeEmpty ||
		h.Status == http.StatusPartialContent && call.header.Get("Range") != ""
}

// send makes one request, once its host is willing.
func (h *Hop) send(ctx context.Context, call Call) (*body, error) {
	if err := h.awaitGate(ctx); err != nil {
		return nil, err
	}
	answer := newBody(ctx, h)
	request := &http.Request{Method: http.MethodGet, URL: h.target, Header: h.requestHeader(call)}
	response, err := h.client.transport.RoundTrip(request.WithContext(answer.watched)) //nolint:bodyclose // answer owns it
	answer.watchdog.Stop()
	if err != nil {
		defer answer.Close()
		return nil, answer.failure("could not be reached", err)
	}
	h.Status = response.StatusCode
	answer.source, answer.header, answer.length = response.Body, response.Header, response.ContentLength
	h.Pause(RetryAfter(response.Header))
	return answer, nil
}

func (h *Hop) requestHeader(call Call) http.Header {
	header := http.Header{"User-Agent": {h.client.userAgent}, "Accept": {cmp.Or(call.Accept, "*/*")}}
	maps.Copy(header, h.client.Header)
	maps.Copy(header, call.header)
	if h.Trusted && h.Credential.Token != "" {
		header.Set("Authorization", string(h.Credential.Scheme)+" "+h.Credential.encoded())
	}
	return header
}

// Address builds a URL under the base. Each segment, a string or a number, stays one segment whatever it holds.
func (c *Client) Address(query url.Values, segments ...any) string {
	return AddressUnder(c.Base.String(), query, segments...)
}

// AddressUnder is Client.Address under any base.
func AddressUnder(base string, query url.Values, segments ...any) string {
	parts := []string{base}
	for _, segment := range segments {
		parts = append(parts, strings.ReplaceAll(url.QueryEscape(fmt.Sprint(segment)), "+", "%20"))
	}
	return strings.Join(parts, "/") + "?" + QueryStyle.Replace(query.Encode())
}

// QueryStyle spells a query as the services' own documentation does.
var QueryStyle = strings.NewReplacer("%24", "$", "+", "%20")

// WithVersion returns a copy of query, which may be nil, that names an API version unless it already does.
func WithVersion(query url.Values, version string) url.Values {
	versioned := url.Values{"api-version": {version}}
	maps.Copy(versioned, query)
	return versioned
}

// CheckSegments refuses the names that no escaping keeps from being read as another route.
func CheckSegments(ref providers.Ref, names ...string) error {
	if i := slices.IndexFunc(names, func(name string) bool { return name == "" || name == "." || name == ".." }); i >= 0 {
		return ref.Errorf(providers.NotFound, "%q cannot be the name of anything at the provider; check the name", names[i])
	}
	return nil
}
