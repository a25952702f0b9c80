package checks

import (
	"path"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/gitops/evidence"
	"github.com/hlx/hlx/internal/gitops/kube"
)

// checkSourcePath judges the folder that an Application deploys, or says that it could not.
func checkSourcePath(s subject, source *kube.Node) {
	at := source.Get("path")
	name := path.Clean(strings.TrimLeft(at.Text(), "/"))
	if at.Text() == "" || source.Get("chart") != nil || kube.IsPlaceholder(name) {
		return
	}
	switch plainly, maybe := s.graph.Owns(source); {
	case !s.graph.Has(name) && (plainly || maybe):
		s.needPath(at, "path", name, source)
	case plainly:
		checkSourceFolder(s, source, s.graph.Tree().Follow(name))
	case name == evidence.Root || len(s.graph.Tree().Files) == 0:
	case !s.graph.Has(name):
		s.reportForeign(at, name, source.Text("repoURL"), s.graph.HasStrays())
	case s.Unit.Form != kube.Text:
		s.report(Info, at, "its path %s is here, but most paths from %s are not, so it was not checked as this Application deploys it", name, source.Text("repoURL"))
	}
}

// reportForeign tells of a path that is either wrong or another repository's.
func (s subject) reportForeign(at *kube.Node, name, source string, suspect bool) {
	severity := Info
	if suspect {
		severity = Warning
	}
	s.report(severity, at, "its path %s is not in this checkout, so what it deploys was not checked; the path is wrong unless %s is another repository%s",
		name, source, s.pathHint(name)).Target = name
}

func (s subject) pathHint(name string) string {
	if _, err := evidence.CleanPath(name); err == nil {
		if near := s.graph.NearestPath(name); near != "" {
			return "; did you mean " + near + "?"
		}
	}
	return ""
}

// checkSourceFolder finds a path that exists, and still deploys less than it seems to.
func checkSourceFolder(s subject, source *kube.Node, dir string) {
	at := source.Get("path")
	if file, found := s.graph.Tree().Find(dir); found {
		if file.Withheld == "" {
			s.report(Error, at, "its path %s is a file, where Argo CD needs a folder", dir).unless(revisionDoubt(source))
		}
		return
	}
	if source.Get("plugin") != nil || source.True("directory", "recurse") {
		return
	}
	const remedy = "Argo CD reads subfolders only with directory.recurse"
	if !slices.ContainsFunc(s.graph.Tree().Under(dir), func(file evidence.File) bool { return path.Dir(file.Path) == dir && isManifest(file.Path) }) {
		s.report(Warning, at, "its path %s holds no manifest, chart or kustomization, so it deploys nothing unless a plugin makes it; %s", dir, remedy)
	} else if left := s.graph.LeftBelow(dir); len(left) > 0 {
		s.report(Info, at, "it does not deploy the manifests in %s, since %s", list(left), remedy)
	}
}

func isManifest(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json", ".jsonnet"}, path.Ext(name)) || path.Base(name) == "Kustomization"
}

// revisionDoubt says why a source may not be what is checked out, if it may.
func revisionDoubt(source *kube.Node) string {
	revision := source.Text("targetRevision")
	if slices.Contains([]string{"", "HEAD", "main", "master"}, strings.TrimPrefix(revision, "refs/heads/")) {
		return ""
	}
	return "revision " + revision + " may have it"
}

// checkFluxPath suspects an absent path if it nearly fits, or if its source has others that are here.
func checkFluxPath(s subject) {
	name, source := s.FluxPath(), s.Get("spec", "sourceRef")
	if s.graph.Has(name) || kube.IsPlaceholder(name) || len(s.graph.Tree().Files) == 0 {
		return
	}
	shared := slices.ContainsFunc(s.kinds[s.Kind], func(other *kube.Object) bool {
		return other.IsFlux() && other.Text("spec", "sourceRef", "name") == source.Text("name") && other.FluxPath() != evidence.Root && s.graph.Has(other.FluxPath())
	})
	suspect := source.Text("kind") == "GitRepository" && (shared || source.Text("name") == kube.FluxBootstrap || s.pathHint(name) != "")
	s.reportForeign(s.Nearest("spec", "path"), name, source.Text("kind")+" "+source.Text("name"), suspect)
}
