package daemon

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/hlx/hlx/internal/metrics"
)

// Handler serves /healthz and /metrics.
func (d *Daemon) Handler() http.Handler {
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", metrics.Handler(d.metrics))
	routes.HandleFunc("GET /healthz", d.serveHealth)
	return routes
}

// health leaves out paths and error texts, since anyone who reaches the port can read it.
type health struct {
	OK   bool        `json:"ok"`
	Jobs []jobHealth `json:"jobs"`
}

type jobHealth struct {
	Name                string    `json:"name"`
	Stale               bool      `json:"stale"`
	LastSuccess         time.Time `json:"lastSuccess,omitzero"`
	LastComplete        time.Time `json:"lastComplete,omitzero"`
	ConsecutiveFailures int       `json:"consecutiveFailures"`
}

func (d *Daemon) serveHealth(w http.ResponseWriter, _ *http.Request) {
	status := d.Status()
	answer := health{OK: status.OK, Jobs: []jobHealth{}}
	for _, job := range status.Jobs {
		answer.Jobs = append(answer.Jobs, jobHealth{job.Name, job.Stale, job.LastSuccess, job.LastComplete, job.ConsecutiveFailures})
	}
	w.Header().Set("Content-Type", "application/json")
	if !status.OK {
		w.WriteHeader(http.StatusServiceUnavailable)
	}
	// Only a client that has left can make this fail.
	_ = json.NewEncoder(w).Encode(answer)
}

// Listen serves Handler on an address until stop is called.
func (d *Daemon) Listen(address string) (stop func(), err error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; give listen another address", err)
	}
	const patience = 10 * time.Second
	log, done := d.options.Log, make(chan struct{})
	server := &http.Server{
		Handler: d.Handler(), ReadHeaderTimeout: patience, ReadTimeout: patience, WriteTimeout: patience, IdleTimeout: 2 * time.Minute,
		MaxHeaderBytes: 16 << 10, ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	log.Info("listening", "address", listener.Addr().String())
	go func() {
		defer close(done)
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			log.Error("no longer listening", "error", err)
		}
	}()
	return func() {
		_ = server.Close()
		<-done
	}, nil
}
