package live_test

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/helix"
	"github.com/hlx/hlx/providers/helix/helixlive"
	"github.com/hlx/hlx/providers/live"
)

const itemPath = "/api/jobs/j1/workitems/A%20%5Bx%5D%2Fb%2Bc"

func TestHelixRoutesAndShapes(t *testing.T) {
	const version, object = "api-version=2019-06-17", `{"Name":"j1"}`
	for class, c := range map[*providers.Class]struct{ uri, good, bad string }{
		helix.ClassJob:       {"/api/jobs/j1/details?" + version, object, `{"Message":"oops"}`},
		helix.ClassWorkItems: {"/api/jobs/j1/workitems?" + version, "[]", object},
		helix.ClassWorkItem:  {itemPath + "?" + version, object, "[]"},
		helix.ClassFiles:     {itemPath + "/files?" + version, "[" + object + "]", "null"},
		helix.ClassBuildJobs: {
			"/api/jobs?Properties%5BBuildId%5D=42&Source=pr%2Fpublic%2Fdotnet%2Fsdk%2Frefs%2Fpull%2F1%2Fmerge&" + version + "&count=100000", "[]", "",
		},
	} {
		server := newMock(t, answering(200, c.good))
		if got, err := server.read(t, class.Of(someIDs), live.Options{}); err != nil || got.text != c.good || server.requests()[0].RequestURI != c.uri {
			t.Errorf("%s gave %q, %v; want %s", server.requests()[0].RequestURI, got.text, err, c.uri)
		}
		_, err := newMock(t, answering(200, c.bad)).read(t, class.Of(someIDs), live.Options{})
		wantFailure(t, err, providers.InvalidResponse)
	}
}

func TestDotNamesReachNoOtherRoute(t *testing.T) {
	for _, name := range []string{"", ".", ".."} {
		_, err := newMock(t, answering(200, "[]")).read(t, helix.ClassFiles.Of(providers.Resource{JobID: "j1", WorkItem: name}), live.Options{})
		wantFailure(t, err, providers.NotFound)
	}
}

func TestAJobHasAnEpochOnceFinished(t *testing.T) {
	for finished, want := range map[string]string{"null": "", `""`: "", `"2025-07-15T21:44:46+00:00"`: "2025-07-15T21:44:46+00:00"} {
		got, err := newMock(t, answering(200, `{"Name":"j1","Finished":`+finished+`}`)).read(t, helix.ClassJob.Of(someIDs), live.Options{})
		if err != nil || got.Epoch != want || got.Provisional != (want == "") {
			t.Error(got, err)
		}
	}
}

func TestTheConsoleIsFollowedWithoutTheKey(t *testing.T) {
	console := helix.ClassConsole.Of(someIDs)
	blob := newMock(t, answering(200, "Console log\n"))
	api := newMock(t, redirecting(blob.URL+"/console.log?sig=abc"))
	if got, err := api.read(t, console, withToken); err != nil || got.text != "Console log\n" || got.Opaque {
		t.Error(got, err)
	}
	if r := api.requests()[0]; r.URL.EscapedPath() != itemPath+"/console" || r.Header.Get("Authorization") != "token "+mockToken {
		t.Errorf("Helix was sent %s %v", r.URL, r.Header)
	}
	if r := blob.requests()[0]; r.Header.Get("Authorization") != "" || r.URL.RawQuery != "sig=abc" {
		t.Errorf("storage was sent %s %v", r.URL, r.Header)
	}
	_, err := newMock(t, answering(200, mockSignIn)).read(t, console, live.Options{})
	wantFailure(t, err, providers.AccessDenied, "hlx login")
}

// listing serves a work item whose file has the link for that listing, counted from 1, and results if there are any.
func listing(link func(n int32) string, results string) http.HandlerFunc {
	var listings atomic.Int32
	return func(w http.ResponseWriter, r *http.Request) {
		switch path := r.URL.EscapedPath(); {
		case path == itemPath+"/files":
			fmt.Fprintf(w, `[{"Name":"résumé.html","Link":""},{"Name":%q,"Link":%q}]`, someFile.FileName, link(listings.Add(1)))
		case path == itemPath+"/files/dir%2Fr%C3%A9sum%C3%A9.html":
			fmt.Fprint(w, "by route")
		case path == "/api/jobs/j1/results" && results != "":
			fmt.Fprint(w, results)
		default:
			http.NotFound(w, r)
		}
	}
}

// storage serves a web page to the right query, and refuses any other.
func storage(t *testing.T, query string, refusal int) *mock {
	return newMock(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Error("the key reached storage")
		}
		if r.URL.RawQuery == query {
			answering(200, mockSignIn, "Content-Type", "text/html")(w, r)
		} else {
			w.WriteHeader(refusal)
		}
	})
}

