package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/hlx/hlx/internal/testkit/hlxtest"
	"github.com/hlx/hlx/internal/testkit/simci"
)

const historySearch = "find_similar_past_failures"

func TestHistoryFollowsTheServerAndNotTheToken(t *testing.T) {
	t.Parallel()
	sim, machine := hlxtest.Simulate(t, simci.Options{})
	first, second := simci.GenerateRun(simci.RunSpec{ID: 1, LogLines: 5}), simci.GenerateRun(simci.RunSpec{ID: 2, LogLines: 5})
	sim.AddRun(first)
	sim.AddRun(second)
	machine.With("GITHUB_TOKEN=the-first-jobs-token").Run("collect", "github-run", first.URL()).Exits(0)
	later := machine.With("GITHUB_TOKEN=the-second-jobs-token")
	later.Run("triage", second.URL()).Exits(0).Says("in 1 other run")

	ask := hlxtest.Args{"text": "TS2304"}
	signature := later.Connect(nil).JSON(historySearch, ask).Has(hlxtest.Want{"failures.*.runs": "[2]"}).Text("failures.0.signature")
	note := hlxtest.Args{"signature": signature, "note": "A missing import."}
	later.Connect(nil).JSON("record_triage_note", note).Has(hlxtest.Want{"added": true})
	machine.Connect(nil).JSON("record_triage_note", note).Has(hlxtest.Want{"added": false, "noteCount": 1})

	other, _ := hlxtest.Simulate(t, simci.Options{})
	for _, apart := range []hlxtest.Machine{later.With("HLX_REDACT=false"), later.With(other.Env()...)} {
		apart.Connect(nil).JSON(historySearch, ask).Has(hlxtest.Want{"failures": "[]"})
	}
}

func TestHistoryOfAServersCallersStaysApart(t *testing.T) {
	t.Parallel()
	sim, machine := hlxtest.Simulate(t, simci.Options{})
	var urls []string
	for id := range int64(4) {
		run := simci.GenerateRun(simci.RunSpec{ID: id + 1, LogLines: 5})
		sim.AddRun(run)
		urls = append(urls, run.URL())
	}
	machine = machine.With("GITHUB_TOKEN=the-servers-token")
	url := machine.Serve()
	plain, dana, sam := serveAs(t, url), serveAs(t, url, "X-GitHub-Token: danas-token"), serveAs(t, url, "X-GitHub-Token: sams-token")
	machine.Run("triage", urls[0]).Exits(0)
	machine.With("GITHUB_TOKEN=the-operators-token").Run("triage", urls[1]).Exits(0)
	dana.tool(triageTool, hlxtest.Args{"run": urls[2]}).is(200)
	plain.tool(triageTool, hlxtest.Args{"run": urls[3]}).is(200)

	ask := hlxtest.Args{"text": "TS2304"}
	knows := func(answer hlxtest.Document, urls ...string) {
		t.Helper()
		answer.Has(hlxtest.Want{"failures.0.recentRuns.*.url": urls})
	}
	knows(machine.Connect(nil).JSON(historySearch, ask), urls[3], urls[1], urls[0])
	knows(hlxtest.Parse(t, plain.tool(historySearch, ask).is(200).Body), urls[3], urls[0])
	knows(hlxtest.Parse(t, dana.tool(historySearch, ask).is(200).Body), urls[2])
	hlxtest.Parse(t, sam.tool(historySearch, ask).is(200).Body).Has(hlxtest.Want{"failures": "[]"})
}

func TestFirstReleasesHistoryIsMergedOnceItsTokenIsUsed(t *testing.T) {
	t.Parallel()
	_, m := releaseMachine(t)
	renewed := m.With("AZDO_TOKEN=a-renewed-token", "GITHUB_TOKEN=another-jobs-token")
	ofBuilds, ofRun := hlxtest.Args{"signature": "6009d51b933d3040"}, hlxtest.Args{"signature": "db0b9d773064e365"}
	// Until then it could be that of a server's caller.
	renewed.Connect(nil).JSON(historySearch, ofBuilds).Has(hlxtest.Want{"failures.0.runs": 0})
	for _, client := range []hlxtest.Client{m.Connect(nil), renewed.Connect(nil)} {
		client.JSON(historySearch, ofBuilds).Has(hlxtest.Want{
			"failures.0.runs": 2, "failures.0.notes.*.text": "[The rename missed BufferPool.cs.]", "warnings": nil,
		})
		client.JSON(historySearch, ofRun).Has(hlxtest.Want{"failures.0.runs": 1, "failures.0.noteCount": 1})
	}
}

