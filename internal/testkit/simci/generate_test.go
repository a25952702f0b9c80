package simci

import (
	"encoding/xml"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// checkConsistent holds a build to what clients rely on when they follow one answer to the next.
func checkConsistent(t *testing.T, b *Build) {
	t.Helper()
	for _, timeline := range append([]Timeline{b.Timeline}, b.Earlier...) {
		seen := map[string]bool{}
		for _, r := range timeline.Records {
			if _, listed := b.Logs[r.LogID]; r.LogID != 0 && !listed {
				t.Errorf("log %d of %s is not listed", r.LogID, r.Name)
			}
			if seen[r.ID] || b.Status == Completed && (r.State != Completed || r.FinishTime.After(b.FinishTime)) {
				t.Errorf("%s is repeated, or outlasts the build", r.Name)
			}
			seen[r.ID] = true
			for _, attempt := range r.PreviousAttempts {
				if find(b.Earlier, func(e *Timeline) bool { return e.ID == attempt.TimelineID }) == nil {
					t.Errorf("attempt %d of %s leads nowhere", attempt.Attempt, r.Name)
				}
			}
		}
	}
}

func jobNames(b *Build, result string) (names []string) {
	for _, r := range b.Timeline.Records {
		if r.Type == "Job" && r.Result == result {
			names = append(names, r.Name)
		}
	}
	return names
}

func TestDemoBuild(t *testing.T) {
	b := Generate(Spec{})
	checkConsistent(t, b)
	equal(t, "result", b.Result, Failed)
	equal(t, "failed jobs", jobNames(b, Failed), []string{CompileJob, TestJob})
	equal(t, "green jobs", len(jobNames(b, Succeeded)), 4)
	for _, name := range jobNames(b, Failed) {
		if find(b.Artifacts, func(a *Artifact) bool { return a.Source == b.Job(name).ID }) == nil {
			t.Errorf("%s published no logs", name)
		}
	}

	task := b.Task(CompileJob, BuildStep)
	log := b.Logs[task.LogID].String()
	contains(t, b.Logs[b.Job(CompileJob).LogID].String(), log)
	line, _ := strconv.Atoi(task.Issues[0].Data["logFileLineNumber"])
	contains(t, strings.Split(log, "\r\n")[line], "##[error]"+CompilerError) // One late, for the end of a group.

	job, item := b.WorkItem(FailedItem)
	contains(t, b.Task(TestJob, HelixStep).Issues[0].Message, "Work item "+FailedItem+" in job "+job.ID+" has failed")
	contains(t, item.Console.String(), FailedTest+" [FAIL]", "Command exited with 1]")
	for _, report := range item.Files[:2] {
		contains(t, report.Content.String(), FailedTest, FailureMessage)
		if err := xml.Unmarshal([]byte(report.Content.String()), new(struct{})); err != nil {
			t.Errorf("%s: %v", report.Name, err)
		}
	}
}

func TestGenerateDependsOnTheSpecAlone(t *testing.T) {
	served := func(seed uint64) string {
		spec := everyOption
		spec.ID, spec.Seed = DefaultBuildID, seed
		c := start(t, Options{}, Generate(spec))
		text := c.get(c.build("/timeline")).body + c.get(c.build("/logs/5")).body + c.get(c.jobs()).body
		return strings.NewReplacer(c.AzdoURL, "", c.HelixURL, "").Replace(text)
	}
	if first := served(1); first != served(1) || first == served(2) {
		t.Error("one seed gave two builds, or two seeds one")
	}
}

func TestSizes(t *testing.T) {
	b := Generate(Spec{Jobs: 40, FailedJobs: 12, LogLines: 1000, TestResults: 5000, WorkItems: 300, FailedWorkItems: 20})
	checkConsistent(t, b)
	equal(t, "jobs", []int{len(jobNames(b, Failed)), len(jobNames(b, Succeeded))}, []int{13, 27})
	equal(t, "results", b.TestRuns[0].total(), 5000)
	names := mapped(b.HelixJobs[0].WorkItems, func(w WorkItem) string { return w.Name })
	slices.Sort(names)
	equal(t, "distinct work items", len(slices.Compact(names)), 300)

	green := Generate(Spec{Succeeded: true, EarlierAttempt: true})
	equal(t, "result", green.Result, Succeeded)
}

func TestOptions(t *testing.T) {
	b := Generate(everyOption)
	checkConsistent(t, b)
	equal(t, "failed jobs", jobNames(b, Failed), []string{CompileJob, TestJob, MonitorJob, LogOnlyJob, LostJob, EmptyLogJob})
	equal(t, "logs of the lost job", []int64{b.Job(LostJob).LogID, b.Task(LostJob, BuildStep).LogID}, []int64{0, 0})
	equal(t, "empty log", b.Logs[b.Task(EmptyLogJob, BuildStep).LogID].Size(), 0)
	equal(t, "attempts", []int{b.Job(RetriedJob).Attempt, b.Task(RetriedJob, BuildStep).Attempt}, []int{2, 1})
	equal(t, "first attempt", b.Earlier[0].Records[0].Result, Failed)

	c := start(t, Options{}, b)
	var logs, results string
	for _, log := range b.Logs {
		logs += log.String()
	}
	for _, run := range b.TestRuns {
		results += c.get(c.api("test/runs/%d/results?outcomes=Failed", run.ID)).body
	}
	timeline := c.get(c.build("/timeline")).body
	for item, want := range map[string][]bool{
		MonitoredItem: {true, true, true}, LogOnlyItem: {false, true, false}, CommentOnlyItem: {false, false, true},
	} {
		got := mapped([]string{timeline, logs, results}, func(text string) bool { return strings.Contains(text, item) })
		equal(t, item+" in timeline, logs and results", got, want)
	}
}

func TestRunningBuildGrowsAndFinishes(t *testing.T) {
	b := Generate(Spec{Succeeded: true, Running: true})
	checkConsistent(t, b)
	id := b.Task(RunningJob, BuildStep).LogID
	c := start(t, Options{}, b)
	running := read[buildJSON](c, c.build(""))
	equal(t, "running build", []string{running.Status, running.Result, running.FinishTime}, []string{InProgress, "", ""})

	held := strings.Count(c.get(c.build("/logs/%d", id)).body, "\n")
	c.AppendLog(b.ID, id, Text("more\r\n"))
	equal(t, "new lines", c.get(c.build("/logs/%d?startLine=%d", id, held+1)).body, "more\r\n")

	c.Finish(b.ID, Failed)
	equal(t, "result", read[buildJSON](c, c.build("")).Result, Failed)
	c.Update(b.ID, func(b *Build) {
		checkConsistent(t, b)
		equal(t, "failed jobs", jobNames(b, Failed), []string{RunningJob})
	})
}

func TestRetry(t *testing.T) {
	b := Generate(Spec{LostAgent: true})
	c := start(t, Options{}, b)
	finishes := []string{read[buildJSON](c, c.build("")).FinishTime}
	for _, result := range []string{Failed, Succeeded, Succeeded} {
		c.Retry(b.ID, result)
		build := read[buildJSON](c, c.build(""))
		equal(t, "result", build.Result, result)
		if slices.Contains(finishes, build.FinishTime) {
			t.Errorf("the retry kept the finish time %s", build.FinishTime)
		}
		finishes = append(finishes, build.FinishTime)
	}
	c.Update(b.ID, func(b *Build) { checkConsistent(t, b) })
	job := find(read[timelineJSON](c, c.build("/timeline")).Records, func(r *recordJSON) bool { return r.ID == jobID(CompileJob) })
	equal(t, "attempt", job.Attempt, 3)
	contains(t, c.get(c.build("/timeline/%s", job.PreviousAttempts[0].TimelineID)).body, "CS0103")
	contains(t, c.get(c.build("/artifacts")).body, "Logs_Build_Attempt2_")

	c.StartRetry(b.ID)
	equal(t, "status", read[buildJSON](c, c.build("")).Status, InProgress)
}
