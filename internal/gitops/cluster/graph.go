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

// operandNames says what each action takes, in order.
var operandNames = map[string][]string{GraphStatus: nil, GraphQuery: {"question"}, GraphPath: {"source", "target"}, GraphExplain: {"node"}}

// Graph is one action of graphify.
type Graph struct {
	Action   string
	Operands []string
	// DFS and Budget are for GraphQuery. A Budget of 0 is graphify's own.
	DFS    bool
	Budget int
}

// GraphOutput is the body under evidence.ClassGraph. Its Output has no Argv if nothing was run.
type GraphOutput struct {
	evidence.Output
	GraphExists bool `json:"graphExists"`
	// Bin is the program as it was configured, and ResolvedBin where it was found.
	Bin         string `json:"bin"`
	ResolvedBin string `json:"resolvedBin"`
}

// Ref returns the resource that holds the action's output. Options that the action does not use are dropped.
func (g Graph) Ref() (providers.Ref, error) {
	names, known := operandNames[g.Action]
	if !known || len(names) != len(g.Operands) {
		return providers.Ref{}, fmt.Errorf("%.80q is not an action that hlx runs; those are status, query, path and explain", g.Action)
	}
	options := map[string]string{}
	for i, operand := range g.Operands {
		if operand == "" || operand[0] == '-' || strings.ContainsRune(operand, 0) {
			return providers.Ref{}, fmt.Errorf(
				"%.80q cannot be passed to graphify; it must not be empty, start with - like a flag, or hold a NUL", operand)
		}
		options[names[i]] = operand
	}
	if g.Action == GraphQuery && g.DFS {
		options["dfs"] = "true"
	}
	if g.Action == GraphQuery && g.Budget > 0 {
		options["budget"] = strconv.Itoa(g.Budget)
	}
	return withinKeyLimit(evidence.ClassGraph.Of(providers.Resource{Action: g.Action, Query: encodeQuery(options)}))
}

// GraphOf is the inverse of Graph.Ref.
func GraphOf(ref providers.Ref) (Graph, error) {
	// What does not parse is spelled otherwise below.
	query, _ := url.ParseQuery(ref.Query)
	budget, _ := strconv.Atoi(query.Get("budget"))
	g := Graph{Action: ref.Action, DFS: query.Has("dfs"), Budget: budget}
	for _, name := range operandNames[g.Action] {
		g.Operands = append(g.Operands, query.Get(name))
	}
	return g, spelledAs(ref, g.Ref)
}
