package e2e

import (
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hlx/hlx/internal/testkit/hlxtest"
	"github.com/hlx/hlx/internal/testkit/simci"
	"github.com/hlx/hlx/internal/testkit/testenv"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/github/githubtools"
)

const (
	githubParityNote = "its evidence is a workflow run; see TestGitHubToolsParity"
	githubToolsToken = "a-token-for-the-simulator"
)

// githubToolsWorld is a failed run among older ones.
type githubToolsWorld struct {
	sim     *simci.Server
	machine hlxtest.Machine
	run     *simci.Run
	runs    []*simci.Run
}

func newGitHubToolsWorld(t *testing.T, options simci.Options, spec simci.RunSpec, older int) githubToolsWorld {
	t.Helper()
	options.GitHubToken = githubToolsToken
	var w githubToolsWorld
	w.sim, w.machine = hlxtest.Simulate(t, options)
	w.machine = w.machine.With("GITHUB_TOKEN=" + githubToolsToken)
	spec.CreatedAt = time.Now().Add(-3 * time.Hour).Truncate(time.Second)
	w.run = simci.GenerateRun(spec)
	w.runs = append(w.runs, w.run)
	for i := range older {
		w.runs = append(w.runs, simci.GenerateRun(simci.RunSpec{
			ID: w.run.ID - int64(i+1), Seed: uint64(i + 1), Succeeded: i%3 != 1, Workflow: []string{"CI", "Docs"}[i%2], LogLines: 5,
			CreatedAt: spec.CreatedAt.Add(-time.Duration(i+1) * 10 * time.Hour),
		}))
	}
	for _, run := range w.runs {
		w.sim.AddRun(run)
	}
	return w
}

func (w githubToolsWorld) args(pairs ...any) hlxtest.Args {
	return parityPairs(hlxtest.Args{"repo": w.run.Repo}, pairs)
}

func (w githubToolsWorld) replay(t *testing.T, argv ...string) hlxtest.Client {
	t.Helper()
	if !slices.Contains(argv, "--export") {
		argv = append(argv, "--export", fmt.Sprintf("snapshot-%x", crc32.ChecksumIEEE([]byte(fmt.Sprint(argv)))))
	}
	if result := w.machine.Run(argv...); result.Code != 2 {
		result.Exits(0)
	}
	return hlxtest.Replaying(t, w.machine.Path(argv[slices.Index(argv, "--export")+1])).Connect(nil)
}

func githubToolsSay(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if unwanted, ok := strings.CutPrefix(part, "!"); strings.Contains(text, unwanted) == ok {
			t.Errorf("want %q in:\n%.4000s", part, text)
		}
	}
}

func TestMixedOutcomesCountAReRunThatPassed(t *testing.T) {
	t.Parallel()
	w := newGitHubToolsWorld(t, simci.Options{}, simci.RunSpec{Succeeded: true, Rerun: true, LogLines: 5}, 0)
	set := w.replay(t, "collect", "github-runs", "--query-json", `{"repo":"`+w.run.Repo+`"}`)
	for _, client := range []hlxtest.Client{w.machine.Connect(nil), set} {
		githubToolsSay(t, client.Text("mixed_outcome_workflows", w.args()), "CI: 1 passed, 1 failed; commits with both: 1", "!INCOMPLETE")
	}

	// A run that passed twice has not failed.
	twice := newGitHubToolsWorld(t, simci.Options{}, simci.RunSpec{Succeeded: true, Rerun: true, LogLines: 5}, 0)
	twice.sim.UpdateRun(twice.run.ID, func(r *simci.Run) { r.Attempts[0].Conclusion = simci.Success })
	githubToolsSay(t, twice.machine.Connect(nil).Text("mixed_outcome_workflows", twice.args()), "0 workflows")
}

