package kube

import (
	"maps"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/gitops/evidence"
)

// Graph is the objects of one state of a repository. Its zero value is an empty repository.
type Graph struct {
	// Objects are in the order of their files and lines. One that is rendered in several ways is there once for each.
	Objects []*Object
	Units   []*Unit
	// Problems are what could not be read or rendered.
	Problems []Problem

	tree evidence.Tree
	// own holds the addresses by which Applications name this repository.
	own map[string]bool
}

// Form is how a unit's objects are written.
type Form uint8

// The forms of units.
const (
	// Folder is the plain manifests of one folder, and Unlisted those that the kustomization beside them leaves out.
	Folder Form = iota
	Unlisted
	Helm
	Kustomize
	// Text is what a caller has given for review.
	Text
)

// Unit is objects that are deployed together.
type Unit struct {
	Form Form
	// Path is its folder.
	Path string
	// Rendering says how it was rendered, and is empty if it was not.
	Rendering string
	Objects   []*Object
	// Doubt says why what is deployed may differ from the objects, if it may. Retagged says so of images alone.
	Doubt    string
	Retagged bool
	// Deployed reports that an Application or a Flux Kustomization names it.
	Deployed bool
	// Chart and Overrides, which are applied in order over the chart's values, are those of a Helm unit.
	Chart     *Chart
	Overrides []Layer

	render evidence.Render
	build  *build
	// floats marks a chart that is rendered for no namespace in particular.
	floats bool
	// destinations are the namespaces that it is deployed to, with "" for one that is not known.
	destinations []string
	// moved reports that a destination overrides the namespaces that objects state, as Flux's does.
	moved bool
}

// defaultNamespace is what Helm gives a release that has none.
const defaultNamespace = "default"

func (u *Unit) adopt(objects ...*Object) {
	for _, object := range objects {
		if object.Unit = u; IsPlaceholder(object.Namespace) || u.floats && object.Namespace == defaultNamespace {
			object.Namespace = ""
		}
	}
	u.Objects = append(u.Objects, objects...)
}

func (u *Unit) doubt(reason string) {
	if u.Doubt == "" {
		u.Doubt = reason
	}
}

// settle gives the objects that state no namespace the one that they are deployed to, if there is just one.
func (u *Unit) settle() {
	slices.Sort(u.destinations)
	u.destinations = slices.Compact(u.destinations)
	for _, object := range u.Objects {
		if u.moved && object.Namespace != "" && object.Namespace != u.Destination() {
			u.doubt("a Flux Kustomization moves it to another namespace")
		}
		if (object.Namespace == "" || u.moved) && !object.ClusterWide() {
			object.Namespace = u.Destination()
		}
	}
}

// Destination returns the namespace that the unit is deployed to, or "" if there is not just one.
func (u *Unit) Destination() string {
	if len(u.destinations) != 1 {
		return ""
	}
	return u.destinations[0]
}

// Inputs returns the files that shape a rendering and hold none of its objects: values, kustomizations and patches.
func (u *Unit) Inputs() (files []string) {
	if u.Chart != nil {
		files = append(files, u.Chart.file())
		for _, layer := range u.layers() {
			files = append(files, layer.File)
		}
	}
	if u.build != nil {
		for _, k := range u.build.layers {
			files = append(files, k.file)
		}
		for _, patch := range u.build.patches {
			files = append(files, patch.File)
		}
	}
	return files
}

// TextUnit makes a unit of objects that are in no repository.
func TextUnit(objects []*Object) *Unit {
	unit := &Unit{Form: Text}
	unit.adopt(objects...)
	return unit
}

// Has reports whether the repository has a file or a folder at a clean path.
func (g *Graph) Has(name string) bool {
	name = g.tree.Follow(name)
	_, found := g.tree.Find(name)
	return found || len(g.tree.Under(name)) > 0
}

// HasStrays reports whether the repository has workloads, while no Application is known to deploy from it.
func (g *Graph) HasStrays() bool {
	return !slices.Contains(slices.Collect(maps.Values(g.own)), true) &&
		slices.ContainsFunc(g.Objects, func(o *Object) bool { return o.Pod() != nil && !o.Unit.Deployed })
}

// LeftBelow returns the subfolders of a folder of plain manifests that hold others, which nothing deploys.
func (g *Graph) LeftBelow(dir string) (left []string) {
	plain := false
	for _, unit := range g.Units {
		plain = plain || unit.Form == Folder && unit.Path == dir
		if unit.Form == Folder && !unit.Deployed && strings.HasPrefix(unit.Path, dir+"/") {
			left = append(left, unit.Path)
		}
	}
	if !plain {
		return nil
	}
	return left
}

// Tree returns the repository's files.
func (g *Graph) Tree() *evidence.Tree { return &g.tree }
