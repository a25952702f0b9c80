package collect

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/azdo"
	"github.com/hlx/hlx/providers/helix"
)

const timelineStep = "azdo.timeline"

func (w *walker) collectTimeline(ctx context.Context) {
	var artifacts []azdo.Artifact
	var listed bool
	var listing sync.WaitGroup
	listing.Go(func() {
		s := providers.Step{ID: "azdo.artifacts", Phase: phaseRoot, Ref: azdo.ClassArtifacts.Of(w.ref.IDs())}
		list := func(s providers.Source) ([]azdo.Artifact, error) { return w.reader(s).Artifacts(ctx) }
		artifacts, listed = providers.FetchList(ctx, w, s, list)
	})
	timeline, ok := w.fetchTimeline(ctx, providers.Step{ID: timelineStep}, "")
	if ok {
		w.noteRunning(timeline)
	}
	listing.Wait()
	if ok {
		w.followPlan(ctx, timeline, artifacts, listed)
	}
}

// fetchTimeline gets the latest or an earlier attempt, and starts on all that it points to.
func (w *walker) fetchTimeline(ctx context.Context, s providers.Step, timelineID string) (azdo.Timeline, bool) {
	s.Phase, s.Ref = phaseRoot, w.ref.TimelineRef(timelineID)
	timeline, ok := providers.FetchValue(ctx, w, s, func(source providers.Source) (azdo.Timeline, error) {
		timeline, _, err := w.reader(source).Timeline(ctx, timelineID)
		return timeline, err
	})
	for _, id := range timeline.EarlierTimelineIDs() {
		earlier := providers.Step{ID: timelineStep + ":" + strings.ToLower(id), Parent: timelineStep, Settled: true}
		w.Go(earlier.ID, func() { w.fetchTimeline(ctx, earlier, id) })
	}
	for _, record := range timeline.Records {
		if w.LogScope == providers.ScopeAll || azdo.PresetFailed.Matches(record) {
			w.collectLogOf(ctx, record)
		}
		for _, issue := range record.Issues {
			w.followMentions(ctx, helix.Mentions(issue.Message))
		}
	}
	if timeline.MayUseHelix() || w.Servers[helix.Provider] != helix.PublicURL {
		w.collectHelixJobList(ctx)
	}
	return timeline, ok
}

func hasEnded(record azdo.Record) bool { return strings.EqualFold(record.State, "completed") }

// noteRunning leaves out the tasks that have not started, of which a large build has thousands.
func (w *walker) noteRunning(timeline azdo.Timeline) {
	for _, record := range timeline.Records {
		if hasEnded(record) || record.Is("Task") && !strings.EqualFold(record.State, "inProgress") {
			continue
		}
		w.Running(providers.RunningRecord{RecordID: record.ID, Type: record.Type, Name: record.Name, State: record.State, LogID: record.LogID()})
	}
}

// followPlan takes the evidence plan's monitors and failures. A job that it matches to no artifact, or to several, is
// no gap: nothing that exists is missing.
func (w *walker) followPlan(ctx context.Context, timeline azdo.Timeline, artifacts []azdo.Artifact, listed bool) {
	const phase = "azdo.evidence-plan"
	s := providers.Step{ID: phase + ":0", Phase: phase, Ref: azdo.ClassBuild.Of(w.ref.IDs()), Operation: planOperation}
	plan := azdo.NewPlan(timeline, artifacts, w.options.Plan)
	for _, record := range timeline.Records {
		if slices.Contains(plan.MonitorRecordIDs, record.ID) {
			w.collectLogOf(ctx, record)
		}
	}
	for _, failure := range plan.HelixFailures {
		w.collectFailedItem(ctx, failure.HelixJobID, failure.WorkItem)
	}
	if !listed {
		w.Skip(s, providers.SkipPlanningDeferred, "jobs were not matched to artifacts, because the artifact list could not be read")
		return
	}
	w.Note(s)
}
