package live_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/hlx/hlx/internal/storage/cache"
	"github.com/hlx/hlx/internal/testkit/simci"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/all"
	"github.com/hlx/hlx/providers/github"
	"github.com/hlx/hlx/providers/github/githublive"
)

var someRun = github.RunRef{Repo: github.Repo{Owner: "acme", Name: "web"}, ID: 7}

// cachedGitHub returns a cache whose clock is ahead by *skew.
func cachedGitHub(t *testing.T, baseURL string, skew *time.Duration) providers.Source {
	t.Helper()
	options := withToken
	options.BaseURL = baseURL
	store := succeed(cache.New(cache.Options{
		Providers: all.At(all.Sites{}),
		Base:      t.TempDir(), MaxBytes: 1 << 30, Now: func() time.Time { return time.Now().Add(*skew) },
		Origins: map[string]providers.Origin{github.Provider: succeed(githublive.New(options))},
	}))
	t.Cleanup(func() { store.Close() })
	return store
}

func TestGitHubFailures(t *testing.T) {
	t.Parallel()
	const now = "Thu, 01 Jan 2026 00:00:00 GMT"
	spent := []string{"X-RateLimit-Remaining", "0", "X-RateLimit-Reset", "1767226200", "Date", now}
	for name, c := range map[string]struct {
		answer  http.HandlerFunc
		kind    providers.Kind
		seconds float64
	}{
		"primary 403":   {answering(403, `{"message":"API rate limit exceeded"}`, spent...), providers.RateLimited, 600},
		"primary 429":   {answering(429, `{}`, spent...), providers.RateLimited, 600},
		"secondary":     {answering(403, `{"message":"You have exceeded a secondary rate limit"}`), providers.RateLimited, 60},
		"with a pause":  {answering(403, `{"message":"secondary rate limit"}`, "Retry-After", "7"), providers.RateLimited, 7},
		"denial":        {answering(403, `{"message":"Resource not accessible"}`, "X-RateLimit-Remaining", "12"), providers.AccessDenied, 0},
		"expired":       {answering(410, `{"message":"Gone"}`), providers.NotFound, 0},
		"outdated link": {redirecting(newMock(t, answering(403, "")).URL + "/blob?sig=abc"), providers.TransportError, 0},
		"web page":      {answering(200, mockSignIn), providers.AccessDenied, 0},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := cachedGitHub(t, newMock(t, c.answer).URL, new(time.Duration)).Open(t.Context(), someRun.Repo.ArtifactRef(1).Key())
			if failure := wantFailure(t, err, c.kind); c.seconds-failure.RetryAfterSeconds > 1 || failure.RetryAfterSeconds > c.seconds {
				t.Errorf("retry after %v s, want %v", failure.RetryAfterSeconds, c.seconds)
			}
		})
	}
}

func TestGitHubKeepsTheTokenFromStorageOnItsOwnHost(t *testing.T) {
	t.Parallel()
	server := newMock(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case strings.HasSuffix(r.URL.Path, "/zip"):
			http.Redirect(w, r, "/storage/1?sig=abc", http.StatusSeeOther)
		case strings.HasPrefix(r.URL.Path, "/api/v3/repos/"):
			fmt.Fprint(w, `{"id":1}`)
		default:
			fmt.Fprint(w, "<html>an upload</html>")
		}
	})
	succeed(cachedGitHub(t, server.URL+"/api/v3", new(time.Duration)).Open(t.Context(), someRun.Repo.ArtifactRef(1).Key())).Close()
	if sent := server.requests()[1:]; sent[0].Header.Get("Authorization") != "Bearer "+mockToken || sent[1].Header.Get("Authorization") != "" {
		t.Errorf("sent %v, then %v", sent[0].Header, sent[1].Header)
	}
}

func TestGitHubRevalidatesEveryPage(t *testing.T) {
	t.Parallel()
	var skew time.Duration
	server := newMock(t, func(w http.ResponseWriter, r *http.Request) {
		tag := `W/"` + r.URL.Path + `"`
		switch w.Header().Set("ETag", tag); {
		case r.Header.Get("If-None-Match") == tag:
			w.WriteHeader(http.StatusNotModified)
		case strings.HasSuffix(r.URL.Path, "/jobs"):
			w.Header().Set("Link", fmt.Sprintf(`<http://%s/repositories/5/last>; rel="last", <http://%[1]s/repositories/5/more>; rel="next"`, r.Host))
			fmt.Fprint(w, `{"total_count":2,"jobs":[{"id":1}]}`)
		case strings.HasSuffix(r.URL.Path, "/more"):
			fmt.Fprint(w, `{"total_count":2,"jobs":[{"id":1},{"id":2}]}`)
		default:
			fmt.Fprint(w, `{"id":7,"status":"completed"}`)
		}
	})
	reader := github.Reader{Source: cachedGitHub(t, server.URL, &skew), RunRef: someRun}
	for _, skew = range []time.Duration{0, 24 * time.Hour} {
		if jobs, err := providers.All(reader.Jobs(t.Context())); len(jobs) != 2 || err != nil {
			t.Fatalf("after %s: %v, %v", skew, jobs, err)
		}
	}
	for i, request := range server.requests() {
		if conditional := request.Header.Get("If-None-Match") != ""; conditional != (i >= 3) {
			t.Errorf("request %d for %s: conditional is %t", i, request.URL, conditional)
		}
	}
}

