package history

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/hlx/hlx/internal/storage/store"
	"github.com/hlx/hlx/internal/text/scrub"
)

// copiedTables have all that is known of runs and notes.
var copiedTables = []store.Table{tableSightings, tableRuns, tableNotes, tableRenamed, tableUnqualified}

// Unmerged is another history in the data folder, with something that the machine's lacks. Its folder is named by a hash
// of a credential, and nothing in it says whose that was. So only the user can tell it from that of a server's caller.
type Unmerged struct {
	// ID is its folder's name.
	ID, Provider string
	// Runs and Notes count those that the machine's history lacks.
	Runs, Notes int
	// Latest is its newest run, and is zero if it has only notes.
	Latest Run
	// Unreadable is why nothing else is known of it.
	Unreadable error
}

// Unmerged lists them for a history made by OfMachine, and for any other none.
func (h *History) Unmerged(ctx context.Context) (all []Unmerged, _ error) {
	for _, provider := range slices.Sorted(maps.Keys(h.byProvider)) {
		m, isMachine := h.byProvider[provider].(machine)
		if !isMachine || m.unused() {
			continue
		}
		found, err := m.unmerged(ctx, provider)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}

func (m machine) unmerged(ctx context.Context, provider string) (found []Unmerged, _ error) {
	if err := m.merge(ctx); err != nil {
		return nil, err
	}
	own, err := m.open(ctx)
	if err != nil {
		return nil, err
	}
	known, err := copyOf(own)
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(m.root())
	for _, entry := range entries {
		if !isHistory(entry) || entry.Name() == filepath.Base(own.Dir) {
			continue
		}
		u := Unmerged{ID: entry.Name(), Provider: provider}
		rows, unreadable := copyOf(m.storeNamed(u.ID))
		if u.Unreadable = unreadable; unreadable == nil {
			u.compare(rows, known)
		}
		if u.Runs+u.Notes > 0 || u.Unreadable != nil {
			found = append(found, u)
		}
	}
	return found, err
}

func (u *Unmerged) compare(rows, known *memory) {
	for key, data := range rows.Scan(tableRuns, "") {
		var run Run
		if json.Unmarshal(data, &run) == nil {
			u.Latest = newest(u.Latest, run)
		}
		if known.Get(tableRuns, key) == nil {
			u.Runs++
		}
	}
	// A note is also kept under its former signature, and its key ends in the hash of its text.
	lacked := map[string]bool{}
	for key := range rows.Scan(tableNotes, "") {
		if known.Get(tableNotes, key) == nil {
			lacked[filepath.Base(key)] = true
		}
	}
	u.Notes = len(lacked)
}

// Merge copies a history that Unmerged listed into the machine's, and leaves it as it is.
func (h *History) Merge(ctx context.Context, u Unmerged) error {
	m, isMachine := h.byProvider[u.Provider].(machine)
	if !isMachine {
		return errors.New("only the history of a machine's own user takes in others")
	}
	rows, err := copyOf(m.storeNamed(u.ID))
	if err != nil {
		return err
	}
	if err := mask(rows); err != nil {
		return err
	}
	return m.disk.update(ctx, func(t tables) error { return addMissing(t, rows) })
}

// copyOf returns a history's sound rows in today's format. The history keeps its own, which an older hlx may still use.
func copyOf(s *store.Store) (*memory, error) {
	var rows *memory
	outdated := false
	err := transact(s, s.View, func(t tables) error {
		rows, outdated = &memory{rows: map[store.Table][]memoryRow{}}, isFormer(t)
		return addMissing(rows, t)
	})
	if err == nil && outdated {
		err = migrate(rows)
	}
	return rows, err
}

func addMissing(into tables, from scanner) error {
	for _, table := range copiedTables {
		for key, value := range from.Scan(table, "") {
			if value == nil || into.Get(table, key) != nil {
				continue
			}
			if err := into.Put(table, key, slices.Clone(value)); err != nil {
				return err
			}
		}
	}
	return nil
}

// mask scrubs all text again, since a history does not say whether it was written with HLX_REDACT off.
func mask(rows *memory) error {
	return errors.Join(
		rewrite(rows, tableSightings, func(seen *sighting) {
			seen.ScrubVersion = 0
			seen.rescrub()
			seen.ScrubVersion = scrub.Version
		}),
		rewrite(rows, tableNotes, func(note *storedNote) {
			note.Text, note.ScrubVersion = scrubber.String(note.Text), scrub.Version
		}),
	)
}

// rewrite passes over a row that does not decode, which a search reports as damage.
func rewrite[T any](rows *memory, table store.Table, change func(*T)) error {
	for key, data := range rows.Scan(table, "") {
		var row T
		if json.Unmarshal(data, &row) != nil {
			continue
		}
		change(&row)
		if err := put(rows, table, key, row); err != nil {
			return err
		}
	}
	return nil
}
