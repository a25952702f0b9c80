package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
)

// commandGroup is the commands for one thing that people do.
type commandGroup struct {
	title    string
	commands []*cli.Command
}

// commandGroups lists every command, in the order of the help.
func commandGroups() []commandGroup {
	return []commandGroup{
		{"Find out why a run failed", []*cli.Command{demoCommand(), triageCommand(), runCommand(), searchCommand(), extractCommand()}},
		{"Look across runs", aliasesUnder(acrossRuns)},
		{"Collect and share evidence", []*cli.Command{
			collectCommand(), snapshotCommand(), reportCommand(), daemonCommand(), cacheCommand(), historyCommand(),
		}},
		{"Connect an agent, or serve a team", []*cli.Command{
			mcpCommand(), pluginCommand(), callCommand(), evalCommand(), serveCommand(), tokenCommand(),
		}},
		{"Read one provider in detail", []*cli.Command{azdoCommand(), githubCommand(), evidenceCommand()}},
		{"Learn the commands", describingCommands()},
		{"Read Helix, as the .NET hlx does", slices.Concat(aliasesUnder(""), authCommands())},
	}
}

// addCommands gives the app its commands, and a help that keeps their groups in order, which the parser's would sort.
func addCommands(app *cli.App, groups []commandGroup) {
	var list strings.Builder
	for _, group := range groups {
		app.Commands = append(app.Commands, group.commands...)
		fmt.Fprintf(&list, "\n\n%s:", group.title)
		for _, command := range group.commands {
			if !command.Hidden {
				fmt.Fprintf(&list, "\n   %s\t%s", strings.Join(command.Names(), ", "), command.Usage)
			}
		}
	}
	const parsersList = "\n\nCOMMANDS:{{template \"visibleCommandCategoryTemplate\" .}}"
	app.CustomAppHelpTemplate = strings.Replace(cli.AppHelpTemplate, parsersList, list.String(), 1)
}
