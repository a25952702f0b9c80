package azdotools

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/azdo"
)

// maxTimelines bounds the attempts that are followed. A large build retried job by job has a few hundred.
const maxTimelines = 2000

// The order in which logs are searched.
const (
	rankFailed = iota
	rankHasIssues
	rankSucceededWithIssues
	rankOther
	rankNoRecord
)

// stepLog is one log of a build, with what is known of it before it is read.
type stepLog struct {
	Step
	rank int
	// listed means that the log list gave LineCount.
	listed bool
	// job is the log of the Job that ran this Task, which repeats this one.
	job *stepLog
	// tasks counts a Job's Tasks that have a log. lostTask means that one ran and left none.
	tasks    int
	lostTask bool
}

func (l *stepLog) isJob() bool { return l.StepType == "Job" }

// buildLogs indexes a build's logs by id.
type buildLogs map[int64]*stepLog

// findLogs joins the log list with the timelines of every attempt. Either is enough to go on with.
func findLogs(ctx context.Context, reader azdo.Reader, gaps *tools.Gaps) (buildLogs, error) {
	listed, listErr := reader.Logs(ctx)
	if err := gaps.Absorb(listErr); err != nil {
		return nil, err
	}
	logs := buildLogs{}
	if err := logs.addAttempts(ctx, reader, gaps); err != nil {
		return nil, err
	}
	for _, info := range listed {
		if logs[info.ID] == nil {
			logs[info.ID] = &stepLog{Step: Step{LogID: info.ID, StepName: tools.Null(fmt.Sprintf("log:%d", info.ID))}, rank: rankNoRecord}
		}
		if info.LineCount != nil {
			logs[info.ID].LineCount, logs[info.ID].listed = *info.LineCount, true
		}
	}
	return logs, nil
}

// addAttempts starts from the latest timeline, so that a log which several name belongs to the latest.
func (logs buildLogs) addAttempts(ctx context.Context, reader azdo.Reader, gaps *tools.Gaps) error {
	ids := []string{""}
	for i := 0; i < len(ids); i++ {
		if len(ids) > maxTimelines {
			return fmt.Errorf("build %d has more than %d attempts' timelines; search one log at a time with logId", reader.ID, maxTimelines)
		}
		timeline, _, err := reader.Timeline(ctx, ids[i])
		if err := cmp.Or(ctx.Err(), gaps.Absorb(err)); err != nil {
			return err
		}
		logs.addTimeline(timeline, ids[i])
		for _, id := range timeline.EarlierTimelineIDs() {
			if !slices.Contains(ids, id) {
				ids = append(ids, id)
			}
		}
	}
	return nil
}

func (logs buildLogs) addTimeline(timeline azdo.Timeline, earlierID string) {
	records := make(map[string]azdo.Record, len(timeline.Records))
	for _, record := range timeline.Records {
		records[record.ID] = record
	}
	for _, record := range timeline.Records {
		if id := record.LogID(); id > 0 && logs[id] == nil {
			logs[id] = &stepLog{rank: rankOf(record), Step: Step{
				LogID: id, StepName: tools.Shown(record.Name), StepType: tools.Shown(record.Type), StepResult: tools.Shown(record.Result),
				ParentName: tools.Shown(records[record.ParentID].Name), EarlierTimelineID: tools.Shown(earlierID),
			}}
		}
	}
	for _, record := range timeline.Records {
		job, log := logs[records[record.ParentID].LogID()], logs[record.LogID()]
		switch {
		case record.Type != "Task" || job == nil || !job.isJob():
		case log == nil:
			job.lostTask = job.lostTask || record.State != "pending" && record.Result != "skipped"
		case !log.isJob():
			log.job = job
			job.tasks++
		}
	}
}

func rankOf(record azdo.Record) int {
	switch {
	case record.Result == "failed" || record.Result == "canceled":
		return rankFailed
	case len(record.Issues) > 0:
		return rankHasIssues
	case record.Result == "succeededWithIssues":
		return rankSucceededWithIssues
	default:
		return rankOther
	}
}

// ranked returns the logs that are not known to be too short, in the order of searching. Within a rank the latest
// attempt comes first, and a Job follows its Tasks so that a line is credited to the step that wrote it.
func (logs buildLogs) ranked(minLines int64) []*stepLog {
	eligible := slices.DeleteFunc(slices.Collect(maps.Values(logs)), func(log *stepLog) bool { return log.listed && log.LineCount < minLines })
	slices.SortFunc(eligible, func(a, b *stepLog) int {
		return cmp.Or(
			cmp.Compare(a.rank, b.rank),
			providers.TrueFirst(a.EarlierTimelineID == "", b.EarlierTimelineID == ""),
			providers.TrueFirst(a.tasks == 0, b.tasks == 0),
			cmp.Compare(b.LineCount, a.LineCount),
			cmp.Compare(a.LogID, b.LogID),
		)
	})
	return eligible
}
