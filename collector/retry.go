package collector

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v4"

	"github.com/hlx/hlx/providers"
)

const (
	maxRetryAfter = time.Hour
	maxJitter     = 250 * time.Millisecond
)

// advisedBackOff doubles its wait, unless the provider said how long to wait.
type advisedBackOff struct {
	backoff.BackOff
	advice time.Duration
}

func (b *advisedBackOff) NextBackOff() time.Duration {
	wait := b.BackOff.NextBackOff()
	if b.advice > 0 {
		return b.advice
	}
	// A short delay was asked for on purpose, and jitter should not swamp it.
	return wait + rand.N(min(maxJitter, wait)+1)
}

// isDefinite picks out the refusals that count as transport errors, but that no second try can change.
func isDefinite(failure *providers.Error) bool {
	return failure.HTTPStatus == http.StatusBadRequest || failure.HTTPStatus == http.StatusGone
}

// retries reports whether a provider's failure deserves another try.
func (p Policy) retries(err error) bool {
	if _, isShort := errors.AsType[shortReply](err); isShort {
		return true
	}
	failure := providers.AsError(err)
	return slices.Contains(p.RetryKinds, string(failure.Kind)) && !isDefinite(failure)
}

// try runs a request under the retry policy, and returns how often. It holds a slot only while a request runs.
func (c *collection) try(ctx context.Context, request func() error) (tries int, err error) {
	policy := c.Policy
	waits := &advisedBackOff{BackOff: backoff.NewExponentialBackOff(
		backoff.WithInitialInterval(min(policy.RetryInitialDelay, policy.RetryMaxDelay)), backoff.WithMaxInterval(policy.RetryMaxDelay),
		backoff.WithMultiplier(2), backoff.WithRandomizationFactor(0), backoff.WithMaxElapsedTime(0),
	)}
	err = backoff.Retry(func() error {
		select {
		case c.slots <- struct{}{}:
			defer func() { <-c.slots }()
		case <-ctx.Done():
			return backoff.Permanent(ctx.Err())
		}
		tries++
		err := request()
		failure := providers.AsError(err)
		if failure == nil || !policy.retries(err) {
			return backoff.Permanent(err)
		}
		waits.advice = time.Duration(min(failure.RetryAfterSeconds, maxRetryAfter.Seconds()) * float64(time.Second))
		return err
	}, backoff.WithContext(backoff.WithMaxRetries(waits, uint64(policy.RetryCount-1)), ctx))
	return tries, err
}

// retrying is the cache under the retry policy, for reads that are no part of the evidence.
type retrying struct{ *collection }

func (r retrying) Open(ctx context.Context, key providers.Key) (body providers.Body, err error) {
	_, err = r.try(ctx, func() (err error) {
		body, err = r.cache.Open(ctx, key)
		return err
	})
	return body, err
}
