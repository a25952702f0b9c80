package kube

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/hlx/hlx/internal/gitops/evidence"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/providers"
)

const (
	// MaxRenderings bounds the runs of helm and kubectl for one graph.
	MaxRenderings = 1000
	// maxRounds bounds how deep Applications may render further Applications.
	maxRounds = 6
	// Renderings are asked for in batches, so that where a limit cuts does not depend on which of them ends first.
	batchSize = 16
)

type loader struct {
	*reader
	graph          *Graph
	charts         map[string]*Chart
	kustomizations map[string]*kustomization
	// consumed are the files and folders that a kustomization lists.
	consumed map[string]bool
	// planned holds each rendering's unit, and pending those that are still to be rendered.
	planned map[providers.Key]*Unit
	pending []*Unit
	// These count towards the limits.
	rendered, renderedBytes, takenIn int
}

func newLoader(ctx context.Context, checkout *evidence.Checkout) *loader {
	return &loader{
		reader: &reader{ctx: ctx, checkout: checkout, files: map[string]content{}},
		graph:  &Graph{tree: checkout.Tree}, charts: findCharts(&checkout.Tree),
		kustomizations: map[string]*kustomization{}, consumed: map[string]bool{}, planned: map[providers.Key]*Unit{},
	}
}

// Load reads every manifest and renders every chart and kustomization. What it asks of the Source depends on nothing
// but the Source's answers. Evidence that is missing is one of the graph's Problems, and not an error.
func Load(ctx context.Context, checkout *evidence.Checkout) (*Graph, error) {
	l := newLoader(ctx, checkout)
	files := slices.DeleteFunc(slices.Clone(checkout.Files), func(file evidence.File) bool {
		wanted := isYAML(file.Path) || isKustomization(file.Path) || l.isTemplate(file.Path) || extension(file.Path) == ".json" && file.Withheld == ""
		return !wanted || file.Link != ""
	})
	l.readAll(files, l.isTemplate)
	l.planKustomizations(files)
	l.planCharts()
	l.addPlain(files)
	for round, followed := 0, 0; l.err == nil && (round == 0 || len(l.pending) > 0); round++ {
		l.renderPending(round >= maxRounds)
		fresh := l.graph.Objects[followed:]
		followed = len(l.graph.Objects)
		l.follow(fresh)
	}
	if l.err != nil {
		return nil, l.err
	}
	l.finish()
	return l.graph, nil
}

// addPlain reports the problems of every file, and makes a unit of each folder's objects that nothing else consumes.
func (l *loader) addPlain(files []evidence.File) {
	folders := map[string]*Unit{}
	for _, file := range files {
		objects := l.objectsOf(file.Path)
		if l.consumed[file.Path] || len(objects) == 0 {
			continue
		}
		dir := path.Dir(file.Path)
		if folders[dir] == nil {
			folders[dir] = &Unit{Path: dir}
			if beside := l.kustomizations[dir]; beside != nil {
				folders[dir].Form, folders[dir].Doubt = Unlisted, beside.file+" does not list this file"
			}
			l.graph.Units = append(l.graph.Units, folders[dir])
		}
		if slices.ContainsFunc(objects, isFragment) && l.underKustomization(dir) {
			folders[dir].doubt("its folder seems to hold patches that no kustomization lists")
		}
		folders[dir].adopt(objects...)
		l.graph.Objects = append(l.graph.Objects, objects...)
	}
}

// objectsOf reports a file's problems, and returns the objects that it has for a cluster.
func (l *loader) objectsOf(name string) []*Object {
	file, chart := l.files[name], l.chartOf(name)
	if file.unread != "" {
		l.report(Problem{File: name, Message: "was not read: " + file.unread, Cause: Unread})
	}
	objects, problems := ObjectsOf(name, file.documents)
	for _, problem := range problems {
		// A chart may pass any file of its own through tpl.
		if chart == nil || problem.Cause != Unexpanded || chart.isValues(name) {
			problem.Message = "does not parse: " + problem.Message
			l.report(problem)
		}
	}
	if isKustomization(name) || chart != nil && chart.isValues(name) {
		return nil
	}
	return slices.DeleteFunc(objects, func(o *Object) bool { return o.APIVersion == "" && o.Name == "" })
}

// isFragment reports whether a workload lacks what every whole one has.
func isFragment(o *Object) bool {
	return o.Is("Deployment", "StatefulSet", "DaemonSet") && o.Get("spec", "selector") == nil ||
		slices.ContainsFunc(o.Containers(), func(container *Node) bool { return container.Field("image") == nil })
}

