package infra

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/gitops/playbook"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/tools"
)

const maxProblemChars = 1_000_000

type classifyInput struct {
	Text string `json:"text" required:"true" doc:"An error, events, a log or a description of the problem"`
	TopN int    `json:"top_n" default:"3" min:"1" doc:"How many patterns to list"`
}

type classified struct {
	Classifications []playbook.Classification `json:"classifications"`
	TopPattern      tools.Null                `json:"top_pattern"`
	// Omitted counts the patterns past top_n.
	Omitted int `json:"omitted,omitempty"`
}

func classifyProblem(_ context.Context, _ *tools.Env, in classifyInput) (Answer[classified], error) {
	if length(in.Text) > maxProblemChars {
		return Answer[classified]{}, fmt.Errorf("text is longer than %d characters; give the excerpt that compress_logs makes of it", maxProblemChars)
	}
	all := playbook.Classify(playbook.WordsOf(in.Text))
	data := classified{Classifications: all[:min(len(all), in.TopN)], Omitted: max(len(all)-in.TopN, 0)}
	if len(all) == 0 {
		return Answered("No pattern matches. Give the exact error or event, or look for faults with check_manifests.", nil, data), nil
	}
	top := all[0]
	data.TopPattern = tools.Null(top.Pattern)
	basis := "keywords alone"
	if len(top.Signals) > 0 {
		basis = strings.Join(top.Signals, "; ")
	}
	return Answered(fmt.Sprintf("Likeliest pattern: %s (%s; keyword confidence %.2f). get_playbook gives its steps.",
		top.Pattern, basis, top.Confidence), nil, data), nil
}

type patternInput struct {
	Pattern string `json:"pattern" required:"true" doc:"A pattern's id, as classify_problem gives it"`
}

type playbookData struct {
	Pattern playbook.Pattern `json:"pattern"`
	playbook.Playbook
	ClusterStepsAvailable bool `json:"cluster_steps_available"`
}

func getPlaybook(_ context.Context, env *tools.Env, in patternInput) (Answer[playbookData], error) {
	pattern, err := playbook.Parse(in.Pattern)
	if err != nil {
		none := []string{}
		empty := playbook.Playbook{Steps: []playbook.Step{}, CommonRootCauses: none, StopConditions: none, MissingEvidence: none, KeyResources: none}
		return Answered(err.Error(), nil, playbookData{Pattern: playbook.Pattern(tools.Shown(shortened(in.Pattern, 60))), Playbook: empty}).Fail()
	}
	data := playbookData{pattern, playbook.For(pattern, env.Offered), slices.Contains(env.Offered, "kubectl_get_pods")}
	result := fmt.Sprintf("%s has %s.", pattern, text.Count(len(data.Steps), "step"))
	if absent := slices.DeleteFunc(slices.Clone(data.Steps), func(step playbook.Step) bool { return step.Available }); len(absent) > 0 {
		result += fmt.Sprintf(" Skip the %d not available: they need the toolset %s, and a program or its output in the snapshot.", len(absent), RuntimeToolset)
	}
	return Answered(result, nil, data), nil
}
