package e2e

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hlx/hlx/internal/testkit/hlxtest"
	"github.com/hlx/hlx/internal/testkit/simci"
)

// baselineWorld has runs 1 to n of main, an hour apart, and a pull request's failed run that follows the third.
type baselineWorld struct {
	sim          *simci.Server
	machine      hlxtest.Machine
	command, url string
	// runs is the prefix of the runs' keys, and path that of their requests.
	runs, path string
}

// eachBaselineWorld takes the results of main's runs, oldest first, as P for passed and F for failed.
func eachBaselineWorld(t *testing.T, results string, test func(*testing.T, baselineWorld)) {
	start := time.Now().Add(-72 * time.Hour).Truncate(time.Hour)
	hour := func(n int) time.Time { return start.Add(time.Duration(n) * time.Hour) }
	pulled := hour(2).Add(30 * time.Minute)
	t.Run("azdo", func(t *testing.T) {
		t.Parallel()
		sim, machine := hlxtest.Simulate(t, simci.Options{Token: toolsToken, PageSize: 4})
		spec := simci.Spec{Org: "acme", Project: "web", Branch: "refs/heads/main", Jobs: 3, LogLines: 5, TestResults: 4, WorkItems: 2}
		for i, result := range results {
			spec.ID, spec.Seed, spec.QueueTime, spec.Succeeded = int64(i+1), uint64(i+1), hour(i), result == 'P'
			sim.Add(simci.Generate(spec))
		}
		spec.ID, spec.Seed, spec.QueueTime, spec.Succeeded, spec.Branch = 99, 99, pulled, false, "refs/pull/7/merge"
		pull := simci.Generate(spec)
		sim.Add(pull)
		test(t, baselineWorld{sim, machine, "azdo-build", pull.URL(), "azdo/acme/web/builds/", "/builds/"})
	})
	t.Run("github", func(t *testing.T) {
		t.Parallel()
		sim, machine := hlxtest.Simulate(t, simci.Options{GitHubToken: toolsToken, PageSize: 4})
		spec := simci.RunSpec{Branch: "main", Jobs: 4, LogLines: 5}
		for i, result := range results {
			spec.ID, spec.Seed, spec.CreatedAt, spec.Succeeded = int64(i+1), uint64(i+1), hour(i), result == 'P'
			sim.AddRun(runWithoutTimeout(spec))
		}
		spec.ID, spec.Seed, spec.CreatedAt, spec.Succeeded, spec.Branch, spec.PullRequest = 99, 99, pulled, false, "topic", 7
		pull := runWithoutTimeout(spec)
		sim.AddRun(pull)
		test(t, baselineWorld{sim, machine, "github-run", pull.URL(), "github/acme/web/runs/", "/runs/"})
	})
}

// runWithoutTimeout leaves out the job whose failure is too generic for a verdict.
func runWithoutTimeout(spec simci.RunSpec) *simci.Run {
	run := simci.GenerateRun(spec)
	run.Latest().Jobs = slices.DeleteFunc(run.Latest().Jobs, func(job simci.Job) bool { return job.Name == simci.RunTimeoutJob })
	return run
}

func (w baselineWorld) collect(flags ...string) hlxtest.Result {
	return w.machine.Run(append([]string{"collect", w.command, w.url, "--retry-count", "1"}, flags...)...)
}

// replaysAsLive compares a command's whole answers, and returns that of the snapshot, which is asked for no run by name.
func (w baselineWorld) replaysAsLive(t *testing.T, command string, liveFlags ...string) hlxtest.Document {
	t.Helper()
	live := hlxtest.NewMachine(t, w.sim.Env()...).Run(append([]string{command, w.url, "--json"}, liveFlags...)...).Exits(0)
	replayed := hlxtest.Replaying(t, w.machine.Path("snap")).Run(command, "--json").Exits(0)
	toolsSame(t, command, replayed.Stdout, live.Stdout)
	return replayed.JSON()
}

