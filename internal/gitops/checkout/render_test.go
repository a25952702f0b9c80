package checkout

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/hlx/hlx/internal/gitops/evidence"
	"github.com/hlx/hlx/internal/testkit/testenv"
	"github.com/hlx/hlx/providers"
)

func withChart(more files) files {
	content := files{
		"My_Chart/Chart.yaml":          "apiVersion: v2\nname: web\nversion: 1.0.0\n",
		"My_Chart/values.yaml":         "seed: PLANTED1\nshow: {a: chart, b: chart, c: chart, d: chart}\n",
		"My_Chart/templates/s.yaml":    "kind: Secret\nstringData:\n  seed: {{ .Values.seed }}\n",
		"My_Chart/templates/c.yaml":    "kind: ConfigMap\nat: {{ .Release.Namespace }}/{{ .Release.Name }}\nshow: {{ toJson .Values.show }}\ncopy: x/{{ .Values.seed }}\n",
		"My_Chart/templates/test.yaml": "kind: Pod\nmetadata:\n  name: a\n  annotations: {helm.sh/hook: test}\n",
	}
	maps.Copy(content, more)
	return content
}

func chartRef() providers.Ref { return evidence.Render{Chart: "My_Chart"}.Ref() }

func kustomizationRef(dir string) providers.Ref {
	return evidence.ClassKustomization.Of(providers.Resource{Path: dir})
}

// unvisited returns the address of a server that no rendering may ask.
func unvisited(t *testing.T) string {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was fetched", r.URL) }))
	t.Cleanup(server.Close)
	return server.URL
}

// standIn makes a script the only program on the PATH.
func standIn(t *testing.T, name, script string) {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("needs a shell")
	}
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\nPATH='"+os.Getenv("PATH")+"'\n"+script), 0o755))
	t.Setenv("PATH", dir)
}

func TestChart(t *testing.T) {
	testenv.Program(t, "helm")
	r := newRepository(t, withChart(files{"a,b.yaml": "show: {a: first, b: first}", "-": "show: {b: second}"}))
	output := r.renders(chartRef(), `seed: "***"`, "at: default/my-chart", `copy: "x/***"`)
	if strings.Contains(output.Stdout, "Pod") {
		t.Error("a test hook was rendered")
	}
	r.renders(evidence.Render{Chart: "My_Chart", ValueFiles: []string{"a,b.yaml", "-"}, Release: "r", Namespace: "n"}.Ref(), "at: n/r", `"a":"first","b":"second","c":"chart"`)
	repository{New(r.path("My_Chart"), nil), t}.renders(evidence.Render{Chart: "."}.Ref(), "at: default/web")
}

func TestArgoOverrides(t *testing.T) {
	testenv.Program(t, "helm")
	r := newRepository(t, withChart(files{"v.yaml": "show: {a: file, b: file, c: file}", "note.txt": "noted", "app.yaml": `sources:
- helm:
    values: |
      seed: PLANTED2
      show: {b: values, c: values}
    parameters:
    - {name: show.c, value: "x,y"}
    - {name: show.d, value: 1, forceString: true}
    - {name: show.e, value: "{1,2}"}
    fileParameters: [{name: show.f, path: ../note.txt}]
---
helm:
  values: "show: {a: ignored}"
  valuesObject: {show: {b: object}}
  parameters: [{name: seed, value: PLANTED3}]
---
helm: {values: {seed: PLANTED4}}
---
helm: {fileParameters: [{name: a, path: ../../outside}]}
---
broken: [
`}))
	at := func(line int) providers.Ref {
		return evidence.Render{Chart: "My_Chart", ValueFiles: []string{"v.yaml"}, OverridesFile: "app.yaml", OverridesLine: line}.Ref()
	}
	output := r.renders(at(2), `{"a":"file","b":"values","c":"x,y","d":"1","e":[1,2],"f":"noted"}`)
	if last := output.Argv[len(output.Argv)-1]; last != "--values=./v.yaml" {
		t.Errorf("argv is %q", output.Argv)
	}
	r.renders(at(12), `{"a":"file","b":"object","c":"file","d":"chart"}`)
	r.refuses(at(17), providers.InvalidResponse, "app.yaml:17: helm must be")
	r.refuses(at(19), providers.AccessDenied, "outside the repository")
	r.refuses(at(3), providers.InvalidResponse, "does not parse")
}

