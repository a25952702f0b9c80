package kube

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/gitops/evidence"
	"github.com/hlx/hlx/providers"
)

// maxTakenIn bounds the bases and resources that all kustomizations take in, since sharing multiplies them.
const maxTakenIn = 1_000_000

type kustomization struct {
	dir, file string
	*Node
}

// resource is an object that a kustomization takes in, with the name and namespace that it is likely to end with.
type resource struct {
	*Object
	name, namespace string
}

// patch is a strategic merge patch or a list of JSON patch operations, with the kind and name of its target.
type patch struct {
	Layer
	kind, name string
}

// build is what a kustomization is made of, as far as that can be told without rendering it.
type build struct {
	resources []resource
	// patches and layers are in the order in which they are applied.
	patches []patch
	layers  []*kustomization
	// altered names the first field that does more than rename objects, and retagged says that one sets images.
	altered  string
	retagged bool
	// foreign reports that it takes in what is not in the repository.
	foreign bool
	// cut reports that maxTakenIn left some of it out.
	cut    bool
	faults []Problem
}

func isKustomization(name string) bool {
	return slices.Contains([]string{"kustomization.yaml", "kustomization.yml", "Kustomization"}, path.Base(name))
}

func (l *loader) underKustomization(dir string) bool {
	for l.kustomizations[dir] == nil && dir != evidence.Root {
		dir = path.Dir(dir)
	}
	return l.kustomizations[dir] != nil
}

// planKustomizations queues those that no other takes in.
func (l *loader) planKustomizations(files []evidence.File) {
	var all []*kustomization
	for _, file := range files {
		if dir := path.Dir(file.Path); isKustomization(file.Path) && !l.isTemplate(file.Path) && l.kustomizations[dir] == nil {
			l.kustomizations[dir] = &kustomization{dir, file.Path, l.files[file.Path].root()}
			all = append(all, l.kustomizations[dir])
		}
	}
	builds := make([]*build, len(all))
	for i, k := range all {
		builds[i] = l.walk(k)
	}
	for i, k := range all {
		switch {
		case l.consumed[k.dir]:
		case k.Text("kind") == "Component":
			unit := &Unit{Form: Kustomize, Path: k.dir, Doubt: "it is a component that no kustomization takes in", build: builds[i]}
			unit.adoptResources()
			l.graph.Units, l.graph.Objects = append(l.graph.Units, unit), append(l.graph.Objects, unit.Objects...)
		default:
			l.planKustomization(k)
		}
	}
}

func (l *loader) planKustomization(k *kustomization) *Unit {
	return l.plan(evidence.ClassKustomization.Of(providers.Resource{Path: k.dir}), func() *Unit {
		return &Unit{Form: Kustomize, Path: k.dir, Rendering: "kustomize " + k.dir, build: l.walk(k)}
	})
}

func (l *loader) walk(k *kustomization) *build {
	b := &build{}
	if b.resources = l.visit(b, k, nil); b.cut {
		l.report(Problem{File: k.file, Message: fmt.Sprintf("was not followed to its end: kustomizations take in more than %d resources in all", maxTakenIn), Cause: Unread})
	}
	return b
}

// visit returns the resources of a kustomization, which is taken in by those in above.
func (l *loader) visit(b *build, k *kustomization, above []*kustomization) (resources []resource) {
	above = append(above, k)
	for _, entry := range slices.Concat(k.Items("resources"), k.Items("bases"), k.Items("components")) {
		name := l.listed(b, k, entry, entry.Text())
		switch base := l.kustomizations[name]; {
		case name == "":
		case l.takenIn >= maxTakenIn:
			b.foreign, b.cut = true, true
		case base == nil:
			objects, _ := ObjectsOf(name, l.file(name, false).documents)
			l.takenIn += len(objects)
			for _, object := range objects {
				resources = append(resources, resource{object, object.Name, object.Namespace})
			}
		case slices.Contains(above, base):
			delete(l.consumed, name) // It must stay a root, or nothing would report the cycle.
			b.fault(k, entry, "takes in "+name+", which leads back to it")
		default:
			l.takenIn++
			resources = append(resources, l.visit(b, base, above)...)
		}
	}
	resources = append(resources, l.generated(b, k)...)
	l.addPatches(b, k)
	for i := range resources {
		resources[i].name = k.Text("namePrefix") + resources[i].name + k.Text("nameSuffix")
		if !resources[i].ClusterWide() {
			resources[i].namespace = cmp.Or(k.Text("namespace"), resources[i].namespace)
		}
	}
	b.addLayer(k)
	return resources
}

