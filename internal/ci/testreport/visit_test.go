package testreport

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
)

// goEvents writes each "action test output" as an event of the package p, with "-" for no test.
func goEvents(events ...string) string {
	var out strings.Builder
	for _, event := range events {
		parts := append(strings.SplitN(event, " ", 3), "")
		fmt.Fprintf(&out, `{"Action":%q,"Package":"p","Test":%q,"Output":%q}`+"\n", parts[0], strings.TrimPrefix(parts[1], "-"), parts[2]+"\n")
	}
	return out.String()
}

// Each failure is class|name|first line of the message|file:line|attempts|flaky.
var visited = []struct{ report, counts, failures string }{
	{`<testsuite><testcase classname="C" name="a" file="c.py" line="7"><failure message="m">s</failure><rerunFailure message="x"/></testcase>
		<testcase classname="C" name="b"><flakyError message="once"><stackTrace>s</stackTrace></flakyError></testcase></testsuite>`,
		"junit 2 1 0", "C|a|m|c.py:7|2|false C|b|once|:0|1|true"},
	{`<TestRun><Results><UnitTestResult testId="1" testName="a" outcome="Failed"/></Results>
		<TestDefinitions><UnitTest id="1"><TestMethod className="C, Assembly"/></UnitTest></TestDefinitions></TestRun>`,
		"trx 1 1 0", "C|a||:0|0|false"},
	{`<TestRun><UnitTest id="1"><TestMethod className="C"/></UnitTest><UnitTestResult testId="1" testName="a"/></TestRun>`, "trx 1 1 0",
		"C|a||:0|0|false"},
	{`<assembly><test name="C.a" type="C" source-file="c.cs" source-line="3" result="Fail"/></assembly>`, "xunit 1 1 0",
		"C|C.a||c.cs:3|0|false"},
	{`<test-run><test-suite site="Child"><failure><message>children</message></failure>
		<test-case fullname="C.a" classname="C" result="Failed"><failure><message>m</message></failure></test-case>
		<test-case result="Inconclusive"/></test-suite>
		<test-suite fullname="D" site="TearDown"><failure><message>down</message></failure></test-suite></test-run>`,
		"nunit3 2 1 1", "D||down|:0|0|false C|C.a|m|:0|0|false"},
	{`<test-results><test-suite><results><test-case name="a" success="False"/>
		<test-case executed="False"/></results></test-suite></test-results>`,
		"nunit2 2 1 1", "|a||:0|0|false"},
	{"go: downloading x\n" + goEvents("run A", "run A/b", "output A/b noise", "output A/b     a_test.go:5: m", "fail A/b", "fail A", "fail -"),
		"gotest-json 2 2 0", "p|A/b|m|a_test.go:5|0|false"},
	{goEvents("run A", "output A panic: test timed out after 1s", "fail -"), "gotest-json 1 1 0",
		"p|A|panic: test timed out after 1s|:0|0|false"},
	{goEvents("run A", "pass A", "run B"), "gotest-json 2 1 0", "p|B|the test did not finish|:0|0|false"},
	{`{"ImportPath":"p [p.test]","Action":"build-output","Output":"a.go:1:2: undefined: x\n"}` + "\n" +
		`{"Action":"fail","Package":"p","FailedBuild":"p [p.test]"}`,
		"gotest-json 0 0 0", "p||a.go:1:2: undefined: x|:0|0|false"},
}

func TestVisit(t *testing.T) {
	for _, c := range visited {
		var failures []string
		report, err := Parse(strings.NewReader(c.report), Options{Visit: func(f Failure) {
			message, _, _ := strings.Cut(f.Message, "\n")
			failures = append(failures, fmt.Sprintf("%s|%s|%s|%s:%d|%d|%t", f.Class, f.Name, message, f.File, f.Line, f.Attempts, f.Flaky))
		}})
		counts := fmt.Sprintf("%s %d %d %d", report.Format, report.Total, report.Failed, report.Skipped)
		if got := strings.Join(failures, " "); err != nil || counts != c.counts || got != c.failures || Sniff([]byte(c.report)) != report.Format {
			t.Errorf("%s:\ngot  %s %s, %v\nwant %s %s", c.report, counts, got, err, c.counts, c.failures)
		}
	}
}

func TestSniffLeavesLogsAlone(t *testing.T) {
	for _, text := range []string{"", "<html><body>", `{"Action":"deploy"}`, "one\ntwo\n" + goEvents("run A"), "output: <testsuite/>"} {
		if format := Sniff([]byte(text)); format != "" {
			t.Errorf("%q was taken for %s", text, format)
		}
	}
}

func FuzzVisit(f *testing.F) {
	for _, c := range visited {
		f.Add([]byte(c.report))
	}
	for _, c := range retried {
		f.Add([]byte(c.report))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		visits := 0
		r, err := Parse(bytes.NewReader(data), Options{Visit: func(Failure) { visits++ }})
		if err == nil && (r.Total != r.Passed+r.Failed+r.Skipped || r.Failed > 0 && visits == 0) {
			t.Errorf("%d visits of %+v", visits, r)
		}
	})
}