func (l *loader) report(problem Problem) { l.graph.Problems = append(l.graph.Problems, problem) }

// plan returns the unit of a rendering, which it makes and queues the first time.
func (l *loader) plan(ref providers.Ref, makeUnit func() *Unit) *Unit {
	if l.planned[ref.Key()] == nil {
		unit := makeUnit()
		l.planned[ref.Key()], l.pending, l.graph.Units = unit, append(l.pending, unit), append(l.graph.Units, unit)
	}
	return l.planned[ref.Key()]
}

func (u *Unit) ref() providers.Ref {
	if u.Form == Helm {
		return u.render.Ref()
	}
	return evidence.ClassKustomization.Of(providers.Resource{Path: u.Path})
}

// outcome is what came of asking for a rendering.
type outcome struct {
	evidence.Output
	documents []Document
	// unavailable says why the program gave no verdict, if it gave none.
	unavailable string
}

func (l *loader) renderPending(tooDeep bool) {
	for batch := range slices.Chunk(l.pending, batchSize) {
		outcomes := make([]outcome, len(batch))
		var group errgroup.Group
		for i, unit := range batch {
			if l.rendered++; tooDeep || l.rendered > MaxRenderings || l.renderedBytes > MaxTextBytes {
				outcomes[i].unavailable = fmt.Sprintf("it is past the limit of %d renderings, %d MiB of their text or %d levels of Applications; "+
					"point REPO_PATH at a part of the repository", MaxRenderings, MaxTextBytes>>20, maxRounds)
				continue
			}
			group.Go(func() (err error) {
				outcomes[i], err = l.run(unit)
				return err
			})
		}
		l.err = cmp.Or(l.err, group.Wait())
		if l.err != nil {
			return
		}
		for i, unit := range batch {
			if l.renderedBytes += len(outcomes[i].Stdout); unit.Form == Helm {
				l.fillChart(unit, outcomes[i])
			} else {
				l.fillKustomization(unit, outcomes[i])
			}
			l.graph.Objects = append(l.graph.Objects, unit.Objects...)
		}
	}
	l.pending = nil
}

func (l *loader) run(unit *Unit) (outcome, error) {
	output, err := evidence.Run(l.ctx, l.checkout.Source, unit.ref())
	failure, err := evidence.FailureOf(err)
	if failure != nil {
		return outcome{unavailable: failure.Message}, nil //nolint:nilerr // it becomes a problem of the graph
	}
	return outcomeOf(output), err
}

func outcomeOf(output evidence.Output) outcome {
	switch {
	case output.Status == evidence.StatusTimeout:
		return outcome{Output: output, unavailable: "the rendering ran out of time"}
	case output.Dropped > 0:
		return outcome{Output: output, unavailable: "the rendering is too long"}
	}
	return outcome{Output: output, documents: parseCached([]byte(output.Stdout))}
}

// renderedObjects adds what was rendered to a unit, and passes each object on with the template that Helm names for it.
func (l *loader) renderedObjects(unit *Unit, result outcome, file string, each func(object *Object, source string)) {
	for _, document := range result.documents {
		if document.Problem != nil {
			l.report(Problem{
				File: file, Rendering: unit.Rendering, Cause: Unread, Unit: unit,
				Message: fmt.Sprintf("line %d of its rendering does not parse: %s", document.Problem.Line, document.Problem.Message),
			})
		}
		objects, _ := ObjectsOf(file, []Document{document})
		for _, object := range objects {
			object.Line = 1
			unit.adopt(object)
			each(object, document.source)
		}
	}
}

func (l *loader) finish() {
	for _, unit := range l.graph.Units {
		unit.settle()
		if unit.floats && !unit.Deployed && unit.Chart.overridden[strings.Join(unit.render.ValueFiles, "")] {
			unit.doubt("the chart is deployed with more values than these")
		}
	}
	text.Sort(l.graph.Objects, func(a, b *Object) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	text.Sort(l.graph.Problems, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	type identity struct {
		Place
		message string
	}
	seen := map[identity]bool{}
	l.graph.Problems = slices.DeleteFunc(l.graph.Problems, func(problem Problem) bool {
		id := identity{Place{problem.File, problem.Line}, problem.Message}
		repeated := seen[id] && problem.Cause != ChartFailed
		seen[id] = true
		return repeated
	})
}
