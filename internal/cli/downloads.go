package cli

import (
	"cmp"
	"context"
	"io"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/text/logtext"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/internal/tools/delivery"
	"github.com/hlx/hlx/providers/azdo/download"
	"github.com/hlx/hlx/providers/azdo/tools/filetools"
)

func evidenceCommand() *cli.Command {
	return &cli.Command{Name: "evidence", Usage: "read downloaded files and large answers", Subcommands: aliasesUnder("evidence")}
}

func downloadAliases() []alias {
	const details = "Exits 1 if a transfer failed. Exits 0 if the report is complete, or if everything was kept and delivered by " +
		"--output, --output-dir or --delivery file. Otherwise exits 2."
	overwrite := func() cli.Flag { return plainSwitch("overwrite", "replace a file that has other content") }
	copies := func() []cli.Flag {
		return []cli.Flag{
			pathFlag("output-dir", "copy each downloaded file into `DIR`"), pathFlag("output", "write the whole report to `PATH`"), overwrite(), cacheDirFlag(),
		}
	}
	return []alias{
		{
			path: "azdo download-artifacts", usage: "download a build's artifacts, or files inside them", details: details,
			tool: filetools.DownloadArtifactsTool, args: buildArg, flags: copies(), run: downloadFromAzdo,
		},
		{
			path: "azdo download-test-attachments", usage: "download a test run's or result's attachments", details: details,
			tool: filetools.DownloadAttachmentsTool, args: "<runId>", flags: copies(), run: downloadFromAzdo,
		},
		{
			path: "evidence read", usage: "print a part of an evidence file, or copy all of it", tool: filetools.ReadEvidenceTool, args: "<evidenceId>",
			details: "Prints the text, else the base64, else the file's path. Text is escaped; --json and --output are exact.",
			flags: []cli.Flag{
				pathFlag("output", "copy the whole file to `PATH`, whatever the range"), overwrite(), cacheDirFlag(),
				&cli.BoolFlag{Name: "resume", Value: true, Usage: "no effect: a copy with the same hash is always kept"},
			},
			run: readEvidence,
		},
	}
}

func (v invocation) destination() filetools.Destination {
	return filetools.Destination{
		OutputDir: v.String("output-dir"), Output: v.String("output"), Overwrite: v.Bool("overwrite"), Snapshot: v.settings.Snapshot,
		Copied: func(path string) { v.notes().line("Saved %s", path) },
	}
}

// saveJSON keeps a value as an evidence file, and copies that to where the user wants it.
func saveJSON(ctx context.Context, env *tools.Env, to filetools.Destination, value any, complete bool) (delivery.Receipt, error) {
	write := func(w io.Writer) error { return printJSON(w, value) }
	kept, err := env.Delivery.Publish(ctx, delivery.Payload{Write: write, MediaType: "application/json", Complete: complete})
	if err != nil {
		return kept, err
	}
	return kept, to.SaveEvidence(ctx, env.Delivery, kept.EvidenceID)
}

func downloadFromAzdo(v invocation) error {
	to := v.destination()
	if err := to.Check(); err != nil {
		return err
	}
	out, err := answer[filetools.DownloadOutput](v)
	if err != nil {
		return err
	}
	if err := to.SaveDownload(v.ctx(), v.env.Delivery, out); err != nil {
		return err
	}
	out.AddRecoveryFlags(recoveryFlags(v.Context)...)
	if v.Bool("json") {
		err = printCompact(v.App.Writer, out)
	} else {
		err = printText(v.App.Writer, func(s screen) { printDownloads(s, out) })
	}
	status := out.ExitCode(to.Saves())
	if status != 0 {
		printMissingDownloads(v.notes(), out)
	}
	return cmp.Or(err, exitWith(status))
}

// recoveryFlags returns the flags that a repeat needs and the tool does not know.
func recoveryFlags(c *cli.Context) []string {
	var flags []string
	for _, name := range []string{"output-dir", "output", "cache-dir"} {
		if value := c.String(name); value != "" {
			flags = append(flags, "--"+name, value)
		}
	}
	// The repeat's report replaces the one that was just written.
	if c.Bool("overwrite") || c.IsSet("output") {
		flags = append(flags, "--overwrite")
	}
	if c.Bool("json") {
		flags = append(flags, "--json")
	}
	return flags
}

func printDownloads(s screen, out filetools.DownloadOutput) {
	file := func(indent, name string, result download.Result) {
		s.line("%s[%s] %s %s", indent, outcome(result.Outcome), bold(name), cmp.Or(result.LocalPath, result.Skip))
	}
	for _, row := range out.Results {
		file("", row.Name, row.Result)
		for _, member := range row.Members {
			file("    ", member.MemberPath, member.Result)
		}
	}
	counts := out.Planning
	s.line("Fetched %d, cached %d, failed %d, skipped %d (%s)", counts.OK, counts.Cached, counts.Failed, counts.Skipped, text.ByteSize(out.Bytes))
	if out.Truncated {
		s.line("The whole report:")
		printDelivery(s, *out.Delivery)
	} else {
		s.note(string(out.Note))
	}
}

func printMissingDownloads(notes screen, out filetools.DownloadOutput) {
	notes.line("Incomplete: the report shows %d of %d rows, of which %d failed and %d were skipped.", out.Returned, out.Total, out.Planning.Failed, out.Planning.Skipped)
	for _, detail := range out.IncompleteDetails {
		notes.line("  [%s] %s", detail.Code, detail.Message)
	}
	if out.Truncated {
		notes.line("  --output writes every row and member, and --output-dir copies every file.")
	}
	if r := out.Recovery; r != nil && len(r.UnsetEnvironment) > 0 {
		notes.line("To continue, with %s unset: %s", joined(r.UnsetEnvironment...), r.Command)
	} else if r != nil {
		notes.line("To continue: %s", r.Command)
	}
}

func readEvidence(v invocation) error {
	out, err := answer[filetools.ReadEvidenceOutput](v)
	if err != nil {
		return err
	}
	to := v.destination()
	if err := to.SaveEvidence(v.ctx(), v.env.Delivery, out.EvidenceID); err != nil {
		return err
	}
	if v.Bool("json") {
		return printCompact(v.App.Writer, out)
	}
	err = printText(v.App.Writer, func(s screen) { printChunk(s, out) })
	if out.ReturnedBytes > 0 && !out.RangeComplete && !to.Saves() {
		v.notes().line("Note: the file has %d bytes. --offset-bytes %d reads on, and --output copies it all.", out.TotalBytes, out.OffsetBytes+int64(out.ReturnedBytes))
	}
	return err
}

func printChunk(s screen, out filetools.ReadEvidenceOutput) {
	switch {
	case out.Text != nil:
		text := logtext.Defuse(logtext.Clean(*out.Text))
		// On a pipe nothing is added, so that chunks can be joined.
		if s.terminal && !strings.HasSuffix(text, "\n") {
			text += "\n"
		}
		_, _ = io.WriteString(s.w, text)
	case out.Data != nil:
		s.line("%s", *out.Data)
	default:
		printPath(s, out.Delivery.LocalPath)
	}
}