func TestGitHubToolsReadEveryPageAndAttempt(t *testing.T) {
	t.Parallel()
	spec := simci.RunSpec{Jobs: 250, LogLines: 5, Rerun: true, ExpiredArtifact: true, RepeatedArtifact: true}
	w := newGitHubToolsWorld(t, simci.Options{}, spec, 8)
	client, compile := w.machine.Connect(nil), w.run.Job(simci.RunCompileJob).ID
	githubToolsSay(t, client.Text("failing_jobs", w.args()), "attempt 2: 3 of 250 jobs", simci.RunTimeoutJob+" [timed_out]", simci.RunMainStep,
		"earlier attempt", simci.RunFlakyJob+" [failure]", "Next: job_log_tail", "!INCOMPLETE")
	githubToolsSay(t, client.Text("failing_jobs", w.args("runId", fmt.Sprint(w.run.ID), "attempt", 1)), "attempt 1: 4 of 250 jobs")
	whole := client.Text("fetch_pipeline_run", w.args("run_id", w.run.ID))
	if githubToolsSay(t, whole, "[expired] [test report]"); strings.Count(whole, simci.RunTestArtifact+" artifact_id=") != 2 {
		t.Errorf("artifacts of one name are not both listed:\n%s", whole)
	}
	githubToolsSay(t, client.Text("recent_runs", w.args("limit", 2)), fmt.Sprintf("#%d CI [failure] %s@%.7s run_id=%d", w.run.Number, w.run.Branch, w.run.SHA, w.run.ID))
	githubToolsSay(t, client.Text("recent_runs", w.args("workflow", "docs")), "4 runs of", "! CI [")
	githubToolsSay(t, client.Text("mixed_outcome_workflows", w.args("workflow", "docs.yml")), "Docs: 2 passed, 2 failed", "not proof")
	githubToolsSay(t, client.Text("job_log_tail", w.args("job_id", compile)), simci.RunCompileError, "!Z ##[", "!\ufeff", "!\x1b")
	githubToolsSay(t, client.Text("search_run_logs", w.args("run_id", w.run.ID, "pattern", `^\S*src/cart.*TS2304`, "regex", true, "max_logs", 6)),
		simci.RunCompileError, "in 6 of 254 logs", `"max_logs":254`)
	for _, request := range w.sim.Requests() {
		if request.Host == simci.Blob && request.HasAuthorization {
			t.Errorf("the token went to storage with %s", request)
		}
	}
}

func TestGitHubToolsCheckTheRepositoryFirst(t *testing.T) {
	t.Parallel()
	w := newGitHubToolsWorld(t, simci.Options{}, simci.RunSpec{}, 0)
	client := w.machine.Connect(nil)
	for _, tool := range githubtools.All() {
		for _, repo := range []string{"acme", "acme/web/actions", "https://github.com/acme/web", "acme/web?x=1", "acme/..", "a b/c", "/web"} {
			args := hlxtest.Args{"repo": repo}
			if strings.Contains(tool.Name, "log") {
				args["job_id"] = 1
			}
			client.Refuses(tool.Name, args, "owner/name")
		}
	}
	if requests := w.sim.Requests(); len(requests) > 0 {
		t.Errorf("requests were made: %v", requests)
	}
}

func TestGitHubToolsTellFailuresApart(t *testing.T) {
	t.Parallel()
	w := newGitHubToolsWorld(t, simci.Options{DenyAnnotations: true}, simci.RunSpec{Running: true}, 0)
	client, running := w.machine.Connect(nil), w.args("job_id", w.run.Job(simci.RunRunningJob).ID)
	githubToolsSay(t, client.Text("failing_jobs", w.args("run_id", w.run.ID)), "has not finished", "annotations not read: access_denied")
	githubToolsSay(t, client.Fails("job_log_tail", running, providers.NotFound).Message, "still running")
	w.machine.Run("github", "search-logs", w.run.URL()).Exits(2).Says("INCOMPLETE: 1 read failed", simci.RunCompileError)
	w.sim.FinishRun(w.run.ID, "success")
	client.Text("job_log_tail", running)

	anonymous := w.machine.With("GITHUB_TOKEN=").Connect(nil)
	githubToolsSay(t, anonymous.Fails("get_job_log", running, providers.AccessDenied).Message, "even in a public repository", "gh auth login")
	w.sim.UpdateRun(w.run.ID, func(run *simci.Run) { run.LogsExpired = true })
	fresh := hlxtest.NewMachine(t, w.sim.Env()...).With("GH_TOKEN=" + githubToolsToken).Connect(nil)
	githubToolsSay(t, fresh.Fails("job_log_tail", running, providers.NotFound).Message, "expired")
	w.sim.Inject(simci.Fault{Match: "/runs?", Kind: simci.FaultPrimaryLimit, RetryAfter: time.Hour})
	fresh.Fails("recent_runs", w.args(), providers.RateLimited)
}

func TestGitHubToolsCommands(t *testing.T) {
	t.Parallel()
	w := newGitHubToolsWorld(t, simci.Options{}, simci.RunSpec{}, 3)
	job := fmt.Sprint(w.run.Job(simci.RunCompileJob).ID)
	for want, args := range map[string][]string{
		"The newest 2 runs":       {"runs", w.run.Repo, "--limit", "2"},
		"artifact_id=":            {"run", w.run.URL()},
		"3 of 6 jobs":             {"failing-jobs", w.run.Repo},
		"The last 3 lines":        {"log-tail", w.run.URL() + "/job/" + job, "--lines", "3"},
		"Lines 2 to 3 of":         {"log", w.run.Repo, job, "--start-line", "2", "--lines", "2"},
		simci.RunCompileError:     {"log", w.run.Repo, job, "--full"},
		"of 3 failed job's logs":  {"search-logs", w.run.URL(), "--failed-only"},
		`"1 workflow both passed`: {"mixed-outcomes", w.run.Repo, "--json"},
	} {
		w.machine.Run(append([]string{"github"}, args...)...).Exits(0).Says(want)
	}
}

