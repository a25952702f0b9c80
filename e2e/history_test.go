package e2e

import (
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
