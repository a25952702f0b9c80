package server

import (
	"context"
	"iter"
	"slices"

	"github.com/hlx/hlx/internal/gitops/evidence"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
)

// withholdDeployment is for a stranger at a public dashboard, which is there to show builds. It is done in the Env so
// that no page has to remember it.
func withholdDeployment(env *tools.Env) {
	env.Source, env.Catalog, env.Checkout = buildsSource{env.Source}, buildsCatalog{env.Catalog}, tools.Checkout{}
	if env.Held != nil {
		env.Held = buildsSource{env.Held}
	}
	if env.Snapshot == nil || env.Snapshot.Checkout == nil {
		return
	}
	overview := *env.Snapshot
	overview.Checkout, overview.Gaps = nil, slices.Clone(overview.Gaps)
	// A gap names files and quotes programs, and need not say which key it is about.
	for i, gap := range overview.Gaps {
		overview.Gaps[i] = manifest.Gap{Code: gap.Code, Message: "The snapshot holds a checkout, so its gaps are shown only to callers with a token."}
	}
	env.Snapshot = &overview
}

type buildsSource struct{ source providers.Source }

func (b buildsSource) Open(ctx context.Context, key providers.Key) (providers.Body, error) {
	if key.Provider() == evidence.Provider {
		return nil, &providers.Error{Kind: providers.AccessDenied, Provider: evidence.Provider, Message: "a deployment is shown only to callers with a token"}
	}
	return b.source.Open(ctx, key)
}

type buildsCatalog struct{ catalog providers.Catalog }

func (b buildsCatalog) List(ctx context.Context, prefix providers.Key) iter.Seq2[providers.Entry, error] {
	return func(yield func(providers.Entry, error) bool) {
		for entry, err := range b.catalog.List(ctx, prefix) {
			if (err != nil || entry.Key.Provider() != evidence.Provider) && !yield(entry, err) {
				return
			}
		}
	}
}
