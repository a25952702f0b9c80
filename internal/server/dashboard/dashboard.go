// Package dashboard renders the pages that people read: builds, their failures and logs. A page is HTML and CSS alone,
// and all that it shows is read through the request's tools.Env.
package dashboard

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/hlx/hlx/collector/daemon"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
)

// Options configure the pages.
type Options struct {
	// Env returns what the request's caller may read. It must stay usable until the request ends.
	Env func(*http.Request) (*tools.Env, error)
	// Jobs reads the condition of a daemon's jobs. It is nil if there is no daemon to show.
	Jobs func() (daemon.Status, error)
}

// New returns the handler of every page. It checks no credential. Links are relative, so a proxy can add a prefix.
func New(options Options) http.Handler {
	mux := http.NewServeMux()
	for pattern, build := range map[string]pageFunc{
		"/{$}": overviewPage, "/build": buildPage, "/log": logPage, "/search": searchPage, "/published": publishedPage,
		"/jobs": options.jobsPage,
		"/": func(*http.Request, *tools.Env) (page, error) {
			return page{}, refusal{http.StatusNotFound, errors.New("there is no page at this address")}
		},
	} {
		mux.HandleFunc("GET "+pattern, options.handle(func(w http.ResponseWriter, r *http.Request, env *tools.Env) error {
			p, err := build(r, env)
			if err == nil {
				send(w, r, http.StatusOK, p.about(env))
			}
			return err
		}))
	}
	mux.HandleFunc("GET /runs/{id}", options.handle(followLink))
	mux.HandleFunc("GET /raw", options.handle(sendRawLog))
	return mux
}

type pageFunc func(*http.Request, *tools.Env) (page, error)

func (o Options) handle(serve func(http.ResponseWriter, *http.Request, *tools.Env) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", policy+"; frame-ancestors 'none'")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "no-referrer")
		// What a page holds depends on who asks.
		header.Set("Cache-Control", "no-store")
		env, err := o.Env(r)
		if err == nil {
			err = serve(w, r, env)
		}
		if err != nil {
			p := problemOf(err)
			send(w, r, p.status, page{Template: "problem", Title: p.Title, Body: p}.about(env))
		}
	}
}

func send(w http.ResponseWriter, r *http.Request, status int, p page) {
	var out bytes.Buffer
	p.Root = rootFrom(r.URL.EscapedPath())
	if err := p.render(&out); err != nil {
		http.Error(w, fmt.Sprint("the page could not be rendered: ", err), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = out.WriteTo(w) // The reader has left.
}

// refusal is an error of the request.
type refusal struct {
	status int
	error
}

func badRequest(err error) error { return refusal{http.StatusBadRequest, err} }

// problem is an error as a page shows it.
type problem struct {
	Title, Kind, Message string
	// Command would collect what is missing.
	Command string
	status  int
}

func problemOf(err error) *problem {
	p := &problem{Title: "This could not be shown", Message: string(tools.Shown(err.Error())), status: http.StatusInternalServerError}
	if refused, ok := errors.AsType[refusal](err); ok {
		p.Title, p.status = http.StatusText(refused.status), refused.status
		return p
	}
	failure := providers.AsError(err)
	if failure == nil {
		p.Message = text.WithoutPaths(p.Message)
		return p
	}
	p.Kind, p.Message = string(failure.Kind), string(tools.Shown(failure.Message))
	if recovery := failure.Resource.Recovery; recovery != nil {
		// The message leads up to the command.
		p.Message, p.Command = strings.TrimSuffix(p.Message, recovery.Command), recovery.Command
	}
	if failure.Replayed {
		p.Message += " (The provider said so at " + when(failure.RecordedAt.Time) + ", when the snapshot was collected.)"
	}
	switch failure.Kind {
	case providers.NotInSnapshot:
		p.Title, p.status = "Not in this snapshot", http.StatusNotFound
	case providers.NotFound:
		p.Title, p.status = "The provider does not have it", http.StatusNotFound
	case providers.AccessDenied:
		p.Title, p.status = "Access was denied", http.StatusForbidden
	default:
		p.Title, p.status = "The provider did not answer", http.StatusBadGateway
	}
	return p
}

func (o Options) jobsPage(*http.Request, *tools.Env) (page, error) {
	p := page{Template: "jobs", Title: "Jobs", Section: "jobs"}
	if o.Jobs == nil {
		return p, nil
	}
	status, err := o.Jobs()
	p.Body = &status
	return p, err
}
