package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/hlx/hlx/internal/testkit/hlxtest"
	"github.com/hlx/hlx/internal/testkit/simci"
	"github.com/hlx/hlx/snapshot"
)

const compareParityNote = "TestCompareWithTheLastGreenRun compares them"

// compareChanges gives a run three commits, of which the middle one touches a file.
func compareChanges(file string) []simci.Change {
	hash := func(digit string) string { return strings.Repeat(digit, 40) }
	return []simci.Change{
		{ID: hash("c"), Message: "Reword the guide\n\nAt length.", Author: "Cy", Files: []string{"docs/guide.md"}},
		{ID: hash("b"), Message: "Drop the discount DB_PASSWORD=" + folderSecret, Author: "Bo", Files: []string{"NOTICE", file}},
		{ID: hash("a"), Message: "Add a logo", Author: "Al", Files: []string{"art/logo.svg"}},
	}
}

// compareWorld adds two green runs of main, the red run 42, and a later green one. It returns the URLs of 41 and 42.
func compareWorld(p runProvider, sim *simci.Server) (green, red, file string) {
	p.add(sim, 40, 9*time.Hour, true, 0)
	green, red = p.add(sim, 41, 7*time.Hour, true, 0), p.add(sim, 42, 5*time.Hour, false, 0)
	p.add(sim, 43, 3*time.Hour, true, 0)
	if p.failedJob == simci.RunCompileJob {
		file, _, _ = strings.Cut(simci.RunCompileError, "(")
		sim.UpdateRun(42, func(r *simci.Run) { r.Changes = compareChanges(file) })
	} else {
		file, _, _ = strings.Cut(simci.CompilerError, "(")
		sim.Update(42, func(b *simci.Build) { b.Changes = compareChanges(file) })
		sim.Update(41, func(b *simci.Build) {
			b.TestRuns[0].Results = append(b.TestRuns[0].Results, simci.TestResult{Name: simci.FailedTest, Outcome: "Passed"})
		})
	}
	return green, red, file
}

func compareAnswer(t *testing.T, m hlxtest.Machine, args hlxtest.Args) hlxtest.Document {
	t.Helper()
	text := m.Connect(nil, "--toolsets", "ci").Text("ci_compare", args)
	if len(text) > 4000 || strings.Contains(text, folderSecret) {
		t.Errorf("the answer has %d bytes, or a secret: %s", len(text), text)
	}
	return hlxtest.Parse(t, text)
}

func TestCompareWithTheLastGreenRun(t *testing.T) {
	eachRunProvider(t, func(t *testing.T, p runProvider, w runWorld) {
		green, red, file := compareWorld(p, w.sim)
		want := hlxtest.Want{
			"other.run": green, "commits.count": 3, "commits.first.0.author": "Bo", "commits.first.0.suspect": file,
			"commits.first.1.subject": "Reword the guide", "commits.first.1.suspect": nil, "files.count": 4, "files.first.0": file,
			"logs.*.name": hlxtest.Containing(p.failedJob), "complete": true,
		}
		live := compareAnswer(t, w.live, hlxtest.Args{"run": red}).Has(want)
		w.live.Run("compare", red, green).Exits(0).Says("suspect: touches "+file, p.code, "Tests that broke")
		w.live.Run("compare", red, red).Exits(1).Says("same run")

		// A set has the runs and not the commits, until it is filled.
		held := w.replay(t, p.setArgs...)
		compareAnswer(t, held, hlxtest.Args{}).Has(hlxtest.Want{
			"other.run": green, "commits": nil, "complete": false, "gaps.*.message": hlxtest.Containing("hlx collect"),
		})
		calls := w.live.Path("calls.jsonl")
		held.With("HLX_TRANSCRIPT=" + calls).Run("compare").Exits(2).Says("hlx collect fill")
		w.live.With("HLX_EVAL_SNAPSHOT="+w.live.Path(fmt.Sprint("snap", len(p.setArgs)))).
			Run("collect", "fill", "--transcript", calls, "--export", "filled").Exits(0)
		replayed := compareAnswer(t, hlxtest.Replaying(t, w.live.Path("filled")), hlxtest.Args{})
		toolsSame(t, "ci_compare", fmt.Sprint(replayed.Value), fmt.Sprint(live.Value))

		elsewhere := allowlistFile(w.live, "allowedRepos: [acme/api]\nallowedProjects: [acme/api]\n", "allowed.yaml")
		w.live.With("HLX_CONFIG="+elsewhere).Run("compare", red, green).Exits(1).Says("allowed.yaml")
	})
}

