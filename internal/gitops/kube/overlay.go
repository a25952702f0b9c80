package kube

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/gitops/evidence"
)

func (l *loader) fillKustomization(unit *Unit, result outcome) {
	file := l.kustomizations[unit.Path].file
	if result.unavailable == "" && result.Status == evidence.StatusOK {
		byKind := map[string][]resource{}
		for _, resource := range unit.build.resources {
			byKind[resource.Kind] = append(byKind[resource.Kind], resource)
		}
		l.renderedObjects(unit, result, file, func(object *Object, _ string) {
			if object.resource = originOf(object, byKind[object.Kind]); object.resource != nil {
				object.File, object.Line = object.resource.File, object.resource.Line
			}
		})
		return
	}
	for _, problem := range kustomizationProblems(unit.build, file, result) {
		problem.Rendering, problem.Unit = unit.Rendering, unit
		l.report(problem)
	}
	unit.Rendering, unit.Retagged = "", unit.build.retagged
	if unit.build.altered != "" {
		unit.doubt(file + " was not rendered, so its " + unit.build.altered + " could change this")
	} else if unit.build.foreign {
		unit.doubt(file + " was not rendered, and takes in more than the repository has")
	}
	unit.adoptResources()
}

// adoptResources stands in for a rendering. Names stay as they are written, as do the references to them.
func (u *Unit) adoptResources() {
	for _, resource := range u.build.resources {
		object := *resource.Object
		if object.Namespace = resource.namespace; resource.name != object.Name {
			object.Renamed = resource.name
		}
		u.adopt(&object)
	}
}

func kustomizationProblems(b *build, file string, result outcome) []Problem {
	message := cmp.Or(result.unavailable, complaint(result.Stderr))
	unread := Problem{File: file, Message: "was not rendered, so its resources were read without patches: " + message, Cause: Unread}
	if len(b.faults) > 0 {
		return append(slices.Clone(b.faults), unread)
	}
	// Argo CD and Flux can be set to allow what kubectl refuses.
	refused := slices.ContainsFunc([]string{"security;", "plugin", "--enable"}, func(part string) bool { return strings.Contains(message, part) })
	if result.unavailable != "" || b.foreign || refused {
		return []Problem{unread}
	}
	at := Place{file, 1}
	for _, patch := range b.patches {
		if patch.name != "" && strings.Contains(message, "/"+patch.name+".") || !isKustomization(patch.File) && strings.Contains(message, path.Base(patch.File)) {
			at = Place{patch.File, patch.Root.Line}
		}
	}
	return []Problem{{File: at.File, Line: at.Line, Message: "does not render: " + message, Cause: KustomizationFailed}}
}

// originOf returns the resource that a rendered object most likely came from, or nil.
func originOf(object *Object, resources []resource) (origin *Object) {
	best := 0
	for _, resource := range resources {
		score := 0
		switch {
		case object.Name == resource.name:
			score = 8
		case object.Name == resource.Name || isKustomization(resource.File) && strings.HasPrefix(object.Name, resource.name+"-") && len(object.Name) == len(resource.name)+11:
			score = 6 // Some kinds take no prefix, and a generator adds a hash of ten characters.
		case strings.Contains(object.Name, resource.Name):
			score = 4
		case len(resources) == 1:
			score = 2
		}
		if score > 0 && object.Namespace == resource.namespace {
			score++
		}
		if score > best {
			origin, best = resource.Object, score
		}
	}
	return origin
}

// locate returns the last patch that gives a node its value, or else its place in the resource.
func (b *build) locate(object *Object, node *Node) Place {
	steps := node.steps()
	written, taken := retrace(object.resource.Node, steps)
	nearest := Place{object.File, written.Line}
	if taken == len(steps) && written.equal(node) && !b.setsImage(node) {
		return nearest
	}
	for _, k := range slices.Backward(b.layers) {
		if at := k.setting(node); at != nil {
			return Place{k.file, at.Line}
		}
	}
	for _, patch := range slices.Backward(b.patches) {
		if !patch.concerns(object) {
			continue
		}
		if at := patch.operation(node); at != nil {
			return Place{patch.File, at.Line}
		}
		if at, reached := retrace(patch.Root, steps); reached == len(steps) && (taken < reached || at.Text() != "" || at.equal(node)) {
			return Place{patch.File, at.Line}
		}
	}
	return nearest
}

func (b *build) setsImage(node *Node) bool {
	return node.Key == "image" && slices.ContainsFunc(b.layers, func(k *kustomization) bool { return k.setting(node) != nil })
}

// setting returns the field of a kustomization that gave a node its value, or nil.
func (k *kustomization) setting(node *Node) *Node {
	switch node.Key {
	case "namespace":
		if node.equal(k.Get("namespace")) {
			return k.Get("namespace")
		}
	case "image":
		for _, image := range k.Items("images") {
			rest, found := strings.CutPrefix(node.Text(), cmp.Or(image.Text("newName"), image.Text("name")))
			if found && (rest == "" || strings.ContainsAny(rest[:1], ":@")) {
				return cmp.Or(image.Get("newTag"), image.Get("digest"), image.Get("newName"), image)
			}
		}
	}
	for _, labels := range slices.Concat(k.Select("commonLabels"), k.Select("labels.*.pairs")) {
		if node.equal(labels.Get(node.Key)) {
			return labels.Get(node.Key)
		}
	}
	return nil
}

func (p patch) concerns(object *Object) bool {
	named := p.name == "" || p.name == object.resource.Name || p.name == object.Name || strings.ContainsAny(p.name, "*|([")
	return named && (p.kind == "" || strings.Contains(p.kind, object.Kind))
}

// operation returns the part of a JSON patch that set a node, or nil.
func (p patch) operation(node *Node) *Node {
	steps := node.steps()
	for _, operation := range slices.Backward(p.Root.Items()) {
		pointer := strings.Split(strings.TrimPrefix(operation.Text("path"), "/"), "/")
		if len(pointer) > len(steps) || !slices.EqualFunc(pointer, steps[:len(pointer)], func(key string, step *Node) bool {
			return step.index() >= 0 || strings.NewReplacer("~1", "/", "~0", "~").Replace(key) == step.Key
		}) {
			continue
		}
		if at, _ := retrace(operation.Get("value"), steps[len(pointer):]); at.equal(node) {
			return at
		}
	}
	return nil
}
