package simci

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"
)

const (
	helixVersion     = "2019-06-17"
	defaultHelixJobs = 20
)

// helixRoutes follow /api/ or /api/{version}/.
var helixRoutes = []route{
	{"jobs", (*call).jobList},
	{"jobs/*/details", withJob((*call).jobDetails)},
	{"jobs/*/results", withJob((*call).resultsContainer)},
	{"jobs/*/workitems", withJob((*call).itemList)},
	{"jobs/*/workitems/*", withItem((*call).itemDetails)},
	{"jobs/*/workitems/*/console", withItem((*call).console)},
	{"jobs/*/workitems/*/files", withItem((*call).fileList)},
	{"jobs/*/workitems/*/files/**", withItem((*call).namedFile)},
}

// helixJob is a job with the build that sent it.
type helixJob struct {
	*HelixJob
	build *Build
}

func (c *call) helix() reply {
	if c.options.HelixToken != "" && c.request.Header.Get("Authorization") != "" && !c.signedIn() {
		return c.failure(http.StatusUnauthorized, "", "The access token is not valid.")
	}
	if _, versioned := matchPath("api/"+helixVersion+"/**", c.path); versioned {
		return c.dispatch(helixRoutes, c.path[2:])
	}
	if c.path[0] != "api" {
		return c.notFound("", "page")
	}
	if c.param("api-version") != helixVersion {
		c.reject("api-version")
	}
	return c.dispatch(helixRoutes, c.path[1:])
}

func helixFailure(status int, _, message string) reply {
	return respondJSON(status, struct {
		Message    string
		ActivityID string `json:"ActivityId"`
		Errors     []string
	}{message, guid("activity", message), []string{}})
}

func (c *call) signedIn() bool {
	return c.request.Header.Get("Authorization") == "token "+c.options.HelixToken
}

func (c *call) private(job helixJob) bool {
	return job.Private || c.options.Private && c.options.HelixToken != ""
}

func (c *call) visible(job helixJob) bool { return !c.private(job) || c.signedIn() }

func (c *call) helixJob(id string) (job helixJob, found bool) {
	for _, b := range c.builds {
		if match := find(b.HelixJobs, func(j *HelixJob) bool { return strings.EqualFold(j.ID, id) }); match != nil {
			return helixJob{match, b}, true
		}
	}
	return job, false
}

// withJob answers for a private job as it does for an unknown one.
func withJob(handle func(*call, helixJob) reply) func(*call) reply {
	return func(c *call) reply {
		job, found := c.helixJob(c.args[0])
		if !found || !c.visible(job) {
			return c.notFound("", "job "+c.args[0])
		}
		return handle(c, job)
	}
}

type jobJSON struct {
	Name                 string
	QueueID              string `json:"QueueId"`
	Source, Type, Build  string
	Creator              string
	Created, Finished    *string
	InitialWorkItemCount int
	Properties           map[string]string
	Errors               []string
	DetailsURL           string `json:"DetailsUrl,omitempty"`
	WaitURL              string `json:"WaitUrl"`
}

func (c *call) helixURL(job helixJob, segments ...any) string {
	return link(link(c.HelixURL, "api", "jobs", job.ID), segments...) + "?api-version=" + helixVersion
}

func (c *call) jobSummary(job helixJob) jobJSON {
	b := job.build
	properties := map[string]string{
		"BuildId": decimal(b.ID), "BuildNumber": b.Number, "DefinitionName": b.Definition.Name, "Project": b.Project,
		"CollectionUri": link(c.AzdoURL, b.Org) + "/",
	}
	maps.Copy(properties, job.Properties)
	return jobJSON{
		Name: job.ID, QueueID: job.Queue, Source: b.HelixSource(), Type: "test/functional/cli/", Creator: "dotnet-bot",
		Created: helixTime(job.Created), Finished: helixTime(job.Finished), InitialWorkItemCount: len(job.WorkItems),
		Properties: properties, Errors: []string{}, DetailsURL: c.helixURL(job, "details"), WaitURL: c.helixURL(job, "wait"),
	}
}

// HelixSource is the Source of the Helix jobs that the build sends.
func (b *Build) HelixSource() string {
	prefix, repository := "ci", b.Repository
	if strings.EqualFold(b.Project, "internal") {
		prefix, repository = "official", strings.ReplaceAll(repository, "/", "-")
	}
	if b.Reason == "pullRequest" {
		prefix = "pr"
	}
	return strings.Join([]string{prefix, b.Project, repository, b.Branch}, "/")
}

func (c *call) jobList() reply {
	jobs := []jobJSON{}
	for _, b := range slices.Backward(c.builds) {
		if !allows(c.query["source"], b.HelixSource()) || !allows(c.query["properties[buildid]"], decimal(b.ID)) {
			continue
		}
		for i := range b.HelixJobs {
			if job := (helixJob{&b.HelixJobs[i], b}); c.visible(job) {
				jobs = append(jobs, c.jobSummary(job))
			}
		}
	}
	return okJSON(window(jobs, 0, cmp.Or(c.number("count"), defaultHelixJobs)))
}

func (c *call) jobDetails(job helixJob) reply {
	details := struct {
		jobJSON
		QueueAlias, DockerTag, JobList string
		WorkItems                      struct {
			Unscheduled, Waiting, Running, Finished int
			ListURL                                 string `json:"ListUrl"`
		}
	}{jobJSON: c.jobSummary(job), QueueAlias: job.Queue}
	details.DetailsURL = ""
	details.JobList = link(c.BlobURL, helixContainer+job.ID, "job-list.json") + plainQuery
	counts := &details.WorkItems
	counts.ListURL = c.helixURL(job, "workitems")
	// The service never counts this one down.
	counts.Unscheduled = len(job.WorkItems)
	for _, item := range job.items() {
		switch {
		case item.ended():
			counts.Finished++
		case item.State == "Running":
			counts.Running++
		case item.State == "Waiting":
			counts.Waiting++
		}
	}
	return okJSON(details)
}

func (c *call) resultsContainer(job helixJob) reply {
	return okJSON(struct {
		URI       string `json:"ResultsUri"`
		Signature string `json:"ResultsUriRSAS"`
	}{link(c.BlobURL, helixContainer+job.ID), c.sign(helixContainer + job.ID)})
}

func helixTime(t time.Time) *string {
	if t.IsZero() {
		return nil
	}
	return new(t.UTC().Format("2006-01-02T15:04:05.0000000-07:00"))
}

func helixSpan(from, to time.Time) *string {
	if from.IsZero() || to.IsZero() {
		return nil
	}
	d := to.Sub(from)
	return new(fmt.Sprintf("%02d:%02d:%02d.%07d", d/time.Hour, d/time.Minute%60, d/time.Second%60, d%time.Second/100))
}
