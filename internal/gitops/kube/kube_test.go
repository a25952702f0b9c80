package kube_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/hlx/hlx/internal/gitops/evidence"
	"github.com/hlx/hlx/internal/gitops/kube"
	"github.com/hlx/hlx/internal/gitops/kube/kubetest"
	"github.com/hlx/hlx/providers"
)

func describe(objects []*kube.Object, problems []kube.Problem) string {
	var parts []string
	for _, object := range objects {
		parts = append(parts, fmt.Sprintf("%s@%s:%d", object, object.File, object.Line))
	}
	for _, problem := range problems {
		parts = append(parts, fmt.Sprintf("!%s:%d", problem.File, problem.Line))
	}
	return strings.Join(parts, " ")
}

func TestParse(t *testing.T) {
	const pod = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: a\n"
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("# note\n" + pod)
	if err != nil {
		t.Fatal(err)
	}
	bomb := "a0: &a0 [x, x]\n"
	for i := 1; i < 40; i++ {
		bomb += fmt.Sprintf("a%d: &a%d [*a%d, *a%d]\n", i, i, i-1, i-1)
	}
	for name, c := range map[string][2]string{
		"a broken document between two": {pod + "---\na: 1\n  b: 2\n--- # next\n" + pod, "Pod/a@f:1 Pod/a@f:9 !f:7"},
		"a tab":                         {pod + "spec:\n\tx: 1\n", "!f:6"},
		"a key that is indented less":   {pod + "spec:\n    x: 1\n  y: 2\nz: 3\n", "!f:7"},
		"a first line that is indented": {"  " + pod, "!f:2"},
		"an open bracket":               {pod + "spec: [a, b\nx: 1\n", "!f:5"},
		"marks and CRLF":                {"\ufeff---\r\n" + strings.ReplaceAll(pod, "\n", "\r\n") + "...\r\n---\r\n", "Pod/a@f:2"},
		"UTF-16":                        {wide, "Pod/a@f:2"},
		"a directive":                   {"%YAML 1.1\n---\n" + pod, "Pod/a@f:3"},
		"nulls":                         {"apiVersion: v1\nkind: Service\nmetadata:\nspec:\n", "Service/@f:1"},
		"a JSON list":                   {"{\n\t\"kind\": \"List\",\n\t\"items\": [\n\t\t{\"apiVersion\": \"v1\", \"kind\": \"Pod\", \"metadata\": {\"name\": \"a\\/b\", \"x\": \"\\ud83d\\ude00\"}}\n\t]\n}", "Pod/a/b@f:4"},
		"merge keys":                    {"x: &x {name: a, namespace: n}\nkind: Pod\nmetadata:\n  <<: [*x]\n  name: b\n", "Pod/n/b@f:1"},
		"other YAML":                    {"kind: pipeline\nspec: {}\n---\n- 1\n---\nplain", ""},
		"an unknown alias":              {pod + "spec: *secret\n", "!f:5"},
		"an alias of itself":            {"a: &a [*a]\n", "!f:1"},
		"a template's action":           {pod + "spec: {{ .Values.spec }}\n", "!f:5"},
	} {
		if got := describe(kube.Parse("f", []byte(c[0]))); got != c[1] {
			t.Errorf("%s: got %q, want %q", name, got, c[1])
		}
	}
	if _, problems := kube.Parse("f", []byte(bomb)); len(problems) != 1 || !strings.Contains(problems[0].Message, "expand") {
		t.Errorf("a bomb of aliases gives %v", problems)
	}
}

// recorder notes the keys that are asked for.
type recorder struct {
	providers.Source
	mu   sync.Mutex
	keys []providers.Key
}

func (r *recorder) Open(ctx context.Context, key providers.Key) (providers.Body, error) {
	r.mu.Lock()
	r.keys = append(r.keys, key)
	r.mu.Unlock()
	return r.Source.Open(ctx, key)
}

