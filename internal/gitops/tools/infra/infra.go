// Package infra has the tools that search and read a checkout, check its Kubernetes objects and guide a diagnosis.
// Those of package runtimetools share their envelope.
package infra

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/gitops/evidence"
	"github.com/hlx/hlx/internal/gitops/kube"
	"github.com/hlx/hlx/internal/tools"
)

// The toolsets. The first reads a checkout, and the second runs programs that can reach a cluster or a cloud.
const (
	Toolset        = "infra"
	RuntimeToolset = "infra-runtime"
)

// Answer is the envelope of every deployment tool.
type Answer[T any] struct {
	// Result sums the answer up in one line.
	Result string `json:"result"`
	// Files are the paths involved.
	Files []string `json:"files"`
	Data  T        `json:"data"`
}

// Answered makes an envelope. Files keep their order, and are named once.
func Answered[T any](result string, files []string, data T) Answer[T] {
	seen := map[string]bool{"": true}
	files = slices.DeleteFunc(append([]string{}, files...), func(file string) bool {
		repeated := seen[file]
		seen[file] = true
		return repeated
	})
	return Answer[T]{Result: result, Files: files, Data: data}
}

// Fail returns the answer as a tool's failure. Its Result must say what went wrong.
func (a Answer[T]) Fail() (Answer[T], error) { return a, &tools.Failed{Message: a.Result, Answer: a} }

func loadGraph(ctx context.Context, env *tools.Env) (*kube.Graph, error) {
	checkout, err := evidence.Open(ctx, env.Source)
	if err != nil {
		return nil, err
	}
	return kube.Load(ctx, checkout)
}

func openFile(ctx context.Context, env *tools.Env, given string) (*evidence.Checkout, evidence.File, error) {
	checkout, err := evidence.Open(ctx, env.Source)
	if err != nil {
		return nil, evidence.File{}, err
	}
	file, err := checkout.File(Relative(env, given))
	return checkout, file, err
}

// Relative lets a caller give a path in the checkout as an absolute one, as an editor does.
func Relative(env *tools.Env, given string) string {
	root, slashed := filepath.ToSlash(env.Checkout.Path), strings.ReplaceAll(strings.TrimSpace(given), `\`, "/")
	if rest, ok := strings.CutPrefix(slashed+"/", strings.TrimSuffix(root, "/")+"/"); ok && root != "" {
		return "./" + rest
	}
	return given
}

// RepoPath is the checkout's folder as an answer shows it. A remote caller learns only its name.
func RepoPath(env *tools.Env) string {
	if env.Caller.Remote && env.Checkout.Path != "" {
		return filepath.Base(env.Checkout.Path)
	}
	return env.Checkout.Path
}
