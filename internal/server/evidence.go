package server

import (
	"errors"
	"io"
	"sync/atomic"

	"github.com/hlx/hlx/internal/tools"
)

// backend is what the server answers from: the live providers, or a snapshot.
type backend interface {
	// lease returns what a caller with some provider tokens sees. The caller releases it.
	lease(own ownTokens) (*shared, error)
	close()
}

var errClosed = errors.New("the server is stopping")

func openEvidence(options Options) (backend, error) {
	switch {
	case options.Settings.Snapshot == "":
		return openLive(options)
	case options.RequireOwnCredentials:
		return nil, errors.New("--require-own-credentials has no use with a snapshot, all of which every admitted caller sees; leave it out")
	}
	return openReplay(options)
}

// shared is an Env that is closed when its owner and every request have released it.
type shared struct {
	env       *tools.Env
	partition string
	closer    io.Closer
	warn      func(format string, args ...any)
	// leases counts the holders other than the owner.
	leases atomic.Int64
}

// retain must be called under the lock with which the owner gives the Env up.
func (s *shared) retain() *shared {
	s.leases.Add(1)
	return s
}

func (s *shared) release() {
	if s.leases.Add(-1) >= 0 {
		return
	}
	if err := s.closer.Close(); err != nil {
		s.warn("Warning: evidence was not closed cleanly: %v", err)
	}
}
