package store

import (
	"errors"
	"os"

	"go.etcd.io/bbolt"
)

// HasFreeSpace reports whether compacting would shrink the index by a quarter. It needs an update's transaction.
func (tx *Tx) HasFreeSpace() bool {
	db := tx.bolt.DB()
	// The pages that the last commit freed are still counted as pending.
	stats := db.Stats()
	return int64((stats.FreePageN+stats.PendingPageN)*db.Info().PageSize) > tx.bolt.Size()/4
}

// Compact rewrites the index without its free pages, or removes it if the essential tables are empty. It also
// removes an index that was set aside.
func (s *Store) Compact(essential ...Table) error {
	return s.locked(true, func() error {
		// The old file's space comes back only when it is closed.
		defer s.closeIndex()
		if err := errors.Join(os.RemoveAll(s.path(damagedName)), os.RemoveAll(s.path(compactName))); err != nil {
			return err
		}
		empty := true
		err := s.transact(false, func(tx *Tx) error {
			for _, table := range append(essential, bodyTable) {
				for range tx.Scan(table, "") {
					empty = false
					return nil
				}
			}
			return nil
		})
		switch {
		case errors.Is(err, errNoIndex):
			return nil
		case err == nil && empty:
			return os.Remove(s.path(indexName))
		case err == nil:
			err = s.rewriteIndex()
		}
		if errors.Is(err, ErrCorrupt) {
			return os.Rename(s.path(indexName), s.path(damagedName))
		}
		return err
	})
}

func (s *Store) rewriteIndex() error {
	const transactionBytes = 8 << 20
	old, err := OpenBolt(s.path(indexName), bbolt.Options{ReadOnly: true})
	if err != nil {
		return err
	}
	fresh, err := OpenBolt(s.path(compactName), bbolt.Options{NoSync: true, NoGrowSync: true})
	if err == nil {
		err = errors.Join(Guard(func() error { return bbolt.Compact(fresh, old, transactionBytes) }), fresh.Sync(), fresh.Close())
	}
	if err = errors.Join(err, old.Close()); err != nil {
		return errors.Join(err, os.RemoveAll(s.path(compactName)))
	}
	return os.Rename(s.path(compactName), s.path(indexName))
}

// SetAside returns the path of an index that was found damaged, or "" if there is none.
func (s *Store) SetAside() string {
	if path := s.path(damagedName); fileSize(path) > 0 {
		return path
	}
	return ""
}
