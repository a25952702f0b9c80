package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/hlx/hlx/internal/app/toolsets"
	"github.com/hlx/hlx/internal/cli/skeleton"
	"github.com/hlx/hlx/internal/config/version"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/internal/tools/mcpserver"
	"github.com/hlx/hlx/providers"
)

func toolsetsFlag() cli.Flag {
	return &cli.StringFlag{
		Name: "toolsets", Usage: "offer only a comma `LIST` of " + strings.Join(toolsets.Names(), ", "), DefaultText: "$HLX_TOOLSETS, else all, which leaves out infra-runtime",
	}
}

func mcpCommand() *cli.Command {
	return &cli.Command{
		Name: "mcp", Usage: "serve the tools over MCP on stdin and stdout, from $HLX_EVAL_SNAPSHOT if that is set",
		Flags: []cli.Flag{toolsetsFlag(), knownIssuesFlag(), transcriptFlag()}, Subcommands: []*cli.Command{callCommand(), mcpConfigCommand()},
		Action: serveMCP,
	}
}

func serveMCP(c *cli.Context) error {
	return withTools(c, func(set toolsets.Set, env *tools.Env) error {
		return mcpserver.ServeStdio(c.Context, set, env, version.String(), c.App.Reader, c.App.Writer)
	})
}

// withTools runs work with the chosen tools that the evidence has the means for.
func withTools(c *cli.Context, work func(toolsets.Set, *tools.Env) error) error {
	s := readSettings(c)
	return withEnv(c, s, func(env *tools.Env) error {
		set, err := toolsets.Offered(cmp.Or(inherited(c, "toolsets"), s.Toolsets), env)
		if err != nil {
			return err
		}
		return work(set, env)
	})
}

func callCommand() *cli.Command {
	return &cli.Command{
		Name: "call", Usage: "run one tool and print its answer, or list the tools", ArgsUsage: "[tool]", Args: true,
		Flags: append([]cli.Flag{
			&cli.StringSliceFlag{Name: "arg", Usage: "an argument as `NAME=VALUE`; repeat a name to make a list", KeepSpace: true},
			&cli.StringFlag{Name: "args", Usage: "arguments as one `JSON` object, such as those of a next or continuation field"},
			jsonFlag("print a plain-text answer as a JSON string too"), plainSwitch("schema", "print "+shapeOfJSON+", and do nothing else"),
			toolsetsFlag(), knownIssuesFlag(), transcriptFlag(),
		}, remoteFlags()...),
		Action: call,
	}
}

func call(c *cli.Context) error {
	isRemote := c.IsSet("server")
	for _, flag := range []string{"token-stdin", "send-credentials"} {
		if c.Bool(flag) && !isRemote {
			return fmt.Errorf("--%s needs --server", flag)
		}
	}
	if c.NArg() > 1 {
		return errors.New("hlx call takes one tool; give each of its arguments as --arg NAME=VALUE")
	}
	// The schema comes from the definitions, so no server is asked for it.
	if c.Bool("schema") && c.NArg() == 1 {
		tool, err := toolsets.All().Find(c.Args().First())
		if err != nil {
			return err
		}
		return printJSON(c.App.Writer, skeleton.Of(tool.Output))
	}
	args, err := callArguments(c)
	switch {
	case err != nil:
		return err
	case isRemote && !c.Bool("schema"):
		return callRemote(c, args)
	}
	return printFailure(c, withTools(c, func(set toolsets.Set, env *tools.Env) error {
		if c.NArg() == 0 {
			for _, tool := range tools.Listed(set) {
				printTool(c, tool.Spec)
			}
			return nil
		}
		tool, err := set.Find(c.Args().First())
		if err != nil {
			return err
		}
		result, err := tool.Call(c.Context, env, args)
		if err != nil {
			return err
		}
		return printAnswer(c, result)
	}))
}

func printTool(c *cli.Context, tool tools.Spec) {
	printf(c.App.Writer, "%s\n    %s", tool.Name, tool.Description)
}

func printAnswer(c *cli.Context, result any) error {
	if text, ok := result.(tools.Text); ok && !c.Bool("json") {
		_, err := io.WriteString(c.App.Writer, string(text))
		return err
	}
	return printJSON(c.App.Writer, result)
}

// printFailure prints the envelope for scripts, and returns the error so that people get its message too.
func printFailure(c *cli.Context, err error) error {
	if failure := providers.AsError(err); failure != nil {
		return cmp.Or(printJSON(c.App.Writer, errorEnvelope{Error: failure}), err)
	}
	if failed := tools.AsFailed(err); failed != nil {
		return cmp.Or(printJSON(c.App.Writer, failed.Answer), err)
	}
	return err
}

func callArguments(c *cli.Context) (tools.Args, error) {
	args, err := tools.ParseArgs([]byte(strings.TrimSpace(c.String("args"))))
	if err != nil {
		return nil, fmt.Errorf("--args: %w", err)
	}
	values := map[string][]string{}
	for _, pair := range c.StringSlice("arg") {
		name, value, ok := strings.Cut(pair, "=")
		if name = strings.TrimSpace(name); !ok || name == "" {
			return nil, fmt.Errorf("--arg %.60q is not NAME=VALUE", pair)
		}
		if values[name] = slices.Compact(append(values[name], value)); len(values[name]) == 1 {
			args.Set(name, value)
		} else {
			args.Set(name, values[name])
		}
	}
	return args, nil
}
