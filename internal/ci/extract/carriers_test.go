package extract

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hlx/hlx/internal/testkit/testenv"
)

// carrierForms put before a line what each CI or wrapper does. n counts the lines from 0.
var carrierForms = map[string]func(n int, line string) string{
	"gh": func(n int, line string) string {
		if !hasShape(strings.TrimPrefix(line, "\ufeff"), "0000-00-00T") {
			line = fmt.Sprintf("2026-03-04T09:00:%02d.0731917Z %s", n%60, line)
		}
		return "unit (ubuntu-latest)\tUNKNOWN STEP\t" + line
	},
	"gitlab":           stamped("2026-03-04T09:00:%02d.073191Z 01O "),
	"jenkins pipeline": stamped("[2026-03-04T09:00:%02d.073Z] "),
	"jenkins page":     stamped("09:00:%02d  "),
	"jenkins elapsed":  stamped("00:03:%02d.120 "),
	"teamcity":         stamped("[09:00:%02d]W:\t [Step 2/3] "),
	"buildkite":        stamped("\x1b_bk;t=17726148000%02d\a"),
	"buildkit":         stamped("#9 %d.3 "),
	"cloud build":      labelled(`Step #2 - "main": `),
	"compose":          labelled("web-1  | "),
	"named container":  labelled("shop  | "),
	"turborepo":        labelled("@shop/web:ci: "),
	"nx":               labelled("\x1b[1m\x1b[34mstorefront:\x1b[39m\x1b[22m "),
	"pnpm":             labelled("packages/web ci: "),
	"concurrently":     labelled("[0] "),
	"act":              labelled("[CI/main]   | "),
}

func stamped(format string) func(int, string) string {
	return func(n int, line string) string { return fmt.Sprintf(format, n%60) + line }
}

func labelled(label string) func(int, string) string {
	return func(_ int, line string) string { return label + line }
}

func wrapped(log string, carry func(int, string) string) string {
	var out strings.Builder
	n := 0
	for line := range strings.Lines(log) {
		out.WriteString(carry(n, line))
		n++
	}
	return out.String()
}

func firstSignal(t *testing.T, log string) string {
	t.Helper()
	signals := scanText(t, log).Signals
	if len(signals) == 0 {
		return "none"
	}
	s := signals[0]
	return fmt.Sprintf("%s %s line %d %q %s:%d %s", s.Signature, s.Category, s.Origin.FirstLine, s.Test(), s.File, s.Line, s.Message)
}

func checkCarrier(t *testing.T, carrier, name, log, want string) {
	t.Helper()
	// A label that a tool might print itself is known only by what follows it, which a few lines may not show.
	if containsAny(carrier, "named", "nx", "concurrently") {
		log, want = "\n\n\n"+log, firstSignal(t, "\n\n\n"+log)
	}
	if got := firstSignal(t, wrapped(log, carrierForms[carrier])); got != want {
		t.Errorf("%s in %s:\n got %.300s\nwant %.300s", name, carrier, got, want)
	}
}

func TestCarriersChangeNoCase(t *testing.T) {
	t.Parallel()
	for name, log := range sampleLogs(t) {
		want := firstSignal(t, log)
		for carrier := range carrierForms {
			checkCarrier(t, carrier, name, log, want)
		}
	}
}

// Each log gets some of the carriers, in turn, and all of them if HLX_TEST_EVERY_CARRIER is set.
func TestCarriersChangeNoCorpusLog(t *testing.T) {
	t.Parallel()
	carriers, every := slices.Sorted(maps.Keys(carrierForms)), os.Getenv("HLX_TEST_EVERY_CARRIER") != ""
	for i, path := range corpusPaths(t) {
		if testing.Short() && i%7 != 0 {
			continue
		}
		log := testenv.Gunzip(t, path)
		want := firstSignal(t, log)
		for j, carrier := range carriers {
			if every || (i+j)%8 == 0 {
				checkCarrier(t, carrier, filepath.Base(path), log, want)
			}
		}
	}
}

func TestMixedSourcesAreReadApart(t *testing.T) {
	logs := sampleLogs(t)
	left, right := strings.Split(logs["pytest/class.log"], "\n"), strings.Split(logs["jest/plain.log"], "\n")
	var mixed strings.Builder
	for i := range max(len(left), len(right)) {
		if i < len(left) {
			mixed.WriteString("api-1  | " + left[i] + "\n")
		}
		if i < len(right) {
			mixed.WriteString("web-1  | " + right[i] + "\n")
		}
	}
	got := scanText(t, mixed.String()).Signals
	for _, name := range []string{"pytest/class.log", "jest/plain.log"} {
		want := scanText(t, logs[name]).Signals[0]
		if !slices.ContainsFunc(got, func(s Signal) bool { return s.Signature == want.Signature && s.Line == want.Line }) || len(got) != 2 {
			t.Errorf("%s is not among\n%s", name, describeSignals(got))
		}
	}
}

func TestGitLabsPiecesAreOneLine(t *testing.T) {
	const stamp = "2026-03-04T09:00:00.000000Z "
	got := scanText(t, stamp+"01E cart.c:7:3: \n"+stamp+"01E+error: stray byte\n").Signals
	if len(got) != 1 || got[0].File != "cart.c" || got[0].Message != "stray byte" || got[0].Origin.FirstLine != 1 {
		t.Error(describeSignals(got))
	}
}

func TestAToolsOwnClockChangesNoOtherLine(t *testing.T) {
	log := "2026-03-04 09:00:00 URL:https://example.test/a.deb [9/9]\n> shop@1.0.0 lint\n> stylelint src\nError: no rules\n"
	checkCarrier(t, "jenkins page", "a download", log, firstSignal(t, log))
}

func TestAToolsOwnPrefixIsNoLabel(t *testing.T) {
	log := numberedLines("go: downloading example.test/m%d v1.0.0\n", 20) + "go: updates to go.mod needed; to update it:\n"
	if got := scanText(t, log).Signals; len(got) != 1 || !strings.HasPrefix(got[0].Message, "go: updates") {
		t.Error(describeSignals(got))
	}
}
