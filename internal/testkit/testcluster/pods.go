package testcluster

import (
	"cmp"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"
)

// ContainerState is what a kubelet would report of a container. The zero value runs and is ready, or for an init
// container has completed.
type ContainerState struct {
	// Waiting is a reason such as CrashLoopBackOff or ImagePullBackOff, and Message explains it.
	Waiting, Message string
	NotReady         bool
	Restarts         int
	// LastReason, such as OOMKilled or Error, and LastExitCode tell how the run before the last restart ended.
	LastReason   string
	LastExitCode int
}

const startedAt = "2026-01-02T03:04:05Z"

// RunPod puts a pod on the node and reports its containers' states, by name. Its phase and readiness follow from them.
// For anything else, call SetStatus afterwards.
func (c *Cluster) RunPod(namespace, name string, states map[string]ContainerState) {
	c.t.Helper()
	var pod struct {
		Spec struct {
			NodeName                   string
			InitContainers, Containers []struct{ Name, Image string }
		}
	}
	path := collection("pods", namespace) + "/" + name
	c.call(http.MethodGet, path, "", &pod)
	if pod.Spec.NodeName == "" {
		c.call(http.MethodPost, path+"/binding", fmt.Sprintf("{metadata: {name: %q}, target: {name: %s}}", name, NodeName), nil)
	}
	phase, ready := "Running", "True"
	report := func(containers []struct{ Name, Image string }, settled string) string {
		var statuses []string
		for _, container := range containers {
			state := states[container.Name]
			if state.Waiting != "" && state.Restarts == 0 {
				phase = "Pending"
			}
			if !state.ready() {
				ready = "False"
			}
			statuses = append(statuses, state.status(container.Name, container.Image, settled))
		}
		return strings.Join(statuses, ", ")
	}
	initial := report(pod.Spec.InitContainers, "terminated: {reason: Completed, exitCode: 0}")
	regular := report(pod.Spec.Containers, fmt.Sprintf("running: {startedAt: %q}", startedAt))
	// Endpoints refuse a loopback address. This one is reserved for documentation, and nothing connects to it.
	c.podIPs++
	c.SetStatus("pods", namespace, name, fmt.Sprintf(
		"{phase: %s, podIP: %[2]s, podIPs: [{ip: %[2]s}], conditions: [{type: Ready, status: %[3]q}], initContainerStatuses: [%[4]s], containerStatuses: [%[5]s]}",
		phase, fmt.Sprintf("192.0.2.%d", c.podIPs%254+1), ready, initial, regular))
}

func (s ContainerState) ready() bool { return s.Waiting == "" && !s.NotReady }

func (s ContainerState) status(name, image, state string) string {
	if s.Waiting != "" {
		state = fmt.Sprintf("waiting: {reason: %q, message: %q}", s.Waiting, s.Message)
	}
	var last string
	if s.Restarts > 0 {
		last = fmt.Sprintf("terminated: {reason: %q, exitCode: %d}", cmp.Or(s.LastReason, "Error"), cmp.Or(s.LastExitCode, 1))
	}
	return fmt.Sprintf("{name: %q, image: %q, ready: %t, restartCount: %d, state: {%s}, lastState: {%s}}", name, image, s.ready(), s.Restarts, state, last)
}

// Event is something that happened to an object.
type Event struct {
	// Kind defaults to Pod, Type to Warning, Component to kubelet and Count to 1.
	Kind, Name, Type, Reason, Message, Component string
	Count                                        int
	// LastSeen defaults to now.
	LastSeen time.Time
}

// AddEvent records an event. That of a pod which exists also shows in kubectl describe.
func (c *Cluster) AddEvent(namespace string, e Event) {
	c.t.Helper()
	var object struct{ Metadata struct{ UID string } }
	if pod := collection("pods", namespace) + "/" + e.Name; cmp.Or(e.Kind, "Pod") == "Pod" && c.answers(pod) {
		c.call(http.MethodGet, pod, "", &object)
	}
	c.events++
	seen := cmp.Or(e.LastSeen, time.Now()).UTC().Format(time.RFC3339)
	c.call(http.MethodPost, collection("events", namespace), fmt.Sprintf(`metadata: {name: "%s.%06d"}
involvedObject: {kind: %q, namespace: %q, name: %q, uid: %q}
type: %q
reason: %q
message: %q
source: {component: %q}
count: %d
firstTimestamp: %q
lastTimestamp: %q
`, e.Name, c.events, cmp.Or(e.Kind, "Pod"), namespace, e.Name, object.Metadata.UID, cmp.Or(e.Type, "Warning"), e.Reason, e.Message,
		cmp.Or(e.Component, "kubelet"), cmp.Or(e.Count, 1), seen, seen), nil)
}

// NodeName is the cluster's one node.
const NodeName = "node-1"

type logName struct {
	namespace, pod, container string
	previous                  bool
}

// SetLog sets what kubectl logs prints for a container. Its pod must have been given a status.
func (c *Cluster) SetLog(namespace, pod, container, text string) {
	c.logs.Store(logName{namespace, pod, container, false}, text)
}

// SetPreviousLog is SetLog for kubectl logs --previous.
func (c *Cluster) SetPreviousLog(namespace, pod, container, text string) {
	c.logs.Store(logName{namespace, pod, container, true}, text)
}

// startKubelet serves the one route of a kubelet that the API server needs for logs.
func (c *Cluster) startKubelet() {
	routes := http.NewServeMux()
	routes.HandleFunc("GET /containerLogs/{namespace}/{pod}/{container}", func(w http.ResponseWriter, r *http.Request) {
		name := logName{r.PathValue("namespace"), r.PathValue("pod"), r.PathValue("container"), r.FormValue("previous") == "true"}
		if text, found := c.logs.Load(name); found {
			_, _ = io.WriteString(w, text.(string)) // A reader that left is not the kubelet's concern.
		} else if name.previous {
			http.Error(w, fmt.Sprintf("previous terminated container %q in pod %q not found", name.container, name.pod), http.StatusBadRequest)
		}
	})
	c.kubelet = httptest.NewUnstartedServer(routes)
	c.kubelet.Config.ErrorLog = log.New(io.Discard, "", 0)
	c.kubelet.StartTLS()
	c.t.Cleanup(c.kubelet.Close)
}

func (c *Cluster) addNode() {
	c.call(http.MethodPost, "/api/v1/nodes", fmt.Sprintf(`metadata: {name: %s}
status:
  addresses: [{type: InternalIP, address: 127.0.0.1}]
  daemonEndpoints: {kubeletEndpoint: {Port: %d}}
`, NodeName, c.kubelet.Listener.Addr().(*net.TCPAddr).Port), nil)
}
