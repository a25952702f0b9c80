package live_test

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/azdo/azdolive"
	"github.com/hlx/hlx/providers/live"
)

func TestBaseURLIsChecked(t *testing.T) {
	for base, want := range map[string]string{
		"":                               "https://dev.azure.com",
		"https://TFS.test:8443/tfs/\r\n": "https://tfs.test:8443/tfs",
		"http://localhost:1/":            "http://localhost:1",
		"http://[::1]:1":                 "http://[::1]:1",
		"http://tfs.test":                "",
		"tfs.test":                       "",
		"ftp://127.0.0.1":                "",
		"https://me:hunter2@tfs.test":    "",
		"https://tfs.test?t=hunter2":     "",
		"https://me:hunter2@%zz":         "",
	} {
		origin, err := azdolive.New(live.Options{BaseURL: base})
		if want == "" {
			if err == nil || !strings.Contains(err.Error(), "HLX_AZDO_URL") || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("%q: got %v", base, err)
			}
		} else if got := succeed(succeed(origin, err).Identity(t.Context())); got.BaseURL != want || got.Subject != "" || got.Path != "anonymous" {
			t.Errorf("%q: got %+v", base, got)
		}
	}
}

func TestStatusesMapToKinds(t *testing.T) {
	for status, kind := range map[int]providers.Kind{
		203: providers.AccessDenied, 401: providers.AccessDenied, 403: providers.AccessDenied,
		204: providers.NotFound, 404: providers.NotFound, 429: providers.RateLimited,
		408: providers.Timeout, 504: providers.Timeout,
		206: providers.TransportError, 304: providers.TransportError, 400: providers.TransportError, 500: providers.TransportError,
	} {
		server := newMock(t, answering(status, `{"id":42}`))
		_, err := server.read(t, someBuild, live.Options{})
		got := wantFailure(t, err, kind, "acme/my web")
		if got.HTTPStatus != status || got.Provider != "azdo" || got.Operation != "get_build" || got.Resource != someBuild.Resource {
			t.Errorf("%d: got %+v", status, got)
		}
		if n := len(server.requests()); n != 1 {
			t.Errorf("%d: made %d requests", status, n)
		}
	}
}

func TestProviderMessagesAreCleaned(t *testing.T) {
	for body, phrase := range map[string]string{
		`{"message":"TF400733\u001b[31m\nsee https://h.test/a?sig=abc for ` + mockToken + strings.Repeat(" more", 2000) + `"}`: "see https://h.test/a for *** more",
		"\ufeff" + `{"Message":"Job gone","ActivityId":"1"}`:                                                                   "(Job gone)",
		`<Error><Code>AuthenticationFailed</Code><Detail>sig=abc is wrong</Detail></Error>`:                                    "(AuthenticationFailed)",
		"upstream is down": "(upstream is down)",
	} {
		_, err := newMock(t, answering(500, body)).read(t, someBuild, withToken)
		wantFailure(t, err, providers.TransportError, phrase)
	}
}

func TestCredentialsAreWrittenPerScheme(t *testing.T) {
	for _, c := range []struct {
		ref        providers.Ref
		credential live.Credential
		want       string
	}{
		{someLog, live.Credential{}, ""},
		{someLog, live.Credential{Token: "pat"}, "Basic OnBhdA=="},
		{someLog, live.Credential{Token: "a.b.c", Scheme: live.SchemeBearer}, "Bearer a.b.c"},
		{someLog, live.Credential{Token: "a.b.c", Scheme: live.SchemeBearer, Ambient: true}, ""},
		{someFile, live.Credential{Token: "key"}, "token key"},
	} {
		server := newMock(t, answering(404, ""))
		origin := server.originFor(t, c.ref, live.Options{Credentials: c.credential, UserAgent: "hlx/1"})
		_, _ = readWhole(t.Context(), origin, providers.Request{Ref: c.ref})
		if header := server.requests()[0].Header; header.Get("Authorization") != c.want || header.Get("User-Agent") != "hlx/1" {
			t.Errorf("got %v, want %q", header, c.want)
		}
		identity := succeed(origin.Identity(t.Context()))
		_, onWire, _ := strings.Cut(c.want, " ")
		if (identity.Subject == "") != (c.want == "") || !strings.Contains(fmt.Sprint(identity.Secrets), onWire) {
			t.Errorf("%q: got %+v", c.want, identity)
		}
	}
}

func TestAuthorizationIsChosenPerHop(t *testing.T) {
	var api *mock
	blob := newMock(t, func(w http.ResponseWriter, r *http.Request) { redirecting(api.URL+"/back")(w, r) })
	api = newMock(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/back" {
			answering(200, "text")(w, r)
		} else {
			redirecting(blob.URL+"/blob?sig=abc")(w, r)
		}
	})
	if got, err := api.read(t, someLog, withToken); err != nil || got.text != "text" {
		t.Fatal(got, err)
	}
	if header := blob.requests()[0].Header; header.Get("Authorization") != "" {
		t.Errorf("another port was sent %v", header)
	}
	if header := api.requests()[1].Header; header.Get("Authorization") == "" || header.Get("Referer") != "" {
		t.Errorf("the base was sent %v", header)
	}
}

