// Package testgitea runs a real Gitea on loopback for a test, with a stand-in for its runner.
package testgitea

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hlx/hlx/internal/testkit/testenv"
)

const (
	// User owns every repository.
	User = "dev"
	// PageSize is the most rows that the server sends at once, so that short lists have several pages.
	PageSize = 2
)

const configuration = `WORK_PATH = %s
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %s
ROOT_URL = %s/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
[api]
MAX_RESPONSE_ITEMS = %d
[picture]
DISABLE_GRAVATAR = true
[cron.update_checker]
ENABLED = false
[actions]
DEFAULT_ACTIONS_URL = self
[log]
LEVEL = Warn
`

// Server is a running Gitea, which stops when its test ends.
type Server struct {
	// URL is its root, and Token is User's.
	URL, Token string

	t            testing.TB
	program, dir string
	password     string
	client       *http.Client
	runner       http.Header
}

// Start skips the test if gitea is not installed.
func Start(t testing.TB) *Server {
	t.Helper()
	s := &Server{t: t, program: testenv.Program(t, "gitea"), password: rand.Text(), client: newClient()}
	s.configure()
	s.administer("migrate")
	created := strings.Fields(s.administer("admin", "user", "create", "--admin", "--username", User, "--email", User+"@example.com",
		"--password", s.password, "--must-change-password=false", "--access-token"))
	s.Token = created[len(created)-1]
	s.must(testenv.Serve(t, s.command("web"), func() bool {
		response, err := s.client.Get(s.URL + "/api/healthz")
		return err == nil && response.Body.Close() == nil
	}))
	s.registerRunner()
	return s
}

// configure makes a folder outside the test's own, which only the tester may enter.
func (s *Server) configure() {
	var err error
	s.dir, err = os.MkdirTemp("", "gitea")
	s.must(err)
	s.t.Cleanup(func() { _ = os.RemoveAll(s.dir) })
	port := testenv.FreePort(s.t)
	s.URL = "http://127.0.0.1:" + port
	text := fmt.Sprintf(configuration, s.dir, port, s.URL, PageSize)
	s.must(os.WriteFile(s.path("app.ini"), []byte(text), 0o600))
	s.must(handOver(s.dir, s.path("app.ini")))
	s.program, err = reachable(s.program, s.dir)
	s.must(err)
}

func (s *Server) path(name string) string { return filepath.Join(s.dir, name) }

func (s *Server) command(args ...string) *exec.Cmd {
	command := exec.Command(s.program, append([]string{"--config", s.path("app.ini")}, args...)...)
	// The proxy is the server itself, so that nothing it might ask for can leave the machine.
	command.Env = []string{"HOME=" + s.dir, "USER=gitea", "PATH=" + os.Getenv("PATH"), "HTTP_PROXY=" + s.URL, "HTTPS_PROXY=" + s.URL}
	command.Dir = s.dir
	confine(command)
	return command
}

func (s *Server) administer(args ...string) string {
	output, err := s.command(args...).CombinedOutput()
	if err != nil {
		s.t.Fatalf("gitea %s: %v\n%s", args[0], err, output)
	}
	return string(output)
}

func (s *Server) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// object is a request's JSON body.
type object = map[string]any

// post sends JSON, and decodes the answer into result unless that is nil.
func (s *Server) post(route string, header http.Header, body object, result any) {
	s.t.Helper()
	data, err := json.Marshal(body)
	s.must(err)
	header.Set("Content-Type", "application/json")
	if answer := s.send(http.MethodPost, s.URL+route, header, data); result != nil {
		s.must(json.Unmarshal(answer, result))
	}
}

func (s *Server) send(method, address string, header http.Header, body []byte) []byte {
	s.t.Helper()
	request, err := http.NewRequest(method, address, bytes.NewReader(body))
	s.must(err)
	request.Header = header
	response, err := s.client.Do(request)
	s.must(err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode >= http.StatusBadRequest {
		s.t.Fatalf("%s %s: %s (%v): %.500s", method, request.URL.Path, response.Status, err, answer)
	}
	return answer
}

func bearing(token string) http.Header { return http.Header{"Authorization": {"Bearer " + token}} }
