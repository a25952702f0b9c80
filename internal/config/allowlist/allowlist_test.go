package allowlist

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/hlx/hlx/internal/config/settings"
	"github.com/hlx/hlx/internal/testkit/simci"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/all"
	"github.com/hlx/hlx/providers/azdo/azdolive"
	"github.com/hlx/hlx/providers/live"
)

const reposKey, projectsKey = "allowedRepos", "allowedProjects"

var (
	known  = all.At(all.Sites{})
	schema = Schema(known.Allowlists())
)

func write(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func load(t *testing.T, text string) (map[string][]string, error) {
	t.Helper()
	lists, err := schema.Load(settings.Settings{ConfigFile: write(t, t.TempDir(), "my.yaml", text)})
	names := map[string][]string{}
	for _, list := range lists {
		names[list.Key] = list.Names
	}
	return names, err
}

func TestSpellingsOfOneConfig(t *testing.T) {
	const plain = "allowedRepos:\n  - acme/web\nallowedProjects:\n  - acme/my shop\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(plain, "\n", "\r\n"))
	if err != nil {
		t.Fatal(err)
	}
	want := map[string][]string{reposKey: {"acme/web"}, projectsKey: {"acme/my shop"}}
	for _, text := range []string{
		plain, "\ufeff" + plain, utf16, strings.ToUpper(plain), strings.ReplaceAll(plain, " ", "\u00a0"),
		"{\n\t\"allowedRepos\": [\" acme / web \"],\n\t\"allowedProjects\":[\"acme/My%20Shop\"]\n}",
		"allowed_repos: acme/web\nallowed-projects : acme/my shop   # the shop",
		plain + "listen: 9464\njobs:\n  - name: nightly\n",
	} {
		if got, err := load(t, text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q gives %v, %v", text, got, err)
		}
	}
}

func TestAKeyWithNoEntriesIsStillSet(t *testing.T) {
	for _, text := range []string{"allowedRepos: []", "allowedRepos:\n#  - acme/web\n", `{"allowedRepos": null}`} {
		if got, err := load(t, text); err != nil || !reflect.DeepEqual(got, map[string][]string{reposKey: nil}) {
			t.Errorf("%q gives %v, %v", text, got, err)
		}
	}
}

func TestInvalidConfigs(t *testing.T) {
	for text, want := range map[string]string{
		"":                                      "it is empty",
		"# mine\nalowedRepos: []":               `line 2: unknown key "alowedRepos". Did you mean: allowedRepos?`,
		"allowedRepos: []\nAllowedRepos: []":    "line 2: allowedRepos is given twice",
		"allowedRepos:[acme/web]":               "line 1: keys with values",
		"allowedRepos:\n- acme/web\n- web":      "line 3: allowedRepos: \"web\" is not a repository",
		"allowedRepos: [https://github.com/a]":  "exactly owner/name",
		"allowedRepos:\n  acme: web":            "line 2: allowedRepos: give a list",
		"allowedProjects: [acme/*]":             "wildcard",
		"allowedProjects: a/b, c/d":             "exactly org/project",
		"jobs:\n- name: a\n  allowedRepos: []":  "line 3: allowedRepos belongs at the top level",
		"allowedRepos: [\n\n  acme/web":         "line ",
		"listen: 1\n---\nallowedRepos: []":      "second document",
		"<<: {allowedRepos: []}":                "unknown key",
		"allowedRepos: &loop [acme/web, *loop]": "past the limit",
	} {
		if _, err := load(t, text); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "my.yaml") {
			t.Errorf("%q gives %v, want %s", text, err, want)
		}
	}
}

func TestWhereConfigsAreFound(t *testing.T) {
	dir := t.TempDir()
	count := func(s settings.Settings, want int) {
		t.Helper()
		if lists, err := schema.Load(s); (err != nil) != (want < 0) || len(lists) != max(want, 0) {
			t.Errorf("%+v gives %v, %v", s, lists, err)
		}
	}
	count(settings.Settings{}, 0)
	count(settings.Settings{ConfigDir: filepath.Join(dir, "absent")}, 0)
	count(settings.Settings{ConfigFile: filepath.Join(dir, "absent")}, -1)
	count(settings.Settings{ConfigFile: dir}, -1)
	first := write(t, dir, "config.yaml", "allowedRepos: []")
	write(t, dir, "config.json", `{"allowedRepos": []}`)
	count(settings.Settings{ConfigDir: dir}, 2)
	count(settings.Settings{ConfigDir: dir, ConfigFile: first}, 1)
	if os.Symlink(filepath.Join(dir, "absent"), filepath.Join(dir, "config.yml")) == nil {
		count(settings.Settings{ConfigDir: dir}, -1)
	}
}

