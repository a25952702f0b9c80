package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hlx/hlx/internal/testkit/hlxtest"
	"github.com/hlx/hlx/internal/testkit/simci"
)

const runToolsParityNote = "TestRunToolsReadAFailedRun compares them"

// runWorld is a simulator with a run of one provider, or several.
type runWorld struct {
	live hlxtest.Machine
	sim  *simci.Server
}

// runProvider makes and collects the runs of one provider.
type runProvider struct {
	project, pullRequest string
	// add returns the URL of a new run. One with a pull request's number is of that pull request.
	add              func(sim *simci.Server, id int64, age time.Duration, passed bool, pull int) string
	collect, setArgs []string
	// The step has a compiler error with the code.
	failedJob, failedStep, code string
}

var runProviders = map[string]runProvider{
	"azdo": {
		project: "https://dev.azure.com/acme/web", pullRequest: "https://dev.azure.com/acme/web/_git/shop/pullrequest/",
		add: func(sim *simci.Server, id int64, age time.Duration, passed bool, pull int) string {
			spec := simci.Spec{ID: id, Org: "acme", Project: "web", Branch: "refs/heads/main", QueueTime: time.Now().Add(-age), Succeeded: passed}
			if pull != 0 {
				spec.Branch = fmt.Sprintf("refs/pull/%d/merge", pull)
			}
			build := simci.Generate(spec)
			build.RepositoryType = "TfsGit"
			sim.Add(build)
			return build.URL()
		},
		collect:   []string{"azdo-build", "--log-scope", "all"},
		setArgs:   []string{"azdo-builds", "--query-json", `{"org":"acme","project":"web","last":"7d"}`},
		failedJob: simci.CompileJob, failedStep: simci.BuildStep, code: "error CS",
	},
	"github": {
		project: "acme/web", pullRequest: "https://github.com/acme/web/pull/",
		add: func(sim *simci.Server, id int64, age time.Duration, passed bool, pull int) string {
			spec := simci.RunSpec{ID: id, Branch: "main", CreatedAt: time.Now().Add(-age), Succeeded: passed, PullRequest: pull}
			if pull != 0 {
				spec.Branch = fmt.Sprint("change-", pull)
			}
			run := simci.GenerateRun(spec)
			sim.AddRun(run)
			return run.URL()
		},
		collect:   []string{"github-run", "--log-scope", "all"},
		setArgs:   []string{"github-runs", "--query-json", `{"repo":"acme/web","last":"7d"}`},
		failedJob: simci.RunCompileJob, failedStep: simci.RunMainStep, code: "error TS",
	},
}

func eachRunProvider(t *testing.T, test func(*testing.T, runProvider, runWorld)) {
	t.Parallel()
	for name, provider := range runProviders {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			sim, live := hlxtest.Simulate(t, simci.Options{GitHubToken: collectToken})
			test(t, provider, runWorld{live, sim})
		})
	}
}

// replay collects a snapshot, and returns a machine that has nothing else.
func (w runWorld) replay(t *testing.T, args ...string) hlxtest.Machine {
	t.Helper()
	folder := w.live.Path(fmt.Sprint("snap", len(args)))
	w.live.Run(slices.Concat([]string{"collect"}, args, []string{"--export", folder})...).Exits(0)
	return hlxtest.Replaying(t, folder)
}

// allPages follows next to the end, and returns the values at a path of every page.
func allPages(t *testing.T, client hlxtest.Client, tool string, args hlxtest.Args, path string) (values []string) {
	t.Helper()
	for {
		text := client.Text(tool, args)
		if len(text) > 5000 {
			t.Errorf("%s %v answers with %d bytes", tool, args, len(text))
		}
		page := hlxtest.Parse(t, text)
		for _, value := range page.Get(path).([]any) {
			values = append(values, fmt.Sprint(value))
		}
		if args, _ = page.Get("next.arguments").(map[string]any); args == nil {
			return values
		}
	}
}

