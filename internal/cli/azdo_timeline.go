package cli

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/hlx/hlx/internal/cli/toolflags"
	"github.com/hlx/hlx/internal/storage/fileio"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers/azdo/tools/filetools"
	"github.com/hlx/hlx/providers/azdo/tools/timelinetools"
)

func timelineAliases() []alias {
	result := tools.Param{Type: tools.TypeString, Doc: "Records to search", Default: "failed", Enum: []string{"failed", "all"}}
	return []alias{
		{
			path: "azdo timeline", usage: "list a build's stages, jobs and tasks, likeliest cause first", tool: "azdo_timeline", args: buildArg,
			details: "Exits 2 for a page of a longer selection, a part of a record's issues, or a broken graph. A terminal also shows log ids and issues.",
			omitted: []string{"maxResponseBytes"},
			flags: []cli.Flag{
				pathFlag("output", "write the whole selection's JSON to `PATH`, and print a receipt"), allowTruncatedFlag(),
				plainSwitch("raw-json", "print the full records that match --filter, with their ancestors, in source order"),
			},
			shape: timelinetools.TimelineListing{}, shapeWith: map[string]any{"raw-json": timelinetools.RawTimelineOutput{}}, run: bound(showTimeline),
		},
		{
			path: "azdo search-timeline", usage: "find records by name or issue text", tool: "azdo_search_timeline", args: buildArg + " <pattern>",
			renamed: map[string]string{"recordType": "type"}, flags: []cli.Flag{toolflags.Flag(result, "result")}, adjust: passResult,
			run: printer[timelinetools.SearchTimelineOutput]{text: printTimelineMatches, verdict: timelineMatchesVerdict}.run,
		},
		{
			path: "azdo evidence plan", usage: "name the artifacts and Helix work items of a build's failed jobs", tool: "azdo_evidence_plan", args: buildArg,
			details: "Exits 2 if the plan is not complete.", omitted: []string{"stripAttemptPrefix"},
			flags: []cli.Flag{plainSwitch("keep-attempt-prefix", "keep a leading AttemptN_ on artifact names")},
			adjust: func(c *cli.Context, args tools.Args) error {
				args.Set("stripAttemptPrefix", !c.Bool("keep-attempt-prefix"))
				return nil
			},
			run: printer[timelinetools.EvidencePlanOutput]{text: printPlan, verdict: planVerdict}.run,
		},
		{
			path: "azdo helix-jobs", usage: "list a build's Helix jobs", tool: "azdo_helix_jobs", args: buildArg,
			run: printer[timelinetools.HelixJobsOutput]{text: printHelixJobs, verdict: helixJobsVerdict}.run,
		},
		{
			path: "azdo build-analysis", usage: "list the known issues that a build links to, and its other errors", tool: "azdo_build_analysis", args: buildArg,
			run: printer[timelinetools.BuildAnalysisOutput]{text: printAnalysis, verdict: analysisVerdict}.run,
		},
	}
}

// passResult uses the tool's alias, so that --result-filter, which takes every preset, wins.
func passResult(c *cli.Context, args tools.Args) error {
	result := cmp.Or(strings.ToLower(strings.TrimSpace(c.String("result"))), "failed")
	if result != "failed" && result != "all" {
		return fmt.Errorf("--result cannot be %.60q; use failed or all, or --result-filter for another preset", result)
	}
	args.Set("result", result)
	return nil
}

func showTimeline(v invocation, in timelinetools.TimelineInput) error {
	if v.IsSet("output") {
		return saveTimeline(v, in)
	}
	if v.Bool("raw-json") {
		raw, err := timelinetools.RawTimeline(v.ctx(), v.env, in)
		if err != nil {
			return err
		}
		return printJSON(v.App.Writer, raw)
	}
	return printer[timelinetools.TimelineOutput]{
		text: printTimeline, json: func(out timelinetools.TimelineOutput) any { return out.Listing() },
		verdict: func(_ screen, out timelinetools.TimelineOutput) error {
			return timelineVerdict(v, out.TimelineEnvelope)
		},
	}.run(v)
}

