package runtimetools

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/gitops/cluster"
	"github.com/hlx/hlx/internal/gitops/evidence"
	"github.com/hlx/hlx/internal/gitops/tools/infra"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/tools"
)

// FolderParam is the folder in which tofu or terraform runs.
type FolderParam struct {
	Path string `json:"path" doc:"Module's folder in the repository; its top folder if blank"`
}

// VariablesParams add a file of variables.
type VariablesParams struct {
	FolderParam
	VarFile string `json:"var_file" doc:"File of variables, relative to path or else to the repository"`
}

type planInput struct {
	VariablesParams
	Target string `json:"target" doc:"Address of the one resource or module to plan"`
}

type showInput struct {
	FolderParam
	PlanFile string `json:"plan_file" doc:"File written by plan -out, relative to path or else to the repository; tfplan if blank"`
}

// InfrastructureData is the data of a tool of tofu or terraform.
type InfrastructureData struct {
	Run
	// NeedsInit reports that someone must run init in the folder first.
	NeedsInit bool `json:"needs_init,omitempty"`
}

type infrastructureAnswer = infra.Answer[InfrastructureData]

// runsProviders is the effect of any action that starts the providers that a folder has installed, if only for their schemas.
const runsProviders = tools.ReadsProvider | tools.RunsCode

func infrastructureTools(prefix, program string) []tools.Tool {
	validates := "Run " + program + " validate in a folder of the repository that has been initialised. It checks the configuration, " +
		"and reads no state. It runs the code of the folder's providers."
	if program == cluster.Terraform {
		validates += " Terraform does not use var_file here."
	}
	return []tools.Tool{
		action(prefix+"_version", program, cluster.ActionVersion, tools.ReadsLocal, "Get the version of "+program+", to compare with a module's required_version.",
			func(struct{}) cluster.Infrastructure { return cluster.Infrastructure{} }),
		action(prefix+"_fmt_check", program, cluster.ActionFormat, tools.ReadsLocal,
			"List the files in and below a folder of the repository that "+program+" fmt would change. It changes none, and fails if there are any.",
			func(in FolderParam) cluster.Infrastructure { return cluster.Infrastructure{Path: in.Path} }),
		action(prefix+"_validate", program, cluster.ActionValidate, runsProviders, validates,
			func(in VariablesParams) cluster.Infrastructure {
				return cluster.Infrastructure{Path: in.Path, VarFile: in.VarFile}
			}),
		action(prefix+"_plan", program, cluster.ActionPlan, runsProviders,
			"Run "+program+" plan in an initialised folder of the repository, for up to 10 minutes, to find drift. It runs providers' code with the user's "+
				"credentials. It takes no lock, saves no plan and applies nothing.",
			func(in planInput) cluster.Infrastructure {
				return cluster.Infrastructure{Path: in.Path, VarFile: in.VarFile, Target: strings.TrimSpace(in.Target)}
			}),
		action(prefix+"_show_plan", program, cluster.ActionShow, runsProviders,
			"Show a plan that "+program+" saved in the repository earlier, without planning again. It runs the code of the folder's providers.",
			func(in showInput) cluster.Infrastructure {
				return cluster.Infrastructure{Path: in.Path, PlanFile: cmp.Or(strings.TrimSpace(in.PlanFile), "tfplan")}
			}),
	}
}

func action[In any](name, program, verb string, effects tools.Effects, description string, options func(In) cluster.Infrastructure) tools.Tool {
	return define(name, effects, cluster.Prefix(evidence.ClassInfrastructure, program, verb), description,
		func(ctx context.Context, c call, in In) (infrastructureAnswer, error) {
			asked := options(in)
			asked.Program, asked.Action = program, verb
			return c.runInfrastructure(ctx, asked)
		})
}

func (c call) runInfrastructure(ctx context.Context, asked cluster.Infrastructure) (infrastructureAnswer, error) {
	var notes []string
	if asked.Program == cluster.Terraform && asked.Action == cluster.ActionValidate && strings.TrimSpace(asked.VarFile) != "" {
		asked.VarFile, notes = "", []string{"var_file was not used, since terraform validate takes none; terraform_plan checks its values"}
	}
	if err := c.locate(ctx, &asked); err != nil {
		return infrastructureAnswer{}, err
	}
	ref, err := asked.Ref()
	if err != nil {
		return infrastructureAnswer{}, err
	}
	output, err := evidence.Run(ctx, c.Source, ref)
	if err != nil {
		return infrastructureAnswer{}, err
	}
	data := InfrastructureData{Run: c.runOf(output), NeedsInit: needsInit(output, asked.Program)}
	data.setStdout(output.Stdout, keepEnds)
	data.Notes = append(data.Notes, notes...)
	files := []string{asked.Path, asked.VarFile, asked.PlanFile}
	if asked.Action == cluster.ActionFormat {
		files = append(files, unformatted(asked.Path, data.Stdout)...)
	}
	answer := infra.Answered(oneLine(outcome(asked, output)), files, data)
	if output.Status != evidence.StatusOK {
		return answer.Fail()
	}
	return answer, nil
}

