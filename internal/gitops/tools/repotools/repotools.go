// Package repotools has the tools that search, read and summarise a checkout.
package repotools

import (
	"context"

	"github.com/hlx/hlx/internal/gitops/evidence"
	"github.com/hlx/hlx/internal/gitops/repoindex"
	"github.com/hlx/hlx/internal/gitops/tools/infra"
	"github.com/hlx/hlx/internal/text/logtext"
	"github.com/hlx/hlx/internal/tools"
)

// All returns the tools.
func All() []tools.Tool {
	return []tools.Tool{
		tools.Define(spec("search_repo", "Find the repository's files that best match some words or names, with the best lines of each. "+
			"Ranked, not exact. To list objects by kind or name, use find_k8s_objects."), Search),
		tools.Define(spec("read_file_slice", "Read some lines of one file in the repository, with secrets masked. "+
			"Says where it stopped and how to go on."), readSlice),
		tools.Define(spec("find_related_files", "List the files beside a file, then those elsewhere whose name contains its name, "+
			"such as other environments' values. Goes by paths, not content."), findRelated),
		tools.Define(spec("summarize_files", "Describe several files within one budget: size, type, Kubernetes objects, syntax errors, "+
			"and each file's start and end. For exact lines, use read_file_slice."), summarize),
		tools.Define(spec("runtime_environment_info", "Say which repository is being read, how much of it is searchable, "+
			"and which cluster and infrastructure programs are installed."), describeEnvironment),
	}
}

func spec(name, description string) tools.Spec {
	return tools.Spec{Name: name, Description: description, Toolset: infra.Toolset, Effects: tools.ReadsLocal}
}

// LoadIndex indexes the checkout as it is now.
func LoadIndex(ctx context.Context, env *tools.Env) (*repoindex.Index, error) {
	checkout, err := infra.Open(ctx, env)
	if err != nil {
		return nil, err
	}
	return repoindex.Shared().Load(ctx, checkout)
}

func openFile(ctx context.Context, env *tools.Env, given string) (*evidence.Checkout, evidence.File, error) {
	checkout, err := infra.Open(ctx, env)
	if err != nil {
		return nil, evidence.File{}, err
	}
	file, err := checkout.File(infra.Relative(env, given))
	return checkout, file, err
}

// cleanLines cleans line by line, so that a broken terminal sequence cannot take a line break with it.
func cleanLines(lines []string) []string {
	for i, line := range lines {
		lines[i] = logtext.Clean(line)
	}
	return lines
}