func TestRunToolsReadAFailedRun(t *testing.T) {
	eachRunProvider(t, func(t *testing.T, p runProvider, w runWorld) {
		url := p.add(w.sim, 42, time.Hour, false, 0)
		replay := w.replay(t, append(p.collect, url)...)
		live, held := w.live.Connect(nil, "--toolsets", "ci"), replay.Connect(nil, "--toolsets", "ci")
		// The snapshot is not told the run.
		ask := func(tool string, args hlxtest.Args) hlxtest.Document {
			t.Helper()
			text := held.Text(tool, args)
			toolsSame(t, tool, text, live.Text(tool, toolsWith(args, "run", url)))
			return hlxtest.Parse(t, text)
		}
		jobs := ask("ci_jobs", hlxtest.Args{}).
			Has(hlxtest.Want{"run.run": url, "run.result": "failed", "jobs.0.result": "failed", "complete": true})
		for _, job := range jobs.Each("jobs") {
			if job.Get("noLog") == nil {
				ask("ci_log", hlxtest.Args{"job": job.Text("job"), "limit": 2}).Has(hlxtest.Want{"job": job.Text("job"), "complete": true})
			}
		}
		found := ask("ci_log", hlxtest.Args{"job": p.failedJob, "pattern": p.code})
		ask("ci_log", hlxtest.Args{"job": p.failedJob, "line": found.Get("lines.0.n"), "limit": 1}).
			Has(hlxtest.Want{"lines.0.text": found.Text("lines.0.text"), "lines.#": 1})
		tests := ask("ci_tests", hlxtest.Args{}).Has(hlxtest.Want{"tests.0.result": "failed", "complete": true})
		ask("ci_tests", hlxtest.Args{"name": tests.Text("tests.0.name")}).Has(hlxtest.Want{"tests.0.name": tests.Text("tests.0.name")})

		numbers := allPages(t, held, "ci_log", hlxtest.Args{"job": p.failedJob, "line": 1, "limit": 1000}, "lines.*.n")
		if last := numbers[len(numbers)-1]; last != fmt.Sprint(len(numbers)) || last != found.Text("totalLines") {
			t.Errorf("%d lines end at %s, of %s", len(numbers), last, found.Text("totalLines"))
		}
		results := allPages(t, live, "ci_tests", hlxtest.Args{"run": url, "all": true}, "tests.*.result")
		passed := len(slices.DeleteFunc(results, func(r string) bool { return r != "passed" }))
		if fmt.Sprint(passed) != tests.Text("passed") {
			t.Errorf("%d passed tests are listed, and %s counted", passed, tests.Text("passed"))
		}

		// Triage offers only calls that the toolset has.
		for _, finding := range held.JSON("triage_pipeline_failure", nil).Each("findings") {
			if more := held.Follow(finding, "more"); finding.Text("more.tool") == "ci_tests" && more.Text("tests.#") == "0" {
				t.Errorf("no test for %v", finding.Value)
			}
		}
		replay.Run("run", "log", "--job", p.failedJob, "--pattern", p.code).Exits(0).Says(found.Text("lines.0.n") + ": ")
		inStep := ask("ci_log", hlxtest.Args{"job": p.failedJob + " › " + p.failedStep, "pattern": p.code})
		replay.Run("search", p.code).Says(inStep.Text("lines.0.n") + ": " + inStep.Text("lines.0.text"))
		replay.Run("run", "jobs").Exits(0).Says(p.failedJob)
		replay.Run("run", "tests").Exits(0).Says(tests.Text("tests.0.name"))
		replay.Run("run", "list").Exits(2).Says(url, "there may be others")
		replay.Run("run", "log").Exits(1).Says("give job as one of")
		replay.Run("run", "log", "--job", "absent").Exits(1).Says("no job or step")
		replay.Run("run", "log", "--job", p.failedJob, "--line", "99999").Exits(1).Says("past the end")
	})
}

func TestRunToolsSayWhatAPassedRunLacks(t *testing.T) {
	eachRunProvider(t, func(t *testing.T, p runProvider, w runWorld) {
		url := p.add(w.sim, 42, time.Hour, true, 0)
		replay := w.replay(t, p.collect[0], url)
		tests := w.live.Run("run", "tests", url, "--json").Exits(0).JSON().Has(hlxtest.Want{"failed": 0, "run.result": "passed"})
		if tests.Text("passed") == "0" {
			t.Errorf("no test passed in %v", tests.Value)
		}
		replay.Run("run", "log", "--job", p.failedJob).Exits(1).Says("not_in_snapshot")
		all := replay.Run("run", "tests", "--all", "--json")
		if all.JSON().Text("tests.#") == "0" {
			all.Exits(2).Says("not_in_snapshot")
		}
	})
}

