package checkout

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/hlx/hlx/internal/gitops/runner"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/providers"
)

func planKustomization(j *job) error {
	dir, err := j.input(j.ref.Path)
	if err != nil {
		return err
	}
	if len(j.kustomizationFiles(dir)) == 0 {
		return j.ref.Errorf(providers.NotFound, "%s has no kustomization.yaml", dir)
	}
	if err := (&closure{job: j, seen: map[string]bool{}}).folder(dir); err != nil {
		return err
	}
	j.command = runner.Command{Program: "kubectl", Args: []runner.Arg{runner.Fixed("kustomize"), runner.Value(localPath(dir))}}
	if _, err := runner.Find("kubectl"); err != nil {
		if _, err := runner.Find("kustomize"); err != nil {
			return j.ref.Errorf(providers.NotFound, "neither kubectl nor kustomize is installed; put one of them on the PATH")
		}
		j.command.Program, j.command.Args[0] = "kustomize", runner.Fixed("build")
	}
	// Git is left no protocol to fetch with, and kubectl no preferences that could add flags.
	j.command.Env = []string{"GIT_ALLOW_PROTOCOL=none", "KUBERC=off"}
	return nil
}

func (j *job) kustomizationFiles(dir string) []string {
	var found []string
	for _, base := range []string{"kustomization.yaml", "kustomization.yml", "Kustomization"} {
		if _, err := j.Lstat(filepath.FromSlash(path.Join(dir, base))); err == nil {
			found = append(found, path.Join(dir, base))
		}
	}
	return found
}

// closure goes through everything that kustomize would load, and refuses what is not a plain part of the repository.
type closure struct {
	*job
	seen map[string]bool
}

// origin is a file that names others, and the folder that their paths start from.
type origin struct{ file, dir string }

func (c *closure) refuse(from origin, format string, args ...any) error {
	return c.ref.Errorf(providers.AccessDenied, "%s is not rendered: %s %s", c.ref.Path, from.file, fmt.Sprintf(format, args...))
}

func (c *closure) folder(dir string) error {
	if c.seen[dir] {
		return nil
	}
	c.seen[dir] = true
	for _, file := range c.kustomizationFiles(dir) {
		from := origin{file, dir}
		end, err := c.follow(file)
		if err != nil {
			return c.refuse(from, "is a link that %v", err)
		}
		if err := c.checkKept(file); err != nil {
			return c.refuse(from, "%v", err)
		}
		c.inputs = append(c.inputs, end)
		documents, err := c.documents(end)
		if err != nil {
			return c.ref.Errorf(providers.InvalidResponse, "%s %v", file, err)
		}
		if err := c.eachMapping(from, documents, c.kustomization); err != nil {
			return err
		}
	}
	return nil
}

// fields is a mapping. It is loose because kustomize takes its keys in any letter case.
type fields map[string]any

func fieldsOf(value any) fields {
	switch value := value.(type) {
	case map[string]any:
		return value
	case map[any]any:
		named := fields{}
		for key, entry := range value {
			named[fmt.Sprint(key)] = entry
		}
		return named
	}
	return nil
}

// at returns the values at a path of keys, going into every list on the way.
func (f fields) at(keys ...string) []any {
	var found []any
	for _, key := range slices.Sorted(maps.Keys(f)) {
		if !strings.EqualFold(key, keys[0]) || f[key] == nil {
			continue
		}
		items, isList := f[key].([]any)
		if !isList {
			items = []any{f[key]}
		}
		for _, item := range items {
			if len(keys) > 1 {
				found = append(found, fieldsOf(item).at(keys[1:]...)...)
			} else if item != nil {
				found = append(found, item)
			}
		}
	}
	return found
}

// texts returns the values at some dotted paths.
func (f fields) texts(paths ...string) []string {
	var texts []string
	for _, dotted := range paths {
		for _, value := range f.at(strings.Split(dotted, ".")...) {
			if _, isList := value.([]any); !isList && fieldsOf(value) == nil {
				texts = append(texts, fmt.Sprint(value))
			}
		}
	}
	return texts
}

func (c *closure) eachMapping(from origin, documents []*yaml.Node, check func(origin, fields) error) error {
	for _, document := range documents {
		var value any
		if document.Decode(&value) != nil {
			return c.ref.Errorf(providers.InvalidResponse, "%s repeats a key, or has one that is not a string, in the document at line %d", from.file, document.Line)
		}
		if value == nil {
			continue
		}
		if err := check(from, fieldsOf(value)); err != nil {
			return err
		}
	}
	return nil
}

