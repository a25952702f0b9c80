package live_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/hlx/hlx/internal/testkit/simci"
	"github.com/hlx/hlx/internal/testkit/testenv"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/azdo"
	"github.com/hlx/hlx/providers/azdo/azdolive"
	"github.com/hlx/hlx/providers/live"
)

const pipelineLink = "https://artprod.artifacts.visualstudio.com/a/content?format=zip&sig=x%2By"

// byteService answers in memory for the hosted service: one artifact, one attachment, and file for their bytes.
type byteService struct {
	kind, link, attachment string
	file                   http.HandlerFunc
	asked                  []*http.Request
}

func (s *byteService) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch {
	case strings.HasSuffix(r.URL.Path, "/artifacts"):
		fmt.Fprintf(w, `{"value":[{"id":3,"name":"Logs"},{"id":5,"name":"Logs","resource":{"type":%q,"data":"#/77/Logs","downloadUrl":%q}}]}`, s.kind, s.link)
	case strings.HasSuffix(r.URL.Path, "/attachments"):
		fmt.Fprintf(w, `{"value":[{"id":6,"fileName":%q}]}`, s.attachment)
	default:
		s.asked = append(s.asked, r)
		s.file(w, r)
	}
}

func (s *byteService) cache() testenv.MemoryCache {
	options := withToken
	options.Transport = inMemory(s.ServeHTTP)
	return testenv.MemoryCache{Origin: succeed(azdolive.New(options)), Held: testenv.Source{}}
}

func bytesRef(class *providers.Class, memberPath string) providers.Ref {
	ids := someIDs
	ids.ArtifactID, ids.AttachmentID, ids.SubResultID, ids.MemberPath = 5, 6, 2, memberPath
	return class.Of(ids)
}

func readBytes(t *testing.T, cache testenv.MemoryCache, class *providers.Class, memberPath string) (string, error) {
	body, err := cache.Open(t.Context(), bytesRef(class, memberPath).Key())
	if err != nil {
		return "", err
	}
	return string(succeed(io.ReadAll(providers.NewReader(body)))), nil
}

func smallZip() string {
	return simci.Zip(simci.Member{Path: "Logs/a.txt", Content: simci.Text("text")}).String()
}

func TestByteRequests(t *testing.T) {
	for _, c := range []struct {
		class      *providers.Class
		kind, want string
	}{
		{azdo.ClassArtifact, "PipelineArtifact", pipelineLink},
		{azdo.ClassArtifactMember, "PipelineArtifact", "https://artprod.artifacts.visualstudio.com/a/content?sig=x%2By&format=file&subPath=%2Fd%2Fa%20b%2B%26.txt"},
		{azdo.ClassArtifactMember, "Container", "https://dev.azure.com/acme/_apis/resources/Containers/77?api-version=4.1-preview.4&isShallow=true&itemPath=Logs%2Fd%2Fa%20b%2B%26.txt"},
		{azdo.ClassAttachment, "", "https://dev.azure.com/acme/my%20web/_apis/test/runs/7/results/100001/attachments/6?api-version=7.0&testSubResultId=2"},
	} {
		sent := "text"
		if c.class == azdo.ClassArtifact {
			sent = smallZip()
		}
		service := &byteService{kind: c.kind, link: pipelineLink, file: answering(200, sent)}
		cache := service.cache()
		got, err := readWhole(t.Context(), cache.Origin, providers.Request{Ref: bytesRef(c.class, "d/a b+&.txt"), Related: cache})
		if err != nil || !got.Opaque || got.text != sent || service.asked[0].URL.String() != c.want || service.asked[0].Header.Get("Authorization") == "" {
			t.Errorf("%s: %v after %v", c.want, err, service.asked)
		}
	}
}

func TestDownloadLinksAreCheckedAgainstTheHosts(t *testing.T) {
	for link, allowed := range map[string]bool{
		"https://x.blob.core.windows.net/a": true, "https://other.visualstudio.com/a": true, "https://x.vsblob.vsassets.io/a": true,
		"https://example.invalid/a?sig=1": false, "http://x.blob.core.windows.net/a": false, "https://dev.azure.com/other/a": false, "": false,
	} {
		service := &byteService{kind: "PipelineArtifact", link: link, file: answering(200, smallZip())}
		_, err := readBytes(t, service.cache(), azdo.ClassArtifact, "")
		if !allowed {
			wantFailure(t, err, providers.InvalidResponse)
		}
		if allowed != (len(service.asked) == 1) || allowed && (err != nil || service.asked[0].Header.Get("Authorization") != "") {
			t.Errorf("%s: %v after %v", link, err, service.asked)
		}
	}
}

