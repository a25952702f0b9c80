// Package secretmask takes the values of Secrets, and values under plainly secret names, out of deployment files.
//
// A value becomes "***". Keys and line breaks stay, YAML and JSON that parsed still do, and masking twice equals
// masking once. The package reads YAML with an outline parser of its own, because it must know where each value ends,
// and must also read templates, examples in prose and files that are broken.
package secretmask

import (
	"path"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/text"
)

const mask = "***"

// SecretValue is why a file is withheld that a generator puts whole into a Secret. Snapshots hold these words.
const SecretValue = "is the value of a Secret"

// Result is a masked text.
type Result struct {
	Text string
	// Count is the number of values that were taken out, and Values is what they were.
	Count  int
	Values []string
	// Withheld, if set, says why none of the text may be shown, as the end of a sentence that starts with its path.
	Withheld string
}

// Document masks a YAML stream or a JSON text, and counts the values that it took out. Of a text that is too intricate
// to be masked, only the line breaks are returned.
func Document(text string) (masked string, count int) {
	result := Rendering(text, nil)
	return result.Text, result.Count
}

// Rendering masks what a chart or a kustomization rendered to. Known holds the values that were masked in its inputs.
// Those that could be nothing but a secret are also masked wherever else they were copied.
func Rendering(text string, known []string) Result {
	m := newMasker(text, false)
	m.copies = copiesIn(text, known)
	m.yaml(span{0, len(text)}, scope{names: true})
	return m.result()
}

var secretKind = text.LazyRegexp(`kind\W{1,8}Secret\b`)

// Prose masks the whole Secrets in a log or a report, where a name such as "token" says little.
func Prose(text string) Result {
	if !secretKind().MatchString(text) {
		return Result{Text: text}
	}
	m := newMasker(text, true)
	m.markdown(false)
	return m.result()
}

// File masks a file of a repository. Its name is its path there, with forward slashes.
func File(name, text string, hints Hints) Result {
	if reason := credentialReason(name, text); reason != "" {
		return Result{Withheld: reason}
	}
	if hints.role == roleValue {
		return Result{Withheld: SecretValue, Values: []string{text}}
	}
	format := formatOf(name)
	if hints.role == roleEnv {
		format = formatEnv
	}
	if format == formatOther && hints.role == roleNone && !strings.Contains(text, "ecret") {
		return Result{Text: text}
	}
	m := newMasker(text, format != formatEnv && format != formatHCL)
	m.hints = hints
	whole := span{0, len(text)}
	switch format {
	case formatEnv:
		m.env()
	case formatHCL:
		m.hcl()
	case formatMarkdown:
		m.markdown(true)
	default:
		m.yaml(whole, scope{names: format != formatOther, inSecret: hints.role == rolePatch, values: hints.values})
	}
	return m.result()
}

// IsYAML reports whether a file's name says that it is YAML.
func IsYAML(name string) bool {
	extension := strings.ToLower(path.Ext(name))
	return extension == ".yaml" || extension == ".yml" || path.Base(name) == "Kustomization"
}

type format int

const (
	// formatOther is prose or code, where a name such as "token" says little. Only whole Secrets are masked in it.
	formatOther format = iota
	formatSettings
	formatMarkdown
	formatHCL
	formatEnv
)

func formatOf(name string) format {
	base := strings.ToLower(path.Base(name))
	parts := strings.Split(base, ".")
	// The last extension that is known decides, so that values.yaml.bak is YAML.
	for i, part := range slices.Backward(parts) {
		switch part {
		case "go", "py", "js", "mjs", "ts", "java", "cs", "rb", "rs", "php":
			if i > 0 {
				return formatOther
			}
		case "yaml", "yml", "json", "jsonc", "tpl", "gotmpl", "tmpl", "j2", "properties", "ini", "toml", "conf", "cfg", "cnf",
			"sh", "bash", "npmrc", "pypirc", "kustomization", "dockerfile", "makefile":
			return formatSettings
		case "md", "markdown", "mdx":
			return formatMarkdown
		case "tf", "tofu", "tfvars", "hcl":
			return formatHCL
		case "env", "envrc":
			if i > 0 {
				return formatEnv
			}
		}
	}
	return formatOther
}

// markdown reads each fenced example as a text of its own. With names, it masks values under secret names there.
func (m *masker) markdown(names bool) {
	start, fenced := 0, false
	for at := 0; at < len(m.shape); at = m.lineEnd(at) + 1 {
		first := m.skip(at, " \t>")
		copy(m.shape[at:], strings.Repeat(" ", first-at)) // The marks of a quotation are indentation.
		if m.has(first, "```") || m.has(first, "~~~") {
			m.yaml(span{start, at}, scope{names: names && fenced})
			start, fenced = min(m.lineEnd(at)+1, len(m.shape)), !fenced
		}
	}
	m.yaml(span{start, len(m.shape)}, scope{names: names && fenced})
}

// Requote puts quotes around each plain YAML value that starts with a mask, as another scrubber leaves it. Without them
// it would be read as an alias.
func Requote(text string) string {
	if !strings.Contains(text, mask) {
		return text
	}
	m := newMasker(text, true)
	var visit func(*node)
	visit = func(n *node) {
		if n.form == plain && m.has(n.value.start, mask) && !m.isTemplated(n.value) {
			m.rewrite(n.value, quote(m.valueOf(n)))
		}
		for _, child := range n.children {
			visit(child)
		}
	}
	m.outline(span{0, len(text)}, func(root *node, _ []span) { visit(root) })
	return m.edited()
}
