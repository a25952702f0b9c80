package runtimetools

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/gitops/cluster"
	"github.com/hlx/hlx/internal/text"
)

// port is a port's number or name.
type port string

// UnmarshalJSON implements json.Unmarshaler.
func (p *port) UnmarshalJSON(data []byte) error {
	if data[0] >= '0' && data[0] <= '9' {
		*p = port(data)
		return nil
	}
	return json.Unmarshal(data, (*string)(p))
}

// balanced is the status of a Service or an Ingress.
type balanced struct {
	LoadBalancer struct{ Ingress []Address }
}

// ServiceItem is a Service.
type ServiceItem struct {
	Identity
	Type         string            `json:"type"`
	ClusterIP    string            `json:"cluster_ip,omitempty"`
	ExternalName string            `json:"external_name,omitempty"`
	Selector     map[string]string `json:"selector,omitempty"`
	Ports        []PortItem        `json:"ports"`
}

// PortItem is a port of a Service or of its endpoints. TargetPort is a number or a container port's name.
type PortItem struct {
	Name       string `json:"name,omitempty"`
	Protocol   string `json:"protocol"`
	Port       int    `json:"port"`
	TargetPort string `json:"target_port,omitempty"`
	NodePort   int    `json:"node_port,omitempty"`
}

type service struct {
	Spec struct {
		Type, ClusterIP, ExternalName string
		Selector                      map[string]string
		Ports                         []struct {
			Name, Protocol string
			Port, NodePort int
			TargetPort     port
		}
	}
	Status balanced
}

func (item ServiceItem) troubled() bool {
	return item.Type == "LoadBalancer" && len(item.LoadBalancer) == 0
}

func serviceItem(o cluster.Object, s service) ServiceItem {
	item := ServiceItem{
		Identity: identityOf(o, s.Status.LoadBalancer.Ingress...), Type: s.Spec.Type, ClusterIP: s.Spec.ClusterIP,
		ExternalName: s.Spec.ExternalName, Selector: s.Spec.Selector, Ports: []PortItem{},
	}
	for _, p := range s.Spec.Ports {
		item.Ports = append(item.Ports, PortItem{Name: p.Name, Protocol: p.Protocol, Port: p.Port, TargetPort: string(p.TargetPort), NodePort: p.NodePort})
	}
	return item
}

// EndpointsItem is what a Service reaches. An address is an IP address, followed by its pod's name if it has one.
type EndpointsItem struct {
	Identity
	ReadyCount    int        `json:"ready_count"`
	NotReadyCount int        `json:"not_ready_count"`
	Ready         []string   `json:"ready"`
	NotReady      []string   `json:"not_ready"`
	Ports         []PortItem `json:"ports"`
}

type endpointAddress struct {
	IP        string
	TargetRef struct{ Name string }
}

type endpoints struct {
	Subsets []struct {
		Addresses, NotReadyAddresses []endpointAddress
		Ports                        []PortItem
	}
}

func (item EndpointsItem) troubled() bool { return item.ReadyCount == 0 }

func endpointsItem(o cluster.Object, e endpoints) EndpointsItem {
	var ready, notReady []endpointAddress
	ports := []PortItem{}
	for _, subset := range e.Subsets {
		ready, notReady = append(ready, subset.Addresses...), append(notReady, subset.NotReadyAddresses...)
		for _, p := range subset.Ports {
			if !slices.Contains(ports, p) {
				ports = append(ports, p)
			}
		}
	}
	item := EndpointsItem{Identity: identityOf(o), Ports: ports}
	item.Ready, item.ReadyCount = distinctAddresses(ready)
	item.NotReady, item.NotReadyCount = distinctAddresses(notReady)
	return item
}

// distinctAddresses counts once an address that several subsets have.
func distinctAddresses(addresses []endpointAddress) ([]string, int) {
	texts := text.Map(addresses, func(a endpointAddress) string { return strings.TrimSpace(a.IP + " " + a.TargetRef.Name) })
	slices.Sort(texts)
	texts = slices.Compact(texts)
	return few(texts), len(texts)
}
