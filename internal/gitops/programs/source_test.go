package programs

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hlx/hlx/internal/gitops/checkout"
	"github.com/hlx/hlx/internal/gitops/cluster"
	"github.com/hlx/hlx/internal/gitops/evidence"
	"github.com/hlx/hlx/internal/testkit/testcluster"
	"github.com/hlx/hlx/internal/text/scrub"
	"github.com/hlx/hlx/providers"
)

const configured = `{"contexts":[{"name":"dev","context":{"user":"hush"}}],"clusters":[{"cluster":{"server":"https://hush.example"}}]}`

// withKubectl puts on the PATH only a kubectl that prints a config, and runs a script for any other command.
func withKubectl(t *testing.T, config, script string) *Source {
	t.Setenv("PATH", testcluster.StandIns(t, map[string]string{"kubectl": `if [ "$1" = config ]; then ` + config + "; exit; fi\n" + script}))
	return New(Options{Scrubber: scrub.New(scrub.Options{Credentials: []string{"hush-our-own"}})})
}

func fetch(t *testing.T, s *Source, key providers.Key) (evidence.Output, error) {
	t.Helper()
	ref, err := providers.Resolve(evidence.Classes(), key)
	if err != nil {
		t.Fatal(err)
	}
	body, err := s.Fetch(t.Context(), ref)
	if err != nil {
		return evidence.Output{}, err
	}
	defer body.Close()
	return providers.DecodeBody[evidence.Output](body, ref)
}

func mustFetch(t *testing.T, s *Source, key providers.Key) evidence.Output {
	t.Helper()
	output, err := fetch(t, s, key)
	if err != nil {
		t.Fatal(err)
	}
	return output
}

func TestContextHoldsOnlyNameAndNamespace(t *testing.T) {
	s := withKubectl(t, "echo '"+configured+"'", "")
	if got := mustFetch(t, s, "gitops/kubectl/context").Stdout; got != `{"name":"dev","namespace":"default"}` {
		t.Errorf("the context is %s", got)
	}
}

func TestWithoutAContextNothingElseRuns(t *testing.T) {
	for name, config := range map[string]string{
		"no context": "echo 'error: current-context must exist in order to minify' >&2; false",
		"no server":  `echo '{"contexts":[{"name":"dev"}],"clusters":[{"cluster":{"server":""}}]}'`,
	} {
		mark := filepath.Join(t.TempDir(), "ran")
		s := withKubectl(t, config, ": > '"+mark+"'")
		for _, key := range []providers.Key{"gitops/kubectl/context", "gitops/kubectl/get/pods/shop", "gitops/kubectl/logs/shop/web/"} {
			if output := mustFetch(t, s, key); output.Status != evidence.StatusError || !strings.Contains(cluster.WhyFailed(output), "set KUBECONFIG") {
				t.Errorf("%s: %s gave %+v", name, key, output)
			}
		}
		if _, err := os.Stat(mark); err == nil {
			t.Errorf("%s: kubectl was run anyway", name)
		}
	}
}

func TestOutputPastTheLimit(t *testing.T) {
	s := withKubectl(t, "echo '"+configured+"'", `i=0; while [ $i -lt 200 ]; do i=$((i+1)); echo "line $i hush-our-own"; done`)
	s.limits.documentBytes, s.limits.textBytes = 500, 500
	for _, key := range []providers.Key{"gitops/kubectl/get/pods/shop", "gitops/kubectl/describe/shop/web"} {
		if output := mustFetch(t, s, key); output.Status != evidence.StatusError || output.Stdout != "" || !strings.Contains(output.Stderr, "limit of 500 bytes") {
			t.Errorf("%s gave %+v", key, output)
		}
	}
	if log := mustFetch(t, s, "gitops/kubectl/logs/shop/web/app"); log.Status != evidence.StatusOK || log.Dropped == 0 || !strings.HasSuffix(log.Stdout, "line 200 ***\n") {
		t.Errorf("the log is %+v", log)
	}
}

func TestRunsThatGiveNoDocumentFail(t *testing.T) {
	t.Setenv("PATH", testcluster.StandIns(t, map[string]string{"argocd": `echo '{"password":"hush'; while [ "$3" = slow ]; do :; done`}))
	s := New(Options{})
	if output := mustFetch(t, s, "gitops/argocd/apps/web"); output.Status != evidence.StatusError || output.Stdout != "" {
		t.Errorf("broken JSON gave %+v", output)
	}
	s.limits.quick = 200 * time.Millisecond
	if output := mustFetch(t, s, "gitops/argocd/apps/slow"); output.Status != evidence.StatusTimeout || output.Stdout != "" || !strings.Contains(output.Stderr, "deadline") {
		t.Errorf("a program that never ends gave %+v", output)
	}
}

func TestKeysAreCheckedBeforeAnythingRuns(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	s := New(Options{Checkout: checkout.New(t.TempDir(), nil)})
	for _, key := range []providers.Key{
		"gitops/kubectl/get/secrets/shop", "gitops/kubectl/get/pods/", "gitops/kubectl/get/pods/-A", "gitops/kubectl/describe/shop/--all",
		"gitops/kubectl/logs/shop/deploy%2Fweb/", "gitops/kubectl/previouslogs/shop/web/-f", "gitops/argocd/apps/--core",
		"gitops/infrastructure/sh/plan/./", "gitops/infrastructure/tofu/apply/./", "gitops/infrastructure/tofu/plan/../",
		"gitops/infrastructure/tofu/plan/./out%3Dx", "gitops/infrastructure/tofu/plan/./var_file%3D..%252Fx", "gitops/infrastructure/tofu/show/./",
		"gitops/infrastructure/tofu/plan/./target%3D-destroy", "gitops/infrastructure/terraform/validate/./var_file%3Dx",
		"gitops/graphify/install/", "gitops/graphify/explain/node%3D--graph", "gitops/graphify/query/budget%3D-1%26question%3Dx",
	} {
		if _, err := fetch(t, s, key); err == nil || providers.AsError(err) != nil {
			t.Errorf("%s gave %v", key, err)
		}
	}
	for _, key := range []providers.Key{"gitops/kubectl/namespaces", "gitops/argocd/apps/web", "gitops/infrastructure/tofu/version/./", "gitops/graphify/status/"} {
		if _, err := fetch(t, s, key); !providers.IsKind(err, providers.NotFound) {
			t.Errorf("%s without its program gave %v", key, err)
		}
	}
}
