package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/hlx/hlx/internal/testkit/hlxtest"
)

func TestExtractAgainstABaseline(t *testing.T) {
	t.Parallel()
	m := extractMachine(t)
	const probe = "probe.c:1:2: error: unknown type name 'bool'\n"
	for name, log := range map[string]string{
		"green.log":  "+ left-pad@1.3.0\n" + probe + "restored one more package\n",
		"red.log":    "+ left-pad@2.0.1\n" + probe + "falling back to the mirror\n" + extractLog,
		"report.xml": `<testsuite tests="1"><testcase name="a"/></testsuite>`,
	} {
		if err := os.WriteFile(m.Path(name), []byte(log), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	out := m.Run("extract", "--baseline", "green.log", "red.log").Exits(0).Stdout
	for _, want := range []string{
		"1 signal\n[build]\n504 " + extractError, "[in the baseline too] 1\n", "left-pad 1.3.0 → 2.0.1\n", "\n3 falling back to the mirror\n",
	} {
		if strings.Count(out, want) != 1 {
			t.Errorf("want %q once in\n%s", want, out)
		}
	}
	hlxtest.Parse(t, m.Run("extract", "--baseline", "build.log.gz", "red.log", "--json").Exits(0).Stdout).
		Has(hlxtest.Want{"newLineCount": 3, "inBaseline.0.file": "src/Cart.cs"})
	if out := m.Run("extract", "--baseline", "green.log", "red.log", "--json", "--max-bytes", "900").Exits(0).Stdout; len(out) > 900 {
		t.Errorf("got %d bytes", len(out))
	}
	for _, pair := range [][2]string{
		{"gone.log", "red.log"}, {"cut.log.gz", "red.log"}, {"packed.log", "red.log"}, {"report.xml", "red.log"}, {"green.log", "."}, {"-", "-"},
	} {
		if failed := m.Run("extract", "--baseline", pair[0], pair[1]).Exits(1); failed.Stdout != "" {
			t.Errorf("%v prints %s", pair, failed.Stdout)
		}
	}
}
