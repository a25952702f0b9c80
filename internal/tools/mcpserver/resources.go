package mcpserver

import (
	"context"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/internal/tools/snapshottools"
	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers/helix/guide"
)

const (
	jsonType = "application/json"
	// manifestRows bounds each list of the manifest. Its totals and next lead to the rest.
	manifestRows = 50
)

type about struct {
	Name         string `json:"name"`
	Version      string `json:"version"`
	Instructions string `json:"instructions"`
	Replaying    bool   `json:"replaying"`
	SnapshotID   string `json:"snapshotId,omitempty"`
	Tools        int    `json:"tools"`
	// Caller and ReadOnly describe a server's caller.
	Caller   string `json:"caller,omitempty"`
	ReadOnly bool   `json:"readOnly,omitempty"`
}

type catalogue struct {
	Tools []mcp.Tool `json:"tools"`
}

// addResources reads the Env at each request, since a server's depends on the caller and on the latest snapshot.
func addResources(s *server.MCPServer, set []tools.Tool, fixed *tools.Env, version string) {
	add := func(uri, name, description string, read func(context.Context, *tools.Env) (any, error)) {
		resource := mcp.NewResource(uri, name, mcp.WithMIMEType(jsonType), mcp.WithResourceDescription(description))
		s.AddResource(resource, func(ctx context.Context, _ mcp.ReadResourceRequest) ([]mcp.ResourceContents, error) {
			value, err := read(ctx, envOf(ctx, fixed))
			if err != nil {
				return nil, err
			}
			data, err := tools.Marshal(value)
			return []mcp.ResourceContents{mcp.TextResourceContents{URI: uri, MIMEType: jsonType, Text: string(data)}}, err
		})
	}
	add("hlx://about", "Server description", "What this server is, where its answers come from, and where to start",
		func(_ context.Context, env *tools.Env) (any, error) {
			self := about{
				Name: "hlx", Version: version, Instructions: instructions(set), Tools: len(catalogueOf(set, env.Caller).Tools),
				Caller: env.Caller.Name, ReadOnly: env.Caller.ReadOnly,
			}
			if env.Snapshot != nil {
				self.Replaying, self.SnapshotID = true, env.Snapshot.ID
			}
			return self, nil
		})
	add("hlx://tools", "Tool catalogue", "Every tool that this caller may use, with its parameters and effects",
		func(_ context.Context, env *tools.Env) (any, error) { return catalogueOf(set, env.Caller), nil })
	add("hlx://snapshot/manifest", "Snapshot manifest", "The builds, scopes and gaps of the snapshot being replayed, if there is one", readManifest)
}

func catalogueOf(set []tools.Tool, caller tools.Caller) catalogue {
	listed := catalogue{Tools: []mcp.Tool{}}
	for _, tool := range set {
		if caller.May(tool.Spec) == nil {
			listed.Tools = append(listed.Tools, Describe(tool))
		}
	}
	return listed
}

// readManifest gives the overview, which has none of the command lines and folders that the file records.
func readManifest(ctx context.Context, env *tools.Env) (any, error) {
	info, err := snapshottools.Info(ctx, env, snapshottools.InfoInput{Limit: manifestRows})
	if err == nil && info.Replaying && env.Caller.Remote {
		info.Gaps = withoutMessages(info.Gaps)
		if held := info.BaselineHeld; held != nil {
			held.Gaps = withoutMessages(held.Gaps)
		}
	}
	return info, err
}

// withoutMessages drops what can quote an error of the collector's disk. The code and resource still say what is missing.
func withoutMessages(gaps []manifest.Gap) []manifest.Gap {
	gaps = slices.Clone(gaps)
	for i := range gaps {
		gaps[i].Message = ""
	}
	return gaps
}

// profileCompleter completes the one variable of the one resource template.
type profileCompleter struct{}

func (profileCompleter) CompleteResourceArgument(_ context.Context, uri string, argument mcp.CompleteArgument, _ mcp.CompleteContext) (*mcp.Completion, error) {
	values := []string{}
	for _, repo := range guide.Repos() {
		if uri == guideURI+"/{repo}" && strings.Contains(repo, strings.ToLower(argument.Value)) {
			values = append(values, repo)
		}
	}
	return &mcp.Completion{Values: values}, nil
}
