package cli

import (
	"fmt"

	"github.com/hlx/hlx/internal/ci/tools/citools"
	"github.com/hlx/hlx/internal/text"
)

func compareAliases() []alias {
	return []alias{{
		path: "compare", usage: "say what changed since the last green run, or another", tool: "ci_compare", args: "[run] [other]",
		details: "Runs are named as for hlx triage. Leave both out when the snapshot holds one failed run and its baseline.\n" +
			"Exits 2 if some evidence could not be read.",
		group: acrossRuns, run: printRun(printComparison, func(out citools.CompareOutput) citools.Ending { return out.Ending }),
	}}
}

func printComparison(s screen, out citools.CompareOutput) {
	printRunRow(s, out.Run)
	if out.Other == nil {
		s.line("There is no run to compare it with.")
		return
	}
	s.line("compared with %s", out.Other.Run)
	printRunRow(s, *out.Other)
	printChanged(s, "Commits", out.Commits, commitLine)
	plain := func(name string) string { return name }
	printChanged(s, "Changed files", out.Files, plain)
	printChanged(s, "Tests that broke", out.Broke, plain)
	printChanged(s, "Tests that broke or are new, in a job that had passed", out.BrokeOrNew, plain)
	printChanged(s, "Tests that fail, and are not known to have passed", out.Failing, plain)
	printChanged(s, "Tests that were fixed", out.Fixed, plain)
	printChanged(s, "Tests that were fixed or are gone, in a job that now passes", out.FixedOrGone, plain)
	printChanged(s, "Tests that vanished", out.Vanished, plain)
	printChanged(s, "Versions that moved", out.Versions, plain)
	printChanged(s, "Steps that slowed", out.Slowed, func(step citools.SlowRow) string {
		return fmt.Sprintf("%s %s → %s", step.Name, took(&step.From), took(&step.To))
	})
	for _, log := range out.Logs {
		s.line("")
		s.line("%s: %d", bold("New lines in "+log.Name), log.Count)
		for _, line := range log.Lines {
			s.line("%6d: %s", line.N, line.Text)
		}
	}
}

func commitLine(commit citools.CommitRow) string {
	line := text.Join(" ", fmt.Sprintf("%.7s", commit.Commit), text.Join(" - ", commit.Subject, commit.Author))
	if commit.Suspect != "" {
		line += " (suspect: touches " + commit.Suspect + ")"
	}
	return line
}

func printChanged[Row any](s screen, title string, some citools.Some[Row], write func(Row) string) {
	if some.Count == 0 {
		return
	}
	s.line("")
	s.line("%s: %d", bold(title), some.Count)
	for _, row := range some.First {
		s.line("  %s", write(row))
	}
	if more := some.Count - len(some.First); more > 0 && more < some.Count {
		s.line("  and %d more", more)
	}
}