func TestBaselineReplaysTheLiveVerdicts(t *testing.T) {
	t.Parallel()
	for results, want := range map[string]struct{ advice, kind, green string }{
		"FPPPP": {"fix", "new", "3"}, "PFFFF": {"wait", "inherited", "1"}, "PPFFP": {"rebase", "inherited", "2"},
	} {
		t.Run(results, func(t *testing.T) {
			t.Parallel()
			eachBaselineWorld(t, results, func(t *testing.T, w baselineWorld) {
				collected := w.collect("--baseline", "10", "--export", "snap", "--json").Exits(0)
				hlxtest.CheckManifest(t, []byte(collected.Stdout))
				collected.JSON().Has(hlxtest.Want{
					"baseline.branch": "main", "baseline.runs.4": w.runs + "1", "baseline.lastGreen": w.runs + want.green, "baseline.gaps": nil,
				})
				w.machine.Run("snapshot", "validate", "snap").Exits(0)
				w.replaysAsLive(t, "triage").Has(hlxtest.Want{"advice": want.advice, "findings.0.verdict.kind": want.kind})
				w.replaysAsLive(t, "compare").Has(hlxtest.Want{"other.result": "passed"})
			})
		})
	}
}

func TestBaselineKeepsToItsLimitAndHoldsTheGreenLogs(t *testing.T) {
	t.Parallel()
	eachBaselineWorld(t, "PFF", func(t *testing.T, w baselineWorld) {
		w.collect("--baseline", "1", "--export", "snap").Exits(0).Says("Baseline: 1 run of main, last green " + w.runs + "1")
		w.replaysAsLive(t, "triage", "--baseline", "1")
		hlxtest.Replaying(t, w.machine.Path("snap")).Run("search", "--json", "--regex", "--result", "succeeded", ".").Exits(0).JSON().
			Has(hlxtest.Want{"matchingBuilds": 1})

		// The cache now holds the baseline, and a snapshot without the flag has none of it.
		plain := w.collect("--export", "plain", "--json").Exits(0).JSON().Has(hlxtest.Want{"baseline": nil})
		w.machine = hlxtest.NewMachine(t, w.sim.Env()...)
		w.collect("--export", "plain", "--json").Exits(0).JSON().Has(hlxtest.Want{"snapshot.id": plain.Text("snapshot.id")})
		w.collect("--baseline", "101").Exits(1).Says("from 0 to 100")
	})
}

func TestBaselineThatCannotBeHadLeavesTheRunComplete(t *testing.T) {
	t.Parallel()
	eachBaselineWorld(t, "PPF", func(t *testing.T, w baselineWorld) {
		w.sim.Inject(simci.Fault{Match: w.path + "3/", Kind: simci.FaultStatus})
		w.collect("--baseline", "10", "--export", "snap").Exits(0).Says("Complete: no gaps", "Baseline: 3 runs of main", "[fetch_failed]")
		hlxtest.Replaying(t, w.machine.Path("snap")).Run("triage", "--json").Exits(0).JSON().
			Has(hlxtest.Want{"complete": true})
	})
}

func TestBaselineDeclaresAShortLogAndARetry(t *testing.T) {
	t.Parallel()
	eachBaselineWorld(t, "PPF", func(t *testing.T, w baselineWorld) {
		if w.command == "azdo-build" {
			w.sim.Inject(simci.Fault{Match: "/builds/3/logs/", Kind: simci.FaultShort, Lines: 1})
			w.collect("--baseline", "10", "--export", "snap").Exits(0).Says("Complete: no gaps", "is incomplete")
			w.replaysAsLive(t, "triage")
			return
		}
		var once sync.Once
		w.sim.OnRequest(func(r simci.Request) {
			if strings.HasSuffix(r.Path, "/runs/3/artifacts") {
				once.Do(func() { w.sim.Rerun(3, simci.Success) })
			}
		})
		w.collect("--baseline", "10", "--export", "snap").Exits(0).Says("Complete: no gaps", "[build_changed] "+w.runs+"3")
		w.machine.Run("snapshot", "validate", "snap").Exits(0)
	})
}

