package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/hlx/hlx/internal/app/offline/anyformat"
	"github.com/hlx/hlx/internal/config/settings"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/tools/scenario"
	"github.com/hlx/hlx/internal/tools/transcript"
)

func evalCommand() *cli.Command {
	return &cli.Command{
		Name: "eval", Usage: "run and record scenarios, and sum up transcripts, all offline",
		Subcommands: []*cli.Command{{
			Name: "run", Usage: "check that snapshots still answer as scenarios expect", ArgsUsage: "<scenario file or folder>...",
			Description: "Exits 0 if every scenario passes, and otherwise 1.",
			Flags: []cli.Flag{
				optionalPath("snapshot", "run on the snapshot at `PATH`, whose id must still be the pinned one", "the one that each file names"),
				pathFlag("junit", "write the results as JUnit XML to `FILE`"),
			},
			Action: evalRun,
		}, {
			Name: "record", Usage: "make a scenario, with golden results, from a transcript", ArgsUsage: "<transcript>",
			Flags: []cli.Flag{
				optionalPath("snapshot", "the snapshot at `PATH` answered the transcript", "$"+settings.SnapshotVariable),
				optionalPath("output", "write the scenario to `FILE`, which must not exist", "the transcript's name with .yaml"), knownIssuesFlag(),
			},
			Action: evalRecord,
		}, {
			Name: "report", Usage: "count a transcript's calls, bytes returned and misses", ArgsUsage: "<transcript>...",
			Flags: []cli.Flag{jsonFlag("print the whole report as JSON"), schemaFlag(transcript.Report{}, nil)}, Action: evalReport,
		}},
	}
}

// optionalPath is a pathFlag whose help says what stands in for it.
func optionalPath(name, usage, fallback string) cli.Flag {
	return pathFlag(name, usage+" (default: "+fallback+")")
}

func warner(c *cli.Context) func(string) {
	return func(warning string) { printf(c.App.ErrWriter, "Warning: %s", warning) }
}

func evalRun(c *cli.Context) error {
	options := scenario.Options{Open: anyformat.Open, Snapshot: c.String("snapshot"), CacheDir: settings.Read(os.Getenv).CacheDir}
	var results []scenario.Result
	failed := 0
	for _, arg := range c.Args().Slice() {
		for _, path := range scenarioFiles(arg) {
			result := scenario.Run(c.Context, path, options)
			if results = append(results, result); !result.Passed() {
				failed++
			}
			printScenario(c.App.Writer, result)
		}
	}
	printf(c.App.Writer, "Scenarios: %d passed, %d failed", len(results)-failed, failed)
	if path := c.String("junit"); path != "" {
		var report bytes.Buffer
		if err := cmp.Or(scenario.WriteJUnit(&report, results), os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, report.Bytes(), 0o666)); err != nil {
			return fmt.Errorf("--junit: %w", err)
		}
	}
	return exitWith(min(failed, 1))
}

// scenarioFiles expands a folder, or a pattern that a Windows shell left as it was. An argument that gives nothing is
// returned, so that it fails.
func scenarioFiles(arg string) (paths []string) {
	entries, err := os.ReadDir(arg)
	for _, entry := range entries {
		if extension := strings.ToLower(filepath.Ext(entry.Name())); extension == ".yaml" || extension == ".yml" {
			paths = append(paths, filepath.Join(arg, entry.Name()))
		}
	}
	if _, absent := os.Stat(arg); err != nil && absent != nil {
		paths, _ = filepath.Glob(arg)
	}
	if len(paths) == 0 {
		return []string{arg}
	}
	return paths
}

func printScenario(w io.Writer, result scenario.Result) {
	if result.Passed() {
		printf(w, "ok    %s (%d checks)", result.Path, len(result.Checks))
		return
	}
	printf(w, "FAIL  %s", result.Path)
	for _, check := range result.Checks {
		if check.Failed() && check.Line > 0 {
			printf(w, "  call %s (line %d)", text.OneLine(check.Name), check.Line)
		} else if check.Failed() {
			printf(w, "  %s", check.Name)
		}
		for _, problem := range check.Problems {
			printf(w, "    %s", strings.ReplaceAll(problem, "\n", "\n    "))
		}
	}
	if result.Err != nil {
		printf(w, "  %v", result.Err)
	}
}

func evalRecord(c *cli.Context) error {
	s, from := settings.Read(os.Getenv), c.Args().First()
	r := scenario.Recording{
		Options:    scenario.Options{Open: anyformat.Open, Snapshot: cmp.Or(c.String("snapshot"), s.Snapshot), CacheDir: s.CacheDir},
		Transcript: from, KnownIssues: cmp.Or(inherited(c, "known-issues"), s.KnownIssues), Warn: warner(c),
		Output: cmp.Or(c.String("output"), strings.TrimSuffix(from, filepath.Ext(from))+".yaml"),
	}
	if r.Snapshot == "" {
		return errors.New("give --snapshot the snapshot that answered the transcript")
	}
	calls, err := scenario.Record(c.Context, r)
	if err == nil {
		printf(c.App.Writer, "Calls recorded: %d\nScenario: %s\nGolden results: %s", calls, r.Output, r.GoldenDir())
	}
	return err
}

func evalReport(c *cli.Context) error {
	report, err := transcript.Summarize(c.Args().Slice()...)
	if err != nil {
		return err
	}
	for _, warning := range report.Warnings {
		warner(c)(warning)
	}
	return show(c, report, func() { printTranscriptReport(c.App.Writer, report) })
}

func printTranscriptReport(w io.Writer, report transcript.Report) {
	const row, shownMisses = "%-32v %6v %10v %7v %12v", 20
	printf(w, row, "Tool", "Calls", "Returned", "Errors", "With misses")
	for _, t := range append(report.Tools, transcript.ToolTally{Tool: "Total", Tally: report.Tally}) {
		printf(w, row, text.OneLine(t.Tool), t.Calls, text.ByteSize(t.Bytes), t.Errors, t.CallsWithMisses)
	}
	for _, id := range report.SnapshotIDs {
		printf(w, "Snapshot: %s", text.OneLine(id))
	}
	if report.LiveCalls > 0 {
		printf(w, "Live calls: %d", report.LiveCalls)
	}
	for _, kind := range slices.Sorted(maps.Keys(report.ErrorKinds)) {
		printf(w, "Errors of kind %s: %d", text.OneLine(kind), report.ErrorKinds[kind])
	}
	printf(w, "Keys missed: %d", len(report.Missed))
	printSome(w, report.Missed, shownMisses, func(miss transcript.Miss) string {
		return fmt.Sprintf("%s (calls: %d)", text.OneLine(string(miss.Key)), miss.Calls)
	}, " with --json")
}
