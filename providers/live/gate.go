package live

import (
	"cmp"
	"context"
	"maps"
	"math"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/hlx/hlx/providers"
)

const (
	// maxWait is the longest that a request waits at a gate. Past it, the caller decides whether to wait.
	maxWait = time.Minute
	// maxHold keeps one absurd header from closing a host to a long-lived server for good.
	maxHold = time.Hour
)

// gates holds, for each origin that has sent Retry-After, the time when it takes requests again.
type gates struct {
	mu     sync.Mutex
	reopen map[string]time.Time
}

// Pause holds every request to the hop's host for a while.
func (h *Hop) Pause(delay time.Duration) {
	if delay <= 0 {
		return
	}
	g, origin := &h.client.gates, OriginOf(h.target)
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.reopen == nil {
		g.reopen = map[string]time.Time{}
	}
	now := time.Now()
	maps.DeleteFunc(g.reopen, func(_ string, at time.Time) bool { return at.Before(now) })
	if at := now.Add(min(delay, maxHold)); at.After(g.reopen[origin]) {
		g.reopen[origin] = at
	}
}

func (g *gates) reopensAt(origin string) time.Time {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.reopen[origin]
}

// awaitGate looks again after each wait, because an answer that was in flight can extend it.
func (h *Hop) awaitGate(ctx context.Context) error {
	limit := time.Now().Add(cmp.Or(h.client.Patience, maxWait))
	if deadline, ok := ctx.Deadline(); ok && deadline.Before(limit) {
		limit = deadline
	}
	for ctx.Err() == nil {
		at := h.client.gates.reopensAt(OriginOf(h.target))
		wait := time.Until(at)
		if wait <= 0 {
			return nil
		}
		if at.After(limit) {
			seconds := math.Ceil(wait.Seconds())
			failure := h.Errorf(providers.RateLimited, "has asked for a pause; try again in %.0f s", seconds)
			failure.RetryAfterSeconds = seconds
			return failure
		}
		select {
		case <-ctx.Done():
		case <-time.After(wait):
		}
	}
	return ctx.Err()
}

// RetryAfter reads Retry-After as seconds or as a date, or returns 0. A date is measured by the server's own clock.
func RetryAfter(header http.Header) time.Duration {
	text := header.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(text, 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, math.MaxInt32) * float64(time.Second))
	}
	at, err := http.ParseTime(text)
	if err != nil {
		return 0
	}
	now, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	return max(at.Sub(now), 0)
}
