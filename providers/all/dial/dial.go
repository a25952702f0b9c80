// Package dial lists the services that hlx can reach, and connects to them. Replay never links it.
package dial

import (
	"context"
	"fmt"

	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/azdo/azdolive"
	"github.com/hlx/hlx/providers/folder"
	"github.com/hlx/hlx/providers/folder/disk"
	"github.com/hlx/hlx/providers/github/githublive"
	"github.com/hlx/hlx/providers/helix/helixlive"
	"github.com/hlx/hlx/providers/live"
)

// Service is one server that evidence comes from. A provider has one or more.
type Service struct {
	live.Service
	// Dial makes no request and looks up no credential.
	Dial func(Options) (Connection, error)
}

// Options say how to connect.
type Options struct {
	// The Credentials, if set, are a remote caller's, and take the place of the process's own.
	live.Options
	Getenv func(string) string
	// Served says that the process is a server, whose callers must not reach this machine's files.
	Served bool
}

// Connection is a service as one identity reaches it.
type Connection struct {
	providers.Origin
	// Status describes the process's own credential. It is nil for a service that takes none.
	Status func(context.Context) providers.AuthStatus
}

// Services lists them all, each provider's own before any other that it uses. What is stored for a server's callers
// is named after their identities in this order, so a new one goes last.
func Services() []Service {
	return []Service{
		overHTTP(azdolive.Service, azdolive.New, azdolive.NewCredentials),
		overHTTP(helixlive.Service, helixlive.New, helixlive.NewCredentials),
		overHTTP(githublive.Service, githublive.New, githublive.NewCredentials),
		{live.Service{Name: folder.Provider, Provider: folder.Provider}, func(o Options) (Connection, error) {
			return Connection{Origin: disk.New(o.Getenv(folder.RootVariable), o.Served)}, nil
		}},
	}
}

// chain finds the process's own credential for a service.
type chain interface {
	live.Credentials
	Status(context.Context) providers.AuthStatus
}

func overHTTP[O providers.Origin, C chain](
	service live.Service, open func(live.Options) (O, error), newChain func(getenv func(string) string, baseURL string) C,
) Service {
	return Service{service, func(o Options) (Connection, error) {
		own := newChain(o.Getenv, o.BaseURL)
		if o.Credentials == nil {
			o.Credentials = own
		}
		origin, err := open(o.Options)
		if err != nil {
			return Connection{}, fmt.Errorf("%s: %w", service.URLVariable, err)
		}
		return Connection{origin, own.Status}, nil
	}}
}
