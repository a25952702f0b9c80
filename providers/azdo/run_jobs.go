package azdo

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/providers"
)

const maxTimelines = 500

// attempt is a timeline's record, with the id of its timeline unless that is the latest.
type attempt struct {
	Record
	timeline, parent string
	steps            []attempt
}

func (a attempt) id() string { return fmt.Sprint(a.ID, "/", a.Attempt) }

func (r *runReader) Jobs(ctx context.Context, detail providers.Detail, gaps *providers.Gaps) ([]providers.Job, error) {
	attempts, err := r.attempts(ctx, gaps)
	if err != nil {
		return nil, err
	}
	jobs := make([]providers.Job, len(attempts))
	for i, a := range attempts {
		jobs[i] = r.neutralJob(a)
	}
	var items []providers.Job
	if detail == providers.Causes {
		items, err = r.explain(ctx, attempts, jobs, gaps)
	}
	return slices.Concat(r.rejections(), jobs, items), err
}

// rejections describes a build that was refused before it ran.
func (r *runReader) rejections() (jobs []providers.Job) {
	for i, result := range r.build.ValidationResults {
		if strings.EqualFold(result.Result, "error") {
			jobs = append(jobs, providers.Job{
				ID: fmt.Sprint("validation ", i), Kind: providers.KindJob, Name: "pipeline validation", More: r.call("azdo_build"),
				State:   providers.State{Outcome: providers.Failed, Word: result.Result},
				Trouble: providers.Trouble{Issues: []string{result.Message}, Status: result.Message},
			})
		}
	}
	return jobs
}

// attempts returns each attempt of each record other than a step, once, those of the latest timeline first.
func (r *runReader) attempts(ctx context.Context, gaps *providers.Gaps) (all []attempt, _ error) {
	seen, timelines := map[string]bool{}, []string{""}
	for i := 0; i < len(timelines); i++ {
		if i == maxTimelines {
			gaps.Addf(providers.GapLimit, "only %d timelines of earlier attempts were read", maxTimelines)
			break
		}
		timeline, _, err := r.reader.Timeline(ctx, timelines[i])
		if err := gaps.Absorb(err); err != nil {
			return nil, err
		}
		for _, id := range timeline.EarlierTimelineIDs() {
			if !slices.Contains(timelines, id) {
				timelines = append(timelines, id)
			}
		}
		for _, a := range withSteps(timeline, timelines[i]) {
			if !seen[a.id()] {
				seen[a.id()], all = true, append(all, a)
			}
		}
	}
	return all, nil
}

// withSteps puts each step under its parent. One whose parent is missing stands alone.
func withSteps(timeline Timeline, id string) (attempts []attempt) {
	parents, steps := map[string]string{}, map[string][]attempt{}
	for _, record := range timeline.Records {
		if !record.Is("Task") {
			parents[record.ID] = attempt{Record: record}.id()
		}
	}
	for _, record := range timeline.Records {
		a := attempt{Record: record, timeline: id, parent: parents[record.ParentID]}
		if record.Is("Task") && a.parent != "" {
			steps[record.ParentID] = append(steps[record.ParentID], a)
		} else {
			attempts = append(attempts, a)
		}
	}
	for i := range attempts {
		attempts[i].steps = slices.SortedFunc(slices.Values(steps[attempts[i].ID]), inOrder)
	}
	text.Sort(attempts, inOrder)
	return attempts
}

func inOrder(a, b attempt) int {
	order := func(a attempt) int { return *cmp.Or(a.Order, new(0)) }
	return cmp.Or(order(a)-order(b), strings.Compare(a.Name, b.Name), strings.Compare(a.ID, b.ID))
}

func (r *runReader) neutralJob(a attempt) providers.Job {
	job := providers.Job{
		ID: a.id(), Parent: a.parent, Kind: kindOf(a.Record), Name: a.Name, Series: a.Type + "/" + cmp.Or(a.Identifier, a.Name),
		Attempt: a.Attempt, Superseded: a.timeline != "", State: stateOf(a.State, a.Result, a.StartTime, a.FinishTime),
	}
	if job.Kind == providers.KindStep && a.HasResult("abandoned") {
		// The service says so of every step that a lost agent never reported, whether or not it had begun.
		job.Outcome = providers.Skipped
	}
	if id := a.LogID(); id > 0 {
		job.Log = &providers.Log{
			Key:  r.reader.LogRef(id).Key(),
			Open: func(ctx context.Context) (providers.Body, error) { return r.reader.Log(ctx, id) },
		}
	}
	for _, step := range a.steps {
		// A retry of the job can give its steps the same ids and attempt numbers again.
		neutral := r.neutralJob(step)
		neutral.ID = fmt.Sprint(step.ID, "/", a.Attempt)
		job.Steps = append(job.Steps, neutral)
	}
	return job
}

func kindOf(record Record) providers.JobKind {
	switch {
	case record.Is("Stage"), record.Is("Phase"):
		return providers.KindGroup
	case record.Is("Task"):
		return providers.KindStep
	}
	return providers.KindJob
}
