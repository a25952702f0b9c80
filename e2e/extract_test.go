package e2e

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/hlx/hlx/internal/ci/extract"
	"github.com/hlx/hlx/internal/testkit/hlxtest"
)

const extractError = "src/Cart.cs(41,17): error CS0103: The name 'total' does not exist"

var extractLog = strings.Repeat("2026-01-02T03:04:05.0000000Z restored one more package\n", 500) +
	"2026-01-02T03:04:06.0000000Z \x1b[31m" + extractError + "\x1b[0m\n" +
	"2026-01-02T03:04:07.0000000Z ##[error]Bash exited with code '1'.\n"

func extractMachine(t *testing.T) hlxtest.Machine {
	t.Helper()
	m := hlxtest.NewMachine(t)
	var packed bytes.Buffer
	z := gzip.NewWriter(&packed)
	_, err := z.Write([]byte(extractLog))
	err = errors.Join(err, z.Close())
	for name, data := range map[string][]byte{
		"build.log": []byte(extractLog), "build.log.gz": packed.Bytes(), "cut.log.gz": packed.Bytes()[:packed.Len()-9],
		"plain.gz": []byte(extractLog), "packed.log": packed.Bytes(), "empty.log": nil,
	} {
		err = errors.Join(err, os.WriteFile(m.Path(name), data, 0o600))
	}
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestExtractReadsFilesGzipAndStandardInput(t *testing.T) {
	t.Parallel()
	m := extractMachine(t)
	want := m.Run("extract", "build.log").Exits(0).Stdout
	if !strings.HasPrefix(want, "log: 502 lines, 1 signal\n[build]\n501 "+extractError+"\n") {
		t.Errorf("got\n%s", want)
	}
	piped := m.Command("extract", "-")
	piped.Stdin = strings.NewReader(extractLog)
	for _, run := range []hlxtest.Result{m.Run("extract", "build.log.gz"), m.Start(piped)()} {
		if got := run.Exits(0).Stdout; got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
	m.Run("extract", "empty.log").Exits(0).Says("0 signals")
}

func TestExtractJSON(t *testing.T) {
	t.Parallel()
	m := extractMachine(t)
	for _, flags := range [][]string{nil, {"--max-bytes", "450"}} {
		var result extract.Result
		run := m.Run(append([]string{"extract", "build.log", "--json"}, flags...)...).Exits(0)
		run.Decode(&result)
		if len(result.Signals) != 1 || flags != nil && len(run.Stdout) > 450 {
			t.Fatalf("got %s", run.Stdout)
		}
		if s := result.Signals[0]; s.File != "src/Cart.cs" || s.Line != 41 || s.Category != "build" || s.Origin.FirstLine != 501 {
			t.Errorf("got %+v", s)
		}
	}
}

func TestExtractKeepsToMaxBytes(t *testing.T) {
	t.Parallel()
	m := extractMachine(t)
	for _, limit := range []int{1, 70, 120} {
		got := m.Run("extract", "build.log", "--max-bytes", fmt.Sprint(limit)).Exits(0).Stdout
		if len(got) > limit || limit > 1 && !strings.Contains(got, "501 src/Cart.cs") {
			t.Errorf("in %d bytes: %q", limit, got)
		}
	}
}

func TestExtractRefusesBadInput(t *testing.T) {
	t.Parallel()
	m := extractMachine(t)
	for args, want := range map[string]string{
		"absent.log": "absent.log", "cut.log.gz": "unexpected EOF", "plain.gz": "not gzip", "packed.log": "not text",
		"build.log --max-bytes 0": "positive", "build.log --json --max-bytes 5": "raise --max-bytes",
	} {
		if run := m.Run(strings.Fields("extract " + args)...).Exits(1); run.Stdout != "" || !strings.Contains(run.Stderr, want) {
			t.Errorf("%s: printed %q and %q", args, run.Stdout, run.Stderr)
		}
	}
}

// extractRun adds the folder run, and run.zip with the same files.
func extractRun(t *testing.T) hlxtest.Machine {
	t.Helper()
	m := extractMachine(t)
	var packed bytes.Buffer
	z, err := zip.NewWriter(&packed), os.Mkdir(m.Path("run"), 0o700)
	for name, content := range map[string]string{
		"a-flaky.xml": `<testsuite><testcase name="connects"><flakyFailure message="refused once"/></testcase></testsuite>`,
		"build.log":   extractLog, "build2.log": extractLog, "clean.log": "all is well\n", "cut.xml": "<testsuite><testcase/>",
		"shot.png":  "\x89PNG\r\n\x1a\n\x00\x00\x00\x00",
		"tests.xml": `<testsuite><testcase name="adds"><failure message="expected 2"/></testcase></testsuite>`,
	} {
		member, createErr := z.Create(name)
		_, writeErr := member.Write([]byte(content))
		err = errors.Join(err, createErr, writeErr, os.WriteFile(m.Path("run/"+name), []byte(content), 0o600))
	}
	if err = errors.Join(err, z.Close()); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(m.Path("run.zip"), packed.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	return m
}

func TestExtractReadsFoldersAndZips(t *testing.T) {
	t.Parallel()
	m := extractRun(t)
	got := m.Run("extract", "run", "--max-bytes", "99999").Exits(0).Stdout
	rest := got
	for _, want := range []string{
		"7 files: 4 with signals, 1 without, 1 unreadable, 1 skipped; 2 tests, 1 failed\n",
		"== run/build.log\n", extractError, "== run/tests.xml\n", "expected 2", "== run/build2.log\n", "== run/a-flaky.xml\n",
		"unreadable: run/cut.xml: the report ends", "skipped: run/shot.png: it is binary\n", "no signals: run/clean.log\n",
	} {
		found := false
		if _, rest, found = strings.Cut(rest, want); !found {
			t.Fatalf("%q is missing or out of order in\n%s", want, got)
		}
	}
	if zipped := m.Run("extract", "run.zip", "--max-bytes", "99999").Exits(0).Stdout; strings.ReplaceAll(zipped, "run.zip/", "run/") != got {
		t.Errorf("the zip gave\n%s", zipped)
	}
}

func TestExtractReadsSeveralArguments(t *testing.T) {
	t.Parallel()
	m := extractRun(t)
	piped := m.Command("extract", "-", "build.log.gz", "run/tests.xml", "./run/tests.xml")
	piped.Stdin = strings.NewReader(extractLog)
	m.Start(piped)().Exits(0).Says("3 files: 3 with signals").Says("== -\n").Says("== build.log.gz\n")
	for _, bad := range []string{"absent.log", "cut.log.gz"} {
		if run := m.Run("extract", "build.log", bad).Exits(1); !strings.Contains(run.Stdout, "unreadable: "+bad) || !strings.Contains(run.Stdout, "CS0103") {
			t.Errorf("printed %q and %q", run.Stdout, run.Stderr)
		}
	}
	m.Run("extract", "run/shot.png", "run/shot.png").Exits(1)
	m.Run("extract", "--schema", "run").Exits(0).Says(`"withoutSignals"`).Says(`"signature"`)
}

func TestExtractOfSeveralKeepsToMaxBytes(t *testing.T) {
	t.Parallel()
	m := extractRun(t)
	for _, limit := range []int{1, 90, 130, 300, 600, 1300} {
		got := m.Run("extract", "run", "--max-bytes", fmt.Sprint(limit)).Exits(0).Stdout
		if len(got) > limit || limit >= 300 && !strings.Contains(got, "CS0103") {
			t.Errorf("in %d bytes: %q", limit, got)
		}
	}
	for _, limit := range []int{900, 2000, 100_000} {
		var answer struct {
			Files []struct {
				Path string
				extract.Result
			}
			NotShown, WithoutSignals []string
			Unreadable, Skipped      []struct{ Path, Reason string }
			Unlisted                 int
		}
		run := m.Run("extract", "run", "--json", "--max-bytes", fmt.Sprint(limit)).Exits(0)
		run.Decode(&answer)
		named := len(answer.Files) + len(answer.NotShown) + len(answer.WithoutSignals) + len(answer.Unreadable) + len(answer.Skipped)
		if first := answer.Files[0]; len(run.Stdout) > limit || named+answer.Unlisted != 7 || first.Path != "run/build.log" || len(first.Signals) != 1 {
			t.Errorf("in %d bytes: %s", limit, run.Stdout)
		}
	}
}
