package repoindex

import (
	"path"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/gitops/evidence"
	"github.com/hlx/hlx/providers"
)

// Index is one state of a checkout, ready to be searched by one caller.
type Index struct {
	Counts
	// Failures are those of the files that could not be read.
	Failures []*providers.Error
	// Withheld are the entries that would have been searched if the checkout gave their text.
	Withheld []evidence.File

	checkout         *evidence.Checkout
	files            []indexedFile
	textBytes, terms int64
}

// Counts say how much of a checkout is indexed.
type Counts struct {
	Files, Chunks int
	// Others are files of a type, or in a folder, that is not searched.
	Others int
}

type indexedFile struct {
	evidence.File
	*document
}

func newIndex(checkout *evidence.Checkout) *Index {
	index := &Index{checkout: checkout}
	for _, file := range checkout.Files {
		switch {
		case file.Link != "":
			// Its text is found where it leads.
		case file.Withheld != "" && mayHoldSearchable(file.Path):
			index.Withheld = append(index.Withheld, file)
		case !Searchable(file.Path):
			index.Others++
		default:
			index.files = append(index.files, indexedFile{File: file})
			index.textBytes += file.Size
		}
	}
	return index
}

func (x *Index) count() {
	x.files = slices.DeleteFunc(x.files, func(file indexedFile) bool { return file.document == nil })
	x.Files = len(x.files)
	for _, file := range x.files {
		x.Chunks += len(file.chunks)
		x.terms += file.terms
	}
}

// absorb notes a file that could not be read. Damage to a snapshot is returned, like any error that is not the evidence's own.
func (x *Index) absorb(err error) error {
	failure, err := evidence.FailureOf(err)
	if failure != nil {
		x.Failures = append(x.Failures, failure)
	}
	return err
}

// Searchable reports whether a path is one of those that are indexed.
func Searchable(name string) bool {
	name = strings.ToLower(name)
	for folder := range strings.SplitSeq(path.Dir(name), "/") {
		switch folder {
		case ".git", "node_modules", ".venv", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".terraform":
			return false
		}
	}
	if strings.Contains("/"+name, "/.github/agents/") {
		return false
	}
	switch path.Ext(name) {
	case ".yaml", ".yml", ".md", ".tf", ".py", ".json", ".tpl", ".gotmpl", ".tmpl", ".tftpl", ".j2", ".tofu", ".tfvars", ".hcl", ".toml",
		".sh", ".bash", ".ps1", ".txt", ".conf", ".cfg", ".ini", ".properties", ".env", ".cue", ".jsonnet", ".libsonnet", ".rego",
		".bicep", ".mk", ".dockerfile":
		return true
	}
	switch stem, _, _ := strings.Cut(path.Base(name), "."); stem {
	case "dockerfile", "containerfile", "kustomization", "makefile", "justfile", "jenkinsfile", "tiltfile", "kptfile", "codeowners":
		return true
	}
	return false
}

// isManifest finds the files that say what is deployed, which rank a little above those that talk about it.
func isManifest(name string) bool {
	switch strings.ToLower(path.Ext(name)) {
	case ".yaml", ".yml", ".tf", ".tofu":
		return true
	}
	return strings.EqualFold(path.Base(name), "kustomization")
}

// mayHoldSearchable is for a withheld entry. One without an extension may be a folder, or a link to one.
func mayHoldSearchable(name string) bool {
	return Searchable(name) || path.Ext(name) == "" && Searchable(name+"/a.yaml")
}
