// Package simci simulates Azure DevOps, Helix, GitHub Actions and their blob storage on loopback, awkward habits
// included.
//
// Start a Server, then Add builds from Generate or FromRecording, and AddRun runs from GenerateRun, or write either by
// hand. The package imports nothing of the clients that it tests, and has only the routes and filters that they use.
// Every method of Server is safe for concurrent use.
package simci

import (
	"crypto/rand"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

// Options say how the services behave. The zero value serves everything to anyone, at once.
type Options struct {
	// Token is the Azure DevOps PAT or bearer token. When set, test routes need it and a wrong one is always refused.
	Token string
	// HelixToken is the key that shows private Helix jobs.
	HelixToken string
	// GitHubToken, when set, is needed for GitHub's logs and artifacts, and a wrong one is always refused.
	GitHubToken string
	// Private makes build routes need Token, every Helix job need HelixToken, and every GitHub repository 404 without
	// GitHubToken, where those are set.
	Private bool
	// IgnoreSuppress redirects a refused request to the sign-in page even if it asked for a 401.
	IgnoreSuppress bool
	// Latency delays every answer.
	Latency time.Duration
	// PageSize shortens the pages of builds, definitions and changes, and all of GitHub's.
	PageSize int
	// TestPageSize shortens the pages of test runs and results.
	TestPageSize int
	// OmitExitCodes leaves ExitCode out of Helix's work item lists.
	OmitExitCodes bool
	// PlainLinks gives the files of public Helix jobs links with no signature.
	PlainLinks bool
	// RefusePastCap answers a page past the 1,000th filtered workflow run with 422, in place of an empty page.
	RefusePastCap bool
	// DenyAnnotations answers GitHub's annotations with 403, as for some fine-grained tokens.
	DenyAnnotations bool
	// AzdoServerVersion, when set, makes Azure DevOps a server of one's own, below /tfs and with that latest API
	// version: 6.1 for Server 2020, and 5.0 or 5.1 for 2019.
	AzdoServerVersion float64
	// Overcount is added to the total_count of GitHub's lists of runs.
	Overcount int
}

// Host names a listener.
type Host string

// The listeners.
const (
	Azdo   Host = "azdo"
	Helix  Host = "helix"
	GitHub Host = "github"
	Blob   Host = "blob"
)

// Request is a request that a listener received. Path and Query are as sent, still escaped.
type Request struct {
	Host             Host
	Path, Query      string
	HasAuthorization bool
}

// String returns the path and query.
func (r Request) String() string { return r.Path + "?" + r.Query }

// Server is the running simulator.
type Server struct {
	// AzdoURL, HelixURL and GitHubURL are the values for HLX_AZDO_URL, HLX_HELIX_URL and GITHUB_API_URL.
	AzdoURL, HelixURL, GitHubURL, BlobURL string

	options    Options
	signingKey string
	listeners  []*http.Server
	serving    sync.WaitGroup

	// model guards the fields below it. It is released before a body is written.
	model    sync.RWMutex
	builds   []*Build
	projects map[project]bool
	actions  actions

	traffic   sync.Mutex
	requests  []Request
	onRequest func(Request)
	latency   time.Duration
	faults    faultSet
}

// service is one listener. A new provider adds one to Server.services.
type service struct {
	host Host
	// address is the Server's field for its URL.
	address *string
	// handle runs while the model is locked for reading.
	handle func(*call) reply
	// failure is an error in the host's own form. Not every host has a use for kind.
	failure func(status int, kind, message string) reply
	// params are all that a query may have. Any other is refused, since a filter that was ignored could hide a client's fault.
	params string
}

func (s *Server) services() []service {
	return []service{
		{Azdo, &s.AzdoURL, (*call).azdo, azdoFailure, azdoParams},
		{Helix, &s.HelixURL, (*call).helix, helixFailure, "api-version source properties[buildid] count"},
		{GitHub, &s.GitHubURL, (*call).github, githubFailure, "page per_page limit filter created branch event actor head_sha status"},
		{Blob, &s.BlobURL, (*call).blob, blobFailure, "sv se sr sp sig helixlogtype"},
	}
}

// project is an organisation with a project's name or id, in lower case.
type project struct{ org, nameOrID string }

// Start listens on a free port of 127.0.0.1 for each service.
func Start(options Options) (*Server, error) {
	s := &Server{options: options, latency: options.Latency, projects: map[project]bool{}, signingKey: rand.Text()}
	s.actions, s.faults.cleared = newActions(), make(chan struct{})
	s.addProject(DefaultOrg, DefaultProject, projectID(DefaultOrg, DefaultProject))
	for _, service := range s.services() {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			s.Close()
			return nil, fmt.Errorf("the simulator cannot listen on loopback: %w", err)
		}
		*service.address = "http://" + listener.Addr().String()
		server := &http.Server{
			Handler:           http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { s.serve(service, w, r) }),
			ReadHeaderTimeout: time.Minute,
		}
		s.listeners = append(s.listeners, server)
		s.serving.Go(func() { _ = server.Serve(listener) })
	}
	if options.AzdoServerVersion != 0 {
		s.AzdoURL += "/" + serverDirectory
	}
	return s, nil
}

