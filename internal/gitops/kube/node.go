package kube

import (
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/hlx/hlx/internal/text"
)

// Node is a value in a document, with anchors and merge keys expanded. It never changes once parsed. Every method
// accepts nil, which stands for a field that is absent.
type Node struct {
	// Key is the node's name in its parent, if that is a mapping. Line is the line of that key, or else of the value.
	Key    string
	Line   int
	Parent *Node

	shape    shape
	block    bool // The text starts on the next line, and keeps its lines.
	text     string
	children []*Node
}

type shape uint8

const (
	null shape = iota
	stringShape
	number
	boolean
	mapping
	sequence
)

// Get follows keys down through mappings. A field that is null counts as absent.
func (n *Node) Get(keys ...string) *Node {
	for _, key := range keys {
		n = n.Field(key)
	}
	if n == nil || n.shape == null {
		return nil
	}
	return n
}

// Field returns a mapping's entry, even if it is null.
func (n *Node) Field(key string) *Node {
	for _, field := range n.Fields() {
		if field.Key == key {
			return field
		}
	}
	return nil
}

// Nearest follows keys as far as they lead, to find a line for a field that may be absent.
func (n *Node) Nearest(keys ...string) *Node {
	for _, key := range keys {
		next := n.Field(key)
		if next == nil {
			break
		}
		n = next
	}
	return n
}

// Text returns the scalar at the keys, or "".
func (n *Node) Text(keys ...string) string {
	if n = n.Get(keys...); n == nil {
		return ""
	}
	return n.text
}

// Int returns the whole number at the keys. A number in quotes is text.
func (n *Node) Int(keys ...string) (int, bool) {
	if n = n.Get(keys...); n == nil || n.shape != number {
		return 0, false
	}
	value, err := strconv.Atoi(n.text)
	return value, err == nil
}

// True reports whether the keys lead to a value that Kubernetes, which reads YAML 1.1, takes for true.
func (n *Node) True(keys ...string) bool {
	return slices.Contains([]string{"true", "yes", "on"}, strings.ToLower(n.Text(keys...)))
}

// Items returns the elements of the sequence at the keys.
func (n *Node) Items(keys ...string) []*Node {
	if n = n.Get(keys...); n == nil || n.shape != sequence {
		return nil
	}
	return n.children
}

// Fields returns the entries of the mapping at the keys, in order.
func (n *Node) Fields(keys ...string) []*Node {
	if n = n.Get(keys...); n == nil || n.shape != mapping {
		return nil
	}
	return n.children
}

// Texts returns the scalars of the sequence at the keys, and never nil.
func (n *Node) Texts(keys ...string) []string {
	return text.Map(n.Items(keys...), func(item *Node) string { return item.text })
}

// Select returns every node on a path of keys joined by dots, in which * stands for each element of a sequence.
func (n *Node) Select(path string) []*Node {
	found := []*Node{n}
	for key := range strings.SplitSeq(path, ".") {
		var next []*Node
		for _, node := range found {
			if key == "*" {
				next = append(next, node.Items()...)
			} else if field := node.Get(key); field != nil {
				next = append(next, field)
			}
		}
		found = next
	}
	return found
}

// IsMapping reports whether the node has fields, or could have.
func (n *Node) IsMapping() bool { return n != nil && n.shape == mapping }

// IsText reports whether the node is a string.
func (n *Node) IsText() bool { return n != nil && n.shape == stringShape }

// IsLiteral reports whether the node is a number or a boolean.
func (n *Node) IsLiteral() bool { return n != nil && (n.shape == number || n.shape == boolean) }

// All yields the node and everything below it.
func (n *Node) All() iter.Seq[*Node] {
	return func(yield func(*Node) bool) { _ = n == nil || n.walk(yield) }
}

func (n *Node) walk(yield func(*Node) bool) bool {
	return yield(n) && !slices.ContainsFunc(n.children, func(child *Node) bool { return !child.walk(yield) })
}

// steps returns the nodes on the way from the top of the document, which is left out, down to this one.
func (n *Node) steps() []*Node {
	if n == nil || n.Parent == nil {
		return nil
	}
	return append(n.Parent.steps(), n)
}

// index returns the node's place in its sequence, or -1 if it is in none.
func (n *Node) index() int { return slices.Index(n.Parent.Items(), n) }

// equal reports whether two nodes hold the same data, in whatever order of keys.
func (n *Node) equal(other *Node) bool {
	if n == nil || other == nil || n.text != other.text || len(n.children) != len(other.children) {
		return false
	}
	if n.shape == mapping {
		return !slices.ContainsFunc(n.children, func(field *Node) bool { return !field.equal(other.Field(field.Key)) })
	}
	return slices.EqualFunc(n.children, other.children, (*Node).equal)
}

// embedded parses a string that holds YAML, and gives its nodes their lines in the enclosing file.
func (n *Node) embedded() []*Node {
	var roots []*Node
	for _, document := range ParseDocuments([]byte(n.Text())) {
		for node := range document.Root.All() {
			if node.Line += n.Line; !n.block {
				node.Line = n.Line
			}
		}
		if document.Root != nil {
			roots = append(roots, document.Root)
		}
	}
	return roots
}

// set makes the mappings that lead to a string, in a node that is being built.
func (n *Node) set(line int, value string, keys ...string) {
	for _, key := range keys {
		field := n.Field(key)
		if field == nil {
			field = &Node{Key: key, Line: line, Parent: n}
			n.shape, n.children = mapping, append(n.children, field)
		}
		n = field
	}
	n.shape, n.text, n.children = stringShape, value, nil
}

// Path spells the way to the node from the top of its document, as in spec.ports[0].port.
func (n *Node) Path() string {
	switch {
	case n == nil || n.Parent == nil:
		return ""
	case n.Parent.shape == sequence:
		return n.Parent.Path() + "[" + strconv.Itoa(n.index()) + "]"
	}
	return strings.TrimPrefix(n.Parent.Path()+"."+n.Key, ".")
}
