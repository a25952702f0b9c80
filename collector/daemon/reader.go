package daemon

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/hlx/hlx/internal/config/queryfile"
	"github.com/hlx/hlx/internal/config/yamlfile"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/providers"
)

const maxListedProblems = 50

var words = text.LazyRegexp(`[A-Za-z]+`)

// reader walks a config and gathers everything that is wrong with it.
type reader struct {
	// dir is what relative paths start from.
	dir       string
	providers providers.Set
	problems  map[problem]bool
}

type problem struct {
	line int
	text string
}

// field is a key that a mapping may have. read is not called for a key with no value.
type field struct {
	key  string
	read func(value *yaml.Node) error
}

// entry is a key of a mapping, with its value.
type entry struct {
	key   string
	line  int
	value *yaml.Node
}

// lines tells where each key that has a value was given, by its folded name.
type lines map[string]int

func (l lines) of(key string) int { return l[yamlfile.FoldKey(key)] }

func (r *reader) fail(line int, err error) {
	if err != nil {
		r.problems[problem{line, err.Error()}] = true
	}
}

// blame reports each of the errors that a validator joined, at the first key that it names or else at a line.
func (r *reader) blame(given lines, line int, err error) {
	if err == nil {
		return
	}
	for message := range strings.SplitSeq(err.Error(), "\n") {
		at := 0
		for _, word := range words().FindAllString(message, -1) {
			at = cmp.Or(at, given.of(word))
		}
		r.fail(cmp.Or(at, line), errors.New(message))
	}
}

// err lists the problems in the order of their lines.
func (r *reader) err(name string) error {
	problems := slices.SortedFunc(maps.Keys(r.problems), func(a, b problem) int {
		return cmp.Or(cmp.Compare(a.line, b.line), cmp.Compare(a.text, b.text))
	})
	var errs []error
	for _, p := range problems[:min(len(problems), maxListedProblems)] {
		errs = append(errs, fmt.Errorf("%s: line %d: %s", name, p.line, p.text))
	}
	if more := len(problems) - len(errs); more > 0 {
		errs = append(errs, fmt.Errorf("and %d more", more))
	}
	return errors.Join(errs...)
}

// entries returns a mapping's keys, each once, followed by those that it takes from others through <<.
func (r *reader) entries(node *yaml.Node) (all []entry) {
	if node.Kind != yaml.MappingNode {
		r.fail(node.Line, errors.New(`keys with values belong here, each as "key: value" with a space after the colon`))
		return nil
	}
	seen, bases := lines{}, []*yaml.Node{}
	for pair := range slices.Chunk(node.Content, 2) {
		e := entry{strings.TrimSpace(pair[0].Value), pair[0].Line, pair[1]}
		switch {
		case pair[0].Tag == "!!merge":
			bases = append(bases, items(e.value)...)
		case seen.of(e.key) != 0:
			r.fail(e.line, fmt.Errorf("%.80s is given twice, here and on line %d; keep one", e.key, seen.of(e.key)))
		default:
			seen[yamlfile.FoldKey(e.key)], all = e.line, append(all, e)
		}
	}
	for _, base := range bases {
		for _, e := range r.entries(base) {
			if seen.of(e.key) == 0 {
				seen[yamlfile.FoldKey(e.key)], all = e.line, append(all, e)
			}
		}
	}
	return all
}

// items takes a single value for a list of one.
func items(node *yaml.Node) []*yaml.Node {
	if node.Kind == yaml.SequenceNode {
		return node.Content
	}
	return []*yaml.Node{node}
}

// mapping reads the fields that a node has, and refuses any other key.
func (r *reader) mapping(node *yaml.Node, fields []field, required ...string) lines {
	given, keys := lines{}, make([]string, len(fields))
	for i, f := range fields {
		keys[i] = f.key
	}
	for _, e := range r.entries(node) {
		i := slices.IndexFunc(keys, func(key string) bool { return yamlfile.FoldKey(key) == yamlfile.FoldKey(e.key) })
		if i < 0 {
			r.fail(e.line, queryfile.UnknownKey(e.key, keys))
		} else if !yamlfile.IsAbsent(e.value) {
			given[yamlfile.FoldKey(e.key)] = e.line
			if err := fields[i].read(e.value); err != nil {
				r.fail(e.line, fmt.Errorf("%s: %w", keys[i], err))
			}
		}
	}
	for _, key := range required {
		if given.of(key) == 0 && node.Kind == yaml.MappingNode {
			r.fail(node.Line, fmt.Errorf("%s is missing", key))
		}
	}
	return given
}
