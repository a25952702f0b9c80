package server

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hlx/hlx/internal/app/toolsets"
	"github.com/hlx/hlx/internal/gitops/tools/infra"
	"github.com/hlx/hlx/internal/text/logtext"
	"github.com/hlx/hlx/internal/tools"
)

// offersInfra reports whether the server has the routes of the deployment tools.
func (s *Server) offersInfra() bool { return hasToolset(s.tools, infra.Toolset) }

// restTools returns what answers POST at a path of its own, by that path. Nothing about the runtime does.
func (s *Server) restTools() map[string]tools.Tool {
	byPath := map[string]tools.Tool{}
	for _, tool := range slices.Concat(s.tools, s.questions()) {
		if toolsets.Of(tool) != infra.Toolset || tool.Name == "runtime_environment_info" {
			continue
		}
		tool = withRESTParams(tool)
		if byPath["/"+strings.ReplaceAll(tool.Name, "_", "-")] = tool; tool.Name == "compress_logs" {
			byPath["/analyze-log"] = tool
		}
	}
	return byPath
}

// withRESTParams returns a tool with the names, defaults and ranges that clients of these routes expect.
func withRESTParams(tool tools.Tool) tools.Tool {
	return tool.WithParams(func(p *tools.Param) {
		within := func(least, most int64) { p.Min, p.Max = &least, &most }
		switch tool.Name + " " + p.Name {
		case "search_repo max_results":
			p.Name, p.Aliases, p.Default = "limit", []string{p.Name}, "5"
			within(1, 20)
		case "read_file_slice max_chars":
			p.Default = "2500"
			within(100, 50000)
		case "find_related_files max_results":
			within(1, 20)
		case "find_k8s_objects max_results":
			within(1, 50)
		case "compress_logs max_chars":
			p.Default = "3000"
		case "classify_problem top_n":
			within(1, 10)
		}
	})
}

func (s *Server) addRESTRoutes(routes *http.ServeMux) {
	for path, tool := range s.restTools() {
		routes.Handle(path, s.guard(restRoute, func(v *visit) { s.serveREST(v, tool) }).named("rest."+tool.Name))
	}
	routes.Handle("/models", s.guard(restRoute, s.serveModels).named("rest.models"))
}

func (s *Server) serveREST(v *visit, tool tools.Tool) {
	body, ok := s.readJSON(v)
	if !ok || !s.permits(v, tool) {
		return
	}
	args, err := tools.ParseArgs(bytes.TrimSpace(body))
	if err != nil {
		v.refuseJSON(refusalf(http.StatusUnprocessableEntity, reasonArguments, "The body must be one JSON object of arguments."))
		return
	}
	if why := s.checkTexts(tool, args); why != nil {
		v.refuseJSON(why)
		return
	}
	env := s.begin(v)
	if env == nil {
		return
	}
	switch result, err := tool.Call(v.request.Context(), env, args); {
	case err == nil:
		writeJSON(v, http.StatusOK, result)
	case tools.IsUnbound(err):
		v.refuseJSON(refusalf(http.StatusUnprocessableEntity, reasonArguments, "%s", s.maskSecrets(logtext.Clean(err.Error()))))
	default:
		s.writeFailure(v, err)
	}
}

const reasonArguments = "arguments"

// checkTexts refuses a required text that is given blank, and one past MAX_CONTEXT. All else is for the binder.
func (s *Server) checkTexts(tool tools.Tool, args tools.Args) *refusal {
	for _, name := range slices.Sorted(maps.Keys(args)) {
		var text *string
		param := tool.Param(name)
		if param == nil || json.Unmarshal(args[name], &text) != nil || text == nil {
			continue
		}
		chars := utf8.RuneCountInString(*text)
		if param.Required && strings.TrimSpace(*text) == "" {
			return refusalf(http.StatusBadRequest, "blank", "%s cannot be blank.", param.Name)
		}
		if chars > s.model.MaxContext && slices.Contains([]string{"yaml_content", "log_text", "content", "question"}, param.Name) {
			return refusalf(http.StatusRequestEntityTooLarge, "max_context", "%s has %d characters, past the server's MAX_CONTEXT of %d; send less%s.",
				param.Name, chars, s.model.MaxContext, s.otherRoute(tool))
		}
	}
	return nil
}

func (s *Server) otherRoute(tool tools.Tool) string {
	if !slices.Contains(s.tools.Names(), tool.Name) {
		return ""
	}
	return fmt.Sprintf(", or POST it to /api/tools/%s, which takes %d MiB", tool.Name, maxBodyBytes>>20)
}

// refuseJSON refuses in the shape of a tool's failure.
func (v *visit) refuseJSON(why *refusal) {
	v.line.Outcome, v.line.Reason = outcomeRefused, why.reason
	v.writeEnvelope(why.status, plainFailure{why.reason, why.message}, why.message)
}
