package programs

import (
	"context"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/gitops/cluster"
	"github.com/hlx/hlx/internal/gitops/evidence"
	"github.com/hlx/hlx/internal/gitops/runner"
	"github.com/hlx/hlx/internal/gitops/tfcheck"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/providers"
)

func (s *Source) infrastructure(ctx context.Context, ref providers.Ref) (evidence.Output, error) {
	action, err := cluster.InfrastructureOf(ref)
	if err != nil {
		return evidence.Output{}, err
	}
	command := runner.Command{Program: action.Program, Env: infrastructureEnv(action), Timeout: s.limits.local, MaxBytes: s.limits.textBytes}
	if action.Action == cluster.ActionVersion {
		command.Args = []runner.Arg{runner.Fixed("version")}
		return s.run(ctx, command)
	}
	if action.Action == cluster.ActionPlan {
		command.Timeout = s.limits.plan
	}
	if command.Dir, err = s.moduleFolder(ref, action); err != nil {
		return evidence.Output{}, err
	}
	run := tfcheck.Run{Program: action.Program, Action: action.Action, Dir: command.Dir}
	if command.Args, err = s.infrastructureArgs(ref, action, &run); err != nil {
		return evidence.Output{}, err
	}
	if action.Action != cluster.ActionFormat {
		return s.evaluate(ctx, ref, command, run)
	}
	if err := s.Checkout.CheckFormatted(ref); err != nil {
		return evidence.Output{}, err
	}
	return s.runMasked(ctx, command)
}

// evaluate runs an action that evaluates the configuration, if all that it would read may be shown.
func (s *Source) evaluate(ctx context.Context, ref providers.Ref, command runner.Command, run tfcheck.Run) (evidence.Output, error) {
	verdict, err := s.Checkout.CheckModule(ctx, ref, run)
	if err != nil {
		return evidence.Output{}, err
	}
	output, err := s.runMasked(ctx, command)
	if err != nil {
		return evidence.Output{}, err
	}
	if err := verdict.Confirm(output.Stderr); err != nil {
		return evidence.Output{}, ref.Errorf(providers.AccessDenied, "what %s printed in %s is withheld: %v", ref.Program, ref.Path, err)
	}
	return s.Checkout.MaskVariables(ctx, output)
}

func (s *Source) runMasked(ctx context.Context, command runner.Command) (evidence.Output, error) {
	output, err := s.run(ctx, command)
	output.Stdout, output.Stderr = maskInfrastructure(output.Stdout), maskInfrastructure(output.Stderr)
	return output, err
}

// infrastructureEnv turns off prompts and the update check, and the variables that add flags or log requests.
func infrastructureEnv(action cluster.Infrastructure) []string {
	return []string{
		"TF_INPUT=0", "TF_IN_AUTOMATION=1", "CHECKPOINT_DISABLE=1", "TF_CLI_ARGS=", "TF_CLI_ARGS_" + action.Action + "=",
		"TF_LOG=", "TF_LOG_CORE=", "TF_LOG_PROVIDER=", "TF_LOG_PATH=",
	}
}

// infrastructureArgs also notes in the run the files that the arguments name.
func (s *Source) infrastructureArgs(ref providers.Ref, action cluster.Infrastructure, run *tfcheck.Run) ([]runner.Arg, error) {
	varFile, err := s.fileFrom(ref, run.Dir, action.VarFile)
	if err != nil {
		return nil, err
	}
	if varFile != "" {
		run.VarFile = filepath.Join(run.Dir, varFile)
	}
	switch action.Action {
	case cluster.ActionFormat:
		// No diff is asked for, since it would quote any line of a variables file.
		return []runner.Arg{runner.Fixed("fmt", "-no-color", "-check", "-write=false", "-recursive")}, nil
	case cluster.ActionValidate:
		return []runner.Arg{runner.Fixed("validate", "-no-color"), runner.Option("-var-file", varFile)}, nil
	case cluster.ActionPlan:
		// A lock is a write to the state's store, and would hold up someone's apply.
		return []runner.Arg{
			runner.Fixed("plan", "-no-color", "-input=false", "-lock=false"), runner.Option("-var-file", varFile), runner.Option("-target", action.Target),
		}, nil
	}
	planFile, err := s.fileFrom(ref, run.Dir, action.PlanFile)
	run.PlanFile = filepath.Join(run.Dir, planFile)
	if err == nil && !isPlan(run.PlanFile) {
		err = ref.Errorf(providers.AccessDenied, "%s is not an unencrypted plan written by %s plan -out; hlx never shows a state file", action.PlanFile, action.Program)
	}
	return []runner.Arg{runner.Fixed("show", "-no-color"), runner.Value(planFile)}, err
}

// moduleFolder refuses a folder without configuration, which validate and fmt would call sound.
func (s *Source) moduleFolder(ref providers.Ref, action cluster.Infrastructure) (string, error) {
	if s.Checkout == nil {
		return "", errNoCheckout
	}
	dir, err := s.Checkout.Resolve(action.Path)
	if err != nil {
		return "", err
	}
	if !hasConfiguration(dir, action) {
		return "", ref.Errorf(providers.NotFound, "%q is not a folder with .tf files; give a module's folder as the path", action.Path)
	}
	return dir, nil
}

// hasConfiguration looks below the folder only for fmt, which does too.
func hasConfiguration(dir string, action cluster.Infrastructure) (found bool) {
	extensions := []string{".tf"}
	if action.Program == cluster.OpenTofu {
		extensions = append(extensions, ".tofu")
	}
	recursive := action.Action == cluster.ActionFormat
	if recursive {
		extensions = append(extensions, ".tfvars")
	}
	// A folder that cannot be read has nothing to run on.
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() && name != "." && (!recursive || strings.HasPrefix(entry.Name(), ".")) {
			return fs.SkipDir
		}
		if found = !entry.IsDir() && slices.Contains(extensions, filepath.Ext(strings.TrimSuffix(name, ".json"))); found {
			return fs.SkipAll
		}
		return nil
	})
	return found
}

// fileFrom returns the way from a folder to a file of the checkout, or "" for none.
func (s *Source) fileFrom(ref providers.Ref, dir, name string) (string, error) {
	if name == "" {
		return "", nil
	}
	file, err := s.Checkout.Resolve(name)
	if err != nil {
		return "", err
	}
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
		return "", ref.Errorf(providers.NotFound, "%q is not a regular file", name)
	}
	relative, err := filepath.Rel(dir, file)
	if strings.HasPrefix(relative, "-") {
		relative = "./" + relative
	}
	return filepath.ToSlash(relative), err
}

// isPlan tells a plan, which is a zip archive, from a state file, which show would print as readily.
func isPlan(name string) bool {
	file, err := os.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	var magic [4]byte
	_, err = io.ReadFull(file, magic[:])
	return err == nil && string(magic[:]) == text.ZipMember
}
