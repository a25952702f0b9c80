package e2e

import (
	"testing"
	"time"

	"github.com/hlx/hlx/internal/testkit/hlxtest"
	"github.com/hlx/hlx/internal/testkit/testgitea"
)

// giteaRedMain is a real Gitea whose run 1 passed. The build breaks in run 2, and a test too in run 3.
func giteaRedMain(t *testing.T) giteaWorld {
	w := giteaWorld{Server: testgitea.Start(t)}
	ci := testgitea.Workflow{File: "main.yml", Name: "CI", Jobs: []string{"test", "build"}}
	w.CreateRepo("web", ci)
	run := func(outcomes map[string]testgitea.Outcome) {
		w.Dispatch("web", ci)
		w.RunJobs(len(ci.Jobs), outcomes)
	}
	build := testgitea.Outcome{Failed: true, Log: []string{giteaCause}}
	test := testgitea.Outcome{Failed: true, Log: []string{"--- FAIL: TestRounds (0.01s)", "    round_test.go:12: expected 19.99"}}
	run(nil)
	w.Commit("web", "src/cart/total.ts", "Drop the discount")
	w.Commit("web", "docs/guide.md", "Reword the guide")
	run(map[string]testgitea.Outcome{"build": build})
	w.Commit("web", "price/round.go", "Round down")
	run(map[string]testgitea.Outcome{"build": build, "test": test})
	return w
}

func TestRealGiteaAcrossRuns(t *testing.T) {
	t.Parallel()
	w := giteaRedMain(t)
	collector := w.machine(t)
	collector.Run("collect", "github-run", w.page(3), "--baseline", "10", "--export", "baseline").Exits(0)
	collector.Run("collect", "github-runs", "--query-json", `{"repo":"dev/web","last":"1h"}`, "--export", "set").Exits(0)
	live, baseline, set := w.machine(t), hlxtest.Replaying(t, collector.Path("baseline")), hlxtest.Replaying(t, collector.Path("set"))

	for _, m := range []hlxtest.Machine{live, baseline, set} {
		m.Run("triage", w.page(3), "--json").Exits(0).JSON().Has(hlxtest.Want{
			"advice": "fix", "findings.0.testName": "TestRounds",
			"findings.0.verdict.kind": "new", "findings.0.verdict.runs.0.run": w.page(2),
			"findings.1.verdict.kind": "inherited", "findings.1.verdict.reason": hlxtest.Containing("since #2, and last passed in #1"),
		})
		m.Run("health", "dev/web").Exits(0).Says("red since #2", "The last green run is #1", "TS2304", "TestRounds")
	}
	for _, m := range []hlxtest.Machine{live, baseline} {
		m.Run("compare", w.page(3), "--json").Exits(0).JSON().Has(hlxtest.Want{
			"other.run": w.page(1), "commits.count": 3, "files.count": 3, "brokeOrNew.count": 1, "complete": true,
			"commits.first.0.suspect": "src/cart/total.ts", "commits.first.1.suspect": "price/round.go", "commits.first.2.suspect": nil,
		})
	}
}

// Gitea gives a run no time of creation, only that of its last start.
func TestRerunOfAnOldGiteaRunKeepsItsPlace(t *testing.T) {
	t.Parallel()
	w := giteaRedMain(t)
	m := w.machine(t)
	want := m.Run("triage", w.page(3), "--json").Exits(0).JSON().Text("findings.*.verdict.kind")
	time.Sleep(time.Second) // Its times are whole seconds.
	w.Rerun(w.page(2) + "/jobs/1")
	w.RunJobs(1, map[string]testgitea.Outcome{"build": {Failed: true, Log: []string{giteaCause}}})
	w.machine(t).Run("triage", w.page(3), "--json").Exits(0).JSON().Has(hlxtest.Want{"findings.*.verdict.kind": want})
}
