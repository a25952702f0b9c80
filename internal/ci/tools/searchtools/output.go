package searchtools

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/ci/search"
	"github.com/hlx/hlx/internal/text/logtext"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
)

const (
	maxLabelRunes = 200
	// maxListedGaps leaves a response room for matches.
	maxListedGaps = 3
)

// Output is the result of hlx_search. Its totals are those of the whole search, on every page.
type Output struct {
	// Scope is snapshot or cache.
	Scope          string `json:"scope"`
	TotalMatches   int64  `json:"totalMatches"`
	MatchingBuilds int    `json:"matchingBuilds"`
	// FirstSeen and LastSeen are the oldest and newest builds with a match, of those whose time is known.
	FirstSeen *Build          `json:"firstSeen"`
	LastSeen  *Build          `json:"lastSeen"`
	Searched  search.Searched `json:"searched"`
	NotHeld   search.Absent   `json:"notHeld,omitzero"`
	// Builds are those of this page. One that a page cuts short opens the next.
	Builds     []Group    `json:"builds"`
	Returned   int        `json:"returned"`
	NextCursor tools.Null `json:"nextCursor"`
	Note       string     `json:"note,omitempty"`
	tools.Gaps
}

// Build names a run, or a job that nothing ties to one.
type Build struct {
	Provider string `json:"provider"`
	providers.Resource
	Pipeline string         `json:"pipeline,omitempty"`
	Branch   string         `json:"branch,omitempty"`
	Result   string         `json:"result,omitempty"`
	Time     providers.Time `json:"time"`
	// MatchCount counts all its matching lines, listed or not.
	MatchCount int64 `json:"matchCount"`
	// Baseline marks a build that is held only in part.
	Baseline bool `json:"baseline,omitempty"`
	// Record is its key. URL is empty for a job.
	Record providers.Key `json:"-"`
	URL    string        `json:"-"`
}

// Group is a build with the matches that a page holds of it.
type Group struct {
	Build
	Matches []Match `json:"matches"`
}

// Match is one matching line.
type Match struct {
	// Kind is log, console or test.
	Kind        string `json:"kind"`
	LogID       int64  `json:"logId,omitempty"`
	Job         int64  `json:"job,omitempty"`
	JobID       string `json:"jobId,omitempty"`
	WorkItem    string `json:"workItem,omitempty"`
	RunID       int64  `json:"runId,omitempty"`
	ResultID    int64  `json:"resultId,omitempty"`
	SubResultID int64  `json:"subResultId,omitempty"`
	Name        string `json:"name,omitempty"`
	Field       string `json:"field,omitempty"`
	Line        int64  `json:"line"`
	Text        string `json:"text"`
	// Log is empty for a test.
	Log providers.Key `json:"-"`
}

func label(text string) string {
	return logtext.Shorten(logtext.Clean(text), maxLabelRunes, "...")
}

func buildOf(b *search.Build) Build {
	ids := b.IDs
	for _, text := range []*string{&ids.Org, &ids.Project, &ids.JobID, &ids.RepoOwner, &ids.Repo, &ids.Name, &ids.Path} {
		*text = label(*text)
	}
	return Build{
		Provider: b.Key.Provider(), Resource: ids, Pipeline: label(b.Pipeline), Branch: label(b.Branch), Result: label(b.Result),
		Time: providers.Time{Time: b.Queued}, MatchCount: b.Matches, Baseline: b.InBaseline, Record: b.Key, URL: b.URL,
	}
}

func matchOf(m search.Match) Match {
	return Match{
		Kind: m.Kind, LogID: m.IDs.LogID, Job: m.IDs.Job, JobID: label(m.IDs.JobID), WorkItem: label(m.IDs.WorkItem),
		RunID: m.IDs.RunID, ResultID: m.IDs.ResultID, SubResultID: m.IDs.SubResultID,
		Name: label(cmp.Or(m.Name, m.IDs.Path)), Field: m.Field, Line: m.Line, Text: m.Text, Log: m.Log,
	}
}

// output answers with the first matches of the page.
func (f *found) output(matches int) Output {
	out := Output{
		Scope: "snapshot", TotalMatches: f.Matches, MatchingBuilds: len(f.Builds), Searched: f.Searched, NotHeld: f.Absent,
		Builds: []Group{}, Returned: matches,
	}
	if f.cached {
		out.Scope = "cache"
	}
	if dated := slices.DeleteFunc(slices.Clone(f.Builds), func(b *search.Build) bool { return b.Queued.IsZero() }); len(dated) > 0 {
		out.FirstSeen, out.LastSeen = new(buildOf(dated[len(dated)-1])), new(buildOf(dated[0]))
	}
	for i, match := range f.page[:matches] {
		if i == 0 || match.Build != f.page[i-1].Build {
			out.Builds = append(out.Builds, Group{Build: buildOf(match.Build)})
		}
		group := &out.Builds[len(out.Builds)-1]
		group.Matches = append(group.Matches, matchOf(match))
	}
	if next := f.offset + int64(matches); !f.in.Count && next < f.Listed(f.in.PerBuild) {
		out.NextCursor = tools.Null(f.cursorAt(next))
	}
	for _, gap := range f.Gaps {
		out.Add(gap)
	}
	out.Listed, out.Note = out.Listed[:min(len(out.Listed), maxListedGaps)], f.note()
	return out
}

func (f *found) note() string {
	var notes []string
	add := func(applies bool, format string, args ...any) {
		if applies {
			notes = append(notes, fmt.Sprintf(format, args...))
		}
	}
	add(f.cached, "Only what the cache holds was searched, however old; nothing was fetched.")
	add(f.Searched.Builds == 0, "No build with a log or a test result is held that meets the filters; hlx collect gathers them.")
	add(f.uncollected > 0, "The snapshot is incomplete, so builds or consoles that match may be missing; hlx snapshot info lists its gaps: %d.", f.uncollected)
	add(f.Absent.Baseline > 0, "Builds of the baseline, which are held only in part, so that they may match where none is shown and "+
		"first and last seen may be wrong: %d; collect them as a set to search them whole.", f.Absent.Baseline)
	add(f.Absent.Logs > 0, "Logs that are not held, and may match: %d; hlx collect --log-scope all takes them.", f.Absent.Logs)
	add(f.Absent.TestRuns > 0, "Test runs whose failures are not held: %d.", f.Absent.TestRuns)
	add(f.Absent.TestLists > 0, "Builds whose test runs are not held: %d.", f.Absent.TestLists)
	add(f.Searched.Unfinished > 0, "Logs that were fetched while they could still grow: %d.", f.Searched.Unfinished)
	add(f.Absent.Undescribed > 0, "Builds left out since what the filters ask about is not known of them: %d.", f.Absent.Undescribed)
	add(f.MayRepeat, "A Job has so many matches that some are counted both in its log and in its steps'; narrow the pattern.")
	return strings.Join(notes, " ")
}