func TestCompareInASnapshotWithItsBaseline(t *testing.T) {
	eachRunProvider(t, func(t *testing.T, p runProvider, w runWorld) {
		green, red, file := compareWorld(p, w.sim)
		p.add(w.sim, 39, 10*time.Hour, false, 0)
		compareAnswer(t, w.replay(t, p.collect[0], red, "--baseline", "10"), hlxtest.Args{}).Has(hlxtest.Want{
			"run.run": red, "other.run": green, "broke.count": 1, "commits.first.0.suspect": file, "complete": true,
			"logs.0.lines.*.text": hlxtest.Containing(p.code),
		})
	})
}

func TestASnapshotHoldsNoPatch(t *testing.T) {
	eachRunProvider(t, func(t *testing.T, p runProvider, w runWorld) {
		_, red, file := compareWorld(p, w.sim)
		w.live.Run("collect", p.collect[0], red, "--baseline", "10", "--export", "frozen").Exits(0)
		frozen, err := snapshot.Open(w.live.Path("frozen"), snapshot.Options{})
		if err != nil {
			t.Fatal(err)
		}
		defer frozen.Close()
		var held strings.Builder
		for entry, err := range frozen.List(t.Context(), "") {
			if err == nil && entry.Failure == nil {
				held.Write(secretsBody(t, frozen, entry.Key))
			}
		}
		if !strings.Contains(held.String(), file) || strings.Contains(held.String(), simci.PatchedCode) {
			t.Errorf("the snapshot should name %s, and hold none of its code", file)
		}
	})
}

func TestCompareAPullRequestWithItsTarget(t *testing.T) {
	eachRunProvider(t, func(t *testing.T, p runProvider, w runWorld) {
		green := p.add(w.sim, 41, 7*time.Hour, true, 0)
		p.add(w.sim, 42, 6*time.Hour, true, 8)
		red := p.add(w.sim, 43, 5*time.Hour, false, 7)
		p.add(w.sim, 44, 3*time.Hour, true, 0)
		compareAnswer(t, w.live, hlxtest.Args{"run": red}).Has(hlxtest.Want{"other.run": green})
		alone := w.replay(t, append(p.collect, red)...)
		alone.Run("compare").Exits(2).Says("no run to compare", "hlx collect "+p.collect[0])
	})
}

func TestCompareSaysWhatSlowedAndWhatItCannotTell(t *testing.T) {
	t.Parallel()
	sim, live := hlxtest.Simulate(t, simci.Options{GitHubToken: collectToken})
	_, run, _ := compareWorld(runProviders["github"], sim)
	sim.UpdateRun(42, func(r *simci.Run) {
		step := &r.Attempts[0].Jobs[0].Steps[0]
		step.StartedAt = step.CompletedAt.Add(-5 * time.Minute)
	})
	compareAnswer(t, live, hlxtest.Args{"run": run}).Has(hlxtest.Want{"slowed.count": 1, "slowed.first.0.to": 300})

	_, build, _ := compareWorld(runProviders["azdo"], sim)
	sim.Update(42, func(b *simci.Build) { b.RepositoryType = "GitHub" })
	compareAnswer(t, live, hlxtest.Args{"run": build}).
		Has(hlxtest.Want{"commits.count": 3, "files": nil, "gaps.0.message": hlxtest.Containing("git diff --stat")})
	live.Run("compare", run, build).Exits(0).Says("git log --stat", "no such job")
}

