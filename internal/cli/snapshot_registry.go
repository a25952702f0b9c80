package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/hlx/hlx/collector/daemon"
	"github.com/hlx/hlx/internal/storage/oci"
	"github.com/hlx/hlx/internal/storage/store"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/snapshot"
)

func registryCommands() []*cli.Command {
	shared := func() []cli.Flag {
		return []cli.Flag{
			plainSwitch("plain-http", "reach a registry that is not on loopback without TLS"),
			jsonFlag("print the reference, digest and id"), schemaFlag(transferReport{}, nil),
		}
	}
	return []*cli.Command{
		{
			Name: "push", Usage: "validate a snapshot and upload it to an OCI registry", ArgsUsage: "<snapshot> <reference>",
			Description: "A reference looks like registry.example.com/team/evidence:tag. Credentials are those of docker login.",
			Flags:       shared(), Action: enveloped(transferring("Pushed", pushSnapshot)),
		},
		{
			Name: "pull", Usage: "download a snapshot from an OCI registry, and place it once it is valid", ArgsUsage: "<reference> <folder or .zip>",
			Flags: append(shared(),
				&cli.StringFlag{Name: "id", Usage: "refuse any snapshot but the one with this `ID`"},
				&cli.Int64Flag{Name: "max-bytes", Value: snapshot.MaxBundleBytes, Usage: "refuse a snapshot of more than `N` bytes", DefaultText: "256 GiB"},
			),
			Action: enveloped(transferring("Pulled", pullSnapshot)),
		},
	}
}

// transferReport is the JSON of snapshot push and pull.
type transferReport struct {
	OK bool `json:"ok"`
	oci.Transfer
}

func transferring(done string, transfer func(*cli.Context, oci.Options) (*oci.Transfer, error)) cli.ActionFunc {
	return func(c *cli.Context) error {
		if strings.TrimSpace(c.Args().Get(0)) == "" || strings.TrimSpace(c.Args().Get(1)) == "" {
			return fmt.Errorf("%s takes %s, and one is empty, as an unset variable would leave it", c.Command.HelpName, c.Command.ArgsUsage)
		}
		t, err := transfer(c, oci.Options{PlainHTTP: c.Bool("plain-http"), Snapshot: snapshotOptions()})
		if err != nil {
			return err
		}
		if c.Bool("json") {
			return printJSON(c.App.Writer, transferReport{OK: true, Transfer: *t})
		}
		printf(c.App.Writer, "%s: %s (%s)\nSnapshot: %s\nId: %s\nPinned: %s", done, t.Reference, text.ByteSize(t.Bytes), t.Path, t.ID, t.Pinned)
		return nil
	}
}

func pushSnapshot(c *cli.Context, options oci.Options) (*oci.Transfer, error) {
	return oci.Push(c.Context, c.Args().Get(0), c.Args().Get(1), options)
}

func pullSnapshot(c *cli.Context, options oci.Options) (*oci.Transfer, error) {
	demands := oci.Demands{ID: c.String("id"), MaxBytes: c.Int64("max-bytes")}
	if _, err := store.ParseDigest(strings.ToLower(demands.ID)); c.IsSet("id") && err != nil {
		return nil, fmt.Errorf("--id %.80q is not a snapshot's id; give all 64 hex digits, as hlx snapshot info prints them", demands.ID)
	}
	if demands.MaxBytes <= 0 {
		return nil, errors.New("--max-bytes must be above 0")
	}
	return oci.Pull(c.Context, c.Args().Get(0), c.Args().Get(1), demands, options)
}

// publishVersion is how a daemon's job pushes.
func publishVersion(ctx context.Context, path string, to daemon.Publication, tags ...string) error {
	_, err := oci.Push(ctx, path, to.Repository+":"+tags[0], oci.Options{PlainHTTP: to.PlainHTTP}, tags[1:]...)
	return err
}
