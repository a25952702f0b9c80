package citools

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/hlx/hlx/internal/ci/compare"
	"github.com/hlx/hlx/internal/ci/triage"
	"github.com/hlx/hlx/providers"
)

// maxComparedLogs bounds the pairs of logs that are read.
const maxComparedLogs = 4

// NewLines is the most telling of the lines that only this run's log has.
type NewLines struct {
	// Job is what ci_log takes.
	Job   string `json:"job"`
	Name  string `json:"name"`
	Count int    `json:"count"`
	Lines []Line `json:"lines,omitempty"`
	best  []compare.Line
	moved []compare.Moved
}

func (c *comparison) compareLogs(ctx context.Context) error {
	jobs, err := c.own.outline(ctx)
	if err != nil {
		return err
	}
	others, err := c.other.outline(ctx)
	if err != nil {
		return err
	}
	c.addGaps(slices.Concat(c.own.gaps, c.other.gaps))
	c.out.Slowed = someOf(slowed(jobs, others))
	failed := c.own.failedJobs(jobs)
	if len(failed) == 0 { // A folder's reports may show a failure that none of its logs does.
		failed = filter(jobs, func(job placed) bool { return job.Outcome == providers.Unknown && job.Log != nil })
	}
	if len(failed) == 0 {
		c.notes = append(c.notes, "No job is known to have failed, so no logs or versions were compared.")
	} else if len(failed) > maxComparedLogs {
		c.gaps.Addf(providers.GapNotCollected, "only the logs of %d of the %d jobs that may have failed were compared; hlx extract --baseline compares any two",
			maxComparedLogs, len(failed))
	}
	for _, job := range page(failed, 0, maxComparedLogs) {
		twin, found := twinOf(job, others)
		if !found && len(jobs) == 1 && len(others) == 1 {
			twin, found = others[0], true
		}
		if !found {
			c.gaps.Addf(providers.GapNotCollected, "the log of %s was not compared, since the other run shows no such job that ran", name(job.title()))
		} else if err := c.compareJob(ctx, job, twin); err != nil {
			return err
		}
	}
	c.gatherLogs()
	return nil
}

// failedJobs has those of the best findings first. Where only a log can tell that its job failed, it takes a finding.
func (s side) failedJobs(jobs []placed) []placed {
	findings := s.diagnosis.Findings
	rank := func(job placed) int {
		for i, finding := range findings {
			if slices.ContainsFunc(finding.Places, func(place triage.Place) bool { return place.Job == job.Name }) {
				return i
			}
		}
		return len(findings)
	}
	failed := filter(jobs, func(job placed) bool {
		hasFinding := s.Run().Counts(job.Outcome) && rank(job) < len(findings)
		return !job.Superseded && job.Kind == providers.KindJob && (s.Run().IsFailure(job.Outcome) || hasFinding)
	})
	slices.SortStableFunc(failed, func(a, b placed) int { return cmp.Compare(rank(a), rank(b)) })
	return failed
}

// twinOf finds the latest attempt at the same job or step in another run.
func twinOf(job placed, others []placed) (placed, bool) {
	at := slices.IndexFunc(others, func(other placed) bool {
		return other.Name == job.Name && other.in == job.in && !other.Superseded && other.Outcome != providers.Skipped
	})
	if at < 0 {
		return placed{}, false
	}
	return others[at], true
}

// compareJob prefers the whole logs, since versions are named in the steps that passed. Without them it takes those of
// the failed steps.
func (c *comparison) compareJob(ctx context.Context, job, twin placed) error {
	compared, err := c.comparePair(ctx, job, twin)
	for _, step := range job.steps() {
		if compared || err != nil {
			break
		}
		hasOwnLog := step.Log != nil && (job.Log == nil || step.Log.Key != job.Log.Key)
		if other, found := twinOf(step, twin.steps()); found && hasOwnLog && c.own.Run().IsFailure(step.Outcome) {
			compared, err = c.comparePair(ctx, step, other)
		}
	}
	return err
}

func (c *comparison) comparePair(ctx context.Context, job, twin placed) (compared bool, _ error) {
	var baseline compare.Baseline
	var d compare.Difference
	err := c.readLog(ctx, job, func(red providers.Body) error {
		err := c.readLog(ctx, twin, func(green providers.Body) error { return baseline.Read(ctx, providers.NewReader(green)) })
		if err == nil {
			d, err = baseline.Compare(ctx, providers.NewReader(red))
		}
		return err
	})
	if errors.Is(err, providers.ErrNoLog) {
		c.gaps.Addf(providers.GapNotCollected, "%s left no log in one of the runs", name(job.title()))
		return false, nil
	} else if err != nil {
		return false, c.gaps.Absorb(err)
	}
	if d.Overflowed {
		c.gaps.Addf(providers.GapLimit, compare.Overflow)
	}
	log := NewLines{Job: job.ID, Name: oneLine(job.title(), shortRunes), Count: d.NewLineCount, best: d.NewLines, moved: d.Versions}
	c.out.Logs = append(c.out.Logs, log)
	return true, nil
}

func (c *comparison) readLog(ctx context.Context, job placed, read func(providers.Body) error) error {
	if job.Log == nil {
		return providers.ErrNoLog
	}
	body, err := job.Log.Open(ctx)
	if err != nil {
		return err
	}
	defer body.Close()
	c.gaps.Add(body.Entry().Shortfall)
	return read(body)
}

// gatherLogs says once what the logs of a matrix's jobs repeat.
func (c *comparison) gatherLogs() {
	var versions []string
	said := map[string]bool{}
	for i, log := range c.out.Logs {
		c.out.Logs[i].best = slices.DeleteFunc(log.best, func(line compare.Line) bool { return said[line.Text] })
		for _, line := range c.out.Logs[i].best {
			said[line.Text] = true
		}
		for _, moved := range log.moved {
			if !slices.Contains(versions, moved.String()) {
				versions = append(versions, moved.String())
			}
		}
	}
	c.out.Versions = namesOf(versions)
}

// SlowRow is a step, or a job that lists none, with its seconds in the other run and in this one.
type SlowRow struct {
	Name string `json:"name"`
	From int64  `json:"from"`
	To   int64  `json:"to"`
}

// slowed has the greatest loss first. Two runs cannot tell a trend from noise, so the bar is high.
func slowed(jobs, others []placed) (rows []SlowRow) {
	const minLoss, minRatio = 30, 1.5
	for _, job := range jobs {
		twin, found := twinOf(job, others)
		if !found || job.Superseded {
			continue
		}
		if len(job.Steps) > 0 && len(twin.Steps) > 0 {
			rows = append(rows, slowed(job.steps(), twin.steps())...)
			continue
		}
		from, to := secondsOf(twin.State), secondsOf(job.State)
		if twin.Outcome == providers.Passed && from != nil && to != nil && *to-*from >= minLoss && float64(*to) >= minRatio*float64(*from) {
			rows = append(rows, SlowRow{oneLine(job.title(), shortRunes), *from, *to})
		}
	}
	slices.SortStableFunc(rows, func(a, b SlowRow) int { return cmp.Compare(b.To-b.From, a.To-a.From) })
	return rows
}
