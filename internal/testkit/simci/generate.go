package simci

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"
)

// Where a build is, unless its Spec says otherwise.
const (
	DefaultOrg     = "dnceng-public"
	DefaultProject = "public"
	DefaultBuildID = 1600000
)

var defaultQueueTime = time.Date(2026, time.September, 27, 2, 8, 58, 481_156_000, time.UTC)

// Spec describes a build to make up. The zero Spec is a failed pull request build of six jobs: CompileJob has a
// compiler error, TestJob has a failed Helix work item, and the others are green.
type Spec struct {
	Seed uint64
	// ID is DefaultBuildID plus Seed modulo a million, when zero.
	ID           int64
	Org, Project string
	Definition   Definition
	// Branch makes it a CI build, unless it starts with refs/pull/.
	Branch    string
	QueueTime time.Time

	// Jobs is the number that green jobs are added to reach: 6 when zero.
	Jobs int
	// FailedJobs is how many jobs have the compiler error: 1 when zero.
	FailedJobs int
	// LogLines is the ordinary output of each BuildStep: 400 lines when zero.
	LogLines int
	// TestResults is the number of results in the first test run, that of TestJob: 200 when zero.
	TestResults int
	// FailedTests is how many of those are made-up failures, besides the few that the failed work items report.
	FailedTests int
	// WorkItems is the size of each Helix job: 8 when zero.
	WorkItems int
	// FailedWorkItems is how many of TestJob's items fail: 1 when zero.
	FailedWorkItems int

	// Succeeded makes CompileJob and TestJob pass. Each option below still adds what it describes.
	Succeeded bool
	// Running adds RunningJob, with a step in progress and one pending, and leaves the build unfinished.
	Running bool
	// EarlierAttempt adds RetriedJob, which failed once and then passed.
	EarlierAttempt bool
	// Monitor adds a green job that submits MonitoredItem, and MonitorJob, which reports its failure.
	Monitor bool
	// LostAgent adds LostJob, whose job and failed step have no log, and which published nothing.
	LostAgent bool
	// HelixInLogOnly adds LogOnlyJob, which fails with LogOnlyItem named in its log but in no issue or test result.
	HelixInLogOnly bool
	// HelixInCommentOnly adds a green job whose failed CommentOnlyItem is named only in a test result's comment.
	HelixInCommentOnly bool
	// DataDriven adds DataDrivenTest to the first run. Its message and attachment are on nested sub-results.
	DataDriven bool
	// EmptyLog adds EmptyLogJob, whose failed step has a log of no bytes.
	EmptyLog bool
}

// Generate makes up a build. The same Spec always gives the same build.
func Generate(spec Spec) *Build {
	spec.Jobs, spec.FailedJobs = cmp.Or(spec.Jobs, 6), cmp.Or(spec.FailedJobs, 1)
	spec.LogLines, spec.TestResults = cmp.Or(spec.LogLines, 400), cmp.Or(spec.TestResults, 200)
	spec.WorkItems, spec.FailedWorkItems = cmp.Or(spec.WorkItems, 8), cmp.Or(spec.FailedWorkItems, 1)
	g := &generator{Build: newBuild(spec), spec: spec, random: rand.New(rand.NewPCG(spec.Seed, 0))}
	g.Timeline.Records = []Record{
		{ID: stageID, Type: "Stage", Name: "Build", Identifier: "Build", Order: 1, State: InProgress, StartTime: g.StartTime, Attempt: 1},
		{ID: guid("checkpoint"), ParentID: stageID, Type: "Checkpoint", Name: "Checkpoint", State: Completed, Result: Succeeded},
	}
	g.addScenarios()
	g.finish(Succeeded)
	if spec.Running {
		g.addRunningJob()
	}
	g.fill()
	return g.Build
}

// newBuild returns a build that has just started.
func newBuild(spec Spec) *Build {
	id := cmp.Or(spec.ID, DefaultBuildID+int64(spec.Seed%1e6))
	queued := cmp.Or(spec.QueueTime, defaultQueueTime)
	commit := func(n int) string { return fmt.Sprintf("%x", digest("commit", spec.Seed, id, n))[:40] }
	b := &Build{
		Org: cmp.Or(spec.Org, DefaultOrg), Project: cmp.Or(spec.Project, DefaultProject),
		ID: id, Number: fmt.Sprintf("%s.%d", queued.Format("20060102"), id%1000+1),
		Definition: Definition{
			cmp.Or(spec.Definition.ID, 129), cmp.Or(spec.Definition.Name, "runtime"), cmp.Or(spec.Definition.Path, `\dotnet\runtime`),
		},
		Repository: "dotnet/runtime", Branch: cmp.Or(spec.Branch, fmt.Sprintf("refs/pull/%d/merge", 120000+id%10000)),
		SourceVersion: commit(0), Status: InProgress, Reason: "individualCI", RequestedFor: "GitHub",
		QueueTime: queued, StartTime: queued.Add(11 * time.Second),
		Changes: []Change{
			{commit(1), "Pool the buffers of the JSON reader", "dotnet-bot", queued.Add(-4 * time.Minute), []string{"src/Json/Reader.cs"}},
			{commit(2), "Update dependencies from dotnet/arcade", "dotnet-bot", queued.Add(-3 * time.Hour), []string{"global.json"}},
		},
	}
	if rest, isPull := strings.CutPrefix(b.Branch, "refs/pull/"); isPull {
		b.Reason = "pullRequest"
		b.TriggerInfo = map[string]string{
			"pr.number": strings.TrimSuffix(rest, "/merge"), "pr.sourceSha": commit(1), "pr.title": b.Changes[0].Message,
		}
	}
	// The first two logs belong to no record.
	b.AddLog(Text("stages:\r\n- stage: Build\r\n  jobs:\r\n  - template: /eng/pipelines/common/platform-matrix.yml\r\n"))
	b.AddLog(Stamped(queued, "Evaluating: succeeded()", "Result: True"))
	return b
}

