package kube

import (
	"slices"
	"strings"
	"sync"

	"github.com/hlx/hlx/internal/text"
)

// template finds the fields of rendered objects in the text of a Helm template. That text is not YAML, so its outline
// is read from indentation alone.
type template struct {
	text    string
	once    sync.Once
	outline []*entry
}

// entry is a document, a key or an element of a sequence. The branches of a condition are all there, side by side.
type entry struct {
	key, value   string
	line, indent int
	item         bool
	// blocks are the actions, on lines of their own, that fill it or that set the scope for it.
	blocks   string
	children []*entry
}

// location is the entry that is nearest to a node.
type location struct {
	line int
	// actions is the template's text that makes the entry's value, and rest the steps from there to the node.
	actions string
	rest    []*Node
}

var outlineLine = text.LazyRegexp(`^( *)(- +|-$)?(?:["']?([\w./-]+)["']?:(?: +|$))?(.*)$`)

func outline(text string) (documents []*entry) {
	var open []*entry
	add := func(next *entry) {
		// A sequence may be indented no further than its key.
		for top := open[len(open)-1]; top.indent > next.indent || top.indent == next.indent && (top.item || !next.item); top = open[len(open)-1] {
			open = open[:len(open)-1]
		}
		parent := open[len(open)-1]
		parent.children, open = append(parent.children, next), append(open, next)
	}
	scope := ""
	for i, line := range strings.Split(text, "\n") {
		parts := outlineLine().FindStringSubmatch(strings.TrimRight(line, " \t\r"))
		indent, dash, key, value := len(parts[1]), parts[2], parts[3], parts[4]
		if open == nil || strings.HasPrefix(line, "---") || indent == 0 && dash == "" && key == "apiVersion" && open[0].field("metadata") != nil {
			open = []*entry{{indent: -1, line: i + 1}}
			documents = append(documents, open[0])
		}
		if dash != "" {
			item := &entry{line: i + 1, indent: indent, item: true}
			if add(item); key == "" {
				item.value = value
			}
		}
		switch {
		case key != "":
			add(&entry{key: key, value: value, line: i + 1, indent: indent + len(dash), blocks: scope})
			scope = ""
		case strings.Contains(value, "toYaml") || strings.Contains(value, "range "):
			open[len(open)-1].blocks += scope + value
		case strings.Contains(value, "with "):
			scope = value
		case strings.Contains(value, "end"):
			scope = ""
		}
	}
	return documents
}

func (e *entry) field(key string) *entry {
	if at := slices.IndexFunc(e.children, func(child *entry) bool { return child.key == key }); at >= 0 {
		return e.children[at]
	}
	return nil
}

// likeness is positive where the literal text of an entry agrees with a node, and negative where it differs.
func (e *entry) likeness(node *Node) (score int) {
	if e.value != "" && node.Text() != "" {
		value, _, _ := strings.Cut(e.value, " #")
		value = strings.Trim(value, `"' `)
		start, _, computed := strings.Cut(value, "{{")
		end := value[strings.LastIndex(value, "}")+1:]
		switch {
		case value == node.Text():
			return 2
		case !computed || !strings.HasPrefix(node.Text(), start) || !strings.HasSuffix(node.Text(), end):
			return -2
		case start+end != "":
			return 1
		}
	}
	for _, child := range e.children {
		if field := node.Field(child.key); field != nil {
			score += child.likeness(field)
		}
	}
	return score
}

// likest returns the entry that is most like a node. Of equals it is the one at the node's own index, or the first.
func likest(entries []*entry, node *Node) (best *entry) {
	score := 0
	for i, candidate := range entries {
		if likeness := candidate.likeness(node); best == nil || likeness > score || likeness == score && i == node.index() {
			best, score = candidate, likeness
		}
	}
	return best
}

func (t *template) locate(object *Object, node *Node) location {
	t.once.Do(func() { t.outline = outline(t.text) })
	documents := slices.DeleteFunc(slices.Clone(t.outline), func(document *entry) bool {
		kind := document.field("kind")
		return kind == nil || kind.likeness(object.Get("kind")) < 0
	})
	at := likest(documents, object.Node)
	if at == nil {
		return location{line: 1}
	}
	line, steps := at.children[0].line, node.steps()
	for ; len(steps) > 0; steps = steps[1:] {
		step, isItem := steps[0], steps[0].index() >= 0
		next := likest(slices.DeleteFunc(slices.Clone(at.children), func(e *entry) bool { return e.item != isItem || e.key != step.Key }), step)
		if next == nil || isItem && next.likeness(step) < 0 {
			break
		}
		at, line = next, next.line
	}
	if len(steps) == 0 && at.value != "" {
		return location{line: line, actions: at.value}
	}
	return location{line: line, actions: at.value + at.blocks, rest: steps}
}
