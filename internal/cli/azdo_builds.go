package cli

import (
	"cmp"
	"errors"
	"io"
	"path/filepath"
	"text/tabwriter"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/azdo/tools/buildtools"
	"github.com/hlx/hlx/providers/azdo/tools/filetools"
)

func azdoBuildsCommand() *cli.Command {
	return alias{
		usage: "list the builds that meet every filter", tool: "azdo_builds", omitted: []string{"maxResponseBytes"}, docs: buildsFlagDocs,
		flags: []cli.Flag{
			jsonFlag("print the page and its envelope as JSON"),
			plainSwitch("raw-json", "print the rows alone as JSON, and the next command on stderr"),
			&cli.StringFlag{Name: "output", Usage: "write the JSON to `FILE`, and print a receipt", TakesFile: true},
			plainSwitch("allow-truncated", "exit 0 for a page that is not the whole list"),
			plainSwitch("allow-large", "accepted, and has no effect"),
		},
		shape: buildsJSON{}, shapeWith: map[string]any{"raw-json": []buildtools.Row{}}, run: bound(listBuilds),
	}.command("builds")
}

// buildsFlagDocs say more than the tool can afford to, since its schema is sent with every request of an agent.
var buildsFlagDocs = map[string]string{
	"org":            "Organisation, or a build URL that also gives the project (default: dnceng-public, or the snapshot's)",
	"project":        "Project (default: public, or the snapshot's)",
	"top":            "Builds per page",
	"branch":         "Branch name or full ref",
	"prNumber":       "Pull request, in place of a branch",
	"status":         "State of the build",
	"result":         "Outcome of the build",
	"reason":         "Why it ran, such as pullRequest, individualCI, batchedCI, schedule or manual",
	"minTime":        "Earliest time, of the kind that orders the list; UTC unless it has a zone",
	"maxTime":        "Latest time; a date alone includes that day",
	"last":           "Window that counts back from the latest time, such as 24h or 7d",
	"definitionName": "Pipeline name: exact, or a glob with * and ?",
	"buildNumber":    "Build number: exact, or a glob with * and ?",
	"tags":           "Comma list of tags, all required",
	"repositoryId":   "Repository, such as dotnet/runtime",
	"repositoryType": "Kind of repository, such as GitHub or TfsGit",
	"projection":     "Fields of each row in JSON",
	"offset":         "Builds to skip",
	"viewId":         "From the previous page: keeps newer builds out of the list",
	"after":          "From the previous page: the build to continue after",
	"delivery":       "file and chunked keep the page as an evidence file",
}

// buildsJSON is a listing whose rows have the default projection.
type buildsJSON struct {
	Results []buildtools.Row `json:"results"`
	buildtools.Listing
}

func listBuilds(v invocation, in buildtools.Input) error {
	c, env := v.Context, v.env
	switch {
	case c.IsSet("top") && in.Limit != nil && *in.Limit != in.Top:
		return errors.New("--top and --limit are the same thing; give one")
	case c.IsSet("output") && in.ToFile():
		return errors.New("--output and --delivery " + in.Delivery + " both choose where the page goes; give one")
	}
	ctx, stop := withHeartbeat(c.Context, c.App.ErrWriter)
	page, err := buildtools.Find(ctx, env, in)
	stop()
	if err != nil {
		return err
	}
	switch {
	case in.ToFile():
		delivered, err := page.Deliver(c.Context, env)
		if err != nil {
			return err
		}
		return printJSON(c.App.Writer, delivered)
	case c.IsSet("output"):
		return saveBuilds(c, env, page, v.settings.Snapshot)
	case c.Bool("raw-json"):
		err = printJSON(c.App.Writer, page.Listing().Results)
		printBuildsAdvice(c.App.ErrWriter, page, "--raw-json")
	case c.Bool("json"):
		err = printJSON(c.App.Writer, page.Listing("--json"))
	default:
		err = printBuilds(c.App.Writer, page)
		printBuildsAdvice(c.App.ErrWriter, page)
	}
	if err == nil && (page.HasGaps() || page.Truncated && !c.Bool("allow-truncated")) {
		return exitPartial
	}
	return err
}

// savedBuilds is the receipt of --output.
type savedBuilds struct {
	Output         string               `json:"output"`
	Returned       int                  `json:"returned"`
	SourceComplete bool                 `json:"sourceComplete"`
	Complete       bool                 `json:"complete"`
	Next           *buildtools.NextPage `json:"next"`
	Note           string               `json:"note,omitempty"`
}

func saveBuilds(c *cli.Context, env *tools.Env, page buildtools.Page, snapshot string) error {
	// The next command prints its page, since repeating --output would overwrite this one.
	listing := page.Listing("--json")
	var content any = listing
	if c.Bool("raw-json") {
		content = listing.Results
	}
	path, err := filepath.Abs(c.String("output"))
	if err != nil {
		return err
	}
	to := filetools.Destination{Output: path, Overwrite: true, Snapshot: snapshot}
	if err := to.Check(); err != nil {
		return err
	}
	if _, err := saveJSON(c.Context, env, to, content, page.Complete); err != nil {
		return err
	}
	return printJSON(c.App.Writer, savedBuilds{path, page.Returned, page.SourceComplete, page.Complete, listing.Next, page.Note})
}

func printBuilds(w io.Writer, page buildtools.Page) error {
	if len(page.Rows) == 0 {
		printf(w, "No builds found.")
		return nil
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	newScreen(table).line("ID\tOUTCOME\tPIPELINE\tNUMBER\tBRANCH\tQUEUED (UTC)")
	for _, row := range page.Rows {
		outcome := row.Status
		if outcome == "completed" {
			outcome = cmp.Or(row.Result, outcome)
		}
		newScreen(table).line("%d\t%s\t%s\t%s\t%s\t%s", row.ID, text.OneLine(string(outcome)), text.OneLine(string(row.Definition.Name)),
			text.OneLine(string(row.BuildNumber)), text.OneLine(string(row.SourceBranch)), row.QueueTime.Format(time.DateTime))
	}
	return table.Flush()
}

func printBuildsAdvice(w io.Writer, page buildtools.Page, flags ...string) {
	newScreen(w).note(page.Note)
	if next := page.NextPage(flags...); next != nil {
		newScreen(w).line("Next page: %s", providers.NewRecovery("", next.Argv).Command)
	}
}
