//go:build linux

package e2e

import (
	"testing"

	"github.com/hlx/hlx/internal/testkit/hlxtest"
	"github.com/hlx/hlx/internal/testkit/simci"
)

const collectLimitMB = 200

func BenchmarkMemoryOfCollectingAllOf1400000Results(b *testing.B) {
	sim, _ := hlxtest.Simulate(b, simci.Options{}, simci.Generate(simci.Spec{TestResults: 1_400_000}))
	hlxtest.Binary(b)
	for b.Loop() {
		machine := hlxtest.NewMachine(b, sim.Env()...)
		_, peak := memoryOfRun(machine, "collect", "azdo-build", collectID, "--test-scope", "all", "--export", "snap")
		if b.ReportMetric(peak, "peak-RSS-MB"); peak >= collectLimitMB {
			b.Errorf("the peak of %.0f MB is not under %d", peak, collectLimitMB)
		}
	}
}
