package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/urfave/cli/v2"

	"github.com/hlx/hlx/internal/cli/remote"
	"github.com/hlx/hlx/internal/config/settings"
	"github.com/hlx/hlx/internal/config/version"
	"github.com/hlx/hlx/internal/tools"
)

func remoteFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "server", Usage: "call hlx serve at `URL`, with $HLX_TOKEN or $HLX_API_KEY"},
		plainSwitch("token-stdin", "read the server's token from stdin"),
		plainSwitch("send-credentials", "send the server the provider tokens in the environment"),
	}
}

func callRemote(c *cli.Context, args tools.Args) error {
	if c.IsSet("transcript") {
		return errors.New("--transcript records what this process reads, which with --server is nothing; give one of them")
	}
	client, err := connectRemote(c)
	if err != nil {
		return err
	}
	defer client.Close()
	if c.NArg() == 0 {
		specs, err := client.Tools(c.Context)
		for _, spec := range specs {
			printTool(c, spec)
		}
		return err
	}
	result, err := client.Call(c.Context, c.Args().First(), args)
	if err != nil {
		return printFailure(c, err)
	}
	return printAnswer(c, result)
}

func connectRemote(c *cli.Context) (*remote.Client, error) {
	if err := refuseWithServer(c, "toolsets", "known-issues"); err != nil {
		return nil, err
	}
	if settings.Read(os.Getenv).Snapshot != "" {
		return nil, fmt.Errorf("--server has no use while a snapshot is replayed; leave it out, or unset %s", settings.SnapshotVariable)
	}
	endpoint, err := remote.Endpoint(c.String("server"))
	if err != nil {
		return nil, err
	}
	access, err := remote.FromEnvironment(os.Getenv)
	if c.Bool("token-stdin") {
		access, err = remote.FromInput(c.App.Reader)
	}
	if err == nil && c.Bool("send-credentials") {
		err = access.AddProviders(os.Getenv)
	}
	if err != nil {
		return nil, err
	}
	return remote.Connect(c.Context, endpoint, version.String(), access)
}

func refuseWithServer(c *cli.Context, flags ...string) error {
	for _, level := range c.Lineage() {
		for _, flag := range flags {
			if level.IsSet(flag) {
				return fmt.Errorf("--%s has no use with --server, where the server decides; leave one out", flag)
			}
		}
	}
	return nil
}
