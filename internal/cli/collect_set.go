package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/hlx/hlx/collector"
	"github.com/hlx/hlx/internal/config/queryfile"
	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
)

func collectSetCommand(spec providers.Spec, how providers.Collection) *cli.Command {
	job := &collector.SetJob{Job: collector.Job{Policy: collector.DefaultPolicy()}, Set: collector.DefaultSetPolicy()}
	collect := func(c *cli.Context, gatherer *collector.Collector) (*manifest.Manifest, error) {
		query, err := readQuery(c, job, how.Query)
		if err != nil {
			return nil, err
		}
		gatherer.OnProgress = tightenGCAtExport(gatherer.OnProgress)
		return gatherer.CollectSet(c.Context, query, *job)
	}
	command := &cli.Command{Name: collector.Command(spec) + "s", Usage: how.Query.Usage}
	if how.Query.Options != nil {
		command.Flags = optionFlags(how.Query.Options(&job.Set.SetCaps))
	}
	command.Flags = append(command.Flags, collectFlags(&job.Job, how)...)
	command.Flags = slices.DeleteFunc(command.Flags, func(flag cli.Flag) bool { return flag.Names()[0] == "include-key" })
	command.Description = "The set is frozen before any member is fetched. Exit codes are those of collecting one build."
	command.Flags = slices.Concat([]cli.Flag{
		&cli.StringFlag{Name: "query", Usage: "read the query from `FILE`, or - for stdin", TakesFile: true},
		&cli.StringFlag{Name: "query-json", Usage: "the query itself, as `JSON`"},
	}, optionFlags(job.Set.Options()), command.Flags, []cli.Flag{
		jsonFlag("print a summary as JSON"), schemaFlag(setSummary{}, map[string]any{"json-manifest": manifest.Manifest{}}),
		&cli.BoolFlag{Name: "json-manifest", Usage: "print the whole manifest", DisableDefaultText: true},
	})
	if name := how.Query.Argument; name != "" {
		command.ArgsUsage = "<" + name + ">"
		command.Flags = slices.DeleteFunc(command.Flags, func(flag cli.Flag) bool { return strings.HasPrefix(flag.Names()[0], "query") })
	}
	command.Action = func(c *cli.Context) error {
		return runCollection(c, collect, func(m *manifest.Manifest) error { return showSet(c, m) })
	}
	return command
}

// tightenGCAtExport lets the heap outgrow what is live by less once a large set is exported. That is its peak, and most
// of what is live by then stays so to the end.
func tightenGCAtExport(report func(collector.Progress)) func(collector.Progress) {
	const manyResources, percent = 10_000, 40
	return func(now collector.Progress) {
		if now.Stage == "exporting" && now.Known > manyResources && os.Getenv("GOGC") == "" {
			debug.SetGCPercent(percent)
		}
		report(now)
	}
}

func showSet(c *cli.Context, m *manifest.Manifest) error {
	switch {
	case c.Bool("json-manifest"):
		return m.Encode(c.App.Writer)
	case c.Bool("json"):
		return printCompact(c.App.Writer, summarizeSet(m))
	}
	printSet(c.App.Writer, m)
	return nil
}

// readQuery also gives the job its command line, with the query in it if that came from stdin, which a recovery
// command could not read again.
func readQuery(c *cli.Context, job *collector.SetJob, form *providers.QueryForm) (query providers.Query, err error) {
	switch file, inline := c.String("query"), c.String("query-json"); {
	case form.Argument != "":
		given, _ := json.Marshal(map[string]string{form.Argument: c.Args().First()}) // Text always encodes.
		query, err = queryfile.Parse(form, "the argument", bytes.NewReader(given))
	case file != "" && inline == "":
		query, err = queryfile.Read(form, file)
	case file == "" && inline != "":
		query, err = queryfile.Parse(form, "--query-json", strings.NewReader(inline))
	default:
		err = fmt.Errorf("give one of --query FILE and --query-json, such as --query-json '%s'", form.Example)
	}
	job.Argv = os.Args[1:]
	if err == nil && c.String("query") == "-" {
		job.Argv = append(manifest.Command{Argv: job.Argv}.Without("query"), "--query-json", string(query.Encode()))
	}
	return query, err
}

type setSummary struct {
	ManifestPath    string                `json:"manifestPath"`
	SnapshotPath    string                `json:"snapshotPath,omitempty"`
	SnapshotID      string                `json:"snapshotId,omitempty"`
	Complete        bool                  `json:"complete"`
	Builds          int                   `json:"builds"`
	Total           *int                  `json:"total,omitempty"`
	ExitCode        int                   `json:"exitCode"`
	IncompleteCodes []string              `json:"incompleteCodes"`
	Recovery        []*providers.Recovery `json:"recovery"`
}

func summarizeSet(m *manifest.Manifest) setSummary {
	summary := setSummary{
		ManifestPath: m.Command.Options.Manifest, SnapshotPath: m.Snapshot.Path, SnapshotID: m.Snapshot.ID, Complete: m.Complete,
		Builds: len(m.Builds), Total: m.Source.Discovery.Total, ExitCode: m.ExitCode,
		IncompleteCodes: []string{}, Recovery: []*providers.Recovery{},
	}
	for _, gap := range m.IncompleteDetails {
		if !slices.Contains(summary.IncompleteCodes, gap.Code) {
			summary.IncompleteCodes = append(summary.IncompleteCodes, gap.Code)
		}
	}
	if m.Recovery != nil {
		summary.Recovery = append(summary.Recovery, m.Recovery)
	}
	return summary
}

func printSet(w io.Writer, m *manifest.Manifest) {
	title := "Runs"
	if place := placeOf(m.Source); place != "" {
		title = "Builds of " + place
	}
	if total := m.Source.Discovery.Total; total != nil {
		printf(w, "%s: %d collected of %d that match", title, len(m.Builds), *total)
	} else {
		printf(w, "%s: %d collected; how many match is not known", title, len(m.Builds))
	}
	printCollection(w, m)
}
