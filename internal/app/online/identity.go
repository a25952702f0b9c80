package online

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"

	"github.com/hlx/hlx/internal/ci/history"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/all/dial"
	"github.com/hlx/hlx/providers/live"
)

// As returns the providers as a remote caller reaches them: with the credentials given by service, and the process's
// own for the rest.
func (p *Providers) As(sent map[string]live.Credential) (*Providers, error) {
	if len(sent) == 0 {
		return p, nil
	}
	as := *p
	as.sent, as.services = sent, maps.Clone(p.services)
	for _, service := range dial.Services() {
		if credential, ok := sent[service.Name]; ok {
			if err := as.connect(service, credential); err != nil {
				return nil, err
			}
		}
	}
	as.guard = as.newGuard()
	return &as, nil
}

// History returns the durable history: on a server that of the current credentials, and otherwise the machine's.
func (p *Providers) History() *history.History {
	var names []string
	for _, service := range dial.Services() {
		if service.Name == service.Provider {
			names = append(names, service.Name)
		}
	}
	if p.settings.Served || p.sent != nil {
		return history.Durable(p.settings.DataDir, names, p.identity).Permitting(p.guard.PermitKey)
	}
	return history.OfMachine(p.settings.DataDir, names, p.serverIdentity, p.identity).Permitting(p.guard.PermitKey)
}

// serverIdentity says where a provider's runs are read. It is never a credential's identity, which starts with a quote.
func (p *Providers) serverIdentity(ctx context.Context, provider string) (string, error) {
	identity, err := p.services[provider].Identity(ctx)
	return fmt.Sprintf("server %q %t", identity.BaseURL, p.settings.KeepSecretShapes), err
}

// identity says as whom a provider's runs are read, for what is kept about them. A run quotes all its services.
func (p *Providers) identity(ctx context.Context, provider string) (text string, _ error) {
	for _, service := range dial.Services() {
		if service.Provider != provider {
			continue
		}
		identity, err := p.services[service.Name].Identity(ctx)
		if err != nil {
			return "", err
		}
		if text == "" {
			text = fmt.Sprintf("%q ", identity.BaseURL)
		}
		text += fmt.Sprintf("%q ", identity.Subject)
	}
	if text == "" {
		return "", fmt.Errorf("%.40q is not a provider", provider)
	}
	return fmt.Sprint(text, p.settings.KeepSecretShapes), nil
}

// callerIdentity is a whole digest, since a caller could search for a token that shares a short one with another's.
func (p *Providers) callerIdentity(ctx context.Context) (string, error) {
	hash := sha256.New()
	for _, service := range dial.Services() {
		if service.TokenHeader == "" {
			continue
		}
		identity, err := p.services[service.Name].Identity(ctx)
		if err != nil {
			return "", err
		}
		fmt.Fprintf(hash, "%q %q %t\n", identity.BaseURL, identity.Subject, p.settings.KeepSecretShapes)
	}
	return fmt.Sprintf("caller-%x", hash.Sum(nil)), nil
}

// Status implements tools.Auth.
func (p *Providers) Status(ctx context.Context, service string) (providers.AuthStatus, error) {
	anonymous := providers.AuthStatus{Path: "anonymous", Source: "anonymous", Warnings: []string{}}
	switch sent, isSent := p.sent[service]; {
	case isSent && sent.Token != "":
		return providers.AuthStatus{Authenticated: true, Path: sent.Path, Source: sent.Source, Warnings: []string{}}, nil
	case isSent:
		anonymous.Warnings = []string{"This server lends no credential. " + sent.Advice}
	case p.services[service].Status != nil:
		return p.services[service].Status(ctx), ctx.Err()
	}
	return anonymous, nil
}