func TestWrongBytesAreNotEvidence(t *testing.T) {
	page := answering(200, "<html><title>Results</title></html>", "Content-Type", "text/html")
	signIn := answering(200, "<html><title>\n Azure DevOps Services | Sign In\n</title></html>", "Content-Type", "text/html")
	for i, c := range []struct {
		class *providers.Class
		name  string
		file  http.HandlerFunc
		want  providers.Kind
	}{
		{azdo.ClassArtifact, "", page, providers.AccessDenied},
		{azdo.ClassArtifactCatalog, "", answering(203, mockSignIn), providers.AccessDenied},
		{azdo.ClassArtifact, "", answering(200, `{"message":"oops"}`), providers.InvalidResponse},
		{azdo.ClassArtifact, "", answering(200, smallZip()[:60]), providers.InvalidResponse},
		{azdo.ClassArtifact, "", answering(200, ""), providers.InvalidResponse},
		{azdo.ClassArtifactMember, "a.log", page, providers.AccessDenied},
		{azdo.ClassArtifactMember, "a.html", signIn, providers.AccessDenied},
		{azdo.ClassArtifactMember, "a.HTML", page, ""},
		{azdo.ClassArtifactMember, "a.tmpl", answering(200, "<html>{{.}}</html>"), ""},
		{azdo.ClassArtifactMember, "empty", answering(200, ""), ""},
		{azdo.ClassArtifactMember, "../a", page, providers.NotFound},
		{azdo.ClassArtifactMember, "dir", answering(200, `{"count":1,"value":[{"containerId":77}]}`, "Content-Type", "application/json"), providers.NotFound},
		{azdo.ClassAttachment, "a.dmp", answering(200, mockSignIn), providers.AccessDenied},
		{azdo.ClassAttachment, "a.html", page, ""},
		{azdo.ClassAttachmentMember, "a.txt", answering(200, "not a zip"), providers.InvalidResponse},
	} {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			service := &byteService{kind: "Container", link: pipelineLink, attachment: c.name, file: c.file}
			_, err := readBytes(t, service.cache(), c.class, c.name)
			if c.want == "" {
				succeed(0, err)
			} else if failure := wantFailure(t, err, c.want); failure.Operation != c.class.Operation {
				t.Errorf("operation = %s", failure.Operation)
			}
		})
	}
}

func TestAHeldArchiveServesItsMembers(t *testing.T) {
	service := &byteService{kind: "PipelineArtifact", link: pipelineLink, file: answering(200, smallZip())}
	cache := service.cache()
	unread := succeed(cache.Origin.Fetch(t.Context(), providers.Request{Ref: bytesRef(azdo.ClassArtifactCatalog, ""), Related: cache}))
	succeed(0, unread.Body.Close())
	catalogue := succeed(readBytes(t, cache, azdo.ClassArtifactCatalog, ""))
	member := succeed(readBytes(t, cache, azdo.ClassArtifactMember, "a.txt"))
	_, err := readBytes(t, cache, azdo.ClassArtifactMember, "b.txt")
	wantFailure(t, err, providers.NotFound)
	if !strings.Contains(catalogue, "\n"+`{"memberPath":"a.txt","bytes":4,`) || member != "text" || len(service.asked) != 1 {
		t.Errorf("%q and %q after %v", catalogue, member, service.asked)
	}
}

func TestARecordedContainerIsAskedOfTheLoopbackServer(t *testing.T) {
	service := &byteService{kind: "Container", link: "https://dev.azure.com/acme/web/_apis/build/builds/42/artifacts?artifactName=Logs&$format=zip"}
	got, err := newMock(t, func(w http.ResponseWriter, r *http.Request) {
		if query := r.URL.Query(); query.Get("$format") == "zip" && query.Get("artifactName") == "Logs" {
			answering(200, smallZip())(w, r)
			return
		}
		service.ServeHTTP(w, r)
	}).read(t, bytesRef(azdo.ClassArtifact, ""), live.Options{})
	if err != nil || got.text != smallZip() {
		t.Errorf("got %d bytes, %v", len(got.text), err)
	}
}

func zipOf(files ...string) string {
	var members []simci.Member
	for i := 0; i < len(files); i += 2 {
		members = append(members, simci.Member{Path: files[i], Content: simci.Text(files[i+1])})
	}
	return simci.Zip(members...).String()
}

func TestAWholeZipIsNotTakenForItsMember(t *testing.T) {
	inner := zipOf("lib/a.dll", "code")
	for name, c := range map[string]struct{ sent, member, want string }{
		"a text file":           {zipOf("Logs/a.txt", "text", "Logs/p.nupkg", inner), "a.txt", "text"},
		"a zip within the zip":  {zipOf("logs/a.txt", "text", "logs/p.nupkg", inner), "p.nupkg", inner},
		"no top folder":         {zipOf("b.txt", "other", "a.txt", "text"), "a.txt", "text"},
		"a zip of just the zip": {zipOf("p.nupkg", inner), "p.nupkg", inner},
		"no such member":        {smallZip(), "b.txt", ""},
		"an empty artifact":     {zipOf(), "p.zip", ""},
	} {
		t.Run(name, func(t *testing.T) {
			service := &byteService{kind: "PipelineArtifact", link: pipelineLink, file: answering(200, c.sent)}
			got, err := readBytes(t, service.cache(), azdo.ClassArtifactMember, c.member)
			if c.want == "" {
				wantFailure(t, err, providers.NotFound)
			} else if err != nil || got != c.want {
				t.Errorf("got %q, %v", got, err)
			}
		})
	}
}

func TestAMemberThatIsAZipCostsOneRequest(t *testing.T) {
	inner := zipOf("lib/a.dll", "code")
	service := &byteService{kind: "PipelineArtifact", link: pipelineLink, file: answering(200, inner)}
	if got, err := readBytes(t, service.cache(), azdo.ClassArtifactMember, "out/p.NUPKG"); err != nil || got != inner || len(service.asked) != 1 {
		t.Errorf("got %q, %v after %v", got, err, service.asked)
	}
}