func TestGitHubRefusesBrokenLists(t *testing.T) {
	t.Parallel()
	const page = `{"total_count":2,"jobs":[{"id":1}]}`
	elsewhere := newMock(t, answering(200, page))
	for phrase, answer := range map[string]http.HandlerFunc{
		"counts 2 entries and listed 1": answering(200, page),
		"an earlier page again":         answering(200, page, "Link", `</repositories/5/jobs?page=2>; rel="next"`),
		"on another server":             answering(200, page, "Link", "<"+elsewhere.URL+`/repos/a/b>; rel="next"`),
		"no jobs array":                 answering(200, `{"total_count":0}`),
	} {
		_, err := providers.All(github.Reader{Source: cachedGitHub(t, newMock(t, answer).URL, new(time.Duration)), RunRef: someRun}.Jobs(t.Context()))
		wantFailure(t, err, providers.InvalidResponse, phrase)
	}
	if len(elsewhere.requests()) > 0 {
		t.Error("a link to another server was followed")
	}
}

func TestGitHubListsRunsPastTheCap(t *testing.T) {
	t.Parallel()
	start := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	for name, c := range map[string]struct {
		runs, perSecond int
		refuse          bool
		query           github.Query
	}{
		"no window":  {2500, 1, false, github.Query{Branch: "main"}},
		"in bursts":  {2500, 400, true, github.Query{Last: "30d"}.Effective(start.Add(time.Hour))},
		"one second": {1001, 2000, false, github.Query{Branch: "main"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			sim := succeed(simci.Start(simci.Options{RefusePastCap: c.refuse}))
			t.Cleanup(sim.Close)
			for i := range c.runs {
				sim.AddRun(&simci.Run{Repo: "acme/web", ID: int64(i + 1), Branch: "main", CreatedAt: start.Add(time.Duration(i/c.perSecond) * time.Second)})
			}
			c.query.Repo = someRun.Repo
			var stats github.ScanStats
			runs, err := providers.All(github.Site{}.ScanRuns(t.Context(), cachedGitHub(t, sim.GitHubURL, new(time.Duration)), c.query, &stats))
			if c.perSecond > 1000 {
				wantFailure(t, err, providers.InvalidResponse, "in the second")
				return
			}
			if err != nil || len(runs) != c.runs || stats.Pages > 45 {
				t.Fatalf("%d runs in %d pages, %v", len(runs), stats.Pages, err)
			}
			for i, run := range runs {
				if run.ID != int64(c.runs-i) {
					t.Fatalf("run %d is in place %d", run.ID, i)
				}
			}
		})
	}
}

func TestGitHubChecksAnArtifactAgainstItsDigest(t *testing.T) {
	t.Parallel()
	// The scrubber changes this text, so only a check of the bytes as they were sent can pass.
	const upload = "<r>https://store.example.com/a?sv=1&sig=c2VjcmV0c2VjcmV0</r>"
	sum := sha256.Sum256([]byte(upload))
	record := func(digest string) http.HandlerFunc { return answering(200, `{"id":1,"digest":`+digest+`}`) }
	right := record(fmt.Sprintf(`"sha256:%x"`, sum))
	for name, c := range map[string]struct {
		record http.HandlerFunc
		sent   string
		want   providers.Kind
	}{
		"intact":            {right, upload, ""},
		"in capitals":       {record(fmt.Sprintf(`"SHA256:%X"`, sum)), upload, ""},
		"cut short":         {right, upload[:20], providers.InvalidResponse},
		"altered":           {right, strings.Replace(upload, "<r>", "<s>", 1), providers.InvalidResponse},
		"no digest":         {record("null"), upload, ""},
		"another algorithm": {record(`"sha512:00"`), upload, ""},
		"no record":         {answering(404, "{}"), upload, ""},
		"record is down":    {answering(503, "{}"), upload, providers.TransportError},
	} {
		t.Run(name, func(t *testing.T) {
			server := newMock(t, func(w http.ResponseWriter, r *http.Request) {
				if strings.HasSuffix(r.URL.Path, "/zip") {
					fmt.Fprint(w, c.sent)
				} else {
					c.record(w, r)
				}
			})
			body, err := cachedGitHub(t, server.URL, new(time.Duration)).Open(t.Context(), someRun.Repo.ArtifactRef(1).Key())
			if c.want == "" {
				succeed(body, err).Close()
			} else if failure := wantFailure(t, err, c.want); failure.Operation != "download_bytes" || failure.Resource.ArtifactID != 1 {
				t.Errorf("got %+v", failure)
			}
		})
	}
}
