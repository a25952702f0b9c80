package evidence_test

import (
	"context"
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/hlx/hlx/internal/gitops/evidence"
	"github.com/hlx/hlx/internal/storage/store"
	"github.com/hlx/hlx/providers"
)

type bodies map[providers.Key]string

func (b bodies) Open(_ context.Context, key providers.Key) (providers.Body, error) {
	return store.InMemory(key, []byte(b[key]), time.Time{}), nil
}

// open gives a tree that is out of order, as a snapshot's may be.
func open(t *testing.T) *evidence.Checkout {
	t.Helper()
	tree, _ := json.Marshal(evidence.Tree{Files: []evidence.File{
		{Path: "apps/web/a.yaml"}, {Path: "apps.yaml"}, {Path: "apps0"}, {Path: "apps/empty"}, {Path: `odd\name `},
		{Path: "current", Link: "apps/web"}, {Path: "apps/top", Link: "."}, {Path: "ping", Link: "pong"}, {Path: "pong", Link: "ping"},
		{Path: "vendor", Withheld: "is skipped"}, {Path: "lib", Link: "vendor/lib"},
	}})
	checkout, err := evidence.Open(t.Context(), bodies{
		evidence.ClassTree.Of(providers.Resource{}).Key(): string(tree), evidence.FileRef("apps/web/a.yaml").Key(): "a: b\n",
	})
	if err != nil || checkout.Digest == "" {
		t.Fatal(checkout, err)
	}
	return checkout
}

func TestFileFollowsLinksAndSpellings(t *testing.T) {
	checkout := open(t)
	for _, given := range []string{"apps/web/a.yaml", ` .\apps\web\a.yaml `, "apps//x/../web/a.yaml", "current/a.yaml", "apps/top/current/a.yaml"} {
		file, err := checkout.File(given)
		if text, _ := checkout.Read(t.Context(), file); err != nil || string(text) != "a: b\n" {
			t.Errorf("%q: %q, %v", given, text, err)
		}
	}
	for _, name := range []string{`odd\name `, "apps/empty"} {
		file, err := checkout.File(name)
		if _, readErr := checkout.Read(t.Context(), file); err != nil || readErr != nil || file.Path != name {
			t.Errorf("%q: %+v, %v, %v", name, file, err, readErr)
		}
	}
}

func TestFileSaysWhyNot(t *testing.T) {
	checkout := open(t)
	for given, want := range map[string]struct {
		kind providers.Kind
		says string
	}{
		"apps":       {providers.NotFound, "is a folder"},
		"APPS.yaml":  {providers.NotFound, "did you mean apps.yaml?"},
		"x/a.yaml":   {providers.NotFound, "it has apps/web/a.yaml"},
		"ping":       {providers.NotFound, "has no file"},
		"vendor/a/b": {providers.AccessDenied, "vendor is skipped"},
		"lib/a":      {providers.AccessDenied, "vendor is skipped"},
	} {
		if _, err := checkout.File(given); !providers.IsKind(err, want.kind) || !strings.Contains(err.Error(), want.says) {
			t.Errorf("%s: %v", given, err)
		}
	}
	for _, given := range []string{"..", "a/../../b", `..\b`, "/apps.yaml", `C:\a`, "a\x00"} {
		if _, err := checkout.File(given); err == nil || !strings.Contains(err.Error(), "outside the repository") {
			t.Errorf("%q: %v", given, err)
		}
	}
}

func TestFolder(t *testing.T) {
	checkout := open(t)
	for given, want := range map[string]string{"": ".", "apps/": "apps", "current": "apps/web", "apps/top": ".", "apps.yaml": "", "app": ""} {
		if got, err := checkout.Folder(given); got != want || providers.IsKind(err, providers.NotFound) != (want == "") {
			t.Errorf("%q: %q, %v", given, got, err)
		}
	}
	if under := checkout.Under("apps"); len(under) != 3 {
		t.Errorf("apps holds %v", under)
	}
}

func TestARenderSurvivesItsKey(t *testing.T) {
	for _, render := range []evidence.Render{
		{Chart: "."},
		{Chart: "charts/a b%", ValueFiles: []string{"z.yaml", "a&b=c.yaml", "z.yaml"}, Release: "r", Namespace: "n"},
		{Chart: "c", OverridesFile: "apps/é.yaml", OverridesLine: 12},
	} {
		ref, err := providers.Resolve(evidence.Classes(), render.Ref().Key())
		if err != nil {
			t.Fatal(err)
		}
		if got, err := evidence.RenderOf(ref); err != nil || !reflect.DeepEqual(got, render) {
			t.Errorf("%+v became %+v, %v", render, got, err)
		}
	}
	for _, query := range []string{"set=a", "line=1", "line=x&overrides=a", "release=a&release=b", "%"} {
		if _, err := evidence.RenderOf(evidence.ClassChart.Of(providers.Resource{Path: "c", Query: query})); err == nil {
			t.Errorf("%q was taken", query)
		}
	}
}
