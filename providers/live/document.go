package live

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/hlx/hlx/providers"
)

// maxTrustedLength is the most memory that a Content-Length alone is given.
const maxTrustedLength = 4 << 20

// Document is a JSON answer that has passed its check.
type Document struct {
	data   []byte
	Header http.Header
	// Unchanged marks a held copy that a 304 confirmed.
	Unchanged bool
}

// Response hands the document to the cache.
func (d Document) Response() *providers.Response {
	return &providers.Response{Body: io.NopCloser(bytes.NewReader(d.data)), Document: true}
}

// Emptied returns the document with "" for the text of every field of a name, and its other bytes as they were.
func (d Document) Emptied(field string) Document {
	value := regexp.MustCompile(`("` + regexp.QuoteMeta(field) + `"\s*:\s*)"(?:[^"\\]|\\.)*"`)
	d.data = value.ReplaceAll(d.data, []byte(`$1""`))
	return d
}

// GetJSON reads a JSON answer whole and decodes it into shape, so that junk never passes for evidence. With
// call.mayBeEmpty, an empty answer leaves shape alone.
func (c *Client) GetJSON(ctx context.Context, call Call, shape any) (Document, error) {
	call.Accept = "application/json"
	answer, err := c.Get(ctx, call)
	if err != nil {
		return Document{}, err
	}
	defer answer.Close()
	data, err := answer.readDocument()
	if err != nil {
		return Document{}, err
	}
	if len(bytes.TrimSpace(data)) == 0 {
		if call.MayBeEmpty {
			return Document{Header: answer.Header}, nil
		}
		return Document{}, answer.Errorf(providers.InvalidResponse, "sent an empty body in place of JSON; try again")
	}
	err = decode(data, shape)
	if bytes.Equal(bytes.TrimSpace(data), []byte("null")) {
		err = errors.New("it is null")
	}
	switch {
	case err == nil:
		return Document{data: data, Header: answer.Header, Unchanged: answer.Status == http.StatusNotModified}, nil
	case IsHTML(answer.Header, data):
		return Document{}, answer.Denied("sent a web page in place of JSON")
	}
	return Document{}, answer.Errorf(providers.InvalidResponse, "did not send the JSON that was expected: %s", answer.Clean(err.Error()))
}

// decode is json.Unmarshal, less the two passes over the text with which that hands it to a shape that decodes itself.
// Every such shape checks all the text anyway.
func decode(data []byte, shape any) error {
	if own, ok := shape.(json.Unmarshaler); ok && own.UnmarshalJSON(data) == nil {
		return nil
	}
	return json.Unmarshal(data, shape)
}

// FetchJSON is getJSON for a resource of which the origin needs to know nothing.
func (c *Client) FetchJSON(ctx context.Context, call Call, shape any) (*providers.Response, error) {
	doc, err := c.GetJSON(ctx, call, shape)
	if err != nil {
		return nil, err
	}
	return doc.Response(), nil
}

func (r *Reply) readDocument() ([]byte, error) {
	if r.length <= providers.MaxDocumentBytes {
		data := bytes.NewBuffer(make([]byte, 0, min(max(r.length, 0), maxTrustedLength)+bytes.MinRead))
		_, err := data.ReadFrom(io.LimitReader(r, providers.MaxDocumentBytes+1))
		if err != nil || data.Len() <= providers.MaxDocumentBytes {
			return bytes.TrimPrefix(data.Bytes(), ByteOrderMark), err
		}
	}
	return nil, r.Errorf(providers.InvalidResponse, "sent a document past the limit of %d MiB", providers.MaxDocumentBytes>>20)
}

// Object is the shape of a JSON object that has at least one of the marks as a field, which an error's body lacks.
type Object[T any] struct {
	Marks []string
	Value T
}

// ObjectWith is the shape of an object whose values are not needed.
func ObjectWith(marks ...string) *Object[struct{}] { return &Object[struct{}]{Marks: marks} }

// UnmarshalJSON implements json.Unmarshaler.
func (o *Object[T]) UnmarshalJSON(data []byte) error {
	// A mark is usually among the first fields, so the rest is read only once.
	fields := json.NewDecoder(bytes.NewReader(data))
	if start, _ := fields.Token(); start != json.Delim('{') {
		return errors.New("it is not an object")
	}
	for fields.More() {
		token, err := fields.Token()
		name, _ := token.(string)
		if slices.ContainsFunc(o.Marks, func(mark string) bool { return strings.EqualFold(mark, name) }) {
			return json.Unmarshal(data, &o.Value)
		}
		if err != nil || fields.Decode(new(skipped)) != nil {
			break
		}
	}
	return fmt.Errorf("it has no %s", strings.Join(o.Marks, " or "))
}

type skipped struct{}

func (*skipped) UnmarshalJSON([]byte) error { return nil }

// Revalidate is getJSON that offers the stale copy's ETag, since a 304 costs no quota.
func (c *Client) Revalidate(ctx context.Context, call Call, stale *providers.Stale, shape any) (Document, *providers.Response, error) {
	if stale != nil {
		call.header, call.unchanged = http.Header{"If-None-Match": {stale.ETag}}, stale.Body
	}
	doc, err := c.GetJSON(ctx, call, shape)
	if err != nil {
		return doc, nil, err
	}
	response := doc.Response()
	if response.ETag = doc.Header.Get("ETag"); doc.Unchanged && stale != nil {
		response.ETag = stale.ETag
	}
	return doc, response, nil
}
