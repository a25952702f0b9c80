package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/hlx/hlx/internal/testkit/hlxtest"
	"github.com/hlx/hlx/internal/testkit/simci"
	"github.com/hlx/hlx/internal/testkit/testenv"
	"github.com/hlx/hlx/providers"
)

// triageRunBoth returns the live triage of a run, which a default snapshot must repeat byte for byte.
func triageRunBoth(t *testing.T, options simci.Options, spec simci.RunSpec, change func(*simci.Run)) hlxtest.Document {
	t.Helper()
	w := newGitHubToolsWorld(t, options, spec, 0)
	w.sim.UpdateRun(w.run.ID, change)
	replay, live := w.replay(t, "collect", "github-run", w.run.URL()), hlxtest.NewMachine(t, w.sim.Env()...).Connect(nil)
	var text string
	for _, format := range []string{"markdown", "text", "json"} {
		text = live.Text(triageTool, hlxtest.Args{"run": w.run.URL(), "format": format})
		toolsSame(t, format, replay.Text(triageTool, hlxtest.Args{"run": w.run.ID, "format": format}), text)
		if format == "text" {
			t.Log(text)
		}
		if len(text) > 6000 {
			t.Errorf("the %s answer has %d bytes", format, len(text))
		}
	}
	answer := hlxtest.Parse(t, text)
	for _, finding := range answer.Each("findings") {
		if finding.Get("more") != nil && !w.run.LogsExpired {
			replay.Text(finding.Text("more.tool"), finding.Get("more.arguments").(map[string]any))
		}
	}
	return answer
}

func TestTriageRunOfflineDownToTheRealError(t *testing.T) {
	t.Parallel()
	log := simci.DiskFile(testenv.Shared(t, "wire/github/job-logs-failed-pytorch.txt"))
	w := newGitHubToolsWorld(t, simci.Options{}, simci.RunSpec{Jobs: 250, LogLines: 5, Rerun: true, ExpiredArtifact: true}, 0)
	w.sim.UpdateRun(w.run.ID, func(r *simci.Run) {
		for i := range r.Attempts {
			r.Attempts[i].Job(simci.RunCompileJob).Log = log
		}
		// The step's times are the log's own in one attempt, and say nothing of it in the other.
		step := &r.Job(simci.RunCompileJob).Steps[2]
		step.StartedAt, step.CompletedAt = time.Date(2024, 7, 8, 16, 57, 1, 0, time.UTC), time.Date(2024, 7, 8, 16, 59, 8, 0, time.UTC)
	})
	w.machine.Run("collect", "github-run", w.run.URL(), "--export", "snap").Exits(2)
	w.sim.Close()
	offline := hlxtest.Replaying(t, w.machine.Path("snap"))
	answer := offline.Run("triage", w.run.URL(), "--json").Exits(0).JSON().Has(hlxtest.Want{
		"findings.*.category": []string{"test", "timeout", "infrastructure", "configuration"}, "findings.*.places": []int{2, 2, 2, 1},
		"findings.0.source": "log", "findings.2.message": hlxtest.Containing("OSError: We couldn't connect to 'https://huggingface.co'"),
		"findings.3.passedOnRetry": 1, "complete": false, "gaps.*.kind": []string{"not_found"}, "gaps.0.message": hlxtest.Containing("expired"),
	})
	toolsSays(t, answer.Text("findings.2.evidence"), "4037: OSError", "Read timed out")
	text := offline.Run("triage", w.run.Repo).Exits(0).Says("huggingface.co", "that the snapshot holds").Stdout
	t.Log(text)
	githubToolsSay(t, text, "!td_results.json")
}