func TestTheLastRunsOfAWeek(t *testing.T) {
	eachRunProvider(t, func(t *testing.T, p runProvider, w runWorld) {
		const day = 24 * time.Hour
		var onMain []string
		for i := range 4 {
			onMain = append(onMain, p.add(w.sim, int64(50-i), time.Duration(i+1)*day, i > 0, 0))
		}
		p.add(w.sim, 10, 9*day, true, 0)
		p.add(w.sim, 60, 5*time.Hour, false, 7)
		failed := p.add(w.sim, 61, 4*time.Hour, false, 7)
		p.add(w.sim, 62, 3*time.Hour, true, 7)
		p.add(w.sim, 63, 2*time.Hour, false, 8)
		p.add(w.sim, 64, time.Hour, true, 9)
		replay := w.replay(t, p.setArgs...)

		w.live.Run("run", "list", p.project, "--branch", "main", "--limit", "3", "--json").Exits(0).JSON().
			Has(hlxtest.Want{"runs.*.run": onMain[:3], "window": nil, "next.arguments.offset": 3})
		replay.Run("run", "list", "--branch", "main", "--limit", "3", "--json").Exits(0).JSON().
			Has(hlxtest.Want{"runs.*.run": onMain[:3], "window.since": hlxtest.Containing("Z"), "runs.0.branch": "main"})
		replay.Run("run", "list", "--branch", "main").Exits(2).Says("were not collected", onMain[3])
		replay.Run("run", "list", "--branch", "main", "--result", "failed", "--limit", "1").Exits(0).Says(onMain[0])
		replay.Run("run", "jobs").Exits(1).Says("the snapshot holds 9")
		w.live.Run("run", "list").Exits(1).Says("give project")
		if p.collect[0] == "azdo-build" {
			replay.Run("azdo", "builds", "--branch", "main", "--top", "3", "--json").JSON().
				Has(hlxtest.Want{"results.*.id": "[50 49 48]", "note": hlxtest.Containing("The snapshot holds the builds from"), "total": nil})
			replay.Run("azdo", "builds", "--branch", "main", "--top", "5").Exits(1).Says("4 builds match; --last 7d")
		}

		for _, m := range []hlxtest.Machine{w.live, replay, w.replay(t, p.collect[0], failed)} {
			m.Run("triage", p.pullRequest+"7", "--json").Exits(0).JSON().
				Has(hlxtest.Want{"run.url": failed, "note": hlxtest.Containing("latest failed run of pull request 7")})
			m.Run("run", "jobs", p.pullRequest+"9").Exits(1).Says("pull request 9")
		}
	})
}

func TestAPullRequestFromAFork(t *testing.T) {
	t.Parallel()
	sim, live := hlxtest.Simulate(t, simci.Options{GitHubToken: collectToken})
	fork := simci.GenerateRun(simci.RunSpec{ID: 1, Branch: "main", PullRequest: 7, CreatedAt: time.Now().Add(-2 * time.Hour)})
	own := simci.GenerateRun(simci.RunSpec{ID: 2, Branch: "main", CreatedAt: time.Now().Add(-time.Hour)})
	fork.Fork = true
	sim.AddRun(fork)
	sim.AddRun(own)
	live.Run("run", "jobs", "https://github.com/acme/web/pull/7/checks", "--json").Exits(0).JSON().
		Has(hlxtest.Want{"run.run": fork.URL()})
	live.Run("run", "list", "acme/web", "--branch", "main", "--json").Exits(0).JSON().Has(hlxtest.Want{"runs.*.run": []string{own.URL()}})
}

