package oci

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"
	"oras.land/oras-go/v2/registry/remote/errcode"
	"oras.land/oras-go/v2/registry/remote/retry"

	"github.com/hlx/hlx/internal/config/version"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/snapshot"
)

// maxSilence leaves a registry time to hash a large upload before it answers.
const maxSilence = 5 * time.Minute

// Options say how a registry is reached.
type Options struct {
	// PlainHTTP allows a registry that is not on loopback to be reached without TLS.
	PlainHTTP bool
	Snapshot  snapshot.Options
}

type repository struct {
	*remote.Repository
	close func()
}

// parseReference also accepts https:// in front, which asks for TLS on loopback too.
func parseReference(text string) (ref registry.Reference, insistsOnTLS bool, err error) {
	bare, insistsOnTLS := strings.CutPrefix(strings.TrimPrefix(text, "oci://"), "https://")
	if strings.Contains(strings.Split(bare, "/")[0], "@") || strings.Contains(bare, "://") {
		return ref, false, errors.New("a reference has no scheme, user or password; write one like registry.example.com/team/evidence, and use docker login")
	}
	ref, err = registry.ParseReference(bare)
	// Docker would take a bare word for a name in its own registry, which is no place to send evidence by accident.
	if err != nil || !strings.ContainsAny(ref.Registry, ".:") && ref.Registry != "localhost" {
		return ref, false, fmt.Errorf("%.200q is not a reference; write one like registry.example.com/team/evidence:tag, with its host and in lower case", text)
	}
	return ref, insistsOnTLS, nil
}

// ParseRepository checks the name of a repository, which has neither a tag nor a digest.
func ParseRepository(text string) (string, error) {
	ref, _, err := parseReference(text)
	if err == nil && (ref.Reference != "" || strings.HasSuffix(text, ":")) {
		err = fmt.Errorf("%.200q has a tag or digest; give only the repository, %s/%s", text, ref.Registry, ref.Repository)
	}
	return text, err
}

func connect(reference string, options Options) (*repository, error) {
	ref, insistsOnTLS, err := parseReference(reference)
	if err != nil {
		return nil, err
	}
	ref.Reference = cmp.Or(ref.Reference, "latest")
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.DialContext = dialWatched
	client := &auth.Client{
		Client: &http.Client{Transport: guarded{retry.NewTransport(transport), options.PlainHTTP}},
		Cache:  auth.NewCache(), Credential: dockerCredential,
	}
	client.SetUserAgent("hlx/" + version.String())
	plain := !insistsOnTLS && (options.PlainHTTP || providers.IsLoopbackURL("http://"+ref.Registry))
	return &repository{&remote.Repository{Client: client, Reference: ref, PlainHTTP: plain}, transport.CloseIdleConnections}, nil
}

// dockerCredential reads Docker's config only once a registry asks who is calling.
func dockerCredential(ctx context.Context, host string) (auth.Credential, error) {
	store, err := credentials.NewStoreFromDocker(credentials.StoreOptions{})
	if err != nil {
		return auth.EmptyCredential, fmt.Errorf("read Docker's credentials: %w", err)
	}
	return credentials.Credential(store)(ctx, host)
}

// guarded applies the rule about plain http to redirects and token services as well.
type guarded struct {
	next      http.RoundTripper
	plainHTTP bool
}

func (g guarded) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme == "https" || g.plainHTTP || providers.IsLoopbackURL(request.URL.String()) {
		return g.next.RoundTrip(request)
	}
	if request.Body != nil {
		request.Body.Close()
	}
	return nil, fmt.Errorf("the registry leads to %.100q without TLS; allow that with --plain-http", request.URL.Host)
}

// watched is a connection that fails when nothing moves, however long a transfer that does move may take.
type watched struct{ net.Conn }

func dialWatched(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: 30 * time.Second}).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return watched{conn}, nil
}

func (c watched) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(maxSilence))
	return c.Conn.Read(p)
}

func (c watched) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(maxSilence))
	return c.Conn.Write(p)
}

// urlQuery is cut from errors, since those of uploads and blob stores are signed.
var urlQuery = text.LazyRegexp(`(https?://[^\s"?]*)\?[^\s"]*`)

// explain adds the way out to a failure, and bounds the registry's own words.
func (r *repository) explain(verb string, err error) error {
	if _, isProblem := errors.AsType[*snapshot.Problem](err); isProblem {
		return fmt.Errorf("%s %s: %w", verb, r.Reference, err)
	}
	failure := &providers.Error{Kind: providers.InvalidResponse, Provider: "registry", Operation: verb + "_snapshot"}
	if response, ok := errors.AsType[*errcode.ErrorResponse](err); ok {
		failure.HTTPStatus = response.StatusCode
	}
	_, isNetwork := errors.AsType[*net.OpError](err)
	var remedy string
	switch status := failure.HTTPStatus; {
	case errors.Is(err, auth.ErrBasicCredentialNotFound) || status == http.StatusUnauthorized || status == http.StatusForbidden:
		failure.Kind, remedy = providers.AccessDenied, "; sign in with docker login "+r.Reference.Registry+", as a user who may "+verb
	case errors.Is(err, errdef.ErrNotFound) || status == http.StatusNotFound:
		failure.Kind, remedy = providers.NotFound, "; check the repository and its tag"
	case status == http.StatusTooManyRequests:
		failure.Kind, remedy = providers.RateLimited, "; try again later"
	case errors.Is(err, http.ErrSchemeMismatch):
		failure.Kind, remedy = providers.TransportError, "; if the registry has no TLS, give --plain-http"
	case isNetwork || status >= http.StatusInternalServerError:
		failure.Kind, remedy = providers.TransportError, "; check that the registry is up, and try again"
	}
	failure.Message = fmt.Sprintf("%s %s: %.600s%s", verb, r.Reference, urlQuery().ReplaceAllString(err.Error(), "$1"), remedy)
	return failure
}
