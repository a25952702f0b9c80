package snapshot

import (
	"errors"
	"os"

	"go.etcd.io/bbolt"
)

// rowsPerCommit bounds the rows that bbolt holds in memory.
const rowsPerCommit = 8192

// indexWriter fills one bucket after another, each in key order, so that the same entries give the same bytes.
type indexWriter struct {
	db     *bbolt.DB
	tx     *bbolt.Tx
	bucket *bbolt.Bucket
	name   []byte
	rows   int
}

func createIndex(path string) (*indexWriter, error) {
	db, err := bbolt.Open(path, 0o666, &bbolt.Options{PageSize: pageSize, NoSync: true, NoGrowSync: true})
	return &indexWriter{db: db}, err
}

// start commits what was put so far, and goes on in a bucket.
func (w *indexWriter) start(name []byte) (err error) {
	if err := w.commit(); err != nil {
		return err
	}
	if w.tx, err = w.db.Begin(true); err != nil {
		return err
	}
	if w.bucket, err = w.tx.CreateBucketIfNotExists(name); err == nil {
		w.bucket.FillPercent, w.name, w.rows = 1, name, 0
	}
	return err
}

func (w *indexWriter) commit() error {
	tx := w.tx
	if w.tx = nil; tx == nil {
		return nil
	}
	return tx.Commit()
}

// put takes bytes that must not change afterwards.
func (w *indexWriter) put(key, value []byte) error {
	if w.rows == rowsPerCommit {
		if err := w.start(w.name); err != nil {
			return err
		}
	}
	w.rows++
	return w.bucket.Put(key, value)
}

// abandon is harmless after finish.
func (w *indexWriter) abandon() {
	if w.tx != nil {
		_ = w.tx.Rollback()
	}
	_ = w.db.Close()
}

func (w *indexWriter) finish() error {
	var used int64
	path := w.db.Path()
	err := errors.Join(w.commit(), w.db.View(func(tx *bbolt.Tx) error {
		used = tx.Size()
		return nil
	}))
	if err = errors.Join(err, w.db.Close()); err != nil {
		return err
	}
	// bbolt grows a file ahead of its use.
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return errors.Join(file.Truncate(used), file.Sync(), file.Close())
}
