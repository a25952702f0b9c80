package playbook

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// messages imitate what each component prints, generic words and all.
var messages = map[Pattern][]string{
	ArgoCDOutOfSync: {
		`ComparisonError: Failed to load target state: rpc error: code = Unknown desc = apps/ingress: app path does not exist`,
		`kustomization path not found: stat /tmp/kustomization-1/apps/ingress: no such file or directory`,
		`InvalidSpecError: application repo https://git.example/helm-values.git is not permitted in project 'shop'`,
		`NAME NAMESPACE STATUS HEALTH\nshop shop OutOfSync Healthy`,
		`Application.argoproj.io "ingress" is invalid: spec.destination.namespace: Required value`,
		`one or more objects failed to apply, reason: Deployment.apps "gateway" is invalid: field is immutable`,
	},
	CrashLoop: {
		`Back-off restarting failed container gateway in pod gateway-0_shop(1f)`,
		`Namespace: shop Port: 80/TCP Reason: CrashLoopBackOff Readiness probe failed: dial tcp 10.0.0.4:80: connect: connection refused Last State: Terminated Reason: OOMKilled`,
		`Error: couldn't find key port in ConfigMap shop/ingress`,
		"State:  Terminated\n  Reason:  Error\n  Exit Code:  2",
		`the cart container ended with exit code 1`,
	},
	ImagePull: {
		`Back-off pulling image "registry.example/ingress/gateway:9"`,
		`Failed to pull image "registry.example/cart:9": dial tcp 10.1.1.1:443: connect: connection refused`,
		`failed to resolve reference "registry.example/cart:9": 401 Unauthorized, 403 Forbidden`,
		`Error: InvalidImageName`,
	},
	ServiceUnreachable: {
		`Service "ingress/cart" does not have any active Endpoint.`,
		`upstream connect error or disconnect/reset before headers. reset reason: connection failure`,
		`{"response_code":503,"response_code_details":"no_healthy_upstream","route_name":"httproute/shop/cart"}`,
		`failed calling webhook "check.ingress.example": no endpoints available for service "ingress-admission"`,
		`dial tcp 10.0.0.9:5432: connect: connection refused`,
	},
	IngressRouting: {
		`Error obtaining Endpoints for Service "shop/cart": no object matching key "shop/cart" in local store`,
		`"Ignoring ingress because of error while validating ingress class" ingress="namespace/gateway"`,
		`Error getting SSL certificate "shop/tls": local SSL certificate shop/tls was not found`,
		`Error: UPGRADE FAILED: host "shop.example" and path "/" is already defined in ingress shop/old`,
	},
	GatewayBackend: {
		`reason: BackendNotFound message: Service "cart" not found in namespace shop`,
		`Backend ref to Service other/cart not permitted by any ReferenceGrant`,
		`Reason: NotAllowedByListeners Namespace: ingress Port: 443`,
		`{"status":"False","type":"ResolvedRefs"}`,
	},
	ProbeFailure: {
		`Readiness probe failed: Get "http://10.0.0.4:81/ready": dial tcp 10.0.0.4:81: connect: connection refused`,
		`Container cart failed liveness probe, will be restarted. Back-off restarting failed container: CrashLoopBackOff, exit code 137`,
		`Startup probe errored: strconv.Atoi: parsing "web": invalid syntax`,
	},
	HelmValues: {
		`Error: template: shop/templates/ingress.yaml:9:14: executing "shop/templates/ingress.yaml" at <.Values.ingress.port>: nil pointer evaluating interface {}.port`,
		`Error: execution error at (shop/templates/rolebinding.yaml:4:9): serviceAccount.namespace is required`,
		`ComparisonError: failed to generate manifest: Error: YAML parse error on shop/templates/gateway.yaml: bad indent`,
		`Error: values don't meet the specifications of the schema(s): - ingress.port: Invalid type`,
	},
	NamespaceMismatch: {
		`error when creating "rbac/rolebinding.yaml": namespaces "shop" not found`,
		`the namespace from the provided object "ingress" does not match the namespace "shop"`,
		`one or more objects failed to apply, reason: namespaces "shop" not found`,
	},
	PortMismatch: {
		`error: Service gateway does not have a service port 81`,
		`no suitable port for manifest: 1f`,
		`the Service has targetPort 81 but the container listens on 80`,
	},
	RBACDenial: {
		`ingresses.networking.k8s.io is forbidden: User "system:serviceaccount:shop:cart" cannot watch resource "ingresses" in API group "networking.k8s.io" in the namespace "shop"`,
		`{"msg":"sync failed: secrets is forbidden: User \"dev\" cannot create resource \"secrets\" in the namespace \"argocd\""}`,
		`Failed to watch *v1.Namespace: unknown (get namespaces)`,
	},
}

