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
