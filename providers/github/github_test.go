package github_test

import (
	"context"
	"encoding/json"
	"iter"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/hlx/hlx/internal/testkit/testenv"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/github"
)

var web = github.Repo{Owner: "acme", Name: "web"}

// nothing holds no evidence and can fetch none, so that the number on a page of Gitea's resolves to no run.
type nothing struct{}

func (nothing) Open(context.Context, providers.Key) (providers.Body, error) {
	return nil, os.ErrNotExist
}

func (nothing) List(context.Context, providers.Key) iter.Seq2[providers.Entry, error] {
	return func(func(providers.Entry, error) bool) {}
}

func TestResolveLink(t *testing.T) {
	run := github.RunRef{Repo: web, ID: 42}
	for _, c := range []struct {
		base, text string
		want       github.Link
	}{
		{"", " <https://github.com/acme/web/actions/runs/42?pr=3#summary> ", github.Link{Run: run}},
		{"", "github.com/acme/web/actions/runs/42/attempts/2", github.Link{Run: run, Attempt: 2}},
		{"", "https://www.github.com/acme/web/actions/runs/42/job/7#step:3:9", github.Link{Run: run, JobID: 7}},
		{"", "https://api.github.com/repos/acme/web/actions/runs/42/jobs", github.Link{Run: run}},
		{"https://git.example/api/v3", "https://git.example/acme/web/actions/runs/42/", github.Link{Run: run}},
		{"https://git.example/api/v3", "https://git.example/api/v3/repos/acme/web/actions/runs/42", github.Link{Run: run}},
		{"https://api.acme.ghe.com", "https://acme.ghe.com/acme/web/actions/runs/42", github.Link{Run: run}},
		{"http://127.0.0.1:9", "https://github.com/acme/web/actions/runs/42", github.Link{Run: run}},
		{"https://git.example/api/v3", "https://github.com/acme/web/actions/runs/42", github.Link{}},
		{"https://git.example/forge/api/v1", "https://git.example/forge/api/v1/repos/acme/web/actions/runs/42", github.Link{Run: run}},
		{"https://git.example/forge/api/v1", "https://git.example/forge/acme/web/actions/runs/42", github.Link{}},
		{"https://git.example/forge/api/v1", "https://git.example/forge/repos/acme/web/actions/runs/42", github.Link{}},
		{"", "https://me:secret@git.example/acme/web/actions/runs/42?token=secret", github.Link{}},
		{"", "https://github.com/acme/web/actions/runs/42x", github.Link{}},
		{"", "https://github.com/acme/web/actions/runs/99999999999999999999", github.Link{}},
		{"", "https://github.com/acme/web/pull/42", github.Link{}},
	} {
		got, err := github.Site{BaseURL: c.base}.ResolveLink(t.Context(), providers.Evidence{Source: nothing{}, Held: nothing{}, Catalog: nothing{}}, c.text)
		if got != c.want || (err != nil) != (c.want == github.Link{}) || err != nil && strings.Contains(err.Error(), "secret") {
			t.Errorf("%q on %q: %+v, %v", c.text, c.base, got, err)
		}
	}
}

func TestLooksLikeTestReport(t *testing.T) {
	for want, names := range map[bool]string{
		true:  "junit-linux JUnitXML surefire-reports TestResults test_results_3 unit-test-report pytest-results results.trx xUnit testresults",
		false: "dist coverage latest-results matrix-build linuxunits test-binaries attestation-report",
	} {
		for name := range strings.FieldsSeq(names) {
			if (github.Artifact{Name: name}).LooksLikeTestReport() != want {
				t.Errorf("%s: want %t", name, want)
			}
		}
	}
}

func TestLatestKeepsJobsThatWereNotRunAgain(t *testing.T) {
	got := github.Latest([]github.Job{{ID: 1, Name: "a"}, {ID: 2, Name: "b", RunAttempt: 1}, {ID: 3, Name: "b", RunAttempt: 2}, {ID: 4, Name: "b", RunAttempt: 2}})
	if len(got) != 3 || got[0].ID != 1 || got[1].ID != 3 {
		t.Errorf("got %+v", got)
	}
}

func TestNormalize(t *testing.T) {
	typed, err := github.Query{Repo: github.Repo{Owner: "Acme", Name: "Web"}, Branch: " refs/heads/main", Status: "Failure", Workflow: ".github/workflows/ci.yml"}.Normalize()
	plain, _ := github.Query{Repo: web, Branch: "main", Status: "failure", Workflow: "ci.yml"}.Normalize()
	if err != nil || typed.Hash() != plain.Hash() || len(plain.Hash()) != 32 {
		t.Errorf("%s differs from %s: %v", typed.Encode(), plain.Encode(), err)
	}
	for _, bad := range []github.Query{{}, {Repo: web, Status: "failed"}, {Repo: web, HeadSHA: "abc1234"}, {Repo: web, Last: "soon"}, {Repo: web, SchemaVersion: 2}} {
		if _, err := bad.Normalize(); err == nil {
			t.Errorf("%s was accepted", bad.Encode())
		}
	}
}

func TestCovers(t *testing.T) {
	type q = github.Query
	for _, c := range []struct {
		set, asked q
		want       bool
	}{
		{q{}, q{Branch: "main", Last: "1h"}, true},
		{q{Status: "completed", Last: "7d"}, q{Status: "failure", Last: "24h"}, true},
		{q{Status: "failure"}, q{Status: "completed"}, false},
		{q{Status: "completed"}, q{Status: "queued"}, false},
		{q{Last: "7d"}, q{}, false},
		{q{Branch: "main"}, q{}, false},
		{q{Workflow: "ci.yml"}, q{Workflow: "CI"}, false},
	} {
		if got := (github.HeldSet{RunSet: github.RunSet{Query: c.set}, CapturedAt: time.Now()}).Covers(c.asked); got != c.want {
			t.Errorf("%s covers %s: %t", c.set.Encode(), c.asked.Encode(), got)
		}
	}
}

func TestRecordingsDecode(t *testing.T) {
	decode := func(name string, into any) {
		data, err := os.ReadFile(testenv.Shared(t, "wire/github/"+name+".json"))
		if err == nil {
			err = json.Unmarshal(data, into)
		}
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
	}
	for _, name := range []string{"run-get-attempt2", "run-attempt-get-2", "run-get-cancelled", "run-get-failure", "run-get-fork-pr"} {
		var run github.Run
		if decode(name, &run); run.ID == 0 || run.Epoch() == "" || run.CreatedAt.IsZero() {
			t.Errorf("%s: %+v", name, run)
		}
	}
	for _, name := range []string{"runs-list", "runs-list-startup-failure", "jobs-list-2021", "jobs-list-cancelled", "jobs-list-matrix", "artifacts-list"} {
		var page github.Page
		if decode(name, &page); len(page.Runs)+len(page.Jobs)+len(page.Artifacts) == 0 {
			t.Errorf("%s has no rows", name)
		}
	}
	decode("annotations-list", new([]github.Annotation))
}
