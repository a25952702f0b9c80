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

// builders has the commands that need no other, but for the aliases of one word.
var builders = map[string]func() *cli.Command{
	azdoWord: azdoCommand, "cache": cacheCommand, "call": callCommand, "collect": collectCommand, "daemon": daemonCommand,
	"demo": demoCommand, "eval": evalCommand, "evidence": evidenceCommand, "extract": extractCommand, githubWord: githubCommand,
	"history": historyCommand, "mcp": mcpCommand, "plugin": pluginCommand, "report": reportCommand, "run": runCommand,
	"search": searchCommand, "serve": serveCommand, "snapshot": snapshotCommand, "token": tokenCommand, "triage": triageCommand,
}

func build(names ...string) (commands []*cli.Command) {
	for _, name := range names {
		commands = append(commands, builders[name]())
	}
	return commands
}

// groupsFor returns what a command line needs. If it starts with a command's name, no other command is built.
func groupsFor(words []string) []commandGroup {
	if len(words) == 0 || strings.Contains(words[0], " ") {
		return commandGroups()
	}
	name := words[0]
	if builders[name] != nil {
		return []commandGroup{{commands: build(name)}}
	}
	for _, a := range aliases() {
		if a.path == name {
			return []commandGroup{{commands: []*cli.Command{a.command(name)}}}
		}
	}
	return commandGroups()
}

// commandGroups lists every command, in the order of the help.
func commandGroups() []commandGroup {
	return []commandGroup{
		{"Find out why a run failed", build("demo", "triage", "run", "search", "extract")},
		{"Look across runs", aliasesUnder(acrossRuns)},
		{"Collect and share evidence", build("collect", "snapshot", "report", "daemon", "cache", "history")},
		{"Connect an agent, or serve a team", build("mcp", "plugin", "call", "eval", "serve", "token")},
		{"Read one provider in detail", build(azdoWord, githubWord, "evidence")},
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
