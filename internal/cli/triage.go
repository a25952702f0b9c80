package cli

import (
	"errors"

	"github.com/urfave/cli/v2"

	"github.com/hlx/hlx/internal/app/demo"
	"github.com/hlx/hlx/internal/ci/knownissues"
	"github.com/hlx/hlx/internal/ci/tools/triagetools"
	"github.com/hlx/hlx/internal/tools"
)

// knownIssuesFlag reads the rules at once, so that a server with a wrong path does not start.
func knownIssuesFlag() cli.Flag {
	return &cli.StringFlag{
		Name: "known-issues", Usage: "mark findings by the Build Analysis rules in a file or folder at `PATH`",
		DefaultText: "$HLX_KNOWN_ISSUES", TakesFile: true,
		Action: func(_ *cli.Context, path string) error {
			if path == "" {
				return errors.New("--known-issues is empty, as an unset variable would leave it; give a path")
			}
			_, err := knownissues.Path(path).Load()
			return err
		},
	}
}

func triageCommand() *cli.Command {
	return alias{
		usage: "say why a run failed", tool: "triage_pipeline_failure", args: "[run]", omitted: []string{"format"},
		details: "The run is a URL or an id, or owner/name for the latest failed run of a repository on GitHub.\n" +
			"It may also be the path of a folder, a zip or one file of logs and test reports.\n" +
			"A pull request's URL means its latest failed run. Leave the run out when the snapshot holds one.\n" +
			"Exits 0 whatever the run's result, and also when some evidence is missing, which the answer then says.",
		flags: []cli.Flag{
			&cli.StringFlag{Name: "format", Value: "text", Usage: "text, json, or markdown that is safe in a pull request comment, as `FORMAT`"},
			knownIssuesFlag(), jsonFlag("the same as --format json"),
		},
		shape: triagetools.Report{}, adjust: passFormat, run: printTriage,
	}.command("triage")
}

func passFormat(c *cli.Context, args tools.Args) error {
	format := c.String("format")
	if c.Bool("json") {
		if c.IsSet("format") && format != "json" {
			return errors.New("give --json or --format, not both")
		}
		format = "json"
	}
	args.Set("format", format)
	return nil
}

func printTriage(v invocation) error {
	result, err := v.tool.Call(v.ctx(), v.env, v.args)
	if err != nil {
		return err
	}
	if _, isText := result.(tools.Text); isText {
		return printAnswer(v.Context, result)
	}
	// Not indented, which would pass --max-bytes.
	return printCompact(v.App.Writer, result)
}

func demoCommand() *cli.Command {
	return &cli.Command{
		Name: "demo", Usage: "collect a failed build from a built-in simulator, and question its snapshot offline",
		Flags:  []cli.Flag{&cli.StringFlag{Name: "export", Usage: "keep the snapshot at `PATH`", DefaultText: "a new temp folder", TakesFile: true}},
		Action: func(c *cli.Context) error { return demo.Run(c.Context, c.App.Writer, c.String("export")) },
	}
}
