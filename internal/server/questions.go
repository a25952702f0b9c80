package server

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"unicode/utf8"

	"github.com/hlx/hlx/internal/gitops/ollama"
	"github.com/hlx/hlx/internal/gitops/tools/infra"
	"github.com/hlx/hlx/internal/text/scrub"
	"github.com/hlx/hlx/internal/tools"
)

// questions are tools only so that they are bound like the others. MCP never offers them: its clients have a model.
func (s *Server) questions() []tools.Tool {
	spec := func(name string) tools.Spec {
		return tools.Spec{Name: name, Toolset: infra.Toolset, Effects: tools.ReadsProvider}
	}
	return []tools.Tool{
		tools.Define(spec("ask"), func(ctx context.Context, env *tools.Env, in question) (ollama.Reply, error) {
			return s.ask(ctx, env, in.Question)
		}),
		tools.Define(spec("fullcontext"), func(ctx context.Context, env *tools.Env, in contentQuestion) (ollama.Reply, error) {
			return s.ask(ctx, env, in.Question, ollama.Excerpt{Source: "the caller's content", Text: in.Content})
		}),
		tools.Define(spec("ask_repo"), s.askRepo),
	}
}

type question struct {
	Question string `json:"question" required:"true"`
}

type contentQuestion struct {
	Question string `json:"question" required:"true"`
	Content  string `json:"content" required:"true"`
}

type repoQuestion struct {
	Question string `json:"question" required:"true"`
	Limit    int    `json:"limit" default:"5" min:"1" max:"20"`
}

type repoReply struct {
	ollama.Reply
	// Sources and Matches are what the model was shown. Omitted counts the matches that MAX_CONTEXT had no room for.
	Sources []string      `json:"sources"`
	Matches []infra.Match `json:"matches"`
	Omitted int           `json:"omitted_matches"`
	// Search says how many files were searched, matched and left out.
	Search string `json:"search"`
}

func (s *Server) askRepo(ctx context.Context, env *tools.Env, in repoQuestion) (reply repoReply, err error) {
	if s.model.BaseURL == nil {
		return reply, ollama.ErrNotConfigured
	}
	found, err := infra.Search(ctx, env, infra.SearchInput{Query: in.Question, MaxResults: in.Limit})
	if err != nil {
		return reply, err
	}
	var excerpts []ollama.Excerpt
	room := s.model.MaxContext
	for _, match := range found.Data.Matches {
		if room -= utf8.RuneCountInString(match.Path + match.Snippet); room < 0 {
			break
		}
		excerpts = append(excerpts, ollama.Excerpt{Source: fmt.Sprintf("%s:%d-%d", match.Path, match.StartLine, match.EndLine), Text: match.Snippet})
	}
	shown := len(excerpts)
	reply = repoReply{Sources: found.Files[:shown], Matches: found.Data.Matches[:shown], Omitted: len(found.Files) - shown, Search: found.Result}
	if shown == 0 {
		excerpts = []ollama.Excerpt{{Source: "the search", Text: "No text of the repository is available for this question."}}
	}
	reply.Reply, err = s.ask(ctx, env, in.Question, excerpts...)
	return reply, err
}

// ask masks the prompt, since what people paste holds tokens: the server's, their own and those for hlx.
func (s *Server) ask(ctx context.Context, env *tools.Env, question string, excerpts ...ollama.Excerpt) (ollama.Reply, error) {
	secrets := slices.AppendSeq(slices.Clone(env.Secrets), maps.Values(visitOf(ctx).own))
	scrubber := scrub.New(scrub.Options{Credentials: secrets, KeepSecretShapes: s.Settings.KeepSecretShapes})
	mask := func(text string) string { return scrubber.String(s.maskSecrets(text)) }
	for i, excerpt := range excerpts {
		excerpts[i] = ollama.Excerpt{Source: mask(excerpt.Source), Text: mask(excerpt.Text)}
	}
	return s.model.Generate(ctx, ollama.Prompt(mask(question), excerpts...))
}

func (s *Server) serveModels(v *visit) {
	if !v.allows(http.MethodGet, http.MethodHead) || !s.takeTurn(v) {
		return
	}
	if models, err := s.model.Models(v.request.Context()); err != nil {
		s.writeFailure(v, err)
	} else {
		writeJSON(v, http.StatusOK, models)
	}
}

// writeModelFailure reports false for an error that is not about the model.
func (s *Server) writeModelFailure(v *visit, err error) bool {
	failure, failed := errors.AsType[*ollama.Error](err)
	switch {
	case errors.Is(err, ollama.ErrNotConfigured):
		v.refuseJSON(refusalf(http.StatusServiceUnavailable, "no_model", "%v", err))
	case failed:
		if failure.Cause != nil {
			s.Log("Warning: Ollama: %v", failure.Cause)
		}
		v.line.Outcome, v.line.Reason = outcomeError, "model"
		v.writeEnvelope(http.StatusBadGateway, plainFailure{v.line.Reason, err.Error()}, err.Error())
	default:
		return false
	}
	return true
}
