package cluster

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"
	"unicode"

	"github.com/hlx/hlx/internal/gitops/evidence"
	"github.com/hlx/hlx/providers"
)

// The programs of an Infrastructure.
const (
	OpenTofu  = "tofu"
	Terraform = "terraform"
)

// The actions of an Infrastructure.
const (
	ActionVersion  = "version"
	ActionFormat   = "fmt"
	ActionValidate = "validate"
	ActionPlan     = "plan"
	ActionShow     = "show"
)

// Infrastructure is one action of tofu or terraform. Its paths are relative to the checkout.
type Infrastructure struct {
	Program, Action string
	// Path is the folder to run in. A blank one is the checkout's own.
	Path string
	// VarFile is for ActionPlan and OpenTofu's ActionValidate, Target for ActionPlan, and PlanFile for ActionShow.
	VarFile, Target, PlanFile string
}

// Ref returns the resource that holds the action's output.
func (i Infrastructure) Ref() (providers.Ref, error) {
	folder, folderErr := evidence.CleanPath(i.Path)
	varFile, varErr := cleanOptionalPath(i.VarFile)
	planFile, planErr := cleanOptionalPath(i.PlanFile)
	i.Path, i.VarFile, i.PlanFile = folder, varFile, planFile
	if err := cmp.Or(folderErr, varErr, planErr, i.checkOptions()); err != nil {
		return providers.Ref{}, err
	}
	query := encodeQuery(map[string]string{"var_file": i.VarFile, "target": i.Target, "plan_file": i.PlanFile})
	return withinKeyLimit(evidence.ClassInfrastructure.Of(providers.Resource{Program: i.Program, Action: i.Action, Path: i.Path, Query: query}))
}

// InfrastructureOf is the inverse of Infrastructure.Ref.
func InfrastructureOf(ref providers.Ref) (Infrastructure, error) {
	query, _ := url.ParseQuery(ref.Query) // What does not parse is spelled otherwise below.
	i := Infrastructure{
		Program: ref.Program, Action: ref.Action, Path: ref.Path,
		VarFile: query.Get("var_file"), Target: query.Get("target"), PlanFile: query.Get("plan_file"),
	}
	return i, spelledAs(ref, i.Ref)
}

func (i Infrastructure) checkOptions() error {
	if i.Program != OpenTofu && i.Program != Terraform {
		return fmt.Errorf("%.80q is neither %s nor %s", i.Program, OpenTofu, Terraform)
	}
	taken := Infrastructure{Program: i.Program, Action: i.Action, Path: i.Path}
	switch i.Action {
	case ActionVersion:
		taken.Path = evidence.Root
	case ActionFormat:
	case ActionValidate:
		if i.Program == OpenTofu {
			taken.VarFile = i.VarFile
		}
	case ActionPlan:
		taken.VarFile, taken.Target = i.VarFile, i.Target
	case ActionShow:
		taken.PlanFile = i.PlanFile
		if i.PlanFile == "" {
			return fmt.Errorf("%s show needs a plan_file", i.Program)
		}
	default:
		return fmt.Errorf("%.80q is not an action that hlx runs; those are version, fmt, validate, plan and show", i.Action)
	}
	if taken != i {
		return fmt.Errorf("%s %s was given a folder or an option that it does not take", i.Program, i.Action)
	}
	if strings.HasPrefix(i.Target, "-") || strings.ContainsFunc(i.Target, unicode.IsControl) {
		return fmt.Errorf("%.80q is not the address of a resource, such as module.network.aws_vpc.main", i.Target)
	}
	return nil
}

func cleanOptionalPath(given string) (string, error) {
	if given == "" {
		return "", nil
	}
	return evidence.CleanPath(given)
}
