package online

import (
	"context"
	"path/filepath"
	"slices"
	"time"

	"github.com/hlx/hlx/internal/app/offline"
	"github.com/hlx/hlx/internal/ci/summaryfile"
	"github.com/hlx/hlx/internal/config/settings"
	"github.com/hlx/hlx/internal/text"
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
		return p.RememberSnapshot(ctx, m)
	}
	env := p.envOver(taken)
	env.Snapshot = new(m.Overview())
	return env.RememberHeld(ctx, p.History())
}

// RememberSnapshot is Remember for a snapshot's folder, whose summaries spare a second reading of the logs. A daemon's
// version shares most of its files of summaries with the one before, and only those that history lacks are read.
func (p *Providers) RememberSnapshot(ctx context.Context, m *manifest.Manifest) error {
	runs, dir := m.Overview().RunKeys(), m.Snapshot.Path
	if p.settings.NoFileSearch || len(runs) == 0 {
		return nil
	}
	files, provider := summaryfile.Listed(m.Snapshot.Contents), runs[0].Provider()
	if len(files) == 0 || slices.ContainsFunc(runs, func(run providers.Key) bool { return run.Provider() != provider }) {
		return p.rememberAll(ctx, dir)
	}
	// Another job may have the same file, and hold more of its runs.
	sources := text.Map(files, func(file manifest.Derived) string { return text.SHA256(filepath.Dir(dir) + file.SHA256) })
	h := p.History()
	return h.Resume(ctx, provider, sources, func(first int) error {
		if latest, isSound := summaryfile.Latest(dir, files[first:], runs); isSound {
			return latest.RememberHeld(ctx, h)
		}
		return p.rememberAll(ctx, dir)
	})
}

func (p *Providers) rememberAll(ctx context.Context, path string) error {
	env, opened, err := offline.Open(settings.Settings{Snapshot: path, CacheDir: p.settings.CacheDir})
	if err != nil {
		return err
	}
	defer opened.Close()
	return env.RememberHeld(ctx, p.History())
}
