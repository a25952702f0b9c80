package triage

import (
	"context"
	"io"
	"slices"

	"github.com/hlx/hlx/internal/ci/compare"
	"github.com/hlx/hlx/internal/ci/extract"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/providers"
)

// maxGreenLogs bounds the logs of a green run that are read for one triage.
const maxGreenLogs = 20

// Green is the errors in the logs of a run that passed. An error that a job survived there does not say why it failed now.
type Green struct {
	Run  providers.Run
	logs map[jobStep]greenLog
}

type jobStep struct{ job, step string }

// greenLog has the signals of a step's own lines, and of all the log that holds them.
type greenLog struct{ part, whole []extract.Signal }

// has can be asked of a nil Green.
func (g *Green) has(u *unit, s extract.Signal, inWholeLog bool) bool {
	if g == nil || u.Console {
		return false
	}
	log := g.logs[jobStep{u.Job, u.Step}]
	return compare.IsAmong(s, log.part) || inWholeLog && compare.IsAmong(s, log.whole)
}

// Shows reports whether any of the green logs has a signature.
func (g *Green) Shows(signature string) bool {
	for _, log := range g.logs {
		if slices.ContainsFunc(slices.Concat(log.part, log.whole), func(s extract.Signal) bool { return s.Signature == signature }) {
			return true
		}
	}
	return false
}

// ReadGreen reads a green run's logs of the steps in which d has findings that are only text, and returns nil unless they
// have one of those too. A log that mayOpen refuses, or that cannot be had, discounts nothing.
func (d Diagnosis) ReadGreen(ctx context.Context, run providers.Run, options Options, mayOpen func(providers.Key) bool) (*Green, error) {
	doubtful := slices.DeleteFunc(slices.Clone(d.Findings), func(f Finding) bool {
		return !f.Current() || f.Source == SourceTests || f.Source == SourceReport || f.Source == SourceStatus
	})
	if len(doubtful) == 0 {
		return nil, nil
	}
	g := &Green{Run: run, logs: map[jobStep]greenLog{}}
	err := g.read(ctx, placesOf(doubtful), options, mayOpen)
	if err == nil && slices.ContainsFunc(doubtful, g.hasFinding) {
		return g, nil
	}
	return nil, new(providers.Gaps).Absorb(err)
}

func (g *Green) hasFinding(f Finding) bool {
	return slices.ContainsFunc(f.Places, func(place Place) bool {
		return g.has(place.unit.unit, f.Signal, true) || f.Behind != nil && g.has(place.unit.unit, *f.Behind, true)
	})
}

func placesOf(findings []Finding) (places []jobStep) {
	for _, f := range findings {
		for _, place := range f.Places {
			if at := (jobStep{place.Job, place.Step}); !place.unit.Console && !slices.Contains(places, at) {
				places = append(places, at)
			}
		}
	}
	return text.First(places, maxGreenLogs)
}

func (g *Green) read(ctx context.Context, places []jobStep, options Options, mayOpen func(providers.Key) bool) error {
	reader, err := options.Providers.Open(ctx, options.Evidence, g.Run.Key)
	if err != nil {
		return err
	}
	jobs, err := reader.Jobs(ctx, providers.Outline, &providers.Gaps{})
	if err != nil {
		return err
	}
	readings, err := providers.ReadEach(ctx, places, providers.Parallel, func(ctx context.Context, at jobStep) (greenLog, error) {
		if log := passedLog(jobs, at); log != nil && mayOpen(log.Key) {
			return readGreenLog(ctx, log)
		}
		return greenLog{}, nil
	})
	for i, reading := range readings {
		g.logs[places[i]] = reading.Value
	}
	return err
}

// passedLog takes nothing from a step that was allowed to fail, whose errors were real.
func passedLog(jobs []providers.Job, at jobStep) *providers.Log {
	for _, job := range jobs {
		if job.Kind != providers.KindJob || job.Name != at.job || job.Superseded || job.Outcome != providers.Passed {
			continue
		}
		if at.step == "" {
			return job.Log
		}
		for _, step := range job.Steps {
			if step.Name == at.step && step.Outcome == providers.Passed {
				return step.Log
			}
		}
	}
	return nil
}

func readGreenLog(ctx context.Context, log *providers.Log) (green greenLog, _ error) {
	body, err := log.Open(ctx)
	if err != nil {
		return green, ctx.Err()
	}
	defer body.Close()
	signalsOf := func(log io.Reader) []extract.Signal {
		result, _ := extract.Extract(ctx, log) // What cannot be read discounts nothing.
		return slices.DeleteFunc(result.Signals, isLastLine)
	}
	green.whole = signalsOf(providers.NewReader(body))
	green.part = green.whole
	if part := during(log.From.Time, log.To.Time); part != nil {
		green.part = signalsOf(part(providers.NewReader(body)))
	}
	return green, ctx.Err()
}

// discounts reports that a signal is in the green run too, and notes it.
func (e *examined) discounts(s extract.Signal, inWholeLog bool) bool {
	isOld := e.Green.has(e.unit, s, inWholeLog)
	if isOld {
		e.discounted = append(e.discounted, s)
	}
	return isOld
}

// discountedIn lists each signal once, unless it is still a finding somewhere.
func discountedIn(units []*examined, findings []Finding) (signals []extract.Signal) {
	isListed := map[string]bool{}
	for _, f := range findings {
		isListed[f.Signature] = true
	}
	for _, u := range units {
		for _, s := range u.discounted {
			if !isListed[s.Signature] {
				signals, isListed[s.Signature] = append(signals, s), true
			}
		}
	}
	return signals
}
