package collector

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/hlx/hlx/providers"
)

// The limits of a policy.
const (
	maxConcurrency = 256
	maxTries       = 100
)

// Policy says what to collect, and how hard to try. Start from DefaultPolicy. docs/collect.md explains each field
// under the name of its flag.
type Policy struct {
	providers.Wants
	// RetryCount includes the first try.
	RetryCount                       int
	RetryKinds                       []string
	RetryInitialDelay, RetryMaxDelay time.Duration
	AllowIncomplete                  bool
}

// DefaultPolicy collects what an investigation of a failure asks for, and no file bytes.
func DefaultPolicy() Policy {
	return Policy{
		Wants: providers.Wants{
			LogScope: providers.ScopeFailed, TestScope: providers.ScopeFailed,
			MaxConcurrency: 6, MaxTotalBytes: 2 << 30, MaxTotalStreamBytes: 2 << 30,
		},
		RetryCount: 3, RetryInitialDelay: 2 * time.Second, RetryMaxDelay: 30 * time.Second,
		RetryKinds: texts([]providers.Kind{providers.RateLimited, providers.Timeout, providers.TransportError}),
	}
}

// Options binds the settings that the collections of all providers share.
func (p *Policy) Options() []providers.Option {
	words := func(list string) ([]string, error) { return strings.Fields(strings.ReplaceAll(list, ",", " ")), nil }
	return []providers.Option{
		{Name: "allow-incomplete", Value: &p.AllowIncomplete, Usage: "exit 0 if the only gaps are skips and thresholds"},
		{Name: "allow-large", Value: &p.AllowLarge, Usage: "lift the count and byte thresholds"},
		{Name: "log-scope", Value: &p.LogScope, Usage: "logs to take, as `SCOPE`: failed, all or none"},
		{Name: "max-total-bytes", Value: &p.MaxTotalBytes, IsSize: true, Usage: "keep at most `N` bytes of downloads"},
		{Name: "max-concurrency", Value: &p.MaxConcurrency, Usage: "make at most `N` requests at once"},
		{Name: "retry-count", Value: &p.RetryCount, Usage: "try each request `N` times in all"},
		{Name: "retry-kinds", Value: &p.RetryKinds, Split: words, Usage: "retry the errors whose kind is in this comma `LIST`"},
		{Name: "retry-initial-delay", Value: &p.RetryInitialDelay, Usage: "wait `DURATION` before the second try, and twice as long each time after"},
		{Name: "retry-max-delay", Value: &p.RetryMaxDelay, Usage: "wait at most `DURATION`, unless the provider asks for longer"},
	}
}

// Normalize puts words into their usual case, and names everything that is wrong by its flag.
func (p *Policy) Normalize(of providers.Provider) error {
	errs := []error{
		oneOf("log-scope", &p.LogScope, providers.ScopeFailed, providers.ScopeAll, providers.ScopeNone),
		oneOf("test-scope", &p.TestScope, providers.ScopeFailed, providers.ScopeAll, providers.ScopeNone),
		within("max-concurrency", p.MaxConcurrency, maxConcurrency), within("retry-count", p.RetryCount, maxTries),
		positive("max-total-bytes", p.MaxTotalBytes), positive("max-total-stream-bytes", p.MaxTotalStreamBytes),
	}
	p.RetryKinds = slices.Clone(p.RetryKinds)
	for i := range p.RetryKinds {
		errs = append(errs, oneOf("retry-kinds", &p.RetryKinds[i], texts(providers.Kinds())...))
	}
	own := providerOf(of)
	for _, option := range own.options(&p.Wants) {
		if option.Choices != nil {
			errs = append(errs, oneOf(option.Name, option.Value.(*string), option.Choices...))
		}
	}
	if p.RetryInitialDelay < 0 || p.RetryMaxDelay < 0 || p.MaxFileBytes < 0 {
		errs = append(errs, errors.New("delays and limits cannot be negative"))
	}
	if err := errors.Join(errs...); err != nil || own.Check == nil {
		return err
	}
	return own.Check(&p.Wants)
}

func oneOf(flag string, value *string, allowed ...string) error {
	given := strings.ToLower(strings.TrimSpace(*value))
	if !slices.Contains(allowed, given) {
		return fmt.Errorf("--%s cannot be %.60q; use one of %s", flag, *value, strings.Join(allowed, ", "))
	}
	// A policy that is already normal may be shared, and so must not be written to.
	if given != *value {
		*value = given
	}
	return nil
}

func texts[T ~string](words []T) []string {
	plain := make([]string, len(words))
	for i, word := range words {
		plain[i] = string(word)
	}
	return plain
}

func within(flag string, value, limit int) error {
	if value < 1 || value > limit {
		return fmt.Errorf("--%s must be from 1 to %d, not %d", flag, limit, value)
	}
	return nil
}

func positive(flag string, value int64) error {
	if value < 1 {
		return fmt.Errorf("--%s must be above 0, not %d", flag, value)
	}
	return nil
}

func (p *Policy) limits() providers.Limits {
	if p.AllowLarge {
		return providers.Limits{}
	}
	return providers.Limits{Total: p.MaxTotalBytes, Stream: p.MaxTotalStreamBytes}
}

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
