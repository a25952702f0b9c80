// Package allowlist confines hlx to the repositories and projects that a config file names.
package allowlist

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"go.yaml.in/yaml/v3"

	"github.com/hlx/hlx/internal/config/queryfile"
	"github.com/hlx/hlx/internal/config/settings"
	"github.com/hlx/hlx/internal/config/yamlfile"
	"github.com/hlx/hlx/providers"
)

var (
	// daemonKeys are known too, so that the daemon's file can serve as the config.
	daemonKeys = []string{"listen", "logFormat", "cacheDir", "jobs"}
	// defaultNames are all read, since a list that is overlooked for its extension would restrict nothing.
	defaultNames = []string{"config.yaml", "config.yml", "config.json"}
)

// Schema is the lists that a config may have.
type Schema []providers.Allowlist

// List is one key of one file. With no Names it allows nothing.
type List struct {
	File, Key string
	// Names are owner/name or org/project, in lower case.
	Names []string
}

// Load reads the file that the settings name, or else those in the user's config folder, where there need be none.
func (c Schema) Load(s settings.Settings) (lists []List, err error) {
	if s.ConfigFile != "" {
		if lists, err = c.readFile(s.ConfigFile); err != nil {
			return nil, fmt.Errorf("%s: %w", settings.ConfigVariable, err)
		}
		return lists, nil
	}
	if s.ConfigDir == "" {
		return nil, nil
	}
	for _, name := range defaultNames {
		path := filepath.Join(s.ConfigDir, name)
		// A link that leads nowhere is a config that cannot be read.
		if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
			continue
		}
		more, err := c.readFile(path)
		if err != nil {
			return nil, err
		}
		lists = append(lists, more...)
	}
	return lists, nil
}

func (c Schema) readFile(path string) ([]List, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("the config cannot be read, so hlx cannot tell what is allowed: %w", err)
	}
	defer file.Close()
	root, err := yamlfile.Parse(file)
	if err == nil {
		err = c.checkKeys(root)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return c.FromYAML(path, root)
}

func (c Schema) keys() (keys []string) {
	for _, list := range c {
		keys = append(keys, list.Key)
	}
	return append(keys, daemonKeys...)
}

// listAt returns the list that a key names.
func (c Schema) listAt(node *yaml.Node) (providers.Allowlist, bool) {
	for _, list := range c {
		if yamlfile.FoldKey(list.Key) == yamlfile.FoldKey(node.Value) {
			return list, true
		}
	}
	return providers.Allowlist{}, false
}

func (c Schema) checkKeys(root *yaml.Node) error {
	if root.Kind != yaml.MappingNode {
		return fmt.Errorf(`line %d: keys with values belong here, such as "%s: [acme/web]", with a space after the colon`,
			root.Line, c.keys()[0])
	}
	seen := map[string]int{}
	for pair := range slices.Chunk(root.Content, 2) {
		key, line := yamlfile.FindKey(c.keys(), pair[0]), pair[0].Line
		switch {
		case key == "":
			return fmt.Errorf("line %d: %w", line, queryfile.UnknownKey(strings.TrimSpace(pair[0].Value), c.keys()))
		case seen[key] != 0:
			return fmt.Errorf("line %d: %s is given twice, here and on line %d; keep one", line, key, seen[key])
		}
		seen[key] = line
	}
	return nil
}

// FromYAML returns the lists in a config's root, and leaves its other keys to the caller.
func (c Schema) FromYAML(file string, root *yaml.Node) (lists []List, err error) {
	if root.Kind != yaml.MappingNode {
		return nil, nil
	}
	for pair := range slices.Chunk(root.Content, 2) {
		if nested := c.nestedKey(pair[1]); nested != nil {
			key := yamlfile.FindKey(c.keys(), nested)
			return nil, fmt.Errorf("%s: line %d: %s belongs at the top level; remove its indent", file, nested.Line, key)
		}
		if list, ok := c.listAt(pair[0]); ok {
			names, err := readNames(list, pair[1])
			if err != nil {
				return nil, fmt.Errorf("%s: %w", file, err)
			}
			lists = append(lists, List{File: file, Key: list.Key, Names: names})
		}
	}
	return lists, nil
}

// nestedKey finds a list's key below the top level, where it would restrict nothing.
func (c Schema) nestedKey(node *yaml.Node) *yaml.Node {
	for i, child := range node.Content {
		if _, isList := c.listAt(child); isList && node.Kind == yaml.MappingNode && i%2 == 0 {
			return child
		}
		if nested := c.nestedKey(child); nested != nil {
			return nested
		}
	}
	return nil
}

// readNames takes a single value for a list of one, and no value for an empty list: commenting out the last entry
// must not allow everything.
func readNames(list providers.Allowlist, value *yaml.Node) (names []string, err error) {
	for _, entry := range yamlfile.Items(value) {
		if yamlfile.IsAbsent(entry) {
			continue
		}
		if entry.Kind != yaml.ScalarNode {
			return nil, fmt.Errorf(`line %d: %s: give a list of names, each on a line that starts with "- "`, entry.Line, list.Key)
		}
		name, err := list.Parse(strings.TrimSpace(entry.Value))
		if strings.Contains(entry.Value, "*") {
			err = fmt.Errorf("%.80q has a wildcard; list each name in full", entry.Value)
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %s: %w", entry.Line, list.Key, err)
		}
		names = append(names, strings.ToLower(name))
	}
	return names, nil
}
