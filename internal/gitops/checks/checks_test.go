package checks_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/hlx/hlx/internal/gitops/checks"
	"github.com/hlx/hlx/internal/gitops/kube"
	"github.com/hlx/hlx/internal/gitops/kube/kubetest"
	"github.com/hlx/hlx/internal/testkit/testenv"
)

const shopFile, argoFile = "apps/shop/shop.yaml", "argo/argo.yaml"

// healthy returns a repository with no fault, after each old text is replaced by the new one that follows it.
func healthy(t *testing.T, edits ...string) kubetest.Files {
	t.Helper()
	files := kubetest.Files{"values/cache.yaml": "size: 1\n"}
	for name, from := range map[string]string{shopFile: "shop.yaml", argoFile: "argo.yaml"} {
		text, err := os.ReadFile("testdata/" + from)
		if err != nil {
			t.Fatal(err)
		}
		files[name] = string(text)
	}
	for edit := range slices.Chunk(edits, 2) {
		if n := strings.Count(files[shopFile]+files[argoFile], edit[0]); n != 1 {
			t.Fatalf("%q occurs %d times", edit[0], n)
		}
		for _, name := range []string{shopFile, argoFile} {
			files[name] = strings.Replace(files[name], edit[0], edit[1], 1)
		}
	}
	return files
}

// spell gives each finding as its severity, check and message, and then the text of its line.
func spell(files kubetest.Files, findings []*checks.Finding) (texts []string) {
	checks.Sort(findings)
	for _, f := range findings {
		line := strings.Split(files[f.File], "\n")[f.Line-1]
		texts = append(texts, fmt.Sprintf("%s %s %s @ %s %s", f.Severity, f.Checks[0], f.Message, f.File, line))
	}
	return texts
}

func faults(t *testing.T, files kubetest.Files) []string {
	t.Helper()
	found := checks.Run(kubetest.Load(t, files.Source(t)))
	return spell(files, slices.DeleteFunc(found, func(f *checks.Finding) bool { return f.Severity == checks.Info }))
}

// fits reports whether a text has the parts of a pattern, between which is "…", in order.
func fits(text, pattern string) bool {
	for part := range strings.SplitSeq(pattern, "…") {
		var found bool
		if _, text, found = strings.Cut(text, part); !found {
			return false
		}
	}
	return true
}

// expect compares findings with patterns, one for each.
func expect(t *testing.T, got []string, patterns ...string) {
	t.Helper()
	if !slices.EqualFunc(got, patterns, fits) {
		t.Errorf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(patterns, "\n"))
	}
}

