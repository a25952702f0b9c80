// Package yamlfile reads a config file, YAML or JSON, as people save it.
package yamlfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/hlx/hlx/internal/text/logtext"
)

// The limits of a config. Nodes and depth are counted with every alias expanded.
const (
	MaxBytes = 1 << 20
	maxNodes = 100_000
	maxDepth = 32
)

// Parse returns the root of the one document in r, with each alias replaced by what it stands for.
func Parse(r io.Reader) (*yaml.Node, error) {
	text, err := io.ReadAll(io.LimitReader(logtext.Decode(r), MaxBytes+1))
	switch {
	case err != nil:
		return nil, err
	case len(text) > MaxBytes:
		return nil, fmt.Errorf("it is past the limit of %d bytes for a config", MaxBytes)
	case !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0:
		return nil, errors.New("it is not UTF-8 text; save it as UTF-8")
	}
	// Text that was pasted from a web page has no-break spaces.
	root, err := soleDocument(yaml.NewDecoder(strings.NewReader(strings.ReplaceAll(string(text), "\u00a0", " "))))
	if err != nil {
		return nil, err
	}
	budget := maxNodes
	return root, expandAliases(root, 0, &budget)
}

func soleDocument(decoder *yaml.Decoder) (root *yaml.Node, err error) {
	for {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF) && root == nil:
			return nil, errors.New("it is empty; a config needs at least one key")
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, fmt.Errorf("%.200s. This is not YAML: indent with spaces, and quote a value that starts with * or @, as schedules do",
				strings.TrimPrefix(err.Error(), "yaml: "))
		case IsAbsent(document.Content[0]):
		case root != nil:
			return nil, fmt.Errorf("line %d: a second document begins; put everything in one", document.Line)
		default:
			root = document.Content[0]
		}
	}
}

func expandAliases(node *yaml.Node, depth int, budget *int) error {
	if *budget--; *budget < 0 {
		return fmt.Errorf("line %d: with its aliases expanded, the config is past the limit of %d values", node.Line, maxNodes)
	}
	if depth > maxDepth {
		return fmt.Errorf("line %d: the nesting is past the limit of %d levels, or an alias holds itself", node.Line, maxDepth)
	}
	for i, child := range node.Content {
		if child.Kind == yaml.AliasNode {
			node.Content[i] = child.Alias
		}
		if err := expandAliases(node.Content[i], depth+1, budget); err != nil {
			return err
		}
	}
	return nil
}

// IsAbsent is true for a key with nothing after it.
func IsAbsent(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.Tag == "!!null" }

var keySeparators = strings.NewReplacer("-", "", "_", "", " ", "")

// WithoutSeparators drops what separates the words of a key.
func WithoutSeparators(key string) string { return keySeparators.Replace(key) }

// FoldKey makes the spellings of one key alike, such as cacheDir and cache-dir.
func FoldKey(key string) string { return strings.ToLower(WithoutSeparators(key)) }

// FindKey returns the one of some keys that a node spells, or "".
func FindKey(keys []string, node *yaml.Node) string {
	for _, key := range keys {
		if FoldKey(key) == FoldKey(node.Value) {
			return key
		}
	}
	return ""
}

// Items takes a single value for a list of one.
func Items(node *yaml.Node) []*yaml.Node {
	if node.Kind == yaml.SequenceNode {
		return node.Content
	}
	return []*yaml.Node{node}
}
