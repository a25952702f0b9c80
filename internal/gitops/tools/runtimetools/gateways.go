package runtimetools

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/gitops/cluster"
	"github.com/hlx/hlx/internal/text"
)

// GatewayItem is a Gateway.
type GatewayItem struct {
	Identity
	Class      string              `json:"class"`
	Conditions []cluster.Condition `json:"conditions"`
	Listeners  []ListenerItem      `json:"listeners"`
}

// ListenerItem is a Gateway's listener with its status.
type ListenerItem struct {
	Name     string `json:"name"`
	Protocol string `json:"protocol"`
	Port     int    `json:"port"`
	Hostname string `json:"hostname,omitempty"`
	// RoutesFrom is Same, All or Selector: the namespaces whose routes may attach.
	RoutesFrom     string              `json:"routes_from"`
	AttachedRoutes *int                `json:"attached_routes,omitempty"`
	Conditions     []cluster.Condition `json:"conditions,omitempty"`
}

type gateway struct {
	Spec struct {
		GatewayClassName string
		Listeners        []struct {
			Name, Protocol, Hostname string
			Port                     int
			AllowedRoutes            struct{ Namespaces struct{ From string } }
		}
	}
	Status struct {
		Addresses  []struct{ Type, Value string }
		Conditions []cluster.Condition
		Listeners  []struct {
			Name           string
			AttachedRoutes *int
			Conditions     []cluster.Condition
		}
	}
}

// unmet knows the conditions that must be true. Others, such as Conflicted, are sound when false.
func unmet(conditions []cluster.Condition) bool {
	return slices.ContainsFunc(conditions, func(c cluster.Condition) bool {
		return c.Status != "True" && slices.Contains([]string{"Accepted", "Programmed", "ResolvedRefs"}, c.Type)
	})
}

func (item GatewayItem) troubled() bool {
	return len(item.Conditions) == 0 || unmet(item.Conditions) ||
		slices.ContainsFunc(item.Listeners, func(l ListenerItem) bool { return unmet(l.Conditions) })
}

func gatewayItem(o cluster.Object, g gateway) GatewayItem {
	item := GatewayItem{
		Identity: identityOf(o), Class: g.Spec.GatewayClassName,
		Conditions: append([]cluster.Condition{}, g.Status.Conditions...), Listeners: []ListenerItem{},
	}
	for _, given := range g.Status.Addresses {
		address := Address{Hostname: given.Value}
		if given.Type == "" || given.Type == "IPAddress" {
			address = Address{IP: given.Value}
		}
		item.LoadBalancer = append(item.LoadBalancer, address)
	}
	for _, spec := range g.Spec.Listeners {
		listener := ListenerItem{
			Name: spec.Name, Protocol: spec.Protocol, Port: spec.Port, Hostname: spec.Hostname, RoutesFrom: cmp.Or(spec.AllowedRoutes.Namespaces.From, "Same"),
		}
		for _, status := range g.Status.Listeners {
			if status.Name == spec.Name {
				listener.AttachedRoutes, listener.Conditions = status.AttachedRoutes, status.Conditions
			}
		}
		item.Listeners = append(item.Listeners, listener)
	}
	return item
}

// RouteItem is an HTTPRoute.
type RouteItem struct {
	Identity
	Hostnames []string `json:"hostnames"`
	// Rules read as "/api (PathPrefix) -> api:8080".
	Rules   []string     `json:"rules"`
	Parents []ParentItem `json:"parents"`
}

// ParentItem is a Gateway that a route names, as namespace/name#listener:port. It has no conditions until a controller
// has seen the route.
type ParentItem struct {
	Parent     string              `json:"parent"`
	Conditions []cluster.Condition `json:"conditions"`
}

type reference struct {
	Namespace, Name, SectionName string
	Port                         port
}

func (r reference) from(namespace string) string {
	return text.Join(":", text.Join("#", text.Join("/", cmp.Or(r.Namespace, namespace), r.Name), r.SectionName), string(r.Port))
}

type routeRule struct {
	Matches     []struct{ Path struct{ Type, Value string } }
	BackendRefs []reference
}

func (r routeRule) String() string {
	var paths []string
	for _, match := range r.Matches {
		paths = append(paths, cmp.Or(match.Path.Value, "/")+" ("+cmp.Or(match.Path.Type, "PathPrefix")+")")
	}
	backends := text.Map(r.BackendRefs, func(backend reference) string { return backend.from("") })
	return cmp.Or(strings.Join(few(paths), ", "), "/ (PathPrefix)") + " -> " + cmp.Or(strings.Join(few(backends), ", "), "no backend")
}

type route struct {
	Spec struct {
		Hostnames  []string
		ParentRefs []reference
		Rules      []routeRule
	}
	Status struct {
		Parents []struct {
			ParentRef  reference
			Conditions []cluster.Condition
		}
	}
}

func (item RouteItem) troubled() bool {
	return len(item.Parents) == 0 ||
		slices.ContainsFunc(item.Parents, func(p ParentItem) bool { return len(p.Conditions) == 0 || unmet(p.Conditions) })
}

func routeItem(o cluster.Object, r route) RouteItem {
	item := RouteItem{
		Identity: identityOf(o), Hostnames: few(append([]string{}, r.Spec.Hostnames...)),
		Rules: few(text.Map(r.Spec.Rules, routeRule.String)), Parents: []ParentItem{},
	}
	for _, named := range r.Spec.ParentRefs {
		parent := ParentItem{Parent: named.from(item.Namespace), Conditions: []cluster.Condition{}}
		for _, status := range r.Status.Parents {
			// Some controllers report on the whole Gateway, without the listener or port.
			whole := reference{Namespace: named.Namespace, Name: named.Name}
			if reported := status.ParentRef.from(item.Namespace); reported == parent.Parent || reported == whole.from(item.Namespace) {
				parent.Conditions = append(parent.Conditions, status.Conditions...)
			}
		}
		item.Parents = append(item.Parents, parent)
	}
	return item
}
