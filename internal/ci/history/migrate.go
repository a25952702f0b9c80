package history

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/ci/extract"
	"github.com/hlx/hlx/internal/storage/store"
)

// What version 2 adds, so that a signature of version 1 leads to the runs and notes that it had.
const (
	tableRenamed store.Table = "renamed" // former signature; the value is the next one
	// tableUnqualified has the signatures of tests whose module, package or class version 1 may not have known.
	tableUnqualified store.Table = "unqualified"
)

// maxRenames is how often a signature can have changed: once by migrate, and once by adopt.
const maxRenames = 2

// migrate gives the sightings of version 1 today's signatures, which their text is enough to compute. Notes follow them.
func migrate(t tables) error {
	type move struct {
		key, from string
		seen      sighting
	}
	var moves []move
	for key, data := range t.Scan(tableSightings, "") {
		var seen sighting
		if json.Unmarshal(data, &seen) != nil {
			continue // A search reports the damage.
		}
		scrubbed := seen
		scrubbed.rescrub()
		from, failure := seen.Failure.Signature, scrubbed.Failure
		if to := extract.Resign(failure.Test, failure.Message, failure.Category); to != "" {
			seen.Failure.Signature = to
			moves = append(moves, move{key, from, seen})
		}
	}
	// A new key may be an old one, so all the old rows go first.
	for _, m := range moves {
		if err := t.Delete(tableSightings, m.key); err != nil {
			return err
		}
	}
	renamed := map[[2]string]bool{}
	for _, m := range moves {
		to := m.seen.Failure.Signature
		err := put(t, tableSightings, rowKey(to, m.seen.Run.Key), m.seen)
		if m.seen.Failure.Test != "" {
			err = errors.Join(err, t.Put(tableUnqualified, rowKey(to), []byte("{}")))
		}
		if pair := [2]string{m.from, to}; m.from != to && !renamed[pair] {
			renamed[pair] = true
			err = errors.Join(err, rename(t, m.from, to))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// adopt moves to a failure what version 1 kept for it under a test's shorter name.
func adopt(t tables, failure Failure) error {
	for _, from := range extract.UnqualifiedSignatures(failure.Test, failure.Message) {
		if from == failure.Signature || t.Get(tableUnqualified, rowKey(from)) == nil {
			continue
		}
		for _, row := range rowsUnder(t, tableSightings, from) {
			var seen sighting
			if json.Unmarshal(row.value, &seen) != nil {
				continue
			}
			seen.Failure.Signature = failure.Signature
			if err := errors.Join(put(t, tableSightings, rowKey(failure.Signature, seen.Run.Key), seen), t.Delete(tableSightings, row.key)); err != nil {
				return err
			}
		}
		return errors.Join(t.Delete(tableUnqualified, rowKey(from)), rename(t, from, failure.Signature))
	}
	return nil
}

// rename copies a signature's notes to its successor, and has it lead there.
func rename(t tables, from, to string) error {
	for _, note := range rowsUnder(t, tableNotes, from) {
		if err := t.Put(tableNotes, rowKey(to)+strings.TrimPrefix(note.key, rowKey(from)), note.value); err != nil {
			return err
		}
	}
	return t.Put(tableRenamed, rowKey(from), []byte(to))
}

// rowsUnder copies a signature's sound rows, so that the table can be changed.
func rowsUnder(t tables, table store.Table, signature string) (rows []memoryRow) {
	for key, value := range t.Scan(table, rowKey(signature)) {
		if value != nil {
			rows = append(rows, memoryRow{key, slices.Clone(value)})
		}
	}
	return rows
}

// current returns the signature that a former one has become. One that runs are kept under is still in use.
func current(t scanner, signature string) string {
	for range maxRenames {
		next := ""
		for _, to := range t.Scan(tableRenamed, rowKey(signature)) {
			next = string(to)
		}
		if next == "" || hasSightings(t, signature) {
			break
		}
		signature = next
	}
	return signature
}

func hasSightings(t scanner, signature string) bool {
	for range t.Scan(tableSightings, rowKey(signature)) {
		return true
	}
	return false
}
