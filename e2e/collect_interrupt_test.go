//go:build unix

package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/hlx/hlx/internal/testkit/hlxtest"
	"github.com/hlx/hlx/internal/testkit/simci"
	"github.com/hlx/hlx/manifest"
)

// collectUntil runs hlx, and signals it when a request that stop picks arrives.
func collectUntil(m hlxtest.Machine, sim *simci.Server, signal os.Signal, stop func(simci.Request) bool, args ...string) hlxtest.Result {
	m.T.Helper()
	command, started := m.Command(args...), make(chan struct{})
	var once sync.Once
	sim.OnRequest(func(request simci.Request) {
		if <-started; stop(request) {
			once.Do(func() { _ = command.Process.Signal(signal) })
		}
	})
	wait := m.Start(command)
	close(started)
	defer sim.OnRequest(func(simci.Request) {})
	return wait()
}

func collectPathHas(part string) func(simci.Request) bool {
	return func(request simci.Request) bool { return strings.Contains(request.Path, part) }
}

func TestCollectExportsWhatItHasWhenStopped(t *testing.T) {
	t.Parallel()
	_, sim, reference := collectWorld(t, simci.Spec{})
	want := collectBuild(reference, 0, "--export", "snap").Snapshot.ID
	for name, stop := range map[string]func(hlxtest.Machine) hlxtest.Result{
		"timeout": func(m hlxtest.Machine) hlxtest.Result {
			return m.Run(collectArgs("--export", "part", "--timeout", "1.5s")...)
		},
		"terminated": func(m hlxtest.Machine) hlxtest.Result {
			return collectUntil(m, sim, syscall.SIGTERM, collectPathHas("/console"), collectArgs("--export", "part")...)
		},
	} {
		machine := hlxtest.NewMachine(t, sim.Env()...)
		sim.Inject(simci.Fault{Match: "/console", Kind: simci.FaultStallHeaders})
		got := collectResult(t, stop(machine), 2).hasGaps("cancelled", "fetch_failed")
		if !strings.Contains(got.IncompleteDetails[0].Message, name) || got.Snapshot.ID == want {
			t.Errorf("%s: the first gap is %+v", name, got.IncompleteDetails[0])
		}
		machine.Run("snapshot", "validate", "part").Exits(0)
		sim.ClearFaults()
		if resumed := collectBuild(machine, 0, "--resume", "--export", "whole"); resumed.Snapshot.ID != want {
			t.Errorf("%s: the resume gives other evidence", name)
		}
	}
}

func TestCollectNeverMixesAttempts(t *testing.T) {
	t.Parallel()
	build, sim, machine := collectWorld(t, simci.Spec{})
	afresh := func() string {
		return collectParse(t, hlxtest.NewMachine(t, sim.Env()...).Run(collectArgs("--export", "snap")...).Stdout).Snapshot.ID
	}
	run := func(args ...string) collected { return collectParse(t, machine.Run(collectArgs(args...)...).Stdout) }

	collectUntil(machine, sim, os.Kill, collectPathHas("/console"), collectArgs("--export", "killed")...)
	sim.Retry(build.ID, simci.Failed)
	if got := run("--resume", "--export", "resumed"); got.Snapshot.ID != afresh() || len(got.named("azdo.timeline:")) == 0 {
		t.Error("a retry between a kill and the resume left evidence of the first attempt")
	}

	var once sync.Once
	sim.Retry(build.ID, simci.Failed)
	sim.OnRequest(func(request simci.Request) {
		if strings.Contains(request.Path, "/logs/") {
			once.Do(func() { sim.Retry(build.ID, simci.Failed) })
		}
	})
	if got := run("--export", "during"); got.Snapshot.ID != afresh() {
		t.Error("a retry during the collection left evidence of the attempt before")
	}

	sim.Retry(build.ID, simci.Failed)
	sim.OnRequest(func(request simci.Request) {
		if strings.HasSuffix(request.Path, "/changes") {
			sim.Retry(build.ID, simci.Failed)
		}
	})
	if got := run(); !slices.ContainsFunc(got.IncompleteDetails, func(gap manifest.Gap) bool { return gap.Code == "build_changed" }) || got.ExitCode != 2 {
		t.Errorf("a build that never holds still has the gaps %+v", got.IncompleteDetails)
	}
}

func TestCollectResumesInsideARunningBuild(t *testing.T) {
	t.Parallel()
	_, sim, machine := collectWorld(t, simci.Spec{Running: true})
	sim.Inject(simci.Fault{Match: "/console", Status: 500})
	collectBuild(machine, 2)
	sim.ClearFaults()
	sim.ResetRequests()
	collectBuild(machine, 0, "--resume").expect(1, manifest.OK, "azdo.timeline")
	if n := collectCount(sim, "/logs/"); n > 0 {
		t.Errorf("%d logs of steps that had ended were fetched again", n)
	}
}

