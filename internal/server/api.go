package server

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"net/http"
	"time"

	"github.com/hlx/hlx/internal/gitops/evidence"
	"github.com/hlx/hlx/internal/text/logtext"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
)

// kindFailed is the kind of an error that is not about evidence, such as a bad argument.
const kindFailed = "failed"

// serveTool answers with what hlx call prints.
func (s *Server) serveTool(v *visit) {
	// The error shortens the name, after which a token would not be recognised.
	tool, err := s.tools.Find(s.maskSecrets(v.request.PathValue("name")))
	if err != nil {
		v.refuse(refusalf(http.StatusNotFound, "no_tool", "%v", err))
		return
	}
	v.line.Action = "api." + tool.Name
	body, ok := s.readJSON(v)
	if !ok || !s.permits(v, tool) {
		return
	}
	env := s.begin(v)
	if env == nil {
		return
	}
	switch reply, err := tool.Reply(v.request.Context(), env, body); {
	case err != nil:
		s.writeFailure(v, err)
	case reply.IsJSON:
		v.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(v, reply.Text+"\n")
	default:
		v.Header().Set("Content-Type", "text/plain; charset=utf-8")
		_, _ = io.WriteString(v, reply.Text)
	}
}

// serveEvidence sends an evidence file whole, as a download: a browser must not render what a build wrote.
func (s *Server) serveEvidence(v *visit) {
	env, err := s.envOf(v)
	if err != nil {
		s.writeFailure(v, err)
		return
	}
	file, receipt, err := env.Delivery.Open(v.request.Context(), v.request.PathValue("id"))
	if err != nil {
		s.writeFailure(v, err)
		return
	}
	defer file.Close()
	v.Header().Set("Content-Type", "application/octet-stream")
	v.Header().Set("Content-Disposition", "attachment")
	v.Header().Set("ETag", `"`+receipt.SHA256+`"`)
	http.ServeContent(v, v.request, "", time.Time{}, file)
}

type failureEnvelope struct {
	OK    bool `json:"ok"`
	Error any  `json:"error"`
	// Detail repeats the message where clients of the deployment's routes look for it.
	Detail string `json:"detail,omitempty"`
}

func (v *visit) writeEnvelope(status int, failure any, message string) {
	envelope := failureEnvelope{Error: failure}
	if v.route == restRoute {
		envelope.Detail = message
	}
	writeJSON(v, status, envelope)
}

type plainFailure struct {
	Kind    string `json:"kind"`
	Message string `json:"message"`
}

// writeFailure leaves 401, 403 and 429 to the server's own refusals, so that a client can tell them from a provider's.
func (s *Server) writeFailure(v *visit, err error) {
	stopped := context.Cause(v.request.Context())
	if failed := tools.AsFailed(err); failed != nil && stopped == nil {
		v.noteFailure(nil)
		writeJSON(v, http.StatusUnprocessableEntity, hiddenJSON{failed.Answer, s.private})
		return
	}
	if err = s.private.hideIn(cmp.Or(stopped, err)); s.writeModelFailure(v, err) {
		return
	}
	failure := providers.AsError(err)
	v.noteFailure(failure)
	status, shown := http.StatusBadGateway, any(failure)
	switch {
	case failure == nil:
		if status, shown = http.StatusBadRequest, (plainFailure{kindFailed, logtext.Clean(err.Error())}); stopped != nil {
			status = http.StatusGatewayTimeout
		}
	case failure.Kind == providers.NotFound || failure.Kind == providers.NotInSnapshot:
		status = http.StatusNotFound
	case failure.Kind == providers.AccessDenied && failure.Provider == evidence.Provider:
		// A withheld file is the caller's wrong choice, and no failure of a service.
		status = http.StatusBadRequest
	case failure.RetryAfterSeconds > 0:
		v.Header().Set("Retry-After", fmt.Sprintf("%.0f", math.Ceil(failure.RetryAfterSeconds)))
	}
	v.writeEnvelope(status, shown, logtext.Clean(err.Error()))
}

func writeJSON(w http.ResponseWriter, status int, value any) {
	data, err := tools.Marshal(value)
	if err != nil {
		http.Error(w, "The answer cannot be written as JSON: "+err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	// A caller who has gone needs no answer.
	_, _ = w.Write(append(data, '\n'))
}