// locate spells the action's paths from the top of the checkout.
func (c call) locate(ctx context.Context, asked *cluster.Infrastructure) error {
	if asked.Action == cluster.ActionVersion {
		return nil
	}
	checkout, err := evidence.Open(ctx, c.Source)
	if err != nil {
		return err
	}
	if asked.Path, err = checkout.Folder(infra.Relative(c.Env, asked.Path)); err != nil {
		return err
	}
	if asked.VarFile, err = c.fileIn(checkout, asked.Path, asked.VarFile); err != nil {
		return err
	}
	asked.PlanFile, err = c.fileIn(checkout, asked.Path, asked.PlanFile)
	return err
}

// fileIn reads a path as the program would, from its folder, unless it leads to a file only from the top of the checkout.
func (c call) fileIn(checkout *evidence.Checkout, folder, given string) (string, error) {
	if strings.TrimSpace(given) == "" {
		return "", nil
	}
	relative, slashed := infra.Relative(c.Env, given), strings.ReplaceAll(strings.TrimSpace(given), `\`, "/")
	fromTop, topErr := evidence.CleanPath(relative)
	if relative != given || topErr != nil && !strings.HasPrefix(path.Clean(slashed), "..") {
		return fromTop, topErr
	}
	fromFolder, err := evidence.CleanPath(path.Join(folder, slashed))
	_, inFolder := checkout.Find(checkout.Follow(fromFolder))
	_, atTop := checkout.Find(checkout.Follow(fromTop))
	if !inFolder && (atTop || strings.HasPrefix(fromTop, folder+"/")) {
		return fromTop, nil
	}
	return fromFolder, err
}

func unformatted(folder, stdout string) (files []string) {
	for line := range strings.Lines(stdout) {
		if line != cutMarker {
			files = append(files, path.Join(folder, strings.ReplaceAll(strings.TrimSpace(line), `\`, "/")))
		}
	}
	return files
}

func needsInit(output evidence.Output, program string) bool {
	// The message is wrapped, possibly between the two words.
	return output.Status == evidence.StatusError && strings.Contains(strings.Join(strings.Fields(output.Stderr), " "), program+" init")
}

// outcome sums a run up.
func outcome(asked cluster.Infrastructure, output evidence.Output) string {
	title := fmt.Sprintf("%s %s in %s", asked.Program, asked.Action, asked.Path)
	problems := linesStarting(output.Stderr, "Error: ")
	switch {
	case needsInit(output, asked.Program):
		return fmt.Sprintf("%s failed because the folder needs %s init, which hlx never runs; run it there and ask again", title, asked.Program)
	case output.Status == evidence.StatusError && len(problems) > 0:
		return fmt.Sprintf("%s failed with %s, the first being %q", title, text.Count(len(problems), "error"), strings.TrimPrefix(problems[0], "Error: "))
	case output.Status == evidence.StatusError && asked.Action == cluster.ActionFormat && output.Stdout != "":
		return fmt.Sprintf("%s would change %s", title, text.Count(len(unformatted(asked.Path, output.Stdout)), "file"))
	case output.Status != evidence.StatusOK:
		return cluster.WhyFailed(output)
	case asked.Action == cluster.ActionVersion:
		return cmp.Or(text.Join(" ", linesStarting(output.Stdout, "OpenTofu v", "Terraform v")...), asked.Program+" printed no version")
	case asked.Action == cluster.ActionFormat:
		return title + " would change no file"
	}
	return title + ": " + cmp.Or(text.Join(" ", linesStarting(output.Stdout, "Success!", "Plan: ", "No changes.")...), outputsOnly(output.Stdout))
}

func outputsOnly(stdout string) string {
	if len(linesStarting(stdout, "Changes to Outputs:")) > 0 {
		return "only outputs change"
	}
	return "done"
}

func linesStarting(text string, prefixes ...string) (found []string) {
	for line := range strings.Lines(text) {
		if slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(line, prefix) }) {
			found = append(found, strings.TrimSpace(line))
		}
	}
	return found
}
