// Package publishtools holds publish_triage, which only a server with a dashboard offers.
package publishtools

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/hlx/hlx/internal/ci/history"
	"github.com/hlx/hlx/internal/ci/published"
	"github.com/hlx/hlx/internal/ci/trend"
	"github.com/hlx/hlx/internal/ci/triage"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/text/logtext"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
)

const (
	maxTextRunes = 20_000
	maxWarnings  = 5
)

// Tool returns publish_triage.
func Tool() tools.Tool {
	return tools.Define(tools.Spec{
		Name: "publish_triage", Toolset: "triage", Effects: tools.Publishes | tools.ReadsProvider,
		Description: "Post your explanation of a run to the team's dashboard, with the run's findings, and get the page's URL. " +
			"Others will read it, so ask the user first. Repeating a call changes nothing; a new explanation goes above earlier ones.",
	}, Publish)
}

// Input is the input of publish_triage.
type Input struct {
	Run          string `json:"run" required:"true" alias:"buildIdOrUrl,buildId,build_id,buildUrl,runId,run_id,url" doc:"Run or build id, or its URL"`
	Explanation  string `json:"explanation" required:"true" alias:"summary" doc:"Why it failed. Plain text, with backticks for code"`
	SuggestedFix string `json:"suggestedFix" alias:"suggested_fix,fix" doc:"What to do about it"`
}

// Output is the result of publish_triage.
type Output struct {
	URL string `json:"url"`
	ID  string `json:"id"`
	// Added is false if the caller had already published the same words.
	Added bool `json:"added"`
	// Findings counts the run's, and Complete is false if evidence that could change them is missing.
	Findings int      `json:"findings"`
	Complete bool     `json:"complete"`
	Warnings []string `json:"warnings,omitempty"`
}

// Publish handles publish_triage. The findings are the server's own, so that a caller cannot pass text off as evidence.
func Publish(ctx context.Context, env *tools.Env, in Input) (Output, error) {
	said, err := in.explanation(env)
	if err != nil {
		return Output{}, err
	}
	run, err := env.Locate(ctx, in.Run, "")
	if err != nil {
		return Output{}, err
	}
	d, warnings, err := Examine(ctx, env, run)
	if err != nil {
		return Output{}, err
	}
	added, err := env.Publications().Publish(ctx, history.RunOf(d.Run), said, EvidenceOf(d))
	if err != nil {
		// Not wrapped: a lock's time-out must not pass for a failure of the provider.
		return Output{}, fmt.Errorf("nothing was published: %s", err.Error())
	}
	id := published.ID(d.Run.Address())
	if warnings = text.First(warnings, maxWarnings); env.Caller.Partition != "" {
		warnings = append(warnings, "You sent your own provider credentials, so the page opens only for requests that send the same.")
	}
	return Output{env.Caller.BaseURL + "/runs/" + id, id, added, len(d.Findings), d.Gaps.Complete(), warnings}, nil
}

func (in Input) explanation(env *tools.Env) (published.Explanation, error) {
	said := published.Explanation{
		Text: in.Explanation, SuggestedFix: in.SuggestedFix, Author: triage.Shorten(env.Caller.Name, maxNameRunes),
		// Not the Env's clock, which stands still in replay.
		PublishedAt: providers.Time{Time: time.Now().UTC().Truncate(time.Second)},
	}
	masker := env.Scrubber()
	for _, text := range []*string{&said.Text, &said.SuggestedFix} {
		if _, long := logtext.Clip(*text, maxTextRunes); long {
			return said, fmt.Errorf("explanation and suggestedFix can each have %d characters; shorten them, since the findings are added for you", maxTextRunes)
		}
		*text = masker.String(strings.TrimSpace(logtext.Clean(*text)))
	}
	if said.Text == "" {
		return said, errors.New("explanation has no visible text; say why the run failed")
	}
	return said, nil
}

// Examine diagnoses a run and records it in history, as a triage does.
func Examine(ctx context.Context, env *tools.Env, run providers.Located) (d triage.Diagnosis, warnings []string, err error) {
	if err := env.AllowFileSearch(); err != nil {
		return d, nil, err
	}
	rules, err := env.KnownIssues.Load()
	if err != nil {
		return d, nil, err
	}
	if d, err = env.Diagnose(ctx, run.Key, rules); err != nil {
		return d, nil, err
	}
	if run.Caveat != "" {
		warnings = append(warnings, run.Caveat)
	}
	if err := trend.SummaryOf(d).Remember(ctx, env.History); err != nil {
		warnings = append(warnings, "This run was not recorded: "+err.Error())
	}
	for _, problem := range rules.Problems {
		warnings = append(warnings, triage.Shorten(problem.String(), maxLineRunes))
	}
	return d, warnings, nil
}
