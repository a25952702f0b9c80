package infra

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/gitops/checks"
	"github.com/hlx/hlx/internal/gitops/kube"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/tools"
)

const (
	gatewayName        = "inspect_gateway"
	maxGateways        = 200
	maxGatewayFindings = 200
)

type gatewayInput struct {
	Hostname   string `json:"hostname" doc:"Only the routes that list exactly this host"`
	MaxResults int    `json:"max_results" default:"50" min:"1" max:"1000" doc:"Most routes to return"`
	Page
}

// Route is an HTTP, gRPC, TLS, TCP or UDP route.
type Route struct {
	Identity
	Hostnames []string `json:"hostnames"`
	// ParentRefs holds the names of its Parents.
	ParentRefs []string    `json:"parent_refs"`
	Parents    []Target    `json:"parents"`
	Matches    []PathMatch `json:"matches"`
	Backends   []Target    `json:"backends"`
	Origin
}

// Target is a route's parent or backend.
type Target struct {
	Name      string `json:"name"`
	Kind      string `json:"kind,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	Section   string `json:"section_name,omitempty"`
	Port      int    `json:"port,omitempty"`
}

// PathMatch is a match on a path.
type PathMatch struct {
	Type  string `json:"type"`
	Value string `json:"value"`
}

// Gateway is a Gateway with its listeners.
type Gateway struct {
	Identity
	Class     string     `json:"class"`
	Listeners []Listener `json:"listeners"`
	Origin
}

// Listener is one listener of a Gateway.
type Listener struct {
	Name     string `json:"name"`
	Protocol string `json:"protocol"`
	Port     int    `json:"port"`
	Hostname string `json:"hostname,omitempty"`
	// From is the namespaces whose routes it admits.
	From string `json:"routes_from"`
}

type gatewayData struct {
	Routes []Route `json:"routes"`
	// Gateways are under their names, with #2 and so on after a name that is taken.
	Gateways map[string]Gateway `json:"gateways"`
	Findings []Finding          `json:"findings"`
	Totals
	Paging
	Unread
}

func inspectGateway(ctx context.Context, env *tools.Env, in gatewayInput) (Answer[gatewayData], error) {
	graph, err := loadGraph(ctx, env)
	if err != nil {
		return Answer[gatewayData]{}, err
	}
	routes, note := in.routes(graph)
	gateways := where(graph.Objects, func(o *kube.Object) bool { return o.Is("Gateway") })
	rows, totals := inspect(graph, checks.Gateway).of(slices.Concat(routes, gateways))
	routeGroups := copies(routes, func(o *kube.Object) string { return fmt.Sprint(routeOf(o)) })
	gatewayGroups := copies(gateways, func(o *kube.Object) string { return fmt.Sprint(gatewayOf(o)) })
	listed, paging := page(routeGroups, in.Offset, in.MaxResults, gatewayName, in)
	data := gatewayData{Routes: []Route{}, Gateways: map[string]Gateway{}, Totals: totals, Paging: paging, Unread: unreadOf(graph.Problems)}
	data.Findings = firstOf(rows, maxGatewayFindings)
	files := slices.Concat(data.add(listed, text.First(gatewayGroups, maxGateways)), filesOf(data.Findings))
	if len(rows) > maxGatewayFindings || len(gatewayGroups) > maxGateways {
		note += fmt.Sprintf(" At most %d findings and %d Gateways are listed; check_manifests and find_k8s_objects page through all.", maxGatewayFindings, maxGateways)
	}
	result := fmt.Sprintf("Found %s and %s: %s.", text.Count(len(routeGroups), "route"), text.Count(len(gatewayGroups), "Gateway"), totals)
	return Answered(result+lead(rows)+note+data.Paging.note(len(listed))+data.Unread.note(), files, data), nil
}

// add lists routes and Gateways, and returns their files.
func (data *gatewayData) add(routes, gateways [][]*kube.Object) (files []string) {
	for _, group := range routes {
		route := routeOf(group[0])
		route.Origin = originOf(group)
		data.Routes, files = append(data.Routes, route), append(files, route.File)
	}
	seen := map[string]int{}
	for _, group := range gateways {
		gateway := gatewayOf(group[0])
		gateway.Origin = originOf(group)
		key := gateway.Name
		if seen[key]++; seen[key] > 1 {
			key = fmt.Sprintf("%s#%d", key, seen[key])
		}
		data.Gateways[key], files = gateway, append(files, gateway.File)
	}
	return files
}

// routes returns those that list the host, and a note on the others that may serve it.
func (in gatewayInput) routes(graph *kube.Graph) (routes []*kube.Object, note string) {
	host, others := strings.TrimSpace(in.Hostname), 0
	for _, route := range where(graph.Objects, checks.IsRoute) {
		switch hosts := route.Texts("spec", "hostnames"); {
		case host == "" || slices.ContainsFunc(hosts, func(listed string) bool { return strings.EqualFold(listed, host) }):
			routes = append(routes, route)
		case len(hosts) == 0 || slices.ContainsFunc(hosts, func(listed string) bool { return checks.HostsOverlap(listed, host) }):
			others++
		}
	}
	if others > 0 {
		note = fmt.Sprintf(" Not listed: %s with a wildcard or no hostname, which may serve that host too.", text.Count(others, "route"))
	}
	return routes, note
}

func routeOf(o *kube.Object) Route {
	parents := text.Map(o.Items("spec", "parentRefs"), targetOf)
	return Route{
		Identity: identityOf(o), Hostnames: text.Map(o.Texts("spec", "hostnames"), shown),
		Parents: parents, ParentRefs: text.Map(parents, func(parent Target) string { return parent.Name }),
		Backends: text.Map(o.Select("spec.rules.*.backendRefs.*"), targetOf),
		Matches: text.Map(o.Select("spec.rules.*.matches.*.path"), func(path *kube.Node) PathMatch {
			return PathMatch{shown(cmp.Or(path.Text("type"), "PathPrefix")), shown(cmp.Or(path.Text("value"), "/"))}
		}),
	}
}

func targetOf(ref *kube.Node) Target {
	port, _ := ref.Int("port")
	return Target{shown(ref.Text("name")), shown(ref.Text("kind")), shown(ref.Text("namespace")), shown(ref.Text("sectionName")), port}
}

func gatewayOf(o *kube.Object) Gateway {
	gateway := Gateway{Identity: identityOf(o), Class: shown(o.Text("spec", "gatewayClassName")), Listeners: []Listener{}}
	for _, l := range o.Items("spec", "listeners") {
		port, _ := l.Int("port")
		from := cmp.Or(l.Text("allowedRoutes", "namespaces", "from"), "Same")
		gateway.Listeners = append(gateway.Listeners, Listener{shown(l.Text("name")), shown(l.Text("protocol")), port, shown(l.Text("hostname")), shown(from)})
	}
	return gateway
}
