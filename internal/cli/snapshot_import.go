package cli

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/hlx/hlx/internal/app/dotnetimport"
	"github.com/hlx/hlx/internal/config/settings"
	"github.com/hlx/hlx/internal/text"
)

func snapshotImportCommand() *cli.Command {
	return &cli.Command{
		Name: "import", Usage: "convert a snapshot of the .NET hlx, and report what cannot be carried over", ArgsUsage: "<folder> <new folder or .zip>",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "partition", Usage: "convert the Azure DevOps partition with this `NAME`", DefaultText: "the manifest's, or the only one"},
			jsonFlag("print the report"), schemaFlag(importReport{}, nil),
		},
		Action: enveloped(importSnapshot),
	}
}

// importReport is the JSON of snapshot import.
type importReport struct {
	OK bool `json:"ok"`
	dotnetimport.Report
}

func importSnapshot(c *cli.Context) error {
	if strings.TrimSpace(c.Args().Get(1)) == "" {
		return fmt.Errorf("%s was given an empty destination, as an unset variable would leave it", c.Command.HelpName)
	}
	r, err := dotnetimport.Import(c.Context, c.Args().Get(0), c.Args().Get(1), cmp.Or(c.String("partition"), settings.Read(os.Getenv).Partition))
	if err != nil {
		return err
	}
	w := c.App.Writer
	if c.Bool("json") {
		return printJSON(w, importReport{OK: true, Report: *r})
	}
	printf(w, "Snapshot: %s\nId: %s\nRead: %d keys of database version %d, partition %s", r.Path, r.ID, r.SourceKeys, r.DatabaseVersion, text.OneLine(r.Partition))
	printf(w, "Holds: %d keys, of which %d are recorded failures; %d values masked", r.Keys, r.RecordedFailures, r.Masked)
	printf(w, "Not carried over: %d keys", r.LostKeys)
	for _, loss := range r.Losses {
		printf(w, "  %s: %d. %s", loss.Code, len(loss.Keys), loss.Reason)
		printSome(w, loss.Keys, 5, func(key string) string { return fmt.Sprintf("  %.200s", text.OneLine(key)) }, "; --json names them all")
	}
	return nil
}
