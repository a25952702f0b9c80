package e2e

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/opencontainers/go-digest"

	"github.com/hlx/hlx/internal/testkit/hlxtest"
	"github.com/hlx/hlx/internal/testkit/simci"
	"github.com/hlx/hlx/snapshot"
)

func registryBuild(id int64) *simci.Build {
	return simci.Generate(simci.Spec{Seed: uint64(id), ID: id, QueueTime: time.Now().Add(-3 * time.Hour), Jobs: 2, LogLines: 10, TestResults: 10, WorkItems: 2})
}

func registrySnapshot(t *testing.T) (hlxtest.Machine, string) {
	build := registryBuild(1)
	_, m := hlxtest.Simulate(t, simci.Options{}, build)
	return m, m.Snapshot(build)
}

// registryProxy stands in front of a registry and alters its answers.
func registryProxy(t *testing.T, host string, alter func(*http.Response) error) string {
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: host})
	proxy.ModifyResponse = alter
	server := httptest.NewServer(proxy)
	t.Cleanup(server.Close)
	return strings.TrimPrefix(server.URL, "http://")
}

func registryLeftNothing(m hlxtest.Machine) {
	m.T.Helper()
	if entries, _ := os.ReadDir(m.Dir); len(entries) > 0 {
		m.T.Errorf("a refused pull left %v", entries)
	}
}

func TestRegistryRoundTrip(t *testing.T) {
	t.Parallel()
	repository := hlxtest.Registry(t) + "/team/evidence"
	m, path := registrySnapshot(t)
	id := m.Run("snapshot", "info", path, "--json").Exits(0).JSON().Text("id")
	pushed := m.Run("snapshot", "push", path, repository+":v1", "--json").Exits(0).JSON().Has(hlxtest.Want{"id": id, "reference": repository + ":v1"})

	other := hlxtest.NewMachine(t)
	other.Run("snapshot", "pull", repository+":v1", "a", "--id", strings.Repeat("0", 64)).Exits(1).Says(id, "--id")
	other.Run("snapshot", "pull", repository+":v1", "a", "--id", "").Exits(1).Says("64 hex digits")
	other.Run("snapshot", "pull", repository+":v1", "a", "--max-bytes", "100").Exits(1).Says("--max-bytes")
	other.Run("snapshot", "pull", repository, "a", "--json").Exits(1).JSON().Has(hlxtest.Want{"error.kind": "not_found"})
	other.Run("snapshot", "pull", "team/evidence", "a").Exits(1).Says("with its host")
	registryLeftNothing(other)

	other.Run("snapshot", "pull", repository+":v1", "a", "--id", id).Exits(0).Says(id)
	other.Run("snapshot", "pull", repository+":v1", "a").Exits(1).Says("already exists")
	other.Run("snapshot", "pull", pushed.Text("pinned"), "b.zip").Exits(0)
	for _, copied := range []string{"a", "b.zip"} {
		other.Run("snapshot", "validate", copied).Exits(0).Says(id)
		other.Run("snapshot", "push", copied, repository, "--json").Exits(0).JSON().Has(hlxtest.Want{"digest": pushed.Text("digest")})
	}

	pack := other.Path("a", snapshot.PackName)
	data, _ := os.ReadFile(pack)
	data[len(data)/2] ^= 1
	if err := os.WriteFile(pack, data, 0o666); err != nil {
		t.Fatal(err)
	}
	other.Run("snapshot", "push", "a", repository+":damaged").Exits(1).Says("nothing was pushed")
	other.Run("snapshot", "pull", repository+":damaged", "c").Exits(1).Says("not found")
}

func TestRegistryLogin(t *testing.T) {
	t.Parallel()
	host := hlxtest.RegistryWithLogin(t, "ci", "right-password")
	reference := host + "/evidence:v1"
	m, path := registrySnapshot(t)
	m.Run("snapshot", "push", path, reference).Exits(1).Says("docker login " + host)
	m.LoggedIn(host, "ci", "wrong").Run("snapshot", "push", path, reference, "--json").Exits(1).JSON().Has(hlxtest.Want{"error.kind": "access_denied"})
	m.LoggedIn(host, "ci", "right-password").Run("snapshot", "push", path, reference).Exits(0)
	m.Run("snapshot", "pull", reference, "copy").Exits(1).Says("docker login")
	m.LoggedIn(host, "ci", "right-password").Run("snapshot", "pull", reference, "copy").Exits(0)
	m.Run("snapshot", "pull", "https://"+reference, "other").Exits(1).Says("no TLS")
}

