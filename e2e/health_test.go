package e2e

import (
	"compress/gzip"
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hlx/hlx/internal/testkit/hlxtest"
	"github.com/hlx/hlx/internal/testkit/simci"
	"github.com/hlx/hlx/internal/testkit/testenv"
)

const healthParityNote = "TestHealthAndFlakyOfAPipeline compares them"

// addRetried adds a pull request's run, with a job that passed on retry.
var addRetried = map[string]func(sim *simci.Server) (url, job string){
	"azdo-build": func(sim *simci.Server) (string, string) {
		build := simci.Generate(simci.Spec{
			ID: 70, Org: "acme", Project: "web", QueueTime: time.Now().Add(-30 * time.Hour), Succeeded: true, EarlierAttempt: true,
		})
		sim.Add(build)
		return build.URL(), simci.RetriedJob
	},
	"github-run": func(sim *simci.Server) (string, string) {
		run := simci.GenerateRun(simci.RunSpec{
			ID: 70, Branch: "change", PullRequest: 7, CreatedAt: time.Now().Add(-30 * time.Hour), Succeeded: true, Rerun: true,
		})
		sim.AddRun(run)
		return run.URL(), simci.RunFlakyJob
	},
}

// withoutCommits drops what a set does not hold of an answer. TestHealthListsTheCommitsBetween has that.
func withoutCommits(answer string) string {
	return regexp.MustCompile(`"commits":\{.*?"source":"\w+"`).ReplaceAllString(answer, "")
}

// runPasted runs the command that ends a gap's message, as a shell would read it, and replays what it exports.
func runPasted(t *testing.T, live hlxtest.Machine, message string) hlxtest.Machine {
	t.Helper()
	_, command, found := strings.Cut(message, ": hlx collect ")
	if !found {
		t.Fatalf("no command in %q", message)
	}
	argv := []string{"collect"}
	for word := range strings.FieldsSeq(command) {
		argv = append(argv, strings.Trim(word, "'"))
	}
	live.Run(argv...).Exits(0)
	return hlxtest.Replaying(t, live.Path(argv[len(argv)-1]))
}

func TestHealthListsTheCommitsBetween(t *testing.T) {
	eachRunProvider(t, func(t *testing.T, p runProvider, w runWorld) {
		green, red, _ := compareWorld(p, w.sim)
		for i, letter := range "F.F.F.F" {
			p.add(w.sim, int64(50+i), time.Duration(100-10*i)*time.Minute, letter == '.', 0)
		}
		asked := func() (count int) {
			for _, request := range w.sim.Requests() {
				if text := fmt.Sprint(request); strings.Contains(text, "/compare/") || strings.Contains(text, "build/changes") {
					count++
				}
			}
			return count
		}
		w.live.Run("health", p.project, "--json").Exits(0).JSON().Has(hlxtest.Want{
			"failures.0.state": "failing", "failures.0.commits.source": "provider", "failures.0.commits.whole": true,
			"failures.1.commits.asAbove": true, "failures.1.commits.first": nil,
		})
		if asked() != 3 {
			t.Errorf("five ranges took %d requests", asked())
		}
		// The oldest streak is on a later page.
		rowOf := func(m hlxtest.Machine, args ...string) (hlxtest.Document, hlxtest.Result) {
			for offset := range 50 {
				args := append([]string{"health", "--offset", fmt.Sprint(offset)}, args...)
				if row := m.Run(append(args, "--json")...).Exits(0).JSON().Each("failures")[0]; row.Text("first.run") == red {
					return row, m.Run(args...)
				}
			}
			t.Fatal("no row")
			return hlxtest.Document{}, hlxtest.Result{}
		}
		row, shown := rowOf(w.live, p.project)
		row.Has(hlxtest.Want{
			"commits.count": 3, "commits.whole": true, "commits.first.0.subject": "Reword the guide",
			"commits.compare.tool": "ci_compare", "commits.compare.arguments.run": red, "commits.compare.arguments.other": green,
		})
		shown.Says("3 commits between", "aaaaaaa Add a logo - Al", "hlx compare ")

		row, shown = rowOf(w.replay(t, p.setArgs...))
		row.Has(hlxtest.Want{"commits.whole": false, "commits.source": "runs", "commits.first.0.commit": row.Text("first.commit")})
		shown.Says("there may be others")
		if !strings.Contains(row.Text("commits.first"), "subject") {
			t.Errorf("no commit has its subject: %v", row.Value)
		}
	})
}

