package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"

	"github.com/urfave/cli/v2"

	"github.com/hlx/hlx/internal/cli/skeleton"
	"github.com/hlx/hlx/internal/text/logtext"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
)

// exitStatus ends a command that has already said what there is to say.
type exitStatus int

const (
	exitOK      exitStatus = 0
	exitFailed  exitStatus = 1
	exitPartial exitStatus = 2
)

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// exitWith returns nil for status 0.
func exitWith(status int) error {
	if status == 0 {
		return nil
	}
	return exitStatus(status)
}

// exitCode prints an error, unless it is only a status.
func exitCode(err error) int {
	if status, ok := errors.AsType[exitStatus](err); ok || err == nil {
		return int(status)
	}
	message := logtext.Clean(err.Error())
	if failure, ok := err.(*providers.Error); ok { //nolint:errorlint // a wrapped failure has more to say than its message
		message = quoted(logtext.Clean(tools.Explain(failure)))
	}
	fmt.Fprintln(os.Stderr, "Error:", logtext.Defuse(message))
	return int(exitFailed)
}

// errorEnvelope is what --json prints for a failure of a provider, the cache or a snapshot.
type errorEnvelope struct {
	OK    bool             `json:"ok"`
	Error *providers.Error `json:"error"`
}

// enveloped makes an action print such a failure as JSON if the command was given --json.
func enveloped(action cli.ActionFunc) cli.ActionFunc {
	return func(c *cli.Context) error {
		err := action(c)
		if failure := providers.AsError(err); failure != nil && c.Bool("json") {
			return cmp.Or[error](printJSON(c.App.Writer, errorEnvelope{Error: failure}), exitFailed)
		}
		return err
	}
}

func printJSON(w io.Writer, value any) error { return tools.Encode(w, value, "  ") }

func printCompact(w io.Writer, value any) error { return tools.Encode(w, value, "") }

// printf writes a line for people. Its arguments may be provider text, so terminal controls and pipeline
// commands are escaped.
func printf(w io.Writer, format string, args ...any) {
	fmt.Fprintln(w, logtext.Defuse(logtext.Clean(fmt.Sprintf(format, args...))))
}

func jsonFlag(usage string) cli.Flag { return plainSwitch("json", usage) }

// printingFlag makes a command print something and do nothing else, whatever its arguments.
func printingFlag(name, what string, write cli.ActionFunc) cli.Flag {
	action := func(c *cli.Context, on bool) error {
		if !on {
			return nil
		}
		return cmp.Or[error](write(c), exitOK)
	}
	return &cli.BoolFlag{Name: name, Usage: "print " + what + ", and do nothing else", DisableDefaultText: true, Action: action}
}

const shapeOfJSON = "the shape of the JSON"

// schemaFlag describes a command's JSON, which has the type of shape, or with some flag that of its entry in shapeWith.
func schemaFlag(shape any, shapeWith map[string]any) cli.Flag {
	return printingFlag("schema", shapeOfJSON, func(c *cli.Context) error {
		for flag, other := range shapeWith {
			if c.IsSet(flag) {
				shape = other
			}
		}
		return printJSON(c.App.Writer, skeleton.Of(reflect.TypeOf(shape)))
	})
}

// show prints a value if the command was given --json, and otherwise has it drawn for people.
func show(c *cli.Context, value any, draw func()) error {
	if c.Bool("json") {
		return printJSON(c.App.Writer, value)
	}
	draw()
	return nil
}
