package runtimetools

import (
	"cmp"

	"github.com/hlx/hlx/internal/gitops/cluster"
	"github.com/hlx/hlx/internal/text"
)

// IngressItem is an Ingress.
type IngressItem struct {
	Identity
	Class string `json:"class,omitempty"`
	// Rules read as "shop.example/api (Prefix) -> api:8080".
	Rules          []string `json:"rules"`
	DefaultBackend string   `json:"default_backend,omitempty"`
	TLSSecrets     []string `json:"tls_secrets,omitempty"`
}

type ingressBackend struct {
	Service struct {
		Name string
		Port struct{ Name, Number port }
	}
	Resource struct{ Kind, Name string }
}

func (b ingressBackend) String() string {
	return cmp.Or(text.Join(":", b.Service.Name, string(cmp.Or(b.Service.Port.Name, b.Service.Port.Number))), text.Join("/", b.Resource.Kind, b.Resource.Name))
}

type ingress struct {
	Spec struct {
		IngressClassName string
		DefaultBackend   ingressBackend
		TLS              []struct{ SecretName string }
		Rules            []struct {
			Host string
			HTTP struct {
				Paths []struct {
					Path, PathType string
					Backend        ingressBackend
				}
			}
		}
	}
	Status balanced
}

func (item IngressItem) troubled() bool { return len(item.LoadBalancer) == 0 }

func ingressItem(o cluster.Object, i ingress) IngressItem {
	rules := []string{}
	for _, rule := range i.Spec.Rules {
		host := cmp.Or(rule.Host, "*")
		if len(rule.HTTP.Paths) == 0 {
			rules = append(rules, host+" -> the default backend")
		}
		for _, path := range rule.HTTP.Paths {
			rules = append(rules, host+path.Path+" ("+path.PathType+") -> "+path.Backend.String())
		}
	}
	var secrets []string
	for _, tls := range i.Spec.TLS {
		if tls.SecretName != "" {
			secrets = append(secrets, tls.SecretName)
		}
	}
	return IngressItem{
		Identity: identityOf(o, i.Status.LoadBalancer.Ingress...), Rules: few(rules), TLSSecrets: few(secrets),
		Class: cmp.Or(i.Spec.IngressClassName, o.Metadata.Annotations["kubernetes.io/ingress.class"]), DefaultBackend: i.Spec.DefaultBackend.String(),
	}
}
