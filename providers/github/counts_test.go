package github_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/hlx/hlx/internal/testkit/testenv"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/github"
)

var countedRun = github.RunRef{Repo: github.Repo{Owner: "acme", Name: "web"}, ID: 7}

func TestACountOverTheJobsOfAFailedRun(t *testing.T) {
	const failed, cancelled = `{"id":1,"conclusion":"failure"}`, `{"id":2,"conclusion":"cancelled"}`
	for name, c := range map[string]struct {
		total int
		rows  string
		whole bool
	}{
		"one over":                  {2, failed, true},
		"two over":                  {3, failed, false},
		"no rows":                   {1, "", false},
		"a row came twice":          {2, failed + "," + failed, false},
		"the failed job is missing": {2, cancelled, false},
	} {
		source := testenv.Source{}
		source.Put(countedRun.Ref(), `{"id":7,"status":"completed","conclusion":"failure"}`)
		source.Put(countedRun.JobsRef(), fmt.Sprintf(`{"total_count":%d,"jobs":[%s]}`, c.total, c.rows))
		if _, err := providers.All(github.Reader{Source: source, RunRef: countedRun}.Jobs(t.Context())); (err == nil) != c.whole {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestACountOneOverTheArtifacts(t *testing.T) {
	source := testenv.Source{}
	source.Put(countedRun.ArtifactsRef(), `{"total_count":2,"artifacts":[{"id":1}]}`)
	if rows, err := (github.Reader{Source: source, RunRef: countedRun}).Artifacts(t.Context()); len(rows) != 1 || err != nil {
		t.Errorf("got %v, %v", rows, err)
	}
}

func TestAnExpiredLogOfAJobWithoutStepsIsMissing(t *testing.T) {
	job := github.Job{State: github.State{Status: github.Completed, Conclusion: github.Failure}, Steps: []github.Step{}}
	for status, never := range map[int]bool{http.StatusNotFound: true, http.StatusGone: false} {
		err := &providers.Error{Kind: providers.NotFound, HTTPStatus: status}
		if got := github.HadNoLog(t.Context(), testenv.Source{}, countedRun.Repo, job, err); got != never {
			t.Errorf("after a %d, got %t", status, got)
		}
	}
}

func TestALoopbackServerThatIsNotGitHubHasItsOwnLinks(t *testing.T) {
	const path = "/acme/web/actions/runs/7"
	site := github.Site{BaseURL: "http://127.0.0.1:8"}
	for host, want := range map[string]string{"https://github.com": "https://github.com", "https://git.example": site.BaseURL} {
		page := site.PageURL(countedRun, github.Run{HTMLURL: host + path})
		if run, err := site.ResolveLink(t.Context(), providers.Evidence{}, page); page != want+path || run.Run != countedRun {
			t.Errorf("a run on %s is at %s, which reads as %v, %v", host, page, run, err)
		}
	}
}
