package timelinetools

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/azdo"
	"github.com/hlx/hlx/providers/azdo/tools/azdotools"
)

const (
	maxPlanEntries    = 200
	maxPlanCandidates = 10
	maxPlanWarnings   = 10
)

// EvidencePlanInput is the input of azdo_evidence_plan.
type EvidencePlanInput struct {
	azdotools.BuildParam
	ArtifactPattern    string `json:"artifactPattern" default:"*" doc:"Such as Logs_Build_*"`
	ArtifactJobPrefix  string `json:"artifactJobPrefix" doc:"Cut from artifact names before matching job names"`
	StripAttemptPrefix bool   `json:"stripAttemptPrefix" default:"true" doc:"Also cut AttemptN_"`
	Match              string `json:"match" default:"auto" enum:"auto,source-id,normalized-exact,exact" doc:"auto: source id, else name"`
	JobResults         string `json:"jobResults" default:"failed,canceled" doc:"Comma list; none is unfinished"`
	HelixFailureOffset int    `json:"helixFailureOffset" default:"0" min:"0" doc:"Failures to skip"`
	HelixFailureLimit  int    `json:"helixFailureLimit" default:"200" min:"1" max:"1000" doc:"1 to 1000"`
}

// EvidencePlanOutput is the result of azdo_evidence_plan.
type EvidencePlanOutput struct {
	BuildID            int64       `json:"buildId"`
	Build              PlanBuild   `json:"build"`
	BuildIncomplete    bool        `json:"buildIncomplete"`
	MatchStrategy      string      `json:"matchStrategy"`
	JobResultsFilter   []string    `json:"jobResultsFilter"`
	ArtifactPattern    string      `json:"artifactPattern"`
	ArtifactJobPrefix  string      `json:"artifactJobPrefix,omitempty"`
	StripAttemptPrefix bool        `json:"stripAttemptPrefix"`
	Entries            []PlanEntry `json:"entries"`

	HelixFailures          []PlanFailure `json:"helixFailures"`
	HelixFailureOffset     int           `json:"helixFailureOffset"`
	HelixFailureLimit      int           `json:"helixFailureLimit"`
	HelixFailureTotal      int           `json:"helixFailureTotal"`
	HelixFailuresTruncated bool          `json:"helixFailuresTruncated"`
	// Next asks for the failures that follow.
	Next *tools.Action `json:"next,omitempty"`

	Complete          bool           `json:"complete"`
	IncompleteReasons []string       `json:"incompleteReasons"`
	IncompleteDetails []Gap          `json:"incompleteDetails"`
	Warnings          []string       `json:"warnings"`
	WarningTotal      int            `json:"warningTotal"`
	WarningsTruncated bool           `json:"warningsTruncated"`
	Truncated         bool           `json:"truncated"`
	TotalEntries      int            `json:"totalEntries,omitempty"`
	Note              string         `json:"note,omitempty"`
	GeneratedAt       providers.Time `json:"generatedAt"`
}

// planEvidence is what a plan is made from. Only the timeline is indispensable.
type planEvidence struct {
	build                          azdo.Build
	timeline                       azdo.Timeline
	artifacts                      []azdo.Artifact
	buildFailure, artifactsFailure *providers.Error
}

// EvidencePlan is azdo_evidence_plan.
func EvidencePlan(ctx context.Context, env *tools.Env, in EvidencePlanInput) (EvidencePlanOutput, error) {
	results, resultsErr := azdo.ParseJobResults(in.JobResults)
	options := azdo.PlanOptions{
		ArtifactPattern: cmp.Or(strings.TrimSpace(in.ArtifactPattern), "*"), ArtifactJobPrefix: in.ArtifactJobPrefix,
		KeepAttemptPrefix: !in.StripAttemptPrefix, Match: in.Match, JobResults: results,
	}
	reader, err := in.Reader(env)
	if err = cmp.Or(err, resultsErr, options.Validate()); err != nil {
		return EvidencePlanOutput{}, err
	}
	evidence, err := readPlanEvidence(ctx, reader)
	if err != nil {
		return EvidencePlanOutput{}, err
	}
	plan := azdo.NewPlan(evidence.timeline, evidence.artifacts, options)
	out := EvidencePlanOutput{
		BuildID: reader.ID, Build: newPlanBuild(azdo.SiteIn(env.Providers), reader.BuildRef, evidence.build), BuildIncomplete: evidence.unfinished(),
		MatchStrategy: in.Match, JobResultsFilter: results, ArtifactPattern: options.ArtifactPattern,
		ArtifactJobPrefix: in.ArtifactJobPrefix, StripAttemptPrefix: in.StripAttemptPrefix,
		IncompleteDetails: []Gap{}, GeneratedAt: providers.Time{Time: env.Clock()},
	}
	in.BuildParam = in.Short(env, reader.BuildRef)
	out.addGaps(plan, evidence)
	out.addEntries(plan.Entries, evidence.artifactsFailure == nil)
	out.addFailures(plan.HelixFailures, in)
	out.conclude(append(evidence.warnings(), plan.Warnings...))
	return out, nil
}

