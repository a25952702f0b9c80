package programs

import (
	"context"

	"github.com/hlx/hlx/internal/gitops/evidence"
	"github.com/hlx/hlx/internal/gitops/runner"
)

const argocd = "argocd"

// application asks for no refresh, which would make the server compare the application again.
func (s *Source) application(ctx context.Context, name string) (evidence.Output, error) {
	args := []runner.Arg{runner.Fixed("app", "get"), runner.Value(name), runner.Fixed("--output=json")}
	return s.runDocument(ctx, runner.Command{Program: argocd, Args: args, Timeout: s.limits.quick}, maskObject)
}
