package kube

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hlx/hlx/internal/text"
)

// Place is a line of a file, or of a reviewed text.
type Place struct {
	File string `json:"file,omitempty"`
	Line int    `json:"line"`
}

// String gives file:line, or "line N" in a text that is no file.
func (p Place) String() string {
	if p.File == "" {
		return "line " + strconv.Itoa(p.Line)
	}
	return p.File + ":" + strconv.Itoa(p.Line)
}

// Place returns where one of the object's nodes is written: in its file, or in the template, resource or patch that
// it was rendered from. If that cannot be found, it is the nearest enclosing field that can.
func (o *Object) Place(node *Node) Place {
	switch {
	case node == nil || node == o.Node:
		return Place{o.File, o.Line}
	case o.Unit == nil || o.Unit.Rendering == "":
		return Place{o.File, node.Line}
	case o.template != nil:
		return Place{o.File, o.template.locate(o, node).line}
	case o.resource != nil:
		return o.Unit.build.locate(o, node)
	}
	return Place{o.File, o.Line}
}

// ValuesPlace returns where the value is set that a template made a node from. It is zero if there is none.
func (o *Object) ValuesPlace(node *Node) Place {
	if o.template == nil || node == nil || node == o.Node {
		return Place{}
	}
	found := o.template.locate(o, node)
	var best Place
	latest := 0
	for _, keys := range valuesPaths(found.actions) {
		if place, layer := o.Unit.value(slices.Concat(o.Unit.Chart.scopeOf(o.template), keys), found.rest); place.File != "" && layer >= latest {
			best, latest = place, layer
		}
	}
	return best
}

// scopeOf returns the key under which a subchart's template finds its values.
func (c *Chart) scopeOf(wanted *template) []string {
	for _, name := range slices.Sorted(maps.Keys(c.Subcharts)) {
		if subchart := c.Subcharts[name]; subchart != nil && slices.Contains(slices.Collect(maps.Values(subchart.templates)), wanted) {
			return []string{name}
		}
	}
	return nil
}

func (u *Unit) layers() []Layer { return append([]Layer{u.Chart.Defaults}, u.Overrides...) }

// value returns where keys, and then steps of a rendered object, lead furthest in a chart's values, with the number
// of that layer. Of equals the last wins, as it does in Helm.
func (u *Unit) value(keys []string, steps []*Node) (place Place, number int) {
	furthest := 0
	for i, layer := range u.layers() {
		node := layer.Root
		for _, key := range keys {
			node = node.Field(key)
		}
		if node, taken := retrace(node, steps); node != nil && taken >= furthest {
			place, number, furthest = Place{layer.File, node.Line}, i, taken
		}
	}
	return place, number
}

var valuesPath = text.LazyRegexp(`\.Values((?:\)*\.\w+)*)`)

// valuesPaths returns the keys of each .Values expression in a template's text. Those of a bare .Values are none.
func valuesPaths(text string) [][]string {
	var paths [][]string
	for _, match := range valuesPath().FindAllStringSubmatch(text, -1) {
		paths = append(paths, strings.FieldsFunc(match[1], func(c rune) bool { return c == '.' || c == ')' }))
	}
	return paths
}

// Reads returns the paths of values that the chart's own templates name.
func (c *Chart) Reads() [][]string { return valuesPaths(strings.Join(c.Templates(), "\n")) }

// retrace takes the steps of one document in another as far as it can, and returns where it ends and how many it took.
func retrace(node *Node, steps []*Node) (*Node, int) {
	for i, step := range steps {
		next := node.Field(step.Key)
		if step.index() >= 0 {
			next = counterpart(node.Items(), step)
		}
		if next == nil {
			return node, i
		}
		node = next
	}
	return node, len(steps)
}

// counterpart returns the element that stands for one of another sequence: by what patches merge on, or else by place.
func counterpart(items []*Node, item *Node) *Node {
	if at := slices.IndexFunc(items, item.equal); at >= 0 {
		return items[at]
	}
	for _, key := range []string{"mountPath", "name", "containerPort", "port"} {
		if at := slices.IndexFunc(items, func(other *Node) bool { return item.Get(key).equal(other.Get(key)) }); at >= 0 {
			return items[at]
		}
	}
	at := item.index()
	// A kustomization may have put a prefix or a suffix to a name.
	if at < len(items) && strings.Contains(item.Text("name"), items[at].Text("name")) {
		return items[at]
	}
	return nil
}
