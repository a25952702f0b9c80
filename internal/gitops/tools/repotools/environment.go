package repotools

import (
	"context"
	"fmt"

	"github.com/hlx/hlx/internal/gitops/evidence"
	"github.com/hlx/hlx/internal/gitops/tools/infra"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
)

type environment struct {
	RepoPath string `json:"repo_path"`
	// Selector is the value of WORKSPACE_REPO_NAME or TARGET_REPO_NAME.
	Selector     tools.Null `json:"selector"`
	IndexedFiles int        `json:"indexed_files"`
	Chunks       int        `json:"chunks"`
	// Programs is null where a gap says why it is unknown.
	Programs *evidence.Programs `json:"cli_available"`
	Coverage
}

func describeEnvironment(ctx context.Context, env *tools.Env, _ struct{}) (answer infra.Answer[environment], err error) {
	index, err := LoadIndex(ctx, env)
	if err != nil {
		return answer, err
	}
	e := environment{
		RepoPath: infra.RepoPath(env), Selector: tools.Shown(env.Checkout.Selector),
		IndexedFiles: index.Files, Chunks: index.Chunks, Coverage: coverageOf(index),
	}
	result := fmt.Sprintf("Indexed %s in %s.%s", text.Count(e.IndexedFiles, "file"), text.Count(e.Chunks, "chunk"), e.caveat())
	if programs, _, err := providers.Decode[evidence.Programs](ctx, env.Source, evidence.ClassPrograms.Of(providers.Resource{})); err == nil {
		e.Programs = &programs
	} else if evidence.IsDamage(err) {
		return answer, err
	} else if err := e.Absorb(err); err != nil {
		return answer, err
	} else {
		result += " Which programs are installed is unknown."
	}
	return infra.Answered(result, nil, e), nil
}
