// Package citools holds the tools that list runs, read one's jobs, logs and tests, and judge a pipeline by its runs.
// They know no provider by name.
package citools

import "github.com/hlx/hlx/internal/tools"

// Toolset is the toolset of every tool here.
const Toolset = "ci"

const (
	runsTool    = "ci_runs"
	jobsTool    = "ci_jobs"
	logTool     = "ci_log"
	testsTool   = "ci_tests"
	healthTool  = "ci_health"
	flakyTool   = "ci_flaky"
	compareTool = "ci_compare"
)

// All returns the tools of this package.
func All() []tools.Tool {
	spec := func(name, description string) tools.Spec {
		return tools.Spec{Name: name, Effects: tools.ReadsProvider, Description: description}
	}
	return []tools.Tool{
		tools.Define(spec(runsTool, "List the newest runs, with result, commit and duration."), Runs),
		tools.Define(spec(jobsTool, "List a run's jobs, failed first, with their failed steps."), Jobs),
		tools.Define(spec(logTool, "Read a job's or step's log: its tail, a range, or the matches of a pattern."), Log),
		tools.Define(spec(testsTool, "Count a run's test results, and list the failed tests."), Tests),
		tools.Define(spec(healthTool, "Is a branch red, and since when? Each failure's first run and fix, outages, and what slowed."), Health),
		tools.Define(spec(flakyTool, "Rank the tests and jobs that failed and then passed on the same code, by time lost."), Flaky),
		tools.Define(spec(compareTool, "What changed since the last green run: suspect commits, tests, versions, new log lines."), Compare),
	}
}
