package azdo

import (
	"context"

	"github.com/hlx/hlx/providers"
)

// logNames names the logs of one build.
type logNames struct {
	build providers.Key
	names map[providers.Key]providers.LogName
	// bareJobs are the logs of the Jobs that have no Task.
	bareJobs []providers.Key
}

// Logs starts from the latest timeline, so that a log which several name belongs to the latest.
func (x index) Logs(ctx context.Context, run providers.Holding, miss func(error) error) (map[providers.Key]providers.LogName, error) {
	n := logNames{build: run.Record.Key(), names: map[providers.Key]providers.LogName{}}
	for _, id := range heldTimelines(run) {
		timeline, _, err := readerOf(x.in.Source, run.Record).Timeline(ctx, id)
		if err := miss(err); err != nil {
			return nil, err
		}
		n.add(timeline)
	}
	// The timeline of an earlier attempt can hold a Job without its Tasks, whose logs then have no record.
	var unnamed []providers.Key
	for _, log := range run.Below(n.build + "/logs") {
		if _, named := n.names[log.Key]; !named {
			unnamed = append(unnamed, log.Key)
		}
	}
	for _, job := range n.bareJobs {
		n.names[job] = providers.LogName{Path: n.names[job].Path, Repeats: unnamed, ByTime: true}
	}
	return n.names, nil
}

// heldTimelines returns ids, with "" first for the latest.
func heldTimelines(run providers.Holding) (ids []string) {
	build := run.Record.Key()
	if run.Has(build + "/timeline") {
		ids = []string{""}
	}
	for _, entry := range run.Below(build + "/timelines") {
		if ref, other := ClassEarlierTimeline.Parse(entry.Key); other == nil {
			ids = append(ids, ref.TimelineID)
		}
	}
	return ids
}

func (n *logNames) add(timeline Timeline) {
	jobs, hasTasks := map[string]*Record{}, map[string]bool{}
	for i, record := range timeline.Records {
		if record.Is("Job") {
			jobs[record.ID] = &timeline.Records[i]
		}
		hasTasks[record.ParentID] = hasTasks[record.ParentID] || record.Is("Task")
	}
	for _, record := range timeline.Records {
		log := n.logOf(&record)
		name := n.names[log]
		if log == "" || name.Path != nil {
			continue
		}
		name.Path = []string{record.Name}
		if job := jobs[record.ParentID]; job != nil && record.Is("Task") {
			name.Path = []string{job.Name, record.Name}
			n.repeatIn(n.logOf(job), log)
		} else if record.Is("Job") && !hasTasks[record.ID] {
			n.bareJobs = append(n.bareJobs, log)
		}
		n.names[log] = name
	}
}

func (n *logNames) logOf(record *Record) providers.Key {
	if record.Log == nil {
		return ""
	}
	return logKey(n.build, record.Log.ID)
}

func (n *logNames) repeatIn(job, task providers.Key) {
	if whole := n.names[job]; job != "" && job != task {
		whole.Repeats = append(whole.Repeats, task)
		n.names[job] = whole
	}
}
