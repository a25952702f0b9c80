package online

import (
	"context"
	"time"

	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
)

// envOver returns the surroundings in which a collection's evidence is diagnosed.
func (p *Providers) envOver(in providers.Evidence) *tools.Env {
	return &tools.Env{
		Source: in.Source, Catalog: in.Catalog, Held: in.Held, Providers: p.known(), Clock: time.Now,
		Secrets: p.secrets, NoFileSearch: p.settings.NoFileSearch, KeepSecretShapes: p.settings.KeepSecretShapes,
	}
}

// Remember records the runs of a collection in history, unless logs may not be read.
func (p *Providers) Remember(ctx context.Context, m *manifest.Manifest, taken providers.Evidence) error {
	if p.settings.NoFileSearch {
		return nil
	}
	env := p.envOver(taken)
	env.Snapshot = new(m.Overview())
	return env.RememberHeld(ctx, p.History())
}