func readPlanEvidence(ctx context.Context, reader azdo.Reader) (evidence planEvidence, err error) {
	var buildErr error
	evidence.build, buildErr = reader.Build(ctx)
	if evidence.buildFailure = providers.AsError(buildErr); providers.Optional(buildErr) != nil {
		return evidence, buildErr
	}
	if evidence.timeline, _, err = reader.Timeline(ctx, ""); err == nil && len(evidence.timeline.Records) == 0 {
		err = reader.TimelineRef("").Errorf(providers.NotFound, "build %d has no evidence to plan. %s", reader.ID, whyEmpty(evidence.build))
	}
	if err != nil {
		return evidence, cmp.Or(buildErr, err)
	}
	evidence.artifacts, err = reader.Artifacts(ctx)
	evidence.artifactsFailure = providers.AsError(err)
	return evidence, providers.Optional(err)
}

func (e planEvidence) unfinished() bool {
	if e.buildFailure != nil {
		return slices.ContainsFunc(e.timeline.Records, azdo.PresetIncomplete.Matches)
	}
	return !e.build.Finished()
}

func (e planEvidence) warnings() []string {
	warnings := []string{}
	if e.unfinished() {
		warnings = append(warnings, "The build has not finished; more jobs can fail and more artifacts appear.")
	}
	if len(e.timeline.EarlierTimelineIDs()) > 0 {
		warnings = append(warnings, "The build was retried, and this plan covers the latest attempt; azdo_timeline lists the earlier ones.")
	}
	return warnings
}

func (o *EvidencePlanOutput) addGap(gap Gap) { o.IncompleteDetails = append(o.IncompleteDetails, gap) }

// addGaps leaves out what is said of artifacts that were never read, and of entries that are not shown.
func (o *EvidencePlanOutput) addGaps(plan azdo.Plan, evidence planEvidence) {
	if evidence.buildFailure != nil {
		o.addGap(unreadGap("build_unavailable", "build", evidence.buildFailure))
	}
	if evidence.artifactsFailure != nil {
		o.addGap(unreadGap("artifacts_unavailable", "artifact list", evidence.artifactsFailure))
	}
	matched := map[string]bool{}
	for _, entry := range text.First(plan.Entries, maxPlanEntries) {
		matched[entry.JobID] = evidence.artifactsFailure == nil
	}
	for _, gap := range plan.Gaps {
		if matched[gap.JobID] || !strings.HasPrefix(gap.Code, "artifact_") {
			o.addGap(Gap{Code: gap.Code, Message: gap.Message, JobID: label(gap.JobID), JobName: label(gap.JobName), Count: gap.Count})
		}
	}
}

func (o *EvidencePlanOutput) addEntries(entries []azdo.PlanEntry, artifactsKnown bool) {
	o.Entries = []PlanEntry{}
	for _, entry := range text.First(entries, maxPlanEntries) {
		row := newPlanEntry(entry)
		if !artifactsKnown {
			row.Status = "unknown"
		}
		if row.CandidatesTruncated {
			o.Truncated = true
			o.addGap(Gap{
				Code: "candidates_truncated", Message: fmt.Sprintf("Job %.200q: %s", row.JobName, row.CandidateNote),
				JobID: row.JobID, JobName: row.JobName, Count: len(row.Candidates), Total: row.CandidateTotal,
			})
		}
		o.Entries = append(o.Entries, row)
	}
	if len(o.Entries) < len(entries) {
		o.TotalEntries = len(entries)
		o.addCut("entries_truncated", len(o.Entries), len(entries), "jobs are shown; narrow jobResults.")
	}
}

func (o *EvidencePlanOutput) addFailures(failures []azdo.PlanFailure, in EvidencePlanInput) {
	o.HelixFailureOffset, o.HelixFailureLimit, o.HelixFailureTotal = in.HelixFailureOffset, in.HelixFailureLimit, len(failures)
	o.HelixFailures = []PlanFailure{}
	for _, failure := range text.First(failures[min(in.HelixFailureOffset, len(failures)):], in.HelixFailureLimit) {
		o.HelixFailures = append(o.HelixFailures, newPlanFailure(failure))
	}
	if in.HelixFailureOffset += len(o.HelixFailures); in.HelixFailureOffset < len(failures) {
		o.Next = tools.ActionFor(planTool, in)
	}
	if o.HelixFailuresTruncated = len(o.HelixFailures) < len(failures); o.HelixFailuresTruncated {
		o.addCut("helix_failures_truncated", len(o.HelixFailures), len(failures), "Helix failures are shown; helixFailureOffset pages them.")
	}
}

func (o *EvidencePlanOutput) addCut(code string, shown, total int, what string) {
	message := fmt.Sprintf("%d of %d %s", shown, total, what)
	o.addGap(Gap{Code: code, Message: message, Count: shown, Total: total})
	o.Truncated, o.Note = true, text.Join(" ", o.Note, message)
}

func (o *EvidencePlanOutput) conclude(warnings []string) {
	o.Warnings, o.WarningTotal, o.WarningsTruncated = text.First(warnings, maxPlanWarnings), len(warnings), len(warnings) > maxPlanWarnings
	o.Complete, o.IncompleteReasons = len(o.IncompleteDetails) == 0, []string{}
	for _, gap := range o.IncompleteDetails {
		o.IncompleteReasons = append(o.IncompleteReasons, gap.Message)
	}
	if len(o.Entries) == 0 && o.HelixFailureTotal == 0 {
		o.Note = "No job has one of these results: " + strings.Join(o.JobResultsFilter, ", ") + "."
	}
}
