package testreport

import (
	"fmt"
	"strings"
	"testing"
)

// junitTries writes each "name" as a case that passed, each "name!" as one that failed, and each "name?" as skipped.
func junitTries(class, names string) string {
	var out strings.Builder
	for name := range strings.SplitSeq(names, ",") {
		child := map[byte]string{'!': `<failure message="m"/>`, '?': "<skipped/>"}[name[len(name)-1]]
		fmt.Fprintf(&out, `<testcase classname=%q name=%q>%s</testcase>`, class, strings.TrimRight(name, "!?"), child)
	}
	return out.String()
}

func suiteOf(start, class, names string) string {
	return start + junitTries(class, names) + "</testsuite>"
}

func gradle(names string) string { return suiteOf("<testsuite><properties/>", "a.CartTest", names) }
func pytest(names string) string { return suiteOf(`<testsuite name="pytest">`, "test_a", names) }

func gotestsum(names string) string {
	return suiteOf(`<testsuite><properties><property name="go.version"/></properties>`, "p", names)
}

// goRuns writes each run of the package p, whose tests are given as to junitTries.
func goRuns(runs ...string) string {
	var events []string
	for _, run := range runs {
		end := "pass -"
		for name := range strings.SplitSeq(run, ",") {
			if name, hasFailed := strings.CutSuffix(name, "!"); hasFailed {
				events, end = append(events, "run "+name, "output "+name+" m", "fail "+name), "fail -"
			} else {
				events = append(events, "run "+name, "pass "+name)
			}
		}
		events = append(events, end)
	}
	return goEvents(events...)
}

// idTries writes each "id:name" or "id:name!" by a format that takes those and an outcome.
func idTries(format, tries string) string {
	var out strings.Builder
	for one := range strings.SplitSeq(tries, ",") {
		one, hasFailed := strings.CutSuffix(one, "!")
		id, name, _ := strings.Cut(one, ":")
		fmt.Fprintf(&out, format, id, name, map[bool]string{false: "Passed", true: "Failed"}[hasFailed])
	}
	return out.String()
}

func trx(tries string) string {
	return "<TestRun>" + idTries(`<UnitTestResult testId=%q testName=%q outcome=%q/>`, tries) + "</TestRun>"
}

func nunit(tries string) string {
	return "<test-run>" + idTries(`<test-case id=%q fullname=%q result=%q/>`, tries) + "</test-run>"
}

const playwrightFlake = `<system-out>[[ATTACHMENT|test-results/a/error-context.md]]</system-out></testcase></testsuite>`

