package toolsets

import (
	"context"
	"slices"

	"github.com/hlx/hlx/internal/ci/tools/citools"
	"github.com/hlx/hlx/internal/ci/tools/triagetools"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
)

// unlistUnheld leaves out of lists the tools for which a snapshot has no evidence, since an agent pays for every tool.
// A toolset that is named stays.
func unlistUnheld(set Set, named []string, env *tools.Env) {
	held := map[string]bool{}
	// These toolsets are named as the keys that they read.
	for _, name := range []string{"azdo", "helix", "github"} {
		held[name] = providers.HasAny(context.Background(), env.Catalog, providers.Key(name))
	}
	hasRuns := held["helix"] || slices.ContainsFunc(env.Providers, func(p providers.Provider) bool {
		return providers.HasAny(context.Background(), env.Catalog, providers.Key(p.Spec().Name))
	})
	held[citools.Toolset], held[triagetools.Toolset] = hasRuns, hasRuns
	for i, tool := range set {
		isHeld, isJudged := held[Of(tool)]
		set[i].Unlisted = isJudged && !isHeld && !isChosen(tool, named)
	}
}
