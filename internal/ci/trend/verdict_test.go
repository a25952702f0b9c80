package trend

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/hlx/hlx/internal/ci/extract"
	"github.com/hlx/hlx/internal/ci/triage"
	"github.com/hlx/hlx/providers"
)

// isDecidable says whether the held runs can show the truth of a failure. It reads the world, and not the rules.
func (w *madeWorld) isDecidable(r madeRun, f Failure) bool {
	var base *madeRun
	for i, other := range w.runs {
		isEarlier := other.Run.Key < r.Run.Key || r.Run.TargetBranch != ""
		if other.Run.TargetBranch == "" && other.commit <= r.commit && isEarlier && (other.ran == nil || other.ran[f.Spots[0].Job]) {
			base = &w.runs[i]
		}
	}
	switch r.truth[f.Signature] {
	case KindNew:
		// A failure that is no test's hides whatever its job would have come to.
		return base != nil && base.ran != nil && !slices.ContainsFunc(base.Failures, func(other Failure) bool {
			return other.Current() && (other.Signature == f.Signature || other.Spots[0].Job == f.Spots[0].Job && (other.Test == "" || f.Test == ""))
		})
	case KindInherited:
		return base != nil && base.ran != nil && base.truth[f.Signature] != "" && !f.Generic
	case KindFlaky:
		// Three failures in a row are a breakage for all that anyone can tell.
		return f.PassedOnRetry() || f.Tries < brokenTries && w.failedInARow(r, f) < brokenTries && (base == nil || w.failedInARow(*base, f) < brokenTries) &&
			slices.ContainsFunc(w.runs, func(other madeRun) bool {
				seen, found := other.Failure(f.Signature)
				return found && seen.PassedOnRetry()
			})
	}
	return true
}

func (w *madeWorld) failedInARow(r madeRun, f Failure) (tries int) {
	found := false
	for _, other := range w.runs {
		if other.Run.Branch != r.Run.Branch || !other.Shows(f).Exercised() {
			continue
		}
		seen, _ := other.Failure(f.Signature)
		switch {
		case other.Shows(f) == Failed:
			tries, found = tries+seen.Tries, found || other.Run.ID == r.Run.ID
		case found:
			return tries
		default:
			tries = 0
		}
	}
	if !found {
		return 0
	}
	return tries
}

// With -v it prints the table of docs/verdicts.md.
func TestVerdictsOnMadeHistories(t *testing.T) {
	t.Parallel()
	rates, worlds := observedFlakeRates(t), uint64(1000)
	if testing.Short() {
		worlds = 100
	}
	confusion := map[[2]Kind]int{}
	decidable, right := 0, 0
	for seed := range worlds {
		w := makeWorld(seed, rates)
		for _, r := range w.runs {
			c := w.caseOf(r)
			for _, f := range r.Failures {
				truth, v := r.truth[f.Signature], c.Judge(f)
				confusion[[2]Kind{truth, v.Kind}]++
				if truth == KindNew && (v.Kind == KindFlaky || v.Kind == KindInherited) || truth == KindInherited && v.Kind == KindFlaky {
					t.Errorf("world %d, run %s: the %s breakage %q is called %s: %s", seed, r.Run.Number, truth, f.Signature, v.Kind, v.Reason)
				}
				if len(v.Runs) == 0 && v.Kind != KindUnknown && v.Kind != KindInfrastructure {
					t.Errorf("world %d, run %s: %q is called %s, and no run is named", seed, r.Run.Number, f.Signature, v.Kind)
				}
				if w.isDecidable(r, f) {
					decidable++
					if v.Kind == truth {
						right++
					}
				}
			}
		}
	}
	var table strings.Builder
	kinds := []Kind{KindNew, KindInherited, KindFlaky, KindInfrastructure, KindUnknown}
	for _, truth := range kinds[:4] {
		fmt.Fprintf(&table, "\n| %s |", truth)
		for _, verdict := range kinds {
			fmt.Fprintf(&table, " %d |", confusion[[2]Kind{truth, verdict}])
		}
	}
	t.Logf("%d of %d decidable findings are right. Columns are %v:%s", right, decidable, kinds, table.String())
	if float64(right) < 0.95*float64(decidable) {
		t.Error("that is under 95%")
	}
}

