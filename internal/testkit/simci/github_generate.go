package simci

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"
)

// Where a run is, unless its RunSpec says otherwise.
const (
	DefaultRepo           = "acme/web"
	DefaultWorkflow       = "CI"
	DefaultRunID    int64 = 19_000_000_000
)

// What GenerateRun names its jobs, steps and artifacts, and what goes wrong in them.
const (
	RunCompileJob = "build (ubuntu-latest)"
	RunTestJob    = "test (ubuntu-latest, 22)"
	RunTimeoutJob = "e2e / chromium"
	RunRunningJob = "package"
	// RunFlakyJob fails in the first attempt of RunSpec.Rerun, and passes in the second.
	RunFlakyJob = "integration"

	// RunMainStep is the step of every job that does the work, and fails if the job does.
	RunMainStep = "Run checks"

	RunCompileError   = "src/cart/total.ts(42,17): error TS2304: Cannot find name 'discount'."
	RunFailedTest     = "rounds the total to cents"
	RunFailedSuite    = "src/cart/total.test.ts"
	RunFailureMessage = "expect(received).toBe(expected) // Object.is equality"
	RunTimeoutMessage = "The job has exceeded the maximum execution time of 10m0s"
	RunFlakyError     = "Error: connect ECONNREFUSED 127.0.0.1:5432"

	// RunTestArtifact is a zip that holds the JUnit report RunTestReport, which is RunTestJob's.
	RunTestArtifact = "test-results"
	RunTestReport   = "reports/junit.xml"
	// RunBundleArtifact is a zip with no test report in it.
	RunBundleArtifact = "web-bundle"
	// RunRawArtifact is a JUnit report with no failures, uploaded without a zip.
	RunRawArtifact = "junit-smoke.xml"
)

const (
	attemptLength = 11 * time.Minute
	stepLength    = 20 * time.Second
	exitedWithOne = "Process completed with exit code 1."
)

// RunSpec describes a run to make up. The zero RunSpec is a failed push run of six jobs: RunCompileJob has a compiler
// error, RunTestJob has a failed test and uploaded RunTestArtifact, RunTimeoutJob timed out, and the others are green.
type RunSpec struct {
	Seed uint64
	// ID is DefaultRunID plus Seed modulo a million, when zero.
	ID int64
	// Workflow is a name. Its file is that name in lower case, with .yml.
	Repo, Workflow     string
	Branch, Event, SHA string
	// PullRequest, when set, makes the event pull_request.
	PullRequest int
	CreatedAt   time.Time

	// Jobs is the number that green jobs are added to reach: 6 when zero. They are listed before the others.
	Jobs int
	// LogLines is the ordinary output of each RunMainStep: 100 lines when zero.
	LogLines int

	// Succeeded makes the three jobs pass. Each option below still adds what it describes.
	Succeeded bool
	// Running adds RunRunningJob to the latest attempt, and leaves the run unfinished.
	Running bool
	// Rerun adds RunFlakyJob and a second attempt, in which only that job's conclusion differs.
	Rerun bool
	// ExpiredArtifact expires RunTestArtifact.
	ExpiredArtifact bool
	// RepeatedArtifact adds a second RunTestArtifact, whose report has no failures.
	RepeatedArtifact bool
	// RawArtifact adds RunRawArtifact.
	RawArtifact bool
}

// GenerateRun makes up a run. The same RunSpec always gives the same run.
func GenerateRun(spec RunSpec) *Run {
	r := &Run{
		ID: cmp.Or(spec.ID, DefaultRunID+int64(spec.Seed%1e6)), Repo: spec.Repo, Workflow: Workflow{Name: spec.Workflow},
		Branch: spec.Branch, Event: spec.Event, SHA: spec.SHA, PullRequest: spec.PullRequest,
		CreatedAt: cmp.Or(spec.CreatedAt, defaultQueueTime).Truncate(time.Second), Artifacts: spec.artifacts(),
	}
	if spec.PullRequest != 0 {
		r.Event = cmp.Or(r.Event, "pull_request")
	}
	scripts := spec.scripts()
	r.Attempts = []Attempt{spec.attempt(scripts, r.CreatedAt)}
	if spec.Rerun {
		scripts[len(scripts)-1] = jobScript{name: RunFlakyJob}
		r.Attempts = append(r.Attempts, spec.attempt(scripts, r.CreatedAt.Add(attemptLength+3*time.Minute)))
	}
	if latest := r.Latest(); spec.Running {
		latest.Status, latest.Conclusion = RunInProgress, ""
		latest.Jobs = append(latest.Jobs, runningJob(RunRunningJob, latest.StartedAt))
	}
	r.fill()
	return r
}

