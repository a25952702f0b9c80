package simci

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"time"
)

// FromRecording makes a finished build around real timelines: timeline-{id}.json in dir, and for each earlier attempt
// timeline-{id}-{first 8 characters of its id}.json. They are served byte for byte.
//
// The organisation and project id are the recording's, and the project is named DefaultProject. The files in logs, which
// may be gzipped, are the text of the logs in turn, followed by the record's issues; with none, the text is made up.
// So is the rest, to agree with the timelines: artifacts, and a Helix job and test run for the failures that they name.
func FromRecording(dir string, id int64, logs []string) (*Build, error) {
	latest, address, err := readTimeline(filepath.Join(dir, fmt.Sprintf("timeline-%d.json", id)))
	if err != nil {
		return nil, err
	}
	for _, path := range logs {
		if _, err := os.Stat(path); err != nil {
			return nil, fmt.Errorf("log text for build %d: %w", id, err)
		}
	}
	timelines, err := withEarlier(latest, dir, id)
	if err != nil {
		return nil, err
	}
	b := newBuild(Spec{ID: id, QueueTime: firstStart(timelines).Add(-time.Minute)})
	if match := projectInURL().FindStringSubmatch(address); match != nil {
		b.Org, b.ProjectID = match[1], match[2]
	}
	b.Timeline, b.Earlier = latest, timelines[1:]
	b.finishRecorded()
	texts := mapped(logs, DiskFile)
	for i := range timelines {
		b.addRecordedLogs(&timelines[i], texts)
		b.addRecordedFailures(&timelines[i])
	}
	b.TestRuns = append(b.TestRuns, TestRun{Name: "Libraries Test Run", MorePassed: 1200})
	b.fill()
	return b, nil
}

var projectInURL = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`/([^/]+)/([^/]+)/_apis/`)
})

func readTimeline(path string) (t Timeline, address string, err error) {
	if t.Raw, err = os.ReadFile(path); err != nil {
		return t, "", fmt.Errorf("recorded timeline: %w", err)
	}
	// Record's field names are those of the service, and decoding ignores their case.
	var recorded struct {
		ID, URL string
		Records []struct {
			Record
			Log struct{ ID int64 }
		}
	}
	if err := json.Unmarshal(t.Raw, &recorded); err != nil {
		return t, "", fmt.Errorf("%s is not a timeline: %w", path, err)
	}
	t.ID = recorded.ID
	for _, r := range recorded.Records {
		r.LogID = r.Log.ID
		t.Records = append(t.Records, r.Record)
	}
	return t, recorded.URL, nil
}

// withEarlier returns latest, then every timeline that it leads to.
func withEarlier(latest Timeline, dir string, id int64) ([]Timeline, error) {
	timelines := []Timeline{latest}
	seen := map[string]bool{latest.ID: true}
	for i := 0; i < len(timelines); i++ {
		for _, r := range timelines[i].Records {
			for _, attempt := range r.PreviousAttempts {
				if seen[attempt.TimelineID] {
					continue
				}
				seen[attempt.TimelineID] = true
				t, _, err := readTimeline(filepath.Join(dir, fmt.Sprintf("timeline-%d-%.8s.json", id, attempt.TimelineID)))
				if err != nil {
					return nil, err
				}
				timelines = append(timelines, t)
			}
		}
	}
	return timelines, nil
}

func firstStart(timelines []Timeline) (first time.Time) {
	for _, t := range timelines {
		for _, r := range t.Records {
			if !r.StartTime.IsZero() && (first.IsZero() || r.StartTime.Before(first)) {
				first = r.StartTime
			}
		}
	}
	return cmp.Or(first, defaultQueueTime)
}

// finishRecorded takes the build's end from its root records, and leaves them as they are.
func (b *Build) finishRecorded() {
	b.Status, b.Result, b.FinishTime = Completed, Succeeded, b.Timeline.lastTime()
	for _, root := range b.Timeline.children("") {
		if root.broken() && b.Result != Failed {
			b.Result = root.Result
		}
	}
}

// addRecordedLogs gives each record that names a log its text. Attempts share the logs of jobs that ran only once.
func (b *Build) addRecordedLogs(t *Timeline, texts []Content) {
	var jobs []*Record
	for i := range t.Records {
		r := &t.Records[i]
		if _, known := b.Logs[r.LogID]; known || r.LogID == 0 {
			continue
		}
		if r.Type == "Job" {
			jobs = append(jobs, r)
			continue
		}
		text := LogLines(uint64(r.LogID), 40)
		if len(texts) > 0 {
			text = texts[int(r.LogID)%len(texts)]
		}
		if len(r.Issues) > 0 {
			text = Concat(text, Text("\r\n"), Stamped(r.FinishTime, marked(r.Issues)...))
		}
		b.Logs[r.LogID] = text
	}
	for _, job := range jobs {
		b.Logs[job.LogID] = b.jobLog(job, t.children(job.ID))
		if job.broken() {
			b.publishLogs(job)
		}
	}
}

var consoleInIssue = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`/jobs/([0-9a-f-]{36})/workitems/([^/\s]+)/console`)
})

// addRecordedFailures adds a Helix job and a test run for each job whose console logs the issues point to.
func (b *Build) addRecordedFailures(t *Timeline) {
	for _, r := range t.Records {
		failing := map[string][]string{}
		for _, issue := range r.Issues {
			for _, match := range consoleInIssue().FindAllStringSubmatch(issue.Message, -1) {
				if item, err := url.PathUnescape(match[2]); err == nil && !slices.Contains(failing[match[1]], item) {
					failing[match[1]] = append(failing[match[1]], item)
				}
			}
		}
		for _, id := range slices.Sorted(maps.Keys(failing)) {
			if slices.ContainsFunc(b.HelixJobs, func(j HelixJob) bool { return j.ID == id }) {
				continue
			}
			sender := *cmp.Or(t.record(r.ParentID), &r)
			sender.StartTime = r.StartTime
			job := newHelixJob(id, "windows.10.amd64.open", &sender, 8, failing[id])
			run := newTestRun(sender.Name, job)
			run.MorePassed = 8 * passingTests
			b.HelixJobs, b.TestRuns = append(b.HelixJobs, job), append(b.TestRuns, run)
		}
	}
}
