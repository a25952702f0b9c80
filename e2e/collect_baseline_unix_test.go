//go:build unix

package e2e

import (
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hlx/hlx/internal/testkit/hlxtest"
	"github.com/hlx/hlx/internal/testkit/simci"
)

func TestBaselineThatIsInterruptedLeavesTheRunComplete(t *testing.T) {
	t.Parallel()
	eachBaselineWorld(t, "PPF", func(t *testing.T, w baselineWorld) {
		reached := make(chan struct{})
		reach := sync.OnceFunc(func() { close(reached) })
		w.sim.Inject(simci.Fault{Match: w.path + "3/", Kind: simci.FaultStallHeaders})
		w.sim.OnRequest(func(r simci.Request) {
			if strings.Contains(r.Path, w.path+"3/") {
				reach()
			}
		})
		command := w.machine.Command("collect", w.command, w.url, "--baseline", "10", "--export", "snap", "--json")
		wait := w.machine.Start(command)
		select {
		case <-reached:
		case <-time.After(time.Minute):
			t.Error("the baseline was never read")
		}
		if err := command.Process.Signal(os.Interrupt); err != nil {
			t.Fatal(err)
		}
		wait().Exits(0).JSON().Has(hlxtest.Want{"complete": true, "baseline.gaps.*.code": hlxtest.Containing("cancelled")})
		w.machine.Run("snapshot", "validate", "snap").Exits(0)
	})
}