func TestHealthStandsWithoutAccessToTheCode(t *testing.T) {
	t.Parallel()
	sim, live := hlxtest.Simulate(t, simci.Options{GitHubToken: collectToken})
	compareWorld(runProviders["github"], sim)
	sim.Inject(simci.Fault{Match: "/compare/", Status: 403})
	live.Run("health", "acme/web", "--json").Exits(0).JSON().Has(hlxtest.Want{
		"failures.0.commits.source": "runs", "failures.0.commits.count": 1, "gaps.0.message": hlxtest.Containing("access_denied"),
	})
}

func TestHealthAndFlakyOfAPipeline(t *testing.T) {
	eachRunProvider(t, func(t *testing.T, p runProvider, w runWorld) {
		var runs []string
		for i, letter := range "..FFF" {
			runs = append(runs, p.add(w.sim, int64(50+i), time.Duration(10-i)*time.Hour, letter == '.', 0))
		}
		retried, job := addRetried[p.collect[0]](w.sim)
		replay := w.replay(t, p.setArgs...)
		live, held := w.live.Connect(nil, "--toolsets", "ci"), replay.Connect(nil, "--toolsets", "ci")
		ask := func(tool string) hlxtest.Document {
			t.Helper()
			text := held.Text(tool, hlxtest.Args{})
			// Only the call for the next page differs, by its project.
			rows, _, _ := strings.Cut(text, `"next"`)
			liveRows, _, _ := strings.Cut(live.Text(tool, hlxtest.Args{"project": p.project}), `"next"`)
			toolsSame(t, tool, withoutCommits(rows), withoutCommits(liveRows))
			return hlxtest.Parse(t, text)
		}
		ask("ci_health").Has(hlxtest.Want{
			"state": "red", "basis.branch": "main", "basis.runs": 5, "lastGreen.run": runs[1], "redSince.run": runs[2], "complete": true,
			"failures.0.state": "failing", "failures.0.runs": 3, "failures.0.first.run": runs[2], "failures.0.lastPass.run": runs[1],
		})
		flaky := ask("ci_flaky").Has(hlxtest.Want{
			"total": 1, "flaky.0.job": job, "flaky.0.retriesPassed": 1, "flaky.0.rate": 1, "flaky.0.proofs.0.failed.run": retried,
		})
		if flaky.Get("flaky.0.seconds") == nil {
			t.Errorf("it cost nothing: %v", flaky.Value)
		}
		replay.Run("health").Exits(0).Says("on main is red since")
		replay.Run("flaky").Exits(0).Says(job, "passed on retry: "+retried)
		replay.Run("health", "--runs", "2").Exits(0).Says("or earlier", "No earlier run that was read")
		replay.Run("health", "--branch", "absent").Exits(1).Says("no finished run matches")
		w.live.Run("health").Exits(1).Says("give project")

		// A single run proves its own retry, and nothing of the branch.
		single := w.replay(t, p.collect[0], retried)
		single.Run("flaky", "--json").Exits(2).JSON().Has(hlxtest.Want{"flaky.0.job": job, "flaky.0.rate": nil, "flaky.0.runs": nil})
		single.Run("health").Exits(2).Says("not known to be red or green")
	})
}

