package diagnosistools

import (
	"context"
	"fmt"
	"slices"

	"github.com/hlx/hlx/internal/gitops/playbook"
	"github.com/hlx/hlx/internal/gitops/tools/infra"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/tools"
)

type patternInput struct {
	Pattern string `json:"pattern" required:"true" doc:"A pattern's id, as classify_problem gives it"`
}

type playbookData struct {
	Pattern playbook.Pattern `json:"pattern"`
	playbook.Playbook
	ClusterStepsAvailable bool `json:"cluster_steps_available"`
}

func getPlaybook(_ context.Context, env *tools.Env, in patternInput) (infra.Answer[playbookData], error) {
	pattern, err := playbook.Parse(in.Pattern)
	if err != nil {
		none := []string{}
		empty := playbook.Playbook{Steps: []playbook.Step{}, CommonRootCauses: none, StopConditions: none, MissingEvidence: none, KeyResources: none}
		return infra.Answered(err.Error(), nil, playbookData{Pattern: playbook.Pattern(tools.Shown(shortened(in.Pattern, 60))), Playbook: empty}).Fail()
	}
	data := playbookData{pattern, playbook.For(pattern, env.Offered), slices.Contains(env.Offered, "kubectl_get_pods")}
	result := fmt.Sprintf("%s has %s.", pattern, text.Count(len(data.Steps), "step"))
	if absent := slices.DeleteFunc(slices.Clone(data.Steps), func(step playbook.Step) bool { return step.Available }); len(absent) > 0 {
		result += fmt.Sprintf(" Skip the %d not available: they need the toolset %s, and a program or its output in the snapshot.", len(absent), infra.RuntimeToolset)
	}
	return infra.Answered(result, nil, data), nil
}