func (c *closure) kustomization(from origin, k fields) error {
	if len(k.at("helmCharts"))+len(k.at("helmChartInflationGenerator")) > 0 {
		return c.refuse(from, "has helmCharts, for which kustomize would run helm and may download charts; render the chart itself")
	}
	files := k.texts("crds", "configurations", "openapi.path", "patches", "patches.path", "patchesJson6902.path", "patchesStrategicMerge", "replacements.path")
	for _, generator := range slices.Concat(k.at("configMapGenerator"), k.at("secretGenerator")) {
		files = append(files, generatorFiles(fieldsOf(generator))...)
	}
	if err := c.files(from, files); err != nil {
		return err
	}
	for _, given := range k.texts("resources", "bases", "components") {
		end, isFolder, err := c.locate(from, given)
		if err == nil && isFolder {
			err = c.folder(end)
		}
		if err != nil {
			return err
		}
	}
	for _, given := range k.texts("generators", "transformers", "validators") {
		if err := c.plugins(from, given); err != nil {
			return err
		}
	}
	return nil
}

func generatorFiles(generator fields) []string {
	files := generator.texts("env", "envs")
	for _, keyed := range generator.texts("files") {
		files = append(files, keyed[strings.IndexByte(keyed, '=')+1:])
	}
	return files
}

// files takes an inline patch for a path too, and finds that it leads to nothing.
func (c *closure) files(from origin, given []string) error {
	for _, file := range given {
		if _, _, err := c.locate(from, file); err != nil {
			return err
		}
	}
	return nil
}

// plugins allows the settings of kustomize's built-in generators and transformers, and of no other. They are given
// inline or in a file.
func (c *closure) plugins(from origin, given string) error {
	end, isFolder, err := c.locate(from, given)
	if err != nil {
		return err
	}
	if isFolder {
		return c.refuse(from, "takes plugins from the folder %s; name their files", end)
	}
	documents, err := parseDocuments(given)
	documents = slices.DeleteFunc(documents, func(document *yaml.Node) bool { return document.Content[0].Kind == yaml.ScalarNode })
	if end != "" {
		var inFile []*yaml.Node
		inFile, err = c.documents(end)
		from.file, documents = end, append(documents, inFile...)
	}
	if err != nil {
		return c.ref.Errorf(providers.InvalidResponse, "%s %v", from.file, err)
	}
	return c.eachMapping(from, documents, func(from origin, plugin fields) error {
		kind := strings.Join(plugin.texts("kind"), " ")
		if !slices.Equal(plugin.texts("apiVersion"), []string{"builtin"}) || strings.Contains(kind, "Helm") || strings.HasSuffix(kind, "List") {
			return c.refuse(from, "uses the plugin %.80q, which would run a program", kind)
		}
		return c.files(from, append(generatorFiles(plugin), plugin.texts("path", "paths", "replacements.path", "targetFilePath")...))
	})
}

// remote matches a URL, and the short forms that kustomize takes for a Git repository.
var remote = text.LazyRegexp(`(?i)^(?:[a-z][a-z0-9+.-]*:/|git::|gh:|github\.com[/:]|[a-z][\w.-]*@[^/]*[:/])`)

// locate returns where a path ends. One that leads to nothing is left for kustomize to report, and gives "".
func (c *closure) locate(from origin, given string) (end string, isFolder bool, _ error) {
	if remote().MatchString(given) {
		return "", false, c.refuse(from, "names %s, which kustomize would fetch from the network; copy it into the repository", withoutCredentials(given))
	}
	if path.IsAbs(given) || filepath.IsAbs(given) {
		return "", false, c.refuse(from, "names an absolute path, ending in %.80q; make it relative", path.Base(given))
	}
	name := path.Join(from.dir, filepath.ToSlash(given))
	if c.isIgnored(name) {
		return "", false, c.refuse(from, "names %.200q, which %v", given, errIgnored)
	}
	end, err := c.follow(name)
	if listed := c.find(c.tree.Follow(name)); errors.Is(err, errMissing) && (listed == nil || listed.Withheld == "") {
		return "", false, nil
	}
	if err != nil {
		return "", false, c.refuse(from, "names %.200q, which %v", given, err)
	}
	info, err := c.Lstat(filepath.FromSlash(end))
	switch {
	case err != nil:
		return "", false, c.refuse(from, "names %.200q, which %s", given, unreadable(err))
	case info.IsDir():
		return end, true, nil
	case !info.Mode().IsRegular():
		return "", false, c.refuse(from, "names %.200q, which %v", given, errSpecial)
	}
	if err := c.checkKept(end); err != nil {
		return "", false, c.refuse(from, "names %.200q, which %v", given, err)
	}
	c.inputs = append(c.inputs, end)
	return end, false, nil
}

// withoutCredentials quotes an address without its user and its query.
func withoutCredentials(address string) string {
	address, _, _ = strings.Cut(address, "?")
	if scheme, rest, found := strings.Cut(address, "://"); found {
		address = scheme + "://" + rest[strings.LastIndexByte(rest, '@')+1:]
	}
	return fmt.Sprintf("%.200q", address)
}
