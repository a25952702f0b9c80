package cluster

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"github.com/hlx/hlx/internal/gitops/evidence"
	"github.com/hlx/hlx/providers"
)

// The actions of a Graph. GraphStatus runs nothing.
const (
	GraphStatus  = "status"
	GraphQuery   = "query"
	GraphPath    = "path"
	GraphExplain = "explain"
)

// GraphFile is where graphify keeps a checkout's graph.
const GraphFile = "graphify-out/graph.json"

// Graph is one action of graphify.
type Graph struct {
	Action string
	// Question, DFS and Budget are for GraphQuery. A Budget of 0 is graphify's own.
	Question string
	DFS      bool
	Budget   int
	// Source and Target are for GraphPath, and Node for GraphExplain.
	Source, Target, Node string
}

// GraphOutput is the body under evidence.ClassGraph. Its Output has no Argv if nothing was run.
type GraphOutput struct {
	evidence.Output
	GraphExists bool `json:"graphExists"`
	// Bin is the program as it was configured, and ResolvedBin where it was found.
	Bin         string `json:"bin"`
	ResolvedBin string `json:"resolvedBin"`
}

// Operands returns the action's positional arguments.
func (g Graph) Operands() []string {
	switch g.Action {
	case GraphQuery:
		return []string{g.Question}
	case GraphPath:
		return []string{g.Source, g.Target}
	case GraphExplain:
		return []string{g.Node}
	}
	return nil
}

// Ref returns the resource that holds the action's output. Fields that the action does not use are dropped.
func (g Graph) Ref() (providers.Ref, error) {
	var options map[string]string
	switch g.Action {
	case GraphStatus:
	case GraphQuery:
		options = map[string]string{"question": g.Question}
		if g.DFS {
			options["dfs"] = "true"
		}
		if g.Budget > 0 {
			options["budget"] = strconv.Itoa(g.Budget)
		}
	case GraphPath:
		options = map[string]string{"source": g.Source, "target": g.Target}
	case GraphExplain:
		options = map[string]string{"node": g.Node}
	default:
		return providers.Ref{}, fmt.Errorf("%.80q is not an action that hlx runs; those are status, query, path and explain", g.Action)
	}
	for _, operand := range g.Operands() {
		if operand == "" || operand[0] == '-' || strings.ContainsRune(operand, 0) {
			return providers.Ref{}, fmt.Errorf("%.80q cannot be passed to graphify; it must not be empty, start with - like a flag, or hold a NUL", operand)
		}
	}
	return withinKeyLimit(evidence.ClassGraph.Of(providers.Resource{Action: g.Action, Query: encodeQuery(options)}))
}

// GraphOf is the inverse of Graph.Ref.
func GraphOf(ref providers.Ref) (Graph, error) {
	// What does not parse is spelled otherwise below.
	query, _ := url.ParseQuery(ref.Query)
	budget, _ := strconv.Atoi(query.Get("budget"))
	g := Graph{
		Action: ref.Action, Question: query.Get("question"), DFS: query.Has("dfs"), Budget: budget,
		Source: query.Get("source"), Target: query.Get("target"), Node: query.Get("node"),
	}
	return g, spelledAs(ref, g.Ref)
}
