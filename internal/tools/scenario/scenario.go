// Package scenario holds calls to what they should answer from one snapshot. It has no way to a network or a credential.
package scenario

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/hlx/hlx/internal/app/toolsets"
	"github.com/hlx/hlx/internal/config/yamlfile"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/internal/tools/transcript"
	"github.com/hlx/hlx/providers"
)

// Version is that of the files that are written, and the newest that is read.
const Version = 1

// Scenario is a file as it was read. Its paths are ready to open.
type Scenario struct {
	Path, Name           string
	Snapshot, SnapshotID string
	KnownIssues          string
	Calls                []Call
}

// Call is a tool's call and what it should answer.
type Call struct {
	Name      string
	Line      int
	Tool      tools.Tool
	Arguments tools.Args
	expect    expectation
}

type expectation struct {
	golden, errorKind     string
	contains, notContains []string
	fields                []field
}

type field struct {
	path string
	want any
}

var snapshotID = text.LazyRegexp(`^[0-9a-f]{64}$`)

// Load reads a scenario and refuses what it does not understand.
func Load(path string) (*Scenario, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return nil, fmt.Errorf("%s is a folder; name a scenario's .yaml file, or give hlx eval run a folder that has some", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	s := &Scenario{Path: path, Name: strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))}
	root, err := yamlfile.Parse(file)
	if err == nil {
		err = s.read(root)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return s, nil
}

func (s *Scenario) read(root *yaml.Node) error {
	// A newer file has keys that this hlx does not know, so its version is the thing to report.
	for key, value := range pairs(root) {
		if yamlfile.FoldKey(key.Value) == "version" && strings.TrimSuffix(value.Value, ".0") != fmt.Sprint(Version) {
			return errorAt(value, "the version is %.20q, and this hlx reads version %d; correct it, or upgrade hlx", value.Value, Version)
		}
	}
	err := readMapping(root, "a scenario", readers{
		"version": func(*yaml.Node) error { return nil }, "name": textInto(&s.Name), "description": textInto(new(string)),
		"snapshot": s.pathInto(&s.Snapshot), "snapshotId": s.readID, "knownIssues": s.pathInto(&s.KnownIssues), "calls": s.readCalls,
	})
	if err == nil && len(s.Calls) == 0 {
		return errors.New("it has no calls; list some under calls")
	}
	return err
}

func (s *Scenario) readID(node *yaml.Node) error {
	if s.SnapshotID = strings.ToLower(strings.TrimSpace(node.Value)); !snapshotID().MatchString(s.SnapshotID) {
		return errorAt(node, "snapshotId is not 64 hex digits; hlx snapshot info shows a snapshot's id")
	}
	return nil
}

// pathInto reads a path that is relative to the file, with either kind of slash.
func (s *Scenario) pathInto(path *string) func(*yaml.Node) error {
	return func(node *yaml.Node) error {
		if err := textInto(path)(node); err != nil {
			return err
		}
		if *path = filepath.FromSlash(strings.ReplaceAll(strings.TrimSpace(*path), `\`, "/")); !filepath.IsAbs(*path) {
			*path = filepath.Join(filepath.Dir(s.Path), *path)
		}
		return nil
	}
}

func (s *Scenario) readCalls(list *yaml.Node) error {
	if list.Kind != yaml.SequenceNode {
		return errorAt(list, `calls must be a list, with "- " before each`)
	}
	for i, node := range list.Content {
		call, err := s.readCall(node)
		if err != nil {
			return err
		}
		call.Name = strings.TrimSpace(fmt.Sprintf("%d %s %s", i+1, call.Tool.Name, call.Name))
		s.Calls = append(s.Calls, call)
	}
	return nil
}

func (s *Scenario) readCall(node *yaml.Node) (Call, error) {
	call := Call{Line: node.Line, Arguments: tools.Args{}}
	err := readMapping(node, "a call", readers{
		"name": textInto(&call.Name), "arguments": call.readArguments,
		"expect": func(node *yaml.Node) error { return s.readExpectation(node, &call.expect) },
		"tool": func(node *yaml.Node) (err error) {
			if call.Tool, err = toolsets.All().Find(node.Value); err != nil {
				return errorAt(node, "%v", err)
			}
			return nil
		},
	})
	switch e := call.expect; {
	case err != nil:
		return call, err
	case call.Tool.Name == "":
		return call, errorAt(node, "the call names no tool")
	case e.golden == "" && e.errorKind == "" && len(e.contains)+len(e.notContains)+len(e.fields) == 0:
		return call, errorAt(node, "the call expects nothing; under expect, give golden, contains, notContains, fields or error")
	}
	return call, nil
}

func (c *Call) readArguments(node *yaml.Node) error {
	value, err := valueOf(node)
	object, isObject := value.(map[string]any)
	if err == nil && !isObject {
		return errorAt(node, "arguments must be names with values, such as {buildId: 42}")
	}
	for name, value := range object {
		c.Arguments.Set(name, value)
	}
	return err
}

func (s *Scenario) readExpectation(node *yaml.Node, e *expectation) error {
	return readMapping(node, "expect", readers{
		"contains": textsInto(&e.contains), "notContains": textsInto(&e.notContains), "fields": e.readFields, "error": e.readErrorKind,
		"golden": func(node *yaml.Node) error {
			if err := s.pathInto(&e.golden)(node); err != nil {
				return err
			}
			// A difference quotes the file, and a scenario may be a stranger's.
			if below, err := filepath.Rel(filepath.Dir(s.Path), e.golden); err != nil || !filepath.IsLocal(below) {
				return errorAt(node, "a golden file must lie in the scenario's folder or below it")
			}
			return nil
		},
	})
}

func (e *expectation) readFields(node *yaml.Node) error {
	if _, err := valueOf(node); err != nil {
		return err
	}
	if node.Kind != yaml.MappingNode {
		return errorAt(node, "fields must be paths with values, such as {Result: failed}")
	}
	for path, value := range pairs(node) {
		want, _ := valueOf(value)
		e.fields = append(e.fields, field{path.Value, want})
	}
	return nil
}

func (e *expectation) readErrorKind(node *yaml.Node) error {
	kinds := []string{transcript.Refused, transcript.Failed}
	for _, kind := range providers.Kinds() {
		kinds = append(kinds, string(kind))
	}
	e.errorKind = yamlfile.FindKey(kinds, node)
	if e.errorKind == "" {
		return errorAt(node, "%.60q is not a kind of error.%s The kinds are %s", node.Value, text.Suggest(node.Value, kinds), strings.Join(kinds, ", "))
	}
	return nil
}
