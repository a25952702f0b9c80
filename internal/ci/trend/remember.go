package trend

import (
	"context"

	"github.com/hlx/hlx/internal/ci/history"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/providers"
)

const (
	// maxRemembered is the most failures of one run that go into history.
	maxRemembered = 500
	// rowsAtOnce is how many runs and failures share a transaction, which holds history's lock and them in memory.
	rowsAtOnce = 2048
)

// Recorder is a history.
type Recorder interface {
	Record(ctx context.Context, runs ...history.Surveyed) error
}

// Remembered returns the failures as history takes them. One that nothing explains is left out, since it can match no other.
func (s Summary) Remembered() (failures []history.Failure) {
	for _, f := range text.First(s.Failures, maxRemembered) {
		if !f.Unexplained {
			failures = append(failures, history.Failure{
				Signature: f.Signature, Category: f.Category, Test: f.Test, Message: f.Message, Generic: f.Generic, PassedOnRetry: f.PassedOnRetry(),
			})
		}
	}
	return failures
}

// Remember records the run in a history.
func (s Summary) Remember(ctx context.Context, in Recorder) error {
	return in.Record(ctx, appendRemembered(nil, s.Run, s.Remembered())...)
}

func appendRemembered(runs []history.Surveyed, run providers.Run, failures []history.Failure) []history.Surveyed {
	// A run that may have failures that were not seen must not pass for a clean one.
	if len(failures) == 0 && run.Outcome != providers.Passed {
		return runs
	}
	return append(runs, history.Surveyed{Run: history.RunOf(run), Failures: failures})
}

// RememberHeld records every run of the snapshot. One whose record it lacks is passed over.
func (r Reader) RememberHeld(ctx context.Context, in Recorder) error {
	var batch []history.Surveyed
	rows := 0
	for _, key := range r.Held {
		run, failures, err := r.remembered(ctx, key)
		if providers.AsError(err) != nil {
			continue
		} else if err != nil {
			return err
		}
		batch, rows = appendRemembered(batch, run, failures), rows+1+len(failures)
		if rows >= rowsAtOnce {
			if err := in.Record(ctx, batch...); err != nil {
				return err
			}
			batch, rows = batch[:0], 0
		}
	}
	return in.Record(ctx, batch...)
}

func (r Reader) remembered(ctx context.Context, key providers.Key) (providers.Run, []history.Failure, error) {
	if run, failures, isStored := r.stored().Run(key); isStored {
		return run, failures, ctx.Err()
	}
	s, _, err := diagnose(ctx, key, r.Options)
	return s.Run, s.Remembered(), err
}
