package e2e

import (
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
	}
}
