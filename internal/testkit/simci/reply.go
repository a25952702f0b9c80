package simci

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
)

const (
	typeJSON   = "application/json; charset=utf-8"
	typeText   = "text/plain; charset=utf-8"
	typeHTML   = "text/html; charset=utf-8"
	typeZip    = "application/zip"
	typeBinary = "application/octet-stream"
)

// reply is an answer that no longer refers to the model, so it can be sent without the lock.
type reply struct {
	status int
	header http.Header
	body   Content
}

func respond(status int, contentType string, body Content) reply {
	return reply{status, http.Header{"Content-Type": {contentType}}, body}
}

func ok(contentType string, body Content) reply { return respond(http.StatusOK, contentType, body) }

func respondJSON(status int, value any) reply { return respond(status, typeJSON, Text(encode(value))) }

func okJSON(value any) reply { return respondJSON(http.StatusOK, value) }

func redirect(location string) reply {
	return respond(http.StatusFound, typeHTML, Text("<html><body>Object moved</body></html>")).with("Location", location)
}

func (r reply) with(name, value string) reply {
	r.header.Set(name, value)
	return r
}

func (r reply) sendHeader(w http.ResponseWriter) {
	maps.Copy(w.Header(), r.header)
	w.WriteHeader(r.status)
}

func (r reply) send(w http.ResponseWriter) {
	r.sendHeader(w)
	if r.body.Copy(w) != nil {
		panic(http.ErrAbortHandler) // Returning would make a partial body look whole.
	}
}

func encode(value any) string {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err) // Only this package's own types are encoded.
	}
	return string(bytes.TrimSuffix(out.Bytes(), []byte{'\n'}))
}

func (c *call) notFound(kind, what string) reply {
	return c.failure(http.StatusNotFound, kind, "The requested "+what+" could not be found.")
}

// mapped converts each item. The result is never nil, so it encodes as a list.
func mapped[T, U any](items []T, convert func(T) U) []U {
	out := make([]U, len(items))
	for i, item := range items {
		out[i] = convert(item)
	}
	return out
}

// window returns at most size items after the first skip.
func window[T any](items []T, skip, size int) []T {
	items = items[min(skip, len(items)):]
	return items[:min(size, len(items))]
}

// orNull makes a zero value encode as null.
func orNull[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

// pageSize is the number of rows to send, given a route's default and limit and the simulator's own limit.
func pageSize(top, fallback, limit, option int) int {
	return min(cmp.Or(top, fallback), limit, cmp.Or(option, limit))
}

func clip(text string, characters int) string { return string(window([]rune(text), 0, characters)) }
