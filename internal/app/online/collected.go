package online

import (
	"context"
	"path/filepath"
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
		return p.rememberFiles(ctx, m, summaryfile.Listed(m.Snapshot.Contents))
	}
	env := p.envOver(taken)
	env.Snapshot = new(m.Overview())
	return env.RememberHeld(ctx, p.History())
}

// RememberSnapshot is Remember for a daemon's version. That shares most of its files of summaries with the one before,
// and only those that history lacks are read.
func (p *Providers) RememberSnapshot(ctx context.Context, m *manifest.Manifest) error {
	runs, files := m.Overview().RunKeys(), summaryfile.Listed(m.Snapshot.Contents)
	switch {
	case p.settings.NoFileSearch || len(runs) == 0:
		return nil
	case len(files) == 0:
		return p.rememberFiles(ctx, m, nil)
	}
	// Another job may have the same file, and hold more of its runs.
	job := filepath.Dir(m.Snapshot.Path)
	sources := text.Map(files, func(file manifest.Derived) string { return text.SHA256(job + file.SHA256) })
	// A job's runs are all of one provider.
	return p.History().Resume(ctx, runs[0].Provider(), sources, func(first int) error { return p.rememberFiles(ctx, m, files[first:]) })
}

// rememberFiles records the runs that a snapshot's last few files summarise. Without sound ones it reads every run's evidence.
func (p *Providers) rememberFiles(ctx context.Context, m *manifest.Manifest, files []manifest.Derived) error {
	path := m.Snapshot.Path
	latest, isSound := summaryfile.Latest(path, files, m.Overview().RunKeys())
	if isSound && len(files) > 0 {
		return latest.RememberHeld(ctx, p.History())
	}
	env, opened, err := offline.Open(settings.Settings{Snapshot: path, CacheDir: p.settings.CacheDir})
	if err != nil {
		return err
	}
	defer opened.Close()
	return env.RememberHeld(ctx, p.History())
}
