package providers

import (
	"context"
	"io"
	"time"
)

// Origin is a live provider. It streams each resource once; the cache stores the stream and so makes it a Source.
// It never retries: that is the caller's policy. It is safe for concurrent use.
type Origin interface {
	// Classes lists the resources that it serves.
	Classes() []*Class
	// Identity says as whom requests are made. It makes no request to the provider.
	Identity(ctx context.Context) (Identity, error)
	// Fetch gets one resource. A failure of the provider is an *Error, whether from Fetch or from reading the body.
	Fetch(ctx context.Context, req Request) (*Response, error)
}

// Identity is what keeps one caller's evidence apart from another's.
type Identity struct {
	BaseURL string
	// Subject stays the same when a token is renewed. It is empty for an anonymous caller.
	Subject string
	// Path says where the credential came from, such as "environment variable" or "anonymous".
	Path string
	// Secrets are the values that must never be stored.
	Secrets []string
}

// Request asks an Origin for one resource.
type Request struct {
	Ref Ref
	// Cursor is the previous page's Response.Cursor.
	Cursor string
	// Held is an outdated copy of a resource that is still growing, or nil. The origin may fetch only the rest.
	Held Body
	// Stale is an outdated copy that came with an ETag, or nil. The origin may confirm it and answer with its body.
	Stale *Stale
	// Related opens other resources through the cache, for one that is derived from another.
	Related Related
}

// Stale is an outdated copy, with the ETag and Cursor of its Response.
type Stale struct {
	Body         Body
	ETag, Cursor string
}

// Related is the cache as an Origin sees it.
type Related interface {
	Source
	// Peek opens a resource only if a fresh copy is held.
	Peek(ctx context.Context, key Key) (Body, bool)
}

// Response is a resource as it arrives.
type Response struct {
	// Body is closed by the caller.
	Body io.ReadCloser
	// Opaque marks a download, which may be text, an archive or a binary.
	Opaque bool
	// Document marks the provider's own JSON, whose signed links differ in each reply.
	Document bool
	// Appends means that Body continues Request.Held.
	Appends bool
	// Cursor leads to the next page, and is empty on the last.
	Cursor string
	// ETag comes back in Request.Stale.
	ETag string
	// Epoch is set on a finished build or job, and differs after a retry. What it owns is valid for one epoch.
	Epoch string
	// Provisional means that the content is still changing, or can change soon, whatever its owner says.
	Provisional bool
}

// Meter is told of each chunk that a fetch receives. An error from it ends the fetch and is returned unchanged.
type Meter func(key Key, chunk int64) error

type meterKey struct{}

// WithMeter makes fetches under the returned context report to meter, after any meter that ctx already has.
func WithMeter(ctx context.Context, meter Meter) context.Context {
	outer := MeterOf(ctx)
	return context.WithValue(ctx, meterKey{}, Meter(func(key Key, chunk int64) error {
		if err := outer(key, chunk); err != nil {
			return err
		}
		return meter(key, chunk)
	}))
}

// MeterOf returns the context's meter, which is never nil.
func MeterOf(ctx context.Context) Meter {
	if meter, ok := ctx.Value(meterKey{}).(Meter); ok {
		return meter
	}
	return func(Key, int64) error { return nil }
}

// AuthStatus describes a credential without its token.
type AuthStatus struct {
	Authenticated bool
	// Path is the kind of place that the token came from, and Source the place itself.
	Path, Source string
	// ExpiresAt is zero when it is not known.
	ExpiresAt time.Time
	// Warnings is never nil.
	Warnings []string
}
