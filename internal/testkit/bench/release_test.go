package bench

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/hlx/hlx/internal/testkit/hlxtest"
	"github.com/hlx/hlx/internal/testkit/simci"
	"github.com/hlx/hlx/internal/testkit/testenv"
)

const releaseCommit = "3e551609e6296e82517325369a584322798dd8e2"

const everyBuildJob = `jobs:
  - {name: ci, schedule: "@daily", export: versions, query: ` + everyBuild + `, retention: {count: 2},
     policy: {logScope: all, allowLarge: true}}
`

// BenchmarkRelease sets this tree beside the release, on one pipeline of HLX_BENCH_BUILDS builds. Each row leaves what
// the next needs, and makes it if it is run alone.
func BenchmarkRelease(b *testing.B) {
	need(b, "time", "time")
	count := must(strconv.Atoi(cmp.Or(os.Getenv("HLX_BENCH_BUILDS"), "5000")))
	programs := [2]string{hlxtest.Binary(b), buildRelease(b)}
	builds := make([]*simci.Build, count)
	for i := range builds {
		builds[i] = pipelineBuild(i)
	}
	pair := newRivals(b, programs, builds)
	b.Run("Collect", pair.collect)
	b.Run("Size", pair.size)
	b.Run("Triage", pair.triage)
	b.Run("NothingNew", pair.nothingNew)
	b.Run("OneNew", pair.oneNew)
	b.Run("SizeOfRealLogs", func(b *testing.B) {
		newRivals(b, programs, buildsOf(contentsOf(realLogs(b, "logs", "series")), 10)).size(b)
	})
}

// buildRelease builds the release from git, as its Makefile does.
func buildRelease(b *testing.B) string {
	tree := b.TempDir()
	archive := exec.Command("git", "archive", "--output", filepath.Join(tree, "source.tar"), releaseCommit)
	archive.Dir = testenv.Root()
	if archive.Run() != nil {
		skip(b, fmt.Sprintf("git cannot read the release, commit %.7s. Run this in a clone with the whole history.", releaseCommit))
	}
	build := exec.Command("sh", "-c", "tar -xf source.tar && make build VERSION=release")
	build.Dir, build.Env = tree, append(os.Environ(), "GOFLAGS=-buildvcs=false")
	if output, err := build.CombinedOutput(); err != nil {
		b.Fatalf("building the release: %v\n%s", err, output)
	}
	return filepath.Join(tree, "bin", "hlx")
}

// side is a program with a machine and a simulator of its own.
type side struct {
	program string
	machine hlxtest.Machine
	sim     *simci.Server
	builds  int
}

func (s *side) run(b *testing.B, args ...string) contender {
	machine := s.machine
	machine.T = b
	return measured(machine, s.program, args...)
}

// ensure runs the program unless an earlier row has left that path.
func (s *side) ensure(b *testing.B, path string, args ...string) string {
	if _, err := os.Stat(s.machine.Path(path)); err != nil {
		s.run(b, args...)()
	}
	return s.machine.Path(path)
}

func (s *side) snapshot(b *testing.B) string {
	return s.ensure(b, "snapshot", collectEveryBuild("--log-scope", "all")...)
}

// tick is a run of a daemon that already has a version.
func (s *side) tick(b *testing.B) contender {
	s.ensure(b, "versions", "daemon", "--once")
	return s.run(b, "daemon", "--once")
}

func (s *side) latest() string {
	return string(must(os.ReadFile(s.machine.Path("versions", "latest"))))
}

// rivals are this tree and the release, which are given the same builds.
type rivals struct {
	ours, theirs *side
	builds       []*simci.Build
}

func newRivals(b *testing.B, programs [2]string, builds []*simci.Build) rivals {
	newSide := func(program string) *side {
		sim, machine := hlxtest.Simulate(b, simci.Options{}, builds...)
		must(0, os.WriteFile(machine.Path("hlx.yaml"), []byte(everyBuildJob), 0o600))
		return &side{program: program, machine: machine.With(roomyCache), sim: sim, builds: len(builds)}
	}
	return rivals{ours: newSide(programs[0]), theirs: newSide(programs[1]), builds: builds}
}

// compare reports the CPU time that each takes for some work.
func (r rivals) compare(b *testing.B, what string, bound float64, rounds int, work func(*side) contender) (ours, theirs sample) {
	runs := interleave(rounds, work(r.ours), work(r.theirs))
	ours, theirs = runs[0], runs[1]
	report(b, fmt.Sprintf("CPU time of %s %d builds", what, len(r.builds)), ours.cpu, theirs.cpu, over(ours.cpu, theirs.cpu), atMost(bound))
	return ours, theirs
}

func (r rivals) collect(b *testing.B) {
	ours, theirs := r.compare(b, "collecting and exporting", 0.6, 1, func(s *side) contender {
		return afresh(s.machine, s.run(b, collectEveryBuild("--log-scope", "all")...))
	})
	addRow(b, "Its peak memory", shown(ours.peak), shown(theirs.peak), fmt.Sprintf("%.2f", over(ours.peak, theirs.peak)))
	mark(b, "Its peak memory in megabytes", over(ours.peak, 1e6), atMost(150))
}

func (r rivals) size(b *testing.B) {
	ours, theirs := folderSize(r.ours.snapshot(b)), folderSize(r.theirs.snapshot(b))
	report(b, fmt.Sprintf("A snapshot of %d builds, with its derived files", len(r.builds)), ours, theirs, over(ours, theirs), atMost(1.1))
}

func (r rivals) triage(b *testing.B) {
	var args []string
	for _, build := range r.builds {
		if build.Result == simci.Failed && build.Branch != mainBranch {
			args = []string{"triage", build.URL()}
		}
	}
	answer := hlxtest.Replaying(b, r.ours.snapshot(b)).Run(args...).Exits(0).Says("Verdict: ")
	if strings.Contains(answer.Stdout, "Verdict: unknown") {
		b.Fatalf("triage reached no verdict:\n%s", answer.Stdout)
	}
	r.compare(b, "`hlx triage` on one of", 0.1, 3, func(s *side) contender {
		return measured(hlxtest.Replaying(b, s.snapshot(b)), s.program, args...)
	})
}

func (r rivals) nothingNew(b *testing.B) {
	r.compare(b, "a daemon's run with nothing new among", 0.1, 3, func(s *side) contender { return s.tick(b) })
}

func (r rivals) oneNew(b *testing.B) {
	ours, theirs := r.compare(b, "a daemon's run with one new among", 0.15, 3, func(s *side) contender {
		tick := s.tick(b)
		return func() sample {
			s.sim.Add(pipelineBuild(s.builds))
			s.builds++
			before, run := s.latest(), tick()
			if s.latest() == before {
				b.Fatal("the new build made no version")
			}
			return run
		}
	})
	if theirs.written == 0 {
		skip(b, "The kernel counts no bytes written in the temp folder. Set TMPDIR to one on a disk.")
	}
	report(b, "The bytes that it writes", ours.written, theirs.written, over(ours.written, theirs.written), atMost(0.2))
}

func folderSize(path string) (total size) {
	must(0, filepath.WalkDir(path, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			total += size(must(entry.Info()).Size())
		}
		return err
	}))
	return total
}