func TestGitHubToolsReadRecordedLogs(t *testing.T) {
	t.Parallel()
	w := newGitHubToolsWorld(t, simci.Options{}, simci.RunSpec{}, 0)
	client := w.machine.Connect(nil)
	for job, file := range map[string]string{simci.RunCompileJob: "job-logs-failed-pytorch.txt", simci.RunTestJob: "job-logs-midfile-bom-excerpt.txt"} {
		data, err := os.ReadFile(testenv.Shared(t, "wire/github/"+file))
		if err != nil {
			t.Fatal(err)
		}
		w.sim.UpdateRun(w.run.ID, func(run *simci.Run) { run.Job(job).Log = simci.Bytes(data) })
		githubToolsSay(t, client.Text("get_job_log", w.args("job_id", w.run.Job(job).ID, "lines", 1<<30)), "which ends there", "!\ufeff", "!\x1b", "!Z ##[group]")
	}
	githubToolsSay(t, client.Text("search_run_logs", w.args("job_id", w.run.Job(simci.RunCompileJob).ID, "pattern", "##[error]")), ": ##[error]")
}

func TestGitHubToolsMissesRecover(t *testing.T) {
	t.Parallel()
	w := newGitHubToolsWorld(t, simci.Options{}, simci.RunSpec{}, 5)
	single := w.replay(t, "collect", "github-run", w.run.URL())
	githubToolsSay(t, single.Text("failing_jobs", w.args()), "of the 1 that the snapshot holds", "3 of 6 jobs")
	for _, call := range []struct {
		tool string
		args hlxtest.Args
	}{
		{"job_log_tail", w.args("job_id", w.run.Latest().Jobs[0].ID)},
		{"get_job_log", w.args("job_id", w.runs[1].Latest().Jobs[0].ID)},
		{"fetch_pipeline_run", w.args("run_id", w.runs[2].ID)},
		{"recent_runs", w.args("workflow", "Docs")},
	} {
		recovery := single.Fails(call.tool, call.args, providers.NotInSnapshot).Resource.Recovery
		w.replay(t, recovery.Argv...).Text(call.tool, call.args)
	}

	day := w.replay(t, "collect", "github-runs", "--query-json", fmt.Sprintf(`{"repo":%q,"last":"24h"}`, w.run.Repo))
	githubToolsSay(t, day.Text("recent_runs", w.args("limit", 3)), "The newest 3 runs")
	githubToolsSay(t, day.Text("recent_runs", w.args("last", "20h")), "2 runs of")
	githubToolsSay(t, day.Text("failing_jobs", w.args()), "!snapshot holds")
	githubToolsSay(t, day.Fails("recent_runs", w.args("limit", 4), providers.NotInSnapshot).Message, "has 3 since")
}

// TestGitHubToolsParity holds replay to the live answer for seeded random calls.
func TestGitHubToolsParity(t *testing.T) {
	t.Parallel()
	w := newGitHubToolsWorld(t, simci.Options{PageSize: 4}, simci.RunSpec{Rerun: true, ExpiredArtifact: true}, 6)
	replay := w.replay(t, "collect", "github-runs", "--query-json", fmt.Sprintf(`{"repo":%q}`, w.run.Repo), "--log-scope", "all")
	live := hlxtest.NewMachine(t, w.sim.Env()...).With("GITHUB_TOKEN=" + githubToolsToken).Connect(nil)
	for _, tool := range githubtools.All() {
		var successes int
		for turn := range testenv.Size[uint64](30, 18) {
			d := parityDraw{Rand: rand.New(rand.NewPCG(turn, uint64(crc32.ChecksumIEEE([]byte(tool.Name)))))}
			run := parityPick(d, w.runs)
			drawn := hlxtest.Args{
				"repo": d.one(run.Repo, run.Repo, strings.ToUpper(run.Repo)), "run_id": d.one(run.ID, run.ID, nil),
				"job_id": parityPick(d, parityPick(d, run.Attempts).Jobs).ID, "pattern": d.text(), "branch": d.seldom(d.one(run.Branch, "absent")),
				"workflow": d.one(nil, nil, "ci", "docs.yml"), "status": d.seldom(d.one("failure", "completed")), "last": d.seldom("2d"),
			}
			args := hlxtest.Args{}
			for _, param := range tool.Params() {
				args[param.Name] = drawn[param.Name]
			}
			if tool.Name == "search_run_logs" {
				args["job_id"] = d.seldom(args["job_id"])
			}
			args = d.complete(tool, args)
			want, got := live.Try(tool.Name, args), replay.Try(tool.Name, args)
			// Only an id that the draw made up can lie outside the snapshot.
			if want.Failure != nil && want.Failure.Kind == providers.NotFound && got.Failure != nil && got.Failure.Kind == providers.NotInSnapshot {
				continue
			}
			if toolsSame(t, fmt.Sprint(tool.Name, " ", args), parityText(t, tool.Name, got), parityText(t, tool.Name, want)); !got.IsError {
				successes++
			}
		}
		if successes < 5 {
			t.Errorf("%s succeeded only %d times", tool.Name, successes)
		}
	}
}
