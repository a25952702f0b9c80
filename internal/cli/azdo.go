package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/internal/tools/listing"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/azdo/tools/azdotools"
)

const azdoWord = "azdo"

const buildArg = "<buildIdOrUrl>"

func azdoCommand() *cli.Command {
	return &cli.Command{
		Name: azdoWord, Usage: "read Azure DevOps builds, logs, tests and artifacts",
		Subcommands: slices.Concat([]*cli.Command{azdoBuildsCommand()}, aliasesUnder("azdo"), []*cli.Command{
			{Name: "evidence", Usage: "plan what to fetch for a failed build", Subcommands: aliasesUnder("azdo evidence")},
		}),
	}
}

func azdoAliases() []alias {
	return []alias{
		{
			path: "azdo build", usage: "show a build", tool: "azdo_build", args: buildArg,
			run: printer[azdotools.BuildOutput]{text: printBuild}.run,
		},
		{
			path: "azdo log", usage: "print the end of a log, or all of it", tool: "azdo_log", args: buildArg + " <logId>",
			flags: []cli.Flag{plainSwitch("full", "print the whole log, whatever --tail-lines says")}, run: bound(printLog),
		},
		{
			path: "azdo search-log", usage: "search one log, or all steps with the failed ones first", tool: "azdo_search_log", args: buildArg,
			details:   "Stopping at --max-matches or --max-logs exits 0. A log that could not be read exits 2.",
			renamed:   map[string]string{"maxLogsToSearch": "max-logs", "minLogLines": "min-lines"},
			shapeWith: map[string]any{"log-id": oneLogJSON{}}, run: bound(searchLogs),
		},
		{
			path: "azdo auth-status", usage: "show the Azure DevOps credential in use, without a request", tool: "azdo_auth_status",
			details: "Exits 1 if there is none.", shape: azdoAuthJSON{},
			run: printer[azdotools.AuthStatusOutput]{printAzdoAuth, newAzdoAuthJSON, azdoAuthVerdict}.run,
		},
	}
}

func printBuild(s screen, build azdotools.BuildOutput) {
	s.field("Build", bold(fmt.Sprintf("%d (%s)", build.ID, build.BuildNumber)))
	s.field("Pipeline", fmt.Sprintf("%s (%d)", build.DefinitionName, build.DefinitionID))
	s.field("Status", build.Status)
	s.field("Result", outcome(build.Result))
	s.field("Branch", build.SourceBranch)
	s.field("Commit", build.SourceVersion)
	s.field("For", build.RequestedFor)
	s.field("Queued", build.QueueTime)
	s.field("Started", build.StartTime)
	s.field("Finished", build.FinishTime)
	s.field("Duration", build.Duration)
	s.field("URL", build.WebURL)
	for _, message := range build.ValidationMessages {
		s.field("Validation", message)
	}
}

func printLog(v invocation, in azdotools.LogInput) (err error) {
	if v.Bool("full") {
		in.TailLines = nil
	}
	var gaps tools.Gaps
	write := func(w io.Writer) (err error) {
		gaps, err = azdotools.WriteLog(v.ctx(), v.env, in, w)
		return err
	}
	if v.Bool("json") {
		err = listing.WriteJSONString(v.App.Writer, write)
	} else {
		err = write(v.App.Writer)
	}
	if err != nil {
		return err
	}
	return newScreen(v.App.ErrWriter).gaps(gaps)
}

// oneLogJSON is the JSON of a search with --log-id.
type oneLogJSON struct {
	WorkItem   string            `json:"WorkItem"`
	Matches    []azdotools.Match `json:"Matches"`
	TotalLines int64             `json:"TotalLines"`
	Truncated  bool              `json:"Truncated"`
	tools.Gaps
}

func searchLogs(v invocation, in azdotools.SearchLogInput) error {
	shown := printer[azdotools.SearchLogOutput]{
		text: func(s screen, out azdotools.SearchLogOutput) { printLogMatches(s, out, in.ContextLines) },
		verdict: func(notes screen, out azdotools.SearchLogOutput) error {
			if out.StoppedEarly && out.Note == "" {
				notes.note("The search stopped at --max-matches; more lines may match.")
			}
			notes.note(out.Note)
			return notes.gaps(out.Gaps)
		},
	}
	if in.LogID != nil {
		shown.json = func(out azdotools.SearchLogOutput) any {
			step := out.Steps[0]
			return oneLogJSON{
				WorkItem: fmt.Sprint("log:", step.LogID), Matches: step.Matches, TotalLines: step.LineCount, Truncated: out.StoppedEarly,
				Gaps: out.Gaps,
			}
		}
	}
	return shown.run(v)
}

func printLogMatches(s screen, out azdotools.SearchLogOutput, around int) {
	s.line("Matches of %s in %d of %d logs: %d", quoted(out.Pattern), out.LogsSearched, out.TotalLogsInBuild, out.TotalMatchCount)
	for _, step := range out.Steps {
		about := joined(step.StepResult, step.ParentName, tools.Null(fmt.Sprintf("%d lines", step.LineCount)))
		if step.EarlierTimelineID != "" {
			about += ", an earlier attempt"
		}
		s.line("Log %d: %s (%s)", step.LogID, bold(step.StepName), about)
		for _, match := range step.Matches {
			s.match(match.LineNumber, match.Line, match.Context, around)
		}
	}
}

type azdoAuthJSON struct {
	IsAuthenticated bool           `json:"IsAuthenticated"`
	Path            string         `json:"Path"`
	Source          string         `json:"Source"`
	LooksExpired    *bool          `json:"LooksExpired"`
	ExpiresOnUTC    providers.Time `json:"ExpiresOnUtc"`
	Warnings        []string       `json:"Warnings"`
}

func newAzdoAuthJSON(out azdotools.AuthStatusOutput) any { return azdoAuthJSON(out) }

func printAzdoAuth(s screen, out azdotools.AuthStatusOutput) {
	s.field("Credential", bold(cmp.Or(out.Source, out.Path)))
	s.field("Path", out.Path)
	s.field("Expires", out.ExpiresOnUTC)
	for _, warning := range out.Warnings {
		s.field("Warning", warning)
	}
}

func azdoAuthVerdict(notes screen, out azdotools.AuthStatusOutput) error {
	if out.IsAuthenticated {
		return nil
	}
	notes.note("Anonymous callers see only public projects. Run az login, or set AZDO_TOKEN to a PAT that can read Build and Test.")
	return exitFailed
}
