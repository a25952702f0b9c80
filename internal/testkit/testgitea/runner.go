package testgitea

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/hlx/hlx/internal/testkit/testenv"
)

const (
	runnerLabel   = "stand-in"
	runnerService = "/api/actions/runner.v1.RunnerService/"
	uploadService = "/twirp/github.actions.results.api.v1.ArtifactService/"
)

// Outcome is what a job does. The zero Outcome passes, with one line of log.
type Outcome struct {
	Failed bool
	Log    []string
	// Report, if set, is uploaded as junit.xml in the artifact test-results.
	Report string
}

// task is one execution of a job, as a runner is given it.
type task struct {
	ID      string
	Context struct {
		Job   string
		RunID string `json:"run_id"`
		Token string `json:"gitea_runtime_token"`
	}
}

func (s *Server) registerRunner() {
	var registration struct{ Token string }
	s.post("/api/v1/admin/actions/runners/registration-token", bearing(s.Token), nil, &registration)
	var answer struct{ Runner struct{ UUID, Token string } }
	runner := object{"name": runnerLabel, "token": registration.Token, "labels": []string{runnerLabel}}
	s.post(runnerService+"Register", http.Header{}, runner, &answer)
	s.runner = http.Header{"X-Runner-Uuid": {answer.Runner.UUID}, "X-Runner-Token": {answer.Runner.Token}}
}

// RunJobs takes that many waiting jobs, and reports for each the outcome under its name. It runs no command.
func (s *Server) RunJobs(count int, outcomes map[string]Outcome) {
	s.t.Helper()
	for range count {
		var answer struct{ Task *task }
		testenv.Eventually(s.t, "a job to run", func() bool {
			s.post(runnerService+"FetchTask", s.runner, object{"tasksVersion": 0}, &answer)
			return answer.Task != nil
		})
		s.finish(answer.Task, outcomes[answer.Task.Context.Job])
	}
}

func (s *Server) finish(job *task, outcome Outcome) {
	if outcome.Report != "" {
		s.upload(job, outcome.Report)
	}
	now, result := time.Now().UTC(), "RESULT_SUCCESS"
	if outcome.Failed {
		result = "RESULT_FAILURE"
	}
	var rows []object
	for _, line := range append([]string{"make " + job.Context.Job}, outcome.Log...) {
		rows = append(rows, object{"time": now, "content": line})
	}
	s.post(runnerService+"UpdateLog", s.runner, object{"taskId": job.ID, "rows": rows, "noMore": true}, nil)
	step := object{"result": result, "startedAt": now, "stoppedAt": now, "logLength": len(rows)}
	state := object{"id": job.ID, "result": result, "stoppedAt": now, "steps": []object{step}}
	s.post(runnerService+"UpdateTask", s.runner, object{"state": state}, nil)
}

// upload speaks the protocol of actions/upload-artifact v4, whose artifacts are the only ones that the API lists.
func (s *Server) upload(job *task, report string) {
	var archive bytes.Buffer
	writer := zip.NewWriter(&archive)
	member, err := writer.Create("junit.xml")
	s.must(err)
	_, err = member.Write([]byte(report))
	s.must(err)
	s.must(writer.Close())

	artifact := object{"name": "test-results", "workflowRunBackendId": job.Context.RunID, "workflowJobRunBackendId": job.ID, "version": 4}
	var created struct{ SignedUploadURL string }
	s.post(uploadService+"CreateArtifact", bearing(job.Context.Token), artifact, &created)
	s.send(http.MethodPut, created.SignedUploadURL+"&comp=block", http.Header{}, archive.Bytes())
	delete(artifact, "version")
	artifact["size"], artifact["hash"] = strconv.Itoa(archive.Len()), fmt.Sprintf("sha256:%x", sha256.Sum256(archive.Bytes()))
	s.post(uploadService+"FinalizeArtifact", bearing(job.Context.Token), artifact, nil)
}
