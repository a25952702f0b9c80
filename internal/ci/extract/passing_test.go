package extract

import (
	"strings"
	"testing"
)

// inJob puts the columns of "gh run view --log" before each line.
func inJob(job, log string) string {
	var out strings.Builder
	for line := range strings.Lines(log) {
		out.WriteString(job + "\tTest\t2026-03-04T09:00:00.0000000Z " + line)
	}
	return out.String()
}

func TestANamesakesPassIsNoRetry(t *testing.T) {
	const (
		failed  = "CartTest > adds FAILED\n    java.lang.AssertionError at CartTest.java:9\n"
		passed  = "CartTest > adds PASSED\n"
		verdict = "* What went wrong:\nExecution failed for task ':test'.\n> There were failing tests. See the report at: index.html\n"
	)
	if signals := scanText(t, "> Task :test\n"+failed+passed).Signals; len(signals) != 1 || !signals[0].Flaky {
		t.Errorf("a retry:\n%s", describeSignals(signals))
	}
	for name, log := range map[string]string{
		"another package":   "shop.a." + failed + "shop.b." + passed,
		"another container": "jdk17-1  | " + failed + "jdk21-1  | " + passed,
		"another job":       inJob("jdk17", failed) + inJob("jdk21", passed),
		"another command":   "+ gradle test\n> Task :test\n" + failed + "+ gradle test -Pjdk=21\n> Task :test\n" + passed,
		"another method":    strings.ReplaceAll(failed+passed, "adds", "[1] true"),
		"a task that fails": "> Task :test\n" + failed + passed + verdict,
	} {
		if signals := scanText(t, log).Signals; len(signals) == 0 || signals[0].Flaky || signals[0].TestName == "" {
			t.Errorf("%s:\n%s", name, describeSignals(signals))
		}
	}
}

func TestAPassAccountsOnlyForItsOwnOutput(t *testing.T) {
	const log = "tests-1  | === RUN   TestPing\napi-1    | fatal: DB_URL is not set\ntests-1  | --- PASS: TestPing (0.00s)\n"
	for _, log := range []string{log, "tests-1  | starting\napi-1    | starting\n" + log} {
		if signals := scanText(t, log).Signals; len(signals) != 1 {
			t.Errorf("another container's complaint:\n%s", describeSignals(signals))
		}
	}
	if signals := scanText(t, "=== RUN   TestA\n    a_test.go:9: error: as planned\n--- PASS: TestA (0.00s)\n").Signals; len(signals) > 0 {
		t.Errorf("its own:\n%s", describeSignals(signals))
	}
}

func TestALineOfAnotherContainerDoesNotSplitATasksAccount(t *testing.T) {
	const log = "app-1  | web:test: --- FAIL: TestAdds (0.00s)\ndb-1   | ready\napp-1  | web:test:     cart_test.go:9: got 4\n"
	if signals := scanText(t, log).Signals; len(signals) != 1 || signals[0].Message != "cart_test.go:9: got 4" {
		t.Error(describeSignals(signals))
	}
}

func TestEveryFailedJobHasASignal(t *testing.T) {
	failedStep := func(output string) string {
		return "##[group]Run make\n" + output + "\n##[error]Process completed with exit code 1.\n"
	}
	log := inJob("pack", failedStep("the theme has two names")) + inJob("build", failedStep("cart.c:9:3: error: stray byte")) +
		inJob("docs", failedStep("cannot open index.md"))
	if signals := scanText(t, log).Signals; len(signals) != 3 {
		t.Error(describeSignals(signals))
	}
}

func TestSignaturesThatSayNothingAreGeneric(t *testing.T) {
	for log, want := range map[string]bool{
		"Exception in thread \"main\" java.lang.NullPointerException\n\tat shop.Cart.total(Cart.java:9)\n":          true,
		"Exception in thread \"main\" java.io.IOException: the cart is locked\n\tat shop.Cart.total(Cart.java:9)\n": false,
		"##[group]Run make\nbuilding part one\n##[error]The operation was canceled.\n":                              true,
	} {
		if signals := scanText(t, log).Signals; len(signals) == 0 || signals[0].Generic != want {
			t.Errorf("%s\n%s", log, describeSignals(signals))
		}
	}
}

func TestATryThatNobodyRecordedHasOneSignature(t *testing.T) {
	log := scanText(t, "test_a.py::test_b RERUN\ntest_a.py::test_b PASSED\n").Signals
	const one = `<testcase classname="test_a" name="test_b"/>`
	report, err := Extract(t.Context(), strings.NewReader(`<testsuite name="pytest">`+one+one+`</testsuite>`))
	if err != nil || len(log) != 1 || len(report.Signals) != 1 || log[0].Signature != report.Signals[0].Signature {
		t.Error(err, describeSignals(log), describeSignals(report.Signals))
	}
}

func TestAFailureBetweenTwoPassesOfAMethodStands(t *testing.T) {
	const open = `<testcase classname="shop.CartTest" name="adds()">`
	const report = `<testsuite>` + open + `</testcase>` + open + `<failure message="4"/></testcase>` + open + `</testcase></testsuite>`
	r, err := Extract(t.Context(), strings.NewReader(report))
	if err != nil || len(r.Signals) != 1 || r.Signals[0].Flaky || r.Tests.Failed != 1 {
		t.Error(err, describeSignals(r.Signals))
	}
}

func TestAnErrorAtTheEndOfAContinuedLineIsFound(t *testing.T) {
	const stamp = "2026-03-04T09:00:00.000000Z 01O"
	log := stamp + " copying\n" + strings.Repeat(stamp+"+ one more file\n", 1000) + stamp + "+ error: the theme is invalid\n"
	if signals := scanText(t, log).Signals; len(signals) == 0 || !strings.Contains(signals[0].Message, "the theme is invalid") {
		t.Error(describeSignals(signals))
	}
}
