package cli

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/urfave/cli/v2"

	"github.com/hlx/hlx/internal/app/toolsets"
	"github.com/hlx/hlx/internal/cli/toolflags"
	"github.com/hlx/hlx/internal/config/settings"
	"github.com/hlx/hlx/internal/tools"
)

// alias is a command that is a tool with a printer.
type alias struct {
	// path is the words that run it.
	path, otherName string
	usage, details  string
	tool            string
	// group, if set, is where the help lists a command of one word, in place of among Helix's.
	group string
	// args, renamed and omitted are those of a toolflags.Binding.
	args    string
	renamed map[string]string
	omitted []string
	// docs describes parameters in place of the tool and paramDocs.
	docs map[string]string
	// flags are those that the tool does not have. --json is added unless it is among them.
	flags []cli.Flag
	// shape has the type of the JSON, where that is not the tool's result. shapeWith has it for flags that change it.
	shape     any
	shapeWith map[string]any
	// adjust changes the tool's arguments for the command's own flags.
	adjust func(*cli.Context, tools.Args) error
	run    func(invocation) error
}

var aliases = sync.OnceValue(func() []alias {
	return slices.Concat(
		helixAliases(), azdoAliases(), listAliases(), timelineAliases(), downloadAliases(), githubAliases(), runAliases(), healthAliases(),
		compareAliases(),
	)
})

// aliasesUnder returns the commands directly under a group, or at the top for "".
func aliasesUnder(group string) []*cli.Command {
	var commands []*cli.Command
	for _, a := range aliases() {
		if last := strings.LastIndex(a.path, " "); cmp.Or(a.group, a.path[:max(last, 0)]) == group {
			commands = append(commands, a.command(a.path[last+1:]))
		}
	}
	return commands
}

// allTools spares each command a copy of the list.
var allTools = sync.OnceValue(toolsets.All)

func (a alias) binding() toolflags.Binding {
	tool, err := allTools().Find(a.tool)
	if err != nil {
		panic(err)
	}
	tool = tool.WithParams(func(p *tools.Param) { p.Doc = cmp.Or(a.docs[p.Name], p.Doc, paramDocs[p.Name]) })
	return toolflags.Binding{Tool: tool, Positionals: a.args, Renamed: a.renamed, Omitted: a.omitted}
}

// paramDocs describes the parameters that tools leave bare to keep tools/list small.
var paramDocs = map[string]string{
	"logId": "A log's id, from azdo timeline", "runId": "A test run's id, from azdo test-runs",
	"subResultId": "A sub-result of that result", "project": "Default public",
	"includePassed": "List passed tests too", "maxMatches": "Most matches", "maxLogsToSearch": "Most logs to search",
	"artifactName": "One artifact's exact name", "artifactId": "One artifact's id", "attachmentId": "One attachment's id",
	"offset": "Rows of the report to skip", "limit": "Rows of the report to show",
	"memberOffset": "Members to skip in the report", "memberLimit": "Members to show for each row",
	"contentKind": "A label for the files", "delivery": "file, chunked: the report to a file", "resume": "Reuse verified files",
	"maxFileBytes": "Skip larger files", "maxArchiveBytes": "Skip larger archives", "maxTotalBytes": "Most bytes to keep",
	"maxTotalStreamBytes": "Most bytes to transfer", "maxResponseBytes": "Size of the answer, 8192 to 16384",
	"offsetBytes": "Bytes to skip", "lengthBytes": "Most bytes to read", "encoding": "auto reads only text",
	"job_id": "A job's id, from github failing-jobs", "attempt": "Show the run as it was after this attempt", "lines": "Most lines",
	"start_line": "First line, from 1", "head_sha": "A commit's whole hash", "branch": "Only this branch", "failed_only": "Search only failed jobs",
	"context_lines": "Lines around each match", "max_matches": "Most matches", "max_logs": "Most logs to search", "regex": "Read the pattern as RE2",
}

func (a alias) command(name string) *cli.Command {
	binding := a.binding()
	shape := a.shape
	if shape == nil {
		shape = reflect.New(binding.Tool.Output).Interface()
	}
	flags := append(binding.Flags(), a.flags...)
	if !slices.ContainsFunc(a.flags, func(flag cli.Flag) bool { return flag.Names()[0] == "json" }) {
		flags = append(flags, jsonFlag("print JSON"))
	}
	return &cli.Command{
		Name: name, Aliases: strings.Fields(a.otherName), Usage: a.usage, Description: a.details, ArgsUsage: binding.Usage(),
		Flags:  append(flags, schemaFlag(shape, a.shapeWith)),
		Action: enveloped(func(c *cli.Context) error { return binding.Reword(a.invoke(c, binding)) }),
	}
}

func (a alias) invoke(c *cli.Context, binding toolflags.Binding) error {
	args := binding.Args(c)
	if a.adjust != nil {
		if err := a.adjust(c, args); err != nil {
			return err
		}
	}
	s := readSettings(c)
	return withEnv(c, s, mirroring(c, binding.Tool, args, func(env *tools.Env) error {
		return a.run(invocation{Context: c, settings: s, env: env, tool: binding.Tool, args: args})
	}))
}

// invocation is an alias being run.
type invocation struct {
	*cli.Context
	settings settings.Settings
	env      *tools.Env
	tool     tools.Tool
	args     tools.Args
}

func (v invocation) ctx() context.Context { return v.Context.Context }

func (v invocation) notes() screen { return newScreen(v.App.ErrWriter) }

// bound gives a command the input that its tool would get, defaults included.
func bound[In any](run func(invocation, In) error) func(invocation) error {
	return func(v invocation) error {
		in, err := toolflags.Bind[In](v.tool, v.args)
		if err != nil {
			return err
		}
		return run(v, in)
	}
}

// answer calls the tool.
func answer[Out any](v invocation) (Out, error) {
	ctx, stop := withHeartbeat(v.ctx(), v.App.ErrWriter)
	defer stop()
	result, err := v.tool.Call(ctx, v.env, v.args)
	out, _ := result.(Out)
	return out, err
}

// printer shows a tool's result.
type printer[Out any] struct {
	text func(screen, Out)
	// json gives the command's JSON, where that is not the result itself.
	json func(Out) any
	// verdict tells on stderr what the result lacks, and gives the exit status.
	verdict func(notes screen, out Out) error
}

func (p printer[Out]) run(v invocation) error {
	out, err := answer[Out](v)
	if err != nil {
		return err
	}
	return p.print(v.Context, out)
}

func (p printer[Out]) print(c *cli.Context, out Out) error {
	var err error
	switch {
	case !c.Bool("json"):
		err = printText(c.App.Writer, func(s screen) { p.text(s, out) })
	case p.json != nil:
		err = printJSON(c.App.Writer, p.json(out))
	default:
		err = printJSON(c.App.Writer, out)
	}
	if err != nil || p.verdict == nil {
		return err
	}
	return p.verdict(newScreen(c.App.ErrWriter), out)
}
