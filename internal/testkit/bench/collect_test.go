package bench

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/hlx/hlx/internal/testkit/hlxtest"
	"github.com/hlx/hlx/internal/testkit/simci"
)

const connections = "6"

func collectBuild(build *simci.Build, flags ...string) []string {
	return append([]string{"collect", "azdo-build", build.URL(), "--export", "snapshot", "--max-concurrency", connections}, flags...)
}

// afresh starts each run with an empty cache and no snapshot.
func afresh(m hlxtest.Machine, run contender) contender {
	return func() sample {
		must(0, os.RemoveAll(m.CacheDir))
		must(0, os.RemoveAll(m.Path("snapshot")))
		return run()
	}
}

// besideCurl gives curl every request that a collection made, redirects' targets included.
func besideCurl(b *testing.B, bound float64, rounds int, build *simci.Build, flags ...string) {
	need(b, "curl", "curl")
	sim, machine := hlxtest.Simulate(b, simci.Options{}, build)
	hlx := afresh(machine, process(machine, collectBuild(build, flags...)...))
	hlx()
	requests, bases := sim.Requests(), map[simci.Host]string{simci.Azdo: sim.AzdoURL, simci.Helix: sim.HelixURL, simci.Blob: sim.BlobURL}
	var config strings.Builder
	for i, request := range requests {
		fmt.Fprintf(&config, "url = %q\noutput = \"fetched/%d\"\n", bases[request.Host]+request.String(), i)
	}
	must(0, os.WriteFile(machine.Path("urls"), []byte(config.String()), 0o600))
	curl := timed(func() {
		peer(machine, "curl", "--disable", "--silent", "--fail", "--fail-early", "--globoff", "--noproxy", "127.0.0.1", "--create-dirs",
			"--parallel", "--parallel-immediate", "--parallel-max", connections, "--config", "urls")
	})
	sim.SetLatency(50 * time.Millisecond)
	runs := interleave(rounds, hlx, curl)
	report(b, fmt.Sprintf("%d records, %d requests, beside `curl --parallel`", len(build.Timeline.Records), len(requests)),
		runs[0].wall, runs[1].wall, over(runs[0].wall, runs[1].wall), atMost(bound))
}

func BenchmarkCollect(b *testing.B) { besideCurl(b, 1.2, 5, runtimeSized(1)) }

func BenchmarkCollectAllLogs(b *testing.B) {
	besideCurl(b, 1.3, 3, withRealText(b, runtimeSized(1), 1800), "--log-scope", "all")
}
