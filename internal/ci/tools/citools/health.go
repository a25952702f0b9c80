package citools

import (
	"context"
	"fmt"
	"slices"

	"github.com/hlx/hlx/internal/ci/extract"
	"github.com/hlx/hlx/internal/ci/trend"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
)

// What an answer of ci_health has room for, beside its failures.
const (
	maxOutages   = 2
	maxSlowdowns = 3
	maxSaidRunes = 160
)

// The states of a branch, and of a failure.
const (
	StateRed     = "red"
	StateGreen   = "green"
	StateFailing = "failing"
	StateFixed   = "fixed"
	StateUnknown = "unknown"
)

// HealthOutput is the result of ci_health. Without a whole list of the runs it has only the basis and the gaps.
type HealthOutput struct {
	// State is red, green or unknown.
	State     string  `json:"state"`
	Basis     Basis   `json:"basis"`
	Latest    *RunRef `json:"latest,omitempty"`
	LastGreen *RunRef `json:"lastGreen,omitempty"`
	// RedSince is the first run that failed after LastGreen or, without one, the first that was read.
	RedSince *RunRef `json:"redSince,omitempty"`
	// Total counts the failures on all pages.
	Total    int         `json:"total"`
	Failures []StreakRow `json:"failures,omitempty"`
	// Outages and Slowdowns are on the first page only.
	Outages   []OutageRow   `json:"outages,omitempty"`
	Slowdowns []SlowdownRow `json:"slowdowns,omitempty"`
	Ending
}

// StreakRow is a failure, from its first run until one passed it.
type StreakRow struct {
	// State is failing, fixed, or unknown if no later run is known to have exercised it.
	State     string           `json:"state"`
	Signature string           `json:"signature"`
	Category  extract.Category `json:"category"`
	Test      string           `json:"test,omitempty"`
	Job       string           `json:"job,omitempty"`
	Message   string           `json:"message"`
	// Generic says that it is too vague to tell whether its runs, which failed so in the same job and step, have one cause.
	Generic bool    `json:"generic,omitempty"`
	Runs    int     `json:"runs"`
	First   *RunRef `json:"first"`
	// Last is set if the state is unknown.
	Last     *RunRef `json:"last,omitempty"`
	LastPass *RunRef `json:"lastPass,omitempty"`
	// SilentRuns counts those between LastPass and First, which say nothing of it.
	SilentRuns int `json:"silentRuns,omitempty"`
	// Commits is nil without LastPass, or if First names no commit.
	Commits *Between `json:"commits,omitempty"`
	FixedBy *RunRef  `json:"fixedBy,omitempty"`
	// SilentBeforeFix counts the runs just before FixedBy that say nothing of it.
	SilentBeforeFix int `json:"silentBeforeFix,omitempty"`
}

// OutageRow is runs that met failures of infrastructure.
type OutageRow struct {
	Message string `json:"message"`
	Runs    int    `json:"runs"`
	// Start and End are when First and Recovered were queued.
	Start     string  `json:"start"`
	End       string  `json:"end,omitempty"`
	First     *RunRef `json:"first"`
	Recovered *RunRef `json:"recovered,omitempty"`
}

// SlowdownRow is a job or a step that became slower.
type SlowdownRow struct {
	Job  string `json:"job"`
	Step string `json:"step,omitempty"`
	// The seconds are the medians of so many runs.
	SecondsBefore int64   `json:"secondsBefore"`
	SecondsAfter  int64   `json:"secondsAfter"`
	RunsBefore    int     `json:"runsBefore"`
	RunsAfter     int     `json:"runsAfter"`
	LastFast      *RunRef `json:"lastFast"`
	First         *RunRef `json:"first"`
}