func TestHealthNeedsAWholeList(t *testing.T) {
	eachRunProvider(t, func(t *testing.T, p runProvider, w runWorld) {
		var runs []string
		for i, letter := range ".F." {
			runs = append(runs, p.add(w.sim, int64(50+i), time.Duration(10-i)*time.Hour, letter == '.', 0))
		}
		pipeline := w.live.Run("run", "list", p.project, "--json").JSON().Text("runs.0.pipeline")
		filters := map[string][]string{
			"azdo-builds": {`"result":"failed"`, `"branch":"main","definitionName":"` + pipeline + `"`},
			"github-runs": {`"status":"failure"`, `"branch":"main","workflow":"` + pipeline + `"`},
		}[p.setArgs[0]]
		collect := func(folder, filter string) hlxtest.Machine {
			w.live.Run("collect", p.setArgs[0], "--query-json", "{"+filter+","+p.setArgs[2][1:], "--export", folder).Exits(0)
			return hlxtest.Replaying(t, w.live.Path(folder))
		}
		gap := collect("failures", filters[0]).Run("health", "--json").Exits(2).JSON().
			Has(hlxtest.Want{"state": "unknown", "failures": nil, "gaps.0.kind": "only_held"}).Text("gaps.0.message")
		// The command chooses the pipeline by its id.
		byID := runPasted(t, w.live, gap)
		if !strings.Contains(gap, "definitionId") && !regexp.MustCompile(`"workflow":"\d+"`).MatchString(gap) {
			t.Errorf("no id in %s", gap)
		}
		byID.Run("health", "--json").Exits(0).JSON().Has(hlxtest.Want{"state": "green", "basis.runs": 3, "gaps": nil})
		byID.Run("health", "--pipeline", pipeline).Exits(0).Says("is green")
		byID.Run("flaky", "--json").Exits(0).JSON().Has(hlxtest.Want{"basis.runs": 3, "gaps": nil})
		byID.Run("triage", runs[1], "--json").JSON().Has(hlxtest.Want{"findings.0.verdict.kind": "new"})
		w.live.Run(slices.Concat([]string{"collect"}, p.setArgs, []string{"--max-builds", "2", "--export", "cut"})...).Exits(2)
		hlxtest.Replaying(t, w.live.Path("cut")).Run("health").Exits(2).Says("not known to be red or green")
		onMain := collect("main", filters[1])
		onMain.Run("health", "--json").Exits(0).JSON().
			Has(hlxtest.Want{"state": "green", "failures.0.state": "fixed", "failures.0.fixedBy.run": runs[2]})
		onMain.Run("flaky", "--json").Exits(0).JSON().Has(hlxtest.Want{"total": 0, "basis.branch": "main", "basis.runs": 3})
	})
}

func TestHealthOfSeveralWorkflows(t *testing.T) {
	t.Parallel()
	sim, live := hlxtest.Simulate(t, simci.Options{GitHubToken: collectToken})
	const sha = "0123456789012345678901234567890123456789"
	for i, spec := range []simci.RunSpec{
		// A closed pull request is named by none of its runs. Its merge failed, and the push of the same commit passed.
		{Workflow: "Docs", Branch: "change", Event: "pull_request", SHA: sha},
		{Workflow: "Docs", Branch: "change", SHA: sha, Succeeded: true},
		{Branch: "main", SHA: sha},
		{Branch: "main", SHA: sha, Succeeded: true},
		{Branch: "main", Running: true},
	} {
		spec.ID, spec.CreatedAt = int64(i+1), time.Now().Add(time.Duration(i-10)*time.Hour)
		sim.AddRun(simci.GenerateRun(spec))
	}
	live.Run("flaky", "acme/web").Exits(1).Says("one of: CI, Docs")
	live.Run("flaky", "acme/web", "--pipeline", "Docs").Exits(0).Says("nothing is known")
	live.Run("flaky", "acme/web", "--pipeline", "CI").Exits(0).Says(simci.RunFailedTest, "Flaked in 1 of 2 runs (50%)")
	live.Run("health", "acme/web", "--pipeline", "CI").Exits(0).Says("is green", "1 run still going")
	live.Run("health", "acme/web", "--pipeline", "Docs").Exits(0).Says("Docs on change is green")
}

