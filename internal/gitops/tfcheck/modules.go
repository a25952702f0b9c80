package tfcheck

import (
	"archive/zip"
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/hlx/hlx/internal/gitops/cluster"
	"github.com/hlx/hlx/internal/text"
)

// record is a line of the list of modules that init writes. The programs load modules by it alone, whatever a source says.
type record struct{ Key, Dir string }

// module is one call of a module, or the root.
type module struct {
	*checker
	key, dir string
	files    []file
	// hidesIterators holds if it does for any of the files.
	hidesIterators bool
	// blocks holds the top-level blocks by address. With override files there can be several at one.
	blocks map[string][]*hclsyntax.Block
	// given yields the values that a variable is set to from outside. It is nil where they cannot be known.
	given func(name string) possible
	known map[reference]possible
}

func address(kind string, labels ...string) string { return kind + " " + strings.Join(labels, " ") }

// attributes returns what a name is set to in any of some blocks.
func attributes(blocks []*hclsyntax.Block, name string) (found []hclsyntax.Expression) {
	for _, block := range blocks {
		if attribute := block.Body.Attributes[name]; attribute != nil {
			found = append(found, attribute.Expr)
		}
	}
	return found
}

// loadModules returns the root, then the modules that it calls, and then its tests.
func (c *checker) loadModules() ([]*module, error) {
	if c.Action == cluster.ActionShow {
		return c.loadSaved()
	}
	var list struct{ Modules []record }
	text, err := c.loadData("modules/modules.json")
	if err != nil {
		return nil, err
	}
	_ = json.Unmarshal(text, &list) // The program loads no module by a list that does not parse.
	modules, err := c.loadAll(list.Modules, func(r record) (fs.FS, error) { return os.DirFS(c.absolute(r.Dir)), nil })
	if err != nil || c.Action != cluster.ActionValidate {
		return modules, err
	}
	for _, dir := range []string{".", "tests"} {
		tests := c.newModule(record{Key: "test.", Dir: "."})
		if err := tests.add(os.DirFS(c.absolute(dir)), dir, isTest); err != nil {
			return nil, err
		}
		modules = append(modules, tests)
	}
	return modules, nil
}

// loadSaved reads the configuration that a saved plan was made from, which the plan holds.
func (c *checker) loadSaved() ([]*module, error) {
	errNoPlan := fmt.Errorf("%s does not hold the configuration that it was planned from", c.name(c.PlanFile))
	archive, err := zip.OpenReader(c.PlanFile)
	if err != nil {
		return nil, errNoPlan
	}
	defer archive.Close()
	var records []record
	if text, err := readIn(archive, "tfconfig/modules.json"); err != nil || json.Unmarshal(text, &records) != nil {
		return nil, errNoPlan
	}
	return c.loadAll(records, func(r record) (fs.FS, error) { return fs.Sub(archive, "tfconfig/m-"+r.Key) })
}

func (c *checker) loadAll(records []record, open func(record) (fs.FS, error)) (modules []*module, _ error) {
	root := record{Dir: "."}
	if i := slices.IndexFunc(records, func(r record) bool { return r.Key == "" }); i >= 0 && c.Action == cluster.ActionShow {
		root = records[i]
	}
	// A parent's key is the start of its children's, so it comes first.
	records = slices.DeleteFunc(records, func(r record) bool { return r.Key == "" })
	text.Sort(records, func(a, b record) int { return cmp.Compare(a.Key, b.Key) })
	for _, r := range append([]record{root}, records...) {
		m := c.newModule(r)
		if !m.link(modules) {
			continue
		}
		if err := c.allow(r.Dir, Locate); err != nil {
			return nil, fmt.Errorf("the module %.200q %w", r.Key, err)
		}
		folder, err := open(r)
		if err != nil {
			return nil, fmt.Errorf("the module %.200q cannot be read", r.Key)
		}
		if err := m.add(folder, r.Dir, c.isConfiguration); err != nil {
			return nil, err
		}
		modules = append(modules, m)
	}
	return modules, nil
}

func (c *checker) newModule(r record) *module {
	return &module{
		checker: c, key: r.Key, dir: filepath.ToSlash(filepath.Clean(r.Dir)),
		blocks: map[string][]*hclsyntax.Block{}, known: map[reference]possible{},
	}
}

// link gives a module the arguments of its call. It reports false for one that nothing calls any more.
func (m *module) link(loaded []*module) bool {
	dot := strings.LastIndexByte(m.key, '.')
	var parents []*module
	call := address("module", m.key[dot+1:])
	for _, parent := range loaded {
		if parent.key == m.key[:max(dot, 0)] && len(parent.blocks[call]) > 0 {
			parents = append(parents, parent)
		}
	}
	if len(parents) > 0 {
		m.given = func(name string) (all possible) {
			for _, parent := range parents {
				calls := parent.blocks[call]
				arguments := attributes(calls, name)
				all.add(parent.instanceScope(calls).evaluateAll(arguments))
				if len(arguments) > 0 && len(arguments) < len(calls) {
					// A .tofu file that lacks the argument takes the place of a .tf file, and then the default counts.
					all.add(only(cty.NullVal(cty.DynamicPseudoType)))
				}
			}
			return all
		}
	}
	// A test's run block can name a module too.
	return len(parents) > 0 || m.key == "" || strings.HasPrefix(m.key, "test.") && m.Action == cluster.ActionValidate
}

// add reads those files of a folder that the program would. Dir is the folder's path from the root module's.
func (m *module) add(folder fs.FS, dir string, isLoaded func(base string) bool) error {
	children, _ := fs.ReadDir(folder, ".") // The program reports a folder that cannot be listed.
	for _, child := range children {
		if strings.HasPrefix(child.Name(), ".") || !isLoaded(child.Name()) {
			continue
		}
		name := path.Join(filepath.ToSlash(dir), child.Name())
		if err := m.allow(name, Read); err != nil {
			return fmt.Errorf("%s %w", m.name(m.absolute(name)), err)
		}
		text, err := readIn(folder, child.Name())
		if name = m.name(m.absolute(name)); err != nil {
			return fmt.Errorf("%s %w", name, err)
		}
		parsed, err := m.parse(name, text)
		if err != nil {
			return err
		}
		m.files = append(m.files, parsed)
		for _, block := range parsed.Blocks {
			at := address(block.Type, block.Labels...)
			m.blocks[at] = append(m.blocks[at], block)
		}
		m.hidesIterators = m.hidesIterators || parsed.hidesIterators
	}
	return nil
}

// path is the value of path.module and its like.
func (m *module) path(name string) possible {
	switch name {
	case "module":
		return only(cty.StringVal(m.dir))
	case "root":
		return only(cty.StringVal("."))
	case "cwd":
		return only(cty.StringVal(filepath.ToSlash(m.Dir)))
	}
	return anything()
}

func endsIn(base string, suffixes ...string) bool {
	base = strings.TrimSuffix(base, ".json")
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(base, suffix) })
}

func (c *checker) isConfiguration(base string) bool {
	return endsIn(base, ".tf") || c.Program == cluster.OpenTofu && endsIn(base, ".tofu")
}

func isTest(base string) bool {
	return endsIn(base, ".tftest", ".tftest.hcl", ".tofutest", ".tofutest.hcl", ".tfmock", ".tfmock.hcl", ".tfquery", ".tfquery.hcl")
}

// IsFormatted reports whether fmt reads a file of this name.
func IsFormatted(base string) bool {
	return path.Ext(base) != ".json" && (isTest(base) || endsIn(base, ".tf", ".tofu", ".tfvars"))
}
