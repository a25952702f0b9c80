package programs

import (
	"context"
	"os"
	"strconv"

	"github.com/hlx/hlx/internal/gitops/cluster"
	"github.com/hlx/hlx/internal/gitops/evidence"
	"github.com/hlx/hlx/internal/gitops/runner"
	"github.com/hlx/hlx/providers"
)

func (s *Source) graph(ctx context.Context, ref providers.Ref) (cluster.GraphOutput, error) {
	if s.Checkout == nil {
		return cluster.GraphOutput{}, errNoCheckout
	}
	graph, err := cluster.GraphOf(ref)
	if err != nil {
		return cluster.GraphOutput{}, err
	}
	// The program is found from here, since a relative path would mean another file inside the checkout.
	program, err := runner.Find(s.GraphifyBin)
	if err != nil {
		return cluster.GraphOutput{}, err
	}
	result := cluster.GraphOutput{Output: evidence.Output{Argv: []string{}, Status: evidence.StatusOK}, Bin: s.GraphifyBin, ResolvedBin: program}
	if result.GraphExists, err = s.hasGraph(); err != nil || !result.GraphExists || graph.Action == cluster.GraphStatus {
		return result, err
	}
	result.Output, err = s.run(ctx, runner.Command{
		Program: program, Args: graphArgs(graph), Dir: s.Checkout.Dir(), Env: []string{"PYTHONIOENCODING=utf-8"},
		Timeout: s.limits.local, MaxBytes: s.limits.textBytes,
	})
	return result, err
}

// hasGraph refuses a link to a graph outside the checkout.
func (s *Source) hasGraph() (bool, error) {
	file, err := s.Checkout.Resolve(cluster.GraphFile)
	if providers.IsKind(err, providers.NotFound) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	info, err := os.Stat(file)
	return err == nil && info.Mode().IsRegular(), nil
}

// graphArgs puts the operands first and --graph apart from its value, which is the only form that graphify reads.
func graphArgs(graph cluster.Graph) []runner.Arg {
	args := []runner.Arg{runner.Value(graph.Action)}
	for _, operand := range graph.Operands {
		args = append(args, runner.Value(operand))
	}
	if graph.DFS {
		args = append(args, runner.Fixed("--dfs"))
	}
	if graph.Budget > 0 {
		args = append(args, runner.Fixed("--budget"), runner.Value(strconv.Itoa(graph.Budget)))
	}
	return append(args, runner.Fixed("--graph", cluster.GraphFile))
}
