package extract

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/hlx/hlx/internal/testkit/testenv"
)

const (
	whileHandling = "\nDuring handling of the above exception, another exception occurred:\n\n"
	directCause   = "\nThe above exception was the direct cause of the following exception:\n\n"
)

func traceback(file string, frames int, message string) string {
	return pythonTraceback + "\n" + strings.Repeat(fmt.Sprintf("  File \"/w/%s\", line 3, in run\n    step()\n", file),
		frames) + message + "\n"
}

func TestPythonChainIsOneSignal(t *testing.T) {
	const root, last = "KeyError: 'target'", "RuntimeError: no target is set"
	const relay = "subprocess.CalledProcessError: Command 'make' returned non-zero exit status 2."
	first, final := traceback("a.py", 2, root), traceback("z.py", 2, last)
	heading := strings.Repeat("=", 70) + "\nERROR: test_pack (suite.Packing)\n" + strings.Repeat("-", 70) + "\n"
	for name, c := range map[string]struct{ log, message, test string }{
		"both links":           {first + whileHandling + traceback("b.py", 2, "OSError: gone") + directCause + final, last, ""},
		"no blank lines":       {strings.ReplaceAll(first+directCause+final, "\n\n", "\n"), last, ""},
		"a message of lines":   {first + "It was looked for in:\n  settings\n\n" + directCause + final, last, ""},
		"the same error twice": {traceback("z.py", 2, root) + whileHandling + traceback("z.py", 2, root), root, ""},
		"ending in a relay":    {first + whileHandling + traceback("z.py", 2, relay), root, ""},
		"in a unittest":        {heading + first + whileHandling + final, last, "test_pack"},
	} {
		signals := scanText(t, c.log).Signals
		if len(signals) != 1 {
			t.Errorf("%s:\n%s", name, describeSignals(signals))
			continue
		}
		s := signals[0]
		quotesRoot := slices.ContainsFunc(s.Quote, func(line QuotedLine) bool { return line.Text == root })
		file := "/w/z.py"
		if name == "ending in a relay" {
			file = "/w/a.py"
		}
		if s.Message != c.message || s.TestName != c.test || s.File != file || s.Count != 1 || s.Origin.FirstLine > 2 ||
			!quotesRoot || !strings.HasPrefix(s.StackTrace, root) {
			t.Errorf("%s: %+v", name, s)
		}
	}
}

func TestLongPythonChainIsOneSignal(t *testing.T) {
	log := strings.Repeat(traceback("a.py", 60, "KeyError: 'target'")+whileHandling, 20) + traceback("z.py", 60, "RuntimeError: no target")
	if signals := scanText(t, log).Signals; len(signals) != 1 || signals[0].Message != "RuntimeError: no target" {
		t.Error(describeSignals(signals))
	}
}

func TestUnchainedTracebacksStayApart(t *testing.T) {
	first, second := traceback("a.py", 1, "KeyError: 'target'"), traceback("b.py", 1, "OSError: gone")
	for log, want := range map[string]int{
		first + "\n" + second: 2,
		first + "\nValueError: bare\n" + directCause + second: 2,
		first + whileHandling: 1,
	} {
		if signals := scanText(t, log).Signals; len(signals) != want {
			t.Errorf("%s\ngave %s", log, describeSignals(signals))
		}
	}
}

func TestOutlivedComplaintFollowsALaterFailure(t *testing.T) {
	const complaint, crash = "mv: cannot stat 'a.json': No such file or directory", "KeyError: 'target'"
	step := func(output string) string { return "##[group]Run ./step\n##[endgroup]\n" + output }
	const failed = "##[error]Process completed with exit code 1.\n"
	for passed, want := range map[int][]string{0: {complaint, crash}, 1: {complaint, crash}, 5: {crash, complaint}} {
		log := step(complaint+"\n"+failed) + strings.Repeat(step("done\n"), passed) + step(traceback("a.py", 1, crash)+failed)
		if got := scanText(t, log).Signals; len(got) != 2 || got[0].Message != want[0] || got[1].Message != want[1] {
			t.Errorf("with %d steps between:\n%s", passed, describeSignals(got))
		}
	}
}

func TestRecordedChainComesFirst(t *testing.T) {
	log, err := os.ReadFile(testenv.Shared(t, "wire/github/job-logs-failed-pytorch.txt"))
	if err != nil {
		t.Fatal(err)
	}
	got := scanText(t, string(log)).Signals
	if len(got) != 2 || !strings.HasPrefix(got[0].Message, "OSError: We couldn't connect") ||
		!strings.Contains(got[0].StackTrace, "TimeoutError") {
		t.Error(describeSignals(got))
	}
}