func TestBaselineKeepsOutWhatAScopeExcludes(t *testing.T) {
	t.Parallel()
	excluded := map[string]*regexp.Regexp{
		"log-scope":   regexp.MustCompile(`/builds/\d+/logs/\d+|/jobs/\d+/log`),
		"test-scope":  regexp.MustCompile(`/testruns/|/artifacts/\d+/`),
		"helix-scope": regexp.MustCompile(`^helix/`),
	}
	eachBaselineWorld(t, "PPF", func(t *testing.T, w baselineWorld) {
		holds := func(snapshot string, keys *regexp.Regexp) bool {
			listed := w.machine.Run("snapshot", "ls", snapshot).Exits(0).Stdout
			return slices.ContainsFunc(strings.Fields(listed), keys.MatchString)
		}
		// This fills the cache, from which nothing excluded may come either.
		w.collect("--baseline", "10", "--export", "whole").Exits(0)
		for flag, keys := range excluded {
			if flag == "helix-scope" && w.command != "azdo-build" {
				continue
			}
			w.collect("--baseline", "10", "--"+flag, "none", "--export", flag).Exits(0).Says("--"+flag+" none leaves out", "Complete: no gaps")
			if !holds("whole", keys) || holds(flag, keys) {
				t.Errorf("want %s held by default, and not with --%s none", keys, flag)
			}
			w.machine.Run("snapshot", "validate", flag).Exits(0)
			w.machine.Run("snapshot", "info", flag).Exits(0).Says("--" + flag + " none leaves out")
			// Main has every failure, so that none may be called new for what was left out.
			answer := hlxtest.Replaying(t, w.machine.Path(flag)).Run("triage", "--json").JSON()
			answer.Has(hlxtest.Want{"gaps.0.message": hlxtest.Containing("--" + flag + " none")})
			if kinds := answer.Text("findings.*.verdict.kind"); strings.Contains(kinds, "new") {
				t.Errorf("with --%s none the verdicts are %s", flag, kinds)
			}
		}
	})
}

func TestBaselineIsShownAsHeldInPart(t *testing.T) {
	t.Parallel()
	eachBaselineWorld(t, "PPF", func(t *testing.T, w baselineWorld) {
		w.collect("--baseline", "10", "--export", "snap").Exits(0)
		w.machine.Run("snapshot", "info", "snap").Exits(0).Says("Baseline: 3 runs of main, last green " + w.runs + "2")
		replaying := hlxtest.Replaying(t, w.machine.Path("snap"))
		replaying.Connect(nil).JSON("hlx_snapshot_info", hlxtest.Args{"limit": 2}).Has(hlxtest.Want{
			"baselineHeld.branch": "main", "baselineHeld.runs": []string{w.runs + "3", w.runs + "2"}, "baselineHeld.lastGreen": w.runs + "2",
			"baselineRunTotal": 3, "next.arguments.offset": 2,
		})

		replaying.Run("search", "--json", "--regex", "--per-build", "1", ".").Exits(0).JSON().Has(hlxtest.Want{
			"builds.0.baseline": nil, "builds.1.baseline": true, "firstSeen.baseline": true, "notHeld.baselineBuilds": 3,
		})
		replaying.Run("search", "--branch", "main", "in no log at all").Exits(0).Says("held only in part")

		site := dashboardServe(replaying)
		// The overview comes last, since opening a build records it in history.
		for _, c := range []struct{ path, want string }{
			{dashboardBuildPath(strings.Replace(w.url, "99", "3", 1)), "This build is of the baseline"},
			{"/search?regex=1&q=.", "baseline, held in part"},
			{"/", "<dt>Builds</dt><dd>1</dd>"},
		} {
			if !strings.Contains(site.get(c.path).Text, c.want) {
				t.Errorf("%s lacks %q", c.path, c.want)
			}
		}
		if page := site.get(dashboardBuildPath(w.url)).Text; strings.Contains(page, "of the baseline") {
			t.Errorf("the run itself is shown as held in part:\n%s", page)
		}
	})
}
