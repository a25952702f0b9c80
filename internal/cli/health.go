package cli

import (
	"cmp"
	"fmt"

	"github.com/hlx/hlx/internal/ci/tools/citools"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/providers"
)

// acrossRuns is a group of the help.
const acrossRuns = "across runs"

func healthAliases() []alias {
	const details = "The project is a URL or owner/name, and may be left out in a snapshot.\nExits 2 if some evidence could not be read."
	docs := func(branch string) map[string]string {
		return map[string]string{
			"pipeline": "The pipeline or workflow, by name, if there are several", "branch": branch,
			"runs": "How many of the newest runs to read. Default 30, or 500 in a snapshot", "offset": "Rows to skip",
		}
	}
	return []alias{
		{
			path: "health", usage: "say whether a branch is red, since when, and what slowed", tool: "ci_health", args: "[project]",
			docs: docs("Default main or master, else the only one"), details: details, group: acrossRuns,
			run: printRun(printHealth, func(out citools.HealthOutput) citools.Ending { return out.Ending }),
		},
		{
			path: "flaky", usage: "rank flaky tests and jobs by the time that they cost", tool: "ci_flaky", args: "[project]",
			docs: docs("Only this branch"), details: details, group: acrossRuns,
			run: printRun(printFlaky, func(out citools.FlakyOutput) citools.Ending { return out.Ending }),
		},
	}
}

func numbered(run *citools.RunRef) string {
	if run.Commit == "" {
		return "#" + run.Number
	}
	return fmt.Sprintf("#%s (%.7s)", run.Number, run.Commit)
}

func printBasis(s screen, basis citools.Basis) {
	if basis.Since == "" {
		s.line("From %s.", text.Count(basis.Runs, "run"))
		return
	}
	s.line("From %s, %s to %s.", text.Count(basis.Runs, "run"), basis.Since, basis.Until)
}

func printHealth(s screen, out citools.HealthOutput) {
	title := bold(text.Join(" on ", out.Basis.Pipeline, out.Basis.Branch))
	switch {
	case out.State == citools.StateRed && out.LastGreen != nil:
		s.line("%s is red since %s. The last green run is %s.", title, numbered(out.RedSince), numbered(out.LastGreen))
	case out.State == citools.StateRed:
		s.line("%s is red since %s or earlier. No run that was read is green.", title, numbered(out.RedSince))
	case out.State == citools.StateGreen:
		s.line("%s is green at %s.", title, numbered(out.Latest))
	default:
		s.line("%s: not known to be red or green.", title)
	}
	printBasis(s, out.Basis)
	for _, row := range out.Failures {
		printStreak(s, row)
	}
	for _, outage := range out.Outages {
		end := "and no later run has passed there"
		if outage.Recovered != nil {
			end = fmt.Sprintf("until #%s at %s", outage.Recovered.Number, outage.End)
		}
		s.line("")
		s.line("%s %s from #%s at %s, %s", bold("Outage:"), text.Count(outage.Runs, "run"), outage.First.Number, outage.Start, end)
		s.quote(outage.Message)
	}
	for _, slow := range out.Slowdowns {
		s.line("")
		s.line("%s %s, from %s to %s", bold("Slower:"), text.Join(" › ", slow.Job, slow.Step), took(&slow.SecondsBefore), took(&slow.SecondsAfter))
		s.line("    In %d runs since %s, against %d up to %s", slow.RunsAfter, numbered(slow.First), slow.RunsBefore, numbered(slow.LastFast))
	}
}

