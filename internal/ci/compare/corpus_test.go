package compare

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hlx/hlx/internal/ci/extract"
	"github.com/hlx/hlx/internal/testkit/testenv"
	"github.com/hlx/hlx/internal/text/logtext"
)

// freshText returns every line of red that green lacks, repeats too, which a Difference has only the best of.
func freshText(t *testing.T, green, red string) string {
	t.Helper()
	var baseline Baseline
	if err := baseline.Read(t.Context(), strings.NewReader(green)); err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(logtext.Clean(red), "\n")
	var fresh []string
	for line, err := range extract.PlainLines(t.Context(), strings.NewReader(red)) {
		if err == nil && line.Masked() != "" && !baseline.lines.has(line.Masked()) {
			fresh = append(fresh, lines[line.Number-1])
		}
	}
	return squeezed(strings.Join(fresh, " "))
}

// TestCorpusPairs gives the figures of docs/compare.md.
func TestCorpusPairs(t *testing.T) {
	corpus := testenv.Shared(t, "corpus")
	labels, err := os.ReadFile(filepath.Join(corpus, "logs/labels.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	var lines, left, marked, kept, shown, shownWithout, pairsKept int
	var lefts []int
	for row := range bytes.Lines(labels) {
		var label struct {
			Set, Log string
			Must     []string
		}
		if err := json.Unmarshal(row, &label); err != nil || label.Set != "cidiff" {
			continue
		}
		green := testenv.Gunzip(t, filepath.Join(corpus, "passing", label.Log))
		red := testenv.Gunzip(t, filepath.Join(corpus, "logs", label.Log))
		alone, err := extract.Extract(t.Context(), strings.NewReader(red))
		if err != nil {
			t.Fatal(label.Log, err)
		}
		fresh := freshText(t, green, red)
		e, keptBefore := extractOf(t, green, red), kept
		with, without := squeezed(e.Text(4000)), squeezed(alone.Text(4000))
		for _, line := range label.Must {
			line = squeezed(strings.TrimPrefix(line, "##[error]"))
			marked++
			kept += min(strings.Count(fresh, line), 1)
			shown += min(strings.Count(with, line), 1)
			shownWithout += min(strings.Count(without, line), 1)
		}
		lines, left, lefts, pairsKept = lines+e.Lines, left+e.NewLineCount, append(lefts, e.NewLineCount), pairsKept+min(kept-keptBefore, 1)
		t.Logf("%s: %d of %d lines left, %d of %d marked kept, %d signals set apart, %v",
			label.Log, e.NewLineCount, e.Lines, kept-keptBefore, len(label.Must), len(e.InBaseline), e.Versions)
	}
	slices.Sort(lefts)
	t.Logf("%d pairs: %d of %d lines left, median %d; %d of %d marked lines kept, some in %d pairs; in 4,000 bytes %d, and %d without a baseline",
		len(lefts), left, lines, lefts[len(lefts)/2], kept, marked, pairsKept, shown, shownWithout)
	if left*5 > lines || kept*10 < marked*9 {
		t.Error("more than a fifth of the lines is left, or less than nine tenths of the marked ones")
	}
}

func squeezed(text string) string { return strings.Join(strings.Fields(text), " ") }
