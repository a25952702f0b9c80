package collector

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
)

func (f *fetcher) Download(ctx context.Context, s providers.Step, flag string) {
	if slices.Contains(f.Policy.IncludeKeys, s.Ref.Key()) {
		return
	}
	if s.Optional {
		f.Skip(s, providers.SkipPolicyExcluded, "--"+flag+" does not select this file")
		return
	}
	f.begin(s).download(ctx, s.Ref.Key())
}

// download ends the attempt at a file, which is skipped if it is past a budget.
func (t *fetch) download(ctx context.Context, key providers.Key) {
	budget, policy := t.fetcher.budget, t.fetcher.Policy
	if !policy.AllowLarge {
		budget = budget.WithFileLimit(policy.MaxFileBytes)
	}
	err := t.takeWithin(ctx, budget, key)
	if limit, ok := errors.AsType[*providers.LimitError](err); ok {
		t.Defer(fmt.Sprintf("%s was not downloaded: %v", key, limit))
		return
	}
	t.End(ctx, err)
}

func (t *fetch) takeWithin(ctx context.Context, budget *providers.Budget, key providers.Key) error {
	return t.Retry(ctx, func() error {
		body, err := budget.Open(ctx, t.SingleTry(), key)
		if err != nil {
			return err
		}
		return body.Close()
	})
}

func (t *fetch) Retry(ctx context.Context, request func() error) (err error) {
	t.attempt.AttemptCount, err = t.fetcher.try(ctx, request)
	return err
}

func (t *fetch) SingleTry() providers.Source { return singleTry{t} }

type singleTry struct{ *fetch }

func (s singleTry) Open(ctx context.Context, key providers.Key) (providers.Body, error) {
	if err := s.takeOnce(ctx, key); err != nil {
		return nil, err
	}
	return s.fetcher.view.Open(ctx, key)
}

func (t *fetch) Defer(message string) {
	a := t.attempt
	t.fetcher.view.Drop(a.CacheKey)
	a.keys, a.Bytes, a.SHA256 = nil, nil, ""
	a.Skip = &manifest.Skip{Kind: providers.SkipPlanningDeferred, Message: message}
	t.fetcher.addAttempt(a, manifest.Skipped)
	t.fetcher.progress.update(func(now *Progress) { now.Done++ })
}
