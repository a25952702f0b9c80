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

func BenchmarkExtractReport(b *testing.B) {
	const event = `{"Time":"2026-01-02T03:04:05.678901234Z","Action":"%s","Package":"example.com/module/package","Test":"TestCase"%s}` + "\n"
	for name, report := range map[string]string{
		"junit":  "<testsuite>" + strings.Repeat(`<testcase classname="com.example.module.ReaderTest" name="readsAcrossSegments" time="0.012"/>`+"\n", 50_000) + "</testsuite>",
		"gotest": strings.Repeat(fmt.Sprintf(event, "run", "")+fmt.Sprintf(event, "output", `,"Output":"=== RUN   TestCase\n"`)+fmt.Sprintf(event, "pass", `,"Elapsed":0`), 10_000),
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
