package search

import (
	"context"
	"hash/maphash"
	"slices"

	"github.com/hlx/hlx/internal/text/logtext"
	"github.com/hlx/hlx/providers"
)

// maxRemembered bounds the distinct matching lines of one Job's Tasks that are kept, at some 20 MB.
const maxRemembered = 500_000

// reported counts the matching lines of a Job's Tasks by their text, so that the Job's own log yields only the others.
type reported struct {
	seed   maphash.Seed
	byTime bool
	lines  map[uint64]int32
	// overflowed says that some lines were not kept.
	overflowed bool
}

// key includes the second where only that ties the two logs together.
func (r *reported) key(h logtext.Hit, shift int64) uint64 {
	key := maphash.Bytes(r.seed, h.Text)
	if r.byTime {
		key += uint64(h.Time().Unix() + shift)
	}
	return key
}

func (r *reported) add(h logtext.Hit) error {
	switch key := r.key(h, 0); {
	case r.byTime && h.Time().IsZero():
	case len(r.lines) < maxRemembered || r.lines[key] > 0:
		r.lines[key]++
	default:
		r.overflowed = true
	}
	return nil
}

// take looks a second either way, since an agent stamps a line once for each log.
func (r *reported) take(h logtext.Hit) bool {
	for _, shift := range []int64{0, -1, 1} {
		if key := r.key(h, shift); r.lines[key] > 0 {
			r.lines[key]--
			return true
		}
	}
	return false
}

func (d *document) hasMatches() bool {
	return d.content != nil && d.content.failure.Load() == nil && d.content.matches() > 0
}

func (d *document) mayRepeat() bool {
	return d.hasMatches() && slices.ContainsFunc(d.repeats, (*document).hasMatches)
}

// walkUnrepeated visits the matching lines that the repeated logs do not have. It reports whether it overflowed,
// and is exact if not.
func (d *document) walkUnrepeated(ctx context.Context, source providers.Source, s *logtext.Scanner, visit visitor) (bool, error) {
	seen := reported{seed: maphash.MakeSeed(), byTime: d.byTime, lines: map[uint64]int32{}}
	for _, part := range d.repeats {
		if part.hasMatches() {
			if err := part.content.walk(ctx, source, s, 0, d.byTime, seen.add); err != nil {
				return false, err
			}
		}
	}
	return seen.overflowed, d.content.walk(ctx, source, s, 0, d.byTime, func(h logtext.Hit) error {
		if seen.take(h) {
			return nil
		}
		return visit(h)
	})
}
