// Package daemon collects on schedules. Each job keeps a folder of versioned snapshots, with a text file that names
// the latest. A daemon may be killed at any moment: the next one continues its work.
package daemon

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hlx/hlx/collector"
	"github.com/hlx/hlx/manifest"
)

// Options are a daemon's surroundings.
type Options struct {
	// Collector is called for each run, and by several jobs at once.
	Collector func(context.Context) (*collector.Collector, error)
	Log       *slog.Logger
	// Exported, if set, is given the manifest of each new snapshot, by several jobs at once. Its error fails no run.
	Exported func(ctx context.Context, m *manifest.Manifest) error
	// Publish pushes a version under some tags, for the jobs that ask for it. Its error fails the run.
	Publish func(ctx context.Context, path string, to Publication, tags ...string) error
	// Clock is the system's if it is nil.
	Clock Clock
}

// Daemon runs jobs. Status and Handler are safe for concurrent use; Apply and Stop belong to one goroutine.
type Daemon struct {
	options Options
	// folders are the claimed export folders, by path.
	folders map[string]*folder
	runners atomic.Pointer[[]*runner]
}

// New returns a daemon with no jobs.
func New(options Options) *Daemon {
	if options.Clock == nil {
		options.Clock = systemClock{}
	}
	d := &Daemon{options: options}
	d.runners.Store(new([]*runner))
	return d
}

// Apply makes these the jobs, which run until ctx ends or they are replaced. One that is unchanged is not disturbed,
// and one that has changed is checkpointed and started again. After an error everything is as it was.
func (d *Daemon) Apply(ctx context.Context, jobs []Job) error {
	folders, err := d.claimFolders(jobs)
	if err != nil {
		return err
	}
	runners := make([]*runner, len(jobs))
	var retiring []*runner
	for _, r := range *d.runners.Load() {
		if i := slices.IndexFunc(jobs, r.job.sameAs); i >= 0 {
			runners[i] = r
		} else {
			r.stop()
			retiring = append(retiring, r)
		}
	}
	for _, r := range retiring {
		<-r.done
	}
	releaseExcept(d.folders, folders)
	for i, job := range jobs {
		if runners[i] == nil {
			runners[i] = newRunner(d.options, job, folders[job.Export])
			runners[i].start(ctx)
		}
	}
	d.folders = folders
	d.runners.Store(&runners)
	return nil
}

// claimFolders claims all the jobs' folders, or no new one.
func (d *Daemon) claimFolders(jobs []Job) (map[string]*folder, error) {
	folders := map[string]*folder{}
	var errs []error
	for _, job := range jobs {
		if folders[job.Export] = d.folders[job.Export]; folders[job.Export] != nil {
			continue
		}
		folders[job.Export] = &folder{dir: job.Export}
		if err := folders[job.Export].claim(); err != nil {
			errs = append(errs, fmt.Errorf("job %s: %w", job.Name, err))
		}
	}
	if len(errs) > 0 {
		releaseExcept(folders, d.folders)
	}
	return folders, errors.Join(errs...)
}

func releaseExcept(folders, kept map[string]*folder) {
	for f := range maps.Values(folders) {
		if kept[f.dir] == nil {
			f.release()
		}
	}
}

// Stop checkpoints the runs that are under way, waits for them, and gives up the folders.
func (d *Daemon) Stop() {
	// Only claiming a folder can fail.
	_ = d.Apply(context.Background(), nil)
}

// Once runs each job once, together and whatever its schedule or backoff. It returns the worst of their exit codes.
func Once(ctx context.Context, options Options, jobs []Job) int {
	options = New(options).options
	codes := make([]int, len(jobs))
	var runs sync.WaitGroup
	for i, job := range jobs {
		runs.Go(func() {
			claimed := &folder{dir: job.Export}
			if err := claimed.claim(); err != nil {
				options.Log.Error("run not started", "job", job.Name, "error", err)
				codes[i] = manifest.ExitFailed
				return
			}
			defer claimed.release()
			codes[i] = newRunner(options, job, claimed).run(ctx).ExitCode
		})
	}
	if runs.Wait(); slices.Contains(codes, manifest.ExitFailed) {
		return manifest.ExitFailed
	}
	return slices.Max(append(codes, manifest.ExitComplete))
}

// Clock is the daemon's time.
type Clock interface {
	// Now is the time of day, which can be set forward or back.
	Now() time.Time
	// After counts only the time for which the machine is awake.
	After(time.Duration) <-chan time.Time
}

type systemClock struct{}

// Now drops the monotonic reading, with which comparisons would miss a jump of the clock.
func (systemClock) Now() time.Time { return time.Now().Round(0).UTC() }

func (systemClock) After(d time.Duration) <-chan time.Time { return time.After(d) }
