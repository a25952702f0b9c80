// Package runtimetools has the tools that show what kubectl, argocd, tofu, terraform and graphify print.
package runtimetools

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hlx/hlx/internal/gitops/cluster"
	"github.com/hlx/hlx/internal/gitops/evidence"
	"github.com/hlx/hlx/internal/gitops/tools/infra"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/text/logtext"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
)

// All returns the tools.
func All() []tools.Tool {
	return slices.Concat(getTools(), podTools(), argoTools(), graphTools(),
		infrastructureTools("opentofu", cluster.OpenTofu), infrastructureTools("terraform", cluster.Terraform))
}

// call is one call of a tool.
type call struct {
	*tools.Env
	tool string
}

func define[In, Data any](name string, effects tools.Effects, needs providers.Key, description string,
	handler func(context.Context, call, In) (infra.Answer[Data], error),
) tools.Tool {
	spec := tools.Spec{Name: name, Description: description, Effects: effects, Toolset: infra.RuntimeToolset, Needs: needs}
	return tools.Define(spec, func(ctx context.Context, env *tools.Env, in In) (infra.Answer[Data], error) {
		return handler(ctx, call{env, name}, in)
	})
}

// Run is the data that every answer of kubectl, argocd, tofu and terraform starts with.
type Run struct {
	Tool   string          `json:"tool"`
	Status evidence.Status `json:"status"`
	// Command and ExitCode are those of what was run, which for a list is never narrowed by a name or selector.
	Command  string `json:"command"`
	ExitCode int    `json:"exit_code"`
	Stdout   string `json:"stdout"`
	Stderr   string `json:"stderr"`
	Omissions
}

// Omissions says what an answer leaves out.
type Omissions struct {
	Truncated bool     `json:"truncated,omitempty"`
	Notes     []string `json:"notes,omitempty"`
}

func (o *Omissions) leftOut(format string, args ...any) {
	o.Truncated, o.Notes = true, append(o.Notes, fmt.Sprintf(format, args...))
}

// bounded returns a stream as it is shown, and notes what was cut from it.
func (o *Omissions) bounded(stream, output string, limit int, cut func(string, int) (string, int)) string {
	output, omitted := cut(logtext.Clean(output), limit)
	if omitted > 0 {
		o.leftOut("%s leaves out %s where it is marked", stream, text.Count(omitted, "character"))
	}
	return output
}

func (o *Omissions) noteDropped(output evidence.Output) {
	if output.Dropped > 0 {
		o.leftOut("the first %s that the program printed were not kept", text.Count(int(output.Dropped), "byte"))
	}
}

// runOf leaves Stdout to the caller, who knows which part of it matters.
func (c call) runOf(output evidence.Output) Run {
	run := Run{Tool: c.tool, Status: evidence.Status(shown(string(output.Status))), Command: commandLine(output.Argv), ExitCode: output.ExitCode}
	run.Stderr = run.bounded("stderr", output.Stderr, maxStreamRunes, keepEnds)
	run.noteDropped(output)
	return run
}

func (r *Run) setStdout(text string, cut func(string, int) (string, int)) {
	r.Stdout = r.bounded("stdout", text, maxStreamRunes, cut)
}

func commandLine(argv []string) string {
	words := make([]string, len(argv))
	for i, word := range argv {
		if words[i] = shown(word); strings.ContainsAny(word, " \t\n\"'\\$`;&|<>()[]*?") {
			words[i] = strconv.Quote(words[i])
		}
	}
	return strings.Join(words, " ")
}

// absence is the error that what was asked for is not in a list that was read.
type absence struct {
	list    evidence.Output
	message string
}

func (a *absence) Error() string { return a.message }

// failed makes an answer of a run that failed or of an absence, and passes any other error on.
func failed[Data any](c call, err error, data func(Run) Data) (infra.Answer[Data], error) {
	var output evidence.Output
	if failure := cluster.AsFailure(err); failure != nil {
		output = failure.Output
	} else if absent, ok := errors.AsType[*absence](err); ok {
		output = absent.list
		output.Status, output.Stdout = evidence.StatusError, ""
	} else {
		return infra.Answer[Data]{}, err
	}
	run := c.runOf(output)
	run.setStdout(output.Stdout, keepEnd)
	return infra.Answered(oneLine(err.Error()), nil, data(run)).Fail()
}