func TestEachFaultIsFoundAtItsLine(t *testing.T) {
	for _, c := range [][]string{
		{"selector: {app: web}", "selector: {app: store}", "error selectors…Deployment web, whose pods have app=web…@…selector: {app: store}"},
		{"selector: {app: web}", "selector: {app: web, teir: front}", "error selectors…no label teir…@…teir"},
		{"selector: {app: web}", "selector: {app: web, role: leader}", "warning selectors…no label role"},
		{"selector: {app: web}", "selector: {matchLabels: {app: web}}", "error selectors…without matchLabels"},
		{"matchLabels: {app: web}", "matchLabels: {app: site}", "error selectors…its own pod labels…@…app: site"},
		{"matchLabels: {app: web}", "matchExpressions: [{key: tier, operator: NotIn, values: [front]}]", "error selectors…(tier)"},
		{"targetPort: http", "targetPort: web", "error ports…http=8080…@…targetPort: web"},
		{"targetPort: http", "targetPort: 8081", "warning ports…targetPort 8081…@…8081"},
		{", targetPort: http", "", "warning ports…targetPort 80 is not"},
		{"targetPort: http", `targetPort: "8080"`, "error ports…without quotes"},
		{"targetPort: http", "targetPort: stats", "error ports…is TCP…as UDP"},
		{"containerPort: 8080", "containerPort: 8000", "warning ports…told to listen on 8080"},
		{"containerPort: 9100", "containerPort: 91000", "error ports…between 1 and 65535"},
		{"targetPort: http}", "targetPort: http}\n  - {port: 81, targetPort: http}", "error ports…port 81 has no name"},
		{"spec: {ports: [{port: 443}]}", "spec: {type: LoadBalancer, externalIPs: [192.0.2.1], ports: [{port: 443}]}", "warning ports…externalIPs"},
		{"path: /live, port: http", "path: /live, port: health", "error probes…named health…@…livenessProbe"},
		{"tcpSocket: {port: 8080}", "tcpSocket: {port: 3000}", "warning probes…port 3000…@…readinessProbe"},
		{"tcpSocket: {port: 8080}", "exec: {command: [curl, 'localhost:3000/up']}", "warning probes…port 3000"},
		{"tcpSocket: {port: 8080}, ", "", "error probes…exactly one of"},
		{"initialDelaySeconds: 10", "successThreshold: 2", "error probes…must be 1"},
		{"initialDelaySeconds: 10", "periodSeconds: -1", "error probes…periodSeconds"},
		{"initialDelaySeconds: 5", "initialDelaySeconds: 90", "warning probes…after 30 s…need 90 s…@…livenessProbe"},
		{"service: {name: web,", "service: {name: wbe,", "warning ingress…did you mean web?…@…wbe"},
		{"{number: 80}", "{number: 8080}", "error ingress…no port 8080…main=80"},
		{"{number: 80}", "{name: http}", "error ingress…http is its targetPort"},
		{"service: {name: web, port: {number: 80}}", "service: {name: pay, port: {number: 443}}", "error namespaces…but is in namespace bank"},
		{"], secretName: site-tls", "], secretName: other", "warning ingress…TLS Secret other"},
		{"hosts: [old.example.com]", "hosts: [new.example.com]", "warning ingress…TLS is set up for new"},
		{"ingressClassName: public", "ingressClassName: pubilc", "warning ingress…did you mean public?"},
		{"        pathType: Prefix\n", "", "error ingress…no pathType"},
		{"  parentRefs: [{name: front, namespace: edge, sectionName: secure}]\n", "", "error gateway…no parentRefs"},
		{"[{name: front, namespace: edge,", "[{name: back, namespace: edge,", "warning gateway…parent Gateway back"},
		{"[{name: front, namespace: edge,", "[{name: front,", "error namespaces…Gateway front…is in namespace edge"},
		{"sectionName: secure", "sectionName: https", "error gateway…no listener with the name https…@…parentRefs"},
		{"sectionName: secure", "port: 80", "error gateway…no listener with the port 80"},
		{"sectionName: secure", "sectionName: raw", "error gateway…take no HTTPRoute"},
		{"from: Selector", "from: Same", "error gateway…admits no routes from namespace shopping"},
		{`labels: {edge: "yes"}}` + "\n", "labels: {}}\n", "error gateway…from is Selector"},
		{"[shop.example.com]", "[shop.example.org]", "error gateway…NoMatchingListenerHostname…@…hostnames"},
		{"[{name: web, port: 80}]", "[{name: web, port: 8080}]", "error gateway…no port 8080"},
		{"[{name: web, port: 80}]", "[{name: web}]", "error gateway…has no port"},
		{"kind: HTTPRoute, namespace: shopping", "kind: HTTPRoute, namespace: other", "error gateway…RefNotPermitted…@…name: pay, namespace: bank"},
		{"kind: Service}]", "kind: Service, name: loans}]", "error gateway…ReferenceGrant shops does not cover it"},
		{"[{name: edge-tls}]", "[{name: site-tls, namespace: shopping}]", "error gateway…lets in a Gateway from edge"},
		{"{value: /cart}", "{value: /pay/}", "warning hosts…shop.example.com at /pay"},
		{"key: mode", "key: mood", "error references…ConfigMap settings has no key mood…@…key: mood"},
		{"key: password", "key: pasword", "error references…did you mean password?"},
		{"subPath: mode", "subPath: style", "warning references…no key style"},
		{"secretRef: {name: vaulted}", "secretRef: {name: fetch}", "warning references…Secret fetch is not in the repository"},
		{"serviceAccountName: runner", "serviceAccountName: walker", "warning references…ServiceAccount walker"},
		{"type: kubernetes.io/dockerconfigjson", "type: Opaque", "error references…image pull Secret registry is of type Opaque"},
		{"claimName: uploads", "claimName: upload", "warning references…did you mean uploads?"},
		{"{name: files, mountPath", "{name: file, mountPath", "error references…mounts file"},
		{"kind: Deployment, name: web", "kind: StatefulSet, name: web", "warning references…scale target StatefulSet web"},
		{"minReplicas: 2", "minReplicas: 9", "error references…above maxReplicas"},
		{"{name: uploads, namespace: shopping}", "{name: uploads, namespace: shoping}", "error namespaces…is in namespace shoping", "warning namespaces…did you mean shopping?"},
		{"{name: web, namespace: shopping} # workload", "{name: web} # workload\nspec: {}", "warning yaml…the key spec is repeated"},
		{"roleRef: {kind: Role, name: reader}", "roleRef: {kind: Role, name: writer}", "warning rbac…Role writer"},
		{"roleRef: {kind: Role,", "roleRef: {kind: ClusterRole,", "warning rbac…the only role of that name is a Role"},
		{"kind: RoleBinding", "kind: ClusterRoleBinding", "error rbac…only to a ClusterRole"},
		{"name: runner, namespace: shopping}]", "name: runner, namespace: default}]", "error namespaces…subject ServiceAccount runner"},
		{"resources: [pods]", "resources: [pods, deployments]", `warning rbac…API group "apps"`},
		{"[get, watch]", "[get, wacth]", "warning rbac…did you mean watch?"},
		{"web:1.4.2", "web:latest", "warning images…can change"},
		{"web:1.4.2", "web", "warning images…no tag"},
		{"web:1.4.2", "Web:1.4.2", "error images…not a valid reference"},
		{"web:1.4.2", "web:<no value>", "error images…no value"},
		{"image: registry.example.com:5000/shop/web:1.4.2", `image: "shop/web:"`, "error images…tag is empty"},
		{"image: registry.example.com:5000/shop/web:1.4.2", "image: IMAGE_NAME", "warning images…a pipeline replaces"},
		{"memory: 128Mi", "memory: 600Mi", "error resources…above its limit of 0.5Gi…@…requests"},
		{"memory: 128Mi", "memory: 128m", "warning resources…thousandths of a byte"},
		{"memory: 0.5Gi", "memory: 512MB", "error resources…no quantity"},
		{"memory: 0.5Gi", "memory: 512m", "error resources…above its limit", "error resources…thousandths"},
		{"cpu: 1,", "cpu: 500,", "warning resources…whole cores"},
		{"[--port=8080]", "[-Xmx1g]", "warning resources…OOMKilled"},
		{`value: "4"`, "value: 4", "error yaml…env[0].value is a number"},
		{"data: {mode: fast}", "data: {mode: fast}\n---\nkind: [", "error yaml…does not parse…@…kind: ["},
		{"path: apps/shop,", "path: apps/shpo,", "error argocd…did you mean apps/shop?…@…apps/shpo"},
		{"path: apps/shop, targetRevision: main", "path: apps/gone, targetRevision: v1", "warning argocd…revision v1 may have it"},
		{"path: apps/shop, ", "", "error argocd…neither source.path nor source.chart"},
		{"- repoURL: https://charts.example.com\n    chart", "- chart", "error argocd…sources[0].repoURL"},
		{"    targetRevision: 1.2.3\n", "", "error argocd…no targetRevision"},
		{"values/cache.yaml", "values/cash.yaml", "error argocd…value file values/cash.yaml"},
		{"ref: values", "ref: config", "error argocd…names a ref"},
		{"name: in-cluster, namespace: cache", "namespace: cache", "warning argocd…neither server nor name"},
		{"name: in-cluster, namespace: cache", "name: in-cluster", "warning argocd…no namespace"},
		{"project: default", "project: retial", "warning argocd…did you mean retail?"},
		{`namespace: "shop*"`, `namespace: "web*"`, "error argocd…does not permit namespace shopping…@…# shop"},
		{`["https://git.example.com/acme/*"]`, `["*", "!*/deploy"]`, "error argocd Application…does not permit the repository", "error argocd ApplicationSet"},
	} {
		t.Run(c[1], func(t *testing.T) { expect(t, ignoringStrays(faults(t, healthy(t, c[0], c[1]))), c[2:]...) })
	}
}

