package simci

import (
	"fmt"
	"math"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

const (
	githubWeb     = "https://github.com"
	hourlyQuota   = 5000
	githubPage    = 30
	githubMaxPage = 100
)

var githubRoutes = []route{
	{"actions/workflows", (*call).workflows},
	{"actions/workflows/*/runs", (*call).workflowRuns},
	{"actions/runs", func(c *call) reply { return c.workflowRunList(c.repoRuns()) }},
	{"actions/runs/*", withAttempt((*call).runDetails)},
	{"actions/runs/*/attempts/*", withAttempt((*call).runDetails)},
	{"actions/runs/*/jobs", withAttempt((*call).runJobs)},
	{"actions/runs/*/artifacts", withAttempt((*call).runArtifacts)},
	{"actions/jobs/*", withRunJob(func(c *call, j runJob) reply { return okJSON(c.runJobJSON(j)) })},
	{"actions/jobs/*/logs", withRunJob((*call).runJobLog)},
	{"actions/artifacts/*", withUpload(func(c *call, u upload) reply { return okJSON(c.uploadJSON(u)) })},
	{"actions/artifacts/*/zip", withUpload((*call).uploadDownload)},
	{"check-runs/*/annotations", withRunJob((*call).annotations)},
	{"pulls/*", (*call).pullRequest},
	{"compare/*", (*call).comparison},
	{"commits/*", (*call).commit},
}

func (c *call) github() reply {
	answer := c.githubRoute()
	if answer.status == http.StatusOK {
		tag := fmt.Sprintf(`W/"%x"`, digest(answer.body.String()))
		if c.request.Header.Get("If-None-Match") == tag {
			answer = reply{status: http.StatusNotModified, header: http.Header{}}
		}
		answer = answer.with("ETag", tag)
	}
	return answer.withQuota(hourlyQuota-1, time.Hour)
}

func (r reply) withQuota(remaining int64, reset time.Duration) reply {
	return r.with("X-RateLimit-Limit", decimal(hourlyQuota)).with("X-RateLimit-Remaining", decimal(remaining)).
		with("X-RateLimit-Used", decimal(hourlyQuota-remaining)).with("X-RateLimit-Resource", "core").
		with("X-RateLimit-Reset", decimal(time.Now().Add(reset+time.Second-1).Unix()))
}

func (c *call) githubRoute() reply {
	if c.request.UserAgent() == "" {
		return c.failure(http.StatusForbidden, "", "Request forbidden by administrative rules. Send a User-Agent header.")
	}
	if c.request.Header.Get("Authorization") != "" && !c.githubSignedIn() {
		return c.failure(http.StatusUnauthorized, "", "Bad credentials")
	}
	var name string
	if len(c.path) > 2 && c.path[0] == "api" && c.path[1] == "v3" {
		c.apiPrefix, c.path = "/api/v3", c.path[2:]
	}
	switch {
	case len(c.path) >= 3 && c.path[0] == "repos":
		name, c.path = c.path[1]+"/"+c.path[2], c.path[3:]
	case len(c.path) >= 2 && c.path[0] == "repositories":
		name, c.path = c.path[1], c.path[2:]
	}
	if c.repo = c.actions.repos[strings.ToLower(name)]; c.repo == nil || c.options.Private && !c.githubSignedIn() {
		return c.githubNotFound()
	}
	if name != decimal(c.repo.id) && !strings.EqualFold(name, c.repo.name) {
		return c.failure(http.StatusMovedPermanently, "", "Moved Permanently").with("Location", c.byRepoID(c.request.URL.Query()))
	}
	return c.dispatch(githubRoutes, c.path)
}

func (c *call) githubSignedIn() bool {
	scheme, token, _ := strings.Cut(c.request.Header.Get("Authorization"), " ")
	return c.options.GitHubToken == "" || token == c.options.GitHubToken && containsFold([]string{"bearer", "token"}, scheme)
}

func (c *call) githubNotFound() reply { return c.failure(http.StatusNotFound, "", "Not Found") }

func githubFailure(status int, _, message string) reply {
	return respondJSON(status, struct {
		Message string `json:"message"`
		Docs    string `json:"documentation_url"`
		Status  string `json:"status"`
	}{message, "https://docs.github.com/rest", strconv.Itoa(status)})
}

// byRepoID is the address that was asked for, with the repository as a number and with that query.
func (c *call) byRepoID(query url.Values) string {
	address := link(c.GitHubURL+c.apiPrefix, "repositories", c.repo.id)
	for _, segment := range c.path {
		address = link(address, segment)
	}
	return strings.TrimSuffix(address+"?"+query.Encode(), "?")
}

// api is an address in the repository that was asked for.
func (c *call) api(segments ...any) string {
	return link(c.GitHubURL+c.apiPrefix+"/repos/"+c.repo.name, segments...)
}

// pageWindow returns the page's number and size. Values that are not positive numbers are ignored.
func (c *call) pageWindow() (page, size int) {
	page, _ = strconv.Atoi(c.param("page"))
	size, _ = strconv.Atoi(c.param("per_page"))
	return min(max(page, 1), math.MaxInt32/githubMaxPage), pageSize(max(size, 0), githubPage, githubMaxPage, c.options.PageSize)
}

// linkPage sends one page of rows under that name with total_count, or bare if the name is empty.
func linkPage[T, U any](c *call, name string, rows []T, total int, convert func(T) U) reply {
	page, size := c.pageWindow()
	body := encode(mapped(window(rows, (page-1)*size, size), convert))
	if name != "" {
		body = fmt.Sprintf(`{"total_count":%d,%q:%s}`, total, name, body)
	}
	var links []string
	add := func(relation string, page int) {
		query := c.request.URL.Query()
		query.Set("page", strconv.Itoa(page))
		links = append(links, fmt.Sprintf("<%s>; rel=%q", c.byRepoID(query), relation))
	}
	if page > 1 {
		add("prev", page-1)
	}
	if last := (total + size - 1) / size; page < last {
		add("next", page+1)
		add("last", last)
	}
	if page > 1 {
		add("first", 1)
	}
	answer := ok(typeJSON, Text(body))
	if len(links) > 0 {
		answer = answer.with("Link", strings.Join(links, ", "))
	}
	return answer
}

func githubTime(t time.Time) *string {
	if t.IsZero() {
		return nil
	}
	return orNull(t.UTC().Format(time.RFC3339))
}

type identityJSON struct {
	ID     int64  `json:"id"`
	NodeID string `json:"node_id"`
	URL    string `json:"url"`
}

func identify(id int64, address string) identityJSON {
	return identityJSON{id, "N_" + decimal(id), address}
}

type stateJSON struct {
	Status     string  `json:"status"`
	Conclusion *string `json:"conclusion"`
}

type userJSON struct {
	ID    int64  `json:"id"`
	Login string `json:"login"`
}

func githubUser(login string) userJSON { return userJSON{numericID("user", login), login} }

type repoJSON struct {
	identityJSON
	Name     string   `json:"name"`
	FullName string   `json:"full_name"`
	Owner    userJSON `json:"owner"`
	Private  bool     `json:"private"`
	HTMLURL  string   `json:"html_url"`
}

func (c *call) repoJSON(repo *repository) repoJSON {
	owner, name, _ := strings.Cut(repo.name, "/")
	address := link(c.GitHubURL+c.apiPrefix, "repos", owner, name)
	return repoJSON{identify(repo.id, address), name, repo.name, githubUser(owner), c.options.Private, githubWeb + "/" + repo.name}
}
