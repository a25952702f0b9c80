package runtimetools

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/hlx/hlx/internal/gitops/cluster"
	"github.com/hlx/hlx/internal/gitops/evidence"
	"github.com/hlx/hlx/internal/gitops/tools/infra"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
)

const maxGraphRunes = 8000

// GraphData is the data of a graphify tool. Only a query has OK, and only one that was run has the fields after it.
type GraphData struct {
	RepoPath            string  `json:"repo_path"`
	GraphPath           string  `json:"graph_path"`
	GraphExists         bool    `json:"graph_exists"`
	GraphifyBin         string  `json:"graphify_bin"`
	GraphifyResolvedBin string  `json:"graphify_resolved_bin"`
	OK                  *bool   `json:"ok,omitempty"`
	Command             string  `json:"command,omitempty"`
	ExitCode            *int    `json:"exit_code,omitempty"`
	Output              *string `json:"output,omitempty"`
	Omissions
}

type graphQueryInput struct {
	Question string `json:"question" required:"true" doc:"Words to find in the graph"`
	DFS      bool   `json:"dfs" default:"false" doc:"Follow one chain in depth instead of the neighbours in breadth"`
	Budget   int    `json:"budget" min:"0" doc:"Tokens that the answer may take; graphify's default if not given"`
}

type graphPathInput struct {
	Source string `json:"source" required:"true" doc:"Label of the node to start from"`
	Target string `json:"target" required:"true" doc:"Label of the node to reach"`
}

type graphExplainInput struct {
	Node string `json:"node" required:"true" doc:"Label of the node"`
}

func graphTools() []tools.Tool {
	return []tools.Tool{
		graphTool(cluster.GraphStatus, "Say whether the repository has a graph made by graphify, and which graphify program would read it.",
			func(struct{}) cluster.Graph { return cluster.Graph{} }),
		graphTool(cluster.GraphQuery, "Get the part of the repository's graphify graph around a question's words. search_repo finds text instead.",
			func(in graphQueryInput) cluster.Graph {
				return cluster.Graph{Operands: []string{in.Question}, DFS: in.DFS, Budget: in.Budget}
			}),
		graphTool(cluster.GraphPath, "Get the shortest path between two nodes of the repository's graphify graph.",
			func(in graphPathInput) cluster.Graph { return cluster.Graph{Operands: []string{in.Source, in.Target}} }),
		graphTool(cluster.GraphExplain, "Get one node of the repository's graphify graph with its connections.",
			func(in graphExplainInput) cluster.Graph { return cluster.Graph{Operands: []string{in.Node}} }),
	}
}

func graphTool[In any](verb, description string, options func(In) cluster.Graph) tools.Tool {
	return define("graphify_"+verb, tools.ReadsLocal, cluster.Prefix(evidence.ClassGraph, verb), description,
		func(ctx context.Context, c call, in In) (infra.Answer[GraphData], error) {
			asked := options(in)
			asked.Action, asked.Operands = verb, text.Map(asked.Operands, strings.TrimSpace)
			ref, err := asked.Ref()
			if err != nil {
				return infra.Answer[GraphData]{}, err
			}
			output, _, err := providers.Decode[cluster.GraphOutput](ctx, c.Source, ref)
			if err != nil {
				return infra.Answer[GraphData]{}, err
			}
			return c.graphAnswer(verb, output)
		})
}

func (c call) graphAnswer(verb string, output cluster.GraphOutput) (infra.Answer[GraphData], error) {
	data := GraphData{
		RepoPath: infra.RepoPath(c.Env), GraphPath: cluster.GraphFile, GraphExists: output.GraphExists,
		GraphifyBin: c.programPath(output.Bin), GraphifyResolvedBin: c.programPath(output.ResolvedBin),
	}
	result, files := "The repository has no "+cluster.GraphFile+"; make it with graphify first", []string(nil)
	if output.GraphExists {
		result, files = "graphify is installed and "+cluster.GraphFile+" exists", []string{cluster.GraphFile}
	}
	if verb == cluster.GraphStatus {
		return infra.Answered(result, files, data), nil
	}
	if data.OK = new(output.GraphExists && output.Status == evidence.StatusOK); output.GraphExists {
		data.Command, data.ExitCode = commandLine(output.Argv), &output.ExitCode
		data.Output = new(data.bounded("output", text.Join("\n", strings.TrimSpace(output.Stdout), strings.TrimSpace(output.Stderr)), maxGraphRunes, keepEnds))
		data.noteDropped(output.Output)
		firstLine, _, _ := strings.Cut(*data.Output, "\n")
		if result = oneLine(text.Join(": ", "graphify "+verb, firstLine)); !*data.OK {
			result = cluster.WhyFailed(output.Output)
		}
	}
	if !*data.OK {
		return infra.Answered(result, files, data).Fail()
	}
	return infra.Answered(result, files, data), nil
}

// programPath tells a remote caller only a program's name.
func (c call) programPath(path string) string {
	if c.Caller.Remote {
		path = filepath.Base(path)
	}
	return shown(path)
}