func TestRegistryThatAltersItsAnswers(t *testing.T) {
	t.Parallel()
	host := hlxtest.Registry(t)
	m, path := registrySnapshot(t)
	m.Run("snapshot", "push", path, host+"/evidence").Exits(0)
	for name, c := range map[string]struct{ route, from, to, says string }{
		"a flipped byte":   {"/blobs/", "hlxpack", "hlxpock", "mismatch"},
		"another id":       {"/manifests/", `id":"\w`, `id":"x`, "not those in the snapshot's manifest"},
		"a huge layer":     {"/manifests/", `"size":(\d\d+)`, `"size":${1}000000000`, "must be 1 to"},
		"another artifact": {"/manifests/", `snapshot\.pack`, "other", "not a snapshot"},
		"paths as titles":  {"/manifests/", `title":"`, `title":"../../`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			proxy := registryProxy(t, host, func(r *http.Response) error {
				body, err := io.ReadAll(r.Body)
				if strings.Contains(r.Request.URL.Path, c.route) {
					body = regexp.MustCompile(c.from).ReplaceAll(body, []byte(c.to))
				}
				if strings.Contains(r.Request.URL.Path, "/manifests/") {
					r.Header.Set("Docker-Content-Digest", digest.FromBytes(body).String())
				}
				r.Header.Set("Content-Length", strconv.Itoa(len(body)))
				r.Body = io.NopCloser(bytes.NewReader(body))
				return err
			})
			m := hlxtest.NewMachine(t)
			result := m.Run("snapshot", "pull", proxy+"/evidence", "copy")
			if c.says != "" {
				result.Exits(1).Says(c.says)
			} else if result.Exits(0); os.RemoveAll(m.Path("copy")) != nil {
				t.Fatal("the copy cannot be removed")
			}
			registryLeftNothing(m)
		})
	}
}

func TestRegistryIsPublishedToByTheDaemon(t *testing.T) {
	t.Parallel()
	var refusing atomic.Bool
	var requests atomic.Int64
	repository := registryProxy(t, hlxtest.Registry(t), func(r *http.Response) error {
		if requests.Add(1); refusing.Load() {
			r.StatusCode = http.StatusForbidden
		}
		return nil
	}) + "/nightly"
	sim, m := hlxtest.Simulate(t, simci.Options{}, registryBuild(1))
	configure := func(publish string) {
		config := fmt.Sprintf(`jobs: [{name: n, schedule: "@daily", export: n, query: {last: 24h}, policy: {allowLarge: true}, publish: %q}]`, publish)
		if err := os.WriteFile(m.Path("hlx.yaml"), []byte(config), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	configure(repository + ":tag")
	m.Run("daemon", "--check").Exits(1).Says("publish", "only the repository")
	configure(repository)

	refusing.Store(true)
	var versions []string
	for id := range int64(2) {
		sim.Add(registryBuild(2 + id))
		m.Run("daemon", "--once").Exits(1).Says("will be pushed at the next run")
		m.Run("snapshot", "validate", "n").Exits(0)
		name, _ := snapshot.Latest(m.Path("n"))
		versions = append(versions, name)
	}
	refusing.Store(false)
	m.Run("daemon", "--once").Exits(0).Says("changed=false", "version published")
	for tag, version := range map[string]string{versions[0]: versions[0], versions[1]: versions[1], "latest": versions[1]} {
		m.Run("snapshot", "pull", repository+":"+tag, tag).Exits(0).Says("Id: " + version[len(version)-12:])
	}
	before := requests.Load()
	if m.Run("daemon", "--once").Exits(0); requests.Load() != before {
		t.Error("a version that was published was pushed again")
	}
}

func TestRegistryIsSentOnlyAVersionsNewPack(t *testing.T) {
	t.Parallel()
	var uploaded atomic.Int64
	host := registryProxy(t, hlxtest.Registry(t), func(response *http.Response) error {
		if response.Request.Method == http.MethodPut && strings.Contains(response.Request.URL.Path, "/blobs/") {
			uploaded.Add(response.Request.ContentLength)
		}
		return nil
	})
	large := simci.Generate(simci.Spec{ID: 1, QueueTime: time.Now().Add(-3 * time.Hour), Jobs: 2, LogLines: 30_000})
	sim, m := hlxtest.Simulate(t, simci.Options{}, large)
	triageWrite(t, m.Path("hlx.yaml"), `jobs: [{name: day, schedule: "@daily", export: day, query: {last: 24h}}]`)
	push := func() int64 {
		m.Run("daemon", "--once").Exits(0)
		m.Run("snapshot", "push", "day", host+"/evidence").Exits(0)
		return uploaded.Swap(0)
	}
	first := push()
	sim.Add(registryBuild(2))
	if second := push(); second > first/2 {
		t.Errorf("the first version sent %d bytes, and the second %d", first, second)
	}
	id := m.Run("snapshot", "info", "day", "--json").Exits(0).JSON().Has(hlxtest.Want{"formatVersion": 2}).Text("id")
	for _, copied := range []string{"copy", "copy.zip"} {
		m.Run("snapshot", "pull", host+"/evidence", copied, "--id", id).Exits(0)
		hlxtest.Replaying(t, m.Path(copied)).Run("triage", "1").Exits(0).Says("CS0103")
	}
}
