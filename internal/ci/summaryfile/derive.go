package summaryfile

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/hlx/hlx/internal/ci/trend"
	"github.com/hlx/hlx/internal/ci/triage"
	"github.com/hlx/hlx/internal/config/version"
	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/snapshot"
)

const (
	// maxFiles is how many files a daemon's version shares with those before it.
	maxFiles = 16
	// batchRuns bounds the summaries that are in memory at once, and runsAtOnce those that are being made.
	batchRuns, runsAtOnce = 64, 4
)

// Deriver implements snapshot.Deriver. It returns the options with which a replay of a snapshot diagnoses its runs.
type Deriver func(*snapshot.Snapshot) triage.Options

// Derive summarises the runs whose evidence is not as in the previous version.
func (options Deriver) Derive(ctx context.Context, into *snapshot.Derivation) error {
	runs := into.Snapshot.Header().Overview().RunKeys()
	earlier, err := stillTrue(into, runs)
	if err != nil {
		return err
	}
	moved, err := earlier.keepFiles(into)
	if err != nil {
		return err
	}
	fresh := slices.DeleteFunc(runs, func(run providers.Key) bool { return earlier.rows[run].head != nil })
	if len(moved)+len(fresh) == 0 {
		return nil
	}
	return into.Add(manifest.Derived{Kind: kind, Version: version.Build()}, func(out io.Writer) error {
		w := newWriter(out)
		for _, r := range moved {
			encoded, err := r.encodedDetail()
			if err == nil {
				err = w.add(*r.head, encoded)
			}
			if err != nil {
				return err
			}
		}
		if err := summariseEach(ctx, fresh, options(into.Snapshot), w.add); err != nil {
			return err
		}
		return w.finish()
	})
}

// stillTrue returns the previous version's summaries of those runs for which nothing that they read has changed.
func stillTrue(d *snapshot.Derivation, runs []providers.Key) (contents, error) {
	if d.Previous == nil {
		return contents{}, nil
	}
	earlier := read(d.Previous)
	changed, err := d.Snapshot.ChangedSince(d.Previous)
	hasChanged := func(prefix providers.Key) bool {
		_, itself := slices.BinarySearch(changed, prefix)
		at, _ := slices.BinarySearch(changed, prefix+"/")
		return itself || at < len(changed) && changed[at].Under(prefix) || prefix == ""
	}
	rows := map[providers.Key]row{}
	for _, run := range runs {
		if r, found := earlier.rows[run]; found && !hasChanged(run) && !slices.ContainsFunc(r.inputKeys(), hasChanged) {
			rows[run] = r
		}
	}
	earlier.rows = rows
	return earlier, err
}

// keepFiles shares the earliest files, for as long as most of each is still true and it is larger than those after it
// together, or there are few. It returns the true rows of the rest, which go into the new file.
func (c contents) keepFiles(into *snapshot.Derivation) (moved []row, _ error) {
	left, isKeeping := len(c.rows), true
	for i, f := range c.files {
		var live []row
		for _, h := range f.heads {
			if r := c.rows[h.key]; r.head == h {
				live = append(live, r)
			}
		}
		left -= len(live)
		isKeeping = isKeeping && 2*len(live) > len(f.heads) && (len(c.files) < maxFiles || len(live) > left && i < maxFiles-1)
		if !isKeeping {
			moved = append(moved, live...)
		} else if err := into.Keep(c.derived[i]); err != nil {
			return nil, err
		}
	}
	return moved, nil
}

// Check implements snapshot.Deriver.
func (options Deriver) Check(ctx context.Context, s *snapshot.Snapshot) error {
	rows := read(s).rows
	runs := slices.DeleteFunc(s.Header().Overview().RunKeys(), func(run providers.Key) bool { return rows[run].head == nil })
	return summariseEach(ctx, runs, options(s), func(made head, encodedDetail []byte) error {
		stored := rows[made.key]
		made.offset, made.bytes = stored.offset, stored.bytes
		storedDetail, err := stored.encodedDetail()
		if err != nil || !bytes.Equal(storedDetail, encodedDetail) || !bytes.Equal(stored.encode(), made.encode()) {
			return fmt.Errorf("the summary of %s is not what its evidence gives", made.key)
		}
		return nil
	})
}

// summariseEach hands over the runs' summaries in order.
func summariseEach(ctx context.Context, runs []providers.Key, options triage.Options, visit func(head, []byte) error) error {
	for batch := range slices.Chunk(runs, batchRuns) {
		readings, err := providers.ReadEach(ctx, batch, runsAtOnce, func(ctx context.Context, run providers.Key) (encodedRow, error) {
			return summarise(ctx, run, options)
		})
		if err != nil {
			return err
		}
		for _, reading := range readings {
			if err := visit(reading.Value.head, reading.Value.detail); err != nil {
				return err
			}
		}
	}
	return nil
}

type encodedRow struct {
	head   head
	detail []byte
}

// summarise returns a row even with a provider's failure, to replace any that an earlier file has.
func summarise(ctx context.Context, run providers.Key, options triage.Options) (encodedRow, error) {
	reads := &trace{evidence: options.Evidence, missed: map[providers.Key]bool{}}
	options.Evidence.Source, options.Evidence.Held, options.Evidence.Catalog = reads, reads, reads
	s, err := trend.Summarise(ctx, run, options)
	r := encodedRow{head: head{key: run, run: s.Run}}
	r.head.setInputs(reads.keys(func(key providers.Key, _ bool) bool { return !key.Under(run) }))
	if err == nil {
		err = r.head.setFailures(s.Remembered())
	}
	if err != nil {
		r.head.run = providers.Run{}
		return r, err
	}
	r.detail, err = json.Marshal(detail{s, reads.keys(func(_ providers.Key, missed bool) bool { return missed })})
	return r, err
}
