package kubetools

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/gitops/checks"
	"github.com/hlx/hlx/internal/gitops/kube"
	"github.com/hlx/hlx/internal/gitops/tools/infra"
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
	ParentRefs []string `json:"parent_refs"`
	Parents    []Target `json:"parents"`
	Matches    []Match  `json:"matches"`
	Backends   []Target `json:"backends"`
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

// Match is a match on a path.
type Match struct {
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

func gatewayTool() tools.Tool {
	return tools.Define(spec(gatewayName, "List the Gateway API routes and Gateways that the repository declares, with the faults in their parents, "+
		"listeners, hosts, backends and ReferenceGrants. For a route's live status, use kubectl_get_httproute."), inspectGateway)
}

func inspectGateway(ctx context.Context, env *tools.Env, in gatewayInput) (infra.Answer[gatewayData], error) {
	graph, err := load(ctx, env)
	if err != nil {
		return infra.Answer[gatewayData]{}, err
	}
	routes, note := in.routes(graph)
	gateways := where(graph.Objects, func(o *kube.Object) bool { return o.Is("Gateway") })
	var found []*checks.Finding
	findings := byObject(graph, checks.Gateway)
	for _, object := range slices.Concat(routes, gateways) {
		found = append(found, findings[object]...)
	}
	rows, totals := inspected(found)
	routeGroups := copies(routes, func(o *kube.Object) string { return fmt.Sprint(routeOf(o)) })
	gatewayGroups := copies(gateways, func(o *kube.Object) string { return fmt.Sprint(gatewayOf(o)) })
	data := gatewayData{Routes: []Route{}, Gateways: map[string]Gateway{}, Totals: totals, Paging: Paging{Total: len(routeGroups)}, Unread: unreadOf(graph.Problems)}
	listed, next := page(routeGroups, in.Offset, in.MaxResults)
	if in.Offset = next; next > 0 {
		data.Next = tools.ActionFor(gatewayName, in)
	}
	data.Findings, _ = page(rows, 0, maxGatewayFindings)
	files := slices.Concat(data.add(listed, gatewayGroups[:min(len(gatewayGroups), maxGateways)]), filesOf(data.Findings))
	if len(rows) > maxGatewayFindings || len(gatewayGroups) > maxGateways {
		note += fmt.Sprintf(" At most %d findings and %d Gateways are listed; check_manifests and find_k8s_objects page through all.", maxGatewayFindings, maxGateways)
	}
	result := fmt.Sprintf("Found %s and %s: %s.", text.Count(len(routeGroups), "route"), text.Count(len(gatewayGroups), "Gateway"), totals)
	return infra.Answered(result+lead(rows)+note+data.Paging.note(len(listed))+data.Unread.note(), files, data), nil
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
	route := Route{
		Identity: identityOf(o), Hostnames: allShown(o.Texts("spec", "hostnames")), ParentRefs: []string{}, Matches: []Match{},
		Parents: targetsOf(o.Items("spec", "parentRefs")), Backends: targetsOf(o.Select("spec.rules.*.backendRefs.*")),
	}
	for _, parent := range route.Parents {
		route.ParentRefs = append(route.ParentRefs, parent.Name)
	}
	for _, path := range o.Select("spec.rules.*.matches.*.path") {
		route.Matches = append(route.Matches, Match{shown(cmp.Or(path.Text("type"), "PathPrefix")), shown(cmp.Or(path.Text("value"), "/"))})
	}
	return route
}

func targetsOf(refs []*kube.Node) []Target {
	targets := []Target{}
	for _, ref := range refs {
		port, _ := ref.Int("port")
		targets = append(targets, Target{shown(ref.Text("name")), shown(ref.Text("kind")), shown(ref.Text("namespace")), shown(ref.Text("sectionName")), port})
	}
	return targets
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
