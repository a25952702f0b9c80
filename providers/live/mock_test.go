package live_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/azdo"
	"github.com/hlx/hlx/providers/azdo/azdolive"
	"github.com/hlx/hlx/providers/helix"
	"github.com/hlx/hlx/providers/helix/helixlive"
	"github.com/hlx/hlx/providers/live"
)

const (
	mockToken  = "s3cret-token"
	mockSignIn = "\r\n<!DOCTYPE html PUBLIC \"-//W3C//DTD XHTML 1.0\"><html><title>Sign In</title></html>"
)

var (
	someIDs = providers.Resource{
		Org: "acme", Project: "my web", BuildID: 42, TimelineID: "t1", LogID: 9, RunID: 7, ResultID: 100001, Outcomes: "Failed,Error",
		JobID: "j1", WorkItem: "A [x]/b+c", FileName: "dir/résumé.html", Query: "pr/public/dotnet/sdk/refs/pull/1/merge",
	}
	someBuild = azdo.ClassBuild.Of(someIDs)
	someLog   = azdo.ClassLog.Of(someIDs)
	someFile  = helix.ClassFile.Of(someIDs)
	withToken = live.Options{Credentials: live.Credential{Token: mockToken, Source: "A_VARIABLE", Advice: "Renew it."}}
)

// mock is a loopback server that remembers its requests.
type mock struct {
	*httptest.Server
	mu   sync.Mutex
	seen []*http.Request
}

func newMock(t *testing.T, handler http.HandlerFunc) *mock {
	t.Helper()
	m := &mock{}
	m.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		m.mu.Lock()
		m.seen = append(m.seen, r)
		m.mu.Unlock()
		handler(w, r)
	}))
	t.Cleanup(m.Close)
	return m
}

func (m *mock) requests() []*http.Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.seen)
}

// originFor returns the origin that serves ref from this server.
func (m *mock) originFor(t *testing.T, ref providers.Ref, options live.Options) providers.Origin {
	t.Helper()
	options.BaseURL = m.URL
	if ref.Key().Provider() == helix.Provider {
		return succeed(helixlive.New(options))
	}
	return succeed(azdolive.New(options))
}

func (m *mock) read(t *testing.T, ref providers.Ref, options live.Options) (fetched, error) {
	t.Helper()
	return readWhole(t.Context(), m.originFor(t, ref, options), providers.Request{Ref: ref})
}

func succeed[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type fetched struct {
	providers.Response
	text string
}

func readWhole(ctx context.Context, origin providers.Origin, req providers.Request) (fetched, error) {
	response, err := origin.Fetch(ctx, req)
	if err != nil {
		return fetched{}, err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	return fetched{*response, string(data)}, err
}

// answering gives a fixed answer. header is names and values in turn.
func answering(status int, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain")
		for pair := range slices.Chunk(header, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func redirecting(location string) http.HandlerFunc { return answering(302, "", "Location", location) }

// wantFailure also checks what holds for every message: it is one short line without a secret.
func wantFailure(t *testing.T, err error, kind providers.Kind, phrases ...string) providers.Error {
	t.Helper()
	failure := providers.AsError(err)
	if failure == nil || failure.Kind != kind {
		t.Fatalf("got %#v, want %s", err, kind)
	}
	for _, phrase := range phrases {
		if !strings.Contains(failure.Message, phrase) {
			t.Errorf("%q lacks %q", failure.Message, phrase)
		}
	}
	for _, banned := range []string{mockToken, "sig=", "api-version", "\n", "\x1b"} {
		if strings.Contains(failure.Message, banned) || len(failure.Message) > 1500 {
			t.Errorf("%q is too long or holds %q", failure.Message, banned)
		}
	}
	return *failure
}

// inMemory is a transport that opens no socket.
type inMemory http.HandlerFunc

func (handler inMemory) RoundTrip(r *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	handler(recorder, r)
	return recorder.Result(), nil
}
