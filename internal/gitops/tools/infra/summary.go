package infra

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hlx/hlx/internal/gitops/evidence"
	"github.com/hlx/hlx/internal/gitops/kube"
	"github.com/hlx/hlx/internal/gitops/repoindex"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/text/logtext"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
)

const (
	maxSummarized = 1000
	maxPathChars  = 1024
)

type summaryInput struct {
	Paths           []string `json:"paths" required:"true" doc:"Files, relative to the repository"`
	MaxCharsPerFile int      `json:"max_chars_per_file" default:"1500" min:"0" max:"1000000" doc:"Most characters of one preview"`
	TotalBudget     int      `json:"total_budget" default:"8000" min:"0" max:"1000000" doc:"Most characters of all previews, shared equally"`
}

type summaries struct {
	Summaries []summary `json:"summaries"`
}

// summary has either a Description or an Error.
type summary struct {
	Path string `json:"path"`
	*Description
	Error     string         `json:"error,omitempty"`
	ErrorKind providers.Kind `json:"error_kind,omitempty"`
}

// Description is a file that could be read.
type Description struct {
	Lines int    `json:"lines"`
	Chars int    `json:"chars"`
	Type  string `json:"type"`
	Outline
	Preview string `json:"preview"`
	// Truncated says that the preview lacks the file's middle.
	Truncated     bool `json:"truncated"`
	MaskedSecrets int  `json:"masked_secrets,omitempty"`
}

func summarize(ctx context.Context, env *tools.Env, in summaryInput) (answer Answer[summaries], err error) {
	if len(in.Paths) > maxSummarized {
		return answer, fmt.Errorf("paths has %d files, and one call takes %d; split the list", len(in.Paths), maxSummarized)
	}
	checkout, err := evidence.Open(ctx, env.Source)
	if err != nil {
		return answer, err
	}
	var all summaries
	var read []string
	for _, given := range in.Paths {
		one, err := summarizeFile(ctx, checkout, Relative(env, given), min(in.MaxCharsPerFile, in.TotalBudget/len(in.Paths)))
		switch {
		case ctx.Err() != nil:
			return answer, ctx.Err()
		case evidence.IsDamage(err):
			return answer, err
		case err != nil:
			one = unread(given, err)
		default:
			read = append(read, one.Path)
		}
		all.Summaries = append(all.Summaries, one)
	}
	if len(read) == 0 {
		return Answered("No file could be read: "+all.Summaries[0].Error, nil, all).Fail()
	}
	return Answered(all.sentence(len(read)), read, all), nil
}

func summarizeFile(ctx context.Context, checkout *evidence.Checkout, given string, previewChars int) (summary, error) {
	file, err := checkout.File(given)
	if err != nil {
		return summary{}, err
	}
	text, err := repoindex.Text(ctx, checkout, file)
	if err != nil {
		return summary{}, err
	}
	lines := repoindex.Lines(text)
	d := &Description{Lines: len(lines), Chars: utf8.RuneCountInString(text), Type: typeOf(file.Path), MaskedSecrets: file.Masked}
	d.Outline = outlineOf(d.Type, text)
	// A broken terminal sequence must not take a line break with it.
	for i, line := range lines {
		lines[i] = logtext.Clean(line)
	}
	d.Preview, d.Truncated = preview(strings.Join(lines, "\n"), previewChars)
	return summary{Path: file.Path, Description: d}, nil
}

func unread(given string, err error) summary {
	s := summary{Error: string(tools.Shown(err.Error()))}
	s.Path, _ = logtext.Clip(logtext.Clean(given), maxPathChars)
	if failure := providers.AsError(err); failure != nil {
		s.ErrorKind = failure.Kind
	}
	return s
}

