package extract

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestCauseLeadsInTheOutputOfOtherTools(t *testing.T) {
	for name, cause := range map[string]string{
		"bazel":          "no such target '//glaze:mix'",
		"ctest":          "cools_slowly",
		"docker":         "./fetch-assets: Permission denied",
		"mock-deps":      "No match for argument: pkgconfig(glaze)",
		"mypy":           "Incompatible return value type",
		"ninja":          "cannot open tables.def",
		"npm":            "'glaze-mixer@^2.0.0' is not in this registry",
		"phpunit":        "Failed asserting that 9 is identical to 5",
		"pip":            "pg_config executable not found",
		"rpmbuild-files": "/usr/share/man/man1/kiln.1.gz",
		"rpmbuild-patch": "1 out of 2 hunks FAILED",
		"rspec":          "expect(kiln.rate).to eq(5)",
		"shell":          "CHANNEL: unbound variable",
		"sphinx":         "nonexisting document 'glazes'",
		"terraform":      "Reference to undeclared input variable",
	} {
		log, err := os.ReadFile("testdata/unparsed/" + name + ".log")
		if err != nil {
			t.Fatal(err)
		}
		signals := scanText(t, "error: the cache is cold\n"+numberedLines("copied file %d\n", 500)+string(log)).Signals
		if len(signals) == 0 || !strings.Contains(signals[0].TestName+signals[0].Message+signals[0].StackTrace, cause) {
			t.Errorf("%s: want %q first, got\n%s", name, cause, describeSignals(signals))
		}
	}
}

func numberedLines(format string, count int) string {
	var lines strings.Builder
	for i := range count {
		fmt.Fprintf(&lines, format, i)
	}
	return lines.String()
}

func TestNoiseLeavesRoomForTheCause(t *testing.T) {
	const script = "case $KIND in\n  full) bake ;;\nesac"
	for name, c := range map[string]struct{ log, want, unwanted string }{
		"a warning made fatal, then progress": {
			"src/Kiln.hs:9:1: Warning:\n    The import of Glaze is redundant\n\nFailing due to -Werror.\n" +
				numberedLines("[%d of 99] Compiling one more module of the package\n", 99),
			"Glaze is redundant", "Compiling",
		},
		"a script quoted in the verdict": {
			"the oven is cold\nThe command \"" + script + "\" exited with 1.\n", "[unknown]\n1 the oven is cold", "full)",
		},
		"one complaint about many files": {
			"fatal: the index is locked\n" + numberedLines("error: no results in out/part%d.json\nmoving on\n", 90),
			"the index is locked", "\x1b",
		},
		"colours in caret notation": {
			"^[[31mFAILED^[[0m a.py::^[[1mtest_heat^[[0m - no match for ^[[:alpha:]]\n",
			"[test]\n1 FAILED a.py::test_heat - no match for ^[[:alpha:]]", "31m",
		},
	} {
		if text := scanText(t, c.log).Text(1000); !strings.Contains(text, c.want) || strings.Contains(text, c.unwanted) {
			t.Errorf("%s:\n%s", name, text)
		}
	}
}
