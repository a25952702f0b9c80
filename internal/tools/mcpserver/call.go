package mcpserver

import (
	"cmp"
	"context"
	"encoding/json"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/hlx/hlx/internal/text/logtext"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
)

func handler(tool tools.Tool, env *tools.Env) server.ToolHandlerFunc {
	return func(ctx context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		if meta := request.Params.Meta; meta != nil && meta.ProgressToken != nil {
			ctx = tools.WithProgress(ctx, notifier(ctx, meta.ProgressToken))
		}
		reply, err := tool.Reply(ctx, envOf(ctx, env), request.Params.RawArguments)
		switch {
		case reply.IsJSON:
			answer := mcp.NewToolResultStructured(json.RawMessage(reply.Text), reply.Text)
			answer.IsError = err != nil
			return answer, nil
		case err != nil:
			return failureResult(cmp.Or(context.Cause(ctx), err))
		}
		return mcp.NewToolResultText(reply.Text), nil
	}
}

// failureResult makes the text stand alone, since some clients show nothing else of an error.
func failureResult(err error) (*mcp.CallToolResult, error) {
	failure := providers.AsError(err)
	if failure == nil {
		return mcp.NewToolResultError(logtext.Clean(err.Error())), nil
	}
	result := mcp.NewToolResultError(logtext.Clean(tools.Explain(failure)))
	data, err := tools.Marshal(struct {
		Error *providers.Error `json:"error"`
	}{failure})
	result.StructuredContent = json.RawMessage(data)
	return result, err
}

// notifier sends progress that only ever increases, as the protocol requires, and at most ten times a second.
func notifier(ctx context.Context, token mcp.ProgressToken) tools.ProgressFunc {
	const interval = 100 * time.Millisecond
	var mu sync.Mutex
	var sentAt time.Time
	sent := int64(-1)
	return func(done, total int64, message string) {
		mu.Lock()
		defer mu.Unlock()
		if done <= sent || done != total && time.Since(sentAt) < interval {
			return
		}
		sent, sentAt = done, time.Now()
		params := map[string]any{"progressToken": token, "progress": done, "message": logtext.Clean(message)}
		if total > 0 {
			params["total"] = total
		}
		// Progress is advisory: a client that is not reading it still gets the result.
		_ = server.ServerFromContext(ctx).SendNotificationToClient(ctx, "notifications/progress", params)
	}
}

type envKey struct{}

// WithEnv makes a request use its caller's own Env. A server that does so for every request gives New none.
func WithEnv(ctx context.Context, env *tools.Env) context.Context {
	return context.WithValue(ctx, envKey{}, env)
}

// envOf returns the request's own Env, or else the one that New was given.
func envOf(ctx context.Context, fixed *tools.Env) *tools.Env {
	if env, ok := ctx.Value(envKey{}).(*tools.Env); ok {
		return env
	}
	return fixed
}
