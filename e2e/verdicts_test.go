package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/hlx/hlx/internal/testkit/hlxtest"
	"github.com/hlx/hlx/internal/testkit/simci"
	"github.com/hlx/hlx/internal/testkit/testenv"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/azdo"
	"github.com/hlx/hlx/snapshot"
)

// verdictBuilds makes a build of main for each letter, oldest first: p passed and f failed. The failed pull request that
// it returns was queued where the star is.
func verdictBuilds(letters string) (builds []*simci.Build, pull *simci.Build) {
	start := time.Now().Add(-48 * time.Hour)
	for i, letter := range letters {
		spec := simci.Spec{ID: int64(100 + i), Branch: "refs/heads/main", QueueTime: start.Add(time.Duration(i) * time.Hour), Succeeded: letter == 'p', LogLines: 5, TestResults: 10}
		if letter == '*' {
			spec.Branch = ""
		}
		build := simci.Generate(spec)
		build.Number = fmt.Sprint(100 + i)
		if letter == '*' {
			pull = build
		}
		builds = append(builds, build)
	}
	return builds, pull
}

func TestVerdictsAreTheSameLiveAndInASet(t *testing.T) {
	t.Parallel()
	for letters, want := range map[string]struct{ kind, advice, lead string }{
		"pp*":   {"new", "fix", "Fix: 2 failures are new here."},
		"pff*":  {"inherited", "wait", "Wait: 2 failures have failed on main since #101."},
		"pf*fp": {"inherited", "rebase", "Rebase: 2 failures came from main, which has been fixed since."},
	} {
		t.Run(letters, func(t *testing.T) {
			t.Parallel()
			builds, pull := verdictBuilds(letters)
			_, live := hlxtest.Simulate(t, simci.Options{Token: toolsToken}, builds...)
			expected := hlxtest.Want{"advice": want.advice, "summary": want.lead, "findings.*.verdict.kind": []string{want.kind, want.kind}}
			answer := live.Run("triage", pull.URL(), "--json").Exits(0).JSON().Has(expected)
			if text := live.Run("triage", pull.URL()).Exits(0).Stdout; !strings.HasPrefix(text, want.lead+"\n") {
				t.Errorf("the text does not lead with the advice:\n%s", text)
			}
			// Each run that a verdict names can be asked about.
			live.Run("run", "jobs", answer.Text("findings.0.verdict.runs.0.run")).Exits(0)

			live.Run("collect", "azdo-builds", "--query-json", weekOf(pull, ""), "--export", "week").Exits(0)
			expected["findings.*.verdict.reason"] = answer.Text("findings.*.verdict.reason")
			hlxtest.Replaying(t, live.Path("week")).Run("triage", pull.URL(), "--json").Exits(0).JSON().Has(expected)
		})
	}
}

func TestOnlyFailuresGiveNoVerdict(t *testing.T) {
	t.Parallel()
	builds, pull := verdictBuilds("fpp*")
	_, live := hlxtest.Simulate(t, simci.Options{Token: toolsToken}, builds...)
	live.Run("collect", "azdo-builds", "--query-json", weekOf(pull, `,"result":"failed"`), "--export", "week").Exits(0)
	hlxtest.Replaying(t, live.Path("week")).Run("triage", pull.URL(), "--json").Exits(0).JSON().Has(hlxtest.Want{
		"advice": "investigate", "findings.0.verdict.kind": "unknown", "findings.0.history.targetBranch": nil,
		"findings.0.verdict.reason": hlxtest.Containing("as when only failures are collected"),
	})
}

// Without the run that passed, the failure would seem to be inherited.
func TestADamagedRecordInASetGivesNoVerdict(t *testing.T) {
	t.Parallel()
	builds, pull := verdictBuilds("pfp*")
	_, live := hlxtest.Simulate(t, simci.Options{Token: toolsToken}, builds...)
	live.Run("collect", "azdo-builds", "--query-json", weekOf(pull, ""), "--export", "week").Exits(0)
	week, err := snapshot.Open(live.Path("week"), snapshot.Options{})
	if err != nil {
		t.Fatal(err)
	}
	passed := azdo.BuildOf(providers.Resource{Org: pull.Org, Project: pull.Project, BuildID: builds[2].ID})
	at, _, placeErr := week.Place(azdo.ClassBuild.Of(passed.IDs()).Key())
	path := live.Path("week", "evidence.pack")
	pack, readErr := os.ReadFile(path)
	if err := errors.Join(placeErr, readErr, week.Close()); err != nil {
		t.Fatal(err)
	}
	pack[at.Offset] ^= 1
	if err := errors.Join(os.WriteFile(path, pack, 0o600), os.RemoveAll(live.Path("week", "derived"))); err != nil {
		t.Fatal(err)
	}
	hlxtest.Replaying(t, live.Path("week")).Run("triage", pull.URL(), "--json").JSON().Has(hlxtest.Want{
		"advice": "investigate", "findings.*.verdict.kind": []string{"unknown", "unknown"},
	})
}

