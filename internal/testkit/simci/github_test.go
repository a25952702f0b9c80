package simci

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/hlx/hlx/internal/testkit/testenv"
)

var everyRunOption = RunSpec{PullRequest: 7, Rerun: true, RepeatedArtifact: true, RawArtifact: true}

func startGitHub(t *testing.T, options Options, spec RunSpec) (client, *Run) {
	t.Helper()
	c, run := start(t, options), GenerateRun(spec)
	c.AddRun(run)
	return c, run
}

func (c client) repo(format string, args ...any) string {
	return c.GitHubURL + "/repos/" + DefaultRepo + "/" + fmt.Sprintf(format, args...)
}

func (c client) total(address string) int {
	c.t.Helper()
	return read[struct {
		Total int `json:"total_count"`
	}](c, address).Total
}

// adaptOpenAPI returns an OpenAPI 3.0 schema as JSON Schema. A misspelt property is an error, and an absent one is not:
// the simulator leaves out the dozens of links that no client of it reads.
func adaptOpenAPI(value any) any {
	schema, out := value.(map[string]any), map[string]any{}
	for keyword, value := range schema {
		switch keyword {
		case "type", "enum":
			out[keyword] = value
		case "$ref":
			out[keyword] = strings.Replace(value.(string), "components/schemas", "definitions", 1)
		case "items":
			out[keyword] = adaptOpenAPI(value)
		case "properties":
			out[keyword], out["additionalProperties"] = adaptEach(value), false
		}
	}
	if schema["nullable"] == true {
		return map[string]any{"anyOf": []any{map[string]any{"type": "null"}, out}}
	}
	return out
}

func adaptEach(schemas any) map[string]any {
	out := map[string]any{}
	for name, schema := range schemas.(map[string]any) {
		out[name] = adaptOpenAPI(schema)
	}
	return out
}

func dig(value any, keys ...string) any {
	for _, key := range keys {
		value = value.(map[string]any)[key]
	}
	return value
}

// unasked matches the described routes that hlx never calls, and so are not simulated.
var unasked = regexp.MustCompile(`(\{run_id\}|\{attempt_number\}|\{step_number\})/logs$|\{attempt_number\}/jobs$|/check-runs$|\{repo\}$`)

