package server

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/hlx/hlx/internal/metrics"
	"github.com/hlx/hlx/internal/text"
)

const (
	outcomeOK      = "ok"
	outcomeError   = "error"
	outcomeRefused = "refused"
)

var traceparent = text.LazyRegexp(`^[0-9a-f]{2}-([0-9a-f]{32})-`)

// auditLine holds no argument, query or credential.
type auditLine struct {
	Time time.Time `json:"time"`
	// Action comes from a fixed set, since it is also a label of the metrics.
	Action  string `json:"action"`
	Outcome string `json:"outcome"`
	// Reason is why a request was refused, or the kind of a tool's error.
	Reason       string `json:"reason,omitempty"`
	Status       int    `json:"status"`
	Person       string `json:"person"`
	Auth         method `json:"auth"`
	TokenID      string `json:"tokenId,omitempty"`
	Partition    string `json:"partition,omitempty"`
	IP           string `json:"ip"`
	ForwardedFor string `json:"forwardedFor,omitempty"`
	TraceID      string `json:"traceId"`
	Path         string `json:"path"`
	DurationMs   int64  `json:"durationMs"`
}

func newAuditLine(r *http.Request, action string) auditLine {
	line := auditLine{Time: time.Now(), Action: action, Path: r.URL.Path, ForwardedFor: r.Header.Get("X-Forwarded-For")}
	line.IP, _, _ = net.SplitHostPort(r.RemoteAddr)
	if parts := traceparent().FindStringSubmatch(r.Header.Get("Traceparent")); parts != nil {
		line.TraceID = parts[1]
	} else {
		line.TraceID = text.RandomHex(16)
	}
	return line
}

var (
	requestsTotal    = metrics.Family{Name: "hlx_server_requests_total", Help: "Requests, as the audit log names them."}
	requestSeconds   = metrics.Family{Name: "hlx_server_request_seconds", Help: "Time to answer a request that was admitted."}
	requestsInFlight = metrics.Family{Name: "hlx_server_requests_in_flight", Help: "Requests being answered or waiting for a turn."}
	linesLost        = metrics.Family{Name: "hlx_server_audit_lines_lost_total", Help: "Audit lines that could not be written."}
)

// auditLog writes the lines, and counts them for /metrics.
type auditLog struct {
	series   *metrics.Set
	inFlight *metrics.Gauge
	lost     *metrics.Counter
	warn     func(format string, args ...any)

	mu      sync.Mutex
	out     io.Writer
	failing bool
}

func newAuditLog(out io.Writer, warn func(string, ...any)) *auditLog {
	series := metrics.NewSet()
	return &auditLog{out: out, warn: warn, series: series, inFlight: series.Gauge(requestsInFlight), lost: series.Counter(linesLost)}
}

func (a *auditLog) metrics() http.Handler {
	return metrics.Handler(func() *metrics.Set { return a.series })
}

func (a *auditLog) record(v *visit, mask func(string) string) {
	line, took := v.line, time.Since(v.line.Time)
	if line.Status = cmp.Or(line.Status, http.StatusOK); line.Status >= http.StatusBadRequest {
		line.Outcome = cmp.Or(line.Outcome, outcomeError)
	}
	line.Outcome = cmp.Or(line.Outcome, outcomeOK)
	a.series.Counter(requestsTotal, "action", line.Action, "outcome", line.Outcome, "reason", line.Reason).Inc()
	if line.Outcome != outcomeRefused {
		a.series.Seconds(requestSeconds, "action", line.Action).Update(took.Seconds())
	}
	if line.Outcome == outcomeOK && (v.route == healthRoute || v.route == metricsRoute) {
		return
	}
	shown := func(text string) string { return fmt.Sprintf("%.200s", mask(text)) }
	line.Time, line.DurationMs = line.Time.UTC().Truncate(time.Millisecond), took.Milliseconds()
	line.Person, line.Auth, line.TokenID = shown(v.who.person), v.who.method, shown(v.who.tokenID)
	line.Path, line.ForwardedFor = shown(line.Path), shown(line.ForwardedFor)
	a.write(line)
}

func (a *auditLog) write(line auditLine) {
	a.mu.Lock()
	defer a.mu.Unlock()
	err := json.NewEncoder(a.out).Encode(line)
	if err != nil {
		if a.lost.Inc(); !a.failing {
			a.warn("Warning: audit lines are being lost: %v", err)
		}
	}
	a.failing = err != nil
}