func TestAChartThatFailsQuotesNoSecret(t *testing.T) {
	testenv.Program(t, "helm")
	for _, broken := range []files{
		{"My_Chart/templates/f.yaml": `{{ fail (printf "bad %s" .Values.seed) }}`},
		{"My_Chart/templates/f.yaml": `{{ .Values.seed }}`},
		{"My_Chart/values.yaml": "seed: *PLANTED\n"},
		{"My_Chart/values.yaml": "seed: {{PLANTED: 1}}\n"},
		{"My_Chart/values.yaml": "seed: !!int PLANTED\n"},
		{"My_Chart/values.schema.json": `{"properties": {"seed": {"pattern": "^a$"}}}`},
	} {
		if output := newRepository(t, withChart(broken)).output(chartRef()); output.Status != evidence.StatusError || output.Stdout != "" || output.Stderr == "" {
			t.Errorf("%v: %+v", broken, output)
		}
	}
}

func TestAChartStaysInTheRepository(t *testing.T) {
	for _, links := range []files{
		{"My_Chart/a": "-> ../../outside"},
		{"My_Chart/node_modules/a": "-> ../../../outside"},
		{"My_Chart/a": "-> ../shared", "shared/b": "-> ../../outside"},
	} {
		links["../outside"] = ""
		newRepository(t, withChart(links)).refuses(chartRef(), providers.AccessDenied, "leads out of the repository")
	}
	r := newRepository(t, withChart(files{"../outside": "", "out.yaml": "-> ../outside"}))
	for file, kind := range map[string]providers.Kind{
		"../outside": providers.AccessDenied, "out.yaml": providers.AccessDenied, r.path("../outside"): providers.AccessDenied, unvisited(t) + "/v.yaml": providers.NotFound,
	} {
		r.refuses(evidence.Render{Chart: "My_Chart", ValueFiles: []string{file}}.Ref(), kind, "repository")
	}
	r.refuses(evidence.Render{Chart: "My_Chart/templates"}.Ref(), providers.NotFound, "no Chart.yaml")
}

func packaged(t *testing.T, content files) string {
	t.Helper()
	var out strings.Builder
	zipped := gzip.NewWriter(&out)
	archive := tar.NewWriter(zipped)
	for _, name := range slices.Sorted(maps.Keys(content)) {
		must(t, archive.WriteHeader(&tar.Header{Name: name, Size: int64(len(content[name])), Mode: 0o644}))
		_, err := archive.Write([]byte(content[name]))
		must(t, err)
	}
	must(t, errors.Join(archive.Close(), zipped.Close()))
	return out.String()
}

func TestASchemaElsewhereIsNotFetched(t *testing.T) {
	testenv.Program(t, "helm")
	address := unvisited(t)
	schema := `{"properties": {"seed": {"$ref": "` + address + `/a.json"}}}`
	for _, content := range []files{
		{"My_Chart/values.schema.json": schema},
		{"My_Chart/values.schema.json": `{"$schema": "` + address + `/b.json"}`},
		{"My_Chart/charts/db.tgz": packaged(t, files{"db/Chart.yaml": "apiVersion: v2\nname: db\nversion: 1.0.0\n", "db/values.schema.json": schema})},
	} {
		if output := newRepository(t, withChart(content)).renders(chartRef(), "ConfigMap"); !slices.Contains(output.Argv, "--skip-schema-validation") {
			t.Error(output.Argv)
		}
	}
}

func TestARenderingIsKeptUntilAnyFileChanges(t *testing.T) {
	standIn(t, "helm", "echo x >> ../runs; wc -l < ../runs")
	r := newRepository(t, withChart(files{"My_Chart/charts/db.tgz": "\x00"}))
	r.renders(chartRef(), "1")
	r.renders(chartRef(), "1")
	// Neither change shows in the tree.
	r.write(files{"My_Chart/values.yaml": strings.Replace(withChart(nil)["My_Chart/values.yaml"], "PLANTED1", "PLANTED2", 1)})
	r.renders(chartRef(), "2")
	r.write(files{"My_Chart/charts/db.tgz": "\x00\x00"})
	r.renders(chartRef(), "3")
}

func TestOutputThatWasCutIsNoRendering(t *testing.T) {
	standIn(t, "helm", "head -c 68000000 /dev/zero")
	newRepository(t, withChart(nil)).refuses(chartRef(), providers.InvalidResponse, "more than 64 MiB")
}

