package testcluster

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/hlx/hlx/internal/testkit/testenv"
)

// Try runs kubectl as the administrator. Its error holds what kubectl said.
func (c *Cluster) Try(stdin string, args ...string) (string, error) {
	var stderr strings.Builder
	kubectl := exec.Command(testenv.Program(c.t, "kubectl"), args...)
	kubectl.Env, kubectl.Stdin, kubectl.Stderr = []string{c.Env(), "HOME=" + c.dir}, strings.NewReader(stdin), &stderr
	stdout, err := kubectl.Output()
	if err != nil {
		err = fmt.Errorf("kubectl %q: %w: %s", args, err, &stderr)
	}
	return string(stdout), err
}

// Kubectl runs a command that must succeed, and returns what it printed.
func (c *Cluster) Kubectl(args ...string) string {
	c.t.Helper()
	stdout, err := c.Try("", args...)
	c.must(err)
	return stdout
}

// Apply applies YAML documents in order. A namespace must come before its objects.
func (c *Cluster) Apply(documents string) {
	c.t.Helper()
	_, err := c.Try(documents, "apply", "--validate=false", "--filename=-")
	c.must(err)
}

// SetStatus merges YAML into the status of an object, whose type is one of evidence.ObjectTypes.
func (c *Cluster) SetStatus(objectType, namespace, name, status string) {
	c.t.Helper()
	var parsed any
	c.must(yaml.Unmarshal([]byte(status), &parsed))
	encoded, err := json.Marshal(parsed)
	c.must(err)
	c.call(http.MethodPatch, collection(objectType, namespace)+"/"+name+"/status", `{"status":`+string(encoded)+`}`, nil)
}

func collection(objectType, namespace string) string {
	group := map[string]string{
		"ingresses": "/apis/networking.k8s.io/v1", "gateways": "/apis/" + gatewayGroup + "/v1", "httproutes": "/apis/" + gatewayGroup + "/v1",
	}[objectType]
	return cmp.Or(group, "/api/v1") + "/namespaces/" + namespace + "/" + objectType
}

// call makes a request that must succeed, which is much quicker than running kubectl. into may be nil.
func (c *Cluster) call(method, path, body string, into any) {
	c.t.Helper()
	answer, err := c.request(c.adminToken, method, path, body)
	c.must(err)
	if into != nil {
		c.must(json.Unmarshal(answer, into))
	}
}

func (c *Cluster) answers(path string) bool {
	_, err := c.request(c.adminToken, http.MethodGet, path, "")
	return err == nil
}

func (c *Cluster) request(token, method, path, body string) ([]byte, error) {
	request, err := http.NewRequest(method, c.url+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Content-Type", "application/yaml")
	if method == http.MethodPatch {
		request.Header.Set("Content-Type", "application/merge-patch+json")
	}
	response, err := c.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode >= http.StatusMultipleChoices {
		err = fmt.Errorf("%s %s: %s: %s", method, path, response.Status, answer)
	}
	return answer, err
}

const gatewayGroup = "gateway.networking.k8s.io"

// definition accepts any fields, where the Gateway API's own definitions validate and default them.
const definition = `metadata:
  name: %[1]s.%[3]s
  annotations: {api-approved.kubernetes.io: "unapproved, for tests"}
spec:
  group: %[3]s
  scope: Namespaced
  names: {kind: %[2]s, plural: %[1]s}
  versions:
    - {name: v1, served: true, storage: true, subresources: {status: {}}, schema: %[4]s}
    - {name: v1beta1, served: true, storage: false, subresources: {status: {}}, schema: %[4]s}
`

// InstallGatewayAPI defines Gateway, HTTPRoute and ReferenceGrant.
func (c *Cluster) InstallGatewayAPI() {
	c.t.Helper()
	const schema = "{openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}"
	for _, kind := range []string{"Gateway", "HTTPRoute", "ReferenceGrant"} {
		c.call(http.MethodPost, "/apis/apiextensions.k8s.io/v1/customresourcedefinitions",
			fmt.Sprintf(definition, strings.ToLower(kind)+"s", kind, gatewayGroup, schema), nil)
	}
	testenv.Eventually(c.t, "the Gateway API to be served", func() bool {
		listed, err := c.Try("", "api-resources", "--api-group="+gatewayGroup, "--output=name")
		return err == nil && len(strings.Fields(listed)) == 3
	})
}

// Restricted makes a service account that may get and list only some resources of one namespace, such as pods and
// pods/log, and returns the path of its kubeconfig. The context has that namespace.
func (c *Cluster) Restricted(namespace, account string, resources ...string) string {
	c.t.Helper()
	accounts, rbac := collection("serviceaccounts", namespace), "/apis/rbac.authorization.k8s.io/v1/namespaces/"+namespace
	c.call(http.MethodPost, accounts, fmt.Sprintf("metadata: {name: %q}", account), nil)
	var issued struct{ Status struct{ Token string } }
	c.call(http.MethodPost, accounts+"/"+account+"/token", "spec: {expirationSeconds: 3600}", &issued)
	if len(resources) > 0 {
		c.call(http.MethodPost, rbac+"/roles", fmt.Sprintf(`{metadata: {name: %q}, rules: [{apiGroups: ["*"], verbs: [get, list], resources: [%s]}]}`,
			account, strings.Join(resources, ", ")), nil)
		c.call(http.MethodPost, rbac+"/rolebindings", fmt.Sprintf(
			"{metadata: {name: %[1]q}, roleRef: {kind: Role, name: %[1]q}, subjects: [{kind: ServiceAccount, name: %[1]q, namespace: %[2]q}]}",
			account, namespace), nil)
		c.awaitAccess(issued.Status.Token, namespace, resources[0])
	}
	return c.kubeconfig(issued.Status.Token, namespace)
}

// awaitAccess is needed because the authorizer learns of a binding a moment after it is stored.
func (c *Cluster) awaitAccess(token, namespace, resource string) {
	c.t.Helper()
	resource, subresource, _ := strings.Cut(resource, "/")
	review := fmt.Sprintf("spec: {resourceAttributes: {namespace: %q, verb: get, resource: %q, subresource: %q}}", namespace, resource, subresource)
	testenv.Eventually(c.t, "the role to take effect", func() bool {
		answer, err := c.request(token, http.MethodPost, "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews", review)
		return err == nil && strings.Contains(string(answer), `"allowed":true`)
	})
}
