package scenario

import (
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/hlx/hlx/internal/config/yamlfile"
	"github.com/hlx/hlx/internal/text"
)

// readers holds the reader of each key that a mapping may have.
type readers map[string]func(*yaml.Node) error

func errorAt(node *yaml.Node, format string, args ...any) error {
	return fmt.Errorf("line %d: %s", node.Line, fmt.Sprintf(format, args...))
}

// pairs yields a mapping's keys and values, then those that it merges in with << and does not set itself.
func pairs(node *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		if node.Kind != yaml.MappingNode {
			return
		}
		var bases []*yaml.Node
		given := map[string]bool{}
		for pair := range slices.Chunk(node.Content, 2) {
			if pair[0].Tag == "!!merge" && pair[1].Kind == yaml.MappingNode {
				bases = append(bases, pair[1])
				continue
			}
			given[pair[0].Value] = true
			if !yield(pair[0], pair[1]) {
				return
			}
		}
		for _, base := range bases {
			for key, value := range pairs(base) {
				if !given[key.Value] && !yield(key, value) {
					return
				}
			}
		}
	}
}

func readMapping(node *yaml.Node, what string, read readers) error {
	names := slices.Sorted(maps.Keys(read))
	if node.Kind != yaml.MappingNode {
		return errorAt(node, "%s must be keys with values; its keys are %s", what, strings.Join(names, ", "))
	}
	seen := map[string]bool{}
	for key, value := range pairs(node) {
		name := yamlfile.FindKey(names, key)
		switch {
		case name == "":
			return errorAt(key, "%s has no key %.60q.%s Its keys are %s", what, key.Value, text.Suggest(key.Value, names), strings.Join(names, ", "))
		case seen[name]:
			return errorAt(key, "%s is given twice; give it once", name)
		case yamlfile.IsAbsent(value) && what == "expect":
			// An unquoted # starts a comment, and a check that vanished would pass.
			return errorAt(key, "%s has no value; quote one that starts with # or is the word null", name)
		case !yamlfile.IsAbsent(value):
			if err := read[name](value); err != nil {
				return err
			}
		}
		seen[name] = true
	}
	return nil
}

func textInto(text *string) func(*yaml.Node) error {
	return func(node *yaml.Node) error {
		if node.Kind != yaml.ScalarNode || yamlfile.IsAbsent(node) || node.Value == "" {
			return errorAt(node, `some text belongs here; quote it if it holds ": " or starts with a bracket or #`)
		}
		*text = node.Value
		return nil
	}
}

// textsInto reads one text or a list of them.
func textsInto(texts *[]string) func(*yaml.Node) error {
	return func(node *yaml.Node) error {
		items := yamlfile.Items(node)
		*texts = make([]string, len(items))
		for i, item := range items {
			if err := textInto(&(*texts)[i])(item); err != nil {
				return err
			}
		}
		return nil
	}
}

// valueOf returns a node as decoded JSON. Scalars keep their spelling, so 20260102.10 and 007 lose no digit.
func valueOf(node *yaml.Node) (value any, err error) {
	switch node.Kind {
	case yaml.MappingNode:
		object := map[string]any{}
		for key, member := range pairs(node) {
			if _, twice := object[key.Value]; twice {
				return nil, errorAt(key, "%.60q is given twice; give it once", key.Value)
			}
			if object[key.Value], err = valueOf(member); err != nil {
				return nil, err
			}
		}
		return object, nil
	case yaml.SequenceNode:
		list := make([]any, len(node.Content))
		for i, item := range node.Content {
			if list[i], err = valueOf(item); err != nil {
				return nil, err
			}
		}
		return list, nil
	}
	switch {
	case yamlfile.IsAbsent(node):
	case node.Tag == "!!bool":
		value = strings.EqualFold(node.Value, "true")
	case (node.Tag == "!!int" || node.Tag == "!!float") && json.Valid([]byte(node.Value)):
		value = json.Number(node.Value)
	default:
		value = node.Value
	}
	return value, nil
}

// nodeOf is the reverse of valueOf.
func nodeOf(value any) *yaml.Node {
	node := &yaml.Node{}
	switch v := value.(type) {
	case map[string]any:
		node.Kind = yaml.MappingNode
		for _, name := range slices.Sorted(maps.Keys(v)) {
			node.Content = append(node.Content, nodeOf(name), nodeOf(v[name]))
		}
	case []any:
		node.Kind = yaml.SequenceNode
		for _, item := range v {
			node.Content = append(node.Content, nodeOf(item))
		}
	case string:
		if node.SetString(v); v == "<<" || strings.ContainsFunc(v, func(c rune) bool { return c < ' ' || c > '~' }) {
			node.Style = yaml.DoubleQuotedStyle
		}
	default:
		node.Kind, node.Value = yaml.ScalarNode, compact(v)
	}
	return node
}
