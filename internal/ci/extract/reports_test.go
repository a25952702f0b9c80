package extract

import (
	"fmt"
	"strings"
	"testing"
)

const failedReportCase = `<testcase classname="C" name="%s"><failure message="expected 1">%s</failure></testcase>`

func TestReportSignalsAreRankedFoldedAndCapped(t *testing.T) {
	report := `<testsuite><testcase name="f"><flakyFailure message="once"/></testcase>` +
		strings.Repeat(fmt.Sprintf(failedReportCase, "a", strings.Repeat("at x\n", 2000)), 3) + `</testsuite>`
	r, err := Extract(t.Context(), strings.NewReader(report))
	if err != nil || *r.Tests != (TestCounts{Total: 4, Failed: 3}) || len(r.Signals) != 2 {
		t.Fatalf("got %+v, %v", r, err)
	}
	if s := r.Signals[0]; s.TestClass != "C" || s.Count != 3 || len([]rune(s.StackTrace)) != MaxStackTrace || s.Flaky || !r.Signals[1].Flaky {
		t.Errorf("got %+v", r.Signals)
	}
}

func TestACutReportGivesItsFailuresAndNoTotals(t *testing.T) {
	r, err := Extract(t.Context(), strings.NewReader("<testsuite>"+fmt.Sprintf(failedReportCase, "a", "")))
	if err != nil || r.Tests != nil || len(r.Signals) != 1 || len(r.Warnings) != 1 {
		t.Errorf("got %+v, %v", r, err)
	}
	if _, err := Extract(t.Context(), strings.NewReader(`<testsuite><testcase name="a"/>`)); err == nil {
		t.Error("a cut report without failures passed for a good one")
	}
}

// goStream writes each "action test output" as an event of the package p, with "-" for no test, and each ">line" plainly.
func goStream(events ...string) string {
	var out strings.Builder
	for _, event := range events {
		if line, isPlain := strings.CutPrefix(event, ">"); isPlain {
			out.WriteString(line + "\n")
			continue
		}
		parts := append(strings.SplitN(event, " ", 3), "")
		fmt.Fprintf(&out, `{"Action":%q,"Package":"p","Test":%q,"Output":%q}`+"\n", parts[0], strings.TrimPrefix(parts[1], "-"), parts[2]+"\n")
	}
	return out.String()
}

func stockCase(name, message, output string) string {
	return fmt.Sprintf(`<testcase name=%q><failure message=%q/><system-out>%s</system-out></testcase>`, name, message, output)
}

func TestCausesThatAReportHidesAreFound(t *testing.T) {
	const unittest = "======================================================================\nFAIL: test_sum (a.T.test_sum)\n" +
		"----------------------------------------------------------------------\nTraceback (most recent call last):\n" +
		"  File \"a.py\", line 9, in test_sum\n    self.assertEqual(1, 2)\nAssertionError: 1 != 2\n"
	suite := func(parts ...string) string { return "<testsuite>" + strings.Join(parts, "") + "</testsuite>" }
	suiteOutput := "<system-err>" + unittest + "</system-err>"
	const timedOut = "panic: test timed out after 1s"
	// Each signal is category|test|a part of its message.
	for name, c := range map[string]struct {
		report string
		want   []string
	}{
		"Bazel":          {suite(stockCase("t", "exited with error code 1", ""), suiteOutput), []string{"test|t|1 != 2"}},
		"CTest":          {suite(stockCase("t", "Failed", "starting\n"+unittest+"done")), []string{"test|t|1 != 2"}},
		"last words":     {suite(stockCase("t", "", "starting\ngot 5\n---")), []string{"test|t|got 5"}},
		"a time-out":     {suite(stockCase("t", "Timeout", "waiting")), []string{"timeout|t|Timeout"}},
		"a real message": {suite(stockCase("t", "expected 1", unittest)), []string{"test|t|expected 1"}},
		"no program":     {suite(`<testcase name="t"><skipped message="Unable to find executable"/></testcase>`), []string{"test|t|Unable"}},
		"a shared stream": {
			suite(stockCase("test_sum", "Failed", ""), stockCase("other", "Failed", ""), suiteOutput),
			[]string{"test|test_sum|1 != 2", "test|other|Failed"},
		},
		"a passing test's": {suite(`<testcase name="t"><system-out>`+unittest+"</system-out></testcase>", suiteOutput), nil},
		"PHPUnit":          {suite(`<testcase name="t"><failure>CartTest::t` + "\nno sum</failure></testcase>"), []string{"test|t|no sum"}},

		"errors ahead of the events": {
			goStream("># q", ">q/a.go:1:2: undefined: x", ">q/a.go:2:2: undefined: y", ">too many errors", "pass -", ">FAIL\tq [build failed]"),
			[]string{"build||undefined: x"},
		},
		"errors of an import": {
			goStream("># q", ">q/a.go:1:2: undefined: x", "output - FAIL\tp [build failed]", "fail -"), []string{"build||undefined: x"},
		},
		"errors that were not kept": {goStream("pass -", ">FAIL\tq [build failed]"), []string{"build||q was not built"}},
		"a linker's warning":        {goStream("># p.test", ">ld: warning: no such folder", "run A", "pass A", "pass -"), nil},
		"a panic under a pass":      {goStream("run A", "output A "+timedOut, "pass A", "fail -"), []string{"timeout||" + timedOut}},
		"a panic that was printed": {goStream("run A", "output A panic: on purpose", "pass A", "run B", "output B no", "fail B", "fail -"),
			[]string{"test|B|no"}},
		"a panic and no end": {goStream("run A", "pass A", "output - "+timedOut), []string{"timeout||" + timedOut}},
		"a panic under no test": {
			goStream("run A", "run B", "output - "+timedOut, "output - running tests:\n\t\tA (1s)\np.B(0x1)", "fail -"),
			[]string{"timeout|A|" + timedOut, "test|B|did not finish"},
		},
	} {
		r, err := Extract(t.Context(), strings.NewReader(c.report))
		if err != nil || r.Format == FormatLog || len(r.Signals) != len(c.want) {
			t.Errorf("%s: got %+v, %v", name, r, err)
			continue
		}
		for i, s := range r.Signals {
			part, ok := strings.CutPrefix(c.want[i], fmt.Sprintf("%s|%s|", s.Category, s.TestName))
			if !ok || !strings.Contains(s.Message, part) {
				t.Errorf("%s: got %+v, want %s", name, s, c.want[i])
			}
		}
	}
}

func BenchmarkExtractReport(b *testing.B) {
	const event = `{"Time":"2026-01-02T03:04:05.678901234Z","Action":"%s","Package":"example.com/module/package","Test":"TestCase"%s}` + "\n"
	for name, report := range map[string]string{
		"junit": "<testsuite>" +
			strings.Repeat(`<testcase classname="com.example.module.ReaderTest" name="readsAcrossSegments" time="0.012"/>`+"\n", 50_000) +
			"</testsuite>",
		"gotest": strings.Repeat(fmt.Sprintf(event, "run", "")+fmt.Sprintf(event, "output",
			`,"Output":"=== RUN   TestCase\n"`)+fmt.Sprintf(event, "pass", `,"Elapsed":0`), 10_000),
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(report)))
			for b.Loop() {
				if _, err := Extract(b.Context(), strings.NewReader(report)); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