func TestHealthOfAWeek(t *testing.T) {
	t.Parallel()
	sim, live := hlxtest.Simulate(t, simci.Options{GitHubToken: collectToken})
	start := time.Date(2026, time.March, 2, 0, 0, 0, 0, time.UTC)
	// r is a retry that passed, I a failure of the network, and F one of a test.
	for i, letter := range "..r...II..r.......r...FFF" {
		spec := simci.RunSpec{ID: int64(400 + i), Branch: "main", CreatedAt: start.Add(time.Duration(6*i) * time.Hour), LogLines: 5}
		spec.Succeeded, spec.Rerun = true, true
		run := simci.GenerateRun(spec)
		if letter != 'r' {
			run.Attempts = run.Attempts[1:]
		}
		run.Number = run.ID
		spec.Succeeded = false
		broken := simci.GenerateRun(spec)
		switch latest := run.Latest(); letter {
		case 'I':
			job := latest.Job(simci.RunCompileJob)
			*job, latest.Conclusion = *broken.Job(job.Name), simci.Failure
			job.Annotations, job.Log = nil, simci.Text("fatal: unable to access 'https://git.example.com/': Could not resolve host: git.example.com\n")
		case 'F':
			*latest.Job(simci.RunTestJob), latest.Conclusion, run.Artifacts = *broken.Job(simci.RunTestJob), simci.Failure, nil
		}
		if job := run.Job("lint (1)"); i >= 14 {
			job.CompletedAt = job.CompletedAt.Add(3 * time.Minute)
		}
		sim.AddRun(run)
	}
	live.Run("health", "acme/web").Exits(0).Says(
		"1 commit between", "red since #422", "Outage: 2 runs from #406 at 2026-03-03T12:00:00Z, until #408", "Slower: lint (1), from 1m 40s to 4m 40s",
		"In 11 runs since #414",
	)
	live.Run("flaky", "acme/web").Exits(0).Says("1 flaky", "Flaked in 3 of 25 runs (12%), passed on retry in 3, and cost 5m")
}

func TestHealthOfFolders(t *testing.T) {
	t.Parallel()
	m := hlxtest.NewMachine(t)
	add := func(set, name, about, outcome string) {
		writeFolder(t, m.Path(set+"/"+name), map[string]string{
			"run.json": about, "junit.xml": `<testsuite><testcase classname="Cart" name="addsTax">` + outcome + `</testcase></testsuite>`,
		})
	}
	replay := func(set string) hlxtest.Machine {
		snapshot := filepath.Join(t.TempDir(), "snapshot")
		m.Run("collect", "folders", set, "--export", snapshot).Exits(0)
		return hlxtest.Replaying(t, snapshot)
	}
	const failure = `<failure message="expected 12 but was 10"/>`
	add("timed", "9", `{"time":"2026-03-01","result":"failed","commit":"abc"}`, failure)
	replay("timed").Run("health").Exits(2).Says("not known to be red or green", "only failures were kept")
	add("timed", "10", `{"time":"2026-03-02","result":"passed","commit":"abc"}`, "")
	timed := replay("timed")
	timed.Run("health").Exits(0).Says("timed is green at #10", "Fixed: [test] Cart.addsTax")
	timed.Run("flaky").Exits(0).Says("Cart.addsTax", "Failed in #9 (abc) and passed in #10")
	m.Run("collect", "folders", "timed", "--max-builds", "1", "--export", "cut").Exits(2)
	hlxtest.Replaying(t, m.Path("cut")).Run("health").Exits(2).Says("not known to be red or green", "--allow-large")
	m.Run("health", "timed").Exits(1).Says("hlx collect folders")

	// By their names the pass would follow the failure.
	add("untimed", "10", `{"result":"failed","commit":"abc"}`, failure)
	add("untimed", "9", `{"result":"passed","commit":"abc"}`, "")
	untimed := replay("untimed")
	untimed.Run("health").Exits(2).Says("not known to be red or green", "Give each a time")
	untimed.Run("flaky").Exits(2).Says("nothing is known")
}

// dl4jBuild is one of Deeplearning4j's builds, with whether each test that ran has failed.
type dl4jBuild struct {
	id, about string
	onMaster  bool
	failed    map[string]bool
}

