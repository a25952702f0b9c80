package kube

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/hlx/hlx/internal/gitops/evidence"
)

// ApplicationSpec returns the spec of an Argo CD Application or of an ApplicationSet's template. ok is false for any
// other object.
func (o *Object) ApplicationSpec() (spec *Node, ok bool) {
	if o.Is("ApplicationSet") {
		return o.Get("spec", "template", "spec"), true
	}
	return o.Get("spec"), o.Is("Application")
}

// SourcesOf returns the sources in an Application's spec. Argo CD ignores source if there are sources.
func SourcesOf(spec *Node) []*Node {
	if sources := spec.Items("sources"); len(sources) > 0 {
		return sources
	}
	return spec.Select("source")
}

// Address reduces the ways to write a repository's URL to host/path.
func Address(url string) string {
	url = strings.ToLower(strings.TrimSpace(url))
	if _, rest, found := strings.Cut(url, "://"); found {
		url = rest
	}
	url = strings.Replace(url[strings.LastIndex(url, "@")+1:], ":", "/", 1)
	return strings.TrimSuffix(strings.TrimRight(url, "/"), ".git")
}

// Owns reports whether a source is plainly this repository, and whether it may be. A checkout does not know its own
// address, so an address counts as its own if the paths that Applications take from it are here.
func (g *Graph) Owns(source *Node) (plainly, maybe bool) {
	if source.Get("chart") != nil {
		return false, false
	}
	return g.own[Address(source.Text("repoURL"))], g.fit(source.Text("path")) >= 0
}

// fit is 1 for a path that the repository has, 0 if it has the folder above or a path much like it, and else -1.
func (g *Graph) fit(given string) int {
	name, err := evidence.CleanPath(strings.TrimLeft(given, "/"))
	switch {
	case err != nil:
		return -1
	case g.Has(name):
		return 1
	case path.Dir(name) != evidence.Root && g.Has(path.Dir(name)), g.NearestPath(name) != "":
		return 0
	}
	return -1
}

// NearestPath returns the path that one which the repository lacks may have been meant for, or "".
func (g *Graph) NearestPath(name string) string {
	if name == evidence.Root || g.Has(name) {
		return name
	}
	dir := g.NearestPath(path.Dir(name))
	if dir == "" {
		return ""
	}
	var names []string
	for _, file := range g.tree.Under(dir) {
		first, _, _ := strings.Cut(strings.TrimPrefix(file.Path, dir+"/"), "/")
		names = append(names, first)
	}
	if near := Nearest(path.Base(name), slices.Compact(names)); near != "" {
		return path.Join(dir, near)
	}
	return ""
}

// learnAddresses decides which addresses are the repository's own.
func (g *Graph) learnAddresses() {
	votes, found := map[string]int{}, map[string]bool{}
	vote := func(source *Node, name string) {
		address := Address(source.Text("repoURL"))
		fit := 0
		if name = path.Clean(name); name != evidence.Root && !IsPlaceholder(name) {
			fit = g.fit(name)
		}
		votes[address], found[address] = votes[address]+fit, found[address] || fit > 0
	}
	for _, object := range g.Objects {
		spec, ok := object.ApplicationSpec()
		for _, source := range SourcesOf(spec) {
			if ok && source.Get("chart") == nil {
				vote(source, source.Text("path"))
			}
			for _, entry := range source.Items("helm", "valueFiles") {
				if from, name := ValueFile(spec, source, entry.Text()); ok && from != nil && from != source {
					vote(from, name)
				}
			}
		}
	}
	g.own = map[string]bool{}
	for address, sum := range votes {
		g.own[address] = found[address] && sum >= 0
	}
}

// ValueFile returns the source that holds one of a source's valueFiles, and the path there. The source is nil for a
// URL, and for a $ref that no source has.
func ValueFile(spec, source *Node, given string) (from *Node, name string) {
	switch ref, rest, _ := strings.Cut(given, "/"); {
	case strings.Contains(given, "://"):
		return nil, given
	case strings.HasPrefix(ref, "$"):
		if at := slices.IndexFunc(spec.Items("sources"), func(other *Node) bool { return "$"+other.Text("ref") == ref }); at >= 0 {
			return spec.Items("sources")[at], path.Clean(rest)
		}
		return nil, given
	case ref == "":
		return source, path.Clean(rest)
	}
	return source, path.Join(strings.TrimLeft(source.Text("path"), "/"), given)
}

// Matching returns the files that a path or a pattern names.
func (g *Graph) Matching(pattern string) (names []string) {
	if _, found := g.tree.Find(g.tree.Follow(pattern)); found {
		return []string{pattern}
	}
	if strings.ContainsAny(pattern, "*?[") && !IsPlaceholder(pattern) {
		for _, file := range g.tree.Files {
			if doublestar.MatchUnvalidated(pattern, file.Path) {
				names = append(names, file.Path)
			}
		}
	}
	return names
}
