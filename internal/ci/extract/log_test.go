package extract

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"github.com/hlx/hlx/internal/testkit/testenv"
)

func scanText(t testing.TB, log string) Result {
	t.Helper()
	result, err := extractLog(t.Context(), strings.NewReader(log))
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// sampleLogs returns the logs under testdata/cases, by folder and name.
func sampleLogs(t testing.TB) map[string]string {
	t.Helper()
	paths, _ := filepath.Glob("testdata/cases/*/*.log")
	logs := map[string]string{}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		logs[filepath.Base(filepath.Dir(path))+"/"+filepath.Base(path)] = string(data)
	}
	return logs
}

func describeSignals(signals []Signal) string {
	var out strings.Builder
	for _, s := range signals {
		fmt.Fprintf(&out, "  %s, %s, lines %d-%d, x%d", s.Category, s.Origin.Parser, s.Origin.FirstLine, s.Origin.LastLine, s.Count)
		for _, fact := range []struct {
			holds bool
			text  string
		}{
			{s.Flaky, "flaky"}, {s.Generic, "generic"}, {s.TestName != "", "test " + s.Test()},
			{s.File != "", fmt.Sprintf("at %s:%d", s.File, s.Line)}, {len(s.Places) > 0, fmt.Sprint(len(s.Places), " places")},
		} {
			if fact.holds {
				out.WriteString(", " + fact.text)
			}
		}
		fmt.Fprintf(&out, "\n    %s\n", s.Message)
	}
	return out.String()
}

func TestGeneratedSignalsOfCases(t *testing.T) {
	logs, byFolder := sampleLogs(t), map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(logs)) {
		folder, file, _ := strings.Cut(name, "/")
		byFolder[folder] += file + "\n" + describeSignals(scanText(t, logs[name]).Signals)
	}
	for folder, signals := range byFolder {
		testenv.Generated(t, "internal/ci/extract/testdata/cases/"+folder+"/signals.txt", []byte(signals))
	}
}

// A parser that gives no signals of its own must change those of its cases.
func TestEveryParserDecidesItsCases(t *testing.T) {
	logs := sampleLogs(t)
	for i, p := range logParsers {
		cases := 0
		for name, log := range logs {
			if !strings.HasPrefix(name, p.name+"/") {
				continue
			}
			cases++
			with := scanText(t, log)
			logParsers[i].parse = func(logView) (logMatch, bool) { return logMatch{}, false }
			without := scanText(t, log)
			logParsers[i].parse = p.parse
			if len(with.Signals) == 0 || reflect.DeepEqual(with, without) {
				t.Errorf("%s is read the same without its parser:\n%s", name, describeSignals(with.Signals))
			}
		}
		if cases == 0 {
			t.Errorf("the parser %s has no case in testdata/cases/%[1]s", p.name)
		}
	}
}

func TestDecorationChangesNothing(t *testing.T) {
	for name, log := range sampleLogs(t) {
		if strings.Contains(log, "\r") {
			continue // It has progress of its own.
		}
		decorated := "\ufeff"
		for line := range strings.Lines(log) {
			decorated += "2026-01-02T03:04:05.6789012Z 10%\r\x1b[2K\x1b[31m" + strings.TrimSuffix(line, "\n") + "\x1b[0m\r\n"
		}
		wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(log)
		want := scanText(t, log)
		for _, in := range []io.Reader{strings.NewReader(decorated), iotest.OneByteReader(strings.NewReader(decorated)),
			strings.NewReader(wide)} {
			if got, err := extractLog(t.Context(), in); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%s: got %v\n%s\nwant\n%s", name, err, got.Text(4000), want.Text(4000))
			}
		}
	}
}

func TestCauseIsFoundAnywhereInALongLog(t *testing.T) {
	const filler = "  copied one more file to the output folder\n"
	for name, log := range sampleLogs(t) {
		if startsWithAny(name, "passing/", "usage/", "tally/") {
			continue // Their causes are faint by design, and count only near the end.
		}
		want := scanText(t, log).Signals[0]
		for _, ahead := range []int{955, 1115, 3000} {
			got := scanText(t, strings.Repeat(filler, ahead)+log+"\ndone\n"+strings.Repeat(filler, 2000)).Signals
			if len(got) == 0 || got[0].Signature != want.Signature || got[0].Origin.FirstLine != ahead+want.Origin.FirstLine {
				t.Errorf("%s after %d lines: %s", name, ahead, describeSignals(got))
			}
		}
	}
}

func TestHugeLinesKeepTheNumbering(t *testing.T) {
	log := strings.Repeat("x", 3*chunkBytes) + "\n" + strings.Repeat("12%\r", chunkBytes) + "\na.c:1:1: error: stray byte"
	if r := scanText(t, log); r.Lines != 3 || len(r.Signals) != 1 || r.Signals[0].Origin.FirstLine != 3 {
		t.Errorf("%d lines: %s", r.Lines, describeSignals(r.Signals))
	}
}

