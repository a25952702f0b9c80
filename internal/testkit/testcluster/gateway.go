package testcluster

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/hlx/hlx/internal/testkit/testenv"
)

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
