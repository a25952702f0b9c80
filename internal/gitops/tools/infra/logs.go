package infra

import (
	"context"
	"fmt"
	"strings"

	"github.com/hlx/hlx/internal/gitops/playbook"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/tools"
)

const maxLogChars = 5_000_000

type compressInput struct {
	LogText  string `json:"log_text" required:"true" doc:"The log"`
	MaxChars int    `json:"max_chars" default:"2500" min:"1" max:"1000000" doc:"Most characters in the excerpt"`
}

type compressed struct {
	LogType     string   `json:"log_type"`
	Signals     []string `json:"signals"`
	Suggestions []string `json:"suggestions"`
	Excerpt     string   `json:"excerpt"`
	// ExcerptLines has the log's number for each line of the excerpt.
	ExcerptLines []int `json:"excerpt_lines"`
	TotalLines   int   `json:"total_lines"`
	// ErrorLines counts the lines that read as errors, and OmittedErrors those of them that the excerpt lacks.
	ErrorLines    int `json:"error_lines"`
	OmittedErrors int `json:"omitted_errors"`
	// ShortenedLines counts the lines of the excerpt that are not whole.
	ShortenedLines int `json:"shortened_lines"`
}

func (extract Extractor) compressLogs(ctx context.Context, env *tools.Env, in compressInput) (answer Answer[compressed], err error) {
	take := newIntake(env, maxLogChars, maxLogChars)
	text := take.text("log_text", in.LogText)
	if take.err != nil {
		return answer, take.err
	}
	e, err := excerptOf(ctx, extract, text, in.MaxChars)
	if err != nil {
		return answer, err
	}
	data := compressed{
		LogType: "generic", Signals: []string{}, Suggestions: []string{}, TotalLines: e.total, ErrorLines: e.errors,
		OmittedErrors: e.errors - e.errorsKept, ShortenedLines: e.shortened,
	}
	data.Excerpt, data.ExcerptLines = e.inOrder()
	data.noteSignals(playbook.WordsOf(text))
	return Answered(data.summary(), nil, data), nil
}

func (c *compressed) noteSignals(words playbook.Words) {
	note := func(seen bool, signal, suggestion string) bool {
		if seen {
			c.Signals, c.Suggestions = append(c.Signals, signal), append(c.Suggestions, suggestion)
		}
		return seen
	}
	tekton := note(words.HasAny("tekton", "taskrun", "pipelinerun"), "Tekton run",
		"Find the first step that failed, since later ones are skipped, and check its Task's parameters, workspaces and ServiceAccount.")
	argo := note(words.HasAny("argocd", "comparisonerror", "sync failed"), "Argo CD",
		"Check the Application's source and destination with inspect_argocd, then follow the playbook argocd_out_of_sync.")
	note(words.HasAny("crashloopbackoff", "crash loop", "back-off restarting", "restarting failed container", "oomkilled"), "restart loop",
		"Read the last run's output with kubectl_logs_previous, and follow the playbook crashloop_backoff.")
	note(words.HasAny("imagepullbackoff", "errimagepull", "back-off pulling image", "failed to pull image", "pull access denied"), "image pull failure",
		"Check the image's name, tag and pull secret, as the playbook image_pull_backoff does.")
	note(words.HasAny("forbidden") && words.HasAny("serviceaccount", "service account"), "ServiceAccount denied",
		"Give check_manifests the service_account, verb and resource of the denial, as the playbook rbac_denial does.")
	switch {
	case tekton:
		c.LogType = "tekton"
	case argo:
		c.LogType = "argocd"
	}
}

func (c *compressed) summary() string {
	said := fmt.Sprintf("Kept %d of %s of this %s log", len(c.ExcerptLines), text.Count(c.TotalLines, "line"), c.LogType)
	if c.ShortenedLines > 0 {
		said += fmt.Sprintf(" (%d shortened)", c.ShortenedLines)
	}
	if c.ErrorLines == 0 {
		said += "; no line reads as an error"
	} else {
		said += fmt.Sprintf(", with %d of its %s", c.ErrorLines-c.OmittedErrors, text.Count(c.ErrorLines, "error line"))
	}
	if len(c.Signals) > 0 {
		said += ". Signals: " + strings.Join(c.Signals, ", ")
	}
	return said + "."
}
