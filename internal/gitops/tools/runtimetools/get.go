package runtimetools

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hlx/hlx/internal/gitops/cluster"
	"github.com/hlx/hlx/internal/gitops/evidence"
	"github.com/hlx/hlx/internal/gitops/tools/infra"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/text/logtext"
	"github.com/hlx/hlx/internal/tools"
)

// Listed is the data of a tool that lists things.
type Listed[T any] struct {
	Run
	// ItemCount counts all that matched, shown or not.
	ItemCount int `json:"item_count"`
	Items     []T `json:"items"`
}

func emptyList[T any](run Run) Listed[T] { return Listed[T]{Run: run, Items: []T{}} }

// Identity is what every item of a kubectl list starts with.
type Identity struct {
	Kind      string     `json:"kind"`
	Name      string     `json:"name"`
	Namespace string     `json:"namespace"`
	Phase     tools.Null `json:"phase"`
	// LoadBalancer holds the addresses at which a Service, Ingress or Gateway is reached from outside.
	LoadBalancer []Address `json:"load_balancer"`
}

// Address is an IP address or a host name.
type Address struct {
	IP       string `json:"ip,omitempty"`
	Hostname string `json:"hostname,omitempty"`
}

func identityOf(o cluster.Object, addresses ...Address) Identity {
	return Identity{Kind: o.Kind, Name: o.Metadata.Name, Namespace: o.Metadata.Namespace, LoadBalancer: append([]Address{}, addresses...)}
}

// item is what is shown of an object. Those that are troubled come first.
type item interface{ troubled() bool }

// view is how the objects of one type, decoded as Wire, become items.
type view[Wire any, Item item] struct {
	// trouble says what is wrong with the items that are troubled.
	objectType, noun, trouble string
	item                      func(cluster.Object, Wire) Item
	// byAge, if set, orders the items oldest first instead, and the newest are kept.
	byAge func(a, b Wire) int
	// narrowBy is the parameter that makes the list shorter.
	narrowBy string
}

// selection is what a call asks of a list. matches may be nil.
type selection[Wire any] struct {
	NamespaceParam
	name    string
	matches func(cluster.Object, Wire) bool
}

type row[Wire, Item any] struct {
	raw  json.RawMessage
	wire Wire
	item Item
}

// MarshalJSON lets a row be measured as its item.
func (r row[Wire, Item]) MarshalJSON() ([]byte, error) { return json.Marshal(r.item) }

func (v view[Wire, Item]) get(ctx context.Context, c call, asked selection[Wire]) (infra.Answer[Listed[Item]], error) {
	list, rows, err := v.read(ctx, c, asked)
	if err != nil {
		return failed(c, err, emptyList[Item])
	}
	data := Listed[Item]{Run: c.runOf(list.output), ItemCount: len(rows)}
	result := fmt.Sprintf("%s in namespace %s", text.Count(len(rows), v.noun), list.ref.Namespace)
	if len(rows) < len(list.objects) {
		result += fmt.Sprintf(" (selected from %d)", len(list.objects))
	}
	rows, troubled := v.arrange(rows)
	if troubled > 0 {
		result += fmt.Sprintf(", %d %s", troubled, v.trouble)
	}
	if len(rows) < data.ItemCount {
		result += fmt.Sprintf("; %d shown", len(rows))
		data.leftOut("items holds the %s %d of %d; narrow the list with %s", v.keptEnd(), len(rows), data.ItemCount, v.narrowBy)
	}
	data.Items = text.Map(rows, func(r row[Wire, Item]) Item { return r.item })
	if err := v.print(&data, rows, asked.name != ""); err != nil {
		return infra.Answer[Listed[Item]]{}, list.unreadable(err)
	}
	return infra.Answered(result, nil, data), nil
}

func (v view[Wire, Item]) read(ctx context.Context, c call, asked selection[Wire]) (list listing, rows []row[Wire, Item], err error) {
	namespace, err := c.namespace(ctx, asked.NamespaceParam)
	if err == nil {
		list, err = c.list(ctx, v.objectType, namespace)
	}
	objects := list.objects
	if err == nil && asked.name != "" {
		objects = make([]object, 1)
		objects[0], err = list.named(v.noun, asked.name)
	}
	if err != nil {
		return list, nil, err
	}
	for _, object := range objects {
		var common cluster.Object
		var wire Wire
		if err := decodeShown(object.raw, &common, &wire); err != nil {
			return list, nil, list.unreadable(err)
		}
		if asked.matches == nil || asked.matches(common, wire) {
			rows = append(rows, row[Wire, Item]{object.raw, wire, v.item(common, wire)})
		}
	}
	return list, rows, nil
}

