package checkout

import (
	"errors"
	"io"
	"path"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/hlx/hlx/internal/gitops/evidence"
	"github.com/hlx/hlx/internal/gitops/runner"
	"github.com/hlx/hlx/internal/gitops/secretmask"
	"github.com/hlx/hlx/providers"
)

// overrides is the "helm" of an Argo CD source.
type overrides struct {
	Values       string
	ValuesObject any `yaml:"valuesObject"`
	Parameters   []struct {
		Name, Value string
		ForceString bool `yaml:"forceString"`
	}
	FileParameters       []struct{ Name, Path string } `yaml:"fileParameters"`
	KubeVersion          string                        `yaml:"kubeVersion"`
	APIVersions          []string                      `yaml:"apiVersions"`
	SkipSchemaValidation bool                          `yaml:"skipSchemaValidation"`
}

// addOverrides gives helm what Argo CD would. All of it is private.
func (j *job) addOverrides(render evidence.Render, chart string) error {
	file, err := j.input(render.OverridesFile)
	if err != nil {
		return err
	}
	given, err := j.readOverrides(file, render.OverridesLine)
	if err != nil {
		return err
	}
	j.inputs = append(j.inputs, file)
	add := func(arg runner.Arg) {
		j.command.Args = append(j.command.Args, arg)
		j.private++
	}
	// Argo CD does not merge the two: where there is an object, it ignores the text.
	if j.command.Stdin = given.Values; given.ValuesObject != nil {
		values, err := yaml.Marshal(given.ValuesObject)
		if err != nil {
			return err
		}
		j.command.Stdin = string(values)
	}
	if j.command.Stdin != "" {
		j.known = append(j.known, secretmask.File("values.yaml", j.command.Stdin, j.secrets.ValuesHints()).Values...)
		add(runner.Fixed("--values=-"))
	}
	for _, parameter := range given.Parameters {
		if setting := parameter.Name + "=" + escapeCommas(parameter.Value); parameter.ForceString {
			add(runner.Option("--set-string", setting))
		} else {
			add(runner.Option("--set", setting))
		}
	}
	for _, parameter := range given.FileParameters {
		name, err := j.fileParameter(chart, parameter.Name, parameter.Path)
		if err != nil {
			return err
		}
		add(runner.Option("--set-file", parameter.Name+"="+escapeCommas(localPath(name))))
	}
	if given.KubeVersion != "" {
		add(runner.Option("--kube-version", given.KubeVersion))
	}
	if versions := strings.Join(given.APIVersions, ","); versions != "" {
		add(runner.Option("--api-versions", versions))
	}
	if given.SkipSchemaValidation {
		add(runner.Fixed("--skip-schema-validation"))
	}
	return nil
}

// fileParameter returns the file that a parameter names. Argo CD takes a leading slash for the repository's top.
func (j *job) fileParameter(chart, name, given string) (string, error) {
	if strings.ContainsAny(name, "=,") {
		return "", j.ref.Errorf(providers.AccessDenied, "the file parameter %.80q would name a second file; take = and , out of its name", name)
	}
	if fromTop, found := strings.CutPrefix(given, "/"); found {
		return j.input(fromTop)
	}
	return j.input(path.Join(chart, given))
}

// escapeCommas keeps helm from splitting a value, unless it is a list in braces.
func escapeCommas(value string) string {
	if strings.HasPrefix(value, "{") && strings.HasSuffix(value, "}") {
		return value
	}
	return strings.NewReplacer(`\,`, `\,`, ",", `\,`).Replace(value)
}

func (j *job) readOverrides(file string, line int) (overrides, error) {
	var given overrides
	// The source may come before a document that does not parse.
	documents, err := j.documents(file)
	for _, document := range documents {
		if helm := helmAt(document, line); helm != nil {
			if helm.Decode(&given) != nil {
				// The decoder's own message would quote the values.
				return given, j.ref.Errorf(providers.InvalidResponse, "%s:%d: helm must be a mapping in which values is a string and parameters is a list of names and values, and no key is repeated", file, line)
			}
			return given, nil
		}
	}
	if err != nil {
		return given, j.ref.Errorf(providers.InvalidResponse, "%s %v", file, err)
	}
	return given, j.ref.Errorf(providers.NotFound, "%s has no helm key on line %d", file, line)
}

func helmAt(n *yaml.Node, line int) *yaml.Node {
	for i, child := range n.Content {
		if n.Kind == yaml.MappingNode && i%2 == 0 && child.Value == "helm" && child.Line == line {
			return n.Content[i+1]
		}
		if helm := helmAt(child, line); helm != nil {
			return helm
		}
	}
	return nil
}

// documents parses a file with its secrets in it. An error ends a sentence that starts with the file's path, and comes
// with the documents before it.
func (d *disk) documents(name string) ([]*yaml.Node, error) {
	text, err := d.text(name)
	if err != nil {
		return nil, err
	}
	return parseDocuments(text)
}

func parseDocuments(text string) (documents []*yaml.Node, _ error) {
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		document := new(yaml.Node)
		switch err := decoder.Decode(document); {
		case errors.Is(err, io.EOF):
			return documents, nil
		case err != nil:
			return documents, errors.New("does not parse: " + secretmask.Message(strings.TrimPrefix(err.Error(), "yaml: "), nil))
		}
		documents = append(documents, document)
	}
}
