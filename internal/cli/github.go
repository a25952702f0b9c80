package cli

import (
	"io"

	"github.com/urfave/cli/v2"

	"github.com/hlx/hlx/internal/cli/toolflags"
	"github.com/hlx/hlx/internal/text/logtext"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/internal/tools/listing"
	"github.com/hlx/hlx/providers/github"
	"github.com/hlx/hlx/providers/github/githubtools"
)

const githubWord = "github"

func githubCommand() *cli.Command {
	return &cli.Command{Name: githubWord, Usage: "read GitHub Actions runs, jobs and logs", Subcommands: aliasesUnder("github")}
}

func githubAliases() []alias {
	const (
		ofRun, ofJob = "<repo> [run_id]", "<repo> [job_id]"
		byURL        = "The URL of a run or job can stand for both arguments. Exits 2 if some evidence could not be read."
		byJobURL     = "The URL of a job can stand for both arguments."
	)
	return []alias{
		{path: "github runs", otherName: "recent-runs", usage: "list the newest runs", tool: "recent_runs", args: "<repo>", run: printGitHub},
		{path: "github run", usage: "show a run with its jobs and artifacts", tool: "fetch_pipeline_run", args: ofRun, details: byURL, run: printGitHub},
		{path: "github failing-jobs", usage: "show what failed in a run, or in the newest failed one", tool: "failing_jobs", args: ofRun, details: byURL, run: printGitHub},
		{path: "github log-tail", usage: "print the end of a job's log", tool: "job_log_tail", args: ofJob, details: byJobURL, run: printGitHub},
		{
			path: "github log", usage: "print a job's log from any line on", tool: "get_job_log", args: ofJob, details: byJobURL,
			flags: []cli.Flag{plainSwitch("full", "print the whole log and nothing else")}, run: printGitHubLog,
		},
		{path: "github search-logs", usage: "search a run's logs, failed jobs first", tool: "search_run_logs", args: ofRun, details: byURL, run: printGitHub},
		{
			path: "github mixed-outcomes", usage: "list the workflows that both passed and failed lately", tool: "mixed_outcome_workflows",
			args: "<repo>", run: printGitHub,
		},
	}
}

// expandRunURL turns a URL in the place of the repository into the ids that the tool takes.
func expandRunURL(v invocation) error {
	if !github.IsRunURL(v.Args().First()) {
		return nil
	}
	link, err := github.SiteIn(v.env.Providers).ResolveLink(v.ctx(), v.env.Evidence(), v.Args().First())
	if err != nil {
		return err
	}
	v.args.Set("repo", link.Run.Repo)
	ids := map[string]int64{"run_id": link.Run.ID, "attempt": link.Attempt, "job_id": link.JobID}
	for _, param := range v.tool.Params() {
		if id := ids[param.Name]; id != 0 && v.args[param.Name] == nil {
			v.args.Set(param.Name, id)
		}
	}
	return nil
}

func printGitHub(v invocation) error {
	if err := expandRunURL(v); err != nil {
		return err
	}
	return printer[tools.Text]{
		text: func(s screen, text tools.Text) { _, _ = io.WriteString(s.w, logtext.Defuse(string(text))) }, // Flushing reports a failure.
		verdict: func(_ screen, text tools.Text) error {
			if githubtools.IsIncomplete(text) {
				return exitPartial
			}
			return nil
		},
	}.run(v)
}

func printGitHubLog(v invocation) error {
	if !v.Bool("full") {
		return printGitHub(v)
	}
	if err := expandRunURL(v); err != nil {
		return err
	}
	in, err := toolflags.Bind[githubtools.LogInput](v.tool, v.args)
	if err != nil {
		return err
	}
	write := func(w io.Writer) error { return githubtools.WriteLog(v.ctx(), v.env, in.JobParams, w) }
	if v.Bool("json") {
		return listing.WriteJSONString(v.App.Writer, write)
	}
	return write(v.App.Writer)
}
