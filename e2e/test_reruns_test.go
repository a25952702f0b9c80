package e2e

import (
	"strings"
	"testing"

	"github.com/hlx/hlx/internal/testkit/hlxtest"
	"github.com/hlx/hlx/internal/testkit/simci"
)

func TestAResultThatPassedOnRerunIsMarkedAndCountedOnce(t *testing.T) {
	t.Parallel()
	rerun := func(name, message string) simci.TestResult {
		tries := []simci.TestResult{{Name: name, Outcome: "Failed", ErrorMessage: message}, {Name: name, Outcome: "Passed"}}
		return simci.TestResult{Name: name, Outcome: "Passed", GroupType: "rerun", SubResults: tries}
	}
	rows := []simci.TestResult{rerun("Rows(1)", "a row that passed"), {Name: "Rows(2)", Outcome: "Failed", ErrorMessage: "the broken row"}}
	build := simci.Generate(simci.Spec{ID: 42, Org: "acme", Project: "web"})
	build.TestRuns = []simci.TestRun{{ID: 7, Name: "unit", MorePassed: 3, Results: []simci.TestResult{
		rerun("Shop.Connects", "refused once"), {Name: "Shop.Rows", Outcome: "Failed", GroupType: "dataDriven", SubResults: rows},
	}}}
	sim, live := hlxtest.Simulate(t, simci.Options{})
	sim.Add(build)
	w, run := runWorld{live, sim}, hlxtest.Args{"run": build.URL()}

	for _, m := range []hlxtest.Machine{live, w.replay(t, "azdo-build", build.URL(), "--test-scope", "all")} {
		client := m.Connect(nil, "--toolsets", "ci")
		client.JSON("ci_tests", toolsWith(run, "all", true)).Has(hlxtest.Want{
			"failed": 1, "passed": 4, "passedOnRetry": 1, "other": 0,
			"tests.0.message": "the broken row", "tests.1.name": "Shop.Connects", "tests.1.passedOnRetry": true,
		})
		said := m.Run("triage", build.URL()).Says("passed on retry").Stdout
		if _, later, _ := strings.Cut(said, "the broken row"); !strings.Contains(later, "Passed on rerun: refused once") {
			t.Errorf("got\n%s", said)
		}
	}
	lean := w.replay(t, "azdo-build", build.URL())
	lean.Run("triage").Says("passed on rerun are not named")
	lean.Connect(nil, "--toolsets", "ci").JSON("triage_pipeline_failure", nil).Has(hlxtest.Want{"complete": true})
	lean.Run("run", "tests").Exits(0).Says("1 failed, 4 passed (1 on retry)")
}
