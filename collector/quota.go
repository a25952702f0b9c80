package collector

import (
	"math"
	"sync"
	"sync/atomic"

	"github.com/hlx/hlx/providers"
)

var unlimited = providers.Allowance{Results: math.MaxInt64, Attachments: math.MaxInt64}

// quota hands the allowance from member to member in the set's order. They are collected at once, but a threshold
// must fall on the same evidence every time.
type quota struct {
	// await returns what the members before this one have left.
	await  func() providers.Allowance
	next   chan providers.Allowance
	once   sync.Once
	handed atomic.Bool
	spent  *atomic.Bool
}

// quotasFrom returns a function that gives each member's quota in order.
func quotasFrom(start providers.Allowance) func() *quota {
	previous, spent := make(chan providers.Allowance, 1), new(atomic.Bool)
	previous <- start
	return func() *quota {
		from := previous
		q := &quota{await: sync.OnceValue(func() providers.Allowance { return <-from }), next: make(chan providers.Allowance, 1), spent: spent}
		previous = q.next
		return q
	}
}

func soleQuota() *quota { return quotasFrom(unlimited)() }

// handOn counts only the first time that a member is fetched.
func (q *quota) handOn(left providers.Allowance) {
	q.once.Do(func() {
		q.handed.Store(true)
		q.spent.Store(left.Results <= 0)
		q.next <- left
	})
}

// resultsSpent reports that earlier members have used up the results, so that fetching any would be in vain.
func (q *quota) resultsSpent() bool {
	if q.handed.Load() {
		return q.await().Results <= 0
	}
	return q.spent.Load()
}

// end passes the allowance on whole for a member that took none of it.
func (q *quota) end() { q.handOn(q.await()) }
