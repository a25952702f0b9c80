package triagetools

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/ci/extract"
	"github.com/hlx/hlx/internal/ci/history"
	"github.com/hlx/hlx/internal/ci/trend"
	"github.com/hlx/hlx/internal/ci/triage"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
)

// Report is the result of triage_pipeline_failure.
type Report struct {
	// Advice is what to do about the run, and Summary says so in a sentence or two.
	Advice  trend.Advice `json:"advice"`
	Summary string       `json:"summary"`
	Run     RunRow       `json:"run"`
	// Complete is false if evidence that could change the findings is missing.
	Complete bool `json:"complete"`
	// TotalFindings counts those of every page.
	TotalFindings int          `json:"totalFindings"`
	Findings      []FindingRow `json:"findings"`
	// Discounted has the first of the errors that are no findings, because the last green run logs them too.
	Discounted []string       `json:"discounted,omitempty"`
	Gaps       providers.Gaps `json:"gaps"`
	Warnings   []string       `json:"warnings,omitempty"`
	// Note says what was left out, or why there is nothing to show. Next continues the answer.
	Note string        `json:"note,omitempty"`
	Next *tools.Action `json:"next,omitempty"`
}

// RunRow says which run it is.
type RunRow struct {
	// A run that has no page has a Name in place of its URL.
	URL          string         `json:"url,omitempty"`
	Name         string         `json:"name,omitempty"`
	Pipeline     string         `json:"pipeline"`
	Branch       string         `json:"branch"`
	TargetBranch string         `json:"targetBranch,omitempty"`
	State        string         `json:"state,omitempty"`
	Time         providers.Time `json:"time"`
}

// FindingRow is one distinct failure.
type FindingRow struct {
	Category  extract.Category `json:"category"`
	Signature string           `json:"signature"`
	// Generic says that the signature is not particular to this failure, so other runs that have it may be unrelated.
	Generic  bool       `json:"generic,omitempty"`
	TestName string     `json:"testName,omitempty"`
	Message  string     `json:"message"`
	File     string     `json:"file,omitempty"`
	Line     int        `json:"line,omitempty"`
	Verdict  VerdictRow `json:"verdict"`
	// AlsoAt names further files and lines in which the same cause showed, and AlsoAtCount counts them.
	AlsoAt      []string `json:"alsoAt,omitempty"`
	AlsoAtCount int      `json:"alsoAtCount,omitempty"`
	// Places counts the jobs, steps and work items that have it, and Where names the first.
	Places int      `json:"places"`
	Where  []string `json:"where"`
	// PassedOnRetry counts the places that passed when run again. EarlierAttempt means that all were run again.
	PassedOnRetry  int           `json:"passedOnRetry,omitempty"`
	EarlierAttempt bool          `json:"earlierAttempt,omitempty"`
	Source         triage.Source `json:"source"`
	Evidence       []string      `json:"evidence,omitempty"`
	KnownIssues    []KnownRow    `json:"knownIssues,omitempty"`
	// History is absent if it could not be read, and for a failure that nothing explains.
	History *HistoryRow   `json:"history,omitempty"`
	More    *tools.Action `json:"more,omitempty"`
}

// KnownRow is a known issue that matched.
type KnownRow struct {
	Rule        string `json:"rule"`
	Title       string `json:"title,omitempty"`
	URL         string `json:"url,omitempty"`
	MatchedLine string `json:"matchedLine"`
	// In is "failure", or "job" for a line elsewhere in the job's output, which may be about something else.
	In         string `json:"in"`
	Places     int    `json:"places"`
	BuildRetry bool   `json:"buildRetry,omitempty"`
}

// HistoryRow is what history knows of a failure, apart from this run.
type HistoryRow struct {
	OtherRuns     int            `json:"otherRuns"`
	FirstSeen     providers.Time `json:"firstSeen,omitzero"`
	LastSeen      providers.Time `json:"lastSeen,omitzero"`
	PassedOnRetry int            `json:"passedOnRetry,omitempty"`
	// TargetBranch is absent where no run of that branch that was read exercised the failure.
	TargetBranch *BranchRow `json:"targetBranch,omitempty"`
	Notes        []string   `json:"notes,omitempty"`
	NoteCount    int        `json:"noteCount,omitempty"`
}

// BranchRow says in how many of a branch's runs that exercised a failure it occurs, and whether the latest is one.
type BranchRow struct {
	Failing  int  `json:"failing"`
	Of       int  `json:"of"`
	InLatest bool `json:"inLatest"`
}

// detail is how much of each finding is shown.
type detail struct {
	// runes bounds a line of text, and the others bound lists.
	runes, evidence, places, notes, remarks, witnesses int
	calls                                              bool
}

