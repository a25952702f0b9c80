// Package transcript records tool calls as JSON lines, reads them back, and reduces an answer to what the evidence
// alone decides.
package transcript

import (
	"context"
	"os"
	"path/filepath"

	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
)

// The kinds of error that are not a providers.Kind.
const (
	// Refused is any other failure of a call, such as a bad argument.
	Refused = "refused"
	// Failed is a call whose answer says that it did not succeed, such as that of a program which exited with 1.
	Failed = "failed"
	// Cancelled is a call that its client or a signal stopped.
	Cancelled = "cancelled"
)

// Answer is the outcome of one call.
type Answer struct {
	// Result and Err are what the tool returned.
	Result any
	Err    error
	// Text is what an MCP client shows.
	Text string
	// JSON is the result, or {"error": …}. It is nil for plain text.
	JSON      []byte
	ErrorKind string
	// Missed holds the keys that the call lacked, sorted, whether it failed or went on without them.
	Missed []providers.Key
}

// Ask calls a tool and watches what it reads.
func Ask(ctx context.Context, tool tools.Tool, env *tools.Env, args tools.Args) Answer {
	watched, watch := *env, &watcher{Source: env.Source, known: env.Providers, missed: map[providers.Key]bool{}}
	watched.Source = watch
	var a Answer
	a.Result, a.Err = tool.Call(ctx, &watched, args)
	reply, err := tools.ReplyOf(a.Result, a.Err)
	a.Text, a.Err = reply.Text, err
	if reply.IsJSON {
		a.JSON = []byte(reply.Text)
	}
	if failed := tools.AsFailed(err); failed != nil && ctx.Err() == nil {
		a.Result, a.ErrorKind = failed.Answer, Failed
	} else if err != nil {
		a.showError(ctx)
	}
	a.Missed = watch.misses(a)
	return a
}

func (a *Answer) showError(ctx context.Context) {
	var shown any
	if failure := providers.AsError(a.Err); failure != nil && ctx.Err() == nil {
		shown, a.ErrorKind, a.Text = failure, string(failure.Kind), tools.Explain(failure)
	} else {
		if a.ErrorKind, a.Text = Refused, a.Err.Error(); ctx.Err() != nil {
			a.ErrorKind = Cancelled
		}
		shown = map[string]string{"kind": a.ErrorKind, "message": a.Text}
	}
	a.JSON, _ = tools.Marshal(map[string]any{"error": shown}) // No field can fail to encode.
}

// RemoveFiles deletes the temp files of an answer that nobody will read.
func (a Answer) RemoveFiles() {
	saver, ok := a.Result.(Saver)
	if !ok {
		return
	}
	for _, path := range saver.Saved() {
		// The folder goes with its last file.
		_, _ = os.Remove(path), os.Remove(filepath.Dir(path))
	}
}
