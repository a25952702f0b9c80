// Package cli is the command line: its flags, its wiring and its printing.
package cli

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"github.com/hlx/hlx/internal/config/version"
)

// Main runs a command line, whose first word is the program's name, and returns its exit code.
func Main(ctx context.Context, args []string) int {
	if slices.Equal(args[1:], []string{"--version"}) {
		fmt.Println("hlx version", version.String())
		return 0
	}
	app := newApp(args[1:]...)
	return exitCode(app.RunContext(ctx, flagsFirst(app, args)))
}

// newApp returns an app that can run those words, or with none the whole app.
func newApp(words ...string) *cli.App {
	app := &cli.App{
		Name: "hlx", Version: version.String(),
		Usage:                     "collect evidence from Azure DevOps, Helix, GitHub Actions and GitOps checkouts, and replay it offline",
		Flags:                     []cli.Flag{toolsetsFlag(), knownIssuesFlag(), transcriptFlag()},
		Action:                    bare,
		DisableSliceFlagSeparator: true,
		OnUsageError:              usageError,
		ExitErrHandler:            func(*cli.Context, error) {},
	}
	addCommands(app, groupsFor(words))
	prepare(app.Commands)
	return app
}

// bare serves MCP to a client that starts hlx without arguments, and shows help to a person.
func bare(c *cli.Context) error {
	switch {
	case c.Args().Present():
		return unknownCommand(c, c.App.Commands)
	case term.IsTerminal(int(os.Stdin.Fd())):
		return cli.ShowAppHelp(c)
	}
	return serveMCP(c)
}
