package trend

import (
	"context"

	"github.com/hlx/hlx/internal/ci/history"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/providers"
)

// maxRemembered is the most failures of one run that go into history.
const maxRemembered = 500

// Recorder is a history.
type Recorder interface {
	Record(ctx context.Context, run history.Run, failures []history.Failure) error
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
	return remember(ctx, in, s.Run, s.Remembered())
}

func remember(ctx context.Context, in Recorder, run providers.Run, failures []history.Failure) error {
	// A run that may have failures that were not seen must not pass for a clean one.
	if len(failures) == 0 && run.Outcome != providers.Passed {
		return nil
	}
	return in.Record(ctx, history.RunOf(run), failures)
}

// RememberHeld records every run of the snapshot. One whose record it lacks is passed over.
func (r Reader) RememberHeld(ctx context.Context, in Recorder) error {
	for _, key := range r.Held {
		run, failures, err := r.remembered(ctx, key)
		if providers.AsError(err) != nil {
			continue
		}
		if err == nil {
			err = remember(ctx, in, run, failures)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r Reader) remembered(ctx context.Context, key providers.Key) (providers.Run, []history.Failure, error) {
	if run, failures, isStored := r.stored().Run(key); isStored {
		return run, failures, ctx.Err()
	}
	s, _, err := diagnose(ctx, key, r.Options)
	return s.Run, s.Remembered(), err
}
