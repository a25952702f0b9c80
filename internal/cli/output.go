package cli

import (
	"cmp"
	"encoding/json"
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

func printJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

func printSkeleton[T any](w io.Writer) error { return printJSON(w, skeleton.Of(reflect.TypeFor[T]())) }

// printf writes a line for people. Its arguments may be provider text, so terminal controls and pipeline
// commands are escaped.
func printf(w io.Writer, format string, args ...any) {
	fmt.Fprintln(w, logtext.Defuse(logtext.Clean(fmt.Sprintf(format, args...))))
}

func jsonFlag(usage string) cli.Flag { return plainSwitch("json", usage) }

func schemaFlag() cli.Flag {
	return plainSwitch("schema", "print the shape of the JSON, and do nothing else")
}
