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