func readDL4J(t *testing.T) (builds []dl4jBuild) {
	t.Helper()
	file, err := os.Open(testenv.Shared(t, "corpus/history/dl4j.csv.gz"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	rows, err := csv.NewReader(unzipped).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	rows = rows[1:]
	slices.SortStableFunc(rows, func(a, b []string) int { return strings.Compare(a[0], b[0]) })
	for _, row := range rows {
		started, id, commit, branch, pull, result, test, outcome := row[0], row[1], row[2], row[3], row[4], row[5], row[6], row[7]
		if len(builds) == 0 || builds[len(builds)-1].id != id {
			// A pull request's build has the branch that it would merge into.
			target := ""
			if pull != "" {
				target = branch
			}
			about := fmt.Sprintf(`{"time":%q,"commit":%q,"branch":%q,"targetBranch":%q,"result":%q}`, started, commit, branch, target, result)
			builds = append(builds, dl4jBuild{id, about, branch == "master" && pull == "", map[string]bool{}})
		}
		builds[len(builds)-1].failed["test"+test] = outcome == "fail"
	}
	return builds
}

func TestHealthAndFlakyOfARealHistory(t *testing.T) {
	t.Parallel()
	builds, m := readDL4J(t), hlxtest.NewMachine(t)
	if testing.Short() {
		builds = builds[len(builds)-100:]
	}
	var want []string
	failing := map[string]bool{}
	for _, build := range builds {
		var cases []string
		for test, failed := range build.failed {
			outcome := ""
			if failed {
				outcome = `<failure message="expected 1 but was 2"/>`
			}
			cases = append(cases, fmt.Sprintf(`<testcase classname="Suite" name=%q>%s</testcase>`, test, outcome))
			if build.onMaster && failed && !failing[test] {
				want = append(want, "Suite."+test+" "+build.id)
			}
			if build.onMaster {
				failing[test] = failed
			}
		}
		slices.Sort(cases)
		report := "<testsuite>" + strings.Join(cases, "") + "</testsuite>"
		writeFolder(t, m.Path("dl4j/"+build.id), map[string]string{"run.json": build.about, "junit.xml": report})
	}
	m.Run("collect", "folders", "dl4j", "--allow-large", "--export", "snapshot").Exits(0)
	client := hlxtest.Replaying(t, m.Path("snapshot")).Connect(nil, "--toolsets", "ci")
	client.JSON("ci_flaky", hlxtest.Args{}).Has(hlxtest.Want{"total": 0, "basis.runs": len(builds), "complete": true})

	got := allPages(t, client, "ci_health", hlxtest.Args{}, "failures.*.test")
	for i, first := range allPages(t, client, "ci_health", hlxtest.Args{}, "failures.*.first.number") {
		got[i] += " " + first
	}
	slices.Sort(got)
	slices.Sort(want)
	t.Logf("%d streaks in %d builds", len(want), len(builds))
	if len(want) == 0 || !slices.Equal(got, want) {
		t.Errorf("streaks begin at\n%v\nand not at\n%v", got, want)
	}
}

func TestFlakyHasOneRowForALogsTestAndAReports(t *testing.T) {
	t.Parallel()
	sim, live := hlxtest.Simulate(t, simci.Options{GitHubToken: collectToken})
	for i, passed := range []bool{false, true, false, true} {
		run := simci.GenerateRun(simci.RunSpec{
			ID: int64(i + 1), Branch: "main", SHA: strings.Repeat(fmt.Sprint(i/2+1), 40), Succeeded: passed, LogLines: 5,
			CreatedAt: time.Now().Add(time.Duration(i-10) * time.Hour),
		})
		if i == 2 {
			run.Artifacts = nil
		}
		sim.AddRun(run)
	}
	live.Run("flaky", "acme/web").Exits(0).Says(simci.RunFailedSuite + " › " + simci.RunFailedTest)
	rows := live.Run("flaky", "acme/web", "--json").JSON().Each("flaky")
	if rows = slices.DeleteFunc(rows, func(row hlxtest.Document) bool { return row.Get("test") == nil }); len(rows) != 1 {
		t.Fatalf("the test has %d rows", len(rows))
	}
	rows[0].Has(hlxtest.Want{"failures": 2, "runs": 4})
}
