package azdo

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/providers"
)

// suspect is a job or step that may hold the cause of the build's failure, with its record.
type suspect struct {
	*providers.Job
	record Record
	// owner is the job that it is a step of, or itself.
	owner *providers.Job
}

// explain adds its trouble to each of the jobs that did not pass, and returns the work items that failed for them.
// jobs are those of attempts, in the same order.
func (r *runReader) explain(ctx context.Context, attempts []attempt, jobs []providers.Job, gaps *providers.Gaps) ([]providers.Job, error) {
	r.explained, r.suspects, r.results = true, nil, nil
	for i, a := range attempts {
		if job := &jobs[i]; r.run.Counts(job.Outcome) {
			r.explainJob(a, job)
		}
	}
	items := &workItems{source: r.reader.Source, byID: map[string]*providers.Job{}}
	if err := items.findAmong(ctx, r.suspects, gaps); err != nil {
		return nil, err
	}
	if err := r.readResults(ctx, items, gaps); err != nil {
		return nil, err
	}
	return items.jobs(ctx, gaps)
}

// explainJob describes a job's failed steps, and then the job itself.
func (r *runReader) explainJob(a attempt, job *providers.Job) {
	before := len(r.suspects)
	for i := range job.Steps {
		if step := &job.Steps[i]; r.run.IsFailure(step.Outcome) {
			r.describeTrouble(a.steps[i], step)
			r.suspects = append(r.suspects, suspect{step, a.steps[i].Record, job})
		}
	}
	r.describeTrouble(a, job)
	moveAgentTrouble(a.Record, &job.Trouble)
	// A job's log only repeats those of its steps.
	if len(r.suspects) > before || job.Outcome != providers.Failed || job.Cause != "" {
		job.Log = nil
	}
	stopped := slices.IndexFunc(job.Steps, func(step providers.Job) bool { return step.Outcome == providers.Cancelled })
	if stopped >= 0 && job.Cause != "" && job.Steps[stopped].Log != nil {
		job.More = r.call("azdo_log", "logId", a.steps[stopped].Log.ID, "tailLines", 50).Reading(job.Steps[stopped].Log.Key)
	}
	if job.Kind != providers.KindGroup && a.Unsuccessful() || len(job.Issues) > 0 {
		r.suspects = append(r.suspects, suspect{job, a.Record, job})
	} else {
		job.Trouble = providers.Trouble{}
	}
}

func (r *runReader) describeTrouble(a attempt, job *providers.Job) {
	for _, issue := range a.Issues {
		if issue.IsError() {
			job.Issues = append(job.Issues, issue.Message)
		}
	}
	raised, _ := a.IssueCounts()
	job.MoreIssues = raised > len(job.Issues)
	job.Status = fmt.Sprintf("The %s ended as %s, and no cause was found.", strings.ToLower(a.Type), a.Result)
	if len(job.Issues) > 0 {
		job.Status += " Its last error: " + job.Issues[len(job.Issues)-1]
	}
	job.More = r.call("azdo_timeline", "recordId", a.ID, "timelineId", a.timeline, "projection", "full")
	if job.Log != nil {
		job.Log.More = providers.NewCall("extract_failure_signal", "run", r.run.URL, "logId", a.Log.ID).Reading(job.Log.Key)
	}
}

var (
	lostAgent = text.LazyRegexp(`(?i)stopped hearing from agent|request to deprovision|while provisioning resources|` +
		`lost communication with the server|agent (did not connect|request is not running)|no agent found in pool|no hosted parallelism`)
	jobTimeout = text.LazyRegexp(`(?i)ran longer than the maximum time|exceeded the maximum execution time`)
	agentName  = text.LazyRegexp(`(hearing from |running on )agent .+?(\. Verify| ran longer| has exceeded)`)
)

// moveAgentTrouble moves what the service says of a job's agent from its issues to its status. A lost agent is often
// only a warning, and often reported twice.
func moveAgentTrouble(job Record, trouble *providers.Trouble) {
	isAboutAgent := func(text string) bool { return lostAgent().MatchString(text) || jobTimeout().MatchString(text) }
	texts := slices.Clone(trouble.Issues)
	for _, issue := range job.Issues {
		texts = append(texts, issue.Message)
	}
	at := slices.IndexFunc(texts, isAboutAgent)
	if at < 0 || !job.Is("Job") {
		return
	}
	trouble.Cause = providers.CauseInfrastructure
	if jobTimeout().MatchString(texts[at]) {
		trouble.Cause = providers.CauseTimeout
	}
	// Agents' names have shapes that no general rule knows, and would keep alike failures apart.
	trouble.Status = agentName().ReplaceAllString(texts[at], "${1}the agent${2}")
	trouble.Issues = slices.DeleteFunc(trouble.Issues, isAboutAgent)
}
