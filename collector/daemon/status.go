package daemon

import (
	"slices"
	"time"

	"github.com/hlx/hlx/snapshot"
)

// Status is the condition of all jobs.
type Status struct {
	// OK means that no job is stale.
	OK   bool        `json:"ok"`
	Jobs []JobStatus `json:"jobs"`
}

// JobStatus is the condition of one job.
type JobStatus struct {
	Name  string `json:"name"`
	Stale bool   `json:"stale"`
	State
	// NextRun is in the past for a run that is overdue.
	NextRun time.Time `json:"nextRun"`
	Export  string    `json:"export"`
	// Latest is the name in the folder's latest file.
	Latest string `json:"latest,omitempty"`
	// Versions and Bytes are of the versions that the job created.
	Versions int   `json:"versions"`
	Bytes    int64 `json:"bytes"`
	// Error is why the job's record, or the version that it should have, cannot be read.
	Error string `json:"error,omitempty"`
}

// ReadStatus reads the jobs' export folders, and writes nothing. It needs no running daemon.
func ReadStatus(jobs []Job, now time.Time) Status {
	status := Status{OK: true, Jobs: []JobStatus{}}
	for _, job := range jobs {
		r, err := readRecord(job)
		one := r.status(job, now)
		if err != nil {
			one.Error = err.Error()
		}
		status.add(one)
	}
	return status
}

// Status returns the condition of the jobs that are running here.
func (d *Daemon) Status() Status {
	status := Status{OK: true, Jobs: []JobStatus{}}
	for _, r := range *d.runners.Load() {
		status.add(r.status())
	}
	return status
}

func (s *Status) add(job JobStatus) { s.OK, s.Jobs = s.OK && !job.Stale, append(s.Jobs, job) }

func (r *runner) status() JobStatus { return r.shown.Load().status(r.job, r.Clock.Now()) }

func (r record) status(job Job, now time.Time) JobStatus {
	status := JobStatus{Name: job.Name, Stale: r.isStale(job, now), State: r.State, NextRun: r.due(job.Schedule, now).UTC(), Export: job.Export}
	settled := slices.DeleteFunc(slices.Clone(r.Versions), func(v version) bool { return v.Pending })
	status.Versions, status.Bytes = len(settled), bytesOf(settled)
	var err error
	if status.Latest, err = snapshot.Latest(job.Export); err != nil && !r.LastSuccess.IsZero() {
		status.Stale, status.Error = true, "the latest file is missing or damaged; the next run rewrites it"
	}
	return status
}