// Each answer is the total, the failed, and the failures: with ~ if flaky, ? if doubtful, and the tries if several.
var retried = map[string]struct{ report, want string }{
	"Gradle":                       {gradle("ok(),a()!,b()!,a(),b()!"), "3 1 a()~ b() b()"},
	"Gradle, JUnit 4":              {gradle("ok,a!,a!,a"), "2 0 a~2"},
	"Gradle, a whole class":        {gradle("ok(),a()!,ok(),a()"), "2 0 a()~"},
	"Gradle, failed again":         {gradle("a()!,a(),a()!"), "1 1 a() a()"},
	"Gradle, skipped on retry":     {gradle("a()!,a()?"), "1 1 a()"},
	"Gradle, two methods' cases":   {gradle("[1] x!,[1] x"), "2 1 [1] x?"},
	"Gradle, cases named by value": {gradle("RED!,BLUE,RED,BLUE"), "4 1 RED?"},
	"Jest, one title twice":        {suiteOf("<testsuite>", "Cart adds", "Cart adds!,Cart adds"), "2 1 Cart adds?"},
	"Mocha, a method as a title":   {suiteOf("<testsuite>", "cart.test.js", "add()!,add()"), "2 1 add()?"},
	"TestNG, rows":                 {suiteOf("<testsuite>", "a.CartTest", "adds!,adds"), "2 1 adds?"},
	"two platforms":                {"<testsuites>" + gradle("a()!") + gradle("a()") + "</testsuites>", "2 1 a()"},

	"pytest":                 {pytest("a,a,b,b,b!"), "2 1 a~ b3"},
	"pytest, and a teardown": {pytest("a!,a!,ok"), "2 1 a a"},
	"pytest, on each worker": {pytest("a!,b,a,b"), "4 1 a?"},

	"gotestsum":            {gotestsum("A!,B/x!,B/y!,B!,B/x!,B!,Ok,A,B/y,B"), "5 2 A~ B/x B/x B/y~"},
	"gotestsum, -count=2":  {gotestsum("A!,Ok,A,Ok"), "4 1 A?"},
	"go":                   {goRuns("Ok,A!,B!", "A", "B!"), "3 1 A~ B B"},
	"go, only failures":    {goRuns("A!,B!", "A", "B!"), "2 1 A~ B B"},
	"go, -count=2":         {goRuns("A!,A"), "2 1 A?"},
	"go, two platforms":    {goRuns("Ok,A!", "Ok,A"), "4 1 A?"},
	"go, all failed there": {goRuns("A!,B!", "A,B"), "4 2 A? B?"},
	"go, other build tags": {goRuns("A!", "A,New"), "3 1 A?"},

	"TRX":                 {trx("1:ok,2:a!,3:b!,2:a,3:b!"), "3 1 a~ b b"},
	"TRX, two classes":    {trx("1:a!,2:a"), "2 1 a"},
	"TRX, rows":           {trx("1:a (Int32[])!,1:a (Int32[])"), "2 1 a (Int32[])?"},
	"TRX, two frameworks": {trx("1:ok,2:a!,1:ok,2:a"), "4 1 a?"},
	"NUnit":               {nunit("1:ok,2:a!,2:a"), "2 0 a~"},
	"NUnit, cases alike":  {nunit("1:a(1)!,2:a(1)"), "2 1 a(1)"},

	"Playwright":                 {`<testsuite><testcase name="a">` + playwrightFlake, "1 0 a~"},
	"Playwright, meant to fail":  {`<testsuite><testcase name="a"><properties><property name="fail"/></properties>` + playwrightFlake, "1 0"},
	"Flank":                      {`<testsuite flakes="1"><testcase name="a" flaky="true"><failure/></testcase></testsuite>`, "1 0 a~"},
	"only annotated to be flaky": {`<testsuite><testcase name="a" flaky="true"><failure/></testcase></testsuite>`, "1 1 a"},
}

func TestRetries(t *testing.T) {
	for name, c := range retried {
		failures, rows := "", 0
		report := mustParse(t, c.report, Options{Each: func(Result, bool) { rows++ }, Visit: func(f Failure) {
			failures += " " + f.Name + map[bool]string{true: "~"}[f.Flaky] + map[bool]string{true: "?"}[f.Doubtful]
			if f.Attempts > 1 {
				failures += fmt.Sprint(f.Attempts)
			}
		}})
		if got := fmt.Sprint(report.Total, report.Failed) + failures; got != c.want || rows != report.Total {
			t.Errorf("%s: got %q in %d rows, want %q", name, got, rows, c.want)
		}
	}
}

func TestARetryPastTheBoundLeavesTheFailure(t *testing.T) {
	between := strings.Repeat(`<testcase name="other"/>`, maxHeldBytes/tryBytes)
	text := "<testsuite>" + junitTries("A", "a()!") + between + junitTries("A", "a()") + "</testsuite>"
	report, err := Parse(strings.NewReader(text), Options{})
	if err != nil || report.Failed != 1 || report.Total != maxHeldBytes/tryBytes+2 {
		t.Errorf("got %+v, %v", report, err)
	}
}

func TestBothEndsOfLongOutputAreKept(t *testing.T) {
	lines := strings.Repeat("a &lt; b\n", 50_000)
	text := `<testsuite><testcase name="t"><failure/><system-out>first` + lines +
		"<![CDATA[" + lines + "&lt;last]]></system-out></testcase></testsuite>"
	output := ""
	report := mustParse(t, text, Options{Visit: func(f Failure) { output = f.Output }})
	if !strings.HasPrefix(output, "firsta < b\n") || !strings.HasSuffix(output, "&lt;last") || len(output) > outputHeadBytes+outputTailBytes {
		t.Errorf("got %d bytes: %.30q", len(output), output)
	}
	if row := report.Results[0]; !strings.HasSuffix(row.StackTrace, "last") {
		t.Errorf("got %+v", row)
	}
}
