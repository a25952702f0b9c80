package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/text/logtext"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/replay"
)

// tour asks what an agent would, each question from the answer before.
type tour struct {
	engine *replay.Engine
	w      io.Writer
	build  int64
}

type arguments struct {
	Build    int64  `json:"buildIdOrUrl,omitempty"`
	Type     string `json:"type,omitempty"`
	Result   string `json:"result,omitempty"`
	Expand   string `json:"expand,omitempty"`
	LogID    int64  `json:"logId,omitempty"`
	Pattern  string `json:"pattern,omitempty"`
	JobID    string `json:"jobId,omitempty"`
	WorkItem string `json:"workItem,omitempty"`
}

func (t tour) run(ctx context.Context) error {
	for _, stop := range []func(context.Context) error{t.verdicts, t.failedSteps, t.failedWorkItems, t.uncollectedLog} {
		if err := stop(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (t tour) ask(ctx context.Context, tool string, args arguments, answer any) error {
	result, err := t.engine.Call(ctx, tool, args)
	if err != nil {
		return err
	}
	return result.Decode(answer)
}

func (t tour) heading(question, tools string) { fmt.Fprintf(t.w, "\n   %s (%s)\n", question, tools) }

func (t tour) say(format string, args ...any) {
	const width = 200
	fmt.Fprintf(t.w, "     %s\n", logtext.Shorten(text.OneLine(fmt.Sprintf(format, args...)), width, "…"))
}

func (t tour) verdicts(ctx context.Context) error {
	t.heading("Why is it red, and is it me?", "triage_pipeline_failure")
	var answer struct {
		Summary  string
		Findings []struct {
			Message string
			Verdict struct{ Kind, Reason string }
		}
	}
	if err := t.ask(ctx, "triage_pipeline_failure", arguments{}, &answer); err != nil {
		return err
	}
	t.say("%s", answer.Summary)
	for _, finding := range answer.Findings {
		t.say("> %s", finding.Message)
		t.say("%s: %s", finding.Verdict.Kind, finding.Verdict.Reason)
	}
	return nil
}

type timelinePage struct {
	Records []struct {
		Name          string
		Log           struct{ ID int64 }
		IssuePreviews []struct{ Message string }
	}
}

func (t tour) tasks(ctx context.Context, result string) (page timelinePage, err error) {
	err = t.ask(ctx, "azdo_timeline", arguments{Build: t.build, Type: "Task", Result: result, Expand: "none"}, &page)
	return page, err
}

func (t tour) failedSteps(ctx context.Context) error {
	t.heading("Which steps failed?", "azdo_timeline")
	page, err := t.tasks(ctx, "failed")
	for _, step := range page.Records {
		t.say("%s, log %d", step.Name, step.Log.ID)
		for _, issue := range step.IssuePreviews[:min(1, len(step.IssuePreviews))] {
			t.say("> %s", issue.Message)
		}
	}
	return err
}

func (t tour) failedWorkItems(ctx context.Context) error {
	t.heading("Which tests failed on Helix?", "azdo_evidence_plan, helix_search")
	var plan struct {
		HelixFailures []struct{ HelixJobID, WorkItem string }
	}
	if err := t.ask(ctx, "azdo_evidence_plan", arguments{Build: t.build}, &plan); err != nil {
		return err
	}
	for _, failure := range plan.HelixFailures {
		var found struct{ Matches []struct{ Context []string } }
		if err := t.ask(ctx, "helix_search", arguments{JobID: failure.HelixJobID, WorkItem: failure.WorkItem, Pattern: "[FAIL]"}, &found); err != nil {
			return err
		}
		t.say("work item %s of job %s", failure.WorkItem, failure.HelixJobID)
		for _, match := range found.Matches {
			at := slices.IndexFunc(match.Context, func(line string) bool { return strings.Contains(line, "[FAIL]") })
			for _, line := range match.Context[max(at, 0):] {
				t.say("> %s", line)
			}
		}
	}
	return nil
}

func (t tour) uncollectedLog(ctx context.Context) error {
	t.heading("What about a step that passed?", "azdo_log")
	page, err := t.tasks(ctx, "succeeded")
	if err != nil {
		return err
	}
	for _, step := range page.Records {
		_, err := t.engine.Call(ctx, "azdo_log", arguments{Build: t.build, LogID: step.Log.ID})
		if miss := providers.AsError(err); miss != nil && miss.Resource.Recovery != nil {
			t.say("%s: log %d was not collected, and the error names the command that would:", miss.Kind, step.Log.ID)
			t.say("%s", miss.Resource.Recovery.Command)
			return nil
		}
	}
	return errors.New("the demo's snapshot should lack the logs of steps that passed")
}
