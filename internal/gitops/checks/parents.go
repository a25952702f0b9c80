package checks

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/gitops/kube"
)

func isMeshParent(parent *kube.Node) bool { return parent.Text("kind") == "Service" }

func checkParent(s subject, parent *kube.Node) {
	kind := cmp.Or(parent.Text("kind"), "Gateway")
	if kind != "Gateway" && !strings.HasSuffix(kind, "ListenerSet") {
		return
	}
	gateways := s.need(reference{kind: kind, name: parent.Get("name"), namespace: s.NamespaceAt(parent), role: "its parent"})
	s.verify(gateways, func(gateway *kube.Object) *fault { return s.attach(parent, gateway) })
}

// attach narrows a Gateway's listeners as a controller does, and says which step left none.
func (s subject) attach(parent *kube.Node, gateway *kube.Object) *fault {
	listeners, name := gateway.Items("spec", "listeners"), gateway.Kind+" "+gateway.Name
	if len(listeners) == 0 {
		return nil
	}
	there := gateway.Get("spec", "listeners")
	// narrow keeps the listeners that pass, unless none does.
	narrow := func(passes func(listener *kube.Node) bool) bool {
		kept := slices.DeleteFunc(slices.Clone(listeners), func(listener *kube.Node) bool { return !passes(listener) })
		if len(kept) > 0 {
			listeners = kept
		}
		return len(kept) > 0
	}
	values := func(key string) []string { return textsOf(listeners, key) }
	for _, keys := range [][2]string{{"sectionName", "name"}, {"port", "port"}} {
		wanted := parent.Get(keys[0])
		if wanted != nil && !kube.IsPlaceholder(wanted.Text()) && !narrow(func(l *kube.Node) bool { return l.Text(keys[1]) == wanted.Text() }) {
			return faultf(wanted, there, "%s has no listener with the %s %s (NoMatchingParent); it has %s", name, keys[1], wanted.Text(), list(values(keys[1])))
		}
	}
	if !narrow(func(l *kube.Node) bool { return takesKind(l, s.Kind) }) {
		return faultf(parent, listeners[0], "the listeners %s of %s take no %s (NotAllowedByListeners)", list(values("name")), name, s.Kind)
	}
	if !narrow(func(l *kube.Node) bool { return s.admittedBy(l, gateway) }) {
		from := listeners[0].Nearest("allowedRoutes", "namespaces", "from")
		return faultf(parent, from, "%s admits no routes from namespace %s: its allowedRoutes.namespaces.from is %s (NotAllowedByListeners)",
			name, s.Namespace, cmp.Or(from.Text(), "Same")).alsoOf(Namespaces)
	}
	hosts := s.Texts("spec", "hostnames")
	if len(hosts) > 0 && !narrow(func(l *kube.Node) bool { return anyOverlap(hosts, []string{l.Text("hostname")}) }) {
		return faultf(s.Items("spec", "hostnames")[0], listeners[0].Get("hostname"), "its hostnames, %s, match no listener of %s, which serves %s (NoMatchingListenerHostname)",
			list(hosts), name, list(values("hostname"))).alsoOf(Hosts)
	}
	return nil
}

func takesKind(listener *kube.Node, kind string) bool {
	if kinds := textsOf(listener.Select("allowedRoutes.kinds.*.kind")); len(kinds) > 0 {
		return slices.Contains(kinds, kind)
	}
	switch protocol := listener.Text("protocol"); protocol {
	case "HTTP", "HTTPS":
		return kind == "HTTPRoute" || kind == "GRPCRoute"
	case "TLS":
		return kind == "TLSRoute" || kind == "TCPRoute"
	case "TCP", "UDP":
		return kind == protocol+"Route"
	}
	return true
}

// admittedBy is true unless the repository shows that a listener keeps the subject's namespace out.
func (s subject) admittedBy(listener *kube.Node, gateway *kube.Object) bool {
	switch namespaces := listener.Get("allowedRoutes", "namespaces"); namespaces.Text("from") {
	case "", "Same":
		return meet(s.Namespace, gateway.Namespace)
	case "Selector":
		defined := s.find("Namespace", s.Namespace, "").found
		return len(defined) == 0 || slices.ContainsFunc(defined, func(namespace *kube.Object) bool {
			return unmetBy(namespaces.Get("selector"), func(key string) (string, bool) {
				if key == "kubernetes.io/metadata.name" {
					return namespace.Name, true
				}
				return lookIn(namespace.Get("metadata", "labels"))(key)
			}) == nil
		})
	}
	return true
}

// HostsOverlap reports whether some host fits two names, each of which may be blank or a wildcard.
func HostsOverlap(a, b string) bool {
	a, b = strings.ToLower(a), strings.ToLower(b)
	covers := func(wildcard, host string) bool {
		return wildcard == "" || strings.HasPrefix(wildcard, "*") && strings.HasSuffix(host, wildcard[1:])
	}
	return a == b || covers(a, b) || covers(b, a) || kube.IsPlaceholder(a) || kube.IsPlaceholder(b)
}

func anyOverlap(hosts, others []string) bool {
	return slices.ContainsFunc(hosts, func(host string) bool {
		return slices.ContainsFunc(others, func(other string) bool { return HostsOverlap(host, other) })
	})
}