func TestAnExpiredLinkIsRefreshedOnce(t *testing.T) {
	for _, refusal := range []int{401, 403, 404, 410} {
		for _, valid := range []int{1, 2, 3} {
			blob := storage(t, fmt.Sprint("sig=", valid), refusal)
			got, err := newMock(t, listing(func(n int32) string { return fmt.Sprint(blob.URL, "/f?sig=", n) }, "")).read(t, someFile, withToken)
			if len(blob.requests()) != min(valid, 2) {
				t.Errorf("asked storage %d times", len(blob.requests()))
			}
			if valid < 3 && (err != nil || got.text != mockSignIn || !got.Opaque) {
				t.Error(got, err)
			}
			if valid == 3 && (providers.AsError(err).HTTPStatus != refusal || strings.Contains(err.Error(), "sig=")) {
				t.Error(err)
			}
		}
	}
	blob := storage(t, "never", 500)
	_, err := newMock(t, listing(func(int32) string { return blob.URL }, "")).read(t, someFile, withToken)
	if wantFailure(t, err, providers.TransportError); len(blob.requests()) != 1 {
		t.Error("a server error was retried")
	}
}

func TestAPrivateFileTakesItsContainersSignature(t *testing.T) {
	blob := storage(t, "sv=1&sig=a%2Bb", 404)
	read := func(container, signature string) error {
		results := fmt.Sprintf(`{"ResultsUri":%q,"ResultsUriRSAS":%q}`, container, signature)
		_, err := newMock(t, listing(func(int32) string { return blob.URL + "/c/f?helixlogtype=result" }, results)).read(t, someFile, withToken)
		return err
	}
	for _, prefix := range []string{"", "?", blob.URL + "/c?"} {
		if err := read(blob.URL+"/c", prefix+"sv=1&sig=a%2Bb"); err != nil {
			t.Error(err)
		}
	}
	wantFailure(t, read("https://other.invalid/c", "?sv=1&sig=a%2Bb"), providers.NotFound)
}

func TestAnUnusableLinkGoesByTheAPI(t *testing.T) {
	for _, link := range []string{"", "%zz", "https://blob.invalid/f"} {
		origin := succeed(helixlive.New(live.Options{BaseURL: "http://127.0.0.1", Transport: inMemory(listing(func(int32) string { return link }, ""))}))
		var metered int64
		ctx := providers.WithMeter(t.Context(), func(key providers.Key, chunk int64) error {
			if key == someFile.Key() {
				metered += chunk
			}
			return nil
		})
		if got, err := readWhole(ctx, origin, providers.Request{Ref: someFile}); err != nil || got.text != "by route" || metered != 8 {
			t.Error(link, got, err, metered)
		}
	}
}

func TestAMissingFileIsNotFound(t *testing.T) {
	for _, handler := range []http.HandlerFunc{answering(200, "[]"), answering(404, "")} {
		_, err := newMock(t, handler).read(t, someFile, live.Options{})
		if got := wantFailure(t, err, providers.NotFound); got.Operation != "download_helix_file" || got.Resource != someFile.Resource {
			t.Errorf("got %+v", got)
		}
	}
}

// linkSource passes a key to an origin, as the cache does.
type linkSource struct {
	origin providers.Origin
	got    fetched
}

func (s *linkSource) Open(ctx context.Context, key providers.Key) (_ providers.Body, err error) {
	s.got, err = readWhole(ctx, s.origin, providers.Request{Ref: succeed(providers.Resolve(s.origin.Classes(), key))})
	return nil, err
}

func TestAGivenLinkHasTheKeyOnlyAtTheBase(t *testing.T) {
	api, blob := newMock(t, answering(200, "bytes")), storage(t, "sig=good", 403)
	source := &linkSource{origin: api.originFor(t, someFile, withToken)}
	open := func(link string) error {
		_, err := helix.OpenLink(t.Context(), source, succeed(url.Parse(link)))
		return err
	}
	if err := open(api.URL + "/f"); err != nil || !source.got.Opaque || api.requests()[0].Header.Get("Authorization") == "" {
		t.Error(source.got, err)
	}
	if err := open(blob.URL + "/f?sig=good"); err != nil || source.got.text != mockSignIn {
		t.Error(source.got, err)
	}
	wantFailure(t, open(blob.URL+"/f?sig=old"), providers.AccessDenied, "expired")
}

func TestProbeFailsOnlyOnARejectionOrNoAnswer(t *testing.T) {
	probe := func(handler http.HandlerFunc) error {
		return newMock(t, handler).originFor(t, someFile, withToken).(*helixlive.Origin).Probe(t.Context())
	}
	for _, status := range []int{200, 403, 404, 500} {
		if err := probe(answering(status, "")); err != nil {
			t.Error(err)
		}
	}
	wantFailure(t, probe(answering(401, "")), providers.AccessDenied, "00000000-0000")
	wantFailure(t, probe(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }), providers.TransportError)
}
