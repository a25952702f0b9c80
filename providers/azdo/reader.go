package azdo

import (
	"context"
	"iter"
	"slices"

	"github.com/hlx/hlx/providers"
)

// Reader reads one build's evidence from a Source.
type Reader struct {
	Source providers.Source
	BuildRef
	// KeepTimelines saves decoding a timeline twice. Its records' issues, attempts, order and log are then read-only.
	KeepTimelines bool
}

// Build returns the build record.
func (r Reader) Build(ctx context.Context) (Build, error) {
	return providers.Read[Build](ctx, r.Source, ClassBuild.Of(r.IDs()))
}

// TimelineRef names the latest attempt's timeline, or with an id an earlier one.
func (b BuildRef) TimelineRef(timelineID string) providers.Ref {
	ids := b.IDs()
	if ids.TimelineID = timelineID; timelineID != "" {
		return ClassEarlierTimeline.Of(ids)
	}
	return ClassTimeline.Of(ids)
}

// Timeline returns the latest attempt's timeline, or with an id an earlier one, and the entry that it came from.
// A build that never started has no records.
func (r Reader) Timeline(ctx context.Context, timelineID string) (Timeline, providers.Entry, error) {
	ref := r.TimelineRef(timelineID)
	body, err := r.Source.Open(ctx, ref.Key())
	if err != nil {
		return Timeline{}, providers.Entry{}, err
	}
	defer body.Close()
	if body.Entry().Size == 0 {
		return Timeline{}, body.Entry(), nil
	}
	timeline, err := r.decodeTimeline(body, ref)
	return timeline, body.Entry(), err
}

// EarlierTimelineIDs returns the distinct timelines that the records' previous attempts lead to, sorted.
func (t Timeline) EarlierTimelineIDs() []string {
	var ids []string
	for _, record := range t.Records {
		for _, previous := range record.PreviousAttempts {
			if previous.TimelineID != "" && previous.TimelineID != t.ID {
				ids = append(ids, previous.TimelineID)
			}
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// Logs lists the build's logs.
func (r Reader) Logs(ctx context.Context) ([]LogInfo, error) {
	return wholeList[LogInfo](ctx, r.Source, ClassLogList.Of(r.IDs()))
}

// LogRef names one log.
func (b BuildRef) LogRef(logID int64) providers.Ref {
	ids := b.IDs()
	ids.LogID = logID
	return ClassLog.Of(ids)
}

// Log opens one log. The service answers an unknown id with an empty body, so an empty log is not_found unless the
// log list or a timeline names it.
func (r Reader) Log(ctx context.Context, logID int64) (providers.Body, error) {
	ref := r.LogRef(logID)
	body, err := r.Source.Open(ctx, ref.Key())
	if err != nil || body.Entry().Size > 0 {
		return body, err
	}
	known, err := r.hasLog(ctx, logID)
	if known {
		return body, nil
	}
	body.Close()
	if err != nil {
		return nil, err
	}
	return nil, ref.Errorf(providers.NotFound, "build %d has no log %d; azdo_timeline shows each step's log id", r.ID, logID)
}

func (r Reader) hasLog(ctx context.Context, logID int64) (bool, error) {
	logs, listErr := r.Logs(ctx)
	if slices.ContainsFunc(logs, func(log LogInfo) bool { return log.ID == logID }) {
		return true, nil
	}
	record, err := r.RecordOfLog(ctx, logID)
	if record != nil || err != nil {
		return record != nil, err
	}
	return false, listErr
}

// RecordOfLog returns the record, of the latest attempt or an earlier one, that has a log. It is nil if none has.
func (r Reader) RecordOfLog(ctx context.Context, logID int64) (*Record, error) {
	hasLog := func(record Record) bool { return record.Log != nil && record.Log.ID == logID }
	for pending, seen := []string{""}, 0; seen < len(pending); seen++ {
		timeline, _, err := r.Timeline(ctx, pending[seen])
		if err != nil {
			return nil, err
		}
		if at := slices.IndexFunc(timeline.Records, hasLog); at >= 0 {
			return &timeline.Records[at], nil
		}
		if seen == 0 {
			pending = append(pending, timeline.EarlierTimelineIDs()...)
		}
	}
	return nil, nil
}

// Changes yields the build's commits. The service stops at 200.
func (r Reader) Changes(ctx context.Context) iter.Seq2[Change, error] {
	return pagedRows(ctx, r.Source, ClassChanges.Of(r.IDs()), func(change Change) string { return change.ID })
}

// Artifacts lists the build's artifacts.
func (r Reader) Artifacts(ctx context.Context) ([]Artifact, error) {
	return wholeList[Artifact](ctx, r.Source, ClassArtifacts.Of(r.IDs()))
}
