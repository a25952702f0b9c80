package kube

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/gitops/evidence"
	"github.com/hlx/hlx/internal/text"
)

// ChartFile is the file that makes a folder a chart.
const ChartFile = "Chart.yaml"

// Chart is a Helm chart of the repository.
type Chart struct {
	Dir string
	// Manifest is its Chart.yaml, and Defaults its values.yaml.
	Manifest *Node
	Defaults Layer
	// Subcharts holds each dependency under the key of its values. One that is not a folder of the repository is nil.
	Subcharts map[string]*Chart

	templates map[string]*template
	// overridden holds the values files, and "" for the defaults, that something deploys along with values of its own.
	overridden map[string]bool
}

// Layer is one source of a chart's values.
type Layer struct {
	File string
	Root *Node
}

// Templates returns the text of the chart's own templates.
func (c *Chart) Templates() []string {
	return text.Map(slices.Sorted(maps.Keys(c.templates)), func(name string) string { return c.templates[name].text })
}

func (c *Chart) file() string { return path.Join(c.Dir, ChartFile) }

func (c *Chart) isValues(name string) bool {
	return path.Dir(name) == c.Dir && isYAML(name) && strings.HasPrefix(strings.ToLower(path.Base(name)), "values")
}

func findCharts(tree *evidence.Tree) map[string]*Chart {
	charts := map[string]*Chart{}
	for _, file := range tree.Files {
		if path.Base(file.Path) == ChartFile && !file.IsIgnored() {
			charts[path.Dir(file.Path)] = &Chart{Dir: path.Dir(file.Path), overridden: map[string]bool{}}
		}
	}
	return charts
}

// chartOf returns the innermost chart that holds a file, or nil.
func (l *loader) chartOf(name string) *Chart {
	for name != evidence.Root {
		if name = path.Dir(name); l.charts[name] != nil {
			return l.charts[name]
		}
	}
	return nil
}

func (l *loader) isTemplate(name string) bool {
	chart := l.chartOf(name)
	return chart != nil && strings.HasPrefix(name, path.Join(chart.Dir, "templates")+"/")
}

// describe reads a chart and its subcharts, once.
func (l *loader) describe(chart *Chart) {
	if chart.templates != nil {
		return
	}
	chart.templates, chart.Subcharts = map[string]*template{}, map[string]*Chart{}
	chart.Manifest, chart.Defaults = l.file(chart.file(), false).root(), l.layer(path.Join(chart.Dir, "values.yaml"))
	for _, file := range l.checkout.Under(path.Join(chart.Dir, "templates")) {
		chart.templates[file.Path] = &template{text: l.file(file.Path, true).text}
	}
	vendored := path.Join(chart.Dir, "charts")
	for _, file := range l.checkout.Under(vendored) {
		name, _, _ := strings.Cut(strings.TrimPrefix(file.Path, vendored+"/"), "/")
		if subchart := l.charts[l.checkout.Follow(path.Join(vendored, name))]; subchart != nil {
			chart.Subcharts[name] = subchart
		} else if at := strings.LastIndex(name, "-"); at > 0 && extension(name) == ".tgz" {
			chart.Subcharts[name[:at]] = nil
		}
	}
	requirements := l.file(path.Join(chart.Dir, "requirements.yaml"), false).root()
	for _, dependency := range slices.Concat(chart.Manifest.Items("dependencies"), requirements.Items("dependencies")) {
		subchart := chart.Subcharts[dependency.Text("name")]
		if local, found := strings.CutPrefix(dependency.Text("repository"), "file://"); found && subchart == nil {
			subchart = l.charts[path.Join(chart.Dir, local)]
		}
		chart.Subcharts[cmp.Or(dependency.Text("alias"), dependency.Text("name"))] = subchart
	}
	for _, name := range slices.Sorted(maps.Keys(chart.Subcharts)) {
		if chart.Subcharts[name] != nil {
			l.describe(chart.Subcharts[name])
		}
	}
}

