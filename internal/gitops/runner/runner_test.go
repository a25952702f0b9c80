package runner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hlx/hlx/internal/gitops/evidence"
)

const partVariable = "RUNNER_TEST_PART"

// TestMain lets the test binary play the program that is run.
func TestMain(m *testing.M) {
	switch os.Getenv(partVariable) {
	case "":
		os.Exit(m.Run())
	case "echo":
		input, _ := io.ReadAll(os.Stdin)
		fmt.Printf("%q %s", os.Args[1:], input)
		fmt.Fprint(os.Stderr, os.Getenv("PWD"))
	case "flood":
		for i := range 20000 {
			fmt.Printf("line %d\n", i)
			fmt.Fprintf(os.Stderr, "line %d\n", i)
		}
		os.Exit(3)
	case "hang":
		time.Sleep(time.Hour)
	}
}

func playing(t *testing.T, part string, args ...Arg) Command {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return Command{Program: self, Args: args, Dir: t.TempDir(), Env: []string{partVariable + "=" + part}, Timeout: time.Minute, MaxBytes: 1000}
}

func TestArgumentsArriveAsGiven(t *testing.T) {
	command := playing(t, "echo", Fixed("get", "-o"), Value("$(a); b *"), Option("--name", "--all"), Option("--unset", ""))
	command.Stdin = "input"
	output, err := Run(t.Context(), command)
	want := []string{"get", "-o", "$(a); b *", "--name=--all"}
	if err != nil || output.Status != evidence.StatusOK || output.Stdout != fmt.Sprintf("%q input", want) || output.Dropped != 0 {
		t.Fatal(output, err)
	}
	if !slices.Equal(output.Argv, append([]string{filepath.Base(command.Program)}, want...)) {
		t.Errorf("argv is %q", output.Argv)
	}
	if runtime.GOOS != "windows" && output.Stderr != command.Dir {
		t.Errorf("PWD is %s, not %s", output.Stderr, command.Dir)
	}
}

func TestAValueIsNeverAFlag(t *testing.T) {
	for _, arg := range []Arg{Value("--all"), Value(""), Value("a\x00"), Option("--name", "a\x00")} {
		if output, err := Run(t.Context(), playing(t, "echo", arg)); err == nil || !strings.Contains(err.Error(), "cannot be passed") {
			t.Errorf("%v: %v, %v", arg, output, err)
		}
	}
}

func TestTheEndOfLongOutputIsKeptInWholeLines(t *testing.T) {
	output, err := Run(t.Context(), playing(t, "flood"))
	if err != nil || output.Status != evidence.StatusError || output.ExitCode != 3 {
		t.Fatal(output, err)
	}
	const written = 20000*len("line \n") + 10 + 90*2 + 900*3 + 9000*4 + 10000*5
	if len(output.Stdout) > 1000 || !strings.HasPrefix(output.Stdout, "line ") || !strings.HasSuffix(output.Stdout, "line 19999\n") ||
		int(output.Dropped)+len(output.Stdout) != written {
		t.Errorf("dropped %d, kept %q", output.Dropped, output.Stdout)
	}
	if notice, rest, _ := strings.Cut(output.Stderr, "\n"); notice != fmt.Sprintf("[the first %d bytes are left out]", written-len(rest)) {
		t.Errorf("stderr starts with %q", notice)
	}
}

func TestADeadlineIsEvidenceAndACancellationIsNot(t *testing.T) {
	command := playing(t, "hang")
	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(100*time.Millisecond, cancel)
	if _, err := Run(ctx, command); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
	command.Timeout = time.Second
	if output, err := Run(t.Context(), command); err != nil || output.Status != evidence.StatusTimeout || output.ExitCode != -1 {
		t.Errorf("past the deadline: %v, %v", output, err)
	}
}

func TestWhatCannotBeRunIsNotInstalled(t *testing.T) {
	batch := filepath.Join(t.TempDir(), "helm.CMD")
	if err := os.WriteFile(batch, nil, 0o755); err != nil {
		t.Fatal(err)
	}
	for _, program := range []string{"no-such-program", batch, t.TempDir()} {
		if _, err := Run(t.Context(), Command{Program: program, Timeout: time.Minute}); !errors.Is(err, ErrNotInstalled) {
			t.Errorf("%s: %v", program, err)
		}
	}
}