func TestTriageRunEvidence(t *testing.T) {
	t.Parallel()
	usual := []string{"build", "test", "timeout"}
	stopped := func(name, conclusion, annotation string) simci.Job {
		return simci.Job{
			Name: name, Conclusion: conclusion, Steps: []simci.Step{{Name: "Run", Conclusion: simci.Cancelled}},
			Annotations: []simci.Annotation{{Level: simci.Failure, Path: ".github", Message: annotation}},
			Log:         simci.Text("##[error]The operation was canceled.\n"),
		}
	}
	add := func(jobs ...simci.Job) func(*simci.Run) {
		return func(r *simci.Run) {
			r.Latest().Jobs, r.Latest().Conclusion = append(r.Latest().Jobs, jobs...), simci.Failure
		}
	}
	report := func(content simci.Content) func(*simci.Run) {
		return func(r *simci.Run) { r.Artifact(simci.RunTestArtifact).Raw = &content }
	}
	const shutdown = "The runner has received a shutdown signal."
	const failFast = `The job was canceled because "build" failed.`
	for name, c := range map[string]struct {
		options simci.Options
		spec    simci.RunSpec
		change  func(*simci.Run)
		want    hlxtest.Want
	}{
		"a report is preferred, and the log places it": {spec: simci.RunSpec{RepeatedArtifact: true, RawArtifact: true}, change: add(), want: hlxtest.Want{
			"findings.*.source": []string{"log", "test report", "status"}, "findings.1.where": []string{simci.RunTestJob + " › " + simci.RunMainStep},
			"findings.2.message": simci.RunTimeoutMessage, "complete": true, "gaps.#": 0,
		}},
		"a damaged zip": {change: report(simci.Text("PK\x03\x04 and no more")), want: hlxtest.Want{
			"findings.*.category": usual, "findings.1.source": "log", "gaps.*.kind": []string{"invalid_response"},
		}},
		"not a report": {change: report(simci.Text("hello")), want: hlxtest.Want{"findings.*.category": usual, "complete": false}},
		"annotations stand in for expired logs": {change: func(r *simci.Run) { r.LogsExpired = true }, want: hlxtest.Want{
			"findings.0.source": "annotation", "findings.0.message": hlxtest.Containing("discount"), "complete": false,
		}},
		"fail-fast": {change: add(stopped("a", simci.Cancelled, failFast), stopped("b", simci.Cancelled, failFast)), want: hlxtest.Want{
			"findings.*.category": usual, "complete": true, "gaps.*.kind": []string{"cancelled"}, "gaps.0.count": 2,
		}},
		"cancelled for no known reason": {options: simci.Options{DenyAnnotations: true}, change: add(stopped("a", simci.Cancelled, failFast)), want: hlxtest.Want{
			"findings.*.category": usual, "complete": false, "gaps.*.kind": []string{"access_denied", "cancelled"}, "gaps.0.count": 1,
		}},
		"only cancelled": {spec: simci.RunSpec{Succeeded: true}, change: add(stopped("a", simci.Cancelled, "The run was canceled by @acme-bot."), stopped("b", simci.Cancelled, "")), want: hlxtest.Want{
			"findings.*.message": []string{"The run was canceled by @acme-bot."}, "findings.0.where": []string{"a", "b"},
		}},
		"runners": {spec: simci.RunSpec{Succeeded: true}, change: add(
			stopped("a", simci.Cancelled, "The job running on runner big-7 has exceeded the maximum execution time of 360 minutes."),
			stopped("b", simci.Failure, "The self-hosted runner: mac-left lost communication with the server."),
			stopped("c", simci.Failure, "The self-hosted runner: mac-right lost communication with the server."),
		), want: hlxtest.Want{"findings.*.category": []string{"timeout", "infrastructure"}, "findings.*.places": []int{1, 2}, "complete": true}},
		"a shutdown that the log tells too": {spec: simci.RunSpec{Succeeded: true}, change: add(simci.Job{
			Name: "a", Conclusion: simci.Failure, Steps: []simci.Step{{Name: "Run", Conclusion: simci.Failure}},
			Log: simci.Text("##[error]" + shutdown + "\n"), Annotations: []simci.Annotation{{Level: simci.Failure, Message: shutdown}},
		}), want: hlxtest.Want{"findings.*.category": []string{"infrastructure"}}},
		"a step's last lines": {spec: simci.RunSpec{Succeeded: true}, change: add(simci.Job{
			Name: "a", Conclusion: simci.Failure, Log: simci.Text("##[group]Run x\n##[endgroup]\nThese changed:\nsrc/a.js\n##[error]Process completed with exit code 1.\n"),
		}), want: hlxtest.Want{"findings.0.evidence": hlxtest.Containing("These changed:"), "findings.0.history": nil}},
		"jobs copied into a re-run": {change: func(r *simci.Run) {
			again := simci.GenerateRun(simci.RunSpec{Succeeded: true, CreatedAt: r.CreatedAt.Add(time.Hour)}).Attempts[0]
			*again.Job(simci.RunCompileJob), again.Conclusion = *r.Job(simci.RunCompileJob), simci.Failure
			for i := range again.Jobs {
				again.Jobs[i].ID = 0
			}
			r.Artifact(simci.RunTestArtifact).CreatedAt = r.Job(simci.RunTestJob).CompletedAt
			r.Attempts = append(r.Attempts, again)
		}, want: hlxtest.Want{
			"findings.*.places": []int{1, 1, 1}, "findings.0.earlierAttempt": nil, "findings.1.passedOnRetry": 1, "findings.1.source": "test report",
		}},
		"each failed step, and none that was allowed to fail": {spec: simci.RunSpec{Succeeded: true}, change: func(r *simci.Run) {
			job := simci.Job{Name: "all", Conclusion: simci.Failure}
			for i, line := range []string{"a.c:1:1: error: tolerated", simci.RunCompileError, "write /tmp/x: no space left on device"} {
				at := r.CreatedAt.Add(time.Duration(i) * time.Minute)
				job.Steps = append(job.Steps, simci.Step{Name: fmt.Sprint("s", i), Conclusion: simci.Failure, StartedAt: at, CompletedAt: at.Add(time.Second)})
				job.Log = simci.Concat(job.Log, simci.Stamped(at, "##[group]Run x", "##[endgroup]", line, "##[error]Process completed with exit code 1."))
			}
			job.Steps[0].Conclusion = simci.Success
			add(job)(r)
		}, want: hlxtest.Want{"findings.*.where.0": []string{"all › s1", "all › s2"}, "findings.0.evidence.0": hlxtest.Containing("7: src/cart")}},
		"a fork": {spec: simci.RunSpec{PullRequest: 3}, change: func(r *simci.Run) { r.Fork = true }, want: hlxtest.Want{"run.branch": "fork:main"}},
		"never started": {change: func(r *simci.Run) { r.Latest().Jobs, r.Latest().Conclusion = nil, "startup_failure" }, want: hlxtest.Want{
			"findings.0.message": hlxtest.Containing("could not start"),
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			triageRunBoth(t, c.options, c.spec, c.change).Has(c.want)
		})
	}
}

