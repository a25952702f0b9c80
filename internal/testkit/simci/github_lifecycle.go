package simci

import (
	"cmp"
	"fmt"
	"strings"
	"time"
)

// actions is what GitHub knows.
type actions struct {
	runs map[int64]*Run
	// repos has each repository under its id and, in lower case, every name that it has had.
	repos map[string]*repository
	// The runs that jobs and artifacts belong to, by their ids.
	jobRuns, artifactRuns map[int64]*Run
}

type repository struct {
	id   int64
	name string
}

func newActions() actions {
	a := actions{map[int64]*Run{}, map[string]*repository{}, map[int64]*Run{}, map[int64]*Run{}}
	a.repo(DefaultRepo)
	return a
}

// repo returns the repository of that name, and creates it if there is none.
func (a *actions) repo(name string) *repository {
	key := strings.ToLower(name)
	if a.repos[key] == nil {
		repo := &repository{numericID("repository", key), name}
		a.repos[key], a.repos[decimal(repo.id)] = repo, repo
	}
	return a.repos[key]
}

func (a *actions) put(r *Run) {
	r.fill()
	r.Repo = a.repo(r.Repo).name
	a.runs[r.ID] = r
	for _, attempt := range r.Attempts {
		for _, job := range attempt.Jobs {
			a.jobRuns[job.ID] = r
		}
	}
	for _, artifact := range r.Artifacts {
		a.artifactRuns[artifact.ID] = r
	}
}

// AddRun serves r, in place of any run with the same id.
func (s *Server) AddRun(r *Run) {
	s.model.Lock()
	defer s.model.Unlock()
	s.actions.put(r)
}

// UpdateRun changes a run between requests. It panics if no such run was added, and change must not call the server.
func (s *Server) UpdateRun(id int64, change func(*Run)) {
	s.model.Lock()
	defer s.model.Unlock()
	r := s.actions.runs[id]
	if r == nil {
		panic(fmt.Sprintf("simci: run %d was never added", id))
	}
	change(r)
	s.actions.put(r)
}

// RenameRepo renames or transfers a repository. Its old name is then answered with 301 to /repositories/{id}.
func (s *Server) RenameRepo(from, to string) {
	s.model.Lock()
	defer s.model.Unlock()
	repo := s.actions.repo(from)
	for _, r := range s.actions.runs {
		if r.Repo == repo.name {
			r.Repo = to
		}
	}
	repo.name, s.actions.repos[strings.ToLower(to)] = to, repo
}

// FinishRun ends a run's unfinished jobs with conclusion. So ends the run, except that it cannot succeed while one of
// its jobs has not.
func (s *Server) FinishRun(id int64, conclusion string) {
	s.UpdateRun(id, func(r *Run) { r.Latest().finish(conclusion) })
}

// Rerun adds an attempt, in which the jobs that did not succeed end with conclusion: or all jobs, if all succeeded.
// The others are copied under new ids.
func (s *Server) Rerun(id int64, conclusion string) {
	s.UpdateRun(id, func(r *Run) {
		r.startRerun()
		r.Latest().finish(conclusion)
	})
}

func (j *Job) broken() bool {
	return j.Status == Completed && j.Conclusion != Success && j.Conclusion != Skipped
}

func (r *Run) startRerun() {
	last := r.Latest()
	now := last.UpdatedAt.Add(3 * time.Minute)
	next := Attempt{Status: RunInProgress, StartedAt: now, UpdatedAt: now}
	everything := find(last.Jobs, (*Job).broken) == nil
	for _, job := range last.Jobs {
		if everything || job.broken() {
			job = runningJob(job.Name, now)
		}
		job.ID = 0
		next.Jobs = append(next.Jobs, job)
	}
	r.Attempts = append(r.Attempts, next)
}

func (a *Attempt) finish(conclusion string) {
	conclusion = cmp.Or(conclusion, Success)
	a.Status, a.Conclusion, a.UpdatedAt = Completed, conclusion, a.UpdatedAt.Add(attemptLength)
	for i := range a.Jobs {
		job := &a.Jobs[i]
		if job.Status != Completed {
			id := job.ID
			*job = jobScript{name: job.Name, conclusion: conclusion}.run(0, job.StartedAt)
			job.ID = id
		}
		if job.broken() && conclusion == Success {
			a.Conclusion = Failure
		}
	}
}
