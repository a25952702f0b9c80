package bench

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hlx/hlx/internal/testkit/hlxtest"
	"github.com/hlx/hlx/internal/testkit/simci"
	"github.com/hlx/hlx/internal/testkit/testenv"
)

const roomyCache = "HLX_CACHE_MAX_SIZE_MB=8192"

// realLogs returns the logs under some folders of the corpus, in order of their paths.
func realLogs(b *testing.B, folders ...string) (logs [][]byte) {
	for _, folder := range folders {
		must(0, filepath.WalkDir(testenv.Shared(b, "corpus/"+folder), func(path string, _ fs.DirEntry, err error) error {
			if strings.HasSuffix(path, ".gz") {
				var text bytes.Buffer
				must(0, simci.DiskFile(path).Copy(&text))
				logs = append(logs, text.Bytes())
			}
			return err
		}))
	}
	return logs
}

func contentsOf(logs [][]byte) (contents []simci.Content) {
	for _, log := range logs {
		contents = append(contents, simci.Bytes(log))
	}
	return contents
}

// madeUpLogs all differ, since copies would be stored and scanned once.
func madeUpLogs(count int, each int64) (contents []simci.Content) {
	for seed := range uint64(count) {
		contents = append(contents, simci.LogBytes(seed, each))
	}
	return contents
}

// buildsOf makes builds that have nothing but those logs, each a step of one job.
func buildsOf(logs []simci.Content, perBuild int) (builds []*simci.Build) {
	for some := range slices.Chunk(logs, perBuild) {
		queued := time.Date(2024, 3, 1, 0, len(builds), 0, 0, time.UTC)
		build := &simci.Build{
			ID: simci.DefaultBuildID + int64(len(builds)), Definition: simci.Definition{ID: 1, Name: "checks"},
			Status: simci.Completed, Result: simci.Succeeded, QueueTime: queued, StartTime: queued, FinishTime: queued.Add(time.Minute),
		}
		add := func(kind, parent string, log int64) string {
			id := fmt.Sprintf("00000000-0000-0000-0000-%012d", len(build.Timeline.Records))
			build.Timeline.Records = append(build.Timeline.Records, simci.Record{
				ID: id, ParentID: parent, Type: kind, Name: fmt.Sprint(kind, log), State: simci.Completed, Result: simci.Succeeded, LogID: log,
			})
			return id
		}
		job := add("Job", "", 0)
		for _, log := range some {
			add("Task", job, build.AddLog(log))
		}
		builds = append(builds, build)
	}
	return builds
}

const mainBranch = "refs/heads/main"

// pipelineBuild is a pipeline's nth build, with one log of 57 kB. One in five is of a pull request, and one in seven
// fails, with one of twenty compiler errors.
func pipelineBuild(n int) *simci.Build {
	queued := time.Date(2024, 3, 1, 0, 10*n, 0, 0, time.UTC)
	log, result, issues := simci.LogBytes(uint64(n), 57_000), simci.Succeeded, []simci.Issue(nil)
	if n%7 == 6 {
		message := fmt.Sprintf("src/Reader.cs(87,21): error CS0103: The name '%cLength' does not exist in the current context", 'a'+n/7%20)
		log = simci.Concat(log, simci.Stamped(queued, "##[error]"+message))
		result, issues = simci.Failed, []simci.Issue{{Type: "error", Category: "Code", Message: message}}
	}
	build := buildsOf([]simci.Content{log}, 1)[0]
	build.ID += int64(n)
	build.QueueTime, build.StartTime, build.FinishTime = queued, queued, queued.Add(5*time.Minute)
	build.Repository, build.Branch, build.SourceVersion = "acme/web", mainBranch, fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, n)))[:40]
	build.Result, build.Reason = result, "individualCI"
	if n%5 == 4 {
		build.Branch, build.Reason = fmt.Sprintf("refs/pull/%d/merge", n), "pullRequest"
		build.TriggerInfo = map[string]string{"pr.number": fmt.Sprint(n)}
	}
	for i := range build.Timeline.Records {
		record := &build.Timeline.Records[i]
		record.Result, record.Attempt, record.StartTime, record.FinishTime = result, 1, build.StartTime, build.FinishTime
	}
	build.Timeline.Records[1].Issues = issues
	if result == simci.Failed {
		// The release takes a failed job that published nothing for a gap.
		members := []simci.Member{{Path: "build.log", Content: log}}
		build.Artifacts = []simci.Artifact{{Name: "Logs_Build_Attempt1_Job0", Source: build.Timeline.Records[0].ID, Members: members}}
	}
	return build
}

// everyBuild names no status, since a list that does gives no verdicts.
const everyBuild = `{"minTime":"2020-01-01T00:00:00Z"}`

func collectEveryBuild(flags ...string) []string {
	return append([]string{"collect", "azdo-builds", "--query-json", everyBuild, "--allow-large", "--export", "snapshot"}, flags...)
}

// snapshotOf collects builds as a user would, and returns the snapshot's path.
func snapshotOf(b *testing.B, builds []*simci.Build, flags ...string) string {
	sim, machine := hlxtest.Simulate(b, simci.Options{}, builds...)
	defer sim.Close()
	machine.With(roomyCache).Run(collectEveryBuild(flags...)...).Exits(0)
	return machine.Path("snapshot")
}

// runtimeSized is a failed build of 1,500 records and 49 test runs, or of some times that.
func runtimeSized(times int) *simci.Build {
	spec := simci.Spec{Jobs: 100, FailedJobs: 4 * times, FailedTests: 10 * times, WorkItems: 40 * times, FailedWorkItems: 4 * times}
	spec.Jobs = 1500*times*spec.Jobs/len(simci.Generate(spec).Timeline.Records) + 1
	build := simci.Generate(spec)
	build.TestRuns = build.TestRuns[:min(len(build.TestRuns), 49*times)]
	for len(build.TestRuns) < 49*times {
		build.TestRuns = append(build.TestRuns, simci.TestRun{Name: fmt.Sprint("Tests ", len(build.TestRuns)), MorePassed: 1200})
	}
	return build
}

// withRealText gives a build so many logs, and deals the corpus out among those that tell of no failure. No two have
// the same part of it.
func withRealText(b *testing.B, build *simci.Build, logs int) *simci.Build {
	for len(build.Logs) < logs {
		build.AddLog(simci.Content{})
	}
	text, dealt := bytes.Join(realLogs(b, "logs", "series"), nil), maps.Clone(build.Logs)
	for _, record := range build.Timeline.Records {
		if record.Result == simci.Failed {
			delete(dealt, record.LogID)
		}
	}
	for i, id := range slices.Sorted(maps.Keys(dealt)) {
		end := len(text) / (len(dealt) - i)
		end += bytes.IndexByte(text[end:], '\n') + 1
		build.Logs[id], text = simci.Bytes(text[:end]), text[end:]
	}
	return build
}

// ordinaryBuilds are failed builds as the simulator makes them, and the arguments for a 500-line tail in one of them.
func ordinaryBuilds(count int) (builds []*simci.Build, tail []string) {
	for seed := range uint64(count) {
		builds = append(builds, simci.Generate(simci.Spec{Seed: seed, LogLines: 1000}))
	}
	middle := builds[count/2]
	return builds, tailOf(middle.ID, middle.Task(simci.CompileJob, simci.BuildStep).LogID)
}

func tailOf(build, log int64) []string {
	return []string{"azdo", "log", fmt.Sprint(build), fmt.Sprint(log), "--tail-lines", "500"}
}
