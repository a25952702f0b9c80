package summaryfile

import (
	"context"
	"encoding/json"
	"sync"

	"github.com/hlx/hlx/internal/ci/history"
	"github.com/hlx/hlx/internal/ci/trend"
	"github.com/hlx/hlx/internal/config/version"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/snapshot"
)

const kind = "summary"

// Held is the summaries that a snapshot has, which may be none. It implements trend.Stored.
type Held struct {
	load func() contents
}

// contents has a row for each run that the snapshot holds, or nothing.
type contents struct {
	derived []snapshot.DerivedFile
	files   []*file
	rows    map[providers.Key]row
}

// Of reads nothing until a summary is wanted.
func Of(s *snapshot.Snapshot) Held {
	return Held{sync.OnceValue(func() contents { return read(s) })}
}

// read takes every file or none, since a later file replaces the rows of an earlier one. It takes only those of this very
// build: a signature by other rules would not match the ones that this build computes.
func read(s *snapshot.Snapshot) contents {
	derived, isWhole := s.Derived(kind, version.Build())
	if !isWhole || len(derived) == 0 {
		return contents{}
	}
	c := contents{derived: derived, rows: map[providers.Key]row{}}
	all := map[providers.Key]row{}
	for _, source := range derived {
		f, err := openFile(source, source.Bytes)
		if err != nil {
			return contents{}
		}
		c.files = append(c.files, f)
		for _, h := range f.heads {
			all[h.key] = row{h, f}
		}
	}
	for _, run := range s.Header().Overview().RunKeys() {
		if r, found := all[run]; found {
			c.rows[run] = r
		}
	}
	return c
}

// Run implements trend.Stored.
func (h Held) Run(key providers.Key) (providers.Run, []history.Failure, bool) {
	r, found := h.load().rows[key]
	if !found || r.run.Key == "" {
		return providers.Run{}, nil, false
	}
	failures, isSound := r.failures()
	return r.run, failures, isSound
}

// Summary implements trend.Stored. It asks source for what the summary lacked, so that a transcript has the same misses
// as without it, and a fill can fetch them.
func (h Held) Summary(ctx context.Context, source providers.Source, key providers.Key) (trend.Summary, bool) {
	r, found := h.load().rows[key]
	if !found || r.run.Key == "" {
		return trend.Summary{}, false
	}
	var d detail
	encoded, err := r.encodedDetail()
	if err != nil || json.Unmarshal(encoded, &d) != nil {
		return trend.Summary{}, false
	}
	for _, missed := range d.Missed {
		body, err := source.Open(ctx, missed)
		if err == nil {
			body.Close()
		}
		if !providers.IsKind(err, providers.NotInSnapshot) {
			return trend.Summary{}, false
		}
	}
	return d.Summary, true
}
