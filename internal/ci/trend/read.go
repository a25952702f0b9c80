package trend

import (
	"cmp"
	"context"
	"io"
	"slices"

	"github.com/hlx/hlx/internal/ci/history"
	"github.com/hlx/hlx/internal/ci/testreport"
	"github.com/hlx/hlx/internal/ci/triage"
	"github.com/hlx/hlx/internal/storage/fileio"
	"github.com/hlx/hlx/providers"
)

// Stored is the summaries that were made when a snapshot was written. Each equals what Summarise would return.
type Stored interface {
	// Run returns a run, and what Summary.Remembered does.
	Run(key providers.Key) (providers.Run, []history.Failure, bool)
	// Summary reports false too if source now has something that the summary lacked.
	Summary(ctx context.Context, source providers.Source, key providers.Key) (Summary, bool)
}

type nothingStored struct{}

func (nothingStored) Run(providers.Key) (_ providers.Run, _ []history.Failure, _ bool) { return }

func (nothingStored) Summary(context.Context, providers.Source, providers.Key) (_ Summary, _ bool) {
	return
}

// Reader reads runs for the answers across them.
type Reader struct {
	triage.Options
	// Held names the runs of the snapshot that is replayed. Stored may be nil.
	Held   []providers.Key
	Stored Stored
}

func (r Reader) stored() Stored { return cmp.Or[Stored](r.Stored, nothingStored{}) }

// run reads only a run's record.
func (r Reader) run(ctx context.Context, key providers.Key) (providers.Run, error) {
	if run, _, isStored := r.stored().Run(key); isStored {
		return run, nil
	}
	reader, err := r.Providers.Open(ctx, r.Evidence, key)
	if err != nil {
		return providers.Run{}, err
	}
	return triage.Shortened(reader.Run()), nil
}

// Summarise reads runs, a few at a time. One that the provider or the snapshot does not give is Unread.
func (r Reader) Summarise(ctx context.Context, runs []providers.Run) ([]Summary, error) {
	const runsAtOnce = 4
	isHeld := setOf(r.Held)
	readings, err := providers.ReadEach(ctx, runs, runsAtOnce, func(ctx context.Context, run providers.Run) (Summary, error) {
		s, err := r.summary(ctx, run.Key, isHeld[run.Key])
		return s.withOnly(r.OnlyJobs), err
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

func setOf(keys []providers.Key) map[providers.Key]bool {
	set := make(map[providers.Key]bool, len(keys))
	for _, key := range keys {
		set[key] = true
	}
	return set
}

// summary reads every job of a held run, since its stored summary does and the two must agree.
func (r Reader) summary(ctx context.Context, run providers.Key, isHeld bool) (Summary, error) {
	if s, isStored := r.stored().Summary(ctx, r.Evidence.Source, run); isStored {
		return s, nil
	}
	if isHeld {
		r.OnlyJobs = nil
	}
	return Summarise(ctx, run, r.Options)
}

// withOnly lets go of the jobs that nobody will ask about, which are most of a large pipeline's summary.
func (s Summary) withOnly(jobs map[string]bool) Summary {
	if jobs != nil {
		s.Jobs = slices.Clone(slices.DeleteFunc(s.Jobs, func(job Job) bool { return !jobs[job.Name] }))
	}
	return s
}

// Summarise computes a run's summary from its evidence.
func Summarise(ctx context.Context, run providers.Key, options triage.Options) (Summary, error) {
	s, suites, err := diagnose(ctx, run, options)
	// A service's passed tests would be a download for every run, and there the job's outcome says nearly as much.
	if err == nil && !options.Providers.Lists(run) {
		s.Passed, err = passedTests(ctx, suites, options)
	}
	return s, err
}

func diagnose(ctx context.Context, run providers.Key, options triage.Options) (Summary, []providers.Suite, error) {
	options.Progress = func(int64, int64) {}
	d, err := triage.Diagnose(ctx, run, options)
	if err != nil {
		return Summary{}, nil, err
	}
	s := SummaryOf(d)
	if len(s.Jobs) == 0 && len(s.Failures) == 0 && s.Partial && s.Run.Outcome.Ended() {
		s.Unread = d.Gaps[0].Kind
	}
	return s, d.Suites, nil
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
