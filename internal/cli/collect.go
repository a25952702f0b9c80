package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/hlx/hlx/collector"
	"github.com/hlx/hlx/internal/app/online"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
)

func collectCommand() *cli.Command {
	command := &cli.Command{Name: "collect", Usage: "gather evidence into the cache, with a manifest, and export it"}
	known := online.Known()
	text.Sort(known, func(a, b providers.Provider) int { return cmp.Compare(a.Spec().Name, b.Spec().Name) })
	for _, provider := range known {
		spec, how := provider.Spec(), providers.CollectionOf(provider)
		command.Subcommands = append(command.Subcommands, collectRunCommand(provider))
		if how.Query != nil {
			command.Subcommands = append(command.Subcommands, collectSetCommand(spec, how))
		}
	}
	command.Subcommands = append(command.Subcommands, collectGitOpsCommand(), collectFillCommand())
	return command
}

type collectFunc func(*cli.Context, *collector.Collector) (*manifest.Manifest, error)

func collectRunCommand(provider providers.Provider) *cli.Command {
	spec, how := provider.Spec(), providers.CollectionOf(provider)
	job := &collector.Job{Policy: collector.DefaultPolicy()}
	collect := func(c *cli.Context, gatherer *collector.Collector) (*manifest.Manifest, error) {
		job.Argv = os.Args[1:]
		return gatherer.Collect(c.Context, spec.Name, c.Args().First(), *job)
	}
	command := &cli.Command{
		Name: collector.Command(spec), Usage: cmp.Or(how.Usage, "collect one "+spec.Noun),
		ArgsUsage: cmp.Or(how.Argument, "<"+spec.Noun+">"), Flags: collectFlags(job, how),
	}
	if _, hasList := provider.(providers.Lister); hasList {
		const usage = "also take what verdicts need of `N` runs of the base, and the last green logs of the failed jobs"
		command.Flags = append(command.Flags, optionFlags([]providers.Option{{Name: "baseline", Value: &job.Baseline, Usage: usage}})...)
	}
	command.Description = "Exits 0 if nothing is missing, 2 if the manifest declares gaps (the snapshot is still exported), and 1 on failure."
	command.Flags = append(command.Flags, jsonFlag("print the manifest"), schemaFlag(manifest.Manifest{}, nil),
		printingFlag("json-schema", "the manifest's JSON Schema", func(c *cli.Context) error {
			_, err := io.WriteString(c.App.Writer, manifest.Schema())
			return err
		}))
	command.Action = func(c *cli.Context) error {
		w := c.App.Writer
		return runCollection(c, collect, func(m *manifest.Manifest) error {
			if c.Bool("json") {
				return m.Encode(w)
			}
			printf(w, "%s: %s", titleOf(m.Source), text.OneLine(cmp.Or(m.Source.Result, m.Source.Status, "not readable")))
			printCollection(w, m)
			return nil
		})
	}
	return command
}

// runCollection shows progress while it collects, records the runs in history, and prints the manifest even of a
// collection that failed.
func runCollection(c *cli.Context, collect collectFunc, show func(*manifest.Manifest) error) error {
	live, gatherer, err := newCollector(c, readSettings(c))
	if err != nil {
		return err
	}
	display := showProgress(c.App.ErrWriter)
	gatherer.OnProgress = display.update
	var unrecorded error
	gatherer.OnCollected = func(m *manifest.Manifest, taken providers.Evidence) {
		// A collection that was told to stop must end soon.
		if !m.WasCancelled() {
			unrecorded = live.Remember(c.Context, m, taken)
		}
	}
	m, err := collect(c, gatherer)
	if display.stop(); m == nil {
		return err
	}
	if unrecorded != nil {
		printf(c.App.ErrWriter, "Warning: not every run was recorded in history: %v", unrecorded)
	}
	return cmp.Or(show(m), err, exitWith(m.ExitCode))
}

func titleOf(source *manifest.Source) string {
	if source.BuildID == 0 {
		return cmp.Or(source.BuildURL, source.DefinitionName, source.Provider)
	}
	return fmt.Sprintf("Build %d of %s", source.BuildID, placeOf(source))
}

func placeOf(source *manifest.Source) string {
	return cmp.Or(source.Repo, strings.Trim(source.Org+"/"+source.Project, "/"))
}

func printCollection(w io.Writer, m *manifest.Manifest) {
	counts := m.Summary
	printf(w, "Fetched %d, cached %d, recorded failures %d, failed %d, skipped %d (%s)",
		counts.OK, counts.Cached, counts.RecordedFailure, counts.Failed, counts.Skipped, text.ByteSize(counts.Bytes))
	if len(m.Running) > 0 {
		printf(w, "Records still running: %d", len(m.Running))
	}
	if options := m.Command.Options; options != nil {
		printf(w, "Manifest: %s", options.Manifest)
	}
	if s := m.Snapshot; s.Exported {
		printf(w, "Snapshot: %s (%s, id %s)", s.Path, text.ByteSize(s.StoredBytes()), s.ID)
	}
	printBaseline(w, m.Baseline)
	printGaps(w, m.IncompleteDetails, 10)
	if m.Recovery != nil {
		printf(w, "To continue: %s", m.Recovery.Command)
	}
}

func printGaps(w io.Writer, gaps []manifest.Gap, limit int) {
	if len(gaps) == 0 {
		printf(w, "Complete: no gaps")
		return
	}
	printf(w, "Incomplete, gaps: %d", len(gaps))
	printSome(w, gaps, limit, gapLine, " in the manifest")
}

func gapLine(gap manifest.Gap) string { return "[" + gap.Code + "] " + text.OneLine(gap.Message) }

func printBaseline(w io.Writer, baseline *manifest.Baseline) {
	const gapsShown = 5
	if baseline == nil {
		return
	}
	line := "Baseline: " + text.Count(len(baseline.Runs), "run")
	if baseline.Branch != "" {
		line += " of " + text.OneLine(baseline.Branch)
	}
	if baseline.LastGreen != "" {
		line += ", last green " + text.OneLine(string(baseline.LastGreen))
	}
	if len(baseline.Gaps) > 0 {
		line += ", with " + text.Count(len(baseline.Gaps), "gap")
	}
	printf(w, "%s", line)
	printSome(w, baseline.Gaps, gapsShown, gapLine, " in the manifest")
}
