package collect

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/text/logtext"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/azdo"
	"github.com/hlx/hlx/providers/helix"
)

const planOperation = "azdo_evidence_plan"

// monitorOutput is what the tasks of a Helix monitor say, in their issues and logs together.
type monitorOutput struct {
	failed bool
	// reportsItems means that it says work items failed, and blamesSibling that it says another job did.
	reportsItems, blamesSibling bool
	// namesJob means that it leads to some Helix job.
	namesJob bool
	// located and unlocated are the names of the failed work items that it gives with a job id, and without one.
	located, unlocated map[string]bool
}

// monitorFlaws declares the failed work items that a monitor tells of, and that nothing in its output leads to.
func monitorFlaws(ctx context.Context, held providers.Source, record providers.Ref, wants providers.Wants) (flaws []providers.Flaw) {
	options := OptionsOf(&wants)
	if options.HelixScope == providers.ScopeNone {
		return nil
	}
	build := azdo.Reader{Source: held, BuildRef: azdo.BuildOf(record.Resource), KeepTimelines: true}
	// A timeline or a log that is not held is a gap of its own.
	timeline, _, _ := build.Timeline(ctx, "")
	monitors := azdo.NewPlan(timeline, nil, options.Plan).MonitorRecordIDs
	for _, job := range timeline.Records {
		if !job.Is("Job") || !slices.Contains(monitors, job.ID) {
			continue
		}
		if code, problem := readMonitor(ctx, build, timeline, job).problem(); code != "" {
			message := fmt.Sprintf("Job %.200q %s.", job.Name, problem)
			flaws = append(flaws, providers.Flaw{Code: code, Operation: planOperation, Message: message})
		}
	}
	return flaws
}

func readMonitor(ctx context.Context, build azdo.Reader, timeline azdo.Timeline, job azdo.Record) *monitorOutput {
	output := &monitorOutput{located: map[string]bool{}, unlocated: map[string]bool{}}
	for _, task := range timeline.Records {
		if !strings.EqualFold(task.ParentID, job.ID) || !azdo.PresetFailed.Matches(task) {
			continue
		}
		for _, issue := range task.Issues {
			output.add(issue.Message)
		}
		// A task whose agent was lost has no log, and has said nothing.
		if task.Log != nil {
			output.failed = output.failed || task.HasResult("failed")
			output.addLog(ctx, build.Source, build.LogRef(task.Log.ID).Key())
		}
	}
	return output
}

func (o *monitorOutput) addLog(ctx context.Context, source providers.Source, key providers.Key) {
	log, err := source.Open(ctx, key)
	if err != nil {
		return
	}
	defer log.Close()
	for line, err := range logtext.Redraws(providers.NewReader(log), maxScannedLineBytes) {
		if err != nil {
			return
		}
		o.add(logtext.StripTimestamp(string(line)))
	}
}

func (o *monitorOutput) add(text string) {
	report := azdo.Issue{Message: text}.Monitor()
	o.reportsItems = o.reportsItems || report.MonitorText
	o.blamesSibling = o.blamesSibling || azdo.BlamesSibling(text)
	for _, failure := range report.Failures {
		o.located[failure.WorkItem] = true
	}
	for _, failure := range report.Unresolved {
		o.unlocated[failure.WorkItem] = true
	}
	for _, mention := range helix.Mentions(text) {
		o.namesJob = true
		if mention.Failed && mention.WorkItem != "" {
			o.located[mention.WorkItem] = true
		}
	}
}

// problem returns the code of the monitor's gap and what it means, or nothing.
func (o *monitorOutput) problem() (code, meaning string) {
	for name := range o.unlocated {
		if !o.located[name] {
			return "monitor_unresolved_job_id", "reports failed work items without a Helix job id; read its log"
		}
	}
	unexplained := o.failed && !o.blamesSibling && !o.namesJob
	if len(o.located) == 0 && (o.reportsItems || unexplained) {
		return "monitor_unparseable", "looks like a Helix monitor, but its output identifies no failed work item; read its log"
	}
	return "", ""
}
