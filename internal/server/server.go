// Package server offers the tools to a team over HTTP. Every request passes one gate, which checks where it comes
// from, who sent it and how often, and leaves one audit line. docs/server.md is the manual.
package server

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/hlx/hlx/collector/daemon"
	"github.com/hlx/hlx/internal/app/toolsets"
	"github.com/hlx/hlx/internal/ci/tools/publishtools"
	"github.com/hlx/hlx/internal/config/settings"
	"github.com/hlx/hlx/internal/gitops/ollama"
	"github.com/hlx/hlx/internal/gitops/tools/infra"
	"github.com/hlx/hlx/internal/server/dashboard"
	"github.com/hlx/hlx/internal/server/tokens"
	"github.com/hlx/hlx/internal/storage/fileio"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/tools"
)

const (
	maxBodyBytes   = 4 << 20
	maxHeaderBytes = 64 << 10

	headerTimeout = 10 * time.Second
	bodyTimeout   = time.Minute
	idleTimeout   = 2 * time.Minute
	shutdownGrace = 25 * time.Second
)

// Options configure a server.
type Options struct {
	Settings settings.Settings
	// Getenv supplies HLX_API_KEY, the model's settings and the server's own provider credentials.
	Getenv  func(string) string
	Version string
	// Toolsets is a comma list.
	Toolsets string

	Addr            string
	TLSCert, TLSKey string
	// PublicURL is the address that callers use, where that is not Addr.
	PublicURL      string
	Hosts, Origins []string

	OAuth OAuth
	// AllowAnonymous admits callers without a token, on loopback, although tokens exist.
	AllowAnonymous bool
	// PublicDashboard admits anyone to the dashboard's pages, and to nothing else.
	PublicDashboard bool
	// RequireOwnCredentials keeps the server's provider credentials from callers.
	RequireOwnCredentials bool
	// RateLimit is each caller's requests a minute, or 0 for no limit.
	RateLimit        int
	MinClientVersion string
	CallTimeout      time.Duration

	// Jobs reads the condition of a daemon's jobs for the dashboard. It is nil if there is no daemon to show.
	Jobs func() (daemon.Status, error)
	// Audit gets a JSON line for each request, and Log what an operator should know.
	Audit io.Writer
	Log   func(format string, args ...any)
}

// Server is one listener and the evidence behind it.
type Server struct {
	Options
	tools    toolsets.Set
	listener net.Listener
	site     site
	tokens   tokens.Store
	apiKey   string
	oauth    *issuer
	// sawTokens stays set, so that losing the tokens' folder does not open the server.
	sawTokens atomic.Bool
	minClient release
	evidence  backend
	private   privatePaths
	limiter   *limiter
	audit     *auditLog
	turns     *turns
	// model, repoName and firstIndex are for the deployment's routes. firstIndex is closed when indexAhead has ended.
	model      ollama.Config
	repoName   string
	firstIndex chan struct{}
	// stopping ends the streams that would otherwise hold a shutdown up.
	stopping context.Context
}

// Listen checks the options, opens the evidence and binds the address. The caller then calls Serve.
func Listen(ctx context.Context, options Options) (*Server, error) {
	s := &Server{
		Options: options, tokens: tokens.In(options.Settings.DataDir), firstIndex: make(chan struct{}),
		limiter: newLimiter(options.RateLimit), turns: newTurns(concurrentCalls(options.Settings)), stopping: ctx,
	}
	address, err := net.ResolveTCPAddr("tcp", s.Addr)
	if err != nil {
		return nil, fmt.Errorf("--addr: %w; write host:port, such as 127.0.0.1:3001", err)
	}
	if err := s.configure(ctx, address); err != nil {
		return nil, err
	}
	if s.evidence, err = openEvidence(s.Options); err != nil {
		return nil, err
	}
	if err = s.chooseTools(); err == nil {
		err = s.bind(address)
	}
	if err != nil {
		s.evidence.close()
		return nil, err
	}
	return s, nil
}

// chooseTools asks the evidence as it is at the start, so that every caller is listed the same tools.
func (s *Server) chooseTools() error {
	held, err := s.evidence.lease(nil)
	if err != nil {
		return err
	}
	defer held.release()
	env := *held.env
	if s.tools, err = toolsets.Offered(s.Toolsets, &env); err != nil {
		return err
	}
	// Only a server has a dashboard to publish to.
	if publish := publishtools.Tool(); hasToolset(s.tools, publish.Toolset) {
		s.tools = append(s.tools, publish)
	}
	text.Sort(s.tools, func(a, b tools.Tool) int { return strings.Compare(a.Name, b.Name) })
	env.Caller.Remote = true
	s.private, s.repoName = newPrivatePaths(s.Settings, env.Checkout.Path), infra.RepoPath(&env)
	if s.offersInfra() {
		s.model, err = ollama.ReadConfig(s.Getenv)
	}
	return err
}

func hasToolset(set toolsets.Set, name string) bool {
	return slices.ContainsFunc(set, func(tool tools.Tool) bool { return toolsets.Of(tool) == name })
}

// checkRuntime goes by the toolsets that were asked for, so that installing a program cannot be what stops a server.
func (s *Server) checkRuntime() error {
	chosen, err := toolsets.Select(s.Toolsets)
	if s.RequireOwnCredentials && hasToolset(chosen, infra.RuntimeToolset) {
		return errors.New("--require-own-credentials cannot hold with the toolset infra-runtime, whose programs use the server's own " +
			"kubeconfig and cloud credentials for every caller; leave one of the two out")
	}
	return err
}