func TestGitHubAnswersFitTheOpenAPIDescription(t *testing.T) {
	file, err := os.Open(testenv.Shared(t, "wire/openapi/github-actions.json"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	description, err := jsonschema.UnmarshalJSON(file)
	if err != nil {
		t.Fatal(err)
	}
	c, run := startGitHub(t, Options{}, everyRunOption)
	c.UpdateRun(run.ID, (*Run).startRerun)
	job := run.Attempts[0].Job(RunCompileJob).ID
	ids := strings.NewReplacer("{run_id}", decimal(run.ID), "{attempt_number}", "2", "{job_id}", decimal(job), "{check_run_id}", decimal(job),
		"{artifact_id}", decimal(run.Artifacts[0].ID), "{workflow_id}", "ci.yml", "{ref}", run.SHA, "{owner}/{repo}", DefaultRepo,
		"{archive_format}", "zip")
	for path, item := range dig(description, "paths").(map[string]any) {
		address, answer := c.GitHubURL+ids.Replace(path), dig(item, "get", "responses", "200")
		if unasked.MatchString(path) {
			continue
		}
		if answer == nil {
			c.get(c.location(address))
			continue
		}
		root := adaptOpenAPI(dig(answer, "content", "application/json", "schema")).(map[string]any)
		root["definitions"] = adaptEach(dig(description, "components", "schemas"))
		compiler := jsonschema.NewCompiler()
		if err := compiler.AddResource("urn:github", root); err != nil {
			t.Fatal(err)
		}
		schema := compiler.MustCompile("urn:github")
		if err := schema.Validate(read[any](c, address)); err != nil {
			t.Errorf("%s: %v", path, err)
		}
		if schema.Validate(map[string]any{"misspelt": true}) == nil {
			t.Errorf("the schema of %s accepts anything", path)
		}
	}
}

var nextLink = regexp.MustCompile(`<([^>]+)>; rel="next"`)

// walkRuns follows the links, and returns how many runs it saw and the last status.
func walkRuns(c client, address string) (runs, status int) {
	for {
		page, err := c.try(address)
		if err != nil {
			c.t.Fatal(err)
		}
		runs += strings.Count(page.body, `"run_number"`)
		next := nextLink.FindStringSubmatch(page.header.Get("Link"))
		if next == nil {
			return runs, page.status
		}
		address = next[1]
		contains(c.t, address, "/repositories/")
	}
}

func TestRunListsPageFilterAndStop(t *testing.T) {
	midnight := time.Date(2026, time.March, 1, 0, 0, 0, 0, time.UTC)
	for refuse, lastStatus := range map[bool]int{false: http.StatusOK, true: http.StatusUnprocessableEntity} {
		c := start(t, Options{RefusePastCap: refuse})
		for i := range 1050 {
			c.AddRun(GenerateRun(RunSpec{Seed: uint64(i), CreatedAt: midnight.Add(time.Duration(i) * time.Hour), Succeeded: i < 10}))
		}
		runs, status := walkRuns(c, c.repo("actions/runs?per_page=500&branch=main"))
		equal(t, "a filtered list", []int{runs, status}, []int{1000, lastStatus})
		runs, _ = walkRuns(c, c.repo("actions/workflows/ci.yml/runs?per_page=100"))
		equal(t, "an unfiltered list", runs, 1050)
		equal(t, "by conclusion", c.total(c.repo("actions/runs?status=success")), 10)
		for created, want := range map[string]int{
			"2026-03-01T01:00:00Z..2026-03-01T05:00:00+02:00": 3, "yesterday": 0,
		} {
			equal(t, created, c.total(c.repo("actions/runs?created=%s", url.QueryEscape(created))), want)
		}
	}
}

func TestRerunsAndETags(t *testing.T) {
	c, run := startGitHub(t, Options{}, RunSpec{})
	address := c.repo("actions/runs/%d", run.ID)
	tag := c.get(address).header.Get("ETag")
	c.expect(http.StatusNotModified, address, "If-None-Match", tag)
	c.get(address, "If-None-Match", strings.TrimPrefix(tag, "W/"))

	c.UpdateRun(run.ID, (*Run).startRerun)
	contains(t, c.get(address, "If-None-Match", tag).body, `"run_attempt":2`, `"conclusion":null`)
	equal(t, "jobs", mapped([]string{"/jobs", "/jobs?filter=all"}, func(s string) int { return c.total(address + s) }), []int{6, 12})
	log := c.repo("actions/jobs/%d/logs", run.Job(RunTestJob).ID)
	c.expect(http.StatusNotFound, c.location(log))
	c.FinishRun(run.ID, Success)
	c.get(c.location(log))
	contains(t, c.get(address).body, `"conclusion":"success"`)
	contains(t, c.get(address+"/attempts/1").body, `"conclusion":"failure"`)
	c.expect(http.StatusNotFound, address+"/attempts/3")
}

func TestGitHubDownloads(t *testing.T) {
	c, run := startGitHub(t, Options{GitHubToken: "secret"}, everyRunOption)
	token := []string{"Authorization", "Bearer secret"}
	log := c.repo("actions/jobs/%d/logs", run.Job(RunCompileJob).ID)
	c.expect(http.StatusForbidden, log)
	c.expect(http.StatusUnauthorized, log, "Authorization", "Bearer wrong")
	blob := c.location(log, token...)
	c.expect(http.StatusForbidden, blob, token...)
	text := c.get(blob).body
	contains(t, text, "##[error]"+RunCompileError, "\n"+byteOrderMark, "Post job cleanup.")
	equal(t, "a BOM at the start", strings.HasPrefix(text, byteOrderMark), true)

	artifact := func(name string) string { return c.repo("actions/artifacts/%d/zip", run.Artifact(name).ID) }
	contains(t, unzip(t, c.get(c.location(artifact(RunTestArtifact), token...)).body)[RunTestReport], RunFailedTest, "<failure")
	contains(t, c.get(c.location(artifact(RunRawArtifact), token...)).body[:5], "<?xml")

	c.UpdateRun(run.ID, func(r *Run) { r.LogsExpired, r.Artifacts[0].Expired = true, true })
	c.expect(http.StatusGone, log, token...)
	c.expect(http.StatusGone, artifact(RunTestArtifact), token...)
}

func TestRepositoriesAreApartAndCanBeRenamed(t *testing.T) {
	c, run := startGitHub(t, Options{}, RunSpec{})
	other := GenerateRun(RunSpec{Seed: 1, Repo: "acme/api"})
	c.AddRun(other)
	c.expect(http.StatusNotFound, c.repo("actions/runs/%d", other.ID))
	c.expect(http.StatusNotFound, c.repo("actions/jobs/%d", other.Job(RunTestJob).ID))
	c.get(c.GitHubURL + "/api/v3/repos/ACME/Web/actions/runs")
	c.RenameRepo(DefaultRepo, "acme/site")
	moved := c.expect(http.StatusMovedPermanently, c.repo("actions/runs/%d", run.ID))
	contains(t, c.get(moved.header.Get("Location")).body, `"full_name":"acme/site"`)
}

func TestGitHubRateLimits(t *testing.T) {
	c := start(t, Options{})
	c.Inject(Fault{Host: GitHub, Kind: FaultPrimaryLimit, Times: 1, RetryAfter: time.Minute})
	got := c.expect(http.StatusForbidden, c.repo("actions/runs"))
	equal(t, "headers", []string{got.header.Get("X-RateLimit-Remaining"), got.header.Get("Retry-After")}, []string{"0", ""})
	contains(t, got.body, "API rate limit exceeded")
	c.get(c.repo("actions/runs"))
}