func TestTheToolsetCIIsSmall(t *testing.T) {
	t.Parallel()
	names, _ := toolsListed(t, hlxtest.NewMachine(t).Connect(nil, "--toolsets", "ci"))
	if strings.Join(names, " ") != "ci_compare ci_flaky ci_health ci_jobs ci_log ci_runs ci_tests hlx_search triage_pipeline_failure" {
		t.Errorf("listed %v", names)
	}
	m := hlxtest.NewMachine(t)
	command := m.Command("mcp", "--toolsets", "ci")
	command.Stdin = strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}` + "\n")
	list := m.Start(command)().Exits(0).Says("ci_jobs").Stdout
	if t.Logf("%d bytes", len(list)); len(list) >= 7000 {
		t.Errorf("the list has %d bytes", len(list))
	}
	if _, all := toolsListed(t, m.With("REPO_PATH="+m.Dir).Connect(nil)); strings.Count(all, "Start here") != 1 {
		t.Error("only triage may say Start here")
	}
}

func TestReplayListsTheToolsThatHaveEvidence(t *testing.T) {
	t.Parallel()
	run, sim, live := collectRunWorld(t, simci.RunSpec{})
	replay := runWorld{live, sim}.replay(t, "github-run", run.URL())
	client := replay.Connect(nil)
	names, _ := toolsListed(t, client)
	if !slices.Contains(names, "failing_jobs") || !slices.Contains(names, "ci_log") || slices.Contains(names, "azdo_build") {
		t.Errorf("listed %v", names)
	}
	client.Text("helix_ci_guide", nil)
	if names, _ := toolsListed(t, replay.Connect(nil, "--toolsets", "all,azdo")); !slices.Contains(names, "azdo_build") {
		t.Errorf("all,azdo lists %v", names)
	}
}

func TestCommandsAreTranscribed(t *testing.T) {
	t.Parallel()
	run, sim, live := collectRunWorld(t, simci.RunSpec{})
	replay := runWorld{live, sim}.replay(t, "github-run", run.URL())
	replay.Run("--transcript", "calls", "triage", run.URL(), "--json").Exits(0)
	replay.Run("--transcript=calls", "run", "jobs").Exits(0)
	replay.With("HLX_TRANSCRIPT=calls").Run("search", "error")
	replay.Run("--transcript", "calls", "azdo", "builds").Exits(1)
	text, _ := os.ReadFile(replay.Path("calls"))
	var called []string
	for line := range strings.Lines(string(text)) {
		called = append(called, hlxtest.Parse(t, line).Text("tool"))
	}
	if strings.Join(called, " ") != "triage_pipeline_failure ci_jobs hlx_search azdo_builds" {
		t.Errorf("the transcript has %v", called)
	}
}

func TestAPullRequestOnGitea(t *testing.T) {
	t.Parallel()
	record := func(id, pull int) string {
		return fmt.Sprintf(`{"id":%d,"path":"ci.yml@refs/pull/%d/head","event":"pull_request","status":"completed","conclusion":"failure",`+
			`"head_sha":"c0ffee%d","started_at":"2026-01-02T03:04:05Z","completed_at":"2026-01-02T03:05:05Z"}`, id, pull, id)
	}
	answers := map[string]string{
		"/runs":        `{"total_count":2,"workflow_runs":[` + record(6, 17) + "," + record(5, 7) + `]}`,
		"/runs/5":      record(5, 7),
		"/runs/5/jobs": `{"total_count":1,"jobs":[{"id":9,"run_id":5,"name":"build","status":"completed","conclusion":"failure"}]}`,
		"/workflows":   `{"total_count":0,"workflows":[]}`,
	}
	gitea := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer, found := answers[strings.TrimPrefix(r.URL.Path, "/api/v1/repos/acme/web/actions")]
		if w.Header().Set("Content-Type", "application/json"); !found {
			w.WriteHeader(http.StatusNotFound)
		}
		fmt.Fprint(w, answer)
	}))
	t.Cleanup(gitea.Close)
	hlxtest.NewMachine(t, "GITHUB_API_URL="+gitea.URL+"/api/v1").Run("run", "jobs", gitea.URL+"/acme/web/pulls/7", "--json").
		Exits(0).JSON().Has(hlxtest.Want{"run.commit": "c0ffee5", "run.seconds": 60, "jobs.0.name": "build"})
}

func TestRunTestsSayThatAReportIsCutShort(t *testing.T) {
	t.Parallel()
	sim, live := hlxtest.Simulate(t, simci.Options{GitHubToken: collectToken})
	report := simci.Text(`<testsuite><testcase name="adds" time="1.5"/><testcase name="cut"><fail`)
	run := &simci.Run{Artifacts: []simci.RunArtifact{{Name: "test-results", Members: []simci.Member{{Path: "junit.xml", Content: report}}}}}
	sim.AddRun(run)
	live.Run("run", "tests", run.URL(), "--all", "--json").Exits(2).JSON().
		Has(hlxtest.Want{"complete": false, "gaps.0.kind": "unreadable", "tests.0.name": "adds", "tests.0.seconds": 1.5})
}
