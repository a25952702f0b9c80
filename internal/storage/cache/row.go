package cache

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/hlx/hlx/internal/storage/store"
	"github.com/hlx/hlx/internal/text/scrub"
	"github.com/hlx/hlx/providers"
)

const (
	// entryTable maps a key to its latest row.
	entryTable store.Table = "entries"
	// pinTable maps a checkpoint's id, a slash and a key to the row that the collection took.
	pinTable store.Table = "pins"
	// aboutTable holds the Partition under aboutKey.
	aboutTable store.Table = "about"
)

const aboutKey = "partition"

// row is what is known of one fetch: a body, or a failure that would recur.
type row struct {
	Digest  string           `json:"digest,omitempty"`
	Size    int64            `json:"size,omitempty"`
	Lines   int64            `json:"lines,omitempty"`
	Failure *providers.Error `json:"failure,omitempty"`
	Masked  scrub.Counts     `json:"masked,omitempty"`
	// ScrubVersion is that of the rules which scrubbed the body. The first wrote none.
	ScrubVersion int    `json:"scrubVersion,omitempty"`
	Opaque       bool   `json:"opaque,omitempty"`
	ETag         string `json:"etag,omitempty"`

	// FetchedAt is when the request was made.
	FetchedAt time.Time `json:"fetchedAt"`
	UsedAt    time.Time `json:"usedAt"`
	// Epoch is that of the build or job at the time, and empty if it was running.
	Epoch string `json:"epoch,omitempty"`
	Final bool   `json:"final,omitempty"`
	// Settled means that the collector knew this part of a running build to have ended.
	Settled bool `json:"settled,omitempty"`

	// Cursor leads to the next page. Follows is the FetchedAt of the page whose cursor led to this one.
	Cursor  string    `json:"cursor,omitempty"`
	Follows time.Time `json:"follows,omitzero"`
}

func (r row) entry(key providers.Key) providers.Entry {
	return providers.Entry{
		Key: key, Digest: r.Digest, Size: r.Size, Lines: r.Lines, Final: r.Final, More: r.Cursor != "",
		// A snapshot keeps milliseconds, and must give the same answers.
		FetchedAt: r.FetchedAt.UTC().Truncate(time.Millisecond), Failure: r.failure(),
	}
}

// failure returns a copy, which the caller may annotate.
func (r row) failure() *providers.Error {
	if r.Failure == nil {
		return nil
	}
	failure := *r.Failure
	return &failure
}

// youngerThan is false for a row from the future, after the clock was set back.
func (r row) youngerThan(limit time.Duration, now time.Time) bool {
	age := now.Sub(r.FetchedAt)
	return age >= 0 && age < limit
}

func (r row) isArchiveInUse(since time.Time) bool { return r.Opaque && r.UsedAt.After(since) }

func parseRow(value []byte) (row, bool) {
	var r row
	err := json.Unmarshal(value, &r)
	return r, err == nil
}

func getRow(tx *store.Tx, table store.Table, key string) (row, bool) {
	return parseRow(tx.Get(table, key))
}

func putJSON(tx *store.Tx, table store.Table, key string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return tx.Put(table, key, data)
}

// found is a row with its body open, or with its failure.
type found struct {
	row
	body *store.Body
	// fetched means that the provider was asked, and stoodIn that this held row was better than its reply.
	fetched, stoodIn bool
}

func (f *found) close() {
	if f != nil && f.body != nil {
		f.body.Close()
	}
}

// canGrow is false once a private key was masked: the copy may end inside one, and the scrubber would not know the
// rest of it for what it is.
func (f *found) canGrow() bool {
	return f.body != nil && f.Epoch == "" && f.Masked[scrub.PrivateKey] == 0
}

// result gives what a Source returns.
func (f *found) result() (providers.Body, error) {
	if f.Failure != nil {
		return nil, f.failure()
	}
	return f.body, nil
}

// attach opens a row's body, and returns nil if that is gone.
func (p *partition) attach(tx *store.Tx, key providers.Key, r row) (*found, error) {
	if r.Failure != nil {
		return &found{row: r}, nil //nolint:nilerr // a recorded failure is a row like any other
	}
	body, err := tx.OpenBody(r.entry(key))
	if errors.Is(err, store.ErrNoBody) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	body.OnDamage = func(cause error) error {
		dropErr := p.Journal(func(tx *store.Tx) error { return tx.DropBody(r.Digest) })
		return lost(key, errors.Join(cause, dropErr))
	}
	return &found{row: r, body: body}, nil
}

func lost(key providers.Key, cause error) *providers.Error {
	return &providers.Error{
		Kind: providers.InvalidResponse, Provider: providers.LocalProvider, Operation: "deserialize_cache_entry",
		Resource: providers.Resource{Key: key},
		Message:  fmt.Sprintf("the cached copy of %s is lost (%v); ask again to fetch a new one", key, cause),
	}
}

// find opens the row that pick chooses, or returns nil.
func (p *partition) find(key providers.Key, pick func(*store.Tx) (row, bool)) (f *found, err error) {
	err = p.View(func(tx *store.Tx) (err error) {
		f.close()
		f = nil
		if r, ok := pick(tx); ok {
			f, err = p.attach(tx, key, r)
		}
		return err
	})
	if err != nil {
		f.close()
		return nil, err
	}
	return p.upToDate(key, f)
}

func (p *partition) findEntry(key providers.Key) (*found, error) {
	return p.find(key, func(tx *store.Tx) (row, bool) { return getRow(tx, entryTable, string(key)) })
}

func (p *partition) findRow(key providers.Key, r row) (*found, error) {
	return p.find(key, func(*store.Tx) (row, bool) { return r, true })
}

// findPin opens the row that a checkpoint holds under a name.
func (p *partition) findPin(key providers.Key, pin string) (*found, error) {
	return p.find(key, func(tx *store.Tx) (row, bool) { return getRow(tx, pinTable, pin) })
}

// editRow rewrites a row, if it is there.
func editRow(tx *store.Tx, table store.Table, name string, edit func(*row)) error {
	r, ok := getRow(tx, table, name)
	if !ok {
		return nil
	}
	edit(&r)
	return putJSON(tx, table, name, r)
}

// read returns what a function makes of a partition's index.
func read[T any](p *partition, of func(*store.Tx) T) (value T, err error) {
	err = p.View(func(tx *store.Tx) error {
		value = of(tx)
		return nil
	})
	return value, err
}