func TestBaselineBoundsTheRunsThatAreFetched(t *testing.T) {
	t.Parallel()
	builds, pull := verdictBuilds("pppppp*")
	for _, limit := range []int{0, 2} {
		sim, live := hlxtest.Simulate(t, simci.Options{Token: toolsToken}, builds...)
		kind := live.Run("triage", pull.URL(), "--json", "--baseline", fmt.Sprint(limit)).Exits(0).JSON().Text("findings.0.verdict.kind")
		read := 0
		for _, build := range builds[:len(builds)-1] {
			if strings.Contains(fmt.Sprint(sim.Requests()), fmt.Sprintf("builds/%d/", build.ID)) {
				read++
			}
		}
		if read != limit || (kind == "unknown") != (limit == 0) {
			t.Errorf("with a baseline of %d, %d runs were read and the verdict is %s", limit, read, kind)
		}
	}
}

func TestVerdictsOnGitHub(t *testing.T) {
	t.Parallel()
	sim, live := hlxtest.Simulate(t, simci.Options{Token: toolsToken})
	var last *simci.Run
	for i, passed := range []bool{true, false, false} {
		last = simci.GenerateRun(simci.RunSpec{Seed: uint64(i), Succeeded: passed, CreatedAt: time.Now().Add(time.Duration(i-9) * time.Hour)})
		sim.AddRun(last)
	}
	live.Run("triage", last.URL(), "--json").Exits(0).JSON().Has(hlxtest.Want{
		// The first is a job's time-out, which any hang would share.
		"findings.*.verdict.kind": []string{"unknown", "inherited", "inherited"}, "findings.0.generic": true,
		"findings.1.verdict.runs.*.outcome": []string{"failed", "passed"},
	})
}

func TestVerdictsOnFolders(t *testing.T) {
	t.Parallel()
	m := hlxtest.NewMachine(t)
	for i, run := range []struct{ about, adds, pays string }{
		{`"branch":"main","commit":"a","result":"passed"`, "", ""},
		{`"branch":"main","commit":"b","result":"failed"`, "it is 3", ""},
		{`"branch":"main","commit":"c","result":"passed"`, "", ""},
		{`"branch":"topic","targetBranch":"main","commit":"d","baseCommit":"b","result":"failed"`, "it is 3", "no card"},
	} {
		report := "<testsuite>"
		for name, failure := range map[string]string{"adds": run.adds, "pays": run.pays} {
			if failure != "" {
				failure = `<failure message="` + failure + `"/>`
			}
			report += `<testcase classname="shop.CartTest" name="` + name + `">` + failure + "</testcase>"
		}
		dir := m.Path("runs", fmt.Sprint("run", i))
		about := fmt.Sprintf(`{%s,"pipeline":"ci","time":"2026-03-0%dT09:00:00Z"}`, run.about, i+1)
		for _, err := range []error{
			os.MkdirAll(dir, 0o700), os.WriteFile(dir+"/junit.xml", []byte(report+"</testsuite>"), 0o600), os.WriteFile(dir+"/run.json", []byte(about), 0o600),
		} {
			if err != nil {
				t.Fatal(err)
			}
		}
	}
	m.Run("collect", "folders", "runs", "--export", "week").Exits(0)
	hlxtest.Replaying(t, m.Path("week")).Run("triage", "run3", "--json").Exits(0).JSON().Has(hlxtest.Want{
		"findings.*.testName": []string{"shop.CartTest.pays", "shop.CartTest.adds"}, "findings.*.verdict.kind": []string{"new", "inherited"},
		"summary": "Fix: 1 failure is new here. 1 more came from main, which has been fixed since.",
	})
	m.Run("triage", "runs/run3").Exits(0).Says("Investigate:", "hlx collect folders")
}

func weekOf(build *simci.Build, more string) string {
	return fmt.Sprintf(`{"org":%q,"project":%q,"last":"7d"%s}`, build.Org, build.Project, more)
}

