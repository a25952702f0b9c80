package bench

import (
	"os"
	"os/exec"
	"testing"

	"github.com/hlx/hlx/internal/testkit/hlxtest"
)

// BenchmarkStart sets hlx beside what any Go program costs.
func BenchmarkStart(b *testing.B) {
	machine := hlxtest.Replaying(b, snapshotOf(b, buildsOf(madeUpLogs(1, 1000), 1), "--log-scope", "all"))
	must(0, os.WriteFile(machine.Path("empty.go"), []byte("package main\n\nfunc main() {}\n"), 0o600))
	must(exec.Command("go", "build", "-C", machine.Dir, "empty.go").Output())
	cpuOf := func(program string, args ...string) contender {
		return func() sample { return sample{cpu: cpuTime(peer(machine, program, args...))} }
	}
	hlx := hlxtest.Binary(b)
	runs := interleave(quickRounds, cpuOf(hlx, "--version"), cpuOf(hlx, "search", "--count", "needle"), cpuOf(machine.Path("empty")))
	version, search, empty := runs[0].cpu, runs[1].cpu, runs[2].cpu
	report(b, "CPU time of `hlx --version`, beside an empty Go program", version, empty, over(version, empty), atMost(3))
	report(b, "CPU time of searching one log of 1 kB, beside `hlx --version`", search, version, over(search, version), atMost(1.5))
}
