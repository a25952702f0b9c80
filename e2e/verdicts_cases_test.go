package e2e

import (
	"fmt"
	"slices"
	"testing"

	"github.com/hlx/hlx/internal/testkit/hlxtest"
)

const (
	// survived is an error that a job prints whether or not it passes.
	survived   = "tools/gen.c:3:1: error: unknown type name 'probe_t'\n"
	addsFails  = "--- FAIL: TestAdds (0.00s)\n    cart_test.go:9: got 3, want 2\nFAIL\n"
	paysFails  = "--- FAIL: TestPays (0.00s)\n    cart_test.go:19: the card was refused\nFAIL\n"
	lintBroken = "npm ERR! missing script: lint\n"
)

func oneJob(log string) logsByJob { return logsByJob{"linux": log} }

// TestVerdictsInHardCases holds each case to one answer, live and from both kinds of snapshot.
func TestVerdictsInHardCases(t *testing.T) {
	t.Parallel()
	for name, c := range hardCases() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			runs, _, live := tellRuns(t, c.runs...)
			for way, answer := range everyWayToTriage(t, live, runs[len(runs)-1-c.later]) {
				t.Run(way, func(t *testing.T) { answer.On(t).Has(c.want) })
			}
		})
	}
}

type hardCase struct {
	runs []toldRun
	// later counts the runs after the one that is triaged.
	later int
	want  hlxtest.Want
}

func kinds(advice string, kinds ...string) hlxtest.Want {
	return hlxtest.Want{"advice": advice, "findings.*.verdict.kind": kinds}
}

func hardCases() map[string]hardCase {
	return map[string]hardCase{
		"an error of the green run is left out": {
			runs: []toldRun{onMain(oneJob(survived)), inPull(oneJob(survived + lintBroken + exitOne))},
			want: hlxtest.Want{
				"findings.*.verdict.kind": []string{"new"}, "findings.0.message": hlxtest.Containing("missing script"),
				"discounted.0": hlxtest.Containing("probe_t"), "note": hlxtest.Containing("1 error that the green run #1 logs too"),
			},
		},
		"an error of the green run does not make two failures one": {
			runs: []toldRun{
				onMain(oneJob(survived)), onMain(oneJob(survived + "npm ERR! missing script: test\n" + exitOne)),
				inPull(oneJob(survived + lintBroken + exitOne)),
			},
			want: kinds("fix", "new"),
		},
		"an error of the green run does not hide what is inherited": {
			runs: []toldRun{
				onMain(oneJob(survived)), onMain(oneJob(survived + lintBroken + exitOne)), inPull(oneJob(survived + lintBroken + exitOne)),
			},
			want: hlxtest.Want{"findings.*.verdict.kind": []string{"inherited"}, "findings.0.message": hlxtest.Containing("missing script")},
		},
		"a known flake is retried": {
			runs: []toldRun{flakyMain(), onMain(oneJob("")), inPull(oneJob(addsFails + exitOne))},
			want: kinds("retry", "flaky"),
		},
		"a flaky test that fails at every push is broken": {
			runs: append([]toldRun{flakyMain(), onMain(oneJob(""))}, slices.Repeat([]toldRun{inPull(oneJob(addsFails + exitOne))}, 3)...),
			want: kinds("fix", "new"),
		},
		"a flaky test that fails in every job at once is broken": {
			runs: []toldRun{flakyMain(), onMain(threeJobs("", "")), inPull(threeJobs(addsFails+exitOne, addsFails+exitOne))},
			want: kinds("fix", "new"),
		},
		"a failure of one job on main is new in the others": {
			runs: []toldRun{onMain(threeJobs("", "")), onMain(threeJobs(addsFails+exitOne, "")), inPull(threeJobs(addsFails+exitOne, addsFails+exitOne))},
			want: kinds("fix", "new"),
		},
		"main's error is new in another file": {
			runs: []toldRun{
				onMain(oneJob("")), onMain(oneJob("api/main.go:7:2: undefined: err\n" + exitOne)),
				inPull(oneJob("api/main.go:9:2: undefined: err\nweb/main.go:7:2: undefined: err\n" + exitOne)),
			},
			want: kinds("fix", "new"),
		},
		"a run that stopped at another test is no fix": {
			runs:  []toldRun{onMain(oneJob("")), onMain(oneJob(paysFails + exitOne)), onMain(oneJob(addsFails + exitOne))},
			later: 1,
			want:  kinds("fix", "new"),
		},
		"a run whose log is gone may have been the fix": {
			runs: []toldRun{onMain(oneJob("")), onMain(oneJob(addsFails + exitOne)), onMain(oneJob(expiredLog)), inPull(oneJob(addsFails + exitOne))},
			want: kinds("investigate", "unknown"),
		},
		"a host that only this branch cannot find is no outage": {
			runs: []toldRun{inPull(oneJob(noSuchHost)), inPull(oneJob(noSuchHost)), onMain(oneJob("")), inPull(oneJob(noSuchHost))},
			want: kinds("fix", "new"),
		},
		"a host that main cannot find either is an outage": {
			runs: []toldRun{inPull(oneJob(noSuchHost)), inPull(oneJob(noSuchHost)), onMain(oneJob(noSuchHost)), inPull(oneJob(noSuchHost))},
			want: kinds("retry", "infrastructure"),
		},
	}
}

