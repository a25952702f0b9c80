package online

import (
	"context"
	"time"

	"github.com/hlx/hlx/internal/app/offline"
	"github.com/hlx/hlx/internal/config/settings"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/snapshot"
)

// envOver returns the surroundings in which a collection's evidence is diagnosed.
func (p *Providers) envOver(in providers.Evidence) *tools.Env {
	return &tools.Env{
		Source: in.Source, Catalog: in.Catalog, Held: in.Held, Providers: p.known(), Clock: time.Now,
		Secrets: p.secrets, NoFileSearch: p.settings.NoFileSearch, KeepSecretShapes: p.settings.KeepSecretShapes,
	}
}

// derivers has none where logs may not be read.
func (p *Providers) derivers() []snapshot.Deriver {
	if p.settings.NoFileSearch {
		return nil
	}
	return offline.Derivers()
}

// Remember records the runs of a collection in history, unless logs may not be read.
func (p *Providers) Remember(ctx context.Context, m *manifest.Manifest, taken providers.Evidence) error {
	switch {
	case p.settings.NoFileSearch:
		return nil
	case m.Snapshot.Exported && !snapshot.IsBundle(m.Snapshot.Path):
		return p.RememberSnapshot(ctx, m.Snapshot.Path)
	}
	env := p.envOver(taken)
	env.Snapshot = new(m.Overview())
	return env.RememberHeld(ctx, p.History())
}

// RememberSnapshot is Remember for a snapshot's folder, whose summaries spare a second reading of the logs.
func (p *Providers) RememberSnapshot(ctx context.Context, path string) error {
	if p.settings.NoFileSearch {
		return nil
	}
	env, opened, err := offline.Open(settings.Settings{Snapshot: path, CacheDir: p.settings.CacheDir})
	if err != nil {
		return err
	}
	defer opened.Close()
	return env.RememberHeld(ctx, p.History())
}
