package testgitea

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"time"
)

// newClient uses no proxy, and keeps the session that Rerun needs.
func newClient() *http.Client {
	jar, _ := cookiejar.New(nil) // It cannot fail without options.
	return &http.Client{Transport: &http.Transport{}, Jar: jar, Timeout: time.Minute}
}

// Workflow is started by hand, and has one step in each job.
type Workflow struct {
	File, Name string
	Jobs       []string
}

func (w Workflow) yaml() string {
	var text strings.Builder
	fmt.Fprintf(&text, "name: %s\non: workflow_dispatch\njobs:\n", w.Name)
	for _, job := range w.Jobs {
		fmt.Fprintf(&text, "  %s:\n    runs-on: %s\n    steps:\n      - run: make %[1]s\n", job, runnerLabel)
	}
	return text.String()
}

// CreateRepo makes a private repository of User's.
func (s *Server) CreateRepo(name string, workflows ...Workflow) {
	s.t.Helper()
	repo := object{"name": name, "private": true, "auto_init": true, "default_branch": "main"}
	s.post("/api/v1/user/repos", bearing(s.Token), repo, nil)
	var files []object
	for _, w := range workflows {
		content := base64.StdEncoding.EncodeToString([]byte(w.yaml()))
		files = append(files, object{"operation": "create", "path": ".gitea/workflows/" + w.File, "content": content})
	}
	s.post(repoAPI(name)+"/contents", bearing(s.Token), object{"files": files, "message": "Add the workflows"}, nil)
}

// Commit adds a new file to main.
func (s *Server) Commit(repo, path, message string) {
	s.t.Helper()
	content := base64.StdEncoding.EncodeToString([]byte(message))
	s.post(repoAPI(repo)+"/contents/"+path, bearing(s.Token), object{"content": content, "message": message}, nil)
}

func repoAPI(name string) string { return "/api/v1/repos/" + User + "/" + name }

// Dispatch starts a run, whose jobs then wait for RunJobs.
func (s *Server) Dispatch(repo string, w Workflow) {
	s.t.Helper()
	s.post(repoAPI(repo)+"/actions/workflows/"+w.File+"/dispatches", bearing(s.Token), object{"ref": "refs/heads/main"}, nil)
}

// Rerun presses the button on the page of a run or job, which the API has no route for.
func (s *Server) Rerun(page string) {
	s.t.Helper()
	form := http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}
	s.send(http.MethodPost, s.URL+"/user/login", form, []byte(url.Values{"user_name": {User}, "password": {s.password}}.Encode()))
	address, err := url.Parse(page)
	s.must(err)
	header := http.Header{}
	for _, cookie := range s.client.Jar.Cookies(address) {
		if cookie.Name == "_csrf" {
			header.Set("X-Csrf-Token", cookie.Value)
		}
	}
	s.send(http.MethodPost, page+"/rerun", header, nil)
}
