package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hlx/hlx/internal/testkit/hlxtest"
	"github.com/hlx/hlx/internal/testkit/simci"
)

// logsByJob are the logs of one attempt's jobs. A job has failed if its log ends in exitOne, and expiredLog has failed
// and cannot be had.
type logsByJob map[string]string

const (
	exitOne    = "##[error]Process completed with exit code 1.\n"
	expiredLog = "gone\n" + exitOne
)

// toldRun is a run on GitHub. A branch other than main is that of a pull request.
type toldRun struct {
	branch   string
	attempts []logsByJob
	workflow string
}

func onMain(attempts ...logsByJob) toldRun { return toldRun{branch: "main", attempts: attempts} }
func inPull(attempts ...logsByJob) toldRun { return toldRun{branch: "topic", attempts: attempts} }

// tellRuns serves runs that are an hour apart, oldest first, and numbered from 1.
func tellRuns(t *testing.T, told ...toldRun) (runs []*simci.Run, _ *simci.Server, _ hlxtest.Machine) {
	t.Helper()
	sim, live := hlxtest.Simulate(t, simci.Options{Token: toolsToken})
	for i, one := range told {
		runs = append(runs, one.run(int64(i+1), time.Now().Add(time.Duration(i-len(told)-1)*time.Hour)))
		sim.AddRun(runs[i])
	}
	return runs, sim, live
}

func (r toldRun) run(number int64, at time.Time) *simci.Run {
	run := &simci.Run{
		Repo: "acme/shop", ID: 7000 + number, Number: number, Workflow: simci.Workflow{Name: "CI" + r.workflow},
		Branch: r.branch, Event: "push", SHA: fmt.Sprintf("%07d%033d", number, 0), CreatedAt: at,
	}
	if r.branch != "main" {
		run.Event, run.PullRequest = "pull_request", 12
	}
	for _, logs := range r.attempts {
		attempt := simci.Attempt{Conclusion: simci.Success}
		for _, name := range slices.Sorted(maps.Keys(logs)) {
			job := simci.Job{Name: name, Conclusion: simci.Success, Log: simci.Text(logs[name]), LogDeleted: logs[name] == expiredLog}
			if strings.HasSuffix(logs[name], exitOne) {
				job.Conclusion, attempt.Conclusion = simci.Failure, simci.Failure
			}
			job.Steps = []simci.Step{{Name: "Test", Conclusion: job.Conclusion}}
			attempt.Jobs = append(attempt.Jobs, job)
		}
		run.Attempts = append(run.Attempts, attempt)
	}
	return run
}

// everyWayToTriage returns the answers on a run: live, and from its baseline, and from a set with all logs.
func everyWayToTriage(t *testing.T, live hlxtest.Machine, run *simci.Run) map[string]hlxtest.Document {
	t.Helper()
	answers := map[string]hlxtest.Document{"live": live.Run("triage", run.URL(), "--json").Exits(0).JSON()}
	live.Run("collect", "github-run", run.URL(), "--baseline", "10", "--export", "baseline")
	live.Run("collect", "github-runs", "--query-json", `{"repo":"acme/shop","last":"30d"}`, "--log-scope", "all", "--export", "set")
	for _, snapshot := range []string{"baseline", "set"} {
		answers[snapshot] = hlxtest.Replaying(t, live.Path(snapshot)).Run("triage", run.URL(), "--json").Exits(0).JSON()
	}
	return answers
}