// scripts ends with RunFlakyJob, if there is one.
func (spec RunSpec) scripts() (scripts []jobScript) {
	named := []jobScript{{name: RunCompileJob}, {name: RunTestJob}, {name: RunTimeoutJob}}
	if !spec.Succeeded {
		named = []jobScript{compileScript, testScript, {name: RunTimeoutJob, conclusion: TimedOut}}
	}
	if spec.Rerun {
		named = append(named, jobScript{name: RunFlakyJob, conclusion: Failure, output: []string{RunFlakyError}})
	}
	green := cmp.Or(spec.Jobs, 6) - len(named)
	if spec.Running {
		green--
	}
	for shard := range green {
		scripts = append(scripts, jobScript{name: fmt.Sprintf("lint (%d)", shard+1)})
	}
	return append(scripts, named...)
}

func (spec RunSpec) attempt(scripts []jobScript, start time.Time) Attempt {
	a := Attempt{StartedAt: start, Jobs: make([]Job, len(scripts))}
	for i, script := range scripts {
		script.lines = spec.LogLines
		if a.Jobs[i] = script.run(spec.Seed+uint64(i), start.Add(3*time.Second)); a.Jobs[i].broken() {
			a.Conclusion = Failure
		}
	}
	return a
}

func (spec RunSpec) artifacts() []RunArtifact {
	artifacts := []RunArtifact{
		{Name: RunTestArtifact, Expired: spec.ExpiredArtifact, Members: []Member{
			{Path: RunTestReport, Content: junitReport(RunFailedSuite, !spec.Succeeded)},
		}},
		{Name: RunBundleArtifact, Members: []Member{{Path: "dist/app.wasm", Content: Random(spec.Seed, 2048)}}},
	}
	if spec.RepeatedArtifact {
		artifacts = append(artifacts, RunArtifact{Name: RunTestArtifact, Members: []Member{
			{Path: RunTestReport, Content: junitReport("src/search/rank.test.ts", false)},
		}})
	}
	if spec.RawArtifact {
		report := junitReport("src/smoke.test.ts", false)
		artifacts = append(artifacts, RunArtifact{Name: RunRawArtifact, Raw: &report})
	}
	return artifacts
}

const jestFailure = RunFailureMessage + "\n\nExpected: 19.99\nReceived: 19.990000000000002\n\n" +
	"  at Object.<anonymous> (" + RunFailedSuite + ":27:31)"

func junitReport(suite string, failed bool) Content {
	return lazyText(func() string {
		failures, failure := 0, ""
		if failed {
			failures, failure = 1, `<failure message="`+RunFailureMessage+`"><![CDATA[`+jestFailure+`]]></failure>`
		}
		return fmt.Sprintf(`<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="jest tests" tests="2" failures="%[2]d">
  <testsuite name="%[1]s" tests="2" failures="%[2]d" errors="0" skipped="0" time="0.41">
    <testcase classname="%[1]s" name="starts empty" time="0.002"/>
    <testcase classname="%[1]s" name="%[3]s" time="0.011">%[4]s</testcase>
  </testsuite>
</testsuites>
`, suite, failures, RunFailedTest, failure)
	})
}

// jobScript says how a job goes.
type jobScript struct {
	name, conclusion string
	lines            int
	// output ends RunMainStep, before the runner's own verdict.
	output      []string
	annotations []Annotation
}

