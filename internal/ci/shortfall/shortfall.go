// Package shortfall finds evidence that a provider sent empty or cut short, though it answered with a success. It
// compares a body with what the provider says of it elsewhere.
//
// A shortfall is worked out whenever a body is opened, and never stored. So the cache, the collector and replay agree
// about it, and it shows in what an earlier hlx stored as well.
package shortfall

import (
	"cmp"
	"context"
	"slices"

	"github.com/hlx/hlx/providers"
)

// Shorter compares two copies of a resource. Lines come first, since a proxy's error text can have many bytes.
func Shorter(a, b providers.Entry) bool {
	return cmp.Or(cmp.Compare(a.Lines, b.Lines), cmp.Compare(a.Size, b.Size)) < 0
}

// Checker finds shortfalls. It is safe for concurrent use.
type Checker struct {
	audits []providers.Audit
	// checked are the classes whose bodies are examined.
	checked []*providers.Class
}

// New gathers the providers' audits. frozen promises that every call has the same source, and that it never changes.
func New(known providers.Set, frozen bool) *Checker {
	c := &Checker{}
	for _, provider := range known {
		if auditor, ok := provider.(providers.Auditor); ok {
			c.audits = append(c.audits, auditor.Audits(frozen)...)
		}
	}
	for _, audit := range c.audits {
		if audit.Check != nil {
			c.checked = append(c.checked, audit.Class)
		}
	}
	return c
}

// NeverShrinks reports whether a resource is fixed once its build or job has ended, so that the longer of two replies
// is the better one.
func (c *Checker) NeverShrinks(class *providers.Class) bool {
	return slices.ContainsFunc(c.audits, func(audit providers.Audit) bool { return audit.Class == class })
}

// IsKnownWhole reports, with no read, a log that has all the lines which an earlier Check found listed for it. It lets
// a search of a snapshot pass quickly over thousands of small logs.
func (c *Checker) IsKnownWhole(log providers.Entry) bool {
	return slices.ContainsFunc(c.audits, func(audit providers.Audit) bool {
		return audit.IsKnownWhole != nil && audit.IsKnownWhole(log)
	})
}

// Check returns what a body lacks, or nil. It reads what else the provider says from source. What cannot be read
// there contradicts nothing.
func (c *Checker) Check(ctx context.Context, source providers.Source, body providers.Body) *providers.Error {
	if c.IsKnownWhole(body.Entry()) {
		return nil
	}
	ref, _ := providers.Resolve(c.checked, body.Entry().Key)
	for _, audit := range c.audits {
		if audit.Class == ref.Class {
			return audit.Check(ctx, source, ref, body)
		}
	}
	return nil
}

// CheckKey is Check for a body that source holds. It returns nil for any other key.
func (c *Checker) CheckKey(ctx context.Context, source providers.Source, key providers.Key) *providers.Error {
	if _, unchecked := providers.Resolve(c.checked, key); unchecked != nil {
		return nil
	}
	// What has arrived is judged even if its collection is stopping.
	body, err := source.Open(context.WithoutCancel(ctx), key)
	if err != nil {
		return nil
	}
	defer body.Close()
	return c.Check(ctx, source, body)
}

// Declare gives what a Source returns for a body and its shortfall, which may be nil. The first lines of a log are
// still evidence, so they come with Entry.Shortfall set. Any other short body holds nothing, and is only the failure.
func (c *Checker) Declare(body providers.Body, shortfall *providers.Error) (providers.Body, error) {
	if shortfall == nil {
		return body, nil
	}
	entry := body.Entry()
	ref, _ := providers.Resolve(c.checked, entry.Key)
	if entry.Size == 0 || !ref.Class.Is(providers.RolePartial) {
		body.Close()
		return nil, shortfall
	}
	entry.Shortfall = shortfall
	if pieces, ok := body.(providers.Divisible); ok {
		return divisibleLog{providers.Described(body, entry), pieces}, nil
	}
	return providers.Described(body, entry), nil
}

type divisibleLog struct {
	providers.Body
	providers.Divisible
}
