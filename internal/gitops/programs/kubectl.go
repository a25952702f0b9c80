package programs

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/hlx/hlx/internal/gitops/cluster"
	"github.com/hlx/hlx/internal/gitops/evidence"
	"github.com/hlx/hlx/internal/gitops/runner"
	"github.com/hlx/hlx/internal/gitops/secretmask"
	"github.com/hlx/hlx/providers"
)

const kubectl = "kubectl"

func (s *Source) kubectl(args ...runner.Arg) runner.Command {
	// A kuberc file could add flags to any command.
	return runner.Command{Program: kubectl, Args: args, Env: []string{"KUBERC=off"}, Timeout: s.limits.quick, MaxBytes: s.limits.textBytes}
}

// currentContext reads the kubeconfig alone. Without a context and its server, any other command would try port 8080
// of this machine.
func (s *Source) currentContext(ctx context.Context) (cluster.Context, evidence.Output, error) {
	output, err := s.run(ctx, s.kubectl(runner.Fixed("config", "view", "--minify", "--output=json")))
	printed := output.Stdout
	output.Stdout = ""
	if err != nil || output.Status == evidence.StatusTimeout {
		return cluster.Context{}, output, err
	}
	current, usable := contextIn(printed)
	if !usable {
		return current, refused(output, "no context with a cluster is configured, so none was asked; set KUBECONFIG or run kubectl config use-context"), nil
	}
	kept, err := json.Marshal(current)
	output.Stdout = string(kept)
	return current, output, err
}

func contextIn(minified string) (current cluster.Context, usable bool) {
	var config struct {
		Contexts []struct {
			Name    string
			Context struct{ Namespace string }
		}
		Clusters []struct{ Cluster struct{ Server string } }
	}
	if json.Unmarshal([]byte(minified), &config) != nil || len(config.Contexts) != 1 || len(config.Clusters) != 1 {
		return current, false
	}
	only := config.Contexts[0]
	return cluster.Context{Name: only.Name, Namespace: cmp.Or(only.Context.Namespace, "default")}, config.Clusters[0].Cluster.Server != ""
}

func (s *Source) askCluster(ctx context.Context, ref providers.Ref) (evidence.Output, error) {
	current, output, err := s.currentContext(ctx)
	if err != nil || output.Status != evidence.StatusOK {
		return output, err
	}
	// Naming the context puts in the evidence which cluster answered.
	command := s.kubectl(append(kubectlArgs(ref), runner.Option("--namespace", ref.Namespace), runner.Option("--context", current.Name))...)
	if ref.Class == evidence.ClassNamespaces || ref.Class == evidence.ClassObjects {
		return s.runDocument(ctx, command, maskList)
	}
	output, err = s.run(ctx, command)
	if err != nil {
		return output, err
	}
	if ref.Class != evidence.ClassPodDescription {
		return maskLog(output), nil
	}
	if output.Dropped > 0 {
		return refused(output, "the description is past the limit of %d bytes, and a part of one cannot be masked", command.MaxBytes), nil
	}
	output.Stdout = maskDescription(output.Stdout)
	return output, nil
}

// maskLog masks the Secrets that a program has logged whole, whose keys may have any name.
func maskLog(output evidence.Output) evidence.Output {
	result := secretmask.Prose(output.Stdout)
	if result.Withheld != "" {
		return refused(output, "the log quotes a Secret and %s", result.Withheld)
	}
	output.Stdout = result.Text
	return output
}

func kubectlArgs(ref providers.Ref) []runner.Arg {
	switch ref.Class {
	case evidence.ClassNamespaces:
		return []runner.Arg{runner.Fixed("get", "namespaces", "--output=json")}
	case evidence.ClassObjects:
		return []runner.Arg{runner.Fixed("get"), runner.Value(qualified(ref.ObjectType)), runner.Fixed("--output=json")}
	case evidence.ClassPodDescription:
		return []runner.Arg{runner.Fixed("describe", "pod"), runner.Value(ref.Name)}
	}
	args := []runner.Arg{runner.Fixed("logs"), runner.Value(ref.Name), runner.Option("--container", ref.Container)}
	if ref.Class == evidence.ClassPreviousLog {
		args = append(args, runner.Fixed("--previous"))
	}
	return args
}

// qualified adds a type's group, since Istio and others have gateways and ingresses of their own.
func qualified(objectType string) string {
	switch objectType {
	case "ingresses":
		return objectType + ".networking.k8s.io"
	case "gateways", "httproutes":
		return objectType + ".gateway.networking.k8s.io"
	}
	return objectType
}
