package testcluster

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/hlx/hlx/internal/testkit/testenv"
)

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