func TestANewBranchIsJudgedByTheDefaultBranchThatItsRunNames(t *testing.T) {
	t.Parallel()
	m := hlxtest.NewMachine(t)
	const failure = `<failure message="it is 3"/>`
	for i, run := range []struct{ branch, result, failure string }{{"trunk", "passed", ""}, {"main", "failed", failure}, {"topic", "failed", failure}} {
		dir := m.Path("runs", run.branch)
		report := `<testsuite><testcase classname="shop.CartTest" name="adds">` + run.failure + "</testcase></testsuite>"
		about := fmt.Sprintf(`{"branch":%q,"result":%q,"time":"2026-03-0%dT09:00:00Z"}`, run.branch, run.result, i+1)
		for _, err := range []error{
			os.MkdirAll(dir, 0o700), os.WriteFile(dir+"/junit.xml", []byte(report), 0o600), os.WriteFile(dir+"/run.json", []byte(about), 0o600),
		} {
			if err != nil {
				t.Fatal(err)
			}
		}
	}
	for kind, flags := range map[string][]string{"inherited": nil, "new": {"--default-branch", "trunk"}} {
		m.Run(append([]string{"collect", "folders", "runs", "--export", kind}, flags...)...).Exits(0)
		hlxtest.Replaying(t, m.Path(kind)).Run("triage", "topic", "--json").Exits(0).JSON().Has(hlxtest.Want{"findings.0.verdict.kind": kind})
	}
}

func TestTheSetsOfTheExamplesGiveVerdicts(t *testing.T) {
	t.Parallel()
	sim, m := hlxtest.Simulate(t, simci.Options{Token: toolsToken})
	failed := map[string]string{}
	for i, passed := range []bool{true, false} {
		queued := time.Now().Add(time.Duration(i-10) * time.Hour)
		spec := simci.Spec{Branch: "refs/heads/main", Succeeded: passed, Jobs: 3, LogLines: 5, TestResults: 4, WorkItems: 2, QueueTime: queued}
		spec.ID, spec.Seed = int64(i+1), uint64(i+1)
		build := simci.Generate(spec)
		run := runWithoutTimeout(simci.RunSpec{ID: spec.ID, Seed: spec.Seed, Branch: "main", Succeeded: passed, LogLines: 5, CreatedAt: queued})
		sim.Add(build)
		sim.AddRun(run)
		failed["azdo-builds"], failed["github-runs"] = build.URL(), run.URL()
	}
	for i, query := range exampleQueries(t) {
		command := "github-runs"
		if query["repo"] == "" {
			command = "azdo-builds"
			delete(query, "org")
			delete(query, "project")
		}
		encoded, _ := json.Marshal(query)
		export := fmt.Sprint("set", i)
		m.Run("collect", command, "--query-json", string(encoded), "--export", export).Exits(0)
		if advice := hlxtest.Replaying(t, m.Path(export)).Run("triage", failed[command], "--json").Exits(0).JSON().Text("advice"); advice != "fix" {
			t.Errorf("with the query %s the advice is %s", encoded, advice)
		}
	}
}

// exampleQueries returns the queries of the daemon's jobs and of the collections that deploy/ and the docs show.
func exampleQueries(t *testing.T) (queries []map[string]string) {
	written := regexp.MustCompile(`(?s)(?:query: ?|--query-json '|echo ')([{\n].*?)(?:}|policy:)`)
	field := regexp.MustCompile(`(?m)(?:^ *|[{,] ?)"?(\w+)"?: ?"?([\w*/]+)`)
	for _, name := range []string{"deploy/hlx.yaml", "deploy/cronjob.yaml", "docs/daemon.md", "docs/collect.md", "docs/queries.md"} {
		page, err := os.ReadFile(filepath.Join(testenv.Root(), name))
		found := written.FindAllStringSubmatch(string(page), -1)
		if err != nil || len(found) == 0 {
			t.Fatalf("%s has no query: %v", name, err)
		}
		for _, text := range found {
			query := map[string]string{}
			for _, pair := range field.FindAllStringSubmatch(text[1], -1) {
				query[pair[1]] = pair[2]
			}
			queries = append(queries, query)
		}
	}
	return queries
}

func TestSetsOfFinishedRunsGiveVerdicts(t *testing.T) {
	t.Parallel()
	builds, pull := verdictBuilds("pff*")
	_, live := hlxtest.Simulate(t, simci.Options{Token: toolsToken}, builds...)
	for i, more := range []string{`,"status":"completed"`, `,"status":"completed","queryOrder":"finishTimeDescending"`} {
		live.Run("collect", "azdo-builds", "--query-json", weekOf(pull, more), "--export", fmt.Sprint(i)).Exits(0)
		replay := hlxtest.Replaying(t, live.Path(fmt.Sprint(i)))
		replay.Run("triage", pull.URL()).Exits(0).Says("Wait: 2 failures have failed on main since #101.")
		replay.Run("health", "--json").JSON().Has(hlxtest.Want{"state": "red", "redSince.number": "101"})
	}
	runs, _, live := tellRuns(t, onMain(oneJob("")), inPull(oneJob(addsFails+exitOne)))
	live.Run("collect", "github-runs", "--query-json", `{"repo":"acme/shop","last":"1d","status":"completed"}`, "--export", "day").Exits(0)
	hlxtest.Replaying(t, live.Path("day")).Run("triage", runs[1].URL(), "--json").Exits(0).JSON().Has(kinds("fix", "new"))
}
