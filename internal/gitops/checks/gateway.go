package checks

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/gitops/kube"
)

const kindGateway = "gateway-api"

// IsRoute reports whether an object is one of the Gateway API's routes.
func IsRoute(o *kube.Object) bool {
	return o.Is("HTTPRoute", "GRPCRoute", "TLSRoute", "TCPRoute", "UDPRoute")
}

func checkGateway(s subject) {
	first := len(s.findings)
	switch {
	case IsRoute(s.Object):
		checkRouteForm(s)
		for _, parent := range s.Items("spec", "parentRefs") {
			checkParent(s, parent)
		}
		for _, backend := range slices.Concat(s.Select("spec.rules.*.backendRefs.*"), s.Select("spec.rules.*.filters.*.requestMirror.backendRef")) {
			checkBackend(s, backend)
		}
	case s.Is("Gateway", "ListenerSet", "XListenerSet"):
		checkListeners(s)
	}
	for _, finding := range s.findings[first:] {
		finding.ofKind(kindGateway)
	}
}

func checkRouteForm(s subject) {
	if len(s.Items("spec", "parentRefs")) == 0 && s.Get("spec", "useDefaultGateways") == nil {
		s.report(Error, s.Nearest("spec", "parentRefs"), "it has no parentRefs, so no Gateway serves it")
	}
	if !s.Is("HTTPRoute") {
		return
	}
	if len(s.Items("spec", "hostnames")) == 0 {
		s.report(Warning, s.Nearest("spec", "hostnames"), "it has no hostnames, so it takes every host of its listeners").byConvention()
	}
	for _, path := range s.Select("spec.rules.*.matches.*.path") {
		switch value := path.Get("value"); {
		case value.Text() == "/":
			s.report(Warning, value, "the path match / is broad: as a prefix it takes every request that no other rule does").byConvention()
		case value.Text() == "/*":
			s.report(Warning, value, "the path match /* is no wildcard; the prefix / takes every path")
		case value != nil && path.Text("type") != "RegularExpression" && !strings.HasPrefix(value.Text(), "/") && !kube.IsPlaceholder(value.Text()):
			s.report(Error, value, "the path match %q must start with /", value.Text())
		}
	}
}

func checkListeners(s subject) {
	listeners := s.Items("spec", "listeners")
	for i, listener := range listeners {
		name := listener.Text("name")
		if name != "" && named(listeners[:i], name) != nil {
			s.report(Error, listener.Get("name"), "two listeners are named %s", name)
		}
		certificates := listener.Items("tls", "certificateRefs")
		if listener.Text("protocol") == "HTTPS" && len(certificates) == 0 && listener.Get("tls", "options") == nil {
			s.report(Warning, listener.Nearest("tls"), "the HTTPS listener %s has no certificateRefs", name)
		}
		for _, certificate := range certificates {
			if cmp.Or(certificate.Text("kind"), "Secret") == "Secret" {
				ref := reference{kind: "Secret", name: certificate.Get("name"), namespace: s.NamespaceAt(certificate), role: "its certificate", also: []string{References}}
				s.checkGrant(certificate, ref, s.need(ref))
			}
		}
	}
}

func checkBackend(s subject, backend *kube.Node) {
	if cmp.Or(backend.Text("kind"), "Service") != "Service" || !isCore(backend.Text("group")) {
		return
	}
	if backend.Get("port") == nil {
		s.report(errorIf(s.Unit.Form != kube.Text), backend, "backend %s has no port, which a Service needs", backend.Text("name"))
	}
	ref := reference{kind: "Service", name: backend.Get("name"), namespace: s.NamespaceAt(backend), role: "its backend"}
	services := s.need(ref)
	s.verify(services, func(service *kube.Object) *fault { return reachService(backend.Get("port"), service) })
	s.checkGrant(backend, ref, services)
}

func isCore(group string) bool { return group == "" || group == "core" }

// checkGrant looks for the ReferenceGrant that a reference into another namespace needs. Its absence is an error only
// if the repository has the target, and so looks after that namespace.
func (s subject) checkGrant(at *kube.Node, ref reference, targets match) {
	if meet(s.Namespace, ref.namespace) || slices.ContainsFunc(s.Items("spec", "parentRefs"), isMeshParent) {
		return
	}
	var nearest *kube.Object
	for _, grant := range s.kinds["ReferenceGrant"] {
		if !meet(grant.Namespace, ref.namespace) || s.closeness(grant, ref.namespace) == apart {
			continue
		}
		from := slices.ContainsFunc(grant.Items("spec", "from"), func(from *kube.Node) bool {
			return from.Text("kind") == s.Kind && from.Text("group") == cmp.Or(s.Group(), kube.GatewayGroup) && meet(grant.NamespaceAt(from), s.Namespace)
		})
		to := slices.ContainsFunc(grant.Items("spec", "to"), func(to *kube.Node) bool {
			return to.Text("kind") == ref.kind && isCore(to.Text("group")) && meet(to.Text("name"), ref.name.Text())
		})
		if from && to {
			return
		}
		if nearest == nil || from || to {
			nearest = grant
		}
	}
	finding := s.report(errorIf(targets.sure && len(targets.found) > 0), at.Get("namespace"),
		"%s %s %s is in namespace %s, where no ReferenceGrant lets in a %s from %s (RefNotPermitted)", ref.role, ref.kind, ref.name.Text(), ref.namespace, s.Kind, s.Namespace)
	if nearest != nil {
		finding.Message += "; ReferenceGrant " + nearest.Name + " does not cover it"
		finding.against(nearest, nearest.Get("spec"))
	}
	if len(s.graph.Problems) > 0 {
		finding.unless("a part of the repository could not be read or rendered")
	}
	finding.also(Namespaces).Target, finding.TargetNamespace = ref.name.Text(), ref.namespace
}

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
