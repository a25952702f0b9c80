package server

import (
	"fmt"
	"sync"

	"github.com/hlx/hlx/internal/app/online"
	"github.com/hlx/hlx/internal/storage/recent"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/providers/all/dial"
	"github.com/hlx/hlx/providers/live"
	"github.com/hlx/hlx/providers/live/credentials"
)

// maxPartitions is how many sets of credentials stay connected. One that is dropped finds its cache again on disk.
const maxPartitions = 64

// liveEvidence gives each set of provider credentials its own origins, cache and stores. Nothing chooses a credential
// per request, so nothing can choose the wrong one.
type liveEvidence struct {
	options   Options
	providers *online.Providers

	mu sync.Mutex
	// connected is nil once closed.
	connected *recent.Cache[string, *shared]
}

func openLive(options Options) (backend, error) {
	options.Settings.Served = true
	providers, err := online.Connect(options.Settings, options.Getenv, options.Version)
	if err != nil {
		return nil, err
	}
	if options.RequireOwnCredentials {
		options.Log("Serving the live providers. Callers who send no credential of their own read them anonymously.")
	} else {
		options.Log("Serving the live providers. Callers who send no credential of their own read with this process's.")
	}
	return &liveEvidence{options: options, providers: providers, connected: recent.New[string, *shared](maxPartitions)}, nil
}

func (l *liveEvidence) lease(own ownTokens) (*shared, error) {
	held, dropped, err := l.find(own)
	for _, old := range dropped {
		old.release()
	}
	return held, err
}

func (l *liveEvidence) find(own ownTokens) (held *shared, dropped []*shared, err error) {
	var partition string
	if len(own) > 0 || l.options.RequireOwnCredentials {
		// A map is printed in the order of its keys.
		partition = text.SHA256(fmt.Sprintf("%q %t", own, l.options.RequireOwnCredentials))
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.connected == nil {
		return nil, nil, errClosed
	}
	held, ok := l.connected.Get(partition)
	if !ok {
		if held, err = l.connect(own, partition); err != nil {
			return nil, nil, err
		}
		_, dropped = l.connected.Keep(partition, held, 1)
	}
	return held.retain(), dropped, nil
}

func (l *liveEvidence) connect(own ownTokens, partition string) (*shared, error) {
	sent := map[string]live.Credential{}
	for _, service := range dial.Services() {
		if token := own[service.Name]; service.TokenHeader != "" && (token != "" || l.options.RequireOwnCredentials) {
			sent[service.Name] = credentials.Sent(service.Service, token)
		}
	}
	providers, err := l.providers.As(sent)
	if err != nil {
		return nil, err
	}
	cache, err := providers.Cache()
	if err != nil {
		return nil, err
	}
	return &shared{env: providers.Env(cache), partition: partition, closer: cache, warn: l.options.Log}, nil
}

func (l *liveEvidence) close() {
	l.mu.Lock()
	connected := l.connected
	l.connected = nil
	l.mu.Unlock()
	for _, held := range connected.Clear() {
		held.release()
	}
}
