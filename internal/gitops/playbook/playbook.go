package playbook

import "slices"

// Playbook is the way from a pattern to the file and line at fault.
type Playbook struct {
	Steps            []Step   `json:"steps"`
	CommonRootCauses []string `json:"common_root_causes"`
	StopConditions   []string `json:"stop_conditions"`
	MissingEvidence  []string `json:"missing_evidence"`
	KeyResources     []string `json:"key_resources"`
}

// Step is one call. It is skipped if its tool is not available, or if a need that is not optional has no value.
type Step struct {
	Number          int    `json:"step"`
	Description     string `json:"description"`
	Tool            string `json:"tool"`
	RequiresCluster bool   `json:"requires_cluster"`
	Available       bool   `json:"available"`
	// Arguments are sent as they are, along with a value for each parameter in Needs.
	Arguments Arguments `json:"arguments"`
	Needs     Needs     `json:"needs"`
}

// Arguments are the fixed arguments that some step has.
type Arguments struct {
	Checks          []string `json:"checks,omitempty"`
	Kind            string   `json:"kind,omitempty"`
	FieldSelector   string   `json:"field_selector,omitempty"`
	MaxResults      int      `json:"max_results,omitempty"`
	DetectedPattern Pattern  `json:"detected_pattern,omitempty"`
	Verbosity       string   `json:"verbosity,omitempty"`
}

// Needs maps a parameter to the source of its value.
type Needs map[string]Need

// Need says where a value comes from.
type Need struct {
	Description string `json:"description"`
	// Step and Field locate it in an earlier answer; [] stands for the element of a list that concerns the problem.
	// Without them it comes from the report of the problem, or from the caller's own conclusions.
	Step     int    `json:"step,omitempty"`
	Field    string `json:"field,omitempty"`
	Optional bool   `json:"optional,omitempty"`

	// tool is that of the step, which is the nearest earlier one to call it.
	tool string
}

func told(description string) Need { return Need{Description: description} }

func from(tool, field, description string) Need {
	return Need{Description: description, Field: field, tool: tool}
}

func (n Need) optional() Need {
	n.Optional = true
	return n
}

var playbooks = map[Pattern]func() Playbook{
	ArgoCDOutOfSync: argoCD, CrashLoop: crashLoop, ImagePull: imagePull, ServiceUnreachable: service, IngressRouting: ingress,
	GatewayBackend: gateway, ProbeFailure: probe, HelmValues: helm, NamespaceMismatch: namespace, PortMismatch: port, RBACDenial: rbac,
}

// For returns a pattern's playbook, for a process that offers some tools.
func For(pattern Pattern, offered []string) Playbook {
	book := playbooks[pattern]()
	book.Steps = append(book.Steps, closingBrief(pattern))
	latest := map[string]int{}
	for i := range book.Steps {
		step := &book.Steps[i]
		step.Number, step.Available = i+1, slices.Contains(offered, step.Tool)
		needs := Needs{}
		for param, need := range step.Needs {
			need.Step = latest[need.tool]
			needs[param] = need
		}
		step.Needs, latest[step.Tool] = needs, step.Number
	}
	return book
}

// The tools whose answers later steps draw on.
const (
	checkTool    = "check_manifests"
	findTool     = "find_k8s_objects"
	searchTool   = "search_repo"
	podsTool     = "kubectl_get_pods"
	eventsTool   = "kubectl_get_events"
	previousTool = "kubectl_logs_previous"
	compressTool = "compress_logs"
)

func check(description string, checks ...string) Step {
	return Step{Tool: checkTool, Description: description, Arguments: Arguments{Checks: checks}}
}

func readFinding() Step {
	return Step{Tool: "read_file_slice", Description: "Read the line of the finding that concerns the problem, if there is one.", Needs: Needs{
		"path": from(checkTool, "data.findings[].file", "the finding's file"), "start_line": from(checkTool, "data.findings[].line", "the finding's line"),
	}}
}

// find leaves out the kind for a workload, which may be one of several.
func find(kind, description string) Step {
	name := told("the " + kind + "'s name").optional()
	if kind == "" {
		name = told("the workload's name, which is the pod's without its generated endings")
	}
	return Step{Tool: findTool, Description: description, Arguments: Arguments{Kind: kind}, Needs: Needs{"name": name}}
}

func search(description string, query Need) Step {
	return Step{Tool: searchTool, Description: description, Arguments: Arguments{MaxResults: 5}, Needs: Needs{"query": query}}
}

func readMatch() Step {
	return Step{Tool: "read_file_slice", Description: "Read the match where the value is set.", Needs: Needs{
		"path": from(searchTool, "data.matches[].path", "the match's file"), "start_line": from(searchTool, "data.matches[].line", "the match's line"),
	}}
}

// live is a step in the problem's namespace. A manifest is no guide to that, since what applies it may choose another.
func live(tool, description string) Step {
	return Step{Tool: tool, Description: description, RequiresCluster: true, Needs: Needs{
		"namespace": told("the namespace in which the problem shows").optional(),
	}}
}

func warnings(description string) Step {
	step := live(eventsTool, description)
	step.Arguments.FieldSelector = "type=Warning"
	return step
}

func ofPod(tool, description string) Step {
	return Step{Tool: tool, Description: description, RequiresCluster: true, Needs: Needs{
		"name": from(podsTool, "data.items[].name", "the failing pod's name"), "namespace": from(podsTool, "data.items[].namespace", "its namespace"),
	}}
}

func (s Step) needing(param string, need Need) Step {
	if s.Needs == nil {
		s.Needs = Needs{}
	}
	s.Needs[param] = need
	return s
}

func call(tool, description string) Step { return Step{Tool: tool, Description: description} }

func closingBrief(pattern Pattern) Step {
	return Step{
		Tool: "prepare_copilot_brief", Description: "Sum up the cause, its file and line, and what could not be checked.",
		Arguments: Arguments{DetectedPattern: pattern, Verbosity: "normal"},
		Needs: Needs{
			"question":         told("the problem as it was reported"),
			"likely_cause":     told("the conclusion, with its file and line").optional(),
			"findings":         told("what the earlier steps showed").optional(),
			"affected_files":   told("the files at fault").optional(),
			"missing_evidence": told("what the skipped steps would have shown").optional(),
		},
	}
}
