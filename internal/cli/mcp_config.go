package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/hlx/hlx/internal/app/toolsets"
	"github.com/hlx/hlx/internal/ci/tools/citools"
	"github.com/hlx/hlx/internal/cli/clientconfig"
	"github.com/hlx/hlx/internal/cli/remote"
	"github.com/hlx/hlx/internal/config/settings"
)

func mcpConfigCommand() *cli.Command {
	return &cli.Command{
		Name: "config", Usage: "print the configuration that connects an MCP client to hlx",
		ArgsUsage: "<" + strings.Join(clientconfig.Names(), "|") + ">",
		Flags: []cli.Flag{
			pathFlag("snapshot", "replay the snapshot at `PATH`"),
			&cli.StringFlag{Name: "toolsets", Value: citools.Toolset, Usage: "offer a comma `LIST` of toolsets, or all"},
			&cli.StringFlag{Name: "command", Value: "hlx", Usage: "start hlx as `PROGRAM`", TakesFile: true},
			&cli.StringFlag{Name: "server", Usage: "connect to hlx serve at `URL`, and start nothing"},
			&cli.StringFlag{Name: "auth", Value: "token", Usage: "the server's `KIND` of access: token, api-key, oauth or none"},
		},
		Action: printClientConfig,
	}
}

func printClientConfig(c *cli.Context) error {
	client, err := clientconfig.Find(c.Args().First())
	if err != nil {
		return err
	}
	configure := stdioConfig
	if c.IsSet("server") {
		configure = serverConfig
	}
	config, err := configure(c, client)
	if err != nil {
		return err
	}
	if !c.IsSet("server") && !c.IsSet("toolsets") {
		printf(c.App.ErrWriter, "This offers the toolset ci. Add --toolsets all for each provider's own tools, and those for GitOps.")
	}
	printf(c.App.ErrWriter, "Merge this into %s:", client.File)
	return printJSON(c.App.Writer, config)
}

func stdioConfig(c *cli.Context, client clientconfig.Client) (none clientconfig.Config, err error) {
	if c.IsSet("auth") {
		return none, errors.New("--auth needs --server")
	}
	if strings.TrimSpace(c.String("command")) == "" {
		return none, errors.New("--command is empty; give a program, or leave it out")
	}
	env := map[string]string{}
	if list := c.String("toolsets"); list != "" {
		if _, err := toolsets.Select(list); err != nil {
			return none, err
		}
		env["HLX_TOOLSETS"] = list
	}
	if path := c.String("snapshot"); path != "" {
		// The client starts hlx in a folder of its own choosing.
		if env[settings.SnapshotVariable], err = filepath.Abs(path); err == nil {
			_, err = os.Stat(path)
		}
		if err != nil {
			return none, fmt.Errorf("--snapshot: %w", err)
		}
	}
	return client.Stdio(c.String("command"), env), nil
}

func serverConfig(c *cli.Context, client clientconfig.Client) (none clientconfig.Config, err error) {
	if err := refuseWithServer(c, "snapshot", "toolsets", "command"); err != nil {
		return none, err
	}
	endpoint, err := remote.Endpoint(c.String("server"))
	if err != nil {
		return none, err
	}
	switch strings.ToLower(c.String("auth")) {
	case "token":
		return client.HTTP(endpoint, clientconfig.Secret{Header: "Authorization", Prefix: "Bearer ", Variable: remote.TokenVariable}), nil
	case "api-key":
		return client.HTTP(endpoint, clientconfig.Secret{Header: remote.APIKeyHeader, Variable: remote.APIKeyVariable}), nil
	case "oauth", "none":
		return client.HTTP(endpoint), nil
	}
	// The value is not repeated, since it may be the token itself.
	return none, errors.New("--auth takes a kind of access, never a secret: token, api-key, oauth or none")
}
