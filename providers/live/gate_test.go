package live_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/azdo/azdolive"
	"github.com/hlx/hlx/providers/live"
)

// These tests run on synctest's clock, so their waits take no time and are exact.

func throttled(status int, header ...string) func(context.Context) error {
	origin := succeed(azdolive.New(live.Options{BaseURL: "http://127.0.0.1", Transport: inMemory(answering(status, "text", header...))}))
	return func(ctx context.Context) error {
		_, err := readWhole(ctx, origin, providers.Request{Ref: someLog})
		return err
	}
}

func TestRetryAfterOnASuccessKeepsTheBodyAndDelaysTheNextRequest(t *testing.T) {
	for _, c := range []struct {
		header []string
		want   time.Duration
	}{
		{[]string{"Retry-After", "30"}, 30 * time.Second},
		{[]string{"Retry-After", "0.5"}, time.Second / 2},
		{[]string{"Retry-After", "Sat, 01 Jan 2000 00:00:20 GMT"}, 20 * time.Second},
		{[]string{"Retry-After", "Tue, 01 Jan 2030 00:00:07 GMT", "Date", "Tue, 01 Jan 2030 00:00:00 GMT"}, 7 * time.Second},
		{[]string{"Retry-After", "-4"}, 0},
		{[]string{"Retry-After", "NaN"}, 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			fetch, start := throttled(200, c.header...), time.Now()
			if err := errors.Join(fetch(t.Context()), fetch(t.Context())); err != nil || time.Since(start) != c.want {
				t.Errorf("%v: got %v after %s", c.header, err, time.Since(start))
			}
		})
	}
}

func TestALongWaitIsReportedInsteadOfWaitedFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fetch := throttled(429, "Retry-After", "300")
		for _, want := range []struct {
			status  int
			seconds float64
		}{{429, 300}, {0, 200}, {0, 100}, {429, 300}} {
			if got := wantFailure(t, fetch(t.Context()), providers.RateLimited); got.HTTPStatus != want.status || got.RetryAfterSeconds != want.seconds {
				t.Errorf("got %+v, want %v", got, want)
			}
			time.Sleep(100 * time.Second)
		}
	})
}

func TestAWaitRespectsTheContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fetch := throttled(200, "Retry-After", "30")
		_ = fetch(t.Context())
		short, stop := context.WithTimeout(t.Context(), 10*time.Second)
		defer stop()
		wantFailure(t, fetch(short), providers.RateLimited, "30 s")
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Second, cancel)
		if err := fetch(ctx); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	})
}

func TestOneHostsPauseSparesAnother(t *testing.T) {
	blob := newMock(t, answering(200, "text", "Retry-After", "600"))
	origin := newMock(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Accept") == "text/plain" {
			redirecting(blob.URL)(w, r)
		} else {
			answering(200, `{"id":42}`)(w, r)
		}
	}).originFor(t, someLog, live.Options{})
	succeed(readWhole(t.Context(), origin, providers.Request{Ref: someLog}))
	succeed(readWhole(t.Context(), origin, providers.Request{Ref: someBuild}))
	_, err := readWhole(t.Context(), origin, providers.Request{Ref: someLog})
	wantFailure(t, err, providers.RateLimited)
}

// trickle holds a request for 30 s, then sends a kilobyte a minute for an hour.
type trickle struct {
	ctx  context.Context
	sent int
}

func (trickle) RoundTrip(r *http.Request) (*http.Response, error) {
	time.Sleep(30 * time.Second)
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(&trickle{ctx: r.Context()})}, r.Context().Err()
}

func (s *trickle) Read(p []byte) (int, error) {
	if s.sent++; s.sent > 60 {
		return 0, io.EOF
	}
	time.Sleep(time.Minute)
	return min(len(p), 1000), s.ctx.Err()
}

func TestASlowServerAndASlowReaderAreNotStalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		origin := succeed(azdolive.New(live.Options{BaseURL: "http://127.0.0.1", Transport: trickle{}}))
		response := succeed(origin.Fetch(t.Context(), providers.Request{Ref: someLog}))
		defer response.Body.Close()
		time.Sleep(time.Hour)
		if n, err := io.Copy(io.Discard, response.Body); n != 60_000 || err != nil {
			t.Error(n, err)
		}
	})
}
