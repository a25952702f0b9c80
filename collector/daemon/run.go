package daemon

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"time"

	"github.com/hlx/hlx/collector"
	"github.com/hlx/hlx/manifest"
)

// source is the part of a job that depends on its provider: what is asked for, and how deeply.
type source interface {
	fmt.Stringer
	collect(context.Context, *collector.Collector, collector.Job, collector.Series) (*manifest.Manifest, error)
}

// Describe says what the job collects.
func (j Job) Describe() string { return j.source.String() }

// run collects once, and records and logs how that went.
func (r *runner) run(ctx context.Context) Run {
	r.running.Store(true)
	defer r.running.Store(false)
	started := r.Clock.Now()
	r.log.Info("run started", "resumed", r.record.Unfinished)
	r.record.begin(started)

	m, err := r.update(ctx)
	run := account(m, err, ctx.Err() != nil)
	run.StartedAt, run.FinishedAt = started, r.Clock.Now()
	r.record.end(r.job.Schedule, run, run.Outcome == Interrupted || errors.Is(err, collector.ErrInterrupted))
	r.record.Runs[run.Outcome]++
	if err := r.save(); err != nil {
		r.log.Error("record not saved", "error", err)
	}
	r.report(ctx, run, m)
	return run
}

// update brings the export folder up to date.
func (r *runner) update(ctx context.Context) (*manifest.Manifest, error) {
	if err := r.folder.claim(); err != nil {
		return nil, err
	}
	r.applyRetention()
	m, err := r.collect(ctx)
	// A full disk can stop a run long before its export, at the job's record or in a cache on the same disk.
	if isLocalFailure(ctx, err) && r.makeRoom() {
		m, err = r.collect(ctx)
	}
	if err != nil {
		return m, err
	}
	latest, err := r.settleVersions()
	if err == nil {
		r.applyRetention()
	}
	if r.Exported != nil && m.Snapshot.Exported && ctx.Err() == nil {
		if err := r.Exported(ctx, m); err != nil {
			r.log.Warn("snapshot not added to history", "error", brief(err.Error()))
		}
	}
	if err != nil {
		return m, err
	}
	return m, r.publish(ctx, latest)
}

func isLocalFailure(ctx context.Context, err error) bool {
	if err == nil || ctx.Err() != nil || errors.Is(err, collector.ErrUnavailable) {
		return false
	}
	return !errors.Is(err, collector.ErrTimeout)
}

func (r *runner) collect(ctx context.Context) (*manifest.Manifest, error) {
	if err := r.save(); err != nil {
		return nil, err
	}
	latest, err := r.settleVersions()
	if err != nil {
		return nil, err
	}
	gatherer, err := r.Collector(ctx)
	if err != nil {
		return nil, err
	}
	series := collector.Series{Name: r.job.Export, LastSuccess: r.record.LastSuccess, Place: r.reserveVersion}
	series.AfterFailure = r.record.LastRun.Outcome == Failed
	for _, count := range r.record.Runs {
		series.Turn += count
	}
	if latest != "" {
		series.Previous = r.pathOf(latest)
	}
	job := collector.Job{Export: r.pathOf(".next"), ManifestPath: r.folder.own("last-run.json"), Timeout: r.job.Timeout}
	return r.job.source.collect(ctx, gatherer, job, series)
}

func account(m *manifest.Manifest, err error, stopped bool) Run {
	if err != nil {
		run := Run{Outcome: Failed, ExitCode: manifest.ExitFailed, Error: brief(err.Error())}
		if stopped {
			run.Outcome = Interrupted
		} else if errors.Is(err, collector.ErrUnavailable) {
			run.Outcome = Unavailable
		}
		if errors.Is(err, errNotPublished) && m.Snapshot.Exported {
			run.Version, run.SnapshotID = filepath.Base(m.Snapshot.Path), m.Snapshot.ID
		}
		return run
	}
	run := Run{Outcome: Incomplete, ExitCode: m.ExitCode, SnapshotID: m.Snapshot.ID, Builds: len(m.Builds), Gaps: len(m.IncompleteDetails)}
	if m.Complete {
		run.Outcome = Complete
	}
	if m.Snapshot.Exported {
		run.Version = filepath.Base(m.Snapshot.Path)
	}
	for _, member := range m.Builds {
		if member.Copied {
			run.Copied++
		}
	}
	return run
}

// brief puts a collector's message in the config's terms, and bounds it, since it may hold a provider's text.
func brief(message string) string { return fmt.Sprintf("%.1000s", keysForFlags(message)) }

func (r *runner) report(ctx context.Context, run Run, m *manifest.Manifest) {
	if m != nil && run.Outcome != Interrupted {
		var warnings []string
		for _, identity := range m.Auth {
			warnings = append(warnings, identity.Warnings...)
		}
		for _, warning := range append(warnings, m.Snapshot.ValidationWarnings...) {
			r.log.Warn(brief(warning))
		}
	}
	level, details := slog.LevelInfo, []any{"outcome", run.Outcome, "took", run.FinishedAt.Sub(run.StartedAt).Round(time.Millisecond).String()}
	switch run.Outcome {
	case Complete, Incomplete:
		details = append(details, "changed", run.Version != "", "version", run.Version, "builds", run.Builds, "copied", run.Copied, "gaps", run.Gaps)
		if run.Gaps > 0 {
			level, details = slog.LevelWarn, append(details, "firstGap", brief(m.IncompleteDetails[0].Message))
		}
	case Unavailable, Failed:
		level, details = slog.LevelError, append(details, "error", run.Error, "consecutiveFailures", r.record.ConsecutiveFailures)
	}
	r.log.Log(ctx, level, "run finished", details...)
}
