package compare

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"github.com/hlx/hlx/internal/ci/extract"
	"github.com/hlx/hlx/internal/text"
)

func extractOf(t *testing.T, green, red string) Extraction {
	t.Helper()
	e, err := Extract(t.Context(), strings.NewReader(green), strings.NewReader(red))
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func TestNewLinesIgnoreTimesIDsAndOrder(t *testing.T) {
	e := extractOf(t,
		"2026-01-02T03:04:05.0000000Z built in 1.5s\nHEAD is 3f2a9c1d77\nwrote /tmp/a81723/out.txt\n\x1b[32mdone\x1b[0m\n",
		"done\nwrote /tmp/b99812/out.txt\nusing the mirror\n2026-02-03T04:05:06.0000000Z built in 12.25s\nHEAD is 99ab01c2e3\n"+
			"error: no such table\nusing the mirror\n")
	got := strings.Join(text.Map(e.NewLines, Line.row), "")
	if want := "6 error: no such table\n3 using the mirror\n"; got != want || e.NewLineCount != 2 {
		t.Errorf("got %d:\n%s", e.NewLineCount, got)
	}
}

func TestVersionsThatMoved(t *testing.T) {
	for line, name := range map[string]string{
		"+ left-pad@%s":                                     "left-pad",
		"+ @types/node %s":                                  "@types/node",
		"Collecting requests==%s":                           "requests",
		"Successfully installed idna-3.4 urllib3-%s":        "urllib3",
		"go: downloading golang.org/x/net v%s":              "golang.org/x/net",
		"   Compiling serde v%s":                            "serde",
		"Setting up libssl3 (%s) ...":                       "libssl3",
		"Downloaded https://r.test/org/guava/guava-%s.jar":  "guava",
		"[INFO] +- org.slf4j:slf4j-api:jar:%s:compile":      "org.slf4j:slf4j-api",
		"Pulling docker.io/library/node:%s-alpine":          "docker.io/library/node",
		"git version %s":                                    "git",
		"  node-version: %s":                                "node",
		"Current runner version: '%s'":                      "runner",
		"Image: ubuntu-24.04\nVersion: %s":                  "ubuntu-24.04",
		"Task         : Bash\nHelp : no\nVersion      : %s": "Bash",
		"Found in cache @ /opt/hostedtoolcache/go/%s/x64":   "go",
		"connected to db 10.%s":                             "",
		"upgrade to %s":                                     "",
	} {
		want := ""
		if name != "" {
			want = name + " 1.3.0 → 2.0.1"
		}
		e := extractOf(t, fmt.Sprintf(line, "1.3.0"), fmt.Sprintf(line, "2.0.1"))
		if got := strings.Join(text.Map(e.Versions, Moved.String), "; "); got != want {
			t.Errorf("%q gives %q, want %q", line, got, want)
		}
	}
	e := extractOf(t, "ok pkg 0.02s\nTotal time: 4.9 s\ncoverage 81.5%\na@1.0.0\nb@1.0.0", "ok pkg 0.31s\nTotal time: 7.1 s\ncoverage 80.1%\na@1.0.0 a@2.0.0")
	if len(e.Versions) > 0 {
		t.Errorf("measures, additions and what the log never reached have moved: %v", e.Versions)
	}
}

func TestASignalOfTheBaselineIsSetApartUnlessItGrew(t *testing.T) {
	const old, fresh = "a.c:1:2: error: unknown type name 'probe'\n", "b.c:3:4: error: 'total' undeclared\n"
	e := extractOf(t, old, old+"linking\n"+fresh)
	if len(e.Signals) != 1 || e.Signals[0].File != "b.c" || len(e.InBaseline) != 1 {
		t.Errorf("got\n%s", e.Text(4000))
	}
	if e := extractOf(t, old, old+"again\n"+strings.Replace(old, "1:2", "9:2", 1)); len(e.InBaseline) != 0 {
		t.Errorf("got\n%s", e.Text(4000))
	}
}

func TestAReadErrorOfEitherLogIsReturned(t *testing.T) {
	broken := func() io.Reader {
		return io.MultiReader(strings.NewReader("a\n"), iotest.ErrReader(io.ErrUnexpectedEOF))
	}
	for _, pair := range [][2]io.Reader{{broken(), strings.NewReader("a")}, {strings.NewReader("a"), broken()}} {
		if _, err := Extract(t.Context(), pair[0], pair[1]); err == nil {
			t.Error("no error")
		}
	}
}

func TestTheErrorOutlastsManyNewLines(t *testing.T) {
	var log strings.Builder
	log.WriteString("error: no such table\n")
	for i := range 5000 {
		fmt.Fprintf(&log, "step %c%c%c\n", 'g'+i%20, 'g'+i/20%20, 'g'+i/400)
	}
	e := extractOf(t, "", log.String())
	if len(e.NewLines) != MaxLines || e.NewLines[0].Number != 1 || e.NewLineCount < 4900 {
		t.Errorf("%d of %d lines, the first %v", len(e.NewLines), e.NewLineCount, e.NewLines[0])
	}
}

func FuzzExtract(f *testing.F) {
	f.Add("+ a@1.0.0\nImage: x\nVersion: 1.2", "+ a@2.0.0-rc.1\nImage: x\nVersion: 1.3\n::error::\x1b[1mno\r##vso[task.complete]", 300)
	f.Add("version 1.1", "\xff\xfe1.1.", 1)
	f.Fuzz(func(t *testing.T, green, red string, maxBytes int) {
		e, err := Extract(t.Context(), strings.NewReader(green), strings.NewReader(red))
		if err != nil || maxBytes < 1 || maxBytes > 1<<20 {
			return
		}
		out := e.Text(maxBytes)
		if len(out) > maxBytes || !utf8.ValidString(out) || strings.Contains(out, "\x1b") || strings.Contains(out, "##vso[") {
			t.Errorf("in %d bytes: %q", maxBytes, out)
		}
		for more := true; more; {
			e, more = e.Shorten()
		}
		if same := extractOf(t, red, red); same.NewLineCount+len(same.Versions) > 0 {
			t.Errorf("a log differs from itself: %+v", same.Difference)
		}
	})
}

func TestHowNearAChangedFileIs(t *testing.T) {
	signals := []extract.Signal{
		{File: `D:\a\web\src\cart\total_test.go`, Message: "the name is wrong", StackTrace: "at round (lib/money.js:3)"},
		{TestClass: "Shop.TaxRateTests", TestName: "Adds", File: "pkg/index.ts"},
	}
	for file, want := range map[string]Nearness{
		"src/cart/total_test.go": Named, "src/cart/total.go": Namesake, "api/tax_rate.py": Namesake, "web/lib/money.js": Namesake,
		"src/cart/item.go": Beside, "web/yarn.lock": Beside, "docs/name.md": Unrelated, "other/index.ts": Unrelated, "README.md": Unrelated,
	} {
		if got := CluesOf(signals, true).Nearness(file); got != want {
			t.Errorf("%s is %d, want %d", file, got, want)
		}
	}
	if CluesOf(signals, false).Nearness("yarn.lock") != Unrelated {
		t.Error("a lock file is suspect although no version moved")
	}
}