// ignoringStrays drops the one warning that the healthy repository is meant to have.
func ignoringStrays(found []string) []string {
	return slices.DeleteFunc(found, func(text string) bool { return strings.Contains(text, "Service pay: it is fixed in namespace bank") })
}

func TestWhatIsSoundIsLeftAlone(t *testing.T) {
	expect(t, faults(t, healthy(t)), "warning namespaces Service pay…its Application deploys to shopping")
	for _, edits := range [][]string{
		{"{name: web, namespace: shopping} # service", "{name: web}"},
		{"selector: {app: web}", "selector: {app: web, statefulset.kubernetes.io/pod-name: web-0}"},
		{"selector: {app: web}", "selector: {app: '${APP}'}"},
		{"targetPort: http", "targetPort: 8080"},
		{"targetPort: http", "targetPort: 7000", "[--port=8080]", "['--admin=:7000']"},
		{"initialDelaySeconds: 5", "initialDelaySeconds: 90", "        resources:\n", "        startupProbe: {grpc: {port: 8080}, failureThreshold: 30}\n        resources:\n"},
		{"{number: 80}", "{name: main}"},
		{"service: {name: web, port: {number: 80}}", "service: {name: redirect, port: {name: use-annotation}}"},
		{"key: mode}", "key: mood, optional: true}"},
		{"name: database, key: password", "name: vaulted, key: anything"},
		{"roleRef: {kind: Role, name: reader}", "roleRef: {kind: ClusterRole, name: view}"},
		{"web:1.4.2", "web@sha256:" + strings.Repeat("a", 64)},
		{"web:1.4.2", "web:${TAG}"},
		{"memory: 128Mi", "memory: 536870912"},
		{"resources: [pods]", "resources: [pods/log, nodes/stats]"},
		{"tcpSocket: {port: 8080}", "tcpSocket: {port: 10254}"},
		{`"*.example.com"`, "shop.example.com"},
		{"{path: {value: /cart}}", "{path: {value: /pay}, method: POST}"},
		{"[{name: front, namespace: edge, sectionName: secure}]", "[{group: '', kind: Service, name: web}]", "kind: ReferenceGrant", "kind: Other"},
		{"helm: {valueFiles: [$values/values/cache.yaml]}", "helm: {valueFiles: [$values/none.yaml, 'https://example.com/v.yaml'], ignoreMissingValueFiles: true}"},
		{"apiVersion: v1\nkind: ConfigMap", "apiVersion: serving.knative.dev/v1\nkind: Service\nmetadata: {name: web}\n---\napiVersion: v1\nkind: ConfigMap"},
	} {
		t.Run(edits[1], func(t *testing.T) { expect(t, ignoringStrays(faults(t, healthy(t, edits...)))) })
	}
}

