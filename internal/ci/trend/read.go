package trend

import (
	"context"
	"io"

	"github.com/hlx/hlx/internal/ci/testreport"
	"github.com/hlx/hlx/internal/ci/triage"
	"github.com/hlx/hlx/internal/storage/fileio"
	"github.com/hlx/hlx/providers"
)

// Summarise reads runs, a few at a time. One that the provider or the snapshot does not give is Unread.
func Summarise(ctx context.Context, runs []providers.Run, options triage.Options) ([]Summary, error) {
	const runsAtOnce = 4
	options.Progress = func(int64, int64) {}
	readings, err := providers.ReadEach(ctx, runs, runsAtOnce, func(ctx context.Context, run providers.Run) (Summary, error) {
		return summarise(ctx, run.Key, options)
	})
	if err != nil {
		return nil, err
	}
	summaries := make([]Summary, len(runs))
	for i, reading := range readings {
		summaries[i] = reading.Value
		if reading.Failure != nil {
			summaries[i] = Summary{Run: triage.Shortened(runs[i]), Unread: string(reading.Failure.Kind)}
		}
	}
	return summaries, nil
}

func summarise(ctx context.Context, run providers.Key, options triage.Options) (Summary, error) {
	d, err := triage.Diagnose(ctx, run, options)
	if err != nil {
		return Summary{}, err
	}
	s := SummaryOf(d)
	if len(s.Jobs) == 0 && len(s.Failures) == 0 && s.Partial && s.Run.Outcome.Ended() {
		s.Unread = d.Gaps[0].Kind
	}
	// A service's passed tests would be a download for every run, and there the job's outcome says nearly as much.
	if !options.Providers.Lists(run) {
		s.Passed, err = passedTests(ctx, d.Suites, options)
	}
	return s, err
}

// passedTests returns nothing unless every report can be read, since a test that is left out seems not to have run.
func passedTests(ctx context.Context, suites []providers.Suite, options triage.Options) (passed TestSet, _ error) {
	for i, suite := range suites {
		if suite.Archive == nil || suite.Superseded || triage.RefuseArchive(suite.Archive, i) != nil {
			continue
		}
		files := triage.Files{Archive: *suite.Archive, Source: options.Evidence.Source, Scrubber: options.Scrubber}
		err := files.EachReport(ctx, func(_ string, file io.Reader) error {
			_, err := testreport.Parse(fileio.Interruptible(ctx, file), testreport.Options{MaxResults: 1, Each: func(test testreport.Result, _ bool) {
				if test.Outcome == "Passed" {
					passed = append(passed, hashOf(test.TestName))
				}
			}})
			return err
		})
		files.Close()
		if err != nil {
			return nil, ctx.Err()
		}
	}
	return passed.sorted(), nil
}