func (l *loader) layer(name string) Layer { return Layer{File: name, Root: l.file(name, false).root()} }

// planCharts queues each chart with its defaults, and with each other values file in its folder.
func (l *loader) planCharts() {
	for _, dir := range slices.Sorted(maps.Keys(l.charts)) {
		chart := l.charts[dir]
		l.describe(chart)
		isSubchart := path.Base(path.Dir(dir)) == "charts" && l.charts[path.Dir(path.Dir(dir))] != nil
		if isSubchart || chart.Manifest.Text("type") == "library" {
			continue
		}
		l.planChart(evidence.Render{Chart: dir}, "")
		for _, file := range l.checkout.Under(dir) {
			if chart.isValues(file.Path) && file.Path != chart.Defaults.File && !file.IsIgnored() {
				l.planChart(evidence.Render{Chart: dir, ValueFiles: []string{file.Path}}, "")
			}
		}
	}
}

// planChart queues a rendering. by names what deploys it so, if anything does.
func (l *loader) planChart(render evidence.Render, by string, inline ...Layer) *Unit {
	return l.plan(render.Ref(), func() *Unit {
		unit := &Unit{Form: Helm, Path: render.Chart, Chart: l.charts[render.Chart], render: render, floats: render.Namespace == ""}
		l.describe(unit.Chart)
		for _, name := range render.ValueFiles {
			unit.Overrides = append(unit.Overrides, l.layer(name))
		}
		unit.Overrides, unit.destinations = append(unit.Overrides, inline...), []string{render.Namespace}
		if unit.Rendering = "helm " + render.Chart; by != "" {
			unit.Rendering += " for " + by
		} else if len(render.ValueFiles) > 0 {
			unit.Rendering += " with " + strings.Join(render.ValueFiles, ", ")
		}
		return unit
	})
}

func (l *loader) fillChart(unit *Unit, result outcome) {
	switch {
	case result.unavailable != "":
		l.report(Problem{File: unit.Chart.file(), Message: "was not rendered: " + result.unavailable, Rendering: unit.Rendering, Cause: Unread, Unit: unit})
	case result.Status != evidence.StatusOK:
		l.report(chartProblem(unit, result.Stderr))
	default:
		l.renderedObjects(unit, result, unit.Chart.file(), func(object *Object, source string) {
			at, template := unit.Chart.find(source)
			object.File, object.Line, object.template = at.File, at.Line, template
			if template != nil {
				object.Line = template.locate(object, object.Node).line
			}
		})
	}
}

// find returns the template that Helm calls by a name such as web/charts/db/templates/service.yaml. For one that is
// packed in an archive, it returns only the place of the dependency.
func (c *Chart) find(source string) (Place, *template) {
	_, rest, _ := strings.Cut(source, "/")
	if file := path.Join(c.Dir, rest); c.templates[file] != nil {
		return Place{file, 1}, c.templates[file]
	}
	inner := strings.TrimPrefix(rest, "charts/")
	name, _, _ := strings.Cut(inner, "/")
	if subchart := c.Subcharts[name]; subchart != nil {
		return subchart.find(inner)
	}
	return c.dependency(name), nil
}

func (c *Chart) dependency(name string) Place {
	for _, dependency := range c.Manifest.Items("dependencies") {
		if dependency.Text("name") == name || dependency.Text("alias") == name {
			return Place{c.file(), dependency.Line}
		}
	}
	return Place{c.file(), 1}
}

// ReadRendering makes a unit of what Helm printed for a chart, and returns it with its problems.
func ReadRendering(ctx context.Context, checkout *evidence.Checkout, render evidence.Render, output evidence.Output) (*Unit, []Problem, error) {
	l := newLoader(ctx, checkout)
	l.charts[render.Chart] = &Chart{Dir: render.Chart}
	unit := l.planChart(render, "")
	unit.floats = false
	l.fillChart(unit, outcomeOf(output))
	return unit, l.graph.Problems, l.err
}