func TestTriageRunParity(t *testing.T) {
	t.Parallel()
	for seed := range testenv.Size[uint64](6, 2) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			d := parityDraw{Rand: rand.New(rand.NewPCG(seed, 6))}
			coin := func() bool { return d.IntN(2) == 0 }
			w := newGitHubToolsWorld(t, simci.Options{PageSize: 1 + d.IntN(9), DenyAnnotations: coin()}, simci.RunSpec{
				Seed: seed, Rerun: coin(), Running: d.IntN(4) == 0, ExpiredArtifact: coin(), RepeatedArtifact: coin(), RawArtifact: coin(),
			}, 0)
			replay, live := w.replay(t, "collect", "github-run", w.run.URL()), hlxtest.NewMachine(t, w.sim.Env()...).Connect(nil)
			for range 20 {
				job, url := w.run.Job(parityPick(d, []string{simci.RunCompileJob, simci.RunTestJob, simci.RunTimeoutJob})).ID, w.run.URL()
				tool, args := "extract_failure_signal", parityPick(d, []hlxtest.Args{
					{"run": fmt.Sprint(url, "/job/", job)}, w.args("job_id", job), {"run": url},
					{"run": url, "artifactName": d.one(simci.RunTestArtifact, simci.RunRawArtifact, "absent"), "memberPath": d.one("", simci.RunTestReport, "../up")},
				})
				if coin() {
					tool, args = triageTool, parityPick(d, []hlxtest.Args{{"run": url, "offset": d.IntN(5)}, {"run": url + "/attempts/1"}, w.args("run_id", w.run.ID)})
				}
				args["format"], args["maxBytes"] = d.one("json", "text"), d.one(3000, 6000, 50000)
				toolsSame(t, fmt.Sprint(tool, args), parityText(t, tool, replay.Try(tool, args)), parityText(t, tool, live.Try(tool, args)))
			}
		})
	}
}

func TestTriageRunHistory(t *testing.T) {
	t.Parallel()
	w := newGitHubToolsWorld(t, simci.Options{Token: toolsToken}, simci.RunSpec{}, 2)
	triageWrite(t, w.machine.Path("day.yaml"), `jobs: [{name: all, schedule: "@every 1h", export: all, query: {repo: acme/web, last: 48h}}]`)
	w.machine.Run("daemon", "--once", "--config", "day.yaml").Exits(0)
	client, twice := w.machine.Connect(nil), hlxtest.Want{"failures.*.runs": []int{2}}
	signature := client.JSON(triageTool, w.args()).Has(hlxtest.Want{"run.url": w.run.URL(), "findings.0.history.otherRuns": 1}).Text("findings.0.signature")
	client.JSON(triageTool, hlxtest.Args{"run": strings.Replace(w.run.URL(), "acme", "ACME", 1)})
	client.Refuses(triageTool, hlxtest.Args{"run": w.run.ID}, "give its URL")
	client.Refuses(triageTool, hlxtest.Args{"run": w.run.URL(), "repo": "acme/other"}, "another repository")
	client.Refuses(triageTool, nil, "give run")
	find := func(on hlxtest.Machine, text string) hlxtest.Document {
		return on.Connect(nil).JSON("find_similar_past_failures", hlxtest.Args{"text": text})
	}
	find(w.machine, "TS2304").Has(twice)
	find(hlxtest.Replaying(t, w.machine.Path("all/latest")), "TS2304").Has(twice)

	build := simci.Generate(simci.Spec{})
	w.sim.Add(build)
	w.machine.Run("triage", build.URL()).Exits(0)
	client.JSON("record_triage_note", hlxtest.Args{"signature": signature, "note": "A missing import."})
	find(w.machine, "name '").Has(hlxtest.Want{"failures.*.runs": []int{2, 1}, "failures.*.noteCount": []int{1, 0}})
	find(w.machine.With("GITHUB_TOKEN=another-jobs-token"), "name '").Has(hlxtest.Want{"failures.*.runs": []int{2, 1}})
	w.machine.With("AZDO_TOKEN=another-callers-token").Run("triage", w.run.Repo).Exits(0).Says("in 1 other run", "Note: A missing import.")

	if err := os.WriteFile(w.machine.Path("allow.yaml"), []byte("allowedRepos: [acme/other]"), 0o600); err != nil {
		t.Fatal(err)
	}
	restricted := w.machine.With("HLX_CONFIG=" + w.machine.Path("allow.yaml"))
	find(restricted, "TS2304").Has(hlxtest.Want{"failures.#": 0})
	restricted.Connect(nil).Fails(triageTool, w.args(), providers.AccessDenied)
}
