package azdolive

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"net/url"
	"strconv"

	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/azdo"
	"github.com/hlx/hlx/providers/live"
)

// fetchLog gets a log, or only what has been added to held.
func (a *Origin) fetchLog(ctx context.Context, ref providers.Ref, held providers.Body) (*providers.Response, error) {
	appends, err := canAppend(held)
	if err != nil {
		return nil, fmt.Errorf("read the held copy of %s: %w", ref.Key(), err)
	}
	query := url.Values{}
	if appends {
		query.Set("startLine", strconv.FormatInt(held.Entry().Lines+1, 10))
	}
	call := a.api(ref, query, "build", "builds", ref.BuildID, "logs", ref.LogID)
	call.Accept, call.RedirectDenies, call.MayBeEmpty = "text/plain", false, appends
	var isJSON, mayBePrinted bool
	answer, err := a.GetChecked(ctx, call, func(r *live.Reply, head []byte) error {
		isJSON = live.MediaType(r.Header) == "application/json" && bytes.HasPrefix(live.Significant(head), []byte("{"))
		mayBePrinted = appends && live.MediaType(r.Header) == "text/plain"
		return r.RefusePage(head)
	})
	if err != nil && mayBePrinted {
		// The new lines may begin with a page that a task printed. Only the start of the log can tell.
		return a.fetchLog(ctx, ref, nil)
	} else if err != nil {
		return nil, err
	}
	var text io.Reader = answer
	if isJSON {
		text = newJSONLines(answer)
	}
	lines := bufio.NewReader(text)
	if appends && startsAs(lines, held) {
		// The server may have ignored startLine.
		answer.Close()
		return a.fetchLog(ctx, ref, nil)
	}
	return &providers.Response{Body: readCloser{lines, answer}, Appends: appends}, nil
}

type readCloser struct {
	io.Reader
	io.Closer
}

// startsAs reports whether lines begin as held does. It compares only a timestamp's worth, since the scrubber
// may have changed the rest. A failure to read shows again when the bodies are read in earnest.
func startsAs(lines *bufio.Reader, held providers.Body) bool {
	const stampBytes = int64(len("2026-01-02T03:04:05.1234567Z"))
	first, _ := io.ReadAll(io.LimitReader(providers.NewReader(held), stampBytes))
	next, _ := lines.Peek(len(first))
	return bytes.Equal(first, next)
}

// canAppend reports whether the service is sure to count held's lines as we do: the last one is whole, and none has
// a lone carriage return, which the service may take for a line end.
func canAppend(held providers.Body) (bool, error) {
	if held == nil {
		return false, nil
	}
	ends, err := azdo.LineEndsOf(held)
	return ends.Last == '\n' && ends.LoneReturns == 0, err
}
