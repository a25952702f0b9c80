package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/hlx/hlx/collector"
	"github.com/hlx/hlx/internal/app/dotnetimport"
	"github.com/hlx/hlx/internal/app/offline"
	"github.com/hlx/hlx/internal/config/settings"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/snapshot"
)

func snapshotCommand() *cli.Command {
	return &cli.Command{
		Name: "snapshot", Usage: "export, check, inspect and share snapshots",
		Subcommands: slices.Concat([]*cli.Command{
			{
				Name: "export", Usage: "write what the cache holds as a snapshot, without a request", ArgsUsage: "<folder or .zip>",
				Flags: []cli.Flag{
					cacheDirFlag(), jsonFlag("print the snapshot's description"), schemaFlag(snapshotDescription{}, nil),
					&cli.StringSliceFlag{Name: "partition", Usage: "export the partition with this `NAME` or label, as hlx cache status lists them"},
				},
				Action: enveloped(exportCache),
			},
			{
				Name: "validate", Usage: "check every byte of a snapshot", ArgsUsage: "[folder or .zip]",
				Flags: []cli.Flag{jsonFlag("print the report"), schemaFlag(snapshot.Report{}, nil)}, Action: validateSnapshot,
			},
			{
				Name: "info", Usage: "say what a snapshot holds and lacks", ArgsUsage: "[folder or .zip]",
				Flags: []cli.Flag{jsonFlag("print the description"), schemaFlag(snapshotDescription{}, nil)}, Action: enveloped(describeSnapshot),
			},
		}, inspectingCommands(), []*cli.Command{snapshotImportCommand()}, registryCommands()),
	}
}

// snapshotDescription is the JSON of snapshot info and snapshot export.
type snapshotDescription struct {
	OK   bool   `json:"ok"`
	Path string `json:"path"`
	manifest.Overview
}

func exportCache(c *cli.Context) error {
	s := readSettings(c)
	_, gatherer, err := newCollector(c, s)
	if err != nil {
		return err
	}
	export := collector.CacheExport{Destination: c.Args().First(), Partitions: c.StringSlice("partition"), Argv: os.Args[1:]}
	if s.Partition != "" && len(export.Partitions) == 0 {
		export.Partitions = []string{s.Partition}
	}
	m, err := gatherer.ExportCache(c.Context, export)
	if err != nil {
		return err
	}
	return printDescription(c, c.App.ErrWriter, m.Snapshot.Path, m.Overview())
}

func snapshotOptions() snapshot.Options {
	options := settings.Read(os.Getenv).SnapshotOptions()
	options.Derivers = offline.Derivers()
	return options
}

// snapshotPath falls back on the snapshot being replayed. One of the .NET hlx gives its converted copy.
func snapshotPath(c *cli.Context, given string) (string, error) {
	s := settings.Read(os.Getenv)
	path := cmp.Or(given, s.Snapshot)
	if path == "" {
		return "", fmt.Errorf("%s needs a snapshot's folder or .zip, as its argument or in %s", c.Command.HelpName, settings.SnapshotVariable)
	}
	return dotnetimport.Resolve(c.Context, path, s.Partition, snapshotOptions())
}

func openSnapshot(c *cli.Context, given string) (opened *snapshot.Snapshot, path string, err error) {
	if path, err = snapshotPath(c, given); err == nil {
		opened, err = snapshot.Open(path, snapshotOptions())
	}
	return opened, path, err
}

func describeSnapshot(c *cli.Context) error {
	opened, path, err := openSnapshot(c, c.Args().First())
	if err != nil {
		return err
	}
	defer opened.Close()
	return printDescription(c, c.App.Writer, path, opened.Header().Overview())
}

func printDescription(c *cli.Context, w io.Writer, path string, o manifest.Overview) error {
	if c.Bool("json") {
		return printJSON(c.App.Writer, snapshotDescription{OK: true, Path: path, Overview: o})
	}
	printf(w, "Snapshot: %s\nId: %s (format %d)\nCollected: %s by hlx %s", path, o.ID, o.FormatVersion, o.CollectedAt, text.OneLine(o.HlxVersion))
	printf(w, "Holds: %d keys, of which %d are recorded failures; %s in %s; %d values masked",
		o.Keys, o.RecordedFailures, text.ByteSize(o.RawBytes), text.ByteSize(o.StoredBytes), o.Masked)
	if o.Binaries > 0 {
		printf(w, "Not scrubbed: %d binary files, which may hold secrets", o.Binaries)
	}
	for _, build := range o.Builds {
		printf(w, "Build: %d %s %s %s", build.BuildID, text.OneLine(build.DefinitionName), text.OneLine(cmp.Or(build.Result, build.Status, "not readable")), build.BuildURL)
	}
	for _, run := range o.Runs {
		printf(w, "Run: %d %s %s %s", run.RunID, text.OneLine(run.Workflow), text.OneLine(cmp.Or(run.Conclusion, run.Status, "not readable")), run.RunURL)
	}
	for _, run := range o.OtherRuns {
		printf(w, "Run: %s", text.OneLine(strings.Join([]string{string(run.Key), run.Pipeline, cmp.Or(run.Result, "unknown"), run.URL}, " ")))
	}
	if o.Checkout != nil {
		printCheckout(w, o.Checkout)
	}
	if len(o.HelixJobs)+len(o.Running) > 0 {
		printf(w, "Helix jobs: %d; records still running: %d", len(o.HelixJobs), len(o.Running))
	}
	printBaseline(w, o.BaselineHeld)
	printGaps(w, o.Gaps, len(o.Gaps))
	return nil
}

func validateSnapshot(c *cli.Context) error {
	path, err := snapshotPath(c, c.Args().First())
	if err != nil {
		return err
	}
	report, err := snapshot.Validate(c.Context, path, snapshotOptions())
	if err == nil {
		err = show(c, report, func() { printReport(c.App.ErrWriter, report) })
	}
	if err == nil && !report.Valid {
		return exitFailed
	}
	return err
}

func printReport(w io.Writer, report *snapshot.Report) {
	for _, problem := range report.Warnings {
		printf(w, "Warning: %s", text.OneLine(problem.Error()))
	}
	for _, problem := range report.Errors {
		printf(w, "Error: %s", text.OneLine(problem.Error()))
	}
	if !report.Valid {
		printf(w, "%s is not a valid snapshot; errors: %d", report.Path, report.ErrorCount)
		return
	}
	printf(w, "%s is valid: %d keys, %d bodies (%s), %d recorded failures, id %s",
		report.Path, report.Keys, report.Bodies, text.ByteSize(report.RawBytes), report.RecordedFailures, report.ID)
}
