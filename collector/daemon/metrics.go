package daemon

import (
	"time"

	"github.com/hlx/hlx/internal/metrics"
)

// jobLabel is not "job", which Prometheus gives to the scrape's target.
const jobLabel = "job_name"

var runsTotal = metrics.Family{Name: "hlx_daemon_runs_total", Help: "Runs, by how they ended."}

// metrics reads the jobs at each scrape, so one that a reload removed leaves no series behind.
func (d *Daemon) metrics() *metrics.Set {
	set := metrics.NewSet()
	for _, r := range *d.runners.Load() {
		for _, g := range gaugesOf(r.status(), r.running.Load()) {
			set.Gauge(metrics.Family{Name: "hlx_daemon_" + g.name, Help: g.help}, jobLabel, r.job.Name).Set(g.value)
		}
		counts := r.shown.Load().Runs
		for _, outcome := range []Outcome{Complete, Incomplete, Unavailable, Failed, Interrupted} {
			set.Counter(runsTotal, jobLabel, r.job.Name, "outcome", string(outcome)).AddInt64(counts[outcome])
		}
	}
	return set
}

type gauge struct {
	name, help string
	value      float64
}

func gaugesOf(job JobStatus, running bool) []gauge {
	last := job.LastRun
	return []gauge{
		{"last_success_timestamp_seconds", "When a run last succeeded, with gaps or without; 0 for never.", timestamp(job.LastSuccess)},
		{"last_complete_timestamp_seconds", "When a run last succeeded with no gaps; 0 for never.", timestamp(job.LastComplete)},
		{"next_run_timestamp_seconds", "When the next run is due.", timestamp(job.NextRun)},
		{"consecutive_failures", "Failed runs since the last success.", float64(job.ConsecutiveFailures)},
		{"stale", "1 if the last success is too old.", oneIf(job.Stale)},
		{"running", "1 while a run is under way.", oneIf(running)},
		{"last_run_duration_seconds", "How long the last run took.", last.FinishedAt.Sub(last.StartedAt).Seconds()},
		{"last_run_builds", "Builds in the last run's set.", float64(last.Builds)},
		{"last_run_gaps", "Gaps that the last run declared.", float64(last.Gaps)},
		{"versions", "Versions that the job keeps.", float64(job.Versions)},
		{"versions_bytes", "The size of those versions.", float64(job.Bytes)},
	}
}

func timestamp(at time.Time) float64 { return float64(max(at.Unix(), 0)) }

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
