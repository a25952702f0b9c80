package toolsets

import (
	"context"

	"github.com/hlx/hlx/internal/ci/tools/citools"
	"github.com/hlx/hlx/internal/ci/tools/triagetools"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
)

// unlistUnheld leaves out of lists the tools for which a snapshot has no evidence, since an agent pays for every tool.
// A toolset that is named stays.
func unlistUnheld(set Set, named []string, env *tools.Env) {
	held, hasRuns := map[string]bool{}, false
	for _, provider := range env.Providers {
		for _, class := range provider.Spec().Classes {
			// A service's toolset is named as the keys that it reads.
			service := providers.Key(class.Pattern).Provider()
			if _, isKnown := held[service]; !isKnown {
				held[service] = providers.HasAny(context.Background(), env.Catalog, providers.Key(service))
			}
			hasRuns = hasRuns || held[service]
		}
	}
	held[citools.Toolset], held[triagetools.Toolset] = hasRuns, hasRuns
	for i, tool := range set {
		isHeld, isJudged := held[Of(tool)]
		set[i].Unlisted = isJudged && !isHeld && !isChosen(tool, named)
	}
}
