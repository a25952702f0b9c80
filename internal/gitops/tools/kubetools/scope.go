package kubetools

import (
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/gitops/checks"
	"github.com/hlx/hlx/internal/gitops/evidence"
	"github.com/hlx/hlx/internal/gitops/kube"
)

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