func (b *build) addLayer(k *kustomization) {
	b.layers = append(b.layers, k)
	for _, field := range k.Fields() {
		switch field.Key {
		case "apiVersion", "kind", "metadata", "resources", "bases", "components", "namespace", "commonAnnotations", "replicas",
			"configMapGenerator", "secretGenerator", "generatorOptions", "sortOptions", "buildMetadata":
		case "images":
			b.retagged = true
		case "helmCharts", "helmChartInflationGenerator", "generators":
			b.foreign = true
		default:
			b.altered = cmp.Or(b.altered, field.Key)
		}
	}
}

func (b *build) fault(k *kustomization, at *Node, message string) {
	b.faults = append(b.faults, Problem{File: k.file, Line: at.Line, Message: message, Cause: KustomizationFailed})
}

// listed returns the path that an entry names, and marks it as consumed. It is "" for one that the repository lacks.
func (l *loader) listed(b *build, k *kustomization, entry *Node, given string) string {
	name := l.checkout.Follow(path.Join(k.dir, given))
	if given != "" && l.graph.Has(name) {
		file, _ := l.checkout.Find(name)
		l.consumed[name], b.foreign = true, b.foreign || file.IsIgnored()
		return name
	}
	host, _, nested := strings.Cut(given, "/")
	if _, err := evidence.CleanPath(name); err != nil || strings.Contains(given, ":") || nested && strings.Contains(strings.Trim(host, "."), ".") {
		b.foreign = true
	} else if given != "" {
		b.fault(k, entry, fmt.Sprintf("lists %s, which the repository does not have", name))
	}
	return ""
}

func (l *loader) addPatches(b *build, k *kustomization) {
	for _, entry := range slices.Concat(k.Items("patchesStrategicMerge"), k.Items("patches"), k.Items("patchesJson6902")) {
		file, roots := k.file, entry.Get("patch").embedded()
		if strings.Contains(entry.Text(), "\n") {
			roots = entry.embedded()
		} else if name := l.listed(b, k, entry, entry.Text()+entry.Text("path")); name != "" {
			file = name
			for _, document := range l.file(name, false).documents {
				roots = append(roots, document.Root)
			}
		}
		for _, root := range roots {
			kind, name := root.Text("kind"), root.Text("metadata", "name")
			if target := entry.Get("target"); target != nil {
				kind, name = target.Text("kind"), target.Text("name")
			}
			b.patches = append(b.patches, patch{Layer{file, root}, kind, name})
		}
	}
	for _, path := range []string{"transformers.*", "generators.*", "validators.*", "configurations.*", "crds.*", "replacements.*.path", "helmCharts.*.valuesFile"} {
		for _, entry := range k.Select(path) {
			l.listed(&build{}, k, entry, entry.Text())
		}
	}
}

// generated returns the ConfigMaps and Secrets that a kustomization makes, with their keys and no values.
func (l *loader) generated(b *build, k *kustomization) (resources []resource) {
	for _, generator := range [][2]string{{"configMapGenerator", "ConfigMap"}, {"secretGenerator", "Secret"}} {
		for _, entry := range k.Items(generator[0]) {
			root := &Node{Line: entry.Line}
			root.set(entry.Line, "v1", "apiVersion")
			root.set(entry.Line, generator[1], "kind")
			root.set(entry.Line, entry.Text("name"), "metadata", "name")
			root.set(entry.Line, entry.Text("namespace"), "metadata", "namespace")
			for _, key := range l.generatedKeys(b, k, entry) {
				root.set(entry.Line, "", "data", key)
			}
			if entry.Text("behavior") == "merge" || entry.Text("behavior") == "replace" {
				b.altered = cmp.Or(b.altered, generator[0])
			}
			object := objectsIn(k.file, root)[0]
			resources = append(resources, resource{object, object.Name, object.Namespace})
		}
	}
	return resources
}

func (l *loader) generatedKeys(b *build, k *kustomization, generator *Node) (keys []string) {
	// The files of a generator are often kept out of a repository, so their absence is no fault.
	inputs := &build{}
	pairs := generator.Texts("literals")
	for _, entry := range generator.Items("files") {
		key, name, named := strings.Cut(entry.Text(), "=")
		if !named {
			key, name = path.Base(key), key
		}
		keys = append(keys, key)
		l.listed(inputs, k, entry, name)
	}
	for _, entry := range slices.Concat(generator.Items("envs"), generator.Select("env")) {
		file := l.file(l.listed(inputs, k, entry, entry.Text()), true)
		b.foreign = b.foreign || file.text == ""
		pairs = append(pairs, strings.Split(file.text, "\n")...)
	}
	for _, pair := range pairs {
		if key, _, found := strings.Cut(strings.TrimSpace(pair), "="); found && !strings.HasPrefix(key, "#") {
			keys = append(keys, key)
		}
	}
	b.foreign = b.foreign || len(inputs.faults) > 0
	return keys
}
