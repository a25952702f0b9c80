package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/hlx/hlx/internal/app/toolsets"
	"github.com/hlx/hlx/internal/cli/completion"
	"github.com/hlx/hlx/internal/cli/reference"
	"github.com/hlx/hlx/internal/cli/toolflags"
	"github.com/hlx/hlx/internal/text"
)

// describingCommands answer from the definitions alone.
func describingCommands() []*cli.Command {
	return []*cli.Command{
		{
			Name: "describe", Usage: "list the commands that mirror MCP tools, or show one's parameters",
			ArgsUsage: "[command words]", Args: true, Action: describe,
		},
		{
			Name: "llms-txt", Usage: "print a Markdown guide for agents",
			Action: func(c *cli.Context) error { return manualOf(c.App).Write(c.App.Writer, reference.AgentsPage) },
		},
		{
			Name: "completion", Usage: "print a shell's completion script", ArgsUsage: "<" + strings.Join(completion.Shells(), "|") + ">",
			Description: "The script's first comment says how to load it.", Action: printCompletionScript,
		},
		{Name: "__complete", Hidden: true, Args: true, Flags: []cli.Flag{&cli.StringFlag{Name: "word"}}, Action: completeWord},
	}
}

func manualOf(app *cli.App) reference.Manual {
	bindings := map[string]toolflags.Binding{"auth-status": alias{tool: "helix_auth_status"}.binding()}
	for _, a := range aliases() {
		bindings[a.path] = a.binding()
	}
	return reference.New(app.Commands, bindings)
}

func describe(c *cli.Context) error {
	manual, name := manualOf(c.App), strings.Join(c.Args().Slice(), " ")
	if name == "" {
		return printText(c.App.Writer, func(s screen) { printOverview(s, manual) })
	}
	if command := c.App.Command(name); command != nil {
		name = command.Name
	}
	found := manual.Find(name)
	if found == nil {
		return fmt.Errorf("hlx has no command %.60q.%s See hlx describe", name, text.Suggest(name, manual.Paths()))
	}
	return printText(c.App.Writer, func(s screen) {
		for _, command := range found {
			printCommand(s, command)
		}
	})
}

func printOverview(s screen, manual reference.Manual) {
	for _, group := range manual.Groups() {
		s.line("%s", bold(group.Title))
		for _, command := range group.Commands {
			s.line("  %-31s %s", command.Path, command.Usage)
		}
		s.line("")
	}
	s.line("hlx describe <command> shows a command's parameters, and hlx --help every command.")
}

func printCommand(s screen, command reference.Command) {
	s.line("%s", bold(command.Synopsis()))
	s.line("  %s", command.Usage)
	if command.Tool != "" {
		s.line("  MCP tool: %s", command.Tool)
	}
	for _, param := range command.Params {
		given := cmp.Or(param.Default, "optional")
		if param.Required {
			given = "required"
		} else if param.Default != "" {
			given = "default " + given
		}
		s.line("  %-28s %-8s %-18s %s", param.Name, param.Type, given, toolflags.Explain(param))
	}
	s.line("")
}

func printCompletionScript(c *cli.Context) error {
	script, err := completion.Script(c.Args().First())
	if err == nil {
		_, err = c.App.Writer.Write(script)
	}
	return err
}

func completeWord(c *cli.Context) error {
	arguments := map[string][]string{"completion": completion.Shells(), "call": toolsets.All().Names()}
	return printText(c.App.Writer, func(s screen) {
		for _, candidate := range completion.Candidates(c.App, arguments, c.Args().Slice(), c.String("word")) {
			s.line("%s", candidate)
		}
	})
}
