// Package history remembers which runs each failure occurred in, the notes that were left on it, and the issues that
// were diagnosed in deployments.
package history

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"iter"
	"path"
	"strings"

	"github.com/hlx/hlx/internal/ci/extract"
	"github.com/hlx/hlx/internal/storage/store"
	"github.com/hlx/hlx/internal/text/scrub"
	"github.com/hlx/hlx/providers"
)

// Run identifies one run of a pipeline, with all its attempts.
type Run struct {
	// Key is unique among all providers' runs, and PipelineKey among their pipelines.
	Key         string         `json:"key"`
	PipelineKey string         `json:"pipelineKey"`
	URL         string         `json:"url"`
	Pipeline    string         `json:"pipeline"`
	Branch      string         `json:"branch"`
	Time        providers.Time `json:"time"`
	// NoPage says that URL is only the name by which the run is asked for, and is no link.
	NoPage bool `json:"noPage,omitempty"`
}

// RunOf returns what history keeps of a run.
func RunOf(run providers.Run) Run {
	return Run{
		Key: string(run.ID), PipelineKey: string(run.PipelineID), URL: run.Address(), NoPage: run.URL == "",
		Pipeline: run.Pipeline, Branch: run.Branch, Time: run.Queued,
	}
}

// Neutral returns the run in the model's terms, with no outcome. Its number is the last part of its key.
func (r Run) Neutral() providers.Run {
	key := providers.Key(r.Key)
	run := providers.Run{
		Key: key, ID: key, PipelineID: providers.Key(r.PipelineKey), Number: r.URL, Pipeline: r.Pipeline, Branch: r.Branch, Queued: r.Time,
	}
	if !r.NoPage {
		run.URL, run.Number = r.URL, path.Base(r.Key)
	}
	return run
}

// Provider names the service that ran it.
func (r Run) Provider() string { return providers.Key(r.Key).Provider() }

// Failure is one way in which a run failed.
type Failure struct {
	Signature string           `json:"signature"`
	Category  extract.Category `json:"category"`
	Test      string           `json:"test,omitempty"`
	Message   string           `json:"message"`
	// Generic says that unrelated failures may share the signature.
	Generic       bool `json:"generic,omitempty"`
	PassedOnRetry bool `json:"passedOnRetry,omitempty"`
}

// Note is what someone concluded about a failure.
type Note struct {
	Text string `json:"text"`
	// Run is the address of the run that it was written about, if one was given.
	Run        string         `json:"run,omitempty"`
	RecordedAt providers.Time `json:"recordedAt"`
	// Provider is that run's, and chooses the history that keeps the note.
	Provider string `json:"-"`
}

// sighting is a failure in a run.
type sighting struct {
	Run     Run     `json:"run"`
	Failure Failure `json:"failure"`
	// ScrubVersion is that of the rules which scrubbed the failure's text. The first wrote none.
	ScrubVersion int `json:"scrubVersion,omitempty"`
}

// storedNote is a note's row.
type storedNote struct {
	Note
	ScrubVersion int `json:"scrubVersion,omitempty"`
}

// The tables, with the keys of their rows. Values are JSON.
const (
	tableSightings store.Table = "sightings" // signature, run
	tableRuns      store.Table = "runs"      // pipeline, branch, run
	tableNotes     store.Table = "notes"     // signature, hash of the text
)

// rowKey ends every part with a separator, so that a shorter key is a prefix of just the rows below it.
func rowKey(parts ...string) string { return string(providers.NewKey(parts...)) + "/" }

// tables is a transaction.
type tables interface {
	Get(table store.Table, key string) []byte
	Put(table store.Table, key string, value []byte) error
	Delete(table store.Table, key string) error
	// Scan yields rows in key order. A damaged row's value is nil.
	Scan(table store.Table, prefix string) iter.Seq2[string, []byte]
}

// backing keeps the tables. It may run a function twice.
type backing interface {
	// view also returns what the user should be told about the state of the storage.
	view(ctx context.Context, read func(scanner) error) (warnings []string, err error)
	update(ctx context.Context, apply func(tables) error) error
}

// folderBacking is a provider's backing in the data folder.
type folderBacking interface {
	backing
	// unused reports that the provider has no history there, for any identity.
	unused() bool
}

// History is safe for concurrent use.
type History struct {
	// A transient history has one backing, which all providers share. A durable one has one for each, under dir.
	shared     backing
	byProvider map[string]folderBacking
	dir        string
	// prepare, if set, runs before each search. It returns the damage for which runs may lack failures.
	prepare func(context.Context) ([]*providers.Error, error)
	permit  func(providers.Key) error
}

func put(t tables, table store.Table, key string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return t.Put(table, key, data)
}

// Record adds runs and their failures, in one transaction for each provider. Recording a run again updates what is
// given, and keeps the failures that are not: their evidence may have expired since. Only what differs is written.
func (h *History) Record(ctx context.Context, runs ...Surveyed) error {
	byProvider := map[string]*recording{}
	for _, run := range runs {
		provider := run.Provider()
		if byProvider[provider] == nil {
			byProvider[provider] = new(recording)
		}
		if err := byProvider[provider].add(run); err != nil {
			return err
		}
	}
	for provider, rows := range byProvider {
		b, err := h.backingOf(provider)
		if err == nil {
			err = b.update(ctx, rows.write)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// recording is rows that are encoded before any lock is taken, and once for all the histories that get them.
type recording []recordedRow

type recordedRow struct {
	table store.Table
	memoryRow
	// failure is set in a sighting.
	failure *Failure
}

func (r *recording) add(run Surveyed) error {
	for i, failure := range run.Failures {
		value, err := json.Marshal(sighting{run.Run, failure, scrub.Version})
		if err != nil {
			return err
		}
		*r = append(*r, recordedRow{tableSightings, memoryRow{rowKey(failure.Signature, run.Key), value}, &run.Failures[i]})
	}
	value, err := json.Marshal(run.Run)
	*r = append(*r, recordedRow{tableRuns, memoryRow{rowKey(run.PipelineKey, run.Branch, run.Key), value}, nil})
	return err
}

func (r *recording) write(t tables) error {
	mayAdopt := false
	for range t.Scan(tableUnqualified, "") {
		mayAdopt = true
		break
	}
	for _, row := range *r {
		if mayAdopt && row.failure != nil {
			if err := adopt(t, *row.failure); err != nil {
				return err
			}
		}
		if err := t.Put(row.table, row.key, row.value); err != nil {
			return err
		}
	}
	return nil
}

// AddNote stores a note, unless the signature has one of the same text, and reports whether it did.
func (h *History) AddNote(ctx context.Context, signature string, note Note) (added bool, err error) {
	hash := fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(strings.Fields(note.Text), " "))))
	notebooks, err := h.notebooks(ctx, signature, note.Provider)
	for _, notebook := range notebooks {
		isNew := false
		err = cmp.Or(err, notebook.update(ctx, func(t tables) error {
			key := rowKey(current(t, signature), hash)
			isNew = t.Get(tableNotes, key) == nil
			if !isNew {
				return nil
			}
			return put(t, tableNotes, key, storedNote{note, scrub.Version})
		}))
		added = added || isNew
	}
	return added, err
}
