// Package runner is the one way in which hlx runs a deployment program: with fixed arguments, no shell, no input but
// what it is given, a deadline and bounded output.
package runner

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hlx/hlx/internal/gitops/evidence"
)

const (
	maxStderrBytes = 64 << 10
	// graceTime lets a program that is interrupted release what it holds, such as a lock on Terraform's state.
	graceTime = 3 * time.Second
)

// ErrNotInstalled means that the program is not on the PATH.
var ErrNotInstalled = errors.New("is not installed")

// Command is one run of a program.
type Command struct {
	// Program is a name on the PATH, or a path.
	Program string
	Args    []Arg
	Dir     string
	// Env is added to this process's environment.
	Env   []string
	Stdin string

	Timeout time.Duration
	// MaxBytes bounds the standard output, of which the end is kept.
	MaxBytes int
}

// Arg is one or more arguments. Text from outside hlx can become one only through Option or Value.
type Arg struct {
	words []string
	err   error
}

// literal is unexported so that only a constant converts to it.
type literal string

// Fixed is arguments that are written in the source.
func Fixed(words ...literal) Arg {
	var arg Arg
	for _, word := range words {
		arg.words = append(arg.words, string(word))
	}
	return arg
}

// Option is flag=value as one argument, so that the value cannot be read as another flag. An empty value leaves it out.
func Option(flag literal, value string) Arg {
	if value == "" {
		return Arg{}
	}
	return Arg{words: []string{string(flag) + "=" + value}, err: checkText(value)}
}

// Value is a positional argument. One that a program could take for a flag is refused.
func Value(value string) Arg {
	if value == "" || value[0] == '-' {
		return Arg{err: fmt.Errorf("%.80q cannot be passed to a program, which would take it for a flag; it must not be empty or start with -", value)}
	}
	return Arg{words: []string{value}, err: checkText(value)}
}

func checkText(value string) error {
	if strings.ContainsRune(value, 0) {
		return fmt.Errorf("%.80q cannot be passed to a program, since it holds a NUL", value)
	}
	return nil
}

// Find returns where a program is, or an error that wraps ErrNotInstalled. It refuses a batch file, whose arguments
// Windows would hand to a shell.
func Find(program string) (string, error) {
	found, err := exec.LookPath(program)
	if err == nil {
		found, err = filepath.Abs(found)
	}
	if err != nil || slices.Contains([]string{".bat", ".cmd"}, strings.ToLower(filepath.Ext(found))) {
		return "", fmt.Errorf("%s %w; put it on the PATH", filepath.Base(program), ErrNotInstalled)
	}
	return found, nil
}

// Run waits for the program. That it failed or ran out of time is in the Output. An error means that it was not started,
// or that ctx ended.
func Run(ctx context.Context, c Command) (evidence.Output, error) {
	argv := []string{filepath.Base(c.Program)}
	for _, arg := range c.Args {
		if arg.err != nil {
			return evidence.Output{}, arg.err
		}
		argv = append(argv, arg.words...)
	}
	program, err := Find(c.Program)
	if err != nil {
		return evidence.Output{}, err
	}
	deadline, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	stdout, stderr := &tail{limit: c.MaxBytes}, &tail{limit: maxStderrBytes}
	process := exec.CommandContext(deadline, program, argv[1:]...)
	process.Dir, process.WaitDelay = c.Dir, graceTime
	process.Env = append(process.Environ(), c.Env...) // Unlike this process's own, it has the PWD of c.Dir.
	process.Stdin, process.Stdout, process.Stderr = strings.NewReader(c.Stdin), stdout, stderr
	killRest := isolate(process)
	err = process.Run()
	if process.ProcessState == nil {
		return evidence.Output{}, cmp.Or(context.Cause(ctx), fmt.Errorf("%s could not be started: %w", argv[0], err))
	}
	output := evidence.Output{Argv: argv, Status: evidence.StatusOK, ExitCode: process.ProcessState.ExitCode()}
	output.Stdout, output.Dropped = stdout.text()
	output.Stderr = stderr.textWithNotice()
	switch {
	case err != nil && deadline.Err() != nil:
		killRest()
		output.Status, output.ExitCode = evidence.StatusTimeout, -1
	case output.ExitCode != 0:
		output.Status = evidence.StatusError
	}
	return output, context.Cause(ctx)
}

// tail keeps the last bytes written to it, where a program says what went wrong.
type tail struct {
	limit   int
	kept    []byte
	written int64
}

func (t *tail) Write(p []byte) (int, error) {
	t.written += int64(len(p))
	if t.kept = append(t.kept, p...); len(t.kept) > t.limit+t.limit/4 {
		t.kept = append(t.kept[:0], t.kept[len(t.kept)-t.limit:]...)
	}
	return len(p), nil
}

// text drops a line that was cut as well, since masking would not know the end of a secret without its start.
func (t *tail) text() (text string, dropped int64) {
	kept := t.kept[max(len(t.kept)-t.limit, 0):]
	if int64(len(kept)) < t.written {
		_, kept, _ = bytes.Cut(kept, []byte("\n"))
	}
	return string(kept), t.written - int64(len(kept))
}

// textWithNotice is for a stream whose loss has no field to be told in.
func (t *tail) textWithNotice() string {
	text, dropped := t.text()
	if dropped == 0 {
		return text
	}
	return fmt.Sprintf("[the first %d bytes are left out]\n%s", dropped, text)
}