// Close stops the listeners and drops their connections. It may be called again.
func (s *Server) Close() {
	for _, server := range s.listeners {
		_ = server.Close()
	}
	s.serving.Wait()
}

// Env returns the NAME=value pairs that point hlx at the simulator.
func (s *Server) Env() []string {
	env := []string{"HLX_AZDO_URL=" + s.AzdoURL, "HLX_HELIX_URL=" + s.HelixURL, "GITHUB_API_URL=" + s.GitHubURL}
	if s.options.Token != "" {
		env = append(env, "AZDO_TOKEN="+s.options.Token)
	}
	if s.options.HelixToken != "" {
		env = append(env, "HELIX_ACCESS_TOKEN="+s.options.HelixToken)
	}
	if s.options.GitHubToken != "" {
		env = append(env, "GITHUB_TOKEN="+s.options.GitHubToken)
	}
	return env
}

// Add serves b, in place of any build of its organisation with the same id.
func (s *Server) Add(b *Build) {
	s.model.Lock()
	defer s.model.Unlock()
	b.fill()
	s.addProject(b.Org, b.Project, b.ProjectID)
	s.builds = slices.DeleteFunc(s.builds, func(old *Build) bool {
		return old.ID == b.ID && strings.EqualFold(old.Org, b.Org)
	})
	s.builds = append(s.builds, b)
}

func (s *Server) addProject(org, name, id string) {
	s.projects[project{strings.ToLower(org), strings.ToLower(name)}] = true
	s.projects[project{strings.ToLower(org), strings.ToLower(id)}] = true
}

// Update changes the first build with that id between requests. Bodies already being sent are not affected.
// It panics if no such build was added, and change must not call the server.
func (s *Server) Update(id int64, change func(*Build)) {
	s.model.Lock()
	defer s.model.Unlock()
	i := slices.IndexFunc(s.builds, func(b *Build) bool { return b.ID == id })
	if i < 0 {
		panic(fmt.Sprintf("simci: build %d was never added", id))
	}
	b := s.builds[i]
	change(b)
	b.fill()
	s.addProject(b.Org, b.Project, b.ProjectID)
}

// SetLatency delays every later answer by d.
func (s *Server) SetLatency(d time.Duration) {
	s.traffic.Lock()
	defer s.traffic.Unlock()
	s.latency = d
}

// Requests returns what was received since the start or the last reset, in order of arrival.
func (s *Server) Requests() []Request {
	s.traffic.Lock()
	defer s.traffic.Unlock()
	return slices.Clone(s.requests)
}

// ResetRequests forgets the requests so far.
func (s *Server) ResetRequests() {
	s.traffic.Lock()
	defer s.traffic.Unlock()
	s.requests = nil
}

// OnRequest calls hook before each request is answered, in place of any earlier hook. Calls may be concurrent.
// The hook may block, and may call the server: its changes apply to that very request.
func (s *Server) OnRequest(hook func(Request)) {
	s.traffic.Lock()
	defer s.traffic.Unlock()
	s.onRequest = hook
}

func (s *Server) serve(of service, w http.ResponseWriter, r *http.Request) {
	request := Request{of.host, r.URL.EscapedPath(), r.URL.RawQuery, r.Header.Get("Authorization") != ""}
	s.traffic.Lock()
	s.requests = append(s.requests, request)
	hook := s.onRequest
	s.traffic.Unlock()
	if hook != nil {
		hook(request)
	}

	s.traffic.Lock()
	fault, cleared, latency := s.faults.next(request), s.faults.cleared, s.latency
	s.traffic.Unlock()
	select {
	case <-time.After(latency):
	case <-r.Context().Done():
		return
	}

	c := newCall(s, of, r)
	if fault != nil {
		fault.serve(w, c, cleared)
		return
	}
	c.answer().send(w)
}
