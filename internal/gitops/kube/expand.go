package kube

import (
	"fmt"

	"go.yaml.in/yaml/v3"
)

// Aliases may add aliasFactor nodes for each byte of a document, which no honest one comes near.
const (
	aliasAllowance = 10_000
	aliasFactor    = 2
	maxDepth       = 200
)

// expansion turns one parsed document into Nodes.
type expansion struct {
	// offset is the number of lines before the document.
	offset, budget int
	// repeated are the keys that override an earlier one of the same mapping.
	repeated []*Node
	fault    *Problem
}

func (e *expansion) fail(at *yaml.Node, format string, args ...any) {
	if e.fault == nil {
		e.fault = &Problem{Line: at.Line + e.offset, Message: fmt.Sprintf(format, args...)}
	}
}

func (e *expansion) node(from *yaml.Node, parent *Node, depth int) *Node {
	node := &Node{Line: from.Line + e.offset, Parent: parent}
	if e.budget--; e.budget < 0 || depth > maxDepth {
		e.fail(from, "its aliases or nesting expand without reasonable bound")
	}
	if e.fault != nil {
		return node
	}
	if from.Kind == yaml.AliasNode {
		from = from.Alias
	}
	switch from.Kind {
	case yaml.MappingNode:
		node.shape = mapping
		e.fill(node, from, depth)
	case yaml.SequenceNode:
		node.shape = sequence
		for _, item := range from.Content {
			node.children = append(node.children, e.node(item, node, depth+1))
		}
	default:
		if node.shape = scalarShape(from); node.shape != null {
			node.text, node.block = from.Value, from.Style == yaml.LiteralStyle
		}
	}
	return node
}

func scalarShape(scalar *yaml.Node) shape {
	switch scalar.ShortTag() {
	case "!!null":
		return null
	case "!!int", "!!float":
		return number
	case "!!bool":
		return boolean
	}
	return stringShape
}

// fill gives a mapping its own fields, of which the last of a name wins, and then those that it merges.
func (e *expansion) fill(node *Node, from *yaml.Node, depth int) {
	index := make(map[string]int, len(from.Content)/2)
	var merged []*Node
	for i := 0; i+1 < len(from.Content); i += 2 {
		key := from.Content[i]
		if key.Kind == yaml.AliasNode {
			key = key.Alias
		}
		if key.Kind != yaml.ScalarNode {
			e.fail(key, "a key is not plain text, as when {{ }} is left outside quotes")
		}
		field := e.node(from.Content[i+1], node, depth+1)
		field.Key, field.Line = key.Value, from.Content[i].Line+e.offset
		if key.ShortTag() == "!!merge" {
			merged = append(append(merged, field), field.Items()...)
		} else if at, repeated := index[field.Key]; repeated {
			node.children[at] = field
			e.repeated = append(e.repeated, field)
		} else {
			index[field.Key] = len(node.children)
			node.children = append(node.children, field)
		}
	}
	for _, source := range merged {
		for _, field := range source.Fields() {
			if _, overridden := index[field.Key]; !overridden {
				field.Parent, index[field.Key] = node, len(node.children)
				node.children = append(node.children, field)
			}
		}
	}
}
