package simci

import (
	"net/http"
	"slices"
)

const maxAnnotations = 50

// runJob is a job with the attempt that it belongs to.
type runJob struct {
	*Job
	run runAttempt
}

// jobs returns the attempt's jobs, after those of the earlier attempts if all is set.
func (a runAttempt) jobs(all bool) (jobs []runJob) {
	for i, attempt := range a.Attempts[:a.number] {
		if !all && i+1 < a.number {
			continue
		}
		for j := range attempt.Jobs {
			jobs = append(jobs, runJob{&attempt.Jobs[j], runAttempt{Run: a.Run, number: i + 1}})
		}
	}
	return jobs
}

func (a *actions) job(id int64) *runJob {
	if a.jobRuns[id] == nil {
		return nil
	}
	return find(latestOf(a.jobRuns[id]).jobs(true), func(j *runJob) bool { return j.ID == id })
}

func withRunJob(handle func(*call, runJob) reply) func(*call) reply {
	return func(c *call) reply {
		if job := c.actions.job(argID(c.args[0])); job != nil && c.owns(job.run.Run) {
			return handle(c, *job)
		}
		return c.githubNotFound()
	}
}

func (c *call) runJobs(a runAttempt) reply {
	filter := c.param("filter")
	if !slices.Contains([]string{"", "latest", "all"}, filter) {
		return c.failure(http.StatusUnprocessableEntity, "", "The filter must be latest or all.")
	}
	jobs := a.jobs(filter == "all")
	return linkPage(c, "jobs", jobs, len(jobs), c.runJobJSON)
}

// progressJSON is what jobs and steps have in common.
type progressJSON struct {
	stateJSON
	Name        string  `json:"name"`
	StartedAt   *string `json:"started_at"`
	CompletedAt *string `json:"completed_at"`
}

type runJobJSON struct {
	identityJSON
	progressJSON
	SHA         string     `json:"head_sha"`
	HTMLURL     string     `json:"html_url"`
	RunID       int64      `json:"run_id"`
	RunURL      string     `json:"run_url"`
	Attempt     int        `json:"run_attempt"`
	Workflow    string     `json:"workflow_name"`
	Branch      string     `json:"head_branch"`
	CreatedAt   *string    `json:"created_at"`
	Steps       []stepJSON `json:"steps"`
	CheckRunURL string     `json:"check_run_url"`
	Labels      []string   `json:"labels"`
	RunnerName  *string    `json:"runner_name"`
}

type stepJSON struct {
	progressJSON
	Number int `json:"number"`
}

// started is false for a job that never had a runner.
func (j *Job) started() bool { return j.Status != RunQueued && j.Conclusion != Skipped }

func (c *call) runJobJSON(j runJob) runJobJSON {
	var runner string
	if j.started() {
		runner = "GitHub Actions " + decimal(j.ID%idsPerRun)
	}
	return runJobJSON{
		identityJSON: identify(j.ID, c.api("actions", "jobs", j.ID)),
		progressJSON: progressJSON{stateJSON{j.Status, orNull(j.Conclusion)}, j.Name, githubTime(j.StartedAt), githubTime(j.CompletedAt)},
		SHA:          j.run.SHA, HTMLURL: link(j.run.URL(), "job", j.ID), CheckRunURL: c.api("check-runs", j.ID),
		RunID: j.run.ID, RunURL: c.api("actions", "runs", j.run.ID), Attempt: j.run.number,
		Workflow: j.run.Workflow.Name, Branch: j.run.Branch, CreatedAt: githubTime(j.run.attempt().StartedAt),
		Labels: []string{"ubuntu-latest"}, RunnerName: orNull(runner),
		Steps: mapped(j.Steps, func(s Step) stepJSON {
			state := stateJSON{s.Status, orNull(s.Conclusion)}
			return stepJSON{progressJSON{state, s.Name, githubTime(s.StartedAt), githubTime(s.CompletedAt)}, s.Number}
		}),
	}
}

type annotationJSON struct {
	Path       string  `json:"path"`
	StartLine  int     `json:"start_line"`
	EndLine    int     `json:"end_line"`
	Level      string  `json:"annotation_level"`
	Title      *string `json:"title"`
	Message    string  `json:"message"`
	RawDetails *string `json:"raw_details"`
}

func (c *call) annotations(j runJob) reply {
	if c.options.DenyAnnotations {
		return c.failure(http.StatusForbidden, "", "Resource not accessible by personal access token")
	}
	rows := window(j.Annotations, 0, maxAnnotations)
	return linkPage(c, "", rows, len(rows), func(a Annotation) annotationJSON {
		return annotationJSON{a.Path, a.Line, a.Line, a.Level, orNull(a.Title), a.Message, nil}
	})
}
