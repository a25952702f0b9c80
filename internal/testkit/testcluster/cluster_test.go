package testcluster

import (
	"strings"
	"testing"
)

func TestClusterServesLogsEventsAndRoutes(t *testing.T) {
	c := Start(t)
	c.InstallGatewayAPI()
	c.Apply(`---
{apiVersion: v1, kind: Pod, metadata: {name: web, labels: {app: web}}, spec: {containers: [{name: app, image: web}]}}
---
{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: web}, spec: {hostnames: [web.example]}}
`)
	c.RunPod("default", "web", map[string]ContainerState{"app": {Restarts: 1}})
	c.SetLog("default", "web", "app", "now\n")
	c.SetPreviousLog("default", "web", "app", "before\n")
	c.AddEvent("default", Event{Name: "web", Reason: "BackOff", Message: "it keeps failing"})
	c.SetStatus("httproutes", "default", "web", "parents: [{controllerName: tester}]")
	reader := "--kubeconfig=" + c.Restricted("default", "reader", "pods")
	for want, args := range map[string][]string{
		"now\n": {"logs", "web"}, "before\n": {"logs", "web", "--previous"}, "it keeps failing": {"describe", "pod", "web"},
		"tester": {"get", "httproutes", "--output=json"}, "Running": {"get", "pods", reader},
	} {
		if got := c.Kubectl(args...); !strings.Contains(got, want) {
			t.Errorf("kubectl %q lacks %q:\n%s", args, want, got)
		}
	}
	if _, err := c.Try("", "get", "services", reader); err == nil || !strings.Contains(err.Error(), "Forbidden") {
		t.Errorf("the restricted account listed services: %v", err)
	}
}
