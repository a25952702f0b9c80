package timelinetools

import (
	"context"
	"fmt"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers/azdo"
	"github.com/hlx/hlx/providers/azdo/tools/azdotools"
)

// SearchTimelineInput is the input of azdo_search_timeline.
type SearchTimelineInput struct {
	azdotools.BuildParam
	Pattern      string `json:"pattern" required:"true" doc:"Substring, any case"`
	RecordType   string `json:"recordType" enum:"Stage,Job,Task" doc:"Only this type"`
	ResultFilter string `json:"resultFilter" alias:"result" default:"failed" enum:"failed,all,running,pending,incomplete,issues" also:"inProgress=running,in-progress=running,active=running,notStarted=pending,not-started=pending" doc:"Records to search"`
	AttemptParam
}

// SearchTimelineOutput is the result of azdo_search_timeline.
type SearchTimelineOutput struct {
	Build           string           `json:"build"`
	Pattern         string           `json:"pattern"`
	TotalRecords    int              `json:"totalRecords"`
	MatchCount      int              `json:"matchCount"`
	Matches         []TimelineMatch  `json:"matches"`
	EarlierAttempts []EarlierAttempt `json:"earlierAttempts,omitempty"`
	Note            string           `json:"note,omitempty"`
}

// TimelineMatch is a record whose name or issues hold the pattern.
type TimelineMatch struct {
	RecordID      string     `json:"recordId"`
	Name          string     `json:"name"`
	Type          string     `json:"type"`
	State         tools.Null `json:"state"`
	Result        tools.Null `json:"result"`
	Duration      tools.Null `json:"duration"`
	LogID         *int64     `json:"logId"`
	MatchedIssues []string   `json:"matchedIssues"`
	ParentName    tools.Null `json:"parentName"`
}

// SearchTimeline is azdo_search_timeline.
func SearchTimeline(ctx context.Context, env *tools.Env, in SearchTimelineInput) (SearchTimelineOutput, error) {
	preset, err := azdo.ParsePreset(in.ResultFilter)
	if err != nil {
		return SearchTimelineOutput{}, err
	}
	timeline, err := readAttempt(ctx, env, in.BuildParam, in.TimelineID)
	if err != nil {
		return SearchTimelineOutput{}, err
	}
	out := SearchTimelineOutput{
		Build: in.BuildIDOrURL, Pattern: in.Pattern, TotalRecords: len(timeline.Records),
		Matches: []TimelineMatch{}, EarlierAttempts: timeline.earlierAttempts(),
	}
	tree, filteredOut := newGraph(timeline), 0
	for i, record := range timeline.Records {
		issues := matchingIssues(record, in.Pattern)
		switch {
		case in.RecordType != "" && !record.Is(in.RecordType):
		case len(issues) == 0 && !text.ContainsFold(record.Name, in.Pattern):
		case preset.Matches(record):
			out.Matches = append(out.Matches, newMatch(record, issues, tree.parentName(i)))
		default:
			filteredOut++
		}
	}
	if out.MatchCount = len(out.Matches); out.MatchCount == 0 && filteredOut > 0 {
		out.Note = fmt.Sprintf("%d records match outside the %s filter; resultFilter=all shows them.", filteredOut, preset)
		return out, nil
	}
	out.Note, err = timeline.emptyNote(ctx)
	return out, err
}

// matchingIssues also searches the cleaned text, which is what a caller has seen, and in which no colour code
// splits a phrase.
func matchingIssues(record azdo.Record, pattern string) []string {
	matched := []string{}
	for _, issue := range record.Issues {
		if shown := clip(issue.Message, maxMessageRunes); text.ContainsFold(issue.Message, pattern) || text.ContainsFold(shown, pattern) {
			matched = append(matched, shown)
		}
	}
	return matched
}

func newMatch(record azdo.Record, issues []string, parentName string) TimelineMatch {
	match := TimelineMatch{
		RecordID: label(record.ID), Name: label(record.Name), Type: label(record.Type), State: nullable(record.State),
		Result: nullable(record.Result), MatchedIssues: issues, ParentName: tools.Null(parentName),
	}
	if hasEnded(record) {
		match.Duration = tools.Null(tools.ShortDuration(record.FinishTime.Sub(record.StartTime.Time)))
	}
	if record.Log != nil {
		match.LogID = new(record.Log.ID)
	}
	return match
}
