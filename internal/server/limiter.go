package server

import (
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/hlx/hlx/internal/storage/recent"
)

const maxAccounts = 10_000

// limiter gives each account a minute's requests to spend at once, and refills them evenly.
type limiter struct {
	perMinute int

	mu      sync.Mutex
	buckets *recent.Cache[string, *rate.Limiter]
}

func newLimiter(perMinute int) *limiter {
	return &limiter{perMinute: perMinute, buckets: recent.New[string, *rate.Limiter](maxAccounts)}
}

// take spends a request, or returns how long it is until there is one to spend.
func (l *limiter) take(account string, now time.Time) time.Duration { return l.spend(account, now, 1) }

// wait is take without the spending.
func (l *limiter) wait(account string, now time.Time) time.Duration { return l.spend(account, now, 0) }

func (l *limiter) spend(account string, now time.Time, requests int) time.Duration {
	if l.perMinute == 0 {
		return 0
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	bucket, _ := l.buckets.Keep(account, rate.NewLimiter(rate.Limit(l.perMinute)/60, l.perMinute), 1)
	if lacking := 1 - bucket.TokensAt(now); lacking > 0 {
		return max(time.Duration(lacking*float64(time.Minute))/time.Duration(l.perMinute), 1)
	}
	bucket.AllowN(now, requests)
	return 0
}
