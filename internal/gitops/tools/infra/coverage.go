package infra

import (
	"context"
	"fmt"

	"github.com/hlx/hlx/internal/gitops/evidence"
	"github.com/hlx/hlx/internal/gitops/repoindex"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
)

const maxWithheldListed = 5

// Coverage is what an index leaves out.
type Coverage struct {
	// OtherFiles are of a type that is not searched.
	OtherFiles    int `json:"other_files"`
	WithheldFiles int `json:"withheld_files"`
	// Withheld explains the first few.
	Withheld []Withheld `json:"withheld,omitempty"`
	tools.Gaps
}

// Withheld is a file or folder whose text the checkout does not give.
type Withheld struct {
	Path   string     `json:"path"`
	Reason tools.Null `json:"reason"`
}

func coverageOf(index *repoindex.Index) Coverage {
	c := Coverage{OtherFiles: index.Others, WithheldFiles: len(index.Withheld)}
	for _, failure := range index.Failures {
		c.Add(failure)
	}
	for _, file := range index.Withheld[:min(len(index.Withheld), maxWithheldListed)] {
		c.Withheld = append(c.Withheld, Withheld{file.Path, tools.Shown(file.Withheld)})
	}
	return c
}

// caveat is a sentence to follow a result, or nothing.
func (c Coverage) caveat() string {
	if c.OtherFiles+c.WithheldFiles+c.Total == 0 {
		return ""
	}
	return fmt.Sprintf(" Not searched: %d of other types, %d withheld, %d unreadable.", c.OtherFiles, c.WithheldFiles, c.Total)
}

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

func describeEnvironment(ctx context.Context, env *tools.Env, _ struct{}) (answer Answer[environment], err error) {
	index, err := LoadIndex(ctx, env)
	if err != nil {
		return answer, err
	}
	e := environment{
		RepoPath: RepoPath(env), Selector: tools.Shown(env.Checkout.Selector),
		IndexedFiles: index.Files, Chunks: index.Chunks, Coverage: coverageOf(index),
	}
	result := fmt.Sprintf("Indexed %s in %s.%s", text.Count(e.IndexedFiles, "file"), text.Count(e.Chunks, "chunk"), e.caveat())
	programs, _, err := providers.Decode[evidence.Programs](ctx, env.Source, evidence.ClassPrograms.Of(providers.Resource{}))
	failure, err := evidence.FailureOf(err)
	switch {
	case err != nil:
		return answer, err
	case failure != nil:
		e.Add(failure)
		result += " Which programs are installed is unknown."
	default:
		e.Programs = &programs
	}
	return Answered(result, nil, e), nil
}
