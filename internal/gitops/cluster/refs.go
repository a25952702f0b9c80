// Package cluster names the commands of kubectl, argocd, tofu, terraform and graphify as resources, and reads what
// they printed from a Source. It does no I/O of its own.
package cluster

import (
	"cmp"
	"fmt"
	"net/url"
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

// encodeQuery spells the options that are set, in one order.
func encodeQuery(options map[string]string) string {
	query := url.Values{}
	for name, value := range options {
		if value != "" {
			query.Set(name, value)
		}
	}
	return query.Encode()
}

func withinKeyLimit(ref providers.Ref) (providers.Ref, error) {
	if size := len(ref.Key()); size > providers.MaxKeyBytes {
		return providers.Ref{}, fmt.Errorf("the arguments make a key of %d bytes, past the limit of %d; shorten them", size, providers.MaxKeyBytes)
	}
	return ref, nil
}

// spelledAs refuses a resource unless its constructor gives the same key, so that one command has one key.
func spelledAs(ref providers.Ref, construct func() (providers.Ref, error)) error {
	again, err := construct()
	if err == nil && again.Key() != ref.Key() {
		return fmt.Errorf("%.200q names no command; did you mean %.200q?", ref.Key(), again.Key())
	}
	return err
}

// The lengths that Kubernetes allows.
const (
	maxLabel     = 63
	maxSubdomain = 253
)

const lowerAlphanumeric = "abcdefghijklmnopqrstuvwxyz0123456789"

// CheckNamespace refuses what cannot be the name of a namespace.
func CheckNamespace(name string) error { return checkLabel("a namespace", name) }

func checkLabel(of, name string) error {
	if len(name) > maxLabel || !isWord(name, lowerAlphanumeric, "-") {
		return fmt.Errorf("%.80q is not the name of %s, which has up to %d lower-case letters, digits and inner hyphens", name, of, maxLabel)
	}
	return nil
}

func checkSubdomain(of, name string) error {
	if len(name) > maxSubdomain || !isWord(name, lowerAlphanumeric, "-.") {
		return fmt.Errorf("%.80q is not the name of %s, which has up to %d lower-case letters, digits and inner hyphens or dots", name, of, maxSubdomain)
	}
	return nil
}

// isWord reports whether text is some of the letters, with any of the marks between them.
func isWord(text, letters, marks string) bool {
	return text != "" && strings.Trim(text, marks) == text && strings.Trim(text, letters+marks) == ""
}
