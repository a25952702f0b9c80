package kube

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/hlx/hlx/internal/gitops/evidence"
	"github.com/hlx/hlx/internal/text"
)

// follow marks or queues what Applications and Flux Kustomizations deploy.
func (l *loader) follow(objects []*Object) {
	l.graph.learnAddresses()
	for _, object := range objects {
		if object.IsFlux() {
			l.followFlux(object.Get("spec"), l.checkout.Follow(object.FluxPath()))
		}
		if chart := l.charts[path.Clean(object.Text("spec", "chart", "spec", "chart"))]; chart != nil && object.Kind == "HelmRelease" {
			chart.overridden[""] = true
		}
		if spec, ok := object.ApplicationSpec(); ok {
			for _, source := range SourcesOf(spec) {
				l.followSource(object, spec, source)
			}
		}
	}
}

// FluxBootstrap is the name that Flux gives the repository which it is set up from.
const FluxBootstrap = "flux-system"

// IsFlux reports whether the object is a Flux Kustomization.
func (o *Object) IsFlux() bool {
	return o.Kind == "Kustomization" && o.Group() == "kustomize.toolkit.fluxcd.io"
}

// FluxPath returns the folder that a Flux Kustomization deploys.
func (o *Object) FluxPath() string { return path.Clean(strings.TrimLeft(o.Text("spec", "path"), "/")) }

func (l *loader) followFlux(spec *Node, dir string) {
	// The top folder is in every source, so it takes more to show that this one is meant.
	source := spec.Get("sourceRef")
	if dir == evidence.Root && source.Text("name") != FluxBootstrap && (source.Text("kind") != "GitRepository" || l.kustomizations[dir] == nil) {
		return
	}
	for _, unit := range l.unitsAt(dir, true) {
		unit.Deployed, unit.destinations = true, append(unit.destinations, literal(spec.Text("targetNamespace")))
		unit.moved = unit.moved || spec.Get("targetNamespace") != nil
		if unit.Retagged = unit.Retagged || spec.Get("images") != nil; spec.Get("patches") != nil || spec.Get("components") != nil {
			unit.doubt("a Flux Kustomization patches it")
		}
	}
}

// unitsAt returns the kustomization in a folder, or else its plain manifests.
func (l *loader) unitsAt(dir string, recurse bool) (units []*Unit) {
	if k := l.kustomizations[dir]; k != nil {
		return []*Unit{l.planKustomization(k)}
	}
	for _, unit := range l.graph.Units {
		if unit.Form == Folder && (unit.Path == dir || recurse && (dir == evidence.Root || strings.HasPrefix(unit.Path, dir+"/"))) {
			units = append(units, unit)
		}
	}
	return units
}

var placeholder = text.LazyRegexp(`\{\{.*?\}\}`)

func (l *loader) followSource(app *Object, spec, source *Node) {
	given := source.Text("path")
	dir := l.checkout.Follow(path.Clean(strings.TrimLeft(given, "/")))
	if IsPlaceholder(given) && source.Get("helm") != nil {
		pattern := placeholder().ReplaceAllLiteralString(dir, "**")
		for _, chart := range l.charts {
			chart.overridden[""] = chart.overridden[""] || doublestar.MatchUnvalidated(pattern, chart.Dir)
		}
	}
	// The top folder is in every repository, so it tells nothing of which one is meant.
	plainly, _ := l.graph.Owns(source)
	if given == "" || !plainly && (dir != evidence.Root || source.Get("chart") != nil || len(l.graph.own) > 1) {
		return
	}
	namespace := literal(spec.Text("destination", "namespace"))
	if chart := l.charts[dir]; chart != nil && l.kustomizations[dir] == nil {
		chart.overridden[""] = chart.overridden[""] || source.Get("helm") != nil
		l.followChart(app, spec, source, evidence.Render{Chart: dir, Namespace: cmp.Or(literal(source.Text("helm", "namespace")), namespace)})
		return
	}
	for _, unit := range l.unitsAt(dir, source.True("directory", "recurse")) {
		unit.Deployed, unit.destinations = true, append(unit.destinations, namespace)
		unit.Retagged = unit.Retagged || source.Get("kustomize", "images") != nil
		if cmp.Or(source.Get("plugin"), source.Get("kustomize", "patches"), source.Get("kustomize", "components"), source.Get("kustomize", "namespace")) != nil {
			unit.doubt(app.String() + " changes it further")
		}
		if source.Text("directory", "include")+source.Text("directory", "exclude") != "" {
			unit.doubt(app.String() + " deploys only some of its folder's files")
		}
	}
}