// runsOf makes a run of main from each letter, oldest first: p passed, f failed, r passed on retry, g failed in another
// test, d died before the tests, and u is not held. An upper-case letter is of the commit before it again.
func runsOf(letters string) (runs []Summary) {
	commit := 0
	for i, letter := range letters {
		if letter >= 'a' {
			commit++
		}
		key := providers.Key(fmt.Sprintf("ci/%02d", i))
		s := Summary{Run: providers.Run{Key: key, ID: key, Number: fmt.Sprint(i), URL: "u", Branch: "main", Commit: fmt.Sprint("c", commit)}}
		s.Run.Queued.Time = s.Run.Queued.AddDate(2025, 0, i)
		failure, outcome := Failure{Signature: "f", Test: "adds", Tries: 1, Spots: []Spot{{Job: "test"}}}, providers.Failed
		switch letter | 0x20 {
		case 'p':
			outcome = providers.Passed
		case 'r':
			failure.Spots[0].Retry, outcome = triage.RetryPassed, providers.Passed
		case 'g':
			failure.Signature, failure.Test = "g", "pays"
		case 'd':
			failure.Signature, failure.Test = "d", ""
		case 'u':
			s.Unread = "not_in_snapshot"
		}
		if s.Unread == "" {
			s.Jobs = []Job{{Name: "test", Outcome: outcome}}
		}
		if s.Unread == "" && letter|0x20 != 'p' {
			s.Failures = []Failure{failure}
		}
		s.Run.Outcome = outcome
		runs = append(runs, s)
	}
	return runs
}

func TestVerdictsAndAdvice(t *testing.T) {
	for _, c := range []struct {
		// The run that is judged failed between before and after, on main or in a pull request.
		before, after string
		pull          bool
		kind          Kind
		advice        Advice
		says          string
	}{
		{"pp", "", true, KindNew, AdviceFix, "Fix: 1 failure is new here."},
		{"pff", "", true, KindInherited, AdviceWait, "Wait: 1 failure has failed on main since #1."},
		{"pffdd", "", true, KindInherited, AdviceWait, "last passed in #0"},
		{"ff", "", true, KindInherited, AdviceWait, "since #0 or earlier"},
		{"pf", "fp", true, KindInherited, AdviceRebase, "fixed since: #4 passes"},
		{"pf", "pf", true, KindInherited, AdviceWait, "since #1"},
		{"pfp", "", true, KindNew, AdviceFix, "may be flaky, but has not both failed and passed"},
		{"pfPp", "", true, KindFlaky, AdviceRetry, "failed in 2 of the 5 runs"},
		{"pfGp", "", true, KindNew, AdviceFix, "It passed in #3"},
		{"rpf", "", true, KindFlaky, AdviceRetry, "on retry in 1 other run"},
		{"rpfff", "", true, KindInherited, AdviceWait, "since #2"},
		{"pfu", "", true, KindUnknown, AdviceInvestigate, "could not be read (1)"},
		{"dd", "", true, KindUnknown, AdviceInvestigate, "not reached in the 2 runs"},
		{"", "p", true, KindUnknown, AdviceInvestigate, "No earlier run"},
		{"pdd", "", false, KindNew, AdviceFix, "c1..c4. Nothing is known of it in 2 runs between."},
		{"p", "fp", false, KindNew, AdviceNone, "Nothing to do: main has been fixed since."},
		{"rp", "ff", false, KindNew, AdviceFix, "failed 3 tries in a row"},
		{"pFF", "", false, KindInherited, AdviceWait, "since #1"},
	} {
		runs := runsOf(c.before + "f" + c.after)
		own := runs[len(c.before)]
		if c.pull {
			own.Run.Branch, own.Run.TargetBranch = "topic", "main"
		}
		others := slices.Delete(runs, len(c.before), len(c.before)+1)
		slices.Reverse(others)
		r := Case{Own: own, Others: Others{Branch: "main", IsOwn: !c.pull, Base: others}}.Rule()
		said := r.Headline(func(name string) string { return name }) + " " + r.Verdicts[0].Reason
		if r.Verdicts[0].Kind != c.kind || r.Advice != c.advice || !strings.Contains(said, c.says) {
			t.Errorf("%s[f]%s: %s, %s: %s", c.before, c.after, r.Verdicts[0].Kind, r.Advice, said)
		}
	}
}

func TestMissingEvidenceNeverSaysRetry(t *testing.T) {
	runs := runsOf("rpf")
	runs[2].Partial = true
	if r := (Case{Own: runs[2], Others: Others{IsOwn: true, Base: []Summary{runs[1], runs[0]}}}).Rule(); r.Verdicts[0].Kind != KindFlaky || r.Advice != AdviceInvestigate {
		t.Errorf("%s, %s", r.Verdicts[0].Kind, r.Advice)
	}
}

func TestACancellationIsNobodysBreakage(t *testing.T) {
	runs := runsOf("pd")
	runs[1].Run.Outcome, runs[1].Failures[0].Generic, runs[1].Failures[0].Category = providers.Cancelled, true, extract.CategoryUnknown
	if r := (Case{Own: runs[1], Others: Others{IsOwn: true, Base: runs[:1]}}).Rule(); r.Verdicts[0].Kind != KindUnknown {
		t.Errorf("%+v", r.Verdicts[0])
	}
}