func TestAHealthyCopyHidesNoFault(t *testing.T) {
	for _, c := range [][]string{
		{"labels: {app: web, tier: front}", "labels: {app: site}", "matchLabels: {app: web}", "matchLabels: {app: site}", "error selectors…@ apps/shop/"},
		{"data: {mode: fast}", "data: {speed: fast}", "        - {name: config, mountPath: /etc/mode, subPath: mode}\n", "", "error references…no key mode…@ apps/shop/"},
		{"kind: PersistentVolumeClaim", "kind: Other", "fast", "slow", "warning references…only another variant has one…@ apps/shop/"},
	} {
		files := healthy(t, c[:4]...)
		files["apps/copy/shop.yaml"] = healthy(t)[shopFile]
		expect(t, ignoringStrays(faults(t, files)), c[4])
	}
}

func route(name, namespace, section string) string {
	return fmt.Sprintf("---\napiVersion: gateway.networking.k8s.io/v1\nkind: HTTPRoute\nmetadata: {name: %s, namespace: %s}\n"+
		"spec: {parentRefs: [{name: g, namespace: e, sectionName: %s}], hostnames: [a.example.com]}\n", name, namespace, section)
}

func ingress(name, class, path string) string {
	return fmt.Sprintf("---\napiVersion: networking.k8s.io/v1\nkind: Ingress\nmetadata: {name: %s}\n"+
		"spec: {ingressClassName: %s, rules: [{host: A.example.com, http: {paths: [{path: %s, pathType: Prefix}]}}]}\n", name, class, path)
}

