package simci

import (
	"cmp"
	"io"
	"math"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// FaultKind is a way for a request to go wrong.
type FaultKind int

// The kinds of fault.
const (
	// FaultStatus answers with Status and the host's form of error.
	FaultStatus FaultKind = iota
	// FaultReset resets the connection. On a reused connection, Go's client repeats the request by itself.
	FaultReset
	// FaultStallHeaders waits before it sends anything.
	FaultStallHeaders
	// FaultStallBody waits in the middle of the body.
	FaultStallBody
	// FaultCutBody closes the connection in the middle of the body.
	FaultCutBody
	// FaultSignIn sends the sign-in page, with Status or else 203.
	FaultSignIn
	// FaultLoopToken ignores the continuation token: it sends the first page and announces another.
	FaultLoopToken
	// FaultPrimaryLimit is GitHub's hourly limit: Status or else 403, no quota left, and no Retry-After. The quota's
	// reset is RetryAfter away, or one second.
	FaultPrimaryLimit
	// FaultShort sends only the first Lines of the right answer, as a whole one. With Status 204 it sends no content.
	FaultShort
)

// Fault makes matching requests go wrong.
type Fault struct {
	// Match is a substring of path + "?" + query, escaped or not. So "/logs/7?" leaves log 70 alone.
	Match string
	// Host, when set, spares the other listeners.
	Host Host
	// Skip matching requests pass first; then Times of them fail, or all if Times is zero.
	Skip, Times int
	Kind        FaultKind
	// Status is 500 when zero.
	Status int
	// RetryAfter is sent in whole seconds, rounded up.
	RetryAfter time.Duration
	// Stall is how long a stall lasts. When zero, it lasts until the client leaves or ClearFaults is called.
	Stall time.Duration
	// Lines is how many lines FaultShort sends.
	Lines int
}

// Inject adds a fault. Where several match a request, the earliest that is not used up counts it.
func (s *Server) Inject(f Fault) {
	s.traffic.Lock()
	defer s.traffic.Unlock()
	s.faults.rules = append(s.faults.rules, &rule{Fault: f})
}

// ClearFaults removes all faults, and lets stalled requests go on.
func (s *Server) ClearFaults() {
	s.traffic.Lock()
	defer s.traffic.Unlock()
	close(s.faults.cleared)
	s.faults = faultSet{cleared: make(chan struct{})}
}

type faultSet struct {
	rules   []*rule
	cleared chan struct{}
}

type rule struct {
	Fault
	seen int
}

func (set *faultSet) next(request Request) *Fault {
	for _, r := range set.rules {
		if r.Times > 0 && r.seen >= r.Skip+r.Times || !r.matches(request) {
			continue
		}
		if r.seen++; r.seen > r.Skip {
			return &r.Fault
		}
	}
	return nil
}

func (f *Fault) matches(request Request) bool {
	plain, _ := url.PathUnescape(request.String())
	return (f.Host == "" || f.Host == request.Host) &&
		(strings.Contains(request.String(), f.Match) || strings.Contains(plain, f.Match))
}

func (f *Fault) serve(w http.ResponseWriter, c *call, cleared <-chan struct{}) {
	if f.RetryAfter > 0 && f.Kind != FaultPrimaryLimit {
		w.Header().Set("Retry-After", decimal(int64(math.Ceil(f.RetryAfter.Seconds()))))
	}
	switch f.Kind {
	case FaultStatus:
		f.failure(c).send(w)
	case FaultReset:
		reset(w)
	case FaultStallHeaders:
		f.wait(c, cleared)
		c.answer().send(w)
	case FaultStallBody:
		interrupt(w, c.answer(), func() { f.wait(c, cleared) })
	case FaultCutBody:
		interrupt(w, c.answer(), func() { panic(http.ErrAbortHandler) })
	case FaultSignIn:
		signInPage(cmp.Or(f.Status, http.StatusNonAuthoritativeInfo)).send(w)
	case FaultPrimaryLimit:
		githubFailure(cmp.Or(f.Status, http.StatusForbidden), "", "API rate limit exceeded for user ID 1.").
			withQuota(0, cmp.Or(f.RetryAfter, time.Second)).send(w)
	case FaultShort:
		answer := c.answer()
		if answer.status == http.StatusOK {
			answer.status, answer.body = cmp.Or(f.Status, answer.status), lineRange(answer.body, 1, f.Lines)
			answer.header.Del("Content-Length")
		}
		answer.send(w)
	case FaultLoopToken:
		c.query.Del("continuationtoken")
		answer := c.answer()
		answer.with(continuationHeader, cmp.Or(answer.header.Get(continuationHeader), offsetToken(0))).send(w)
	}
}

func (f *Fault) failure(c *call) reply {
	status := cmp.Or(f.Status, http.StatusInternalServerError)
	if status == http.StatusTooManyRequests && c.host == Azdo {
		return c.failure(status, "RequestBlockedException", "TF400733: The request was blocked for exceeding a usage limit.")
	}
	return c.failure(status, "", http.StatusText(status))
}

func (f *Fault) wait(c *call, cleared <-chan struct{}) {
	select {
	case <-time.After(cmp.Or(f.Stall, math.MaxInt64)):
	case <-cleared:
	case <-c.request.Context().Done():
		panic(http.ErrAbortHandler)
	}
}

// interrupt sends the first half of a body, calls pause, and sends the rest if pause returns.
func interrupt(w http.ResponseWriter, answer reply, pause func()) {
	body := answer.body.Open()
	defer body.Close()
	answer.sendHeader(w)
	if _, err := io.CopyN(w, body, answer.body.Size()/2); err != nil {
		panic(http.ErrAbortHandler)
	}
	_ = http.NewResponseController(w).Flush()
	pause()
	if _, err := io.Copy(w, body); err != nil {
		panic(http.ErrAbortHandler)
	}
}

func reset(w http.ResponseWriter) {
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	_ = conn.(*net.TCPConn).SetLinger(0)
	_ = conn.Close()
}
