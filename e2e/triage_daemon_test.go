package e2e

import (
	"os"
	"testing"
	"time"

	"github.com/hlx/hlx/internal/testkit/hlxtest"
	"github.com/hlx/hlx/internal/testkit/simci"
)

func TestTriageHistoryIsFedByTheDaemon(t *testing.T) {
	t.Parallel()
	sim, machine := hlxtest.Simulate(t, simci.Options{Token: toolsToken})
	triageWrite(t, machine.Path("hlx.yaml"), `jobs: [{name: day, schedule: "@every 1h", export: day, query: {last: 24h}}]`)
	machine = machine.With("HLX_DATA_DIR=" + machine.Path("data"))
	add := func(id int64) {
		sim.Add(simci.Generate(simci.Spec{ID: id, Seed: uint64(id - 1), QueueTime: time.Now().Add(-5 * time.Hour), Jobs: 2, LogLines: 10}))
		machine.Run("daemon", "--once").Exits(0)
	}
	add(1)
	add(2)
	machine.Run("triage", "1").Exits(0).Says("in 1 other run")
	machine.Connect(nil).JSON("find_similar_past_failures", hlxtest.Args{"text": "CS0103"}).Has(hlxtest.Want{"failures.*.runs": []int{2}})

	if err := os.RemoveAll(machine.Path("data")); err != nil {
		t.Fatal(err)
	}
	add(3)
	machine.Connect(nil).JSON("find_similar_past_failures", hlxtest.Args{"text": "CS0103"}).Has(hlxtest.Want{"failures.*.runs": []int{3}})
}
