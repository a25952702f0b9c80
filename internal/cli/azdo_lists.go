package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/hlx/hlx/internal/cli/toolflags"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/internal/tools/listing"
	"github.com/hlx/hlx/providers/azdo/tools/azdotools"
)

func listAliases() []alias {
	return []alias{
		list[azdotools.ChangesInput, azdotools.ChangeRow]{
			rows: azdotools.ChangeRows, text: printChange, caveat: azdotools.ChangesCaveat,
		}.paged(alias{path: "azdo changes", usage: "list a build's commits", tool: "azdo_changes", args: buildArg}),
		list[azdotools.TestRunsInput, azdotools.TestRunRow]{
			rows: azdotools.TestRunRows, text: printTestRun,
		}.paged(alias{path: "azdo test-runs", usage: "list a build's test runs", tool: "azdo_test_runs", args: buildArg}),
		list[azdotools.TestResultsInput, azdotools.TestResultRow]{
			rows: azdotools.TestResultRows, text: printTestResult, enrich: azdotools.AddSubResults,
		}.paged(alias{path: "azdo test-results", usage: "list a test run's results, failed ones by default", tool: "azdo_test_results", args: buildArg + " <runId>"}),
		list[azdotools.ArtifactsInput, azdotools.ArtifactRow]{
			rows: azdotools.ArtifactRows, text: printArtifact,
		}.paged(alias{path: "azdo artifacts", usage: "list a build's artifacts", tool: "azdo_artifacts", args: buildArg}),
		list[azdotools.TestAttachmentsInput, azdotools.AttachmentRow]{
			rows: azdotools.AttachmentRows, text: printAttachment,
		}.paged(alias{path: "azdo test-attachments", usage: "list a test run's or result's attachments", tool: "azdo_test_attachments", args: "<runId> [resultId]"}),
	}
}

// list is a tool's whole list, which its command pages in place of the tool's top.
type list[In, Row any] struct {
	rows   func(context.Context, *tools.Env, In) (azdotools.Rows[Row], error)
	enrich func(context.Context, *tools.Env, In, []Row) (tools.Gaps, error)
	text   func(screen, Row)
	// caveat is what there is to say about a whole list of that length.
	caveat func(total int) string
}

func (l list[In, Row]) paged(a alias) alias {
	limit := a.binding().Param("top")
	limit.Doc = "Rows per page"
	a.omitted, a.shape = []string{"top"}, listing.Envelope[Row]{}
	a.flags = []cli.Flag{
		toolflags.Flag(limit, "limit"),
		toolflags.Flag(tools.Param{Type: tools.TypeInteger, Doc: "Another name for --limit"}, "top"),
		&cli.IntFlag{Name: "offset", Base: 10, Usage: "skip `N` rows"},
		plainSwitch("all", "print the whole list"), allowTruncatedFlag(),
	}
	a.run = bound(func(v invocation, in In) error { return l.run(v, in, limit.Default) })
	return a
}

func allowTruncatedFlag() cli.Flag {
	return plainSwitch("allow-truncated", "exit 0, not 2, for a partial page")
}

func windowOf(c *cli.Context, defaultLimit string) (listing.Window, error) {
	offset := c.Int("offset")
	switch {
	case c.IsSet("limit") && c.IsSet("top"):
		return listing.Window{}, errors.New("--top is another name for --limit; give one of them")
	case c.Bool("all") && (c.IsSet("limit") || c.IsSet("top") || offset != 0):
		return listing.Window{}, errors.New("--all prints the whole list, so it takes no --limit, --top or --offset")
	case c.Bool("all"):
		return listing.Window{}, nil
	}
	return listing.ParseWindow(offset, cmp.Or(c.String("limit"), c.String("top"), defaultLimit))
}

func (l list[In, Row]) run(v invocation, in In, defaultLimit string) error {
	window, err := windowOf(v.Context, defaultLimit)
	if err != nil {
		return err
	}
	rows, err := l.rows(v.ctx(), v.env, in)
	if err != nil {
		return err
	}
	page := listing.Page[Row]{Window: window, Key: rows.Key, Rows: rows.All}
	if l.enrich != nil {
		page.Enrich = func(batch []Row) (tools.Gaps, error) { return l.enrich(v.ctx(), v.env, in, batch) }
	}
	summary, err := l.print(v, page)
	if err != nil {
		return err
	}
	notes := v.notes()
	notes.note(summary.Note)
	if l.caveat != nil {
		notes.note(l.caveat(summary.Total))
	}
	if summary.Total == 0 && !v.Bool("json") {
		notes.line("The list is empty.")
	}
	if gaps := notes.gaps(summary.Gaps); v.Bool("allow-truncated") || gaps == nil && summary.Complete {
		return nil
	}
	return exitPartial
}

func (l list[In, Row]) print(v invocation, page listing.Page[Row]) (listing.Summary, error) {
	if v.Bool("json") {
		return page.WriteJSON(v.App.Writer)
	}
	s := newScreen(v.App.Writer)
	return page.WriteText(v.App.Writer, func(w io.Writer, row Row) {
		s.w = w
		l.text(s, row)
	})
}

func printChange(s screen, change azdotools.ChangeRow) {
	subject, _, _ := strings.Cut(string(change.Message), "\n")
	s.line("%s %s %s", bold(fmt.Sprintf("%.10s", change.ID)), strings.TrimSpace(subject),
		faint("("+joined(string(change.Author.DisplayName), change.Timestamp.String())+")"))
}

func printTestRun(s screen, run azdotools.TestRunRow) {
	s.line("%d %s: %d tests, %d passed, %d failed (%s)", run.ID, bold(run.Name), run.TotalTests, run.PassedTests, run.FailedTests, run.State)
}

func printTestResult(s screen, test azdotools.TestResultRow) {
	printTest(s, test.Outcome, cmp.Or(test.AutomatedTestName, test.TestCaseTitle), fmt.Sprint("result ", test.ID), test.ErrorMessage, test.StackTrace)
	for _, sub := range test.SubResults {
		printTest(s, sub.Outcome, sub.DisplayName, fmt.Sprint("result ", test.ID, ", sub-result ", sub.ID), sub.ErrorMessage, sub.StackTrace)
	}
}

func printArtifact(s screen, artifact azdotools.ArtifactRow) {
	s.line("%d %s (%s)", artifact.ID, bold(artifact.Name), artifact.Resource.Type)
}

func printAttachment(s screen, attachment azdotools.AttachmentRow) {
	size := "size unknown"
	if attachment.Size != nil {
		size = text.ByteSize(*attachment.Size)
	}
	s.line("%d %s (%s)", attachment.ID, bold(attachment.FileName), joined(size, string(attachment.Comment)))
}