func TestMissingPrograms(t *testing.T) {
	r := newRepository(t, withChart(files{"kustomization.yaml": "resources: []"}))
	standIn(t, "kustomize", `echo "$@"`)
	r.refuses(chartRef(), providers.NotFound, "helm is not installed")
	r.renders(kustomizationRef("."), "build .")
	t.Setenv("PATH", t.TempDir())
	repository{New(r.dir, nil), t}.refuses(kustomizationRef("."), providers.NotFound, "neither kubectl nor kustomize")
}

func TestKustomization(t *testing.T) {
	testenv.Program(t, "kubectl")
	r := newRepository(t, files{
		"base/kustomization.yaml": "resources: [c.yaml]\n", "base/c.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c}\n",
		"prod/prefix.yaml": "apiVersion: builtin\nkind: PrefixTransformer\nmetadata: {name: p}\nprefix: prod-\nfieldSpecs: [{path: metadata/name}]\n",
		"prod/vars":        "B=PLANTED\n",
		"prod/kustomization.yaml": `resources: [../base]
transformers: [prefix.yaml]
secretGenerator: [{name: s, literals: [A=PLANTED], envs: [vars]}]
patchesStrategicMerge:
- |
  apiVersion: v1
  kind: ConfigMap
  metadata: {name: c}
  data: {url: "http://web/a"}
`,
	})
	r.renders(kustomizationRef("prod"), "name: prod-c", `A: "***"`, `B: "***"`, "url: http://web/a")
	for _, broken := range []string{
		"resources: [absent.yaml]",
		"secretGenerator: [{name: s, literals: [PLANTED]}]",
		"secretGenerator: [{name: s, literals: [A=PLANTED1, A=PLANTED2]}]",
		"secretGenerator: [{name: s, envs: [vars]}]\nresources: [vars]",
		"patches:\n- patch: |\n    kind: Secret\n    stringData: {a: PLANTED}\n",
		"resources: [nameless.yaml]",
	} {
		r.write(files{"prod/kustomization.yaml": broken, "prod/nameless.yaml": "kind: Secret\nstringData: {a: PLANTED}\n"})
		if output := r.output(kustomizationRef("prod")); output.Status != evidence.StatusError || output.Stderr == "" {
			t.Errorf("%s: %+v", broken, output)
		}
	}
}

func TestAKustomizationStaysInTheRepository(t *testing.T) {
	// No program is on the PATH, so a check that let something by would show as a missing one.
	t.Setenv("PATH", t.TempDir())
	address := unvisited(t)
	r := newRepository(t, files{
		"../outside/kustomization.yaml": "", "k/out": "-> ../../outside", "top/kustomization.yml": "bases: [../k]",
		"k/exec.yaml": "apiVersion: example.com/v1\nkind: Exec\n", "k/patcher.yaml": "apiVersion: builtin\nkind: PatchTransformer\npath: " + address,
	})
	for kustomization, says := range map[string]string{
		"resources: ['" + strings.Replace(address, "//", "//a:PLANTED@", 1) + "/a?t=PLANTED']": "network",
		"Components: [GitHub.com/acme/web/base]":                                               "network",
		"resources: ['git@example.invalid:acme/web']":                                          "network",
		"x: &a {resources: ['" + address + "']}\n<<: *a":                                       "network",
		"patches: [{path: '" + address + "'}]":                                                 "network",
		"configMapGenerator: [{files: ['a=" + address + "']}]":                                 "network",
		"openapi: {path: '" + address + "'}":                                                   "network",
		"transformers: [patcher.yaml]":                                                         "network",
		"resources: [../../outside]":                                                           "leads out",
		"resources: [out]":                                                                     "leads out",
		"crds: ['" + r.path("k/exec.yaml") + "']":                                              "absolute",
		"helmCharts: [{name: a}]":                                                              "helmCharts",
		"generators: [exec.yaml]":                                                              "plugin",
		`generators: ["{apiVersion: builtin, kind: HelmChartInflationGenerator}"]`:             "plugin",
		"validators: [../top]":                                                                 "plugins from the folder",
	} {
		r.write(files{"k/kustomization.yaml": kustomization})
		r.refuses(kustomizationRef("top"), providers.AccessDenied, says)
	}
	r.write(files{"k/kustomization.yaml": "resources: [a\n"})
	r.refuses(kustomizationRef("top"), providers.InvalidResponse, "k/kustomization.yaml does not parse")
}