func TestCompareFolders(t *testing.T) {
	t.Parallel()
	m := hlxtest.NewMachine(t)
	report := func(failed string, passed ...string) string {
		cases := fmt.Sprintf(`<testcase classname="Cart" name=%q><failure message="expected 12"/></testcase>`, failed)
		if failed == "" {
			cases = ""
		}
		for _, name := range passed {
			cases += fmt.Sprintf(`<testcase classname="Cart" name=%q/>`, name)
		}
		return "<testsuite>" + cases + "</testsuite>"
	}
	about := func(result string, day int) string {
		return fmt.Sprintf(`{"pipeline":"ci","branch":"main","result":%q,"time":"2026-03-0%dT09:00:00Z","commit":"abcdef%[2]d"}`, result, day)
	}
	var noise strings.Builder
	for i := range 900 {
		fmt.Fprintf(&noise, "warning: %s is odd, %c%c\n", strings.Repeat("長", 300), 'g'+i%30, 'g'+i/30)
	}
	writeFolder(t, m.Path("runs"), map[string]string{
		"1/run.json": about("passed", 1), "1/build.log": "+ left-pad@1.3.0\n", "1/junit.xml": report("", "addsTax", "isEmpty", "rounds"),
		"2/run.json": about("failed", 2), "2/build.log": "+ left-pad@2.0.1\n" + folderLog + noise.String(),
		"2/junit.xml": report("addsTax", "isEmpty"),
	})
	want := hlxtest.Want{
		"broke.first": "[Cart.addsTax]", "vanished.first": "[Cart.rounds]", "versions.first": "[left-pad 1.3.0 → 2.0.1]",
		"logs.0.lines.*.text": hlxtest.Containing(folderError), "gaps.*.message": hlxtest.Containing("git log --stat abcdef1..abcdef2"),
	}
	compareAnswer(t, m, hlxtest.Args{"run": "runs/2", "other": "runs/1"}).Has(want)
	m.Run("compare", "runs/1", "runs/2").Exits(0).Says("Tests that were fixed: 1", "the later one")
	m.Run("compare", "runs/2").Exits(1).Says("give other")
	m.Run("collect", "folders", "runs", "--export", "frozen").Exits(0)
	compareAnswer(t, hlxtest.Replaying(t, m.Path("frozen")), hlxtest.Args{}).Has(want)
}

func TestCompareFoldersWhoseLogsShowNoFailure(t *testing.T) {
	t.Parallel()
	m := hlxtest.NewMachine(t)
	writeFolder(t, m.Path("runs"), map[string]string{
		"1/run.json": `{"result":"passed"}`, "1/install.log": "+ left-pad@1.3.0\n",
		"2/run.json": `{"result":"failed"}`, "2/install.log": "+ left-pad@2.0.1\n",
		"2/junit.xml": `<testsuite><testcase classname="Cart" name="adds"><failure message="expected 12"/></testcase></testsuite>`,
	})
	compareAnswer(t, m, hlxtest.Args{"run": "runs/2", "other": "runs/1"}).Has(hlxtest.Want{"versions.first": "[left-pad 1.3.0 → 2.0.1]"})
}

func TestCompareDoesNotSayThatANewTestBroke(t *testing.T) {
	const other = `<testsuite><testcase classname="cart" name="starts empty"/></testsuite>`
	t.Parallel()
	sim, live := hlxtest.Simulate(t, simci.Options{GitHubToken: collectToken})
	green, red, _ := compareWorld(runProviders["github"], sim)
	sim.UpdateRun(41, func(r *simci.Run) { r.Artifacts[0].Members[0].Content = simci.Text(other) })
	sim.UpdateRun(40, func(r *simci.Run) { r.Artifacts = nil })
	unreported := strings.TrimSuffix(green, "41") + "40"
	compareAnswer(t, live, hlxtest.Args{"run": red}).Has(hlxtest.Want{"broke": nil, "brokeOrNew": nil, "failing.count": 1})
	compareAnswer(t, live, hlxtest.Args{"run": red, "other": unreported}).Has(hlxtest.Want{"broke": nil, "brokeOrNew.count": 1})
	compareAnswer(t, live, hlxtest.Args{"run": green, "other": red}).Has(hlxtest.Want{"fixed": nil, "vanished.count": 2})
	live.Run("compare", unreported, red).Says("Tests that were fixed or are gone")

	// Only build 41 has a result for the test.
	green, red, _ = compareWorld(runProviders["azdo"], sim)
	compareAnswer(t, live, hlxtest.Args{"run": red, "other": strings.TrimSuffix(green, "41") + "40"}).
		Has(hlxtest.Want{"broke": nil, "brokeOrNew": nil, "failing.count": 1})
}

func TestCompareNamesTheCommandForAGreenRunsArtifacts(t *testing.T) {
	t.Parallel()
	sim, live := hlxtest.Simulate(t, simci.Options{GitHubToken: collectToken})
	green, red, _ := compareWorld(runProviders["github"], sim)
	held, older := runWorld{live, sim}.replay(t, "github-run", red, "--baseline", "10"), strings.TrimSuffix(green, "41")+"40"
	const list = "runs/40/artifacts"
	missed := held.Run("compare", red, older, "--json").Exits(2).JSON().Has(hlxtest.Want{"gaps.*.message": hlxtest.Containing(list)})
	for _, gap := range missed.Each("gaps") {
		if message := gap.Text("message"); strings.Contains(message, list) {
			runPasted(t, live, message).Run("run", "tests", older, "--json").Exits(0).JSON().Has(hlxtest.Want{"passed": 2})
		} else {
			runPasted(t, live, message)
		}
	}
}
