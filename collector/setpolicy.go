package collector

import (
	"errors"
	"math"

	"github.com/hlx/hlx/providers"
)

const (
	scopeEvidence = "evidence"
	scopeMetadata = "metadata"
)

// SetPolicy is what a set adds to a Policy. Start from DefaultSetPolicy.
type SetPolicy struct {
	// BuildScope is "evidence", or "metadata" for each build's record alone.
	BuildScope string
	providers.SetCaps
}

// DefaultSetPolicy has thresholds that stop a careless query from collecting for hours.
func DefaultSetPolicy() SetPolicy {
	return SetPolicy{BuildScope: scopeEvidence, SetCaps: providers.SetCaps{
		MaxBuilds: 50, MaxDefinitions: 25, MaxScanBuilds: 5000, MaxSetTestResults: 10000, MaxSetTestAttachments: 1000,
	}}
}

// Options binds the settings that the sets of all providers share.
func (s *SetPolicy) Options() []providers.Option {
	return []providers.Option{
		{Name: "build-scope", Value: &s.BuildScope, Usage: "what to take of each member, as `SCOPE`: evidence, or metadata for its record alone"},
		{Name: "max-builds", Value: &s.MaxBuilds, Usage: "collect at most `N` members; above 50 this lifts the default limits of the search"},
		{Name: "max-scan-builds", Value: &s.MaxScanBuilds, Usage: "examine at most `N` rows of the provider's list"},
	}
}

// Normalize names everything that is wrong by its flag.
func (s *SetPolicy) Normalize() error {
	return errors.Join(
		oneOf("build-scope", &s.BuildScope, scopeEvidence, scopeMetadata), positive("max-builds", s.MaxBuilds),
		positive("max-definitions", s.MaxDefinitions), positive("max-scan-builds", s.MaxScanBuilds),
		positive("max-set-test-results", s.MaxSetTestResults), positive("max-set-test-attachments", s.MaxSetTestAttachments),
	)
}

// caps returns the thresholds in force. Asking for more builds lifts the two that would only stand in its way.
func (s SetPolicy) caps(policy Policy) providers.SetCaps {
	const none = math.MaxInt32
	caps, defaults := s.SetCaps, DefaultSetPolicy()
	if policy.AllowLarge {
		return providers.SetCaps{MaxBuilds: none, MaxDefinitions: none, MaxScanBuilds: none, MaxSetTestResults: math.MaxInt64, MaxSetTestAttachments: math.MaxInt64}
	}
	if caps.MaxBuilds > defaults.MaxBuilds && caps.MaxDefinitions == defaults.MaxDefinitions {
		caps.MaxDefinitions = none
	}
	if caps.MaxBuilds > defaults.MaxBuilds && caps.MaxScanBuilds == defaults.MaxScanBuilds {
		caps.MaxScanBuilds = none
	}
	if policy.TestScope == providers.ScopeAll {
		caps.MaxSetTestResults = math.MaxInt64
	}
	return caps
}