func expect(t *testing.T, guard *Guard, kind providers.Kind, keys ...string) {
	t.Helper()
	for _, key := range keys {
		failure, refused := errors.AsType[*providers.Error](guard.PermitKey(providers.Key(key)))
		if refused != (kind != "") || refused && (failure.Kind != kind || failure.Provider != providers.LocalProvider) {
			t.Errorf("%s gives %+v, want %q", key, failure, kind)
		}
	}
}

func TestEachListGovernsItsProvider(t *testing.T) {
	const link = "helix/links/https%3A%2F%2Fexample.test"
	expect(t, NewGuard(nil, known, nil), "", "github/a/b/runs/1", "azdo/a/b/builds/1", link)

	repos := NewGuard([]List{{"one", reposKey, []string{"acme/web", "acme/api"}}, {"two", reposKey, []string{"acme/web"}}}, known, nil)
	expect(t, repos, "", "github/acme/web/runs/1", "github/ACME/Web/jobs/1", "azdo/a/b/builds/1", "helix/builds/a/b/1/x")
	expect(t, repos, providers.AccessDenied, "github/acme/api/runs/1", "github/acme/web2/runs/1", "github/acme", link)

	projects := NewGuard([]List{{"one", projectsKey, []string{"acme/my shop"}}}, known, nil)
	expect(t, projects, "", "azdo/acme/my%20shop/builds/1", "helix/builds/acme/my%20shop/1/x", "helix/jobs/1", "github/a/b/runs/1")
	expect(t, projects, providers.AccessDenied, "azdo/other/my%20shop/builds/1", "helix/builds/acme/web/1/x", link)
}

// unscoped is a provider that does not say which list governs its keys.
type unscoped struct{ providers.Provider }

func TestAKeyThatNoProviderScopesIsRefused(t *testing.T) {
	lists := []List{{"one", reposKey, []string{"acme/web"}}}
	expect(t, NewGuard(lists, known, nil), providers.AccessDenied, "gitlab/acme/web/pipelines/1", "helix/other/1", "")

	github, _ := known.Of("github")
	expect(t, NewGuard(lists, providers.Set{unscoped{github}}, nil), providers.AccessDenied, "github/acme/web/runs/1")
}

func TestProjectsMatchByNameAndID(t *testing.T) {
	sim, err := simci.Start(simci.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer sim.Close()
	web, secret := &simci.Build{Org: "acme", Project: "Web", ID: 1}, &simci.Build{Org: "acme", Project: "secret", ID: 2}
	sim.Add(web)
	sim.Add(secret)
	guardOf := func(names ...string) *Guard {
		origin, err := azdolive.New(live.Options{BaseURL: sim.AzdoURL})
		if err != nil {
			t.Fatal(err)
		}
		return NewGuard([]List{{"one", projectsKey, names}}, known, map[string]providers.Origin{"azdo": origin})
	}
	for _, listed := range []string{"web", web.ProjectID} {
		sim.ResetRequests()
		guard := guardOf("acme/" + listed)
		expect(t, guard, "", "azdo/acme/web", "azdo/acme/"+web.ProjectID)
		expect(t, guard, providers.AccessDenied, "azdo/acme/secret", "azdo/acme/"+secret.ProjectID, "azdo/other/"+web.ProjectID)
		if requests := sim.Requests(); len(requests) != 1 || !strings.HasPrefix(requests[0].Path, "/acme/"+listed+"/") {
			t.Errorf("with %s listed, the requests were %v", listed, requests)
		}
	}
	expect(t, guardOf("acme/deleted"), providers.AccessDenied, "azdo/acme/"+web.ProjectID)

	sim.Inject(simci.Fault{})
	expect(t, guardOf("acme/web"), providers.TransportError, "azdo/acme/"+web.ProjectID)
	expect(t, guardOf("acme/web", "acme/"+web.ProjectID), "", "azdo/acme/web", "azdo/acme/"+web.ProjectID)
}
