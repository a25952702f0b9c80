// Package kube reads the Kubernetes objects of a repository into one graph, with its charts and kustomizations rendered.
package kube

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"slices"
	"sort"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/text/logtext"
)

// Problem is something that could not be read, and so may hide objects.
type Problem struct {
	File string `json:"file"`
	// Line is 0 where the whole file is meant.
	Line    int    `json:"line,omitempty"`
	Message string `json:"message"`
	// Rendering names the rendering that failed, if one did.
	Rendering string `json:"rendering,omitempty"`
	Cause     Cause  `json:"-"`
	// Values is where the value that a rendering failed on is set, if that is known.
	Values Place `json:"-"`
	// Unit is the rendering, if it was one.
	Unit *Unit `json:"-"`
}

// Cause is what a Problem says about the repository.
type Cause uint8

// The causes of problems.
const (
	// Malformed text is not YAML.
	Malformed Cause = iota
	// Unexpanded text is not YAML either, but looks like some program's template.
	Unexpanded
	// Unread text may be sound: it was withheld, is past a limit, or needs a program or a download.
	Unread
	// ChartFailed and KustomizationFailed are a program's own verdict.
	ChartFailed
	KustomizationFailed
)

// Document is one YAML or JSON document.
type Document struct {
	// Root is nil if the document does not parse, and Problem then says why.
	Root    *Node
	Problem *Problem
	// Repeated are the keys that override an earlier one of the same mapping.
	Repeated []*Node

	// source is the template that Helm says the document came from.
	source string
}

// Parse returns the objects in YAML or JSON text. A document that does not parse is a problem, and hides no other.
func Parse(file string, text []byte) ([]*Object, []Problem) {
	return ObjectsOf(file, ParseDocuments(text))
}

// ObjectsOf returns the objects and the problems of a file's documents.
func ObjectsOf(file string, documents []Document) (objects []*Object, problems []Problem) {
	for _, document := range documents {
		if document.Problem != nil {
			problem := *document.Problem
			problem.File = file
			problems = append(problems, problem)
		}
		found := objectsIn(file, document.Root)
		if len(found) > 0 {
			found[0].Repeated = document.Repeated
		}
		objects = append(objects, found...)
	}
	return objects, problems
}

// ParseDocuments returns the documents that are not empty.
func ParseDocuments(text []byte) []Document {
	decoded, _ := io.ReadAll(logtext.Decode(bytes.NewReader(text))) // Neither reader fails.
	var documents []Document
	for offset, part := range split(strings.ReplaceAll(string(decoded), "\r\n", "\n")) {
		if document := parseDocument(part, offset); document.Root.Get() != nil || document.Problem != nil {
			documents = append(documents, document)
		}
	}
	return documents
}

// split yields each document's text with the number of lines before it. Like kubectl, it cuts before it parses.
func split(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		var start, end, offset, lines int
		directive := false
		for line := range strings.Lines(text) {
			if rest, marked := strings.CutPrefix(line, "---"); marked && (rest == "" || strings.ContainsAny(rest[:1], " \t\r\n")) {
				if !directive && !yield(offset, text[start:end]) {
					return
				}
				start, offset, directive = end, lines, false
			}
			directive = directive || end == start && strings.HasPrefix(line, "%YAML")
			end, lines = end+len(line), lines+1
		}
		yield(offset, text[start:])
	}
}

var (
	// jsonEscape matches an escaped backslash, and the escapes of JSON that the YAML parser refuses.
	jsonEscape = text.LazyRegexp(`(\\\\)|\\(/)|\\u[dD][89a-fA-F][0-9a-fA-F]{2}`)
	syntaxLine = text.LazyRegexp(`^yaml: (?:line (\d+): )?`)
	// An action of Go or Jinja that starts a line or a value. One within a string is plain YAML.
	templateMark = text.LazyRegexp(`(?m)(^\s*|[:-] +)\{[{%]`)
)

func parseDocument(text string, offset int) Document {
	if json.Valid([]byte(text)) {
		text = jsonEscape().ReplaceAllString(text, "$1$2")
	}
	var document Document
	if rest, found := strings.CutPrefix(strings.TrimPrefix(text, "---\n"), "# Source: "); found {
		document.source, _, _ = strings.Cut(rest, "\n")
	}
	if parsed, err := decodeWhole(text); err != nil {
		document.Problem = syntaxProblem(err, text, offset)
	} else if len(parsed.Content) > 0 {
		expansion := expansion{offset: offset, budget: aliasAllowance + aliasFactor*len(text)}
		root := expansion.node(parsed.Content[0], nil, 0)
		if document.Problem = cmp.Or(expansion.fault, kindProblem(root)); document.Problem == nil {
			document.Root, document.Repeated = root, expansion.repeated
			dropSchemas(root)
		}
	}
	if document.Problem != nil && strings.HasSuffix(document.Problem.Message, noDocumentStart) && strings.HasPrefix(text, "{") {
		document.Problem.Message, document.Problem.Cause = "it holds several JSON values; put them in a List", Unread
	} else if document.Problem != nil && templateMark().MatchString(text) {
		document.Problem.Cause = Unexpanded
	}
	return document
}

const noDocumentStart = "did not find expected <document start>"

// decodeWhole fails on text after the document, such as lines that are indented less than its first.
func decodeWhole(text string) (*yaml.Node, error) {
	decoder, parsed := yaml.NewDecoder(strings.NewReader(text)), new(yaml.Node)
	err := decoder.Decode(parsed)
	if err == nil {
		err = decoder.Decode(new(yaml.Node))
	}
	if errors.Is(err, io.EOF) {
		return parsed, nil
	}
	return parsed, err
}

// syntaxProblem never quotes the text, which may be a secret. The parser does so only for the name of an anchor.
func syntaxProblem(err error, text string, offset int) *Problem {
	message, line := err.Error(), 1
	if match := syntaxLine().FindStringSubmatch(message); match != nil {
		message = message[len(match[0]):]
		line, _ = strconv.Atoi(match[1])
	}
	if rest, found := strings.CutPrefix(message, "unknown anchor '"); found {
		anchor, _, _ := strings.Cut(rest, "'")
		before, _, _ := strings.Cut(text, "*"+anchor)
		message, line = "an alias names no anchor of this document; quote a value that starts with *", strings.Count(before, "\n")+1
	}
	switch message {
	case "did not find expected key", "did not find expected '-' indicator", noDocumentStart:
		line = firstBadLine(text, message)
	case "did not find expected ',' or ']'", "did not find expected ',' or '}'", "did not find expected node content":
		line++ // The parser counts these from 0.
	}
	last := strings.Count(strings.TrimRight(text, "\n"), "\n") + 1
	return &Problem{Line: offset + min(max(line, 1), last), Message: message}
}

// firstBadLine finds a fault of indentation, for which the parser names the start of the enclosing block.
func firstBadLine(text, message string) int {
	lines := strings.SplitAfter(text, "\n")
	return 1 + sort.Search(len(lines), func(last int) bool {
		_, err := decodeWhole(strings.Join(lines[:last+1], ""))
		return err != nil && strings.HasSuffix(err.Error(), message)
	})
}

// dropSchemas frees what is most of many repositories by size, and is read by no check.
func dropSchemas(root *Node) {
	if spec := root.Get("spec"); spec != nil && root.Text("kind") == "CustomResourceDefinition" {
		spec.children = slices.DeleteFunc(spec.children, func(field *Node) bool { return field.Key == "versions" || field.Key == "validation" })
	}
}
