package helixtools

import (
	"net/url"
	"strings"

	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/helix"
)

// JobParam is the parameter of every tool that takes a job.
type JobParam struct {
	JobID string `json:"jobId" required:"true" doc:"Job GUID or URL"`
}

// ItemParams name one work item.
type ItemParams struct {
	JobParam
	WorkItem string `json:"workItem" doc:"Name, unless the URL has it"`
}

// job is a reader that also writes the job's links.
type job struct {
	helix.Reader
	ref     helix.JobRef
	baseURL string
}

// baseURL is the service's address for links in answers.
func baseURL(env *tools.Env) string {
	base := env.Endpoints[helix.Provider]
	if base == "" || providers.StandsInForHosted(base) {
		return helix.PublicURL
	}
	return strings.TrimRight(base, "/")
}

func (p JobParam) job(env *tools.Env) (job, error) {
	ref, err := helix.ParseJobRef(p.JobID)
	return job{Reader: helix.Reader{Source: env.Source, JobID: ref.JobID}, ref: ref, baseURL: baseURL(env)}, err
}

func (p ItemParams) item(env *tools.Env) (job, string, error) {
	job, err := p.job(env)
	if err != nil {
		return job, "", err
	}
	name, err := job.ref.Item(p.WorkItem)
	return job, name, err
}

func (j job) detailsURL() string { return j.baseURL + "/api/jobs/" + j.JobID + "/details" }

func (j job) itemURL(workItem string) string {
	return j.baseURL + "/api/2019-06-17/jobs/" + j.JobID + "/workitems/" + url.PathEscape(workItem)
}

// tempPrefix starts the names of the job's temporary files and folders.
func (j job) tempPrefix() string { return "helix-" + j.JobID[:8] + "-" }

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }
