package cli

import (
	"cmp"
	"fmt"
	"os"

	"github.com/urfave/cli/v2"

	"github.com/hlx/hlx/collector"
	"github.com/hlx/hlx/internal/app/offline/anyformat"
	"github.com/hlx/hlx/internal/app/online"
	"github.com/hlx/hlx/internal/config/allowlist"
	"github.com/hlx/hlx/internal/config/settings"
	"github.com/hlx/hlx/internal/config/version"
	"github.com/hlx/hlx/internal/tools"
)

func cacheDirFlag() cli.Flag {
	return &cli.StringFlag{Name: "cache-dir", Usage: "keep the cache under `DIR`", DefaultText: "the user's cache folder", TakesFile: true}
}

// readSettings reads the environment and the command's --cache-dir, and prints what it ignores.
func readSettings(c *cli.Context) settings.Settings {
	s := settings.Read(os.Getenv)
	if s.UseCacheDir(c.String("cache-dir")); s.Snapshot == "" {
		s.EnsureCacheDir()
	}
	s.KnownIssues = cmp.Or(inherited(c, "known-issues"), s.KnownIssues)
	for _, warning := range s.Warnings {
		printf(c.App.ErrWriter, "Warning: %s", warning)
	}
	return s
}

// connect is for the commands that have no meaning in replay.
func connect(c *cli.Context, s settings.Settings, allowed ...allowlist.List) (*online.Providers, error) {
	if err := refuseInReplay(c, s); err != nil {
		return nil, err
	}
	return online.Connect(s, os.Getenv, version.String(), allowed...)
}

func refuseInReplay(c *cli.Context, s settings.Settings) error {
	if s.Snapshot != "" {
		return fmt.Errorf("%s does not run while a snapshot is replayed; unset %s", c.Command.HelpName, settings.SnapshotVariable)
	}
	return nil
}

func newCollector(c *cli.Context, s settings.Settings, allowed ...allowlist.List) (*online.Providers, *collector.Collector, error) {
	providers, err := connect(c, s, allowed...)
	if err != nil {
		return nil, nil, err
	}
	gatherer, err := providers.Collector(c.Context)
	return providers, gatherer, err
}

// withEnv runs work on the snapshot that the settings name, or else on the live providers.
func withEnv(c *cli.Context, s settings.Settings, work func(*tools.Env) error) error {
	work = transcribed(c, s, work)
	if s.Snapshot != "" {
		if c.IsSet("cache-dir") {
			return fmt.Errorf("--cache-dir has no use while a snapshot is replayed; leave it out, or unset %s", settings.SnapshotVariable)
		}
		env, snapshot, err := anyformat.Open(s)
		if err != nil {
			return fmt.Errorf("%s: %w", settings.SnapshotVariable, err)
		}
		defer snapshot.Close()
		return work(env)
	}
	providers, err := connect(c, s)
	if err != nil {
		return err
	}
	cache, err := providers.Cache()
	if err != nil {
		return err
	}
	defer func() {
		if err := cache.Close(); err != nil {
			printf(c.App.ErrWriter, "Warning: the cache was not tidied: %v", err)
		}
	}()
	return work(providers.Env(cache))
}
