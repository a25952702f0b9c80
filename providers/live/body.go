package live

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/hlx/hlx/providers"
)

var errStalled = errors.New("the server went silent")

// body is a response under a watchdog. The watchdog runs only while the server is waited for, so a slow consumer
// is never taken for a stall.
type body struct {
	hop      *Hop
	caller   context.Context
	watched  context.Context
	cancel   context.CancelCauseFunc
	watchdog *time.Timer

	source io.ReadCloser
	header http.Header
	length int64
	// meter is nil for a body that is not evidence.
	meter providers.Meter
	key   providers.Key
	// err is kept, so that no reader above can mistake a failure for the end.
	err error
}

// newBody starts the wait for a response's headers.
func newBody(ctx context.Context, h *Hop) *body {
	b := &body{hop: h, caller: ctx, source: http.NoBody, key: h.Ref.Key()}
	b.watched, b.cancel = context.WithCancelCause(ctx)
	b.watchdog = time.AfterFunc(h.client.stall, func() { b.cancel(errStalled) })
	return b
}

func (b *body) Read(p []byte) (int, error) {
	if b.err != nil {
		return 0, b.err
	}
	b.watchdog.Reset(b.hop.client.stall)
	n, err := b.source.Read(p)
	b.watchdog.Stop()
	if n > 0 && b.meter != nil {
		if b.err = b.meter(b.key, int64(n)); b.err != nil {
			return 0, b.err
		}
	}
	if b.err = err; err != nil && err != io.EOF {
		b.err = b.failure("broke off its answer", err)
	}
	return n, b.err
}

func (b *body) Close() error {
	defer b.cancel(nil)
	return b.source.Close()
}

// failure tells apart the caller's cancellation, a deadline of ours and a broken connection.
func (b *body) failure(what string, cause error) error {
	if err := b.caller.Err(); err != nil {
		return err
	}
	failure := b.hop.Errorf(providers.TransportError, "%s: %s; check the network and any proxy, then try again", what, b.hop.Clean(cause.Error()))
	if errors.Is(context.Cause(b.watched), errStalled) {
		failure = b.hop.Errorf(providers.Timeout, "sent nothing for %s; try again", b.hop.client.stall)
	} else if network, ok := errors.AsType[net.Error](cause); ok && network.Timeout() {
		failure.Kind = providers.Timeout
	}
	// A 200 that came before the break says nothing about it.
	failure.HTTPStatus = 0
	return failure
}
