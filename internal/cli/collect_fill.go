package cli

import (
	"cmp"
	"errors"
	"os"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/hlx/hlx/collector"
	"github.com/hlx/hlx/internal/app/fill"
	"github.com/hlx/hlx/internal/config/settings"
)

func collectFillCommand() *cli.Command {
	job := &collector.Job{Policy: collector.DefaultPolicy()}
	aboutEvidence := func(flag cli.Flag) bool {
		return slices.Contains([]string{"resume", "log-scope", "include-key"}, flag.Names()[0])
	}
	return &cli.Command{
		Name: "fill", Usage: "make a new snapshot with all of an old one, and what a transcript's calls missed in it",
		Description: "Exits 0 if nothing is missing, 2 if the manifest declares gaps, old or new (the snapshot is still exported), and 1 on failure.",
		Flags: slices.Concat([]cli.Flag{
			optionalPath("snapshot", "start from the snapshot at `PATH`, which is not changed", "$"+settings.SnapshotVariable),
			&cli.StringSliceFlag{Name: "transcript", Usage: "repeat the calls in `FILE`", TakesFile: true},
		}, slices.DeleteFunc(sharedFlags(job), aboutEvidence), []cli.Flag{knownIssuesFlag(), jsonFlag("print the manifest")}),
		Action: func(c *cli.Context) error { return collectFill(c, job) },
	}
}

func collectFill(c *cli.Context, job *collector.Job) error {
	live := readSettings(c)
	replayed := live
	replayed.Snapshot, live.Snapshot, job.Argv = cmp.Or(c.String("snapshot"), live.Snapshot), "", os.Args[1:]
	if replayed.Snapshot == "" || !c.IsSet("transcript") || job.Export == "" {
		return errors.New("a fill needs three paths: hlx collect fill --snapshot OLD --transcript calls.jsonl --export NEW")
	}
	live.EnsureCacheDir()
	_, gatherer, err := newCollector(c, live)
	if err != nil {
		return err
	}
	display := showProgress(c.App.ErrWriter)
	gatherer.OnProgress = display.update
	out, err := fill.Run(c.Context, gatherer, replayed, c.StringSlice("transcript"), *job, warner(c))
	if display.stop(); out.Manifest == nil {
		return err
	}
	m := out.Manifest
	if c.Bool("json") {
		return cmp.Or(m.Encode(c.App.Writer), err, exitWith(m.ExitCode))
	}
	printf(c.App.Writer, "Distinct calls %d, with misses %d, mended %d", out.Calls, out.Missing, out.Mended)
	printf(c.App.Writer, "Parent: %s (id %s)", replayed.Snapshot, m.Parent.ID)
	shown := *m
	shown.Command = m.Parent.FilledBy
	printCollection(c.App.Writer, &shown)
	return cmp.Or(err, exitWith(m.ExitCode))
}
