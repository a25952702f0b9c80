package live

import (
	"bytes"
	"context"
	"errors"
	"io"
	"mime"
	"net/http"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/providers"
)

const sniffBytes = 512

var (
	// ByteOrderMark is that of UTF-8, which some services put before their JSON.
	ByteOrderMark = []byte("\ufeff")
	htmlStart     = text.LazyRegexp(`(?is)^(<\?xml.*?\?>\s*|<!--.*?-->\s*)*<(!doctype\s+html|html[\s>])`)
)

// MediaType returns the Content-Type without its parameters.
func MediaType(header http.Header) string {
	name, _, _ := mime.ParseMediaType(header.Get("Content-Type"))
	return name
}

// Significant returns the start of a body without a byte order mark or white space.
func Significant(data []byte) []byte {
	data = bytes.TrimSpace(bytes.TrimPrefix(data, ByteOrderMark))
	return data[:min(len(data), sniffBytes)]
}

// IsHTML reports whether a body that starts with head is a web page, by its label or by its first tag.
func IsHTML(header http.Header, head []byte) bool {
	return len(head) > 0 && MediaType(header) == "text/html" || htmlStart().Match(Significant(head))
}

// head returns the first bytes of the body without consuming them.
func (r *Reply) head() ([]byte, error) {
	head, err := r.Peek(sniffBytes)
	if errors.Is(err, io.EOF) {
		return head, nil
	}
	return head, err
}

// RefusePage refuses a web page that stands in for a log.
func (r *Reply) RefusePage(head []byte) error {
	if IsHTML(r.Header, head) {
		return r.Denied("sent a web page in place of the log")
	}
	return nil
}

// FetchLog gets a resource that is text.
func (c *Client) FetchLog(ctx context.Context, call Call) (*providers.Response, error) {
	answer, err := c.GetChecked(ctx, call, (*Reply).RefusePage)
	if err != nil {
		return nil, err
	}
	return &providers.Response{Body: answer}, nil
}

// Download gets a file, which may hold anything.
func (c *Client) Download(ctx context.Context, call Call) (*providers.Response, error) {
	answer, err := c.Get(ctx, call)
	if err != nil {
		return nil, err
	}
	return &providers.Response{Body: answer, Opaque: true}, nil
}

// GetChecked is get for a download whose first bytes must pass a check.
func (c *Client) GetChecked(ctx context.Context, call Call, check func(r *Reply, head []byte) error) (*Reply, error) {
	answer, err := c.Get(ctx, call)
	if err != nil {
		return nil, err
	}
	head, err := answer.head()
	if err == nil {
		err = check(answer, head)
	}
	if err != nil {
		answer.Close()
		return nil, err
	}
	return answer, nil
}