func TestLoadAsksForTheSameEachTimeAndReportsWhatItLacks(t *testing.T) {
	files := kubetest.Files{
		"apps.yaml": `apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: live}
spec:
  destination: {namespace: prod}
  sources:
  - {repoURL: "https://example.com/a", ref: own}
  - repoURL: https://example.com/a.git
    path: chart
    helm: {valueFiles: [values-a.yaml, $own/env/b.yaml], parameters: [{name: a, value: b}]}
  - {repoURL: "https://example.com/a", path: base}
`,
		"env/b.yaml": "a: 1", "chart/Chart.yaml": "name: c", "chart/values.yaml": "a: 1", "chart/values-a.yaml": "a: 2", "chart/templates/a.yaml": "{{ if }}",
		"chart/charts/sub/Chart.yaml": "name: sub", "library/Chart.yaml": "type: library", "tsconfig.json": "{ // no\n", "README.md": "x",
		"base/kustomization.yaml": "resources: [pod.yaml]", "base/pod.yaml": "{apiVersion: v1, kind: Pod, metadata: {name: p}}",
		"over/kustomization.yaml": "namespace: dev\nresources: [../base]\npatches: [{path: patch.yaml}]", "over/patch.yaml": "{apiVersion: v1, kind: Pod, metadata: {name: p}}",
	}
	source := files.Source(t, evidence.File{Path: "z.yaml", Withheld: "is too long"})
	first, second := &recorder{Source: source}, &recorder{Source: source}
	graph := kubetest.Load(t, first)
	kubetest.Load(t, second)
	slices.Sort(first.keys)
	if slices.Sort(second.keys); !slices.Equal(first.keys, second.keys) {
		t.Errorf("asked for %v, and then %v", first.keys, second.keys)
	}
	want := []providers.Key{
		evidence.Render{Chart: "chart"}.Ref().Key(), evidence.Render{Chart: "chart", ValueFiles: []string{"chart/values-a.yaml"}}.Ref().Key(),
		evidence.Render{
			Chart: "chart", ValueFiles: []string{"chart/values-a.yaml", "env/b.yaml"}, Release: "live", Namespace: "prod", OverridesFile: "apps.yaml", OverridesLine: 10,
		}.Ref().Key(),
		"gitops/kustomize/base", "gitops/kustomize/over",
	}
	slices.Sort(want)
	if got := slices.DeleteFunc(first.keys, func(key providers.Key) bool { return key.Under("gitops/files") || key == "gitops/tree" }); !slices.Equal(got, want) {
		t.Errorf("rendered %v, want %v", got, want)
	}
	const graphed = "Application/live@apps.yaml:1 Pod/dev/p@base/pod.yaml:1 Pod/prod/p@base/pod.yaml:1 !base/kustomization.yaml:0 " +
		"!chart/Chart.yaml:0 !chart/Chart.yaml:0 !chart/Chart.yaml:0 !over/kustomization.yaml:0 !z.yaml:0"
	if got := describe(graph.Objects, graph.Problems); got != graphed {
		t.Errorf("got %s", got)
	}
}

func TestRenderingsPastTheLimitAreReported(t *testing.T) {
	files := kubetest.Files{}
	for i := range kube.MaxRenderings + 1 {
		files[fmt.Sprintf("c%04d/Chart.yaml", i)] = "name: c"
	}
	problems := kubetest.Load(t, files.Source(t)).Problems
	if cut := slices.DeleteFunc(problems, func(p kube.Problem) bool { return !strings.Contains(p.Message, "past the limit") }); len(cut) != 1 {
		t.Errorf("got %v, want the last chart alone", cut)
	}
}

func TestKustomizationsThatTakeEachOtherInAreReported(t *testing.T) {
	graph := kubetest.Load(t, kubetest.Files{"a/kustomization.yaml": "resources: [../b]", "b/kustomization.yaml": "resources: [../a]"}.Source(t))
	if !slices.ContainsFunc(graph.Problems, func(p kube.Problem) bool { return strings.Contains(p.Message, "leads back") }) {
		t.Errorf("got %v", graph.Problems)
	}
}

