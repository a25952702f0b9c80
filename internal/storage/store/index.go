package store

import (
	"io/fs"
	"os"
	"time"

	"go.etcd.io/bbolt"
)

// indexLifetime bounds how long one mapping of the index is used, and how long it lies idle. Its pages count as this
// process's memory, and it keeps the space of a file that has been removed.
const indexLifetime = 250 * time.Millisecond

// index is an open index file, which one transaction uses at a time. Opening and mapping cost more than most
// transactions do, so it is kept for the next. It holds no lock meanwhile: other processes may write, replace or
// remove the file, and it is used again only if none has.
type index struct {
	db      *bbolt.DB
	file    *os.File
	expires time.Time
	// info and meta describe the file as the last transaction left it.
	info fs.FileInfo
	meta boltMeta
}

// openIndex returns the kept index if it is fit for use, or else opens the file. The caller holds the store's lock.
func (s *Store) openIndex(writable bool) (*index, error) {
	kept := s.kept.Swap(nil)
	if kept != nil && kept.resume(writable) {
		return kept, nil
	}
	kept.close()
	opened := &index{expires: time.Now().Add(indexLifetime)}
	db, err := OpenBolt(s.path(indexName), bbolt.Options{
		ReadOnly: !writable, NoSync: s.Volatile, NoGrowSync: s.Volatile, Timeout: s.Patience,
		OpenFile: func(name string, flag int, mode os.FileMode) (_ *os.File, err error) {
			opened.file, err = os.OpenFile(name, flag, mode)
			return opened.file, err
		},
	})
	if err != nil {
		return nil, err
	}
	db.AllocSize = indexGrowth
	opened.db = db
	return opened, nil
}

// resume takes bbolt's own lock again, and reports whether the index can serve a transaction.
func (x *index) resume(writable bool) bool {
	if writable && x.db.IsReadOnly() || time.Now().After(x.expires) || !relockBolt(x.file, writable) {
		return false
	}
	info, err := os.Stat(x.db.Path())
	if err != nil || !os.SameFile(info, x.info) || info.Size() != x.info.Size() || !info.ModTime().Equal(x.info.ModTime()) {
		return false
	}
	// A file's time is too coarse to show every commit.
	meta, err := currentMeta(x.file)
	return err == nil && meta == x.meta
}

// suspend notes the file's state and gives up bbolt's own lock. It reports whether the index can be kept.
func (x *index) suspend() bool {
	var statErr, metaErr error
	x.info, statErr = x.file.Stat()
	x.meta, metaErr = currentMeta(x.file)
	return statErr == nil && metaErr == nil && unlockBolt(x.file)
}

// keepIndex leaves an index for the next transaction. Of those that concurrent readers leave, a writable one stays.
func (s *Store) keepIndex(x *index) {
	if !x.suspend() {
		x.close()
		return
	}
	spare := s.kept.Swap(x)
	if spare != nil && !spare.db.IsReadOnly() {
		spare = s.kept.Swap(spare)
	}
	spare.close()
	if s.closing.CompareAndSwap(false, true) {
		time.AfterFunc(indexLifetime, func() {
			s.closing.Store(false)
			s.closeIndex()
		})
	}
}

func (s *Store) closeIndex() { s.kept.Swap(nil).close() }

// close writes nothing, and so needs no lock.
func (x *index) close() {
	if x != nil {
		_ = x.db.Close()
	}
}
