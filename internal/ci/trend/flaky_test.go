package trend

import (
	"fmt"
	"maps"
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
		".f.FF":     "T: 3 of 5, 1 proofs, 3m0s, 0 others",
		".f.FFF":    "T: 1 of 6, 1 proofs, 1m0s, 3 others",
		".f.FFFP":   "T: 1 of 7, 1 proofs, 1m0s, 4 others",
		"..=F.":     "T: 1 of 4, 1 proofs, 1m0s, 0 others",
		"..=F=F=F.": "",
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

func TestAPassOnAnotherBranchIsNotOnTheSameCode(t *testing.T) {
	runs := branchOf(".F=.")
	runs[2].Run.Branch = "release"
	if items := FlakyIn(runs); len(items) > 0 {
		t.Errorf("flaky: %+v", items)
	}
}

func TestFlakyAgreesWithTheVerdicts(t *testing.T) {
	t.Parallel()
	rates := observedFlakeRates(t)
	for seed := range uint64(100) {
		w, judged, listed := makeWorld(seed, rates), map[string]int{}, map[string]int{}
		var runs []Summary
		for _, r := range w.runs {
			runs = append(runs, r.Summary)
			flaked := map[string]bool{}
			for _, f := range r.Failures {
				if f.Test != "" && !flaked[f.Test] && w.caseOf(r).Judge(f).Kind == KindFlaky {
					flaked[f.Test] = true
					judged[f.Test]++
				}
			}
		}
		for _, item := range FlakyIn(runs) {
			if item.Test != "" {
				listed[item.Test] = item.Failures
			}
		}
		if !maps.Equal(judged, listed) {
			t.Errorf("seed %d: the verdicts count %v, and the list %v", seed, judged, listed)
		}
	}
}

func TestATestHasOneRowHoweverItIsSpelled(t *testing.T) {
	for _, c := range []struct {
		// A name that starts with R is a report's. Its message follows a bar.
		names []string
		want  string
	}{
		{[]string{"Rshop.CartTest.adds()|a", "shop.CartTest › adds|b"}, "shop.CartTest.adds() x2"},
		{[]string{"Rshop/cart.TestAdds|a", "TestAdds|a"}, "shop/cart.TestAdds x2"},
		{[]string{"CartTest.adds|expected 2", "Rshop.CartTest.adds|Error: expected 2"}, "shop.CartTest.adds x2"},
		{[]string{"adds|a", "RCart.adds|b"}, "Cart.adds x1, adds x1"},
		{[]string{"adds|a", "RCart.adds|a", "RTax.adds|a"}, "Tax.adds x1, Cart.adds x1, adds x1"},
		{[]string{"RCart.adds|a", "Rold.Cart.adds|a"}, "old.Cart.adds x1, Cart.adds x1"},
		{[]string{"Cart.adds(1)|a", "RCart.adds(-1)|a"}, "Cart.adds(-1) x1, Cart.adds(1) x1"},
	} {
		runs := branchOf(strings.Repeat("f", len(c.names)))
		for i, name := range c.names {
			f := &runs[i].Failures[0]
			f.Signature = name
			name, f.Reported = strings.CutPrefix(name, "R")
			f.Test, f.Message, _ = strings.Cut(name, "|")
		}
		var rows []string
		for _, item := range FlakyIn(runs) {
			rows = append(rows, fmt.Sprintf("%s x%d", item.Test, item.Failures))
		}
		if got := strings.Join(rows, ", "); got != c.want {
			t.Errorf("%v: got %s, want %s", c.names, got, c.want)
		}
	}
}
