package search

import (
	"context"

	"github.com/hlx/hlx/providers"
)

// voucher is a Source that can tell of some logs, without opening them, that they lack nothing.
type voucher interface {
	IsKnownWhole(log providers.Entry) bool
}

func isKnownWhole(source providers.Source, log providers.Key, lines int64) bool {
	quick, ok := source.(voucher)
	return ok && quick.IsKnownWhole(providers.Entry{Key: log, Lines: lines})
}

// findShortfalls looks at the logs that no scan will open. A log with no match may still lack the lines that had one.
func (b *Build) findShortfalls(ctx context.Context, source providers.Source) error {
	for _, d := range b.documents {
		var err error
		if c := d.content; c != nil && c.isRuledOut && c.chosenFor == d {
			err = c.findShortfall(ctx, source)
		}
		if err == nil && d.class.Is(providers.RolePartial) && d.key != d.content.key {
			err = d.findShortfall(ctx, source)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *content) findShortfall(ctx context.Context, source providers.Source) error {
	if isKnownWhole(source, c.key, c.lines) {
		return nil
	}
	body, err := c.examine(ctx, source)
	if body == nil {
		return err
	}
	return body.Close()
}

// findShortfall opens a log whose bytes are scanned under another key. The same bytes can be all of one log, and only
// the start of another.
func (d *document) findShortfall(ctx context.Context, source providers.Source) error {
	if isKnownWhole(source, d.key, d.content.lines) {
		return nil
	}
	body, err := source.Open(ctx, d.key)
	if err != nil {
		// Whatever is wrong with the bytes is reported by their scan.
		return ctx.Err()
	}
	d.shortfall = body.Entry().Shortfall
	return body.Close()
}

// lacks returns the shortfall of a log, once its content has been counted.
func (d *document) lacks() *providers.Error {
	if d.key == d.content.key {
		return d.content.shortfall
	}
	return d.shortfall
}
