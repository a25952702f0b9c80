package azdotools

import (
	"context"
	"fmt"

	"github.com/hlx/hlx/internal/text/logtext"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
)

// SearchLogInput is the input of azdo_search_log.
type SearchLogInput struct {
	BuildParam
	LogID *int64 `json:"logId" min:"1"`
	tools.SearchParams
	MaxLogsToSearch int   `json:"maxLogsToSearch" default:"50" min:"1"`
	MinLogLines     int64 `json:"minLogLines" default:"5" min:"0" doc:"Skip shorter logs"`
}

// SearchLogOutput is the result of azdo_search_log.
type SearchLogOutput struct {
	Build            tools.Null `json:"build"`
	Pattern          string     `json:"pattern"`
	TotalLogsInBuild int        `json:"totalLogsInBuild"`
	LogsSearched     int        `json:"logsSearched"`
	// LogsSkipped counts the logs that are long enough and were not searched, for whatever reason.
	LogsSkipped int `json:"logsSkipped"`
	// JobLogsSkipped counts those among them that only repeat their Tasks' logs.
	JobLogsSkipped  int    `json:"jobLogsSkipped,omitempty"`
	TotalMatchCount int    `json:"totalMatchCount"`
	StoppedEarly    bool   `json:"stoppedEarly"`
	Steps           []Step `json:"steps"`
	Note            string `json:"note,omitempty"`
	tools.Gaps
}

// Step is one log's matches.
type Step struct {
	LogID      int64      `json:"logId"`
	StepName   tools.Null `json:"stepName"`
	StepType   tools.Null `json:"stepType"`
	StepResult tools.Null `json:"stepResult"`
	ParentName tools.Null `json:"parentName"`
	// EarlierTimelineID marks a step of an attempt that was retried.
	EarlierTimelineID tools.Null `json:"earlierTimelineId,omitempty"`
	LineCount         int64      `json:"lineCount"`
	MatchCount        int        `json:"matchCount"`
	Matches           []Match    `json:"matches"`
}

// Match is one matching line. Context holds it with its neighbours, and is null when none were asked for.
type Match struct {
	LineNumber int64    `json:"LineNumber"`
	Line       string   `json:"Line"`
	Context    []string `json:"Context"`
}

// SearchLog handles azdo_search_log. With a LogID the result has exactly one step, whose LineCount is the log's
// length, and StoppedEarly says that MaxMatches cut the search short.
func SearchLog(ctx context.Context, env *tools.Env, in SearchLogInput) (SearchLogOutput, error) {
	searcher, err := env.Searcher(in.SearchParams)
	if err != nil {
		return SearchLogOutput{}, err
	}
	out := SearchLogOutput{Build: tools.Shown(in.BuildIDOrURL), Pattern: in.Pattern, Steps: []Step{}}
	if in.LogID == nil {
		err = searchSteps(ctx, env, in, searcher, &out)
	} else {
		err = searchOneLog(ctx, env, in, searcher, &out)
	}
	return out, err
}

func searchOneLog(ctx context.Context, env *tools.Env, in SearchLogInput, searcher *logtext.Searcher, out *SearchLogOutput) error {
	log, err := openLog(ctx, env, in.BuildParam, *in.LogID)
	if err != nil {
		return err
	}
	defer log.Close()
	out.Add(log.Entry().Shortfall)
	result, err := searcher.Search(ctx, providers.NewReader(log))
	out.TotalLogsInBuild, out.LogsSearched, out.StoppedEarly = 1, 1, result.Truncated
	out.addStep(Step{LogID: *in.LogID, StepName: tools.Null(fmt.Sprintf("Log %d", *in.LogID))}, result)
	return err
}

func (out *SearchLogOutput) addStep(step Step, result logtext.Result) {
	step.LineCount, step.MatchCount, step.Matches = result.TotalLines, len(result.Matches), []Match{}
	for _, match := range result.Matches {
		step.Matches = append(step.Matches, Match{LineNumber: match.LineNumber, Line: match.Line, Context: match.Context})
	}
	out.Steps = append(out.Steps, step)
	out.TotalMatchCount += step.MatchCount
}