func timelineVerdict(v invocation, out timelinetools.TimelineEnvelope) error {
	notes := v.notes()
	notes.note(out.Note)
	for _, attempt := range out.EarlierAttempts {
		notes.line("Note: attempt %d was retried; --timeline-id %s shows it.", attempt.Attempt, attempt.TimelineID)
	}
	if !out.Partial() {
		return nil
	}
	notes.line("Incomplete: this is a part of a selection of %d rows.", out.Total)
	printTimelineGaps(notes, out.IncompleteDetails)
	if next := out.Next; next != nil {
		notes.line("  --offset %d --view-id %s gives the next page, and --all every row.", next.Offset, next.ViewID)
	}
	if next := out.IssueNext; next != nil {
		notes.line("  --issue-offset %d gives the next issues.", next.IssueOffset)
	}
	if v.Bool("allow-truncated") {
		return nil
	}
	return exitPartial
}

// outputReceipt is what --output prints.
type outputReceipt struct {
	OK       bool `json:"ok"`
	Delivery struct {
		Complete  bool   `json:"complete"`
		LocalPath string `json:"localPath"`
		Bytes     int64  `json:"bytes"`
		SHA256    string `json:"sha256"`
	} `json:"delivery"`
}

func saveTimeline(v invocation, in timelinetools.TimelineInput) error {
	path, err := filepath.Abs(v.String("output"))
	if err != nil {
		return err
	}
	if fileio.Inside(path, v.settings.Snapshot) {
		return refuseOutput(v, path)
	}
	// Outside the snapshot, this command writes through a symlink.
	target, _ := filepath.EvalSymlinks(path)
	to := filetools.Destination{Output: cmp.Or(target, path), Overwrite: true, Snapshot: v.settings.Snapshot}
	if err := to.Check(); err != nil {
		return err
	}
	content, envelope, err := wholeTimeline(v, in)
	if err != nil {
		return err
	}
	kept, err := saveJSON(v.ctx(), v.env, to, content, envelope.Complete)
	if err != nil {
		return err
	}
	receipt := outputReceipt{OK: true}
	receipt.Delivery.Complete, receipt.Delivery.LocalPath = envelope.Complete, path
	receipt.Delivery.Bytes, receipt.Delivery.SHA256 = kept.Bytes, kept.SHA256
	return cmp.Or(printJSON(v.App.Writer, receipt), timelineVerdict(v, envelope))
}

func wholeTimeline(v invocation, in timelinetools.TimelineInput) (any, timelinetools.TimelineEnvelope, error) {
	if v.Bool("raw-json") {
		raw, err := timelinetools.RawTimeline(v.ctx(), v.env, in)
		return raw, timelinetools.TimelineEnvelope{Complete: true}, err
	}
	whole, err := timelinetools.WholeTimeline(v.ctx(), v.env, in)
	return whole.Listing(), whole.TimelineEnvelope, err
}

// outputRefusal offers the same command with an --output outside the snapshot.
type outputRefusal struct {
	OK       bool   `json:"ok"`
	Error    string `json:"error"`
	Recovery struct {
		Tool string   `json:"tool"`
		Argv []string `json:"argv"`
	} `json:"recovery"`
}

func refuseOutput(v invocation, path string) error {
	refusal := outputRefusal{Error: path + " is inside the snapshot, which must not change; give an --output outside it"}
	if !v.Bool("json") {
		return errors.New(refusal.Error)
	}
	elsewhere := filepath.Join(os.TempDir(), "hlx-timeline-"+rand.Text()[:10]+".json")
	refusal.Recovery.Tool, refusal.Recovery.Argv = "hlx", append(manifest.Command{Argv: os.Args[1:]}.Without("output"), "--output", elsewhere)
	return cmp.Or[error](printJSON(v.App.Writer, refusal), exitFailed)
}
