package repotools

import (
	"context"
	"fmt"
	"path"
	"strings"
	"unicode/utf8"

	"github.com/hlx/hlx/internal/gitops/evidence"
	"github.com/hlx/hlx/internal/gitops/repoindex"
	"github.com/hlx/hlx/internal/gitops/tools/infra"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/text/logtext"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
)

const (
	maxSummarized = 1000
	maxPathChars  = 1024
	headPercent   = 70
	previewGap    = "\n…\n"
)

type summaryInput struct {
	Paths           []string `json:"paths" required:"true" doc:"Files, relative to the repository"`
	MaxCharsPerFile int      `json:"max_chars_per_file" default:"1500" min:"0" max:"1000000" doc:"Most characters of one preview"`
	TotalBudget     int      `json:"total_budget" default:"8000" min:"0" max:"1000000" doc:"Most characters of all previews, shared equally"`
}

type summaries struct {
	Summaries []summary `json:"summaries"`
}

// summary has either a Description or an Error.
type summary struct {
	Path string `json:"path"`
	*Description
	Error     string         `json:"error,omitempty"`
	ErrorKind providers.Kind `json:"error_kind,omitempty"`
}

// Description is a file that could be read.
type Description struct {
	Lines int    `json:"lines"`
	Chars int    `json:"chars"`
	Type  string `json:"type"`
	Outline
	Preview string `json:"preview"`
	// Truncated says that the preview lacks the file's middle.
	Truncated     bool `json:"truncated"`
	MaskedSecrets int  `json:"masked_secrets,omitempty"`
}

func summarize(ctx context.Context, env *tools.Env, in summaryInput) (answer infra.Answer[summaries], err error) {
	if len(in.Paths) > maxSummarized {
		return answer, fmt.Errorf("paths has %d files, and one call takes %d; split the list", len(in.Paths), maxSummarized)
	}
	checkout, err := infra.Open(ctx, env)
	if err != nil {
		return answer, err
	}
	var all summaries
	var read []string
	for _, given := range in.Paths {
		one, err := summarizeFile(ctx, checkout, infra.Relative(env, given), min(in.MaxCharsPerFile, in.TotalBudget/len(in.Paths)))
		switch {
		case ctx.Err() != nil:
			return answer, ctx.Err()
		case evidence.IsDamage(err):
			return answer, err
		case err != nil:
			one = unread(given, err)
		default:
			read = append(read, one.Path)
		}
		all.Summaries = append(all.Summaries, one)
	}
	if len(read) == 0 {
		return infra.Answered("No file could be read: "+all.Summaries[0].Error, nil, all).Fail()
	}
	return infra.Answered(all.sentence(len(read)), read, all), nil
}

func summarizeFile(ctx context.Context, checkout *evidence.Checkout, given string, previewChars int) (summary, error) {
	file, err := checkout.File(given)
	if err != nil {
		return summary{}, err
	}
	text, err := repoindex.Text(ctx, checkout, file)
	if err != nil {
		return summary{}, err
	}
	lines := repoindex.Lines(text)
	d := &Description{Lines: len(lines), Chars: utf8.RuneCountInString(text), Type: typeOf(file.Path), MaskedSecrets: file.Masked}
	d.Outline = outlineOf(d.Type, text)
	d.Preview, d.Truncated = preview(strings.Join(cleanLines(lines), "\n"), previewChars)
	return summary{Path: file.Path, Description: d}, nil
}

func unread(given string, err error) summary {
	s := summary{Error: string(tools.Shown(err.Error()))}
	s.Path, _ = logtext.Clip(logtext.Clean(given), maxPathChars)
	if failure := providers.AsError(err); failure != nil {
		s.ErrorKind = failure.Kind
	}
	return s
}

func typeOf(name string) string {
	switch strings.ToLower(path.Ext(name)) {
	case ".yaml", ".yml":
		return "yaml"
	case ".tf", ".tfvars", ".tofu":
		return "terraform"
	case ".py":
		return "python"
	case ".md":
		return "markdown"
	case ".json":
		return "json"
	}
	if path.Base(name) == "Kustomization" {
		return "yaml"
	}
	return "text"
}

// preview returns a text's start and end in at most limit characters, the mark between them included.
func preview(text string, limit int) (shown string, truncated bool) {
	head, truncated := logtext.Clip(text, limit)
	room := limit - utf8.RuneCountInString(previewGap)
	if !truncated || room <= 0 {
		return head, truncated
	}
	head, _ = logtext.Clip(text, room*headPercent/100)
	tail := len(text)
	for range room - room*headPercent/100 {
		_, size := utf8.DecodeLastRuneInString(text[:tail])
		tail -= size
	}
	return head + previewGap + text[tail:], true
}

func (all summaries) sentence(read int) string {
	var invalid, templates int
	for _, s := range all.Summaries {
		switch {
		case s.Description == nil:
		case s.Syntax == syntaxInvalid:
			invalid++
		case s.Syntax == syntaxTemplate:
			templates++
		}
	}
	said := "Summarized " + text.Count(read, "file")
	if unread := len(all.Summaries) - read; unread > 0 {
		said += fmt.Sprintf("; %d could not be read", unread)
	}
	if invalid > 0 {
		said += fmt.Sprintf("; %d did not parse", invalid)
	}
	if templates > 0 {
		said += fmt.Sprintf("; %s did not parse unrendered, and render_helm lists a chart's objects", text.Count(templates, "template"))
	}
	return said + "."
}