// literal returns text, or "" if it is yet to be filled in.
func literal(text string) string {
	if IsPlaceholder(text) {
		return ""
	}
	return text
}

func (l *loader) followChart(app *Object, spec, source *Node, render evidence.Render) {
	helm, doubt := source.Get("helm"), ""
	if render.Release = literal(helm.Text("releaseName")); render.Release == "" && app.Is("Application") {
		render.Release = literal(app.Name)
	}
	for _, entry := range helm.Items("valueFiles") {
		from, name := ValueFile(spec, source, entry.Text())
		own, _ := l.graph.Owns(from)
		if found := l.graph.Matching(name); from != nil && (own || from == source) && len(found) > 0 {
			render.ValueFiles = append(render.ValueFiles, found...)
		} else if !helm.True("ignoreMissingValueFiles") || IsPlaceholder(name) || !own {
			doubt = "it was rendered without " + entry.Text()
		}
	}
	var inline []Layer
	overrides := []string{"values", "valuesObject", "parameters", "fileParameters", "kubeVersion", "apiVersions", "skipSchemaValidation"}
	if slices.ContainsFunc(overrides, func(key string) bool { return helm.Get(key) != nil }) {
		if file, written := app.written(helm); written != nil && (app.Is("Application") || !isTemplated(helm)) {
			render.OverridesFile, render.OverridesLine, inline = file, written.Line, inlineLayers(file, written)
		} else {
			doubt = "it was rendered without the inline values of " + app.String() + ", which are computed"
		}
	}
	unit := l.planChart(render, app.String(), inline...)
	for _, name := range render.ValueFiles {
		unit.Chart.overridden[name] = true
	}
	if unit.Deployed = true; doubt != "" {
		unit.doubt(doubt)
		at := app.Place(helm)
		l.report(Problem{File: at.File, Line: at.Line, Message: render.Chart + " may deploy otherwise: " + doubt, Rendering: unit.Rendering, Cause: Unread, Unit: unit})
	}
}

// written returns a node as it stands in a file, or nil if a rendering made or changed it.
func (o *Object) written(node *Node) (string, *Node) {
	if o.Unit.Rendering == "" {
		return o.File, node
	}
	if o.resource != nil {
		if at, _ := retrace(o.resource.Node, node.steps()); at.equal(node) {
			return o.File, at
		}
	}
	return "", nil
}

func isTemplated(node *Node) bool {
	for below := range node.All() {
		if strings.Contains(below.text, "{{") {
			return true
		}
	}
	return false
}

// inlineLayers returns the values in a source's helm field. Argo CD ignores values if there is a valuesObject.
func inlineLayers(file string, helm *Node) (layers []Layer) {
	if root := cmp.Or(append([]*Node{helm.Get("valuesObject")}, helm.Get("values").embedded()...)...); root != nil {
		layers = append(layers, Layer{file, root})
	}
	for _, parameter := range helm.Items("parameters") {
		name := parameter.Text("name")
		if end := strings.IndexAny(name, `[\`); end >= 0 {
			name = name[:end]
		}
		root := &Node{Line: parameter.Line}
		root.set(parameter.Line, parameter.Text("value"), strings.Split(name, ".")...)
		layers = append(layers, Layer{file, root})
	}
	return layers
}