func printStreak(s screen, row citools.StreakRow) {
	labels := map[string]string{citools.StateFailing: "Failing:", citools.StateFixed: "Fixed:", citools.StateUnknown: "Not known to be fixed:"}
	s.line("")
	s.line("%s [%s] %s", bold(labels[row.State]), row.Category, cmp.Or(row.Test, row.Job))
	s.quote(row.Message)
	s.line("    In %s from %s: %s", text.Count(row.Runs, "run"), numbered(row.First), row.First.Run)
	if row.Generic && row.Runs > 1 {
		s.line("    Each failed there in these words, which are too vague to tell whether the cause is the same")
	}
	switch {
	case row.LastPass == nil:
		s.line("    No earlier run that was read is known to have passed it")
	case row.SilentRuns > 0:
		s.line("    Last passed in %s. It may have begun in %s between", numbered(row.LastPass), text.Count(row.SilentRuns, "run"))
	default:
		s.line("    Last passed in %s", numbered(row.LastPass))
	}
	if row.Commits != nil {
		printBetween(s, row)
	}
	if row.SilentBeforeFix > 0 {
		s.line("    Passed again in %s. It may have been fixed in %s before that", numbered(row.FixedBy), text.Count(row.SilentBeforeFix, "run"))
	} else if row.FixedBy != nil {
		s.line("    Passed again in %s", numbered(row.FixedBy))
	}
	if row.Last != nil {
		s.line("    Last seen in %s, and no later run is known to have passed it", numbered(row.Last))
	}
}

func printBetween(s screen, row citools.StreakRow) {
	between := row.Commits
	count := text.Count(between.Count, "commit")
	switch {
	case between.AsAbove:
		s.line("    The commits between are as above for #%s to #%s", row.LastPass.Number, row.First.Number)
		return
	case between.Source == citools.FromRuns && between.Whole:
		s.line("    Both are of the same commit")
	case between.Source == citools.FromRuns:
		s.line("    The runs up to #%s name %s, and there may be others", row.First.Number, count)
	case between.Whole:
		s.line("    %s between", count)
	default:
		s.line("    At least %s between", count)
	}
	for _, commit := range between.First {
		s.line("      %s", commitLine(commit))
	}
	if more := between.Count - len(between.First); more > 0 {
		s.line("      and %d more", more)
	}
	if between.Behind > 0 {
		s.line("    It lacks %s that #%s had", text.Count(between.Behind, "commit"), row.LastPass.Number)
	}
	s.line("    What changed: %s", providers.NewRecovery("", []string{"compare", row.First.Run, row.LastPass.Run}).Command)
}

func printFlaky(s screen, out citools.FlakyOutput) {
	title := bold(text.Join(" on ", out.Basis.Pipeline, out.Basis.Branch))
	if out.Total == 0 {
		s.line("%s: nothing is known to have failed and then passed on the same code.", title)
	} else {
		s.line("%s: %d flaky, the costliest first.", title, out.Total)
	}
	printBasis(s, out.Basis)
	for _, row := range out.Flaky {
		s.line("")
		s.line("%s", bold(cmp.Or(row.Test, "Job "+row.Job)))
		s.quote(row.Message)
		s.line("    %s", flakyCounts(row))
		for _, proof := range row.Proofs {
			passed := "on retry"
			if proof.Passed != nil {
				passed = "in #" + proof.Passed.Number
			}
			s.line("    Failed in %s and passed %s: %s", numbered(proof.Failed), passed, proof.Failed.Run)
		}
		if row.LastOther != nil {
			s.line("    Its failures in %s are not known to be flaky, last in %s", text.Count(row.OtherFailures, "run"), numbered(row.LastOther))
		}
	}
}

func flakyCounts(row citools.FlakyRow) string {
	counts := "Flaked in " + text.Count(row.Failures, "run")
	if row.Runs > 0 {
		counts = fmt.Sprintf("Flaked in %d of %s (%.3g%%)", row.Failures, text.Count(row.Runs, "run"), 100*row.Rate)
	}
	if row.RetriesPassed > 0 {
		counts += fmt.Sprintf(", passed on retry in %d", row.RetriesPassed)
	}
	if row.Seconds > 0 {
		counts += ", and cost " + took(&row.Seconds)
	}
	return counts
}
