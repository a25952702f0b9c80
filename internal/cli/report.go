package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"

	"github.com/urfave/cli/v2"

	"github.com/hlx/hlx/internal/app/offline/anyformat"
	"github.com/hlx/hlx/internal/config/settings"
	"github.com/hlx/hlx/internal/server/dashboard"
	"github.com/hlx/hlx/internal/storage/store"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/tools"
)

func reportCommand() *cli.Command {
	return &cli.Command{
		Name: "report", Usage: "write a snapshot's failures as one self-contained page", ArgsUsage: "[snapshot]",
		Description: "The snapshot defaults to $" + settings.SnapshotVariable + ". Exits 0 whatever the builds' results; the page lists any gaps.\n" +
			"Exits 2 if evidence that the page rests on is damaged.",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "html", Usage: "write the page to `FILE`, or to stdout for -", TakesFile: true}, knownIssuesFlag(),
		},
		Action: writeReport,
	}
}

func writeReport(c *cli.Context) error {
	s, path := readSettings(c), c.String("html")
	switch s.Snapshot = cmp.Or(c.Args().First(), s.Snapshot); {
	case path == "":
		return errors.New("say where the page goes, as in --html report.html")
	case s.Snapshot == "":
		return fmt.Errorf("name a snapshot, or set %s; hlx collect --export makes one", settings.SnapshotVariable)
	}
	env, snapshot, err := anyformat.Open(s)
	if err != nil {
		return err
	}
	defer snapshot.Close()
	// Whole before it is written, so that a failure leaves no half of a page.
	var page bytes.Buffer
	ctx, watch := store.WatchDamage(c.Context)
	if err := dashboard.WriteReport(ctx, &page, env); err != nil {
		return err
	}
	if err := savePage(c, path, page.Bytes()); err != nil {
		return err
	}
	var gaps tools.Gaps
	for _, failure := range watch.Found() {
		gaps.Add(failure)
	}
	return newScreen(c.App.ErrWriter).gaps(gaps)
}

func savePage(c *cli.Context, path string, page []byte) error {
	if path == "-" {
		_, err := c.App.Writer.Write(page)
		return err
	}
	if err := os.WriteFile(path, page, 0o666); err != nil {
		return err
	}
	printf(c.App.Writer, "Wrote %s (%s)", path, text.ByteSize(int64(len(page))))
	return nil
}