func typeOf(name string) string {
	switch strings.ToLower(path.Ext(name)) {
	case ".yaml", ".yml":
		return "yaml"
	case ".tf", ".tfvars", ".tofu":
		return "terraform"
	case ".py":
		return "python"
	case ".md":
		return "markdown"
	case ".json":
		return "json"
	}
	if path.Base(name) == "Kustomization" {
		return "yaml"
	}
	return "text"
}

func (all summaries) sentence(read int) string {
	var invalid, templates int
	for _, s := range all.Summaries {
		switch {
		case s.Description == nil:
		case s.Syntax == syntaxInvalid:
			invalid++
		case s.Syntax == syntaxTemplate:
			templates++
		}
	}
	said := "Summarized " + text.Count(read, "file")
	if unread := len(all.Summaries) - read; unread > 0 {
		said += fmt.Sprintf("; %d could not be read", unread)
	}
	if invalid > 0 {
		said += fmt.Sprintf("; %d did not parse", invalid)
	}
	if templates > 0 {
		said += fmt.Sprintf("; %s did not parse unrendered, and render_helm lists a chart's objects", text.Count(templates, "template"))
	}
	return said + "."
}

const (
	maxObjectsListed  = 100
	maxProblemsListed = 5
	maxNameChars      = 300
)

// What is known of a file's syntax. Only YAML and JSON are parsed.
const (
	syntaxValid     = "valid"
	syntaxInvalid   = "invalid"
	syntaxTemplate  = "template"
	syntaxUnchecked = "unchecked"
)

// Outline is what parsing a file shows. Each list holds the first of what its count counts.
type Outline struct {
	Objects      []object  `json:"k8s_objects"`
	ObjectCount  int       `json:"k8s_object_count"`
	Syntax       string    `json:"syntax"`
	Problems     []problem `json:"parse_errors,omitempty"`
	ProblemCount int       `json:"parse_error_count,omitempty"`
}

type object struct {
	Kind      string `json:"kind"`
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	Line      int    `json:"line"`
}

type problem struct {
	Line    int    `json:"line"`
	Message string `json:"message"`
}

func outlineOf(fileType, text string) Outline {
	o := Outline{Objects: []object{}, Syntax: syntaxUnchecked}
	if fileType != "yaml" && fileType != "json" {
		return o
	}
	parse := kube.Parse
	if fileType == "json" {
		parse = parseJSON
	}
	objects, problems := parse("", []byte(text))
	switch o.ObjectCount, o.ProblemCount = len(objects), len(problems); {
	case len(problems) == 0:
		o.Syntax = syntaxValid
	case slices.ContainsFunc(problems, func(p kube.Problem) bool { return p.Cause == kube.Malformed }):
		o.Syntax = syntaxInvalid
	case slices.ContainsFunc(problems, func(p kube.Problem) bool { return p.Cause == kube.Unexpanded }):
		o.Syntax = syntaxTemplate
	}
	for _, found := range objects[:min(len(objects), maxObjectsListed)] {
		o.Objects = append(o.Objects, object{short(found.Kind), short(found.Name), short(found.Namespace), found.Line})
	}
	for _, found := range problems[:min(len(problems), maxProblemsListed)] {
		o.Problems = append(o.Problems, problem{found.Line, short(found.Message)})
	}
	return o
}

// parseJSON judges by JSON's own rules. YAML's allow more, such as a trailing comma, and refuse an escaped slash.
func parseJSON(file string, text []byte) ([]*kube.Object, []kube.Problem) {
	if fault, found := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(json.RawMessage))); found {
		return nil, []kube.Problem{{Line: 1 + bytes.Count(text[:max(fault.Offset-1, 0)], []byte("\n")), Message: fault.Error()}}
	}
	objects, problems := kube.Parse(file, []byte(strings.NewReplacer(`\\`, `\\`, `\/`, `/`).Replace(string(text))))
	for i := range problems {
		problems[i].Cause = kube.Unread
	}
	return objects, problems
}

func short(text string) string {
	return logtext.Shorten(logtext.Clean(text), maxNameChars, "…")
}
