package dashboard

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/providers"
)

const (
	// With more than openJobs, those that passed are folded.
	openJobs = 20
	maxJobs  = 1000
	maxSteps = 5
)

// timeline is the jobs of a build's latest attempt, on one scale.
type timeline struct {
	Open, Folded []activity
	Omitted      int
	Length, Half time.Duration
	Unreadable   *problem
}

// activity is a job, or a step of one.
type activity struct {
	Name, State string
	Log         providers.Key
	Attempt     int
	// Steps are those that did not pass.
	Steps []activity
	// X and Width place its bar. They are empty if it never started.
	X, Width   string
	Duration   time.Duration
	start, end time.Time
}

func (a activity) troubled() bool { return tone(a.State) == toneBad || tone(a.State) == toneWarn }

// readTimeline says nothing of a gap beside jobs that were read, since the findings declare it.
func readTimeline(ctx context.Context, run providers.RunReader, now time.Time) *timeline {
	var gaps providers.Gaps
	jobs, err := run.Jobs(ctx, providers.Outline, &gaps)
	if err == nil && len(jobs) == 0 && !gaps.Complete() {
		err = &providers.Error{Kind: providers.Kind(gaps[0].Kind), Message: gaps[0].Message}
	}
	if err != nil {
		return &timeline{Unreadable: problemOf(err)}
	}
	var shown []activity
	for _, job := range jobs {
		if job.Kind == providers.KindJob && !job.Superseded && !isOpenGate(job) {
			shown = append(shown, activityOf(job))
		}
	}
	return chart(shown, now)
}

// isOpenGate reports a check or an approval that let the run through, and ran nothing.
func isOpenGate(job providers.Job) bool {
	return job.Outcome == providers.Passed && job.Parent != "" && job.Log == nil && len(job.Steps) == 0
}

func activityOf(job providers.Job) activity {
	a := activity{Name: label(job.Name), State: label(job.Word), Attempt: job.Attempt, start: job.Started.Time, end: job.Finished.Time}
	if job.Log != nil {
		a.Log = job.Log.Key
	}
	for _, step := range job.Steps {
		if step.Outcome == providers.Failed || step.Outcome == providers.Warned || step.Outcome == providers.Cancelled {
			a.Steps = append(a.Steps, activityOf(step))
		}
	}
	return a
}

func byStart(a, b activity) int {
	never := func(a activity) string { return fmt.Sprint(a.start.IsZero()) }
	return cmp.Or(strings.Compare(never(a), never(b)), a.start.Compare(b.start), strings.Compare(a.Name, b.Name))
}

// until is when it ended. What is still running reaches to now.
func (a activity) until(now time.Time) time.Time {
	end := a.end
	if end.IsZero() && tone(a.State) == toneBusy {
		end = now
	}
	if end.Before(a.start) {
		return a.start
	}
	return end
}

func chart(jobs []activity, now time.Time) *timeline {
	text.Sort(jobs, byStart)
	var from, to time.Time
	for _, job := range jobs {
		if end := job.until(now); !job.start.IsZero() && end.After(to) {
			from, to = jobs[0].start, end
		}
	}
	t := &timeline{Length: to.Sub(from), Half: to.Sub(from) / 2}
	place := func(a *activity) {
		if a.start.IsZero() {
			return
		}
		a.Duration = a.until(now).Sub(a.start)
		// The shortest is still visible, and inside the chart.
		width := max(a.Duration, t.Length/200)
		a.X, a.Width = percent(float64(max(min(a.start.Sub(from), t.Length-width), 0)), float64(t.Length)), percent(float64(width), float64(t.Length))
	}
	for _, job := range jobs {
		place(&job)
		text.Sort(job.Steps, byStart)
		job.Steps = text.First(job.Steps, maxSteps)
		for i := range job.Steps {
			place(&job.Steps[i])
		}
		if len(jobs) <= openJobs || job.troubled() || tone(job.State) == toneBusy {
			t.Open = append(t.Open, job)
		} else {
			t.Folded = append(t.Folded, job)
		}
	}
	t.Open = text.First(t.Open, maxJobs)
	t.Folded = text.First(t.Folded, maxJobs-len(t.Open))
	t.Omitted = len(jobs) - len(t.Open) - len(t.Folded)
	return t
}
