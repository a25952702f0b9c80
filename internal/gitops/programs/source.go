// Package programs turns a key into one run of kubectl, argocd, tofu, terraform or graphify.
package programs

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/hlx/hlx/internal/gitops/checkout"
	"github.com/hlx/hlx/internal/gitops/cluster"
	"github.com/hlx/hlx/internal/gitops/evidence"
	"github.com/hlx/hlx/internal/gitops/runner"
	"github.com/hlx/hlx/internal/storage/store"
	"github.com/hlx/hlx/internal/text/scrub"
	"github.com/hlx/hlx/providers"
)

// Options configure a Source.
type Options struct {
	// Checkout is nil if there is none, which leaves the programs that ask a cluster.
	Checkout    *checkout.Source
	Scrubber    *scrub.Scrubber
	GraphifyBin string
}

// Source runs the programs. It is safe for concurrent use.
type Source struct {
	Options
	limits limits
}

// New runs nothing yet.
func New(options Options) *Source {
	options.GraphifyBin = cmp.Or(options.GraphifyBin, "graphify")
	if options.Scrubber == nil {
		options.Scrubber = scrub.New(scrub.Options{})
	}
	return &Source{Options: options, limits: defaultLimits()}
}

// Yields reports whether the program behind a prefix of keys is installed, and has what it needs.
func (s *Source) Yields(prefix providers.Key) bool {
	for _, program := range []string{cluster.OpenTofu, cluster.Terraform} {
		if prefix.Under(cluster.Prefix(evidence.ClassInfrastructure, program)) {
			needsNoCheckout := prefix.Under(cluster.Prefix(evidence.ClassInfrastructure, program, cluster.ActionVersion))
			return (s.Checkout != nil || needsNoCheckout) && installed(program)
		}
	}
	switch {
	case prefix.Under(providers.NewKey(evidence.Provider, kubectl)):
		return installed(kubectl)
	case prefix.Under(providers.NewKey(evidence.Provider, argocd)):
		return installed(argocd)
	case prefix.Under(cluster.Prefix(evidence.ClassGraph)):
		return s.Checkout != nil && installed(s.GraphifyBin)
	}
	return prefix == cluster.Prefix(evidence.ClassPrograms)
}

func installed(program string) bool {
	_, err := runner.Find(program)
	return err == nil
}

// Fetch yields a program's output, or the list of programs.
func (s *Source) Fetch(ctx context.Context, ref providers.Ref) (providers.Body, error) {
	if err := cluster.Check(ref); err != nil {
		return nil, err
	}
	value, err := s.produce(ctx, ref)
	if errors.Is(err, runner.ErrNotInstalled) {
		return nil, ref.Errorf(providers.NotFound, "%v", err)
	}
	if err != nil {
		return nil, err
	}
	data, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	return store.InMemory(ref.Key(), data, time.Now()), nil
}

func (s *Source) produce(ctx context.Context, ref providers.Ref) (any, error) {
	switch ref.Class {
	case evidence.ClassPrograms:
		return evidence.Programs{
			Kubectl: installed(kubectl), Helm: installed("helm"), ArgoCD: installed(argocd),
			OpenTofu: installed(cluster.OpenTofu), Terraform: installed(cluster.Terraform), Graphify: installed(s.GraphifyBin),
		}, nil
	case evidence.ClassContext:
		_, output, err := s.currentContext(ctx)
		return output, err
	case evidence.ClassNamespaces, evidence.ClassObjects, evidence.ClassPodDescription, evidence.ClassLog, evidence.ClassPreviousLog:
		return s.askCluster(ctx, ref)
	case evidence.ClassApplication:
		return s.application(ctx, ref.Name)
	case evidence.ClassInfrastructure:
		return s.infrastructure(ctx, ref)
	case evidence.ClassGraph:
		return s.graph(ctx, ref)
	}
	return nil, fmt.Errorf("%.200q is not the output of a program", ref.Key())
}

var errNoCheckout = errors.New("there is no checkout to run in; set REPO_PATH to its folder")

const argocd = "argocd"

// application asks for no refresh, which would make the server compare the application again.
func (s *Source) application(ctx context.Context, name string) (evidence.Output, error) {
	args := []runner.Arg{runner.Fixed("app", "get"), runner.Value(name), runner.Fixed("--output=json")}
	return s.runDocument(ctx, runner.Command{Program: argocd, Args: args, Timeout: s.limits.quick}, maskObject)
}