func TestBasesThatMultiplyAreCut(t *testing.T) {
	files := kubetest.Files{"k00/kustomization.yaml": "resources: [list.yaml]", "k00/list.yaml": strings.Repeat("---\n{apiVersion: v1, kind: Pod}\n", 100)}
	for i := 1; i < 40; i++ {
		files[fmt.Sprintf("k%02d/kustomization.yaml", i)] = fmt.Sprintf("resources: [../k%02d, ../k%02d]", i-1, i-1)
	}
	problems := kubetest.Load(t, files.Source(t)).Problems
	if !slices.ContainsFunc(problems, func(p kube.Problem) bool { return strings.Contains(p.Message, "not followed to its end") }) {
		t.Errorf("got %v", problems)
	}
}

func TestHelmsErrorsAreLocated(t *testing.T) {
	files := kubetest.Files{
		"c/Chart.yaml": "name: web\ndependencies:\n- name: far\n", "c/values.yaml": "a: 1\nimage:\n  tag: 1\n", "c/templates/a.yaml": "1\n2\n3\n",
		"c/templates/_h.tpl": "1\n2\n", "c/templates/b.yaml": "{{ if not (.Capabilities.APIVersions.Has \"x\") }}\n{{ fail \"no\" }}",
	}
	for _, c := range []struct {
		stderr, want string
		cause        kube.Cause
	}{
		{`Error: template: web/templates/a.yaml:3:14: executing "web/templates/a.yaml" at <.Values.x.y>: nil pointer`, "c/templates/a.yaml:3", kube.ChartFailed},
		{"Error: web/templates/a.yaml:1:3\n  error calling include:\nweb/templates/_h.tpl:2:14\n  nil pointer", "c/templates/_h.tpl:2", kube.ChartFailed},
		{"Error: parse error at (web/templates/a.yaml:2): unexpected EOF", "c/templates/a.yaml:2", kube.ChartFailed},
		{"Error: YAML parse error on web/templates/a.yaml: error converting YAML to JSON: yaml: line 40: no key", "c/templates/a.yaml:3", kube.ChartFailed},
		{"Error: cannot load values.yaml: error converting YAML to JSON: yaml: line 2: no key", "c/values.yaml:2", kube.ChartFailed},
		{"Error: cannot load values.yaml: error converting YAML to JSON: yaml: incomplete UTF-16 character", "c/values.yaml:1", kube.ChartFailed},
		{"Error: values don't meet the specifications of the schema(s):\nweb:\n- at '/image/tag': got number", "c/values.yaml:3", kube.ChartFailed},
		{"Error: values don't meet the specifications of the schema(s):\nweb:\n- image.tag: Invalid type", "c/values.yaml:3", kube.ChartFailed},
		{"Error: found in Chart.yaml, but missing in charts/ directory: far", "c/Chart.yaml:3", kube.Unread},
		{"Error: execution error at (web/templates/b.yaml:2:3): no", "c/templates/b.yaml:2", kube.Unread},
	} {
		source := files.Source(t)
		kubetest.Put(t, source, evidence.Render{Chart: "c"}.Ref(), evidence.Output{Status: evidence.StatusError, Stderr: c.stderr})
		problems := kubetest.Load(t, source).Problems
		if got := describe(nil, problems); got != "!"+c.want || problems[0].Cause != c.cause {
			t.Errorf("%s: got %+v, want %s", c.stderr, problems, c.want)
		}
	}
}

func TestKustomizesErrorLosesItsLogPrefix(t *testing.T) {
	const said = "loading KV pairs: env source files: [s.env]: no such file"
	for _, stderr := range []string{"error: " + said, `E0101 10:00:00.1 7 run.go:72] "command failed" err="` + said + `"`} {
		source := kubetest.Files{"k/kustomization.yaml": "secretGenerator: [{name: s, envs: [s.env]}]", "k/s.env": "P=***"}.Source(t)
		kubetest.Put(t, source, evidence.ClassKustomization.Of(providers.Resource{Path: "k"}), evidence.Output{Status: evidence.StatusError, Stderr: stderr})
		got := kubetest.Load(t, source).Problems[0].Message
		if !strings.Contains(got, said) || strings.Contains(got, "run.go") {
			t.Errorf("got %q", got)
		}
	}
}