// Health handles ci_health.
func Health(ctx context.Context, env *tools.Env, in PipelineInput) (HealthOutput, error) {
	p, err := in.listBranch(ctx, env)
	if err != nil {
		return HealthOutput{}, err
	}
	if p.checkWhole(); !p.isWhole {
		return HealthOutput{State: StateUnknown, Basis: p.basis(), Ending: endingOf(p.gaps, p.notes...)}, nil
	}
	summaries, err := p.summarise(ctx)
	if err != nil {
		return HealthOutput{}, err
	}
	health := trend.HealthOf(summaries)
	out := HealthOutput{
		State: stateOf(health.Latest), Basis: p.basis(), Total: len(health.Streaks),
		Latest: p.ref(health.Latest), LastGreen: p.ref(health.LastGreen), RedSince: p.ref(health.RedSince),
	}
	if in.Offset == 0 {
		out.Outages = text.Map(firstOf(p, health.Outages, maxOutages, "older outage"), p.outageRow)
		out.Slowdowns = text.Map(firstOf(p, health.Slowdowns, maxSlowdowns, "smaller slowdown"), p.slowdownRow)
	}
	if slices.ContainsFunc(summaries, hasPassedOnRetry) {
		p.notes = append(p.notes, "Failures that passed on retry are left to "+flakyTool+" (hlx flaky).")
	}
	streaks := page(health.Streaks, in.Offset, maxRows)
	rows := text.Map(streaks, p.streakRow)
	if err := p.addCommits(ctx, streaks, rows); err != nil {
		return HealthOutput{}, err
	}
	return fit(len(rows), func(n int) HealthOutput {
		out.Failures, out.Ending = rows[:n], p.ending(healthTool, in, n, out.Total)
		return out
	}), nil
}

// listBranch lists the runs of one branch, without those of pull requests that only share its name.
func (in PipelineInput) listBranch(ctx context.Context, env *tools.Env) (*pipelineRuns, error) {
	p, err := in.list(ctx, env, slices.Concat(providers.UsualBranches(), []string{""})...)
	if err != nil {
		return nil, err
	}
	if named := providers.ShortBranch(p.runs[0].DefaultBranch); in.Branch == "" && named != "" && named != p.filter.Branch {
		if ofDefault, err := in.list(ctx, env, named); err == nil {
			p = ofDefault
		}
	}
	if own := slices.DeleteFunc(slices.Clone(p.runs), providers.Run.IsPullRequest); len(own) > 0 {
		p.runs = own
	}
	if p.filter.Branch != "" {
		return p, nil
	}
	branches := distinct(p.runs, func(run providers.Run) string { return providers.ShortBranch(run.Branch) })
	if len(branches) > 1 {
		return nil, chooseOne("branch", branches)
	}
	if in.Branch = branches[0]; in.Branch == "" {
		return p, nil
	}
	return in.listBranch(ctx, env)
}

func stateOf(latest *providers.Run) string {
	switch {
	case latest == nil || latest.Outcome == providers.Unknown:
		return StateUnknown
	case trend.IsGreen(*latest):
		return StateGreen
	}
	return StateRed
}

func hasPassedOnRetry(s trend.Summary) bool {
	return slices.ContainsFunc(s.Failures, trend.Failure.PassedOnRetry)
}

// firstOf bounds a list, and notes how many it leaves out.
func firstOf[T any](p *pipelineRuns, list []T, most int, noun string) []T {
	if len(list) > most {
		p.notes = append(p.notes, fmt.Sprintf("Left out: %s.", text.Count(len(list)-most, noun)))
	}
	return text.First(list, most)
}

func (p *pipelineRuns) streakRow(streak trend.Streak) StreakRow {
	f := streak.Failure
	row := StreakRow{
		State: StateFailing, Signature: f.Signature, Category: f.Category, Test: name(f.Test), Message: oneLine(f.Message, maxSaidRunes),
		Generic: f.Generic, Runs: streak.Runs, First: p.ref(&streak.First),
		LastPass: p.ref(streak.LastPass), SilentRuns: streak.Silent, FixedBy: p.ref(streak.FixedBy), SilentBeforeFix: streak.SilentAfter,
	}
	if len(f.Spots) > 0 {
		row.Job = name(f.Spots[0].Job)
	}
	switch {
	case streak.FixedBy != nil:
		row.State = StateFixed
	case !streak.Ongoing:
		row.State, row.Last = StateUnknown, p.ref(&streak.Last)
	}
	return row
}

func (p *pipelineRuns) outageRow(outage trend.Outage) OutageRow {
	row := OutageRow{
		Message: oneLine(outage.Failure.Message, maxSaidRunes), Runs: outage.Runs,
		Start: queuedStamp(outage.First), First: p.ref(&outage.First), Recovered: p.ref(outage.Recovered),
	}
	if outage.Recovered != nil {
		row.End = queuedStamp(*outage.Recovered)
	}
	return row
}

func (p *pipelineRuns) slowdownRow(s trend.Slowdown) SlowdownRow {
	return SlowdownRow{
		Job: name(s.Job), Step: name(s.Step), SecondsBefore: int64(s.Before.Seconds()), SecondsAfter: int64(s.After.Seconds()),
		RunsBefore: s.RunsBefore, RunsAfter: s.RunsAfter, LastFast: p.ref(&s.LastFast), First: p.ref(&s.First),
	}
}
