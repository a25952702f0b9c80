package server

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/hlx/hlx/internal/config/settings"
	"github.com/hlx/hlx/internal/gitops/evidence"
	"github.com/hlx/hlx/internal/gitops/tools/infra"
	"github.com/hlx/hlx/internal/testkit/testenv"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
)

func TestAStrangersEnvHasNoDeployment(t *testing.T) {
	const build, file = providers.Key("azdo/acme/web/builds/1"), "plan.yaml"
	source := testenv.Source{build: {Data: []byte("{}")}}
	source.Put(evidence.FileRef(file), "text")
	overview := &manifest.Overview{Checkout: &manifest.HeldCheckout{}, Gaps: []manifest.Gap{{Code: manifest.GapFetchFailed, Message: file}}}
	env := &tools.Env{Source: source, Held: source, Catalog: source, Snapshot: overview, Checkout: tools.Checkout{Path: "repo"}}
	withholdDeployment(env)
	for _, source := range []providers.Source{env.Source, env.Held} {
		_, denied := source.Open(t.Context(), evidence.FileRef(file).Key())
		if _, err := source.Open(t.Context(), build); err != nil || !providers.IsKind(denied, providers.AccessDenied) {
			t.Errorf("the build gives %v, and the file %v", err, denied)
		}
	}
	var listed []providers.Key
	for entry, err := range env.Catalog.List(t.Context(), "") {
		if err != nil {
			t.Fatal(err)
		}
		listed = append(listed, entry.Key)
	}
	shown, _ := tools.Marshal(env.Snapshot)
	if len(listed) != 1 || listed[0] != build || strings.Contains(string(shown), file) || env.Checkout.Path != "" || len(env.Snapshot.Gaps) != 1 {
		t.Errorf("shown: %q and %s", listed, shown)
	}
	if overview.Checkout == nil || overview.Gaps[0].Message != file {
		t.Error("what other callers share was changed")
	}
}

func TestPathsAreHiddenInsideAFailedAnswer(t *testing.T) {
	checkout, _ := filepath.Abs(filepath.Join(string(filepath.Separator), "srv", "repo"))
	private, file := newPrivatePaths(settings.Settings{}, checkout), filepath.Join(checkout, "a.yaml")
	answer := infra.Answered("failed", nil, []any{"Error:\n" + file + "\nopen \"" + file + `" <b>`, 12345678901234567})
	const want = `{"result":"failed","files":[],"data":["Error:\n[server path]\nopen \"[server path]\" <b>",12345678901234567]}`
	plain, _ := tools.Marshal(answer)
	if got, err := tools.Marshal(hiddenJSON{answer, private}); string(got) != want || err != nil || private.hideInContent(string(plain)) != want {
		t.Errorf("got %s, %v", got, err)
	}
	if got := private.hideInContent("open " + file); got != "open [server path]" {
		t.Errorf("got %q", got)
	}
}
