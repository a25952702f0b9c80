package repotools

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/gitops/kube"
	"github.com/hlx/hlx/internal/text/logtext"
)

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
