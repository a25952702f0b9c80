package simci

import (
	"cmp"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
)

// maxFiltered is where a filtered list of runs ends, whatever its total_count.
const maxFiltered = 1000

// runAttempt is a run as of one attempt, numbered from 1.
type runAttempt struct {
	*Run
	number int
	// named is set when the path gave the number.
	named bool
}

func latestOf(r *Run) runAttempt { return runAttempt{Run: r, number: len(r.Attempts)} }

func (a runAttempt) attempt() *Attempt { return &a.Attempts[a.number-1] }

// owns reports whether r is a current run of the repository that was asked for.
func (c *call) owns(r *Run) bool {
	return r != nil && r.Repo == c.repo.name && c.actions.runs[r.ID] == r
}

func withAttempt(handle func(*call, runAttempt) reply) func(*call) reply {
	return func(c *call) reply {
		r := c.actions.runs[argID(c.args[0])]
		if !c.owns(r) {
			return c.githubNotFound()
		}
		a := latestOf(r)
		if len(c.args) > 1 {
			a.number, a.named = int(argID(c.args[1])), true
		}
		if a.number < 1 || a.number > len(r.Attempts) {
			return c.githubNotFound()
		}
		return handle(c, a)
	}
}

// repoRuns returns the repository's runs, newest first.
func (c *call) repoRuns() (runs []*Run) {
	for _, r := range c.actions.runs {
		if c.owns(r) {
			runs = append(runs, r)
		}
	}
	slices.SortFunc(runs, func(a, b *Run) int { return cmp.Or(b.CreatedAt.Compare(a.CreatedAt), cmp.Compare(b.ID, a.ID)) })
	return runs
}

func (c *call) workflows() reply {
	var workflows []Workflow
	for _, r := range c.repoRuns() {
		if !slices.Contains(workflows, r.Workflow) {
			workflows = append(workflows, r.Workflow)
		}
	}
	type workflowJSON struct {
		Workflow
		State string `json:"state"`
	}
	return linkPage(c, "workflows", workflows, len(workflows), func(w Workflow) workflowJSON { return workflowJSON{w, "active"} })
}

// workflowRuns knows a workflow by its id or its file's name, never by its own name.
func (c *call) workflowRuns() reply {
	runs := slices.DeleteFunc(c.repoRuns(), func(r *Run) bool {
		return c.args[0] != decimal(r.Workflow.ID) && c.args[0] != path.Base(r.Workflow.Path)
	})
	if len(runs) == 0 {
		return c.githubNotFound()
	}
	return c.workflowRunList(runs)
}

// runFilters give the values of a run that each filter accepts.
var runFilters = map[string]func(*Run) []string{
	"branch":   func(r *Run) []string { return []string{r.Branch} },
	"event":    func(r *Run) []string { return []string{r.Event} },
	"actor":    func(r *Run) []string { return []string{r.Actor} },
	"head_sha": func(r *Run) []string { return []string{r.SHA} },
	"status":   func(r *Run) []string { return []string{r.Latest().Status, r.Latest().Conclusion} },
}

func (c *call) workflowRunList(runs []*Run) reply {
	filtered := false
	for name, values := range runFilters {
		if want := c.param(name); want != "" {
			runs, filtered = slices.DeleteFunc(runs, func(r *Run) bool { return !slices.Contains(values(r), want) }), true
		}
	}
	if created := c.param("created"); created != "" {
		within := parseCreated(created)
		runs, filtered = slices.DeleteFunc(runs, func(r *Run) bool { return !within(r.CreatedAt) }), true
	}
	total := len(runs) + c.options.Overcount
	if filtered {
		if page, size := c.pageWindow(); (page-1)*size >= maxFiltered {
			if c.options.RefusePastCap {
				return c.failure(http.StatusUnprocessableEntity, "", "Only the first 1000 results are available.")
			}
			total = 0
		}
		runs = window(runs, 0, maxFiltered)
	}
	return linkPage(c, "workflow_runs", runs, total, func(r *Run) workflowRunJSON { return c.workflowRunJSON(latestOf(r)) })
}

// parseCreated reads a range of seconds, FROM..TO. What it cannot read matches nothing, and is no error.
func parseCreated(filter string) func(time.Time) bool {
	first, last, _ := strings.Cut(filter, "..")
	from, fromErr := time.Parse(time.RFC3339, first)
	to, toErr := time.Parse(time.RFC3339, last)
	return func(t time.Time) bool { return fromErr == nil && toErr == nil && !t.Before(from) && !t.After(to) }
}

