package checks

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/hlx/hlx/internal/gitops/kube"
	"github.com/hlx/hlx/internal/text"
)

const (
	maxPort     = 65535
	maxPortName = 15
	kindService = "service"
)

func checkPorts(s subject) {
	for _, container := range s.Containers() {
		for _, port := range container.Items("ports") {
			s.checkPortNumber(port.Get("containerPort"))
			if name := port.Get("name"); len(name.Text()) > maxPortName && !kube.IsPlaceholder(name.Text()) {
				s.report(Error, name, "port name %s is longer than %d characters", name.Text(), maxPortName)
			}
		}
	}
	if !s.Is("Service") {
		return
	}
	checkServiceType(s)
	ports, workloads := s.Items("spec", "ports"), s.selected()
	for i, port := range ports {
		s.checkPortNumber(port.Get("port"))
		switch name := port.Text("name"); {
		case len(ports) > 1 && name == "":
			s.report(Error, port, "port %s has no name, which each of several ports needs", port.Text("port"))
		case named(ports[:i], name) != nil:
			s.report(Error, port.Get("name"), "two ports are named %s", name)
		}
		target := targetOf(port)
		if _, err := strconv.Atoi(target.Text()); err == nil && target != port.Get("port") && !s.checkPortNumber(target) {
			continue
		}
		// A mesh adds ports of its own to each pod.
		if target != nil && !kube.IsPlaceholder(target.Text()) && !hasAny(target.Text(), "envoy", "linkerd") {
			s.verify(workloads, func(workload *kube.Object) *fault { return reachPod(port, target, workload) })
		}
	}
}

func checkServiceType(s subject) {
	kind, portless := s.Text("spec", "type"), len(s.Items("spec", "ports")) == 0
	if portless && kind != "ExternalName" && s.Text("spec", "clusterIP") != "None" {
		s.report(errorIf(kind == "LoadBalancer" || s.Unit.Form != kube.Text), s.Nearest("spec", "ports"), "a %s Service has no ports", cmp.Or(kind, "ClusterIP")).ofKind(kindService)
	}
	if kind == "LoadBalancer" && len(s.Items("spec", "externalIPs")) > 0 {
		s.report(Warning, s.Get("spec", "externalIPs"), "a LoadBalancer Service has externalIPs, whose traffic bypasses the load balancer").ofKind(kindService)
	}
}

// checkPortNumber reports whether the API server would take a node for a port's number.
func (s subject) checkPortNumber(port *kube.Node) bool {
	number, isNumber := port.Int()
	switch {
	case port == nil || kube.IsPlaceholder(port.Text()) || isNumber && number >= 1 && number <= maxPort:
		return true
	case port.IsText():
		s.report(Error, port, "%s %q is text, where a number without quotes is needed", port.Key, port.Text())
	default:
		s.report(Error, port, "%s %s is not between 1 and %d", port.Key, port.Text(), maxPort)
	}
	return false
}

func targetOf(port *kube.Node) *kube.Node {
	if target := port.Text("targetPort"); target != "" && target != "0" {
		return port.Get("targetPort")
	}
	return port.Get("port")
}

func protocolOf(port *kube.Node) string { return cmp.Or(port.Text("protocol"), "TCP") }

func portsOf(containers ...*kube.Node) (ports []*kube.Node) {
	for _, container := range containers {
		ports = append(ports, container.Items("ports")...)
	}
	return ports
}

// describePorts spells ports, whose numbers are under a key, as name=number.
func describePorts(ports []*kube.Node, key string) string {
	return list(text.Map(ports, func(port *kube.Node) string { return strings.TrimPrefix(port.Text("name")+"="+port.Text(key), "=") }))
}

// reachPod follows a Service's port to a workload. A port need not be declared to be open, so only a name is certain.
func reachPod(port, target *kube.Node, workload *kube.Object) *fault {
	containers, key := workload.Containers(), "containerPort"
	if target.IsText() {
		key = "name"
	}
	declared := portsOf(containers...)
	matching := slices.DeleteFunc(slices.Clone(declared), func(p *kube.Node) bool { return p.Text(key) != target.Text() && !kube.IsPlaceholder(p.Text(key)) })
	if at := slices.IndexFunc(matching, func(p *kube.Node) bool { return protocolOf(p) == protocolOf(port) }); at >= 0 {
		return listensElsewhere(target, matching[at], workload)
	}
	var f *fault
	switch {
	case len(matching) > 0:
		f = faultf(port.Nearest("protocol"), matching[0], "port %s is %s, but %s %s declares %s as %s",
			port.Text("port"), protocolOf(port), workload.Kind, workload.Name, target.Text(), protocolOf(matching[0]))
	case !target.IsText() && (len(declared) == 0 || mentions(target.Text(), containers...)):
		return nil
	default:
		f = faultf(target, cmp.Or(append(declared, workload.Pod())...), "targetPort %s is not a port of %s %s, which declares %s",
			target.Text(), workload.Kind, workload.Name, describePorts(declared, "containerPort"))
	}
	f.unsure = !target.IsText()
	return f
}

// settings returns a container's command, arguments and variables.
func settings(container *kube.Node) []*kube.Node {
	return slices.Concat(container.Items("command"), container.Items("args"), container.Select("env.*.value"))
}

// mentions reports whether a container is told of a number, and so may listen on it.
func mentions(number string, containers ...*kube.Node) bool {
	return slices.ContainsFunc(containers, func(container *kube.Node) bool {
		return slices.ContainsFunc(settings(container), func(setting *kube.Node) bool {
			return slices.Contains(strings.FieldsFunc(setting.Text(), func(c rune) bool { return c < '0' || c > '9' }), number)
		})
	})
}

// listensElsewhere finds a declared port that is not the one that --port or PORT gives its container.
func listensElsewhere(target, declared *kube.Node, workload *kube.Object) *fault {
	container := declared.Parent.Parent
	if mentions(declared.Text("containerPort"), container) {
		return nil
	}
	for _, setting := range settings(container) {
		told, found := strings.CutPrefix(setting.Text(), "--port=")
		_, err := strconv.Atoi(told)
		if err == nil && (found || setting.Parent.Text("name") == "PORT") && !slices.Contains(textsOf(container.Select("ports.*.containerPort")), told) {
			f := faultf(target, declared.Get("containerPort"), "targetPort %s leads to containerPort %s of %s %s, but that container is told to listen on %s",
				target.Text(), declared.Text("containerPort"), workload.Kind, workload.Name, told)
			f.unsure = true
			return f
		}
	}
	return nil
}

// reachService finds the port of a Service that an Ingress or a route names.
func reachService(port *kube.Node, service *kube.Object) *fault {
	if port == nil || !service.Is("Service") || service.Text("spec", "type") == "ExternalName" || kube.IsPlaceholder(port.Text()) {
		return nil
	}
	ports, hint := service.Items("spec", "ports"), ""
	for _, offered := range ports {
		if offered.Text("port") == port.Text() || offered.Text("name") == port.Text() || kube.IsPlaceholder(offered.Text("port")) {
			return nil
		}
		if offered.Text("targetPort") == port.Text() {
			hint = "; " + port.Text() + " is its targetPort"
		}
	}
	return faultf(port, service.Nearest("spec", "ports"), "Service %s has no port %s; it has %s%s", service.Name, port.Text(), describePorts(ports, "port"), hint).alsoOf(Ports)
}