func TestCollectOnAFullDisk(t *testing.T) {
	t.Parallel()
	build, sim, machine := collectWorld(t, simci.Spec{})
	sim.Update(build.ID, func(b *simci.Build) {
		b.Logs[b.Task(simci.CompileJob, simci.BuildStep).LogID] = simci.LogBytes(1, 20<<20)
	})
	command := machine.Command(collectArgs("--export", "snap")...)
	shell, err := exec.LookPath("sh")
	if err != nil {
		t.Skip(err)
	}
	// A limit on file size makes writes fail as they do on a full disk.
	command.Path, command.Args = shell, append([]string{"sh", "-c", `ulimit -f 1024; exec "$@"`, "sh"}, command.Args...)
	result := machine.Start(command)().Says("free some space")
	got := collectResult(t, result, 1)
	if left, _ := os.ReadDir(machine.Dir); got.IncompleteDetails[0].Code != "collector_hard_error" || len(left) > 0 {
		t.Errorf("the gaps are %+v, and the folder holds %v", got.IncompleteDetails, left)
	}
	collectBuild(machine, 0, "--resume", "--export", "snap")
}

// collectWeather spoils a share of requests, and remembers which resources were last answered well.
type collectWeather struct {
	sim    *simci.Server
	mu     sync.Mutex
	random *rand.Rand
	served map[string]bool
	spoilt map[string]int
}

var (
	collectFaults = []simci.Fault{
		{Status: 429}, {Status: 500}, {Kind: simci.FaultReset}, {Kind: simci.FaultCutBody},
		{Kind: simci.FaultStallHeaders, Stall: 20 * time.Millisecond}, {Kind: simci.FaultStallBody, Stall: 20 * time.Millisecond},
	}
	// A build's record is read again on purpose.
	collectRecordPath = regexp.MustCompile(`/builds/\d+$`)
)

func (w *collectWeather) on(request simci.Request) {
	w.mu.Lock()
	defer w.mu.Unlock()
	address := request.Path + "?" + request.Query
	if request.Host == simci.Blob {
		return
	}
	if w.served[address] = !collectRecordPath.MatchString(request.Path); w.random.IntN(8) == 0 && w.spoilt[address] < 2 {
		fault := collectFaults[w.random.IntN(len(collectFaults))]
		fault.Match, fault.Times = address, 1
		w.sim.Inject(fault)
		w.spoilt[address]++
		w.served[address] = w.served[address] && fault.Stall > 0
	}
}

// TestCollectSurvivesSIGKILL tries 12 points, or as many as HLX_KILL_POINTS says.
func TestCollectSurvivesSIGKILL(t *testing.T) {
	t.Parallel()
	const concurrency = 3
	points := 12
	if n, err := strconv.Atoi(os.Getenv("HLX_KILL_POINTS")); err == nil {
		points = n
	} else if testing.Short() {
		points = 2
	}
	sim, reference := collectSetWorld(t, simci.Options{Token: collectToken, PageSize: 2, TestPageSize: 80}, 4)
	args := collectSetArgs("--test-scope", "all", "--max-concurrency", fmt.Sprint(concurrency), "--retry-count", "5")
	want := collectResult(t, reference.Run(append(args, "--export", "snap")...), 0).Snapshot.ID
	total, mostRepeated := len(sim.Requests()), 0

	for point := range points {
		machine, random := hlxtest.NewMachine(t, sim.Env()...), rand.New(rand.NewPCG(uint64(point), 1))
		weather := &collectWeather{sim: sim, random: random, served: map[string]bool{}, spoilt: map[string]int{}}
		// The delay moves the kill from a request to what follows it: a commit, or near the end the export.
		killAt, delay := 1+random.Int64N(int64(total)*5/4), time.Duration(random.IntN(8000))*time.Microsecond
		var seen atomic.Int64
		collectUntil(machine, sim, os.Kill, func(request simci.Request) bool {
			if weather.on(request); seen.Add(1) != min(killAt, int64(total)) {
				return false
			}
			time.Sleep(delay)
			return true
		}, append(args, "--export", "killed")...)
		if _, err := os.Stat(machine.Path("killed")); err == nil {
			machine.Run("snapshot", "validate", "killed").Exits(0)
		}

		sim.ClearFaults()
		weather.mu.Lock()
		before := weather.served
		weather.served = map[string]bool{}
		weather.mu.Unlock()
		sim.OnRequest(weather.on)
		resumed := collectResult(t, machine.Run(append(args, "--resume", "--export", "resumed")...), 0)
		sim.ClearFaults()
		var repeated []string
		for address := range weather.served {
			if before[address] {
				repeated = append(repeated, address)
			}
		}
		if mostRepeated = max(mostRepeated, len(repeated)); resumed.Snapshot.ID != want || len(repeated) > concurrency {
			t.Errorf("point %d, at request %d: id %s, want %s; repeated %q", point, killAt, resumed.Snapshot.ID, want, repeated)
		}
		if left, _ := os.ReadDir(machine.Dir); slices.ContainsFunc(left, func(entry os.DirEntry) bool { return entry.Name()[0] == '.' }) {
			t.Errorf("point %d left %v", point, left)
		}
	}
	t.Logf("%d kills among %d requests; at most %d were repeated", points, total, mostRepeated)
}