// arrange returns the rows that fit, in the order in which they are shown, and counts the troubled among them all.
func (v view[Wire, Item]) arrange(rows []row[Wire, Item]) (kept []row[Wire, Item], troubled int) {
	isTroubled := func(r row[Wire, Item]) bool { return r.item.troubled() }
	if v.byAge == nil {
		troubled = toFront(rows, isTroubled)
		return rows[:fitting(rows)], troubled
	}
	text.Sort(rows, func(a, b row[Wire, Item]) int { return v.byAge(a.wire, b.wire) })
	return newest(rows), toFront(slices.Clone(rows), isTroubled)
}

func (v view[Wire, Item]) keptEnd() string {
	if v.byAge != nil {
		return "newest"
	}
	return "first"
}

// print sets stdout to what kubectl would print for the selection, less the objects that do not fit, so that it stays JSON.
func (v view[Wire, Item]) print(data *Listed[Item], rows []row[Wire, Item], single bool) error {
	const start, end = `{"apiVersion":"v1","kind":"List","items":[`, "]}"
	if v.byAge != nil {
		slices.Reverse(rows)
	}
	var objects []string
	size := len(start + end)
	for _, row := range rows {
		cleaned, err := mapStrings(row.raw, logtext.Clean)
		if err != nil {
			return err
		}
		if size += utf8.RuneCount(cleaned) + 1; size > maxStreamRunes && len(objects) > 0 {
			break
		}
		objects = append(objects, string(cleaned))
	}
	if v.byAge != nil {
		slices.Reverse(objects)
	}
	if len(objects) < data.ItemCount {
		data.leftOut("stdout holds the %s %d of %s", v.keptEnd(), len(objects), text.Count(data.ItemCount, "object"))
	}
	printed := strings.Join(objects, ",")
	if !single {
		printed = start + printed + end
	}
	data.setStdout(printed, keepEnds)
	return nil
}

type nameInput struct {
	Name string `json:"name" doc:"Exact name; all in the namespace if blank"`
	NamespaceParam
}

// byName is the tool that lists the objects of one type, or gets one.
func byName[Wire any, Item item](name, objectType, noun, trouble string, item func(cluster.Object, Wire) Item, description string) tools.Tool {
	v := view[Wire, Item]{objectType: objectType, noun: noun, trouble: trouble, item: item, narrowBy: "name"}
	return define(name, tools.ReadsProvider, cluster.Prefix(evidence.ClassObjects, v.objectType), description,
		func(ctx context.Context, c call, in nameInput) (infra.Answer[Listed[Item]], error) {
			return v.get(ctx, c, selection[Wire]{NamespaceParam: in.NamespaceParam, name: objectName(in.Name)})
		})
}

func getTools() []tools.Tool {
	return []tools.Tool{
		define("kubectl_get_pods", tools.ReadsProvider, cluster.Prefix(evidence.ClassObjects, "pods"),
			"List a namespace's pods in the cluster, unhealthy ones first, with readiness, restarts, images and why each container waits or ended.", getPods),
		define("kubectl_get_events", tools.ReadsProvider, cluster.Prefix(evidence.ClassObjects, "events"),
			"List a namespace's events in the cluster, oldest first, with reason, message, object and count. The newest are kept.", getEvents),
		byName("kubectl_get_service", "services", "service", "waiting for a load balancer", serviceItem,
			"Get the cluster's Services with their selectors and ports. kubectl_get_endpoints shows which pods they reach."),
		byName("kubectl_get_endpoints", "endpoints", "Endpoints object", "with no ready address", endpointsItem,
			"Get the ready and unready addresses behind the cluster's Services, those with none ready first."),
		byName("kubectl_get_ingress", "ingresses", "ingress", "with no address", ingressItem,
			"Get the cluster's Ingresses with their class, rules, TLS secrets and addresses."),
		byName("kubectl_get_gateway", "gateways", "gateway", "with no status or an unmet condition", gatewayItem,
			"Get the cluster's Gateway API Gateways with their listeners and conditions. inspect_gateway reads the repository instead."),
		byName("kubectl_get_httproute", "httproutes", "HTTPRoute", "not accepted or with an unmet condition", routeItem,
			"Get the cluster's HTTPRoutes with their hosts, backends and each parent's conditions, such as Accepted and ResolvedRefs."),
	}
}
