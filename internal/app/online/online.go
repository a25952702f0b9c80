// Package online joins the credentials, the live providers and the cache, for tools and for the collector.
package online

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/hlx/hlx/collector"
	"github.com/hlx/hlx/internal/ci/knownissues"
	"github.com/hlx/hlx/internal/ci/published"
	"github.com/hlx/hlx/internal/config/allowlist"
	"github.com/hlx/hlx/internal/config/settings"
	"github.com/hlx/hlx/internal/storage/cache"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/internal/tools/delivery"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/all"
	"github.com/hlx/hlx/providers/all/dial"
	"github.com/hlx/hlx/providers/live"
	"github.com/hlx/hlx/providers/live/credentials"
)

// Providers are the live providers as the environment configures them.
type Providers struct {
	settings   settings.Settings
	getenv     func(string) string
	version    string
	services   map[string]dial.Connection
	endpoints  map[string]string
	secrets    []string
	lists      []allowlist.List
	guard      *allowlist.Guard
	deployment *Deployment
	// sent are a remote caller's credentials, by service.
	sent map[string]live.Credential
}

// Connect makes no request and looks up no credential. It reads the config, whose allowlists apply along with any given.
func Connect(s settings.Settings, getenv func(string) string, version string, allowed ...allowlist.List) (*Providers, error) {
	p := &Providers{settings: s, getenv: getenv, version: version, services: map[string]dial.Connection{}, secrets: Secrets(getenv)}
	p.endpoints = map[string]string{}
	for _, service := range dial.Services() {
		p.endpoints[service.Name] = strings.TrimRight(settings.Value(getenv, service.URLVariable), "/")
		if err := p.connect(service, nil); err != nil {
			return nil, err
		}
	}
	p.deployment = NewDeployment(s, p.secrets)
	configured, err := allowlist.Schema(p.known().Allowlists()).Load(s)
	if err != nil {
		return nil, err
	}
	p.lists = slices.Concat(configured, allowed)
	p.guard = p.newGuard()
	return p, nil
}

// connect takes nil for the process's own credential.
func (p *Providers) connect(service dial.Service, sent live.Credentials) (err error) {
	options := live.Options{BaseURL: p.endpoints[service.Name], Credentials: sent, UserAgent: p.UserAgent()}
	p.services[service.Name], err = service.Dial(dial.Options{Options: options, Getenv: p.getenv, Served: p.settings.Served})
	return err
}

func (p *Providers) newGuard() *allowlist.Guard {
	return allowlist.NewGuard(p.lists, p.known(), p.origins())
}

// Secrets returns the tokens in the environment, for masking, whichever of them is in use.
func Secrets(getenv func(string) string) (secrets []string) {
	variables := []string{"HLX_API_KEY"}
	for _, service := range dial.Services() {
		variables = append(variables, service.TokenVariables...)
	}
	for _, name := range variables {
		// A pipeline leaves $(Name) in a variable that it could not expand, and logs are full of those.
		if token := credentials.CleanToken(getenv(name)); token != "" && !strings.HasPrefix(token, "$(") {
			secrets = append(secrets, token)
		}
	}
	return secrets
}

// Known returns the providers at no site in particular, for what they say of themselves.
func Known() providers.Set { return all.At(all.Sites{}) }

// UserAgent is how requests introduce hlx.
func (p *Providers) UserAgent() string { return "hlx/" + p.version }

func (p *Providers) known() providers.Set {
	return all.At(all.Sites{Endpoints: p.endpoints, Origins: p.origins()})
}

func (p *Providers) origins() map[string]providers.Origin {
	origins := map[string]providers.Origin{}
	for name, service := range p.services {
		origins[name] = service.Origin
	}
	return origins
}

// Cache returns the cache in front of the providers, which the caller closes.
func (p *Providers) Cache() (*cache.Cache, error) {
	s := p.settings
	return cache.New(cache.Options{
		Permit: p.guard.Permit, Providers: p.known(),
		Base: s.CacheDir, MaxBytes: s.CacheMaxBytes, Off: s.CacheMaxBytes == 0, Secrets: p.secrets, KeepSecretShapes: s.KeepSecretShapes,
		Origins: p.origins(),
	})
}

// Env returns the surroundings of live tools.
func (p *Providers) Env(store *cache.Cache) *tools.Env {
	s := p.settings
	return &tools.Env{
		Secrets: p.secrets, Source: routed{store, p.deployment}, Checkout: p.deployment.Checkout(), Catalog: store, Held: store.Held(),
		Clock: time.Now, Auth: p, NoFileSearch: s.NoFileSearch, KeepSecretShapes: s.KeepSecretShapes,
		Providers: p.known(), Endpoints: p.endpoints,
		Published: published.Store{Dir: s.DataDir, Identity: p.identity, Permit: p.guard.PermitKey},
		History:   p.History(), KnownIssues: knownissues.Path(s.KnownIssues),
		Delivery: delivery.New(delivery.Options{
			Permit: p.guard.PermitKey,
			Dirs:   s.DeliveryDirs("live"), BudgetBytes: s.DeliveryBudget(),
			Partition: func(ctx context.Context) (string, error) {
				if p.sent != nil {
					return p.callerIdentity(ctx)
				}
				// The first release kept all evidence files under the identity of its first service.
				partition, err := store.Identify(ctx, dial.Services()[0].Name)
				return partition.Label, err
			},
		}),
	}
}

// Collector returns a collector over the same cache as the tools'.
func (p *Providers) Collector(context.Context) (*collector.Collector, error) {
	s := p.settings
	if s.CacheMaxBytes == 0 {
		return nil, errors.New("a collection keeps its work in the cache, which HLX_CACHE_MAX_SIZE_MB=0 turns off; unset that variable")
	}
	return &collector.Collector{
		Providers: p.known(), Origins: p.origins(), Permit: p.guard.Permit, Allowlist: allowlist.Digest(p.lists),
		CacheDir: s.CacheDir, CacheMaxBytes: s.CacheMaxBytes, Secrets: p.secrets,
		KeepSecretShapes: s.KeepSecretShapes, Version: p.version, ReadBaseline: BaselineReader(p.envOver), Derivers: p.derivers(),
		AuthWarnings: func(ctx context.Context, provider string) []string {
			status, _ := p.Status(ctx, provider)
			return status.Warnings
		},
	}, nil
}
