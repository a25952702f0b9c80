package cli

import (
	"cmp"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/hlx/hlx/internal/ci/tools/citools"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
)

func runCommand() *cli.Command {
	return &cli.Command{
		Name: "run", Usage: "list runs, and read one's jobs, logs and tests, on any provider", Subcommands: aliasesUnder("run"),
	}
}

func runAliases() []alias {
	const (
		partial = "Exits 2 if some evidence could not be read."
		ofRun   = "The run is named as for hlx triage, and may be left out when the snapshot holds one.\n" + partial
	)
	docs := map[string]string{
		"pipeline": "Only this pipeline or workflow, by name", "branch": "Only this branch", "result": "Only this result",
		"limit": "Most rows", "offset": "Rows to skip", "pattern": "List the lines that have this text, in any case",
	}
	return []alias{
		{
			path: "run list", usage: "list the newest runs", tool: "ci_runs", args: "[project]", docs: docs,
			details: "The project is a URL or owner/name, and may be left out in a snapshot.\n" + partial,
			run:     printRun(printRuns, func(out citools.RunsOutput) citools.Ending { return out.Ending }),
		},
		{
			path: "run jobs", usage: "list a run's jobs, failed first", tool: "ci_jobs", args: "[run]", docs: docs, details: ofRun,
			run: printRun(printJobs, func(out citools.JobsOutput) citools.Ending { return out.Ending }),
		},
		{
			path: "run log", usage: "print the tail, a range or the matches of a job's log", tool: "ci_log", args: "[run]",
			docs: docs, details: ofRun,
			run: printRun(printLogLines, func(out citools.LogOutput) citools.Ending { return out.Ending }),
		},
		{
			path: "run tests", usage: "count a run's tests, and list the failed", tool: "ci_tests", args: "[run]", docs: docs, details: ofRun,
			run: printRun(printTests, func(out citools.TestsOutput) citools.Ending { return out.Ending }),
		},
	}
}

// printRun leaves JSON unindented, which keeps it within the size that the tool promises.
func printRun[Out any](text func(screen, Out), ending func(Out) citools.Ending) func(invocation) error {
	return func(v invocation) error {
		out, err := answer[Out](v)
		switch {
		case err != nil:
		case v.Bool("json"):
			err = printCompact(v.App.Writer, out)
		default:
			err = printText(v.App.Writer, func(s screen) { text(s, out) })
		}
		if err != nil {
			return err
		}
		return printEnding(newScreen(v.App.ErrWriter), ending(out))
	}
}

func printEnding(notes screen, end citools.Ending) error {
	notes.note(end.Note)
	for _, paging := range []string{"offset", "line"} {
		if end.Next != nil && end.Next.Arguments[paging] != nil {
			notes.line("More follow: add --%s %s", paging, string(end.Next.Arguments[paging]))
		}
	}
	for _, gap := range end.Gaps {
		notes.line("Gap (%s, %d): %s", gap.Kind, gap.Count, gap.Message)
	}
	if end.MoreGaps > 0 {
		notes.line("  and %d more", end.MoreGaps)
	}
	if !end.Complete {
		return exitPartial
	}
	return nil
}

// table lines up the cells of the lines that draw writes, which tabs part.
func (s screen) table(draw func(screen)) {
	table := tabwriter.NewWriter(s.w, 0, 0, 2, ' ', 0)
	draw(screen{w: table})
	_ = table.Flush() // The screen's own flush reports a failure.
}

func took(seconds *int64) string {
	if seconds == nil {
		return "-"
	}
	return tools.ShortDuration(time.Duration(*seconds) * time.Second)
}

func printRuns(s screen, out citools.RunsOutput) {
	if len(out.Runs) == 0 {
		s.line("No run matches.")
	}
	s.table(func(s screen) {
		for i, run := range out.Runs {
			if i == 0 {
				s.line("RESULT\tPIPELINE\tBRANCH\tCOMMIT\tQUEUED\tTOOK\tRUN")
			}
			s.line("%s\t%s\t%s\t%.7s\t%s\t%s\t%s", run.Result, run.Pipeline, run.Branch, run.Commit, run.Queued, took(run.Seconds), run.Run)
		}
	})
	if out.Window != nil {
		s.line("The snapshot holds the runs from %s to %s.", cmp.Or(out.Window.Since, "the first"), out.Window.Until)
	}
}

func printRunRow(s screen, run citools.RunRow) {
	if run.Number == run.Pipeline {
		run.Number = ""
	}
	about := strings.Fields(fmt.Sprintf("%s %s %s %.7s", run.Pipeline, run.Number, run.Branch, run.Commit))
	s.line("%s: %s", bold(cmp.Or(strings.Join(about, " "), run.Run)), outcome(run.Result))
}

func printJobs(s screen, out citools.JobsOutput) {
	printRunRow(s, out.Run)
	s.table(func(s screen) {
		s.line("RESULT\tTOOK\tNAME\tJOB")
		for _, job := range out.Jobs {
			s.line("%s\t%s\t%s\t%s", job.Result, took(job.Seconds), jobTitle(job), job.Job)
		}
	})
}

func jobTitle(job citools.JobRow) string {
	if job.Kind == providers.KindStep {
		return "  " + job.Name
	}
	title := strings.TrimPrefix(job.In+" › "+job.Name, " › ")
	if job.Attempt > 0 {
		title += fmt.Sprintf(" (attempt %d)", job.Attempt)
	}
	if job.Retried {
		title += " (retried)"
	}
	if job.Cause != "" {
		title += " (" + string(job.Cause) + ")"
	}
	return title
}

func printLogLines(s screen, out citools.LogOutput) {
	if out.Part != nil {
		s.line("%s: lines %d to %d of its job's %d", bold(out.Name), out.Part.First, out.Part.Last, out.TotalLines)
	} else {
		s.line("%s: %d lines", bold(out.Name), out.TotalLines)
	}
	for _, line := range out.Lines {
		s.line("%6d: %s", line.N, line.Text)
	}
	if len(out.Lines) == 0 && out.TotalLines > 0 {
		s.line("No line matches.")
	}
}

func printTests(s screen, out citools.TestsOutput) {
	printRunRow(s, out.Run)
	retried := ""
	if out.PassedOnRetry > 0 {
		retried = fmt.Sprintf(" (%d on retry)", out.PassedOnRetry)
	}
	s.line("Tests: %d failed, %d passed%s, %d other", out.Failed, out.Passed, retried, out.Other)
	for _, test := range out.Tests {
		where := test.Suite
		if test.Seconds > 0 {
			where += fmt.Sprintf(", %gs", test.Seconds)
		}
		if test.PassedOnRetry {
			where += ", on retry"
		}
		s.line("%s %s (%s)", outcome(test.Result), test.Name, where)
		s.quote(test.Message)
		s.quote(test.Stack)
	}
}
