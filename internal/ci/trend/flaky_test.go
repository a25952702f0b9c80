package trend

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestFlakyNeedsBothOutcomesOnTheSameCode(t *testing.T) {
	for letters, want := range map[string]string{
		".F.F.F.":   "",
		".FFF=.":    "",
		"..=F":      "",
		".P=p":      "",
		".P=.":      "",
		".F=u=c=s":  "",
		".F=o":      "",
		".G=.":      "",
		".I=.":      "",
		".T=.":      "",
		".F=.":      "T: 1 of 3, 1 proofs, 1m0s, 0 others",
		".f.F.cus":  "T: 2 of 5, 1 proofs, 2m0s, 0 others",
		".f.m.":     "T: 2 of 5, 2 proofs, 2m0s, 0 others",
		".f.M.":     "T: 1 of 5, 1 proofs, 1m0s, 1 others",
		".f.FFcF.":  "T: 1 of 7, 1 proofs, 1m0s, 3 others",
		".f.FF":     "T: 1 of 5, 1 proofs, 1m0s, 2 others",
		".g.G.":     "test: 1 of 5, 1 proofs, 1m0s, 1 others",
		".B=.f.f.f": "T: 3 of 7, 3 proofs, 3m0s, 0 others; test: 1 of 8, 1 proofs, 1m0s, 0 others",
	} {
		var rows []string
		for _, item := range FlakyIn(branchOf(letters)) {
			rows = append(rows, fmt.Sprintf("%s: %d of %d, %d proofs, %s, %d others",
				item.Test+item.Job, item.Failures, item.Runs, len(item.Proofs), item.Cost, len(item.Others)))
		}
		if got := strings.Join(rows, "; "); got != want {
			t.Errorf("%s:\n got %s\nwant %s", letters, got, want)
		}
	}
}

func TestRunsWithoutCommitsAreNotOnTheSameCode(t *testing.T) {
	runs := branchOf(".F=.")
	for i := range runs {
		runs[i].Run.Commit = ""
	}
	if items := FlakyIn(runs); len(items) > 0 {
		t.Errorf("flaky: %+v", items)
	}
}

func TestNoMadeBreakageIsListedAsFlaky(t *testing.T) {
	rates, listed := observedFlakeRates(t), 0
	for seed := range uint64(1000) {
		w := makeWorld(seed, rates)
		var runs []Summary
		for _, r := range w.runs {
			runs = append(runs, r.Summary)
		}
		for _, item := range FlakyIn(runs) {
			listed++
			for _, proof := range item.Proofs {
				at := slices.IndexFunc(runs, func(s Summary) bool { return s.Run.ID == proof.Failed.ID })
				if truth := w.runs[at].truth[item.Failure.Signature]; truth != KindFlaky {
					t.Errorf("seed %d: %s is %s in run %d", seed, item.Failure.Signature, truth, at)
				}
			}
		}
	}
	t.Logf("%d are listed", listed)
	if listed == 0 {
		t.Error("that proves nothing")
	}
}
