package infra

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/gitops/checks"
	"github.com/hlx/hlx/internal/gitops/evidence"
	"github.com/hlx/hlx/internal/gitops/kube"
)

// Origin is where an object is written, and how it was rendered.
type Origin struct {
	File string `json:"file"`
	Line int    `json:"line"`
	Rendered
}

// Rendered names the first rendering that gives a row, and counts the others that give the same.
type Rendered struct {
	Rendering       string `json:"rendering,omitempty"`
	OtherRenderings int    `json:"other_renderings,omitempty"`
}

func originOf(objects []*kube.Object) Origin {
	first := objects[0]
	return Origin{File: first.File, Line: first.Line, Rendered: Rendered{shown(first.Unit.Rendering), len(objects) - 1}}
}

// copies groups the objects that several renderings make of one source, and that look the same.
func copies(objects []*kube.Object, look func(*kube.Object) string) (groups [][]*kube.Object) {
	index := map[string]int{}
	for _, object := range objects {
		key := fmt.Sprint(object.Place(nil), object, look(object))
		if _, seen := index[key]; !seen {
			index[key], groups = len(groups), append(groups, nil)
		}
		groups[index[key]] = append(groups[index[key]], object)
	}
	return groups
}

func where[T any](all []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(item T) bool { return !keep(item) })
}

func contains(text, part string) bool {
	return strings.Contains(strings.ToLower(text), strings.ToLower(strings.TrimSpace(part)))
}

// ownsPod reports whether a name may be that of one of a workload's pods.
func ownsPod(object *kube.Object, name string) bool {
	return object.Pod() != nil && !object.Is("Pod") && strings.HasPrefix(strings.ToLower(strings.TrimSpace(name)), cmp.Or(object.Renamed, object.Name)+"-")
}

func hasName(object *kube.Object, part string) bool {
	return contains(cmp.Or(object.Renamed, object.Name), part)
}

func fileOrFolder(checkout *evidence.Checkout, given string) (string, error) {
	folder, err := checkout.Folder(given)
	if err == nil {
		return folder, nil
	}
	file, err := checkout.File(given)
	return file.Path, err
}

// scope is the part of a repository that a caller asks about.
type scope struct{ path, name, namespace string }

func (s scope) holdsPath(unit *kube.Unit, files ...string) bool {
	if unit != nil {
		files = append(append(files, unit.Path), unit.Inputs()...)
	}
	return s.path == evidence.Root || slices.ContainsFunc(files, func(file string) bool { return file == s.path || strings.HasPrefix(file, s.path+"/") })
}

func (s scope) holdsProblem(p kube.Problem) bool { return s.holdsPath(p.Unit, p.File) }

func (s scope) holdsName(o *kube.Object) bool { return hasName(o, s.name) || ownsPod(o, s.name) }

func (s scope) holdsNamespace(namespace string) bool {
	return s.namespace == "" || namespace == "" || namespace == s.namespace
}

func (s scope) holdsObject(o *kube.Object) bool {
	return s.holdsPath(o.Unit, o.File) && s.holdsName(o) && (s.holdsNamespace(o.Namespace) || o.Text("spec", "destination", "namespace") == s.namespace)
}

func (s scope) holds(f *checks.Finding) bool {
	if f.Object == nil {
		// What could not be read may hold an object of any name.
		return s.holdsPath(f.Unit, f.File, f.Values.File)
	}
	inNamespace := s.holdsNamespace(f.Object.Namespace) || f.TargetNamespace == s.namespace || f.Object.Text("spec", "destination", "namespace") == s.namespace
	named := s.holdsName(f.Object) || contains(f.Target, s.name) || f.Other != nil && s.holdsName(f.Other)
	return s.holdsPath(f.Unit, f.File, f.Object.File, f.Related.File) && named && inNamespace
}
