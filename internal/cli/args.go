package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/hlx/hlx/internal/cli/toolflags"
	"github.com/hlx/hlx/internal/text"
)

var looksLikeFlag = text.LazyRegexp(`^--?[A-Za-z][\w-]*(=|$)`)

// flagsFirst moves a command's flags ahead of its positional arguments, where the parser stops looking for them. It
// also joins a switch with a true or false after it.
func flagsFirst(app *cli.App, args []string) []string {
	commands, flags, at := app.Commands, app.Flags, 1
	for ; at < len(args); at++ {
		// A group's own flags may come before its command.
		if len(commands) > 0 && strings.HasPrefix(args[at], "-") {
			if flag, _, hasValue := strings.Cut(args[at], "="); takesValue(flags, flag) {
				if !hasValue {
					at++
				}
				continue
			}
		}
		i := slices.IndexFunc(commands, func(command *cli.Command) bool { return command.HasName(args[at]) })
		if i < 0 {
			break
		}
		commands, flags = commands[i].Subcommands, commands[i].Flags
	}
	if len(commands) > 0 {
		return args
	}
	sorted, positional := slices.Clone(args[:at]), []string{"--"}
	for rest := args[at:]; len(rest) > 0; rest = rest[1:] {
		arg := rest[0]
		switch {
		case arg == "--":
			return slices.Concat(sorted, positional, rest[1:])
		case arg == "--help" || arg == "-h":
			// The parser would take a positional argument for the name of a help topic.
			return append(sorted[:at], arg)
		case !looksLikeFlag().MatchString(arg):
			positional = append(positional, arg)
		case strings.Contains(arg, "="):
			sorted = append(sorted, arg)
		case takesValue(flags, arg) && len(rest) == 1:
			// Left last, the parser reports that its value is missing.
			return append(sorted, arg)
		case takesValue(flags, arg):
			sorted, rest = append(sorted, arg, rest[1]), rest[1:]
		case len(rest) > 1 && (strings.EqualFold(rest[1], "true") || strings.EqualFold(rest[1], "false")):
			sorted, rest = append(sorted, arg+"="+strings.ToLower(rest[1])), rest[1:]
		default:
			sorted = append(sorted, arg)
		}
	}
	if len(positional) == 1 {
		return sorted
	}
	return append(sorted, positional...)
}

func takesValue(flags []cli.Flag, arg string) bool {
	return slices.ContainsFunc(flags, func(flag cli.Flag) bool {
		valued, ok := flag.(cli.DocGenerationFlag)
		return ok && valued.TakesValue() && slices.Contains(flag.Names(), strings.TrimLeft(arg, "-"))
	})
}

// prepare makes every command check its arguments, and report misuse briefly on stderr, where the parser would print
// its help to stdout. A command that sets Args counts them itself.
func prepare(commands []*cli.Command) {
	for _, command := range commands {
		command.OnUsageError, command.HideHelpCommand = usageError, true
		action := command.Action
		if action == nil {
			action = cli.ShowSubcommandHelp
		}
		command.Action = func(c *cli.Context) error {
			if len(command.Subcommands) > 0 && c.Args().Present() {
				return unknownCommand(c, command.Subcommands)
			}
			if least, most := toolflags.Counts(command.ArgsUsage); !command.Args && (c.NArg() < least || c.NArg() > most) {
				return wrongCount(c)
			}
			return action(c)
		}
		prepare(command.Subcommands)
	}
}

func usageError(c *cli.Context, err error, _ bool) error {
	name, unknown := strings.CutPrefix(err.Error(), "flag provided but not defined: -")
	if !unknown {
		return fmt.Errorf("%w; see %s --help", err, c.Command.HelpName)
	}
	var known []string
	for _, flag := range c.Command.Flags {
		known = append(known, "--"+flag.Names()[0])
	}
	return fmt.Errorf("%s has no flag --%.60s.%s See %s --help", c.Command.HelpName, name, text.Suggest("--"+name, known), c.Command.HelpName)
}

func unknownCommand(c *cli.Context, commands []*cli.Command) error {
	var known []string
	for _, command := range commands {
		known = append(known, command.Name)
	}
	given := c.Args().First()
	return fmt.Errorf("%s has no command %.60q.%s See %s --help", c.Command.HelpName, given, text.Suggest(given, known), c.Command.HelpName)
}

func plainSwitch(name, usage string) cli.Flag {
	return &cli.BoolFlag{Name: name, Usage: usage, DisableDefaultText: true}
}

func pathFlag(name, usage string) cli.Flag {
	return &cli.StringFlag{Name: name, Usage: usage, TakesFile: true, Action: func(_ *cli.Context, path string) error {
		if strings.TrimSpace(path) == "" {
			return fmt.Errorf("--%s is empty, as an unset variable would leave it; give a path", name)
		}
		return nil
	}}
}

func wrongCount(c *cli.Context) error {
	return fmt.Errorf("%s takes %s, and was given %d arguments; quote any that has spaces or an &",
		c.Command.HelpName, cmp.Or(c.Command.ArgsUsage, "no arguments"), c.NArg())
}

// inherited returns a flag's value, which may be given before the command too.
func inherited(c *cli.Context, flag string) (value string) {
	for _, level := range c.Lineage() {
		value = cmp.Or(value, level.String(flag))
	}
	return value
}
