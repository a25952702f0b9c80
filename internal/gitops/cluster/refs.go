// Package cluster names the commands of kubectl, argocd, tofu, terraform and graphify as resources, and reads what
// they printed from a Source. It does no I/O of its own.
package cluster

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/gitops/evidence"
	"github.com/hlx/hlx/providers"
)

// ObjectsRef names every object of one of evidence.ObjectTypes in a namespace.
func ObjectsRef(objectType, namespace string) (providers.Ref, error) {
	if !slices.Contains(evidence.ObjectTypes(), objectType) {
		return providers.Ref{}, fmt.Errorf("%.80q is not a type that hlx lists; those are %s", objectType, strings.Join(evidence.ObjectTypes(), ", "))
	}
	return evidence.ClassObjects.Of(providers.Resource{ObjectType: objectType, Namespace: namespace}), CheckNamespace(namespace)
}

// PodRef names a pod's description, or a log of one of its containers. An empty container leaves the choice to kubectl.
func PodRef(class *providers.Class, namespace, pod, container string) (providers.Ref, error) {
	err := cmp.Or(CheckNamespace(namespace), checkSubdomain("a pod", pod))
	if container != "" {
		err = cmp.Or(err, checkLabel("a container", container))
	}
	return class.Of(providers.Resource{Namespace: namespace, Name: pod, Container: container}), err
}

// ApplicationRef names an Argo CD application, given as name or namespace/name.
func ApplicationRef(name string) (providers.Ref, error) {
	err := checkSubdomain("an application", name)
	if namespace, bare, qualified := strings.Cut(name, "/"); qualified {
		err = cmp.Or(CheckNamespace(namespace), checkSubdomain("an application", bare))
	}
	return evidence.ClassApplication.Of(providers.Resource{Name: name}), err
}

// Check refuses a resource that no constructor here would have returned, as one parsed from a key can be.
func Check(ref providers.Ref) error {
	var err error
	switch ref.Class {
	case evidence.ClassObjects:
		_, err = ObjectsRef(ref.ObjectType, ref.Namespace)
	case evidence.ClassPodDescription, evidence.ClassLog, evidence.ClassPreviousLog:
		_, err = PodRef(ref.Class, ref.Namespace, ref.Name, ref.Container)
	case evidence.ClassApplication:
		_, err = ApplicationRef(ref.Name)
	case evidence.ClassInfrastructure:
		_, err = InfrastructureOf(ref)
	case evidence.ClassGraph:
		_, err = GraphOf(ref)
	}
	return err
}

// Prefix returns the start of a class's keys: its fixed segments, and then those given.
func Prefix(class *providers.Class, segments ...string) providers.Key {
	fixed, _, _ := strings.Cut(class.Pattern, "/{")
	return providers.NewKey(append(strings.Split(fixed, "/"), segments...)...)
}
