package freeze

import (
	"context"
	"errors"

	"github.com/hlx/hlx/internal/gitops/cluster"
	"github.com/hlx/hlx/internal/gitops/evidence"
	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
)

// guarded is what Job.Ask reads. An agent chose those calls, so they reach a cluster or run the checkout's code only
// where the job does so anyway.
type guarded struct{ *collection }

// Open implements providers.Source.
func (g guarded) Open(ctx context.Context, key providers.Key) (providers.Body, error) {
	ref, err := providers.Resolve(evidence.Classes(), key)
	if err != nil {
		return nil, err
	}
	if flag := g.missingFlag(ref); flag != "" {
		g.declare(manifest.GapFetchSkipped, "some calls of the transcript were left out, since they need %s", flag)
		return nil, errors.New("this needs " + flag)
	}
	return g.spool.Open(ctx, key)
}

func (g guarded) missingFlag(ref providers.Ref) string {
	program := ref.Key().Segments()[1]
	switch {
	case (program == "kubectl" || program == "argocd") && !g.Cluster:
		return "--cluster"
	case ref.Action == cluster.ActionPlan && !g.Plan:
		return "--plan"
	case (ref.Action == cluster.ActionValidate || ref.Action == cluster.ActionShow) && !g.Plan && !g.Validate:
		return "--validate"
	}
	return ""
}
