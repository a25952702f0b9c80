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
	screen(env, func(err error) error { return err }, true)
	env.Checkout = tools.Checkout{}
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

// screened is evidence whose errors are passed through hide, and without the keys of the deployment if that is withheld.
type screened struct {
	source   providers.Source
	catalog  providers.Catalog
	hide     func(error) error
	withheld bool
}

func screen(env *tools.Env, hide func(error) error, withheld bool) {
	s := screened{env.Source, env.Catalog, hide, withheld}
	env.Source, env.Catalog = s, s
	if env.Held != nil {
		env.Held = screened{env.Held, nil, hide, withheld}
	}
}

func (s screened) withholds(key providers.Key) bool {
	return s.withheld && key.Provider() == evidence.Provider
}

func (s screened) Open(ctx context.Context, key providers.Key) (providers.Body, error) {
	if s.withholds(key) {
		return nil, &providers.Error{Kind: providers.AccessDenied, Provider: evidence.Provider, Message: "a deployment is shown only to callers with a token"}
	}
	body, err := s.source.Open(ctx, key)
	return body, s.hide(err)
}

func (s screened) List(ctx context.Context, prefix providers.Key) iter.Seq2[providers.Entry, error] {
	return func(yield func(providers.Entry, error) bool) {
		for entry, err := range s.catalog.List(ctx, prefix) {
			if (err != nil || !s.withholds(entry.Key)) && !yield(entry, s.hide(err)) {
				return
			}
		}
	}
}
