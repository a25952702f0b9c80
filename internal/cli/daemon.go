package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"reflect"
	"syscall"

	"github.com/urfave/cli/v2"

	"github.com/hlx/hlx/collector/daemon"
	"github.com/hlx/hlx/internal/app/online"
	"github.com/hlx/hlx/internal/config/settings"
	"github.com/hlx/hlx/internal/config/version"
	"github.com/hlx/hlx/internal/text"
)

func daemonCommand() *cli.Command {
	return &cli.Command{
		Name: "daemon", Usage: "collect on schedules, into folders of versioned snapshots",
		Description: "SIGTERM checkpoints and exits, and SIGHUP reloads the config. With --once it exits 0, 2 if a job has gaps, and 1 if one failed.",
		Flags: []cli.Flag{
			configFlag(), shardFlag(),
			&cli.BoolFlag{Name: "check", Usage: "validate the config, try its folders, and print the next run times", DisableDefaultText: true},
			&cli.BoolFlag{Name: "once", Usage: "run every job once, and exit", DisableDefaultText: true},
			&cli.StringFlag{Name: "listen", Usage: "serve /healthz and /metrics on `ADDRESS`, in place of the config's"},
			cacheDirFlag(),
		},
		Subcommands: []*cli.Command{daemonStatusCommand()},
		Action:      runDaemon,
	}
}

func configFlag() cli.Flag {
	return &cli.StringFlag{Name: "config", Value: "hlx.yaml", Usage: "read the jobs from `FILE`", TakesFile: true}
}

func shardFlag() cli.Flag {
	return &cli.StringFlag{Name: "shard", Usage: "take only share `I/N` of the config's jobs, where I counts from 0"}
}

// loadConfig returns the config with only the jobs of --shard.
func loadConfig(c *cli.Context) (daemon.Config, error) {
	var shard daemon.Shard
	if level := levelOf(c, "shard"); level.IsSet("shard") {
		var err error
		shard, err = daemon.ParseShard(level.String("shard"))
		if err != nil {
			return daemon.Config{}, fmt.Errorf("--shard: %w", err)
		}
	}
	config, err := daemon.Load(levelOf(c, "config").String("config"), online.Known())
	return config.Only(shard), err
}

// levelOf returns the command that was given a flag, which may come before a subcommand too.
func levelOf(c *cli.Context, flag string) *cli.Context {
	for _, level := range c.Lineage() {
		if level.Command != nil && level.IsSet(flag) {
			return level
		}
	}
	return c
}

func printShard(w io.Writer, config daemon.Config) {
	if config.Shard.Count > 0 {
		printf(w, "Shard %s has %s.", config.Shard, text.Count(len(config.Jobs), "job"))
	}
}

func runDaemon(c *cli.Context) error {
	if c.Bool("once") && c.IsSet("listen") {
		return errors.New("--once serves nothing, so --listen has no use; hlx daemon status shows how its runs went")
	}
	config, err := loadConfig(c)
	if err != nil {
		return err
	}
	if c.Bool("check") {
		return checkDaemon(c, config)
	}
	options, err := daemonOptions(c, config)
	if err != nil {
		return err
	}
	if config.Shard.Count > 0 {
		options.Log = options.Log.With("shard", config.Shard.String())
	}
	if len(config.Jobs) == 0 {
		options.Log.Info("no job falls to this shard")
	}
	if c.Bool("once") {
		return exitWith(daemon.Once(c.Context, options, config.Jobs))
	}
	return serveDaemon(c, config, options)
}

func daemonSettings(c *cli.Context, config daemon.Config) settings.Settings {
	s := settings.Read(os.Getenv)
	s.UseCacheDir(cmp.Or(c.String("cache-dir"), config.CacheDir))
	return s
}

// daemonOptions connects once, so that all jobs obey one Retry-After.
func daemonOptions(c *cli.Context, config daemon.Config) (daemon.Options, error) {
	log := slog.New(slog.NewTextHandler(c.App.ErrWriter, nil))
	if config.LogFormat == "json" {
		log = slog.New(slog.NewJSONHandler(c.App.ErrWriter, nil))
	}
	s := daemonSettings(c, config)
	if s.Snapshot == "" {
		s.EnsureCacheDir()
	}
	for _, warning := range s.Warnings {
		log.Warn(warning)
	}
	providers, _, err := newCollector(c, s, config.Allowed...)
	if err != nil {
		return daemon.Options{}, err
	}
	return daemon.Options{Collector: providers.Collector, Exported: providers.RememberSnapshot, Publish: publishVersion, Log: log}, nil
}

func serveDaemon(c *cli.Context, config daemon.Config, options daemon.Options) error {
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	d, log := daemon.New(options), options.Log
	address, err := daemon.ParseListen(cmp.Or(c.String("listen"), config.Listen))
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	if address != "" {
		stop, err := d.Listen(address)
		if err != nil {
			return err
		}
		defer stop()
	}
	if err := d.Apply(c.Context, config.Jobs); err != nil {
		return err
	}
	log.Info("daemon started", "version", version.String(), "jobs", len(config.Jobs))
	for {
		select {
		case <-hangups:
			reloadDaemon(c, d, config, log)
		case <-c.Done():
			d.Stop()
			log.Info("daemon stopped")
			return nil
		}
	}
}

func reloadDaemon(c *cli.Context, d *daemon.Daemon, original daemon.Config, log *slog.Logger) {
	config, err := loadConfig(c)
	if err == nil {
		err = d.Apply(c.Context, config.Jobs)
	}
	if err != nil {
		log.Error("reload failed, so the old config stands", "error", err)
		return
	}
	if config.Listen != original.Listen || config.LogFormat != original.LogFormat || config.CacheDir != original.CacheDir {
		log.Warn("listen, logFormat and cacheDir change only at a restart")
	}
	if !reflect.DeepEqual(config.Allowed, original.Allowed) {
		log.Warn("allowedRepos and allowedProjects change only at a restart, so the old lists still apply")
	}
	log.Info("config reloaded", "jobs", len(config.Jobs))
}