var (
	compileScript = jobScript{
		name: RunCompileJob, conclusion: Failure, output: []string{"##[error]" + RunCompileError},
		annotations: []Annotation{{Level: Failure, Path: "src/cart/total.ts", Line: 42, Message: "Cannot find name 'discount'."}},
	}
	testScript = jobScript{name: RunTestJob, conclusion: Failure, output: strings.Split(
		"\x1b[31mFAIL\x1b[0m "+RunFailedSuite+"\n  ● "+RunFailedTest+"\n\n    "+strings.ReplaceAll(jestFailure, "\n", "\n    ")+
			"\n\nTest Suites: 1 failed, 1 total\nTests:       1 failed, 1 passed, 2 total", "\n")}
)

// ending returns the conclusion of the main step, the last lines of its output and the job's annotations.
func (s jobScript) ending() (conclusion string, output []string, annotations []Annotation) {
	const cancelled = "The operation was canceled."
	conclusion, logged, annotated := cmp.Or(s.conclusion, Success), exitedWithOne, exitedWithOne
	switch conclusion {
	case Success, Skipped:
		return conclusion, s.output, s.annotations
	case TimedOut:
		conclusion, logged, annotated = Cancelled, cancelled, RunTimeoutMessage
	case Cancelled:
		logged, annotated = cancelled, cancelled
	}
	output = append(append(output, s.output...), "##[error]"+logged)
	return conclusion, output, append([]Annotation{{Level: Failure, Path: ".github", Line: 1, Message: annotated}}, s.annotations...)
}

// run returns the completed job. Its log has a second BOM in the middle, and cleanup output after any error.
func (s jobScript) run(seed uint64, start time.Time) Job {
	conclusion, output, annotations := s.ending()
	job := Job{
		Name: s.name, Status: Completed, Conclusion: cmp.Or(s.conclusion, Success), StartedAt: start, Annotations: annotations,
	}
	now, logs := start, []Content{Text(byteOrderMark)}
	add := func(number int, name, conclusion string, log Content) {
		job.Steps = append(job.Steps, Step{number, name, Completed, conclusion, now, now.Add(stepLength)})
		now, logs = now.Add(stepLength), append(logs, log)
	}
	add(1, "Set up job", Success, runnerLines(now, "Current runner version: '2.329.0'", "Complete job name: "+s.name))
	add(2, "Check out", Success, runnerLines(now, "##[group]Run actions/checkout@v5", "with:", "  fetch-depth: 1", "##[endgroup]"))
	add(3, RunMainStep, conclusion, Concat(
		runnerLines(now, "##[group]Run npm run ci", "\x1b[36;1mnpm run ci\x1b[0m", "shell: /usr/bin/bash -e {0}", "##[endgroup]"),
		Stream(buildOutput{seed, now, time.Microsecond, cmp.Or(s.lines, 100), math.MaxInt64}.write),
		Text(byteOrderMark), runnerLines(now.Add(stepLength-time.Second), append([]string{""}, output...)...)))
	add(6, "Post Check out", Success, runnerLines(now, "Post job cleanup.", "[command]/usr/bin/git version", "git version 2.51.0"))
	add(7, "Complete job", Success, runnerLines(now, "Cleaning up orphan processes"))
	job.CompletedAt, job.Log = now, Concat(logs...)
	return job
}

func runningJob(name string, start time.Time) Job {
	return Job{Name: name, Status: RunInProgress, StartedAt: start, Steps: []Step{
		{Number: 1, Name: "Set up job", StartedAt: start, CompletedAt: start.Add(stepLength)},
		{Number: 3, Name: RunMainStep, Status: RunInProgress, StartedAt: start.Add(stepLength)},
		{Number: 6, Name: "Post Check out", Status: RunQueued},
	}}
}

// runnerLines is the lines as a Linux runner logs them at that time.
func runnerLines(at time.Time, lines ...string) Content {
	return lazyText(func() string { return strings.ReplaceAll(Stamped(at, lines...).String(), "\r\n", "\n") })
}
