// Package replay answers tool calls from a snapshot, in process or over MCP. It reads no credential and opens no
// socket: nothing that could is linked into it.
package replay

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"

	"github.com/hlx/hlx/internal/app/offline"
	"github.com/hlx/hlx/internal/app/toolsets"
	"github.com/hlx/hlx/internal/config/settings"
	"github.com/hlx/hlx/internal/config/version"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/internal/tools/mcpserver"
	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/snapshot"
)

// Engine replays one snapshot. It is safe for concurrent use.
type Engine struct {
	snapshot *snapshot.Snapshot
	env      *tools.Env
	tools    toolsets.Set
}

// Option changes how a snapshot is opened.
type Option func(*settings.Settings)

// WithWorkDir sets where bundles are unpacked and large answers are written. The default is hlx's cache folder.
func WithWorkDir(dir string) Option { return func(s *settings.Settings) { s.UseCacheDir(dir) } }

// WithToolsets narrows the tools to a comma list of toolsets, such as "azdo,helix".
func WithToolsets(list string) Option { return func(s *settings.Settings) { s.Toolsets = list } }

// Open opens a snapshot folder or bundle.
func Open(path string, options ...Option) (*Engine, error) {
	s := settingsFor(path, options)
	env, snap, err := offline.Open(s)
	if err != nil {
		return nil, err
	}
	set, err := toolsets.Offered(s.Toolsets, env)
	if err != nil {
		return nil, errors.Join(err, snap.Close())
	}
	return &Engine{snapshot: snap, env: env, tools: set}, nil
}

func settingsFor(snapshot string, options []Option) settings.Settings {
	s := settings.Settings{Snapshot: snapshot, CacheDir: settings.Read(os.Getenv).CacheDir}
	for _, apply := range options {
		apply(&s)
	}
	return s
}

// Close releases the snapshot.
func (e *Engine) Close() error { return e.snapshot.Close() }

// Overview says what the snapshot holds.
func (e *Engine) Overview() manifest.Overview { return e.snapshot.Header().Overview() }

// Tools lists the tools' names.
func (e *Engine) Tools() []string { return e.tools.Names() }

// Result is a tool's answer.
type Result struct {
	// Text is the answer as an MCP client shows it.
	Text string
	// IsJSON is false for the tools that answer in plain text, such as azdo_log.
	IsJSON bool
}

// Decode unmarshals a JSON answer.
func (r Result) Decode(into any) error { return json.Unmarshal([]byte(r.Text), into) }

// Call runs a tool. The arguments are anything that marshals to a JSON object, or nil. A recorded failure or a miss
// is a *providers.Error. A deployment tool whose program failed returns its answer along with the error.
func (e *Engine) Call(ctx context.Context, toolName string, arguments any) (Result, error) {
	tool, err := e.tools.Find(toolName)
	if err != nil {
		return Result{}, err
	}
	object, err := json.Marshal(arguments)
	if err != nil {
		return Result{}, err
	}
	reply, err := tool.Reply(ctx, e.env, object)
	return Result(reply), err
}

// ServeMCP serves one client, a JSON-RPC message to a line, until its input or the context ends. A process can serve
// one such client at a time.
func (e *Engine) ServeMCP(ctx context.Context, in io.Reader, out io.Writer) error {
	return mcpserver.ServeStdio(ctx, e.tools, e.env, version.String(), in, out)
}