type workflowRunJSON struct {
	identityJSON
	stateJSON
	Name            string     `json:"name"`
	Title           string     `json:"display_title"`
	Path            string     `json:"path"`
	WorkflowID      int64      `json:"workflow_id"`
	CheckSuiteID    int64      `json:"check_suite_id"`
	Number          int64      `json:"run_number"`
	Attempt         int        `json:"run_attempt"`
	Event           string     `json:"event"`
	Branch          string     `json:"head_branch"`
	SHA             string     `json:"head_sha"`
	CreatedAt       *string    `json:"created_at"`
	StartedAt       *string    `json:"run_started_at"`
	UpdatedAt       *string    `json:"updated_at"`
	Actor           userJSON   `json:"actor"`
	PullRequests    []pullJSON `json:"pull_requests"`
	HeadCommit      commitJSON `json:"head_commit"`
	Repository      repoJSON   `json:"repository"`
	HeadRepository  repoJSON   `json:"head_repository"`
	HTMLURL         string     `json:"html_url"`
	JobsURL         string     `json:"jobs_url"`
	LogsURL         string     `json:"logs_url"`
	ArtifactsURL    string     `json:"artifacts_url"`
	PreviousAttempt *string    `json:"previous_attempt_url"`
}

type pullJSON struct {
	ID     int64  `json:"id"`
	Number int    `json:"number"`
	URL    string `json:"url"`
}

type commitJSON struct {
	ID        string  `json:"id"`
	Message   string  `json:"message"`
	Timestamp *string `json:"timestamp"`
}

func (c *call) runDetails(a runAttempt) reply { return okJSON(c.workflowRunJSON(a)) }

func (c *call) workflowRunJSON(a runAttempt) workflowRunJSON {
	attempt, address := a.attempt(), c.api("actions", "runs", a.ID)
	own, created, head := address, a.CreatedAt, c.repo
	if a.named {
		own, created = link(address, "attempts", a.number), attempt.StartedAt.Add(time.Second)
	}
	pulls := []pullJSON{}
	if a.Fork {
		head = &repository{c.repo.id + 1, "fork/" + path.Base(a.Repo)}
	} else if a.PullRequest != 0 {
		pulls = append(pulls, pullJSON{numericID("pull", a.PullRequest), a.PullRequest, c.api("pulls", a.PullRequest)})
	}
	var previous string
	if a.number > 1 {
		previous = link(address, "attempts", a.number-1)
	}
	return workflowRunJSON{
		identityJSON: identify(a.ID, address), stateJSON: stateJSON{attempt.Status, orNull(attempt.Conclusion)},
		Name: cmp.Or(a.RunName, a.Workflow.Name), Title: cmp.Or(a.RunName, a.Title),
		Path: a.Workflow.Path, WorkflowID: a.Workflow.ID, CheckSuiteID: a.ID * 3,
		Number: a.Number, Attempt: a.number, Event: a.Event, Branch: a.Branch, SHA: a.SHA,
		CreatedAt: githubTime(created), StartedAt: githubTime(attempt.StartedAt), UpdatedAt: githubTime(attempt.UpdatedAt),
		Actor: githubUser(a.Actor), PullRequests: pulls, HeadCommit: commitJSON{a.SHA, a.Title, githubTime(a.CreatedAt)},
		Repository: c.repoJSON(c.repo), HeadRepository: c.repoJSON(head), HTMLURL: a.URL(), PreviousAttempt: orNull(previous),
		JobsURL: own + "/jobs", LogsURL: own + "/logs", ArtifactsURL: address + "/artifacts",
	}
}

// pullRequest describes an open pull request by its runs: it was opened with the first, and its head is the last one's.
func (c *call) pullRequest() reply {
	runs := slices.DeleteFunc(c.repoRuns(), func(r *Run) bool { return r.PullRequest == 0 || strconv.Itoa(r.PullRequest) != c.args[0] })
	if len(runs) == 0 {
		return c.failure(http.StatusNotFound, "", "Not Found")
	}
	last, from := runs[0], c.repo
	if last.Fork {
		from = &repository{c.repo.id + 1, "fork/" + path.Base(last.Repo)}
	}
	type headJSON struct {
		Ref  string   `json:"ref"`
		SHA  string   `json:"sha"`
		Repo repoJSON `json:"repo"`
	}
	return okJSON(struct {
		Number    int      `json:"number"`
		CreatedAt *string  `json:"created_at"`
		Head      headJSON `json:"head"`
	}{last.PullRequest, githubTime(runs[len(runs)-1].CreatedAt), headJSON{last.Branch, last.SHA, c.repoJSON(from)}})
}