func TestMessagesPutTheirPatternOnTopHoweverTheyAreWritten(t *testing.T) {
	for _, want := range Patterns() {
		if len(messages[want]) == 0 {
			t.Errorf("%s has no message", want)
		}
		for _, message := range messages[want] {
			for _, text := range []string{
				message, strings.ToUpper(strings.ReplaceAll(message, `\n`, "\n")), strings.ReplaceAll(message, " ", " \r\n\t "),
				"\ufeff" + strings.ReplaceAll(message, " ", "\x1b[0m\u00a0\x1b[31m"), fmt.Sprintf(`level=error msg=%q`, message),
			} {
				if got := Classify(WordsOf(text)); len(got) == 0 || got[0].Pattern != want {
					t.Errorf("%q is not %s: %+v", text, want, got)
				}
			}
		}
	}
}

func TestPartsOfWordsAndIdiomsAreNoKeywords(t *testing.T) {
	for _, text := range []string{
		"cannot import the report", "502 Bad Gateway", "504 Gateway Timeout", "504 Gateway Time-out", "bad\n  gateway", "overwhelmed", "HTTP_PORT",
		"##[error]Process completed with exit code 1.", "make ended with exit code 1", "the pod ended with exit code 12",
		"Waiting for pod to start\nERROR: Job failed: command terminated with exit code 1", "invalid memory address or nil pointer dereference",
		`pods "cart" is forbidden: exceeded quota`, "status: \"True\"\ntype: ResolvedRefs", "Liveness: http-get http://:80/ delay=0s",
	} {
		if got := Classify(WordsOf(text)); len(got) > 0 {
			t.Errorf("%q gives %+v", text, got)
		}
	}
}

func TestConfidenceCountsDistinctKeywords(t *testing.T) {
	for text, want := range map[string]string{
		"argocd is out of sync, Out Of\nSync":    "[argocd_out_of_sync 0.71 [argocd out of sync]]",
		"exit code 137":                          "[crashloop_backoff 0.36 [exit code 137]]",
		"crash loop, exit code 1":                "[crashloop_backoff 0.71 [crash loop exit code 1]]",
		"Back-off pulling image":                 "[image_pull_backoff 0 []]",
		"Bad Gateway from the gateway":           "[gateway_backend_failure 0.36 [gateway]]",
		"its parentRefs, backendRefs, HTTPRoute": "[gateway_backend_failure 1 [httproute parentref backendref]]",
		"connection refused":                     "[service_unreachable 0.42 [connection refused] port_mismatch 0.42 [connection refused]]",
	} {
		var got []any
		for _, c := range Classify(WordsOf(text)) {
			got = append(got, c.Pattern, c.Confidence, c.MatchedKeywords)
		}
		if fmt.Sprint(got) != want {
			t.Errorf("%q gives %v", text, got)
		}
	}
}

// A form without literals would run its expression over every text.
func TestEveryFormCompilesAndHasLiterals(t *testing.T) {
	for _, ofPattern := range signals() {
		for _, s := range ofPattern {
			for _, f := range s.forms {
				if f.regexp().MatchString("") || len(f.literals) == 0 || slices.Contains(f.literals, "") {
					t.Errorf("%s has the literals %q", f.regexp(), f.literals)
				}
			}
		}
	}
}
