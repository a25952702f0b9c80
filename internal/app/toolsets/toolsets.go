// Package toolsets is the registry of every tool.
package toolsets

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/hlx/hlx/internal/ci/tools/citools"
	"github.com/hlx/hlx/internal/ci/tools/searchtools"
	"github.com/hlx/hlx/internal/ci/tools/triagetools"
	"github.com/hlx/hlx/internal/gitops/tools/infra"
	"github.com/hlx/hlx/internal/gitops/tools/runtimetools"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/internal/tools/snapshottools"
	"github.com/hlx/hlx/providers/azdo"
	"github.com/hlx/hlx/providers/azdo/tools/azdotools"
	"github.com/hlx/hlx/providers/azdo/tools/buildtools"
	"github.com/hlx/hlx/providers/azdo/tools/filetools"
	"github.com/hlx/hlx/providers/azdo/tools/timelinetools"
	"github.com/hlx/hlx/providers/github/githubtools"
	"github.com/hlx/hlx/providers/helix"
	"github.com/hlx/hlx/providers/helix/helixtools"
)

// Names lists the toolsets. A tool belongs to the one that it declares or that its name starts with; the others are
// in every selection but ci alone, which is kept small.
func Names() []string {
	return []string{citools.Toolset, azdo.Provider, helix.Provider, githubtools.Toolset, triagetools.Toolset, infra.Toolset, infra.RuntimeToolset}
}

// Set is some tools, sorted by name.
type Set []tools.Tool

var registry = sync.OnceValue(func() Set {
	all := slices.Concat(azdotools.All(), buildtools.All(), timelinetools.All(), helixtools.All(), filetools.All(), snapshottools.All(),
		citools.All(), githubtools.All(), triagetools.All(), searchtools.All(), infra.All(extractLines), runtimetools.All())
	text.Sort(all, func(a, b tools.Tool) int { return strings.Compare(a.Name, b.Name) })
	return all
})

// All returns every tool.
func All() Set { return slices.Clone(registry()) }

// CI returns the tools that need neither a checkout nor a program, which are those offered by default.
func CI() Set {
	return slices.DeleteFunc(All(), func(tool tools.Tool) bool { return Of(tool) == infra.Toolset || Of(tool) == infra.RuntimeToolset })
}

// Of returns a tool's toolset, or "" for one that is always present.
func Of(tool tools.Tool) string {
	if prefix, _, _ := strings.Cut(tool.Name, "_"); tool.Toolset == "" && slices.Contains(Names(), prefix) {
		return prefix
	}
	return tool.Toolset
}

// Select returns the tools of a comma list of toolsets. A blank list, or "all", is every toolset but
// infra-runtime, which must be named.
func Select(list string) (Set, error) {
	chosen := split(list)
	for _, name := range chosen {
		if name != "all" && !slices.Contains(Names(), name) {
			return nil, fmt.Errorf("%.40q is not a toolset; use a comma list of %s", name, strings.Join(Names(), ", "))
		}
	}
	if len(chosen) == 0 || slices.Contains(chosen, "all") {
		chosen = append(chosen, slices.DeleteFunc(Names(), func(name string) bool { return name == infra.RuntimeToolset })...)
	}
	return slices.DeleteFunc(All(), func(tool tools.Tool) bool { return !isChosen(tool, chosen) }), nil
}

// alsoInCI are the tools of other toolsets that ci has too.
var alsoInCI = []string{"triage_pipeline_failure", "hlx_search"}

func isChosen(tool tools.Tool, chosen []string) bool {
	if Of(tool) == "" {
		return slices.ContainsFunc(chosen, func(name string) bool { return name != citools.Toolset })
	}
	return slices.Contains(chosen, Of(tool)) || slices.Contains(chosen, citools.Toolset) && slices.Contains(alsoInCI, tool.Name)
}

func split(list string) []string {
	return strings.FieldsFunc(strings.ReplaceAll(strings.ToLower(list), "_", "-"), func(c rune) bool { return strings.ContainsRune(",; \t", c) })
}

// Find looks a tool up, in any letter case and with hyphens for underscores.
func (s Set) Find(name string) (tools.Tool, error) {
	wanted := strings.ReplaceAll(strings.ToLower(strings.TrimSpace(name)), "-", "_")
	if i := slices.IndexFunc(s, func(tool tools.Tool) bool { return tool.Name == wanted }); i >= 0 {
		return s[i], nil
	}
	if i := slices.Index(registry().Names(), wanted); i >= 0 {
		return tools.Tool{}, whyAbsent(registry()[i])
	}
	return tools.Tool{}, fmt.Errorf("there is no tool %.80q.%s The tools are %s", name, text.Suggest(wanted, s.Names()), strings.Join(s.Names(), ", "))
}

// Names lists the tools' names.
func (s Set) Names() []string {
	names := make([]string, len(s))
	for i, tool := range s {
		names[i] = tool.Name
	}
	return names
}