// The levels of detail. An answer takes the first at which all its findings fit, else leanDetail, and bareDetail only
// if not even one finding fits.
var (
	wholeDetail = detail{runes: 2000, evidence: 100, places: 500, notes: 10, remarks: 500, witnesses: 5, calls: true}
	usualDetail = detail{runes: 400, evidence: 6, places: 3, notes: 2, remarks: 5, witnesses: 4, calls: true}
	leanDetail  = detail{runes: 220, evidence: 2, places: 1, notes: 1, remarks: 3, witnesses: 1, calls: true}
	bareDetail  = detail{runes: 40, remarks: 1}
)

func (d detail) short(text string) string { return triage.Shorten(text, d.runes) }

func runRow(run history.Run) RunRow {
	row := RunRow{URL: run.URL, Pipeline: run.Pipeline, Branch: run.Branch, Time: run.Time}
	if run.NoPage {
		row.URL, row.Name = "", run.URL
	}
	return row
}

func (d detail) finding(f triage.Finding) FindingRow {
	row := FindingRow{
		Category: f.Category, Signature: f.Signature, Generic: f.Generic,
		TestName: d.short(f.Test()), Message: d.short(f.Message), File: d.short(f.File), Line: f.Line,
		Places: len(f.Places), Where: []string{}, PassedOnRetry: f.PassedOnRetry(), EarlierAttempt: !f.Current(), Source: f.Source,
	}
	if strings.Contains(row.Message, row.File) && d != wholeDetail {
		row.File, row.Line = "", 0
	}
	if others := f.Signal.Places; len(others) > 1 {
		row.AlsoAtCount = len(others) - 1
		for _, place := range text.First(others[1:], d.places) {
			row.AlsoAt = append(row.AlsoAt, d.short(place.String()))
		}
	}
	for _, place := range text.First(f.Places, d.places) {
		name := d.short(place.Name)
		if place.Retry != "" {
			name += fmt.Sprintf(" (attempt %d; retry %s)", max(place.Attempt, 1), place.Retry)
		}
		row.Where = append(row.Where, name)
	}
	evidence := evidenceOf(f)
	if f.Behind != nil && f.Behind.Message == "" {
		// Of a step's last lines, the later say more.
		evidence = evidence[max(len(evidence)-d.evidence, 0):]
	}
	for _, line := range text.First(evidence, d.evidence) {
		row.Evidence = append(row.Evidence, d.short(line))
	}
	for _, known := range text.First(f.Known, d.remarks) {
		in := "job"
		if known.Own {
			in = "failure"
		}
		row.KnownIssues = append(row.KnownIssues, KnownRow{
			Rule: d.short(known.Rule.Name), Title: d.short(known.Rule.Title), URL: d.short(known.Rule.URL), MatchedLine: d.short(known.Line),
			In: in, Places: known.Places, BuildRetry: known.Rule.BuildRetry,
		})
	}
	if d.calls {
		row.More = tools.ActionOf(f.More)
	}
	return row
}

// evidenceOf returns the lines that say more than the message does.
func evidenceOf(f triage.Finding) (lines []string) {
	s := f.Signal
	if f.Behind != nil {
		s = *f.Behind
	}
	// What precedes the message in a quote is context, which matters less than what follows it.
	start := max(slices.IndexFunc(s.Quote, func(line extract.QuotedLine) bool { return strings.Contains(line.Text, s.Message) }), 0)
	for _, line := range s.Quote[start:] {
		if text := triage.Shorten(line.Text, wholeDetail.runes); len(lines) == 0 || !strings.Contains(f.Message, text) {
			lines = append(lines, fmt.Sprintf("%d: %s", line.Number, text))
		}
	}
	if len(lines) > 0 {
		return lines
	}
	for line := range strings.Lines(s.StackTrace) {
		if line = strings.TrimSpace(line); line != "" && !strings.Contains(f.Message, line) {
			lines = append(lines, line)
		}
	}
	return lines
}

func (d detail) history(past history.Past, verdict trend.Verdict) *HistoryRow {
	row := &HistoryRow{
		OtherRuns: past.Runs, FirstSeen: past.FirstSeen, LastSeen: past.LastSeen, PassedOnRetry: past.RetriesPassed, NoteCount: past.NoteCount,
	}
	// A baseline's runs are read only in part, so history does not take them.
	if seen := verdict.Elsewhere; len(seen) > row.OtherRuns {
		row.OtherRuns, row.FirstSeen, row.LastSeen = len(seen), seen[len(seen)-1].Run.Queued, seen[0].Run.Queued
	}
	if verdict.OnBase.Of > 0 {
		row.TargetBranch = new(BranchRow(verdict.OnBase))
	}
	for _, note := range text.First(past.Notes, d.notes) {
		row.Notes = append(row.Notes, d.short(note.Text))
	}
	return row
}