func (s *Server) configure(ctx context.Context, address *net.TCPAddr) (err error) {
	if s.site, err = newSite(s.Options, address); err != nil {
		return err
	}
	if s.apiKey, err = readAPIKey(s.Getenv); err != nil {
		return err
	}
	if s.minClient, err = parseMinimum(s.MinClientVersion); err != nil {
		return err
	}
	if err := cmp.Or(s.checkExposure(), s.checkRuntime()); err != nil {
		return err
	}
	s.audit = newAuditLog(s.Audit, s.Log)
	s.oauth, err = discover(ctx, s.OAuth, s.site)
	return err
}

// checkExposure refuses to let other machines in without authentication.
func (s *Server) checkExposure() error {
	if !s.site.exposed {
		return nil
	}
	if s.AllowAnonymous {
		return errors.New("--allow-anonymous is for loopback only; --public-dashboard opens the dashboard alone")
	}
	// A damaged record is reported when its token is shown.
	held, _ := s.tokens.List()
	for _, token := range held {
		if token.Check(time.Now()) == nil {
			return nil
		}
	}
	if s.apiKey == "" && s.OAuth.Issuer == "" {
		return errors.New("hlx does not serve beyond loopback without authentication; run hlx token create, set HLX_API_KEY or give --oauth-issuer")
	}
	return nil
}

func (s *Server) bind(address *net.TCPAddr) (err error) {
	var certificate tls.Certificate
	if s.site.tls {
		if certificate, err = tls.LoadX509KeyPair(s.TLSCert, s.TLSKey); err != nil {
			return fmt.Errorf("--tls-cert and --tls-key must name a PEM certificate and its key: %w", err)
		}
	}
	if s.listener, err = net.ListenTCP("tcp", address); err != nil {
		return fmt.Errorf("%w; choose another address with --addr", err)
	}
	if s.site.tls {
		s.listener = tls.NewListener(s.listener, &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12})
	}
	return nil
}

// URL is the address that was bound.
func (s *Server) URL() string { return s.site.scheme() + "://" + s.listener.Addr().String() }

// Serve answers until the context given to Listen ends, and then gives the calls in flight time to finish.
func (s *Server) Serve() error {
	defer s.evidence.close()
	calls, abandon := context.WithCancel(context.WithoutCancel(s.stopping))
	go s.indexAhead(calls)
	defer func() {
		abandon()
		<-s.firstIndex
	}()
	web := &http.Server{
		Handler: s.routes(), BaseContext: func(net.Listener) context.Context { return calls },
		MaxHeaderBytes: maxHeaderBytes, ReadHeaderTimeout: headerTimeout, ReadTimeout: bodyTimeout,
		WriteTimeout: s.CallTimeout + bodyTimeout, IdleTimeout: idleTimeout, ErrorLog: log.New(fileio.WriterFunc(s.logLine), "", 0),
		DisableGeneralOptionsHandler: true,
	}
	s.announce()
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(s.listener) }()
	select {
	case err := <-failed:
		return err
	case <-s.stopping.Done():
	}
	s.Log("Stopping: calls in flight have %s to finish.", shutdownGrace)
	defer time.AfterFunc(shutdownGrace, abandon).Stop()
	patience, cancel := context.WithTimeout(context.WithoutCancel(s.stopping), shutdownGrace+3*time.Second)
	defer cancel()
	return cmp.Or(web.Shutdown(patience), web.Close())
}

func (s *Server) announce() {
	if s.isProtected() {
		s.Log("Callers need a token.")
	} else {
		s.Log("Any program on this machine may call without a token.")
	}
	if s.site.exposed && !s.site.tls && (s.site.public == nil || s.site.public.Scheme != "https") {
		s.Log("Warning: tokens cross the network in clear text; give --tls-cert and --tls-key, or an https --public-url behind a proxy.")
	}
	s.Log("Listening on %s", s.URL())
}

func (s *Server) routes() http.Handler {
	routes := http.NewServeMux()
	mcp := s.serveMCP()
	routes.Handle("/mcp", s.guard(mcpRoute, mcp))
	routes.Handle("/mcp/{$}", s.guard(mcpRoute, mcp))
	routes.Handle("POST /{$}", s.guard(mcpRoute, mcp))
	routes.Handle("/api/tools/{name}", s.guard(apiRoute, s.serveTool))
	routes.Handle("GET /api/evidence/{id}", s.guard(evidenceRoute, s.serveEvidence))
	routes.Handle("GET /metrics", s.guard(metricsRoute, plain(s.audit.metrics())))
	routes.Handle("GET /healthz", s.guard(healthRoute, s.serveHealth))
	routes.Handle("/.well-known/", s.guard(metadataRoute, s.serveMetadata))
	routes.Handle("/", s.guard(viewRoute, s.serveDashboard()))
	if s.offersInfra() {
		s.addRESTRoutes(routes)
	}
	// The mux answers some requests by itself, such as one with an unclean path.
	unrouted := s.guard(redirectRoute, plain(routes))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		handler, _ := routes.Handler(r)
		if _, ok := handler.(guarded); ok {
			routes.ServeHTTP(w, r)
		} else {
			unrouted.ServeHTTP(w, r)
		}
	})
}

func (s *Server) serveDashboard() func(*visit) {
	env := func(r *http.Request) (*tools.Env, error) { return s.envOf(visitOf(r.Context())) }
	pages := dashboard.New(dashboard.Options{Env: env, Jobs: s.Jobs})
	return func(v *visit) {
		if v.allows(http.MethodGet, http.MethodHead) && s.takeTurn(v) {
			pages.ServeHTTP(v, v.request)
		}
	}
}

func plain(handler http.Handler) func(*visit) {
	return func(v *visit) { handler.ServeHTTP(v, v.request) }
}

func (s *Server) logLine(line []byte) (int, error) {
	s.Log("%s", bytes.TrimSuffix(line, []byte("\n")))
	return len(line), nil
}
