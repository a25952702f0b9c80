// Package credentials is what the services' searches for a token share. Nothing is looked up before it is needed.
package credentials

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/live"
)

const (
	anonymous = "anonymous"
	// RememberNone is how long "no credential" stands, so that a long-lived server notices a later sign-in.
	RememberNone = time.Minute
	// CLITimeout bounds a program that is asked for its sign-in.
	CLITimeout = 30 * time.Second
	// CLIReuse is how long its answer stands.
	CLIReuse = 45 * time.Minute
)

// Finding is the outcome of one search.
type Finding struct {
	Credential live.Credential
	ExpiresAt  time.Time
	Warnings   []string
	// Tried says what became of each place that gave no token.
	Tried []string
	// RenewAt is when to search again, or zero for never.
	RenewAt time.Time
}

// Chain remembers a search, and lets concurrent callers share one.
type Chain struct {
	search func(ctx context.Context, previous Finding) Finding
	remedy string
	Now    func() time.Time
	// turn is a lock that a cancelled caller can stop waiting for. It guards held.
	turn chan struct{}
	held *Finding
}

// NewChain returns a chain that has not searched yet. remedy says how to get a token.
func NewChain(search func(context.Context, Finding) Finding, remedy string) *Chain {
	return &Chain{search: search, remedy: remedy, Now: time.Now, turn: make(chan struct{}, 1), held: unsearched()}
}

func unsearched() *Finding { return &Finding{RenewAt: time.Unix(0, 0)} }

func (c *Chain) find(ctx context.Context) (Finding, error) {
	select {
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
	case <-ctx.Done():
		return Finding{}, ctx.Err()
	}
	if !c.held.RenewAt.IsZero() && !c.Now().Before(c.held.RenewAt) {
		found := c.search(ctx, *c.held)
		// A search that was cut short has not shown that there is no credential.
		if err := ctx.Err(); err != nil {
			return Finding{}, err
		}
		found.Credential.Advice = c.advice(found)
		c.held = &found
	}
	found := *c.held
	if !found.ExpiresAt.IsZero() && c.Now().After(found.ExpiresAt) {
		found.Warnings = append(slices.Clip(found.Warnings), fmt.Sprintf("The token expired at %s.", found.ExpiresAt.Format(time.RFC3339)))
		found.Credential.Advice = c.advice(found)
	}
	return found, nil
}

func (c *Chain) advice(found Finding) string {
	advice := slices.Concat(found.Warnings, []string{c.remedy})
	if found.Credential.Token == "" {
		advice = slices.Insert(advice, 0, "Tried: "+strings.Join(found.Tried, "; ")+".")
	}
	return strings.Join(advice, " ")
}

// Reset makes the next caller search again.
func (c *Chain) Reset() {
	c.turn <- struct{}{}
	c.held = unsearched()
	<-c.turn
}

// Credential implements live.Credentials. It fails only when ctx ends.
func (c *Chain) Credential(ctx context.Context) (live.Credential, error) {
	found, err := c.find(ctx)
	return found.Credential, err
}

// Status describes the credential in use. It makes no request to the provider.
func (c *Chain) Status(ctx context.Context) providers.AuthStatus {
	found, err := c.find(ctx)
	status := providers.AuthStatus{Path: anonymous, Source: anonymous, Warnings: append([]string{}, found.Warnings...)}
	if err != nil {
		status.Warnings = append(status.Warnings, "The search for a credential was interrupted: "+err.Error()+".")
	}
	if found.Credential.Token != "" {
		status.Authenticated, status.ExpiresAt = true, found.ExpiresAt
		status.Path, status.Source = found.Credential.Path, found.Credential.Source
	}
	return status
}
