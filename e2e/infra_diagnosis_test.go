package e2e

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hlx/hlx/internal/app/toolsets"
	"github.com/hlx/hlx/internal/cli/skeleton"
	"github.com/hlx/hlx/internal/gitops/playbook"
	"github.com/hlx/hlx/internal/gitops/tools/infra"
	"github.com/hlx/hlx/internal/testkit/hlxtest"
	"github.com/hlx/hlx/internal/testkit/testenv"
	"github.com/hlx/hlx/internal/tools"
)

const diagnosisToken = "own-token-73519"

func diagnosisMachine(t *testing.T, files map[string]string) hlxtest.Machine {
	t.Helper()
	dir := t.TempDir()
	writeFiles(t, dir, files)
	return hlxtest.NewMachine(t, "REPO_PATH="+dir, "AZDO_TOKEN="+diagnosisToken)
}

func writeFiles(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

type diagnosisStep struct {
	playbook.Step
	Arguments hlxtest.Args `json:"arguments"`
}

func diagnosisSteps(client hlxtest.Client, pattern string) []diagnosisStep {
	var answer infra.Answer[struct{ Steps []diagnosisStep }]
	client.Decode("get_playbook", hlxtest.Args{"pattern": pattern}, &answer)
	return answer.Data.Steps
}

// diagnosisField reads a need's field from the first element of each list.
func diagnosisField(answer hlxtest.Document, field string) any {
	return answer.Get(strings.ReplaceAll(field, "[]", ".0"))
}

func diagnosisMistakes(t *testing.T, steps []diagnosisStep, step diagnosisStep) (mistakes []string) {
	tool, err := toolsets.All().Find(step.Tool)
	if err != nil {
		return []string{"the tool"}
	}
	mistakes = promptsCallMistakes(step.Tool, strings.Join(slices.AppendSeq(slices.Collect(maps.Keys(step.Arguments)), maps.Keys(step.Needs)), ","))
	for param, need := range step.Needs {
		if need.Optional && slices.ContainsFunc(tool.Params(), func(p tools.Param) bool { return p.Name == param && p.Required }) {
			mistakes = append(mistakes, "optional "+param)
		}
		if need.Field == "" {
			continue
		}
		source, err := toolsets.All().Find(steps[max(need.Step, 1)-1].Tool)
		if err != nil || need.Step == 0 || need.Step >= step.Number || diagnosisField(hlxtest.Parse(t, string(skeleton.Of(source.Output))), need.Field) == nil {
			mistakes = append(mistakes, need.Field)
		}
	}
	if runtime := toolsets.Of(tool) == infra.RuntimeToolset; step.Available == runtime || step.RequiresCluster && !runtime {
		mistakes = append(mistakes, "availability")
	}
	return mistakes
}

func TestDiagnosisPlaybooksNameRealToolsParametersAndFields(t *testing.T) {
	t.Parallel()
	client := diagnosisMachine(t, nil).Connect(nil)
	for _, pattern := range playbook.Patterns() {
		steps := diagnosisSteps(client, string(pattern))
		for _, step := range steps {
			if mistakes := diagnosisMistakes(t, steps, step); len(mistakes) > 0 {
				t.Errorf("%s, step %d, %s: %v", pattern, step.Number, step.Tool, mistakes)
			}
		}
		if last := steps[len(steps)-1]; last.Tool != "prepare_copilot_brief" || last.Number != len(steps) {
			t.Errorf("%s closes with %+v", pattern, last)
		}
	}
}

func TestDiagnosisClassifiesAndFindsPlaybooks(t *testing.T) {
	t.Parallel()
	client := diagnosisMachine(t, nil).Connect(nil)
	client.JSON("classify_problem", hlxtest.Args{"text": "ArgoCD is out of\r\nsync in this namespace", "top_n": 1}).Has(hlxtest.Want{
		"data.top_pattern": "argocd_out_of_sync", "data.classifications.*.confidence": "[0.71]", "data.classifications.0.signals": "[]", "data.omitted": 1,
	})
	if text := client.Text("classify_problem", hlxtest.Args{"text": "import failed"}); !strings.Contains(text, `"files":[],"data":{"classifications":[],"top_pattern":null}`) {
		t.Error(text)
	}
	client.Refuses("classify_problem", hlxtest.Args{"text": strings.Repeat("x", 1_000_001)}, "compress_logs")

	client.JSON("get_playbook", hlxtest.Args{"pattern": " Image-Pull Backoff"}).Has(hlxtest.Want{
		"data.pattern": "image_pull_backoff", "data.cluster_steps_available": false, "result": hlxtest.Containing("infra-runtime"),
	})
	unknown := client.Try("get_playbook", hlxtest.Args{"pattern": "dns"})
	hlxtest.Parse(t, unknown.Text).Has(hlxtest.Want{"result": hlxtest.Containing("port_mismatch, rbac_denial"), "data.steps": "[]", "data.key_resources": "[]"})
	if !unknown.IsError {
		t.Error("an unknown pattern is a success")
	}
}

func TestDiagnosisClusterStepsComeWithTheRuntimeTools(t *testing.T) {
	t.Parallel()
	path := "PATH=" + filepath.Dir(testenv.Program(t, "kubectl"))
	client := diagnosisMachine(t, nil).With(path, "HLX_TOOLSETS=infra,infra-runtime").Connect(nil)
	client.JSON("get_playbook", hlxtest.Args{"pattern": "image_pull_backoff"}).Has(hlxtest.Want{
		"data.cluster_steps_available": true, "data.steps.3.requires_cluster": true, "data.steps.3.available": true,
	})
}

func TestDiagnosisIssuesLastLiveAndEndWithAReplay(t *testing.T) {
	t.Parallel()
	machine := diagnosisMachine(t, map[string]string{"README.md": "shop"})
	issue := hlxtest.Args{
		"pattern": "RBAC denial", "resource": "Role/Web", "root_cause": "\x1b[1mstale " + diagnosisToken, "tool_order": []string{"b", "a"}, "resolved": true,
	}
	query := hlxtest.Args{"pattern": "rbac_denial"}
	client := machine.Connect(nil)
	client.JSON("record_issue", issue).Has(hlxtest.Want{"data.issue_id": 1, "data.pattern": "rbac_denial", "data.fingerprint": "35d95086b079b11a"})
	client.Refuses("record_issue", hlxtest.Args{"pattern": "dns"}, "port_mismatch")
	client.Refuses("query_history", hlxtest.Args{"pattern": "dns"}, "port_mismatch")
	client.Refuses("record_issue", hlxtest.Args{"pattern": "rbac_denial", "findings": []string{strings.Repeat("x", 2001)}}, "findings", "2000")
	client.Refuses("record_issue", hlxtest.Args{"pattern": "rbac_denial", "findings": slices.Repeat([]string{"x"}, 20_000)}, "20000")
	client.JSON("record_issue", hlxtest.Args{"pattern": "port_mismatch"}).Has(hlxtest.Want{"data.issue_id": 2})
	machine.Connect(nil).JSON("query_history", query).Has(hlxtest.Want{
		"data.past_issues.*.root_cause": "[stale ***]", "data.common_causes.*.count": "[1]", "data.best_tool_order": "[b a]",
		"data.global_stats": "map[resolved:1 total_issues:2 unresolved:1]",
	})

	url := machine.Serve()
	for header, want := range map[string]int{"Accept: application/json": 2, "X-GitHub-Token: another-callers-token": 0} {
		reply := serveAs(t, url, header, "Content-Type: application/json").do("POST /query-history", `{"pattern":"rbac_denial"}`)
		hlxtest.Parse(t, reply.Body).Has(hlxtest.Want{"data.global_stats.total_issues": want})
	}

	machine.Run("collect", "gitops", "--export", "snapshot").Says("Snapshot:")
	for range 2 {
		replay := machine.With("HLX_EVAL_SNAPSHOT=" + machine.Path("snapshot")).Connect(nil)
		replay.JSON("query_history", query).Has(hlxtest.Want{"data.past_issues": "[]", "data.common_causes": "[]", "data.best_tool_order": "[]"})
		replay.JSON("record_issue", issue).Has(hlxtest.Want{"data.issue_id": 1})
		replay.JSON("query_history", query).Has(hlxtest.Want{"data.past_issues.*.id": "[1]"})
	}
}

func TestDiagnosisCompressesAndBriefsWithoutSecrets(t *testing.T) {
	t.Parallel()
	client := diagnosisMachine(t, nil).Connect(nil)
	log := strings.Repeat("served\n", 5000) + "error: own-token\x1b[0m-73519 and ghp_" + strings.Repeat("a1B2", 9) + " were refused\n"
	client.JSON("compress_logs", hlxtest.Args{"log_text": log, "max_chars": 35}).Has(hlxtest.Want{
		"data.excerpt": "error: *** and *** were refused", "data.excerpt_lines": "[5001]", "data.log_type": "generic", "data.signals": "[]",
	})

	brief := hlxtest.Args{
		"question": "Q", "detected_pattern": "P", "confidence": 0.5, "affected_files": []string{"a.yaml"}, "relevant_resources": []string{"R"},
		"findings": []string{"F", diagnosisToken}, "likely_cause": "L", "past_causes": []string{"H"}, "checks_performed": []string{"C"},
		"missing_evidence": []string{"M"}, "recommended_next_step": "N", "ask_copilot": "A",
	}
	client.JSON("prepare_copilot_brief", brief).Has(hlxtest.Want{
		"result": "**Problem:** Q\n\n**Pattern:** P (confidence 0.50)\n\n**Files:**\n- a.yaml\n\n**Resources:**\n- R\n\n**Findings:**\n- F\n- ***\n\n" +
			"**Likely cause:** L\n\n**Past causes:**\n- H\n\n**Checks:**\n- C\n\n**Missing evidence:**\n- M\n\n**Next step:** N\n\n**Request:** A",
		"files": "[a.yaml]", "data.verbosity": "compact", "data.confidence": 0.5, "data.omitted": "[]",
	})
	client.JSON("prepare_copilot_brief", hlxtest.Args{"question": "Q"}).Has(hlxtest.Want{"result": "**Problem:** Q", "data.findings": "[]"})
	client.Refuses("prepare_copilot_brief", hlxtest.Args{"question": "Q", "confidence": 1.5}, "at most 1")
}

func diagnosisCheckout() map[string]string {
	return map[string]string{
		"shop/deployment.yaml": `apiVersion: apps/v1
kind: Deployment
metadata: {name: cart, namespace: shop}
spec:
  selector: {matchLabels: {app: cart}}
  template:
    metadata: {labels: {app: cart}}
    spec:
      serviceAccountName: cart
      containers:
        - name: cart
          image: registry.example/cart:1.4.0
          ports: [{name: web, containerPort: 8080}]
          readinessProbe: {httpGet: {path: /ready, port: web}}
          envFrom: [{configMapRef: {name: settings}}]
          resources: {requests: {memory: 64Mi}, limits: {memory: 128Mi}}
`,
		"shop/settings.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings, namespace: shop}\ndata: {mode: live}\n",
		"shop/service.yaml": `apiVersion: v1
kind: Service
metadata: {name: cart, namespace: shop}
spec:
  selector: {app: cart}
  ports: [{port: 80, targetPort: web}]
`,
		"shop/ingress.yaml": `apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: cart, namespace: shop}
spec:
  ingressClassName: nginx
  rules:
    - host: old.example
      http:
        paths: [{path: /cart, pathType: Prefix, backend: {service: {name: cart, port: {number: 80}}}}]
`,
		"shop/route.yaml": `apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge, namespace: shop}
spec:
  gatewayClassName: envoy
  listeners: [{name: http, protocol: HTTP, port: 80}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: cart, namespace: shop}
spec:
  parentRefs: [{name: edge}]
  hostnames: [new.example]
  rules: [{backendRefs: [{name: cart, port: 80}]}]
`,
		"shop/rbac.yaml": `apiVersion: v1
kind: ServiceAccount
metadata: {name: cart, namespace: shop}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: reader, namespace: shop}
rules: [{apiGroups: [""], resources: [pods], verbs: [get, list]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: reader, namespace: shop}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: reader}
subjects: [{kind: ServiceAccount, name: cart, namespace: shop}]
`,
		"apps/shop.yaml": `apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: shop, namespace: argocd}
spec:
  project: default
  source: {repoURL: "https://git.example/deploy.git", path: shop}
  destination: {server: "https://kubernetes.default.svc", namespace: shop}
`,
		"chart/Chart.yaml":            "apiVersion: v2\nname: banner\nversion: 1.0.0\n",
		"chart/values.yaml":           "banner: {text: hello}\n",
		"chart/templates/banner.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: banner}\ndata:\n  text: {{ .Values.banner.text }}\n",
	}
}

// fill completes the step's arguments from what was told and from earlier answers, and reports whether it can be made.
func (step diagnosisStep) fill(told hlxtest.Args, answers map[int]hlxtest.Document) bool {
	for param, need := range step.Needs {
		value := told[param]
		if answer, made := answers[need.Step]; made {
			value = diagnosisField(answer, need.Field)
		}
		if value != nil {
			step.Arguments[param] = value
		}
		step.Available = step.Available && (value != nil || need.Optional)
	}
	return step.Available
}

// diagnosisFollow makes every call that it has the values for, and returns the text that the calls read.
func diagnosisFollow(client hlxtest.Client, pattern string, told hlxtest.Args) (read string) {
	answers := map[int]hlxtest.Document{}
	for _, step := range diagnosisSteps(client, pattern) {
		if step.fill(told, answers) {
			if answers[step.Number] = client.JSON(step.Tool, step.Arguments); step.Tool == "read_file_slice" {
				read += answers[step.Number].Text("data.content")
			}
		}
	}
	return read
}

func TestDiagnosisPlaybooksLeadToPlantedFaults(t *testing.T) {
	t.Parallel()
	for i, fault := range []struct {
		file, sound, broken, report string
		told                        hlxtest.Args
	}{
		{"apps/shop.yaml", "path: shop", "path: store", "ComparisonError: store: app path does not exist", hlxtest.Args{"query": "path store"}},
		{"shop/deployment.yaml", "name: settings", "name: setings", `CreateContainerConfigError: configmap "setings" not found`, nil},
		{"shop/deployment.yaml", "1.4.0", "1.4.9", `Back-off pulling image "registry.example/cart:1.4.9"`, hlxtest.Args{"query": "registry.example/cart:1.4.9"}},
		{"shop/service.yaml", "app: cart", "app: kart", `Service "shop/cart" does not have any active Endpoint.`, nil},
		{"shop/ingress.yaml", "name: cart, port", "name: kart, port", `Error obtaining Endpoints for Service "shop/kart"`, nil},
		{"shop/route.yaml", "name: cart, port", "name: kart, port", "reason: BackendNotFound", nil},
		{"shop/deployment.yaml", "port: web", "port: www", `Readiness probe errored: strconv.Atoi: parsing "www"`, nil},
		{"chart/templates/banner.yaml", "banner.text", "baner.text", "nil pointer evaluating interface {}.text", hlxtest.Args{"query": "baner.text"}},
		{"shop/deployment.yaml", "name: cart, namespace: shop", "name: cart, namespace: store", `namespaces "store" not found`, hlxtest.Args{"query": "namespace store"}},
		{"shop/service.yaml", "targetPort: web", "targetPort: www", "no suitable port for manifest", nil},
		{"shop/rbac.yaml", "[get, list]", "[get]", `User "system:serviceaccount:shop:cart" cannot list resource "pods" in the namespace "shop"`,
			hlxtest.Args{"service_account": "system:serviceaccount:shop:cart", "verb": "list", "resource": "pods"}},
	} {
		pattern := string(playbook.Patterns()[i])
		t.Run(pattern, func(t *testing.T) {
			t.Parallel()
			files := diagnosisCheckout()
			files[fault.file] = strings.Replace(files[fault.file], fault.sound, fault.broken, 1)
			client := diagnosisMachine(t, files).Connect(nil)
			client.JSON("classify_problem", hlxtest.Args{"text": fault.report}).Has(hlxtest.Want{"data.top_pattern": pattern})
			told := hlxtest.Args{"question": fault.report}
			maps.Copy(told, fault.told)
			if read := diagnosisFollow(client, pattern, told); !strings.Contains(read, fault.broken) {
				t.Errorf("the playbook read:\n%s", read)
			}
		})
	}
}
