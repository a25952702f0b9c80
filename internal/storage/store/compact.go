package store

import (
	"errors"
	"os"
	"slices"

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
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.flush(); err != nil {
		return err
	}
	lock, err := s.lock(true)
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := errors.Join(os.RemoveAll(s.path(damagedName)), os.RemoveAll(s.path(compactName))); err != nil || !s.Exists() {
		return err
	}
	empty, err := s.lacksRows(append(essential, bodyTable))
	switch {
	case err == nil && empty:
		return os.Remove(s.path(indexName))
	case err == nil:
		err = s.rewriteIndex()
	}
	if isDamage(err) {
		return s.setAside()
	}
	return err
}

// lacksRows needs the exclusive lock. It commits any journal, which a rewritten index would make void.
func (s *Store) lacksRows(tables []Table) (empty bool, _ error) {
	n, err := s.open(true)
	if err != nil {
		return false, err
	}
	defer n.close()
	err = n.run(func(tx *Tx) error {
		empty = !slices.ContainsFunc(tables, func(table Table) bool {
			for range tx.Scan(table, "") {
				return true
			}
			return false
		})
		return nil
	})
	if err != nil {
		return false, err
	}
	return empty, n.commit()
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
