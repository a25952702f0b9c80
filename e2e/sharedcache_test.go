package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hlx/hlx/internal/testkit/hlxtest"
	"github.com/hlx/hlx/internal/testkit/simci"
	"github.com/hlx/hlx/internal/testkit/testenv"
	"github.com/hlx/hlx/providers/azdo"
)

func TestSharedCacheAppendsToARunningLog(t *testing.T) {
	if testing.Short() {
		t.Skip("waits for a running log to go stale")
	}
	// The wait comes before t.Parallel's, which then shortens it.
	build := simci.Generate(simci.Spec{Running: true, LogLines: 20})
	sim, machine := hlxtest.Simulate(t, simci.Options{}, build)
	id := build.Task(simci.RunningJob, simci.BuildStep).LogID
	log := func() string {
		return machine.Run("call", "azdo_log", "--arg", fmt.Sprint("buildId=", build.ID), "--arg", fmt.Sprint("logId=", id)).Exits(0).Stdout
	}
	first := log()
	stale := time.After(azdo.ClassLog.Running)
	t.Parallel()
	sim.AppendLog(build.ID, id, simci.Text("one more line\n"))
	<-stale
	sim.ResetRequests()
	toolsSame(t, "the longer log", log(), first+"one more line\n")
	if toolsRequests(sim, "/logs/") != 1 || toolsRequests(sim, fmt.Sprint("startLine=", strings.Count(first, "\n")+1)) != 1 {
		t.Errorf("the requests were %v", sim.Requests())
	}
}

func TestSharedCacheSparesASecondProcessEveryRequest(t *testing.T) {
	t.Parallel()
	w := newToolsWorld(t, simci.Options{PageSize: 1, TestPageSize: 5})
	first, second := w.machine.Connect(nil), w.machine.Connect(nil)
	for tool, args := range parityCalls(t, w, first, 6) {
		want := parityText(t, tool, first.Try(tool, args))
		// A failure is asked about again, and a download that a limit stopped was not kept.
		if strings.Contains(want, `"kind":`) {
			continue
		}
		w.sim.ResetRequests()
		toolsSame(t, fmt.Sprint(tool, args), parityText(t, tool, second.Try(tool, args)), want)
		if requests := w.sim.Requests(); len(requests) > 0 {
			t.Errorf("%s %v asked again for %v", tool, args, requests)
		}
	}
}

func TestSharedCacheMakesOneRequestForConcurrentCalls(t *testing.T) {
	t.Parallel()
	w := newToolsWorld(t, simci.Options{Latency: 50 * time.Millisecond})
	client := w.machine.Connect(nil)
	var calls sync.WaitGroup
	for lines := range 12 {
		calls.Go(func() {
			if text := client.Try("azdo_log", w.ofBuild(hlxtest.Args{"logId": w.compileLog, "tailLines": lines + 1})).Text; strings.Count(text, "\n") != lines+1 {
				t.Errorf("the last %d lines are %q", lines+1, text)
			}
		})
	}
	calls.Wait()
	if requests := w.sim.Requests(); len(requests) != 3 {
		t.Errorf("want one request each for the build, the log and the list of logs, got %v", requests)
	}
}

func TestSharedCacheServesEightProcessesWhileEvicting(t *testing.T) {
	t.Parallel()
	calls := testenv.Size(40, 8)
	// The logs are random digits, and come to about four times the cap once compressed.
	logs := map[int64]string{}
	var ids []int64
	w := newToolsWorld(t, simci.Options{}, func(b *simci.Build) {
		for i := range uint64(40) {
			text := fmt.Sprintf("%x\n", simci.Random(i, 1<<(11+i%9)))
			id := b.AddLog(simci.Text(text))
			logs[id], ids = text, append(ids, id)
		}
	})
	machine := w.machine.With("HLX_CACHE_MAX_SIZE_MB=1")
	var processes sync.WaitGroup
	for seed := range uint64(8) {
		client, random := machine.Connect(nil), rand.New(rand.NewPCG(seed, 0))
		processes.Go(func() {
			for range calls {
				id := ids[random.IntN(len(ids))]
				toolsSame(t, fmt.Sprint("log ", id), client.Try("azdo_log", w.ofBuild(hlxtest.Args{"logId": id})).Text, logs[id])
				toolsSame(t, "the console", client.Try("helix_logs", w.ofItem(nil)).Text, w.failedItem().Console.String())
			}
			if err := client.Close(); err != nil {
				t.Error(err)
			}
		})
	}
	machine.Run("snapshot", "validate", machine.Snapshot(w.build)).Exits(0)
	processes.Wait()
	held := 0
	for _, text := range replayFiles(t, machine.CacheDir) {
		held += len(text)
	}
	if held > 2<<20 {
		t.Errorf("a cache of 1 MiB holds %d bytes", held)
	}
}

func TestSharedCacheCanBeTurnedOff(t *testing.T) {
	t.Parallel()
	w := newToolsWorld(t, simci.Options{PageSize: 1, TestPageSize: 5})
	machine := w.machine.With("HLX_CACHE_MAX_SIZE_MB=0")
	uncached, cached := machine.Connect(nil), hlxtest.NewMachine(t, w.sim.Env()...).Connect(nil)
	for range 2 {
		uncached.Text("azdo_log", w.ofBuild(hlxtest.Args{"logId": w.compileLog}))
	}
	if entries, _ := os.ReadDir(machine.CacheDir); len(entries) > 0 || collectCount(w.sim, "/logs/") != 2 {
		t.Errorf("the cache holds %v after the requests %v", entries, w.sim.Requests())
	}
	parityEvidence(w, cached)
	for tool, args := range parityCalls(t, w, uncached, testenv.Size(4, 2)) {
		toolsSame(t, fmt.Sprint(tool, args), parityText(t, tool, uncached.Try(tool, args)), parityText(t, tool, cached.Try(tool, args)))
	}
	if err := uncached.Close(); err != nil {
		t.Fatal(err)
	}
	if left, _ := filepath.Glob(machine.Path("..", "tmp", "hlx-*")); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}