const noSuchHost = "curl: (6) Could not resolve host: registry.exmaple.test\n" + exitOne

func flakyMain() toldRun { return onMain(oneJob(addsFails+exitOne), oneJob("")) }

func threeJobs(windows, others string) logsByJob {
	return logsByJob{"windows": windows, "linux": others, "mac": others}
}

func TestHistoryProvesAFlakeOnlyInItsOwnPipeline(t *testing.T) {
	t.Parallel()
	for workflow, want := range map[string]hlxtest.Want{
		"":        {"findings.0.verdict.kind": "flaky", "findings.0.verdict.runs.*.outcome": []string{"passed on retry"}},
		"-weekly": {"findings.0.verdict.kind": "new"},
	} {
		earlier := flakyMain()
		earlier.branch, earlier.workflow = "other", workflow
		runs, _, live := tellRuns(t, earlier, onMain(oneJob("")), inPull(oneJob(addsFails+exitOne)))
		live.Run("triage", runs[0].URL()).Exits(0)
		live.Run("triage", runs[2].URL(), "--json").Exits(0).JSON().Has(want)
	}
}

func TestARunOlderThanAPageOfTheListHasABase(t *testing.T) {
	t.Parallel()
	told := append([]toldRun{onMain(oneJob("")), inPull(oneJob(addsFails + exitOne))}, slices.Repeat([]toldRun{onMain(oneJob(""))}, 110)...)
	runs, _, live := tellRuns(t, told...)
	live.Run("triage", runs[1].URL(), "--json").Exits(0).JSON().Has(kinds("fix", "new"))
}

func TestFoldersOfFailuresOnlyGiveNoVerdict(t *testing.T) {
	t.Parallel()
	m := hlxtest.NewMachine(t)
	for day := range 2 {
		name := fmt.Sprint("run", day)
		triageWrite(t, m.Path("runs", name, "test.log"), addsFails+exitOne)
		triageWrite(t, m.Path("runs", name, "run.json"), fmt.Sprintf(`{"pipeline":"ci","branch":"main","result":"failed","time":"2026-03-0%dT09:00:00Z"}`, day+1))
	}
	m.Run("collect", "folders", "runs", "--export", "week").Exits(0)
	hlxtest.Replaying(t, m.Path("week")).Run("triage", "run1").Exits(0).Says("Investigate:", "as when only failures are collected")
}

func TestQuestionsAcrossRunsNeedNoSecondCall(t *testing.T) {
	t.Parallel()
	weekly := onMain(oneJob(""))
	weekly.workflow = "-weekly"
	runs, _, live := tellRuns(t, onMain(oneJob("")), onMain(oneJob(addsFails+exitOne)), onMain(oneJob(expiredLog)), onMain(oneJob("")), weekly)
	live.Run("health", runs[1].URL(), "--json").Exits(2).JSON().Has(hlxtest.Want{"basis.pipeline": "CI", "state": "green"})

	live.Run("collect", "github-runs", "--query-json", `{"repo":"acme/shop","workflow":"CI","last":"1d"}`, "--export", "day").Exits(2)
	replay := hlxtest.Replaying(t, live.Path("day"))
	replay.Run("compare", "--json").JSON().Has(hlxtest.Want{"run.number": "3", "other.number": "1"})
	replay.Run("health").Says("Passed again in #4 (0000004). It may have been fixed in 1 run before that")
}

func TestCompareTakesAGreenRunFromBeforeThePullRequestsBase(t *testing.T) {
	t.Parallel()
	m := hlxtest.NewMachine(t)
	for i, about := range []string{
		`"branch":"main","commit":"a","result":"passed"`, `"branch":"main","commit":"b","result":"failed"`,
		`"branch":"main","commit":"c","result":"passed"`, `"branch":"topic","targetBranch":"main","baseCommit":"b","result":"failed"`,
	} {
		name := fmt.Sprint("run", i)
		triageWrite(t, m.Path("runs", name, "test.log"), "building\n")
		triageWrite(t, m.Path("runs", name, "run.json"), fmt.Sprintf(`{%s,"pipeline":"ci","time":"2026-03-0%dT09:00:00Z"}`, about, i+1))
	}
	m.Run("collect", "folders", "runs", "--export", "week").Exits(0)
	hlxtest.Replaying(t, m.Path("week")).Run("compare", "run3", "--json").JSON().Has(hlxtest.Want{"other.commit": "a"})
}
