package timelinetools

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/azdo"
	"github.com/hlx/hlx/providers/azdo/tools/azdotools"
)

// BuildAnalysisInput is the input of azdo_build_analysis.
type BuildAnalysisInput struct {
	azdotools.BuildParam
}

// BuildAnalysisOutput is the result of azdo_build_analysis.
type BuildAnalysisOutput struct {
	BuildID           string       `json:"buildId"`
	BuildResult       tools.Null   `json:"buildResult"`
	KnownIssues       []KnownIssue `json:"knownIssues"`
	UnmatchedFailures []string     `json:"unmatchedFailures"`
	AnalysisSource    tools.Null   `json:"analysisSource"`
	Complete          bool         `json:"complete"`
	IncompleteDetails []Gap        `json:"incompleteDetails,omitempty"`
	Note              string       `json:"note,omitempty"`
}

// KnownIssue is a GitHub issue that a build links to. Only a tag gives it a title.
type KnownIssue struct {
	IssueNumber int64      `json:"issueNumber"`
	Repository  string     `json:"repository"`
	IssueURL    string     `json:"issueUrl"`
	IssueTitle  tools.Null `json:"issueTitle"`
	// MatchedFailures names the records whose issues link to it.
	MatchedFailures []string `json:"matchedFailures"`
}

var (
	issueLink   = text.LazyRegexp(`(?i)https://github\.com/([\w.-]{1,100}/[\w.-]{1,100})/issues/(\d{1,18})\b`)
	titlePrefix = text.LazyRegexp(`(?i)^\s*known (?:test failure|build error|issue):`)
)

// BuildAnalysis is azdo_build_analysis.
func BuildAnalysis(ctx context.Context, env *tools.Env, in BuildAnalysisInput) (BuildAnalysisOutput, error) {
	reader, err := in.Reader(env)
	if err != nil {
		return BuildAnalysisOutput{}, err
	}
	build, err := reader.Build(ctx)
	if err != nil {
		return BuildAnalysisOutput{}, err
	}
	timeline, _, err := reader.Timeline(ctx, "")
	failure := providers.AsError(err)
	if providers.Optional(err) != nil {
		return BuildAnalysisOutput{}, err
	}

	found := analysis{known: []KnownIssue{}, position: map[string]int{}, unmatched: []string{}}
	found.readTags(build.Tags)
	for _, record := range timeline.Records {
		found.readRecord(record)
	}
	out := BuildAnalysisOutput{
		BuildID: strconv.FormatInt(reader.ID, 10), BuildResult: nullable(build.Result), KnownIssues: found.known,
		UnmatchedFailures: found.unmatched, AnalysisSource: tools.Null(strings.Join(found.sources, ", ")), Complete: failure == nil,
	}
	if failure != nil {
		out.IncompleteDetails = []Gap{unreadGap("timeline_unavailable", "timeline", failure)}
	} else if len(timeline.Records) == 0 {
		out.Note = whyEmpty(build)
	}
	return out, nil
}

type analysis struct {
	known              []KnownIssue
	position           map[string]int
	unmatched, sources []string
}

// link records the issues that text links to, and returns their positions in known.
func (a *analysis) link(text, source string) (linked []int) {
	for _, groups := range issueLink().FindAllStringSubmatch(text, -1) {
		number, _ := strconv.ParseInt(groups[2], 10, 64)
		address := fmt.Sprintf("https://github.com/%s/issues/%d", groups[1], number)
		key := strings.ToLower(address)
		if _, seen := a.position[key]; !seen {
			a.position[key] = len(a.known)
			a.known = append(a.known, KnownIssue{IssueNumber: number, Repository: groups[1], IssueURL: address, MatchedFailures: []string{}})
		}
		linked = append(linked, a.position[key])
		a.sources = appendNew(a.sources, source)
	}
	return linked
}

func (a *analysis) readTags(tags []string) {
	for _, tag := range tags {
		title := strings.TrimSpace(titlePrefix().ReplaceAllString(issueLink().ReplaceAllString(tag, ""), ""))
		for _, i := range a.link(tag, "build tags") {
			a.known[i].IssueTitle = cmp.Or(a.known[i].IssueTitle, nullable(title))
		}
	}
}

func (a *analysis) readRecord(record azdo.Record) {
	for _, issue := range record.Issues {
		linked := a.link(issue.Message, "timeline issues")
		for _, i := range linked {
			a.known[i].MatchedFailures = appendNew(a.known[i].MatchedFailures, label(record.Name))
		}
		if len(linked) == 0 && issue.IsError() && !record.HasResult("succeeded") {
			a.unmatched = append(a.unmatched, fmt.Sprintf("[%s] %s", label(record.Name), clip(issue.Message, maxMessageRunes)))
		}
	}
}

func appendNew(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