func TestHostsClashOnlyWhereTrafficIsContested(t *testing.T) {
	for name, c := range map[string]struct {
		files   kubetest.Files
		clashes int
	}{
		"two ingresses":          {kubetest.Files{"a/i.yaml": ingress("a", "x", "/"), "b/i.yaml": ingress("b", "x", "/")}, 1},
		"other paths":            {kubetest.Files{"a/i.yaml": ingress("a", "x", "/") + ingress("b", "x", "/b")}, 0},
		"other classes":          {kubetest.Files{"a/i.yaml": ingress("a", "x", "/") + ingress("b", "y", "/")}, 0},
		"one object twice over":  {kubetest.Files{"dev/i.yaml": ingress("a", "x", "/"), "prod/i.yaml": ingress("a", "x", "/")}, 0},
		"an ingress and a route": {kubetest.Files{"a/i.yaml": ingress("a", "x", "/") + route("r", "one", "s")}, 1},
		"two teams":              {kubetest.Files{"a/r.yaml": route("r", "one", "s"), "b/r.yaml": route("r", "two", "s")}, 1},
		"other listeners":        {kubetest.Files{"a/r.yaml": route("r", "one", "http") + route("q", "one", "https")}, 0},
	} {
		got := slices.DeleteFunc(faults(t, c.files), func(text string) bool { return !strings.HasPrefix(text, "warning hosts") })
		if len(got) != c.clashes {
			t.Errorf("%s: got %q, want %d clashes", name, got, c.clashes)
		}
	}
}

func TestAccessNamesWhatFallsShort(t *testing.T) {
	const binding, subject = "{name: reads, namespace: shopping}", "name: runner, namespace: shopping}]"
	for _, c := range []struct {
		verb, resource, namespace, want string
		edits                           []string
	}{
		{"GET", "pod", "", `info rbac Role reader…is granted get on pods…@…apiGroups`, nil},
		{"list", "pods", "", "error rbac Role reader…add list…@…verbs", nil},
		{"get", "pods/log", "", "error rbac Role reader…no rule here covers…@…rules:", nil},
		{"get", "pods", "bank", "error rbac RoleBinding reads…holds only in namespace shopping", nil},
		{"get", "deployments.apps", "", `error…lacks the API group "apps"`, []string{"[pods]", "[deployments]"}},
		{"get", "nodes", "", "error…need a ClusterRoleBinding", []string{"[pods]", "[nodes]"}},
		{"get", "pods", "", "warning…only for the names a", []string{"[pods]", "[pods]\n  resourceNames: [a]"}},
		{"get", "pods", "", "error…in namespace default…@…subjects", []string{subject, "name: runner, namespace: default}]"}},
		{"get", "pods", "", "error…spelled runer", []string{subject, "name: runer}]"}},
		{"get", "pods", "bank", "error…Role reader is in namespace shopping, not in bank", []string{binding, "{name: reads, namespace: bank}"}},
		{"get", "pods", "", "warning rbac ServiceAccount runner…no RoleBinding", []string{subject, "name: someone}]"}},
		{"get", "pods", "", "info…is granted", []string{"kind: ServiceAccount, " + subject, "kind: Group, name: 'system:serviceaccounts:shopping'}]"}},
		{"list", "services", "", "info…view allows it", []string{"kind: Role, name: reader", "kind: ClusterRole, name: view"}},
		{"get", "secrets", "", "error…view does not allow it", []string{"kind: Role, name: reader", "kind: ClusterRole, name: view"}},
		{"get", "pods", "", "warning…may not be granted", []string{"kind: Role, name: reader", "kind: ClusterRole, name: theirs"}},
	} {
		files := healthy(t, c.edits...)
		request, err := checks.NewRequest("system:serviceaccount:shopping:runner", c.verb, c.resource, c.namespace)
		if err != nil {
			t.Fatal(err)
		}
		expect(t, spell(files, checks.Access(kubetest.Load(t, files.Source(t)), request)), c.want)
	}
}

func TestAKustomizationThatIsNotRenderedProvesLess(t *testing.T) {
	const pod = "apiVersion: v1\nkind: Pod\nmetadata: {name: p}\nspec: {containers: [{name: c, image: 'a:1', env: [{name: A, valueFrom: {configMapKeyRef: {name: made, key: %s}}}]}]}\n"
	files := kubetest.Files{
		"base/kustomization.yaml": "resources: [pod.yaml]\nconfigMapGenerator: [{name: made, literals: [a=1], envs: [more.env], files: [c=app.conf]}]\n",
		"base/more.env":           "# note\nb=2\n", "base/app.conf": "x", "base/pod.yaml": fmt.Sprintf(pod, "b"),
	}
	expect(t, faults(t, files))
	files["base/pod.yaml"] = fmt.Sprintf(pod, "other")
	expect(t, faults(t, files), "error references…it has a, b, c…@ base/pod.yaml")
	files["prod/kustomization.yaml"] = "resources:\n- ../base\n- gone.yaml\npatches: [{path: patch.yaml}]\n"
	files["prod/patch.yaml"] = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: p}\nspec: {replicas: 2}\n"
	expect(t, faults(t, files), "error yaml lists prod/gone.yaml…@…- gone.yaml", "warning references…its patches could change this")
}