// Record ids come from names alone, so they repeat across builds as the real ones do.
var stageID = guid("stage")

func jobID(name string) string { return guid("job", name) }

type generator struct {
	*Build
	spec   Spec
	random *rand.Rand
	jobs   int
}

// step is a task to add to a job. It fails if it has an error among its issues.
type step struct {
	name string
	// filler is the number of ordinary lines that come before output and issues.
	filler int
	output []string
	issues []Issue
}

// addJob adds a phase with one finished job, which runs steps between the usual first and last ones.
func (g *generator) addJob(name string, steps ...step) {
	g.jobs++
	identifier := "Build." + strings.NewReplacer(" ", "_", "-", "_").Replace(name)
	job := Record{
		ID: jobID(name), ParentID: guid("phase", name), Type: "Job", Name: name, Identifier: identifier + ".__default",
		Order: 1, State: Completed, Result: Succeeded, Attempt: 1, StartTime: g.StartTime.Add(g.upTo(time.Minute)),
		WorkerName: fmt.Sprintf("NetCore-Public %d", 1+g.random.IntN(400)),
	}
	job.FinishTime = job.StartTime
	all := append([]step{
		{name: "Initialize job", output: []string{"Agent name: '" + job.WorkerName + "'", "Current agent version: '4.261.0'"}},
		{name: "Checkout", output: []string{"##[command]git checkout --progress --force " + g.SourceVersion}},
	}, steps...)
	var tasks []*Record
	for i, s := range append(all, step{name: "Finalize Job", output: []string{"Cleaning up task key"}}) {
		task := g.runStep(&job, s, i+1)
		if job.FinishTime = task.FinishTime; task.broken() {
			job.Result = Failed
		}
		tasks = append(tasks, task)
	}
	job.LogID = g.AddLog(g.jobLog(&job, tasks))
	if job.broken() && name != MonitorJob && name != LostJob {
		g.publishLogs(&job)
	}
	phase := job
	phase.ID, phase.ParentID, phase.Type, phase.Identifier = job.ParentID, stageID, "Phase", identifier
	phase.Order, phase.LogID, phase.WorkerName = g.jobs, 0, ""
	g.Timeline.Records = append(g.Timeline.Records, phase, job)
	for _, task := range tasks {
		g.Timeline.Records = append(g.Timeline.Records, *task)
	}
}

// runStep stores the log of a step that starts where its job has got to, and returns its record.
func (g *generator) runStep(job *Record, s step, order int) *Record {
	start, length := job.FinishTime, time.Second+g.upTo(5*time.Second)
	if s.name == BuildStep || s.name == HelixStep {
		length += 8*time.Minute + g.upTo(4*time.Minute)
	}
	task := &Record{
		ID: guid(job.ID, s.name), ParentID: job.ID, Type: "Task", Name: s.name, Order: order, Attempt: 1,
		State: Completed, Result: Succeeded, StartTime: start, FinishTime: start.Add(length), WorkerName: job.WorkerName,
	}
	head := []string{"##[section]Starting: " + s.name, "##[group]Task: Command line", "Version: " + scriptTask.Version, "##[endgroup]"}
	// The service's line numbers leave out the line that ends the group.
	line := len(head) - 1 + s.filler + int(Stamped(start, s.output...).Lines())
	for _, issue := range s.issues {
		if issue.Data == nil {
			issue.Data = map[string]string{}
		}
		issue.Data["type"], issue.Data["logFileLineNumber"] = issue.Type, strconv.Itoa(line+1)
		line += 1 + strings.Count(issue.Message, "\n")
		if task.Issues = append(task.Issues, issue); issue.Type == "error" {
			task.Result = Failed
		}
	}
	task.LogID = g.AddLog(Concat(
		Stamped(start, head...),
		Stream(buildOutput{g.random.Uint64(), start, length / time.Duration(s.filler+1), s.filler, 1 << 62}.write),
		Stamped(task.FinishTime, s.output...),
		Stamped(task.FinishTime, append(marked(s.issues), "##[section]Finishing: "+s.name)...)))
	return task
}

func (g *generator) upTo(limit time.Duration) time.Duration {
	return time.Duration(g.random.Int64N(int64(limit))).Truncate(100)
}