func TestFiveRedirectsAreFollowed(t *testing.T) {
	for _, hops := range []int{5, 6} {
		_, err := newMock(t, func(w http.ResponseWriter, r *http.Request) {
			if n, _ := strconv.Atoi(r.URL.Query().Get("n")); n < hops {
				redirecting(fmt.Sprintf("/next?sig=abc&n=%d", n+1))(w, r)
			}
		}).read(t, someLog, live.Options{})
		if hops == 6 {
			wantFailure(t, err, providers.TransportError, "more than 5")
		} else if err != nil {
			t.Error(err)
		}
	}
}

func TestBadRedirectsAreRefused(t *testing.T) {
	for location, kind := range map[string]providers.Kind{
		"https://blob.invalid/log?sig=abc":    providers.InvalidResponse,
		"ftp://127.0.0.1/log":                 providers.InvalidResponse,
		"https://sps.invalid/_signin?sig=abc": providers.AccessDenied,
		"/Account/Login?sig=abc":              providers.AccessDenied,
		"http://%zz/?sig=abc":                 providers.TransportError,
		"":                                    providers.TransportError,
	} {
		requests := 0
		origin := succeed(azdolive.New(live.Options{BaseURL: "http://127.0.0.1", Transport: inMemory(func(w http.ResponseWriter, r *http.Request) {
			requests++
			redirecting(location)(w, r)
		})}))
		_, err := readWhole(t.Context(), origin, providers.Request{Ref: someLog})
		if wantFailure(t, err, kind); requests != 1 {
			t.Errorf("%q was followed", location)
		}
	}
}

func TestACutBodyIsNeverAShortSuccess(t *testing.T) {
	for _, ref := range []providers.Ref{someBuild, someLog} {
		for _, header := range [][]string{{"Content-Length", "9000"}, {}, {"Content-Type", "application/json"}} {
			for _, size := range []int{1, 5000} {
				_, err := newMock(t, func(w http.ResponseWriter, r *http.Request) {
					answering(200, `{"id":42,"value":["`+strings.Repeat("x", size)+`"]}`, header...)(w, r)
					w.(http.Flusher).Flush()
					panic(http.ErrAbortHandler)
				}).read(t, ref, live.Options{})
				if failure := wantFailure(t, err, providers.TransportError); failure.HTTPStatus != 0 {
					t.Errorf("got status %d", failure.HTTPStatus)
				}
			}
		}
	}
}

// hanging sends the start of an answer, if it has one, calls then, and says no more.
func hanging(start string, then func()) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if start != "" {
			answering(200, start)(w, r)
			w.(http.Flusher).Flush()
		}
		then()
		<-r.Context().Done()
	}
}

func TestSilenceIsATimeout(t *testing.T) {
	for _, start := range []string{"", "line\n", strings.Repeat("line\n", 999)} {
		_, err := newMock(t, hanging(start, func() {})).read(t, someLog, live.Options{StallTimeout: 30 * time.Millisecond})
		wantFailure(t, err, providers.Timeout)
	}
}

func TestCancellationIsNotTheProvidersFailure(t *testing.T) {
	for _, start := range []string{"", strings.Repeat("line\n", 999)} {
		ctx, cancel := context.WithCancel(t.Context())
		origin := newMock(t, hanging(start, cancel)).originFor(t, someLog, live.Options{})
		if _, err := readWhole(ctx, origin, providers.Request{Ref: someLog}); !errors.Is(err, context.Canceled) || providers.AsError(err) != nil {
			t.Errorf("got %#v", err)
		}
	}
}

func TestADroppedConnectionIsATransportError(t *testing.T) {
	_, err := newMock(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }).read(t, someLog, withToken)
	wantFailure(t, err, providers.TransportError, "could not be reached")
}

func TestTheMeterSeesDecodedBytesAndCanStopAFetch(t *testing.T) {
	text := strings.Repeat("line\r\n", 50_000)
	origin := newMock(t, func(w http.ResponseWriter, r *http.Request) {
		answering(200, "", "Content-Encoding", "gzip")(w, r)
		packer := gzip.NewWriter(w)
		_, _ = io.WriteString(packer, text)
		packer.Close()
	}).originFor(t, someLog, live.Options{})
	overBudget := errors.New("over budget")
	for budget, want := range map[int]error{len(text): nil, len(text) - 1: overBudget, 1: overBudget} {
		left := int64(budget)
		ctx := providers.WithMeter(t.Context(), func(key providers.Key, chunk int64) error {
			if left -= chunk; left < 0 || key != someLog.Key() {
				return overBudget
			}
			return nil
		})
		if got, err := readWhole(ctx, origin, providers.Request{Ref: someLog}); !errors.Is(err, want) || want == nil && (got.text != text || left != 0) {
			t.Errorf("budget %d: got %v with %d left", budget, err, left)
		}
	}
}