func TestHistoryMergeBringsInThoseOfTokensThatAreGone(t *testing.T) {
	t.Parallel()
	const ofBuilds, ofRuns = "14ac42cc480e85658d3f1264c4b0ee17", "f995aa086bcdf2e8e8fc5878b4a35d71"
	_, m := releaseMachine(t)
	m = m.With("AZDO_TOKEN=a-renewed-token", "GITHUB_TOKEN=another-jobs-token")
	stored := func() string {
		index, err := os.ReadFile(m.Path("data", "history", ofBuilds, "index.db"))
		if err != nil {
			t.Fatal(err)
		}
		return string(index)
	}
	before, build := stored(), hlxtest.Args{"signature": "6009d51b933d3040"}
	m.Run("history", "merge").Exits(0).Says("Not merged "+ofBuilds+": azdo, ", "Not merged "+ofRuns+": github, 1 run, 1 note, the newest")
	m.Run("history", "merge", "../"+ofBuilds).Exits(1).Says("is no history")

	m.Run("history", "merge", "--all").Exits(1).Says("may be its callers'")
	if err := os.RemoveAll(m.Path("data", "tokens")); err != nil {
		t.Fatal(err)
	}

	other, _ := hlxtest.Simulate(t, simci.Options{})
	elsewhere := m.With(other.Env()...)
	elsewhere.Run("history", "merge", "--all").Exits(0).Says("Not merged "+ofBuilds, "Not merged "+ofRuns, "of another server")
	elsewhere.Run("history", "merge", ofRuns).Exits(1).Says("is of another server")
	m.Connect(nil).JSON(historySearch, build).Has(hlxtest.Want{"failures.0.runs": 0})

	m.Run("history", "merge", ofRuns).Exits(0).Says("Merged "+ofRuns, "Not merged "+ofBuilds)
	m.Run("history", "merge", "--all").Exits(0).Says("Merged "+ofBuilds, "No history is left")
	later := m.With("GITHUB_TOKEN=the-next-jobs-token")
	later.Run("history", "merge").Exits(0).Says("No history is left")
	client := later.Connect(nil)
	client.JSON(historySearch, build).Has(hlxtest.Want{
		"failures.0.runs": 2, "failures.0.notes.*.text": "[The rename missed BufferPool.cs.]", "warnings": nil,
	})
	client.JSON(historySearch, hlxtest.Args{"signature": "db0b9d773064e365"}).Has(hlxtest.Want{"failures.0.runs": 1, "failures.0.noteCount": 1})
	if stored() != before {
		t.Error("the history that was merged has changed")
	}
}

func TestHistoryMergeMasksAndShowsNothingToAServersCallers(t *testing.T) {
	t.Parallel()
	sim, m := hlxtest.Simulate(t, simci.Options{})
	run := simci.GenerateRun(simci.RunSpec{ID: 1, LogLines: 5})
	sim.AddRun(run)
	ask, secret := hlxtest.Args{"text": "TS2304"}, "ghp_"+strings.Repeat("a1B2c3", 6)
	unmasked := m.With("HLX_REDACT=false", "GITHUB_TOKEN=the-first-jobs-token")
	unmasked.Run("triage", run.URL()).Exits(0)
	client := unmasked.Connect(nil)
	signature := client.JSON(historySearch, ask).Text("failures.0.signature")
	client.JSON("record_triage_note", hlxtest.Args{"signature": signature, "note": "It needs " + secret})

	m.Run("history", "merge", "--all").Exits(0).Says("Merged", "No history is left")
	merged := m.Connect(nil).JSON(historySearch, ask).Has(hlxtest.Want{"failures.0.runs": 1, "failures.0.noteCount": 1})
	if note := merged.Text("failures.0.notes.0.text"); strings.Contains(note, secret) {
		t.Errorf("the note is %q", note)
	}

	url := m.Serve()
	hlxtest.Parse(t, serveAs(t, url).tool(historySearch, ask).is(200).Body).Has(hlxtest.Want{"failures": "[]"})
}