func TestAnErrorLateInALongLineIsFound(t *testing.T) {
	const complaint = "src/cart.c:7:3: error: stray byte"
	want := scanText(t, complaint).Signals[0]
	for _, filler := range []string{"x", "-Iinclude ", "."} {
		for _, ahead := range []int{4000, 4080, 4200, 7930, 20_000, chunkBytes - 20, 3*chunkBytes + 11} {
			log := "one\n" + strings.Repeat(filler, ahead/len(filler)) + " " + complaint + "\nthree\n"
			r := scanText(t, log)
			if len(r.Signals) == 0 || !strings.HasSuffix(r.Signals[0].Message, want.Message) || r.Signals[0].Origin.FirstLine != 2 || r.Lines != 3 ||
				!strings.Contains(r.Text(4000), complaint) {
				t.Errorf("after %d bytes of %q: %.600s", ahead, filler, describeSignals(r.Signals))
			}
		}
	}
}

func TestFloodIsBoundedAndCounted(t *testing.T) {
	var log strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&log, "A.cs(1,1): error CS0103: The name 'Item%s' does not exist\n", lettersOf(i))
	}
	r, err := Extract(t.Context(), strings.NewReader(log.String()))
	if err != nil || len(r.Signals) != MaxSignals || r.Omitted != 2000-MaxSignals || r.Signals[0].Origin.FirstLine != 1 {
		t.Fatalf("%d signals, %d omitted, %v", len(r.Signals), r.Omitted, err)
	}
	if text := r.Text(1000); !strings.HasSuffix(text, " more not shown)\n") {
		t.Errorf("the text hides signals silently:\n%s", text)
	}
}

func TestNamesakesThatFailDifferentlyStayApart(t *testing.T) {
	const first, second = "--- FAIL: TestOpen (0.1s)\n    a_test.go:3: locked\n", "--- FAIL: TestOpen (0.1s)\n    b_test.go:3: empty\n"
	if signals := scanText(t, first+second+first).Signals; len(signals) != 2 || signals[0].Count != 2 {
		t.Error(describeSignals(signals))
	}
}

func TestHealthyLogHasNoSignal(t *testing.T) {
	r := scanText(t, "Compiling error-chain v0.12\n  ✓ fails on bad input\ntest errors::timeout ... ok\n"+
		"a.c:3:1: warning: unused variable\nTests run: 9, Failures: 0, Errors: 0\n    0 Error(s)\ngcc -Werror -c error.c\n")
	if len(r.Signals) > 0 {
		t.Error(describeSignals(r.Signals))
	}
}

func TestFailedReadIsAnError(t *testing.T) {
	_, err := Extract(t.Context(), io.MultiReader(strings.NewReader(strings.Repeat("fine\n", 50_000)), iotest.ErrReader(io.ErrUnexpectedEOF)))
	if !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("a cut log gave %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Extract(ctx, strings.NewReader("fine\n")); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled call gave %v", err)
	}
}

func TestTextIsInert(t *testing.T) {
	text := scanText(t, "error: \x1b]0;title\a\x07 ##vso[task.complete]\n::add-mask::failed\n").Text(4000)
	if containsAny(text, "\x1b", "\x07", "##vso[", "\n::") || !strings.Contains(text, "1 error: ") {
		t.Errorf("%q", text)
	}
}

func FuzzLog(f *testing.F) {
	for _, log := range sampleLogs(f) {
		f.Add(log, uint16(len(log)/2))
	}
	f.Fuzz(func(t *testing.T, log string, maxBytes uint16) {
		r := scanText(t, log)
		if text := r.Text(int(maxBytes)); len(text) > int(maxBytes) || !utf8.ValidString(text) || strings.Contains(text, "\x1b") {
			t.Errorf("text for %d bytes: %q", maxBytes, text)
		}
		for _, s := range r.Signals {
			checkSignalBounds(t, s)
			if o := s.Origin; o.FirstLine < 1 || o.FirstLine > o.LastLine || o.LastLine > r.Lines {
				t.Errorf("origin %+v in %d lines", o, r.Lines)
			}
		}
	})
}

func FuzzMessage(f *testing.F) {
	for _, log := range sampleLogs(f) {
		f.Add("Adds(1)", log)
	}
	f.Fuzz(func(t *testing.T, name, text string) {
		checkSignalBounds(t, FromTest(name, name, text, text))
		if s, ok := FromMessage(text); ok {
			checkSignalBounds(t, s)
		}
	})
}

func checkSignalBounds(t *testing.T, s Signal) {
	t.Helper()
	if s.Signature == "" || s.Category == "" || s.Count < 1 || !utf8.ValidString(s.Message+s.StackTrace+s.TestName+s.File) ||
		utf8.RuneCountInString(s.Message) > MaxMessage || utf8.RuneCountInString(s.StackTrace) > MaxStackTrace {
		t.Errorf("unsound signal %+v", s)
	}
}