func TestAnObjectThatItsKustomizationLeavesOutIsNotDeployed(t *testing.T) {
	expect(t, faults(t, kubetest.Files{
		"app/kustomization.yaml": "resources: [pod.yaml]\n",
		"app/pod.yaml":           "apiVersion: v1\nkind: Pod\nmetadata: {name: p}\nspec: {containers: [{name: c, image: 'a:1', envFrom: [{configMapRef: {name: m}}]}]}\n",
		"app/map.yaml":           "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: m}\n",
	}), "warning references…only in app/map.yaml, which the kustomization beside it does not list")
}

func TestValuesThatAChartDoesNotKnow(t *testing.T) {
	chart := func(override string) kubetest.Files {
		return kubetest.Files{
			"c/Chart.yaml":            "name: c\ndependencies: [{name: db, condition: db.enabled}, {name: far}]\n",
			"c/values.yaml":           "replicaCount: 1\nimage: {tag: a}\nlabels: {}\nresources: {limits: {cpu: 1}}\n",
			"c/templates/a.yaml":      "{{ .Values.replicaCount }} {{ .Values.image.tag }} {{ toYaml .Values.resources }} {{ $.Values.undocumented.deep }}",
			"c/charts/db/Chart.yaml":  "name: db\n",
			"c/charts/db/values.yaml": "storage: 1Gi\n", "c/values-prod.yaml": override,
		}
	}
	expect(t, faults(t, chart("labels: {a: b}\nresources: {requests: {cpu: 1}}\nundocumented: {deep: 1}\nglobal: {a: 1}\nfar: {a: 1}\ndb: {enabled: true, storage: 2Gi}\n")))
	expect(t, faults(t, chart("replicas: 2\nimage:\n  tga: b\ntag: b\nstorage: 2Gi\ndb:\n  storge: 2Gi\n")),
		"warning helm…replicas…did you mean replicaCount?", "image.tga…did you mean image.tag?…@ c/values-prod.yaml   tga: b", "value tag…did you mean image.tag?",
		"as db.storage", "db.storge…did you mean storage?")
	files := chart("")
	files["c/values.yaml"] = "replicaCont: 1\n"
	expect(t, faults(t, files), "warning helm no template reads the value replicaCont, but one reads replicaCount")
}

// Any field may be null, absent or of another shape.
func TestNoShapeOfAFieldBreaksACheck(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range testenv.Size(300, 80) {
		files := healthy(t)
		for _, name := range []string{shopFile, argoFile} {
			lines := strings.Split(files[name], "\n")
			for range 12 {
				at := random.IntN(len(lines))
				if key, _, found := strings.Cut(lines[at], ": "); found && !strings.Contains(key, "{") {
					lines[at] = key + ": " + []string{"null", "[]", "{}", "7", "''", "[null, 1, {}]", "{name: null}"}[random.IntN(7)]
				}
			}
			files[name] = strings.Join(lines, "\n")
		}
		graph := kubetest.Load(t, files.Source(t))
		objects, problems := kube.Parse(shopFile, []byte(files[shopFile]))
		found := slices.Concat(checks.Run(graph), checks.Review(graph, objects, problems), checks.Access(graph, checks.Request{Account: "runner", Verb: "get"}))
		// spell fails on a line that its file does not have.
		if len(spell(files, found)) == 0 {
			t.Fatalf("no finding in:\n%s", files[shopFile])
		}
	}
}

func TestALabelThatIsFilledInLaterMayMeetASelector(t *testing.T) {
	const pod = "apiVersion: v1\nkind: Pod\nmetadata: {name: a, labels: {app: '%s'}}\nspec: {containers: [{name: a, image: 'a:1'}]}\n"
	const service = "---\napiVersion: v1\nkind: Service\nmetadata: {name: a}\nspec: {selector: {app: cart}, ports: [{port: 80}]}\n"
	isElse := func(finding string) bool { return !strings.Contains(finding, " selectors ") }
	expect(t, slices.DeleteFunc(faults(t, kubetest.Files{"a.yaml": fmt.Sprintf(pod, "${APP}") + service}), isElse))
	expect(t, slices.DeleteFunc(faults(t, kubetest.Files{"a.yaml": fmt.Sprintf(pod, "other") + service}), isElse), "app=cart matches no pod")
}
