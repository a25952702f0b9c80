package runtimetools

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/gitops/cluster"
	"github.com/hlx/hlx/internal/gitops/evidence"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/providers"
)

// NamespaceParam is the parameter of every kubectl tool.
type NamespaceParam struct {
	Namespace string `json:"namespace" doc:"Namespace; the current context's if blank"`
}

// objectName spells a name as Kubernetes does, which has only lower case.
func objectName(given string) string { return strings.ToLower(strings.TrimSpace(given)) }

func (c call) namespace(ctx context.Context, given NamespaceParam) (string, error) {
	if namespace := objectName(given.Namespace); namespace != "" {
		return namespace, cluster.CheckNamespace(namespace)
	}
	current, err := cluster.CurrentContext(ctx, c.Source)
	return current.Namespace, err
}

// object is one object of a list, with the JSON that it came from.
type object struct {
	cluster.Object
	raw json.RawMessage
}

// UnmarshalJSON implements json.Unmarshaler.
func (o *object) UnmarshalJSON(data []byte) error {
	o.raw = slices.Clone(data)
	return json.Unmarshal(data, &o.Object)
}

// listing is a namespace's objects of one type, by name.
type listing struct {
	ref     providers.Ref
	output  evidence.Output
	objects []object
}

func (c call) list(ctx context.Context, objectType, namespace string) (listing, error) {
	ref, err := cluster.ObjectsRef(objectType, namespace)
	if err != nil {
		return listing{}, err
	}
	list, output, err := cluster.Read[cluster.List[object]](ctx, c.Source, ref)
	if err == nil && len(list.Items) == 0 || providers.IsKind(err, providers.NotInSnapshot) {
		if absent := c.absentNamespace(ctx, namespace); absent != nil {
			return listing{}, absent
		}
	}
	text.Sort(list.Items, func(a, b object) int { return strings.Compare(a.Metadata.Name, b.Metadata.Name) })
	return listing{ref, output, list.Items}, err
}

// absentNamespace tells a mistyped namespace from an empty one, which kubectl does not. It is nil if that cannot be told,
// unless the reason is damage.
func (c call) absentNamespace(ctx context.Context, namespace string) error {
	names, output, err := cluster.Namespaces(ctx, c.Source)
	if evidence.IsDamage(err) {
		return err
	}
	if err == nil && !slices.Contains(names, namespace) {
		return &absence{output, fmt.Sprintf("namespace %q not found%s", namespace, offering(names, namespace))}
	}
	return nil
}

func (l listing) named(noun, name string) (object, error) {
	var names []string
	for _, object := range l.objects {
		if object.Metadata.Name == name {
			return object, nil
		}
		names = append(names, object.Metadata.Name)
	}
	return object{}, &absence{l.output, fmt.Sprintf("%s %.253q not found in namespace %s%s", noun, name, l.ref.Namespace, offering(names, name))}
}

// offering lists what there is, with the names that hold the wanted one first, as a workload's pods do its name.
func offering(names []string, wanted string) string {
	if len(names) == 0 {
		return "; there are none"
	}
	toFront(names, func(name string) bool { return strings.Contains(name, wanted) })
	return "; there are: " + strings.Join(few(names), ", ")
}

func (l listing) unreadable(err error) error {
	return l.ref.Errorf(providers.InvalidResponse, "%s holds an object that cannot be read: %v", l.ref.Key(), err)
}
