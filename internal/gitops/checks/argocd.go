package checks

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/gitops/evidence"
	"github.com/hlx/hlx/internal/gitops/kube"
)

func checkApplication(s subject) {
	spec, ok := s.ApplicationSpec()
	if !ok || s.Is("ApplicationSet") && completedElsewhere(s.Object) {
		return
	}
	top, sources := cmp.Or(spec, s.Node), kube.SourcesOf(spec)
	if len(sources) == 0 && spec.Get("sourceHydrator") == nil {
		s.report(Error, top.Nearest("source"), "it has no source.repoURL")
		s.report(Error, top.Nearest("source"), "it has neither source.path nor source.chart")
	}
	if len(spec.Items("sources")) > 0 && spec.Get("source") != nil {
		s.report(Warning, spec.Get("source"), "source is ignored, since it also has sources")
	}
	for _, source := range sources {
		checkSource(s, source)
		checkValueFiles(s, spec, source)
	}
	destination := top.Nearest("destination")
	switch server, name := spec.Text("destination", "server"), spec.Text("destination", "name"); {
	case server == "" && name == "":
		s.report(Warning, destination, "its destination has neither server nor name")
	case server != "" && name != "":
		s.report(errorIf(!kube.IsPlaceholder(server+name)), destination, "its destination has both server and name, which Argo CD refuses")
	}
	if spec.Text("destination", "namespace") == "" {
		s.report(Warning, destination, "its destination has no namespace, so each namespaced object must state its own")
	}
	if IsAutomated(spec) && len(spec.Items("syncPolicy", "syncOptions")) == 0 {
		s.report(Info, spec.Get("syncPolicy", "automated"), "it syncs automatically without syncOptions, such as CreateNamespace=true")
	}
	checkProject(s, spec)
}

// IsAutomated reports whether an Application syncs by itself.
func IsAutomated(spec *kube.Node) bool {
	automated := spec.Get("syncPolicy", "automated")
	return automated != nil && automated.Text("enabled") != "false" && automated.Text() != "false"
}

// completedElsewhere reports whether an ApplicationSet's template is only a part of each Application.
func completedElsewhere(set *kube.Object) bool {
	for node := range set.Get("spec", "generators").All() {
		if node.Key == "template" && node.Get("spec") != nil {
			return true
		}
	}
	return hasAny(set.Text("spec", "templatePatch"), "source", "destination")
}

func checkSource(s subject, source *kube.Node) {
	name, folder, chart := strings.TrimPrefix(strings.TrimPrefix(source.Path(), "spec.template."), "spec."), source.Text("path"), source.Text("chart")
	if source.Text("repoURL") == "" {
		s.report(Error, source.Nearest("repoURL"), "it has no %s.repoURL", name)
	}
	switch {
	case folder == "" && chart == "" && source.Text("ref") == "":
		s.report(Error, source, "it has neither %s.path nor %s.chart", name, name)
	case chart != "" && source.Text("targetRevision") == "":
		s.report(errorIf(s.Unit.Form != kube.Text), source.Get("chart"), "chart %s has no targetRevision, which is its version", chart)
	}
	checkSourcePath(s, source)
}

// needPath reports a path that the repository lacks. That is an error if the source is plainly its main branch.
func (s subject) needPath(at *kube.Node, what, given string, source *kube.Node) *Finding {
	name := path.Clean(given)
	if kube.IsPlaceholder(name) || s.graph.Has(name) || len(s.graph.Matching(name)) > 0 {
		return &Finding{}
	}
	finding := s.report(Error, at, "its %s %s is not in the repository%s", what, name, s.pathHint(name))
	if plainly, _ := s.graph.Owns(source); !plainly {
		finding.unless("its repoURL may be another repository")
	}
	finding.unless(revisionDoubt(source)).Target = name
	return finding
}

func checkValueFiles(s subject, spec, source *kube.Node) {
	for _, entry := range source.Items("helm", "valueFiles") {
		from, name := kube.ValueFile(spec, source, entry.Text())
		own, _ := s.graph.Owns(from)
		ref, _, _ := strings.Cut(name, "/")
		switch {
		case from == nil && strings.HasPrefix(name, "$") && !hasAny(ref, "$ARGOCD_", "{"):
			s.report(Error, entry, "its value file %s names a ref that none of its sources has; they have %s", name, list(textsOf(spec.Select("sources.*.ref")))).also(Helm)
		case from == nil || source.True("helm", "ignoreMissingValueFiles") || from == source && !s.graph.Has(path.Clean(strings.TrimLeft(source.Text("path"), "/"))):
		case own || from != source && from.Get("chart") == nil && s.graph.NearestPath(path.Dir(name)) != "" && path.Dir(name) != evidence.Root:
			s.needPath(entry, "value file", name, from).also(Helm)
		}
	}
}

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
