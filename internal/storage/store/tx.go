package store

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"iter"

	"go.etcd.io/bbolt"
)

// Table names a set of rows.
type Table string

// Tx is a transaction. The bytes that it returns are valid only until it ends. bbolt does not check its values, so
// each row carries a checksum, and one that fails it is taken to be absent.
type Tx struct {
	// bolt is nil in a store that has never been written.
	bolt  *bbolt.Tx
	store *Store
	// changed and addedFiles say what a commit has to make durable.
	changed, addedFiles bool
	// changes has the rows that were written, for the journal, if journaled is set.
	journaled bool
	changes   []byte
}

func (tx *Tx) bucket(table Table) *bbolt.Bucket {
	if tx.bolt == nil {
		return nil
	}
	return tx.bolt.Bucket([]byte(table))
}

func rowChecksum(key, value []byte) uint32 {
	return crc32.Update(crc32.Checksum(key, castagnoli), castagnoli, value)
}

func seal(key, value []byte) []byte {
	row := append(make([]byte, 0, len(value)+crc32.Size), value...)
	return binary.BigEndian.AppendUint32(row, rowChecksum(key, value))
}

func unseal(key, row []byte) []byte {
	end := len(row) - crc32.Size
	if end < 0 || rowChecksum(key, row[:end]) != binary.BigEndian.Uint32(row[end:]) {
		return nil
	}
	return row[:end]
}

// Get returns a row, or nil.
func (tx *Tx) Get(table Table, key string) []byte {
	bucket := tx.bucket(table)
	if bucket == nil {
		return nil
	}
	return unseal([]byte(key), bucket.Get([]byte(key)))
}

// Put writes a row, unless it is already so.
func (tx *Tx) Put(table Table, key string, value []byte) error {
	if held := tx.Get(table, key); held != nil && bytes.Equal(held, value) {
		return nil
	}
	return tx.set(table, []byte(key), seal([]byte(key), value))
}

// Delete removes a row if it is there.
func (tx *Tx) Delete(table Table, key string) error {
	if tx.bucket(table) == nil {
		return nil
	}
	return tx.set(table, []byte(key), nil)
}

// set stores a sealed row, which must not change afterwards. An empty one removes the key.
func (tx *Tx) set(table Table, key, row []byte) error {
	bucket, err := tx.bolt.CreateBucketIfNotExists([]byte(table))
	if err != nil {
		return err
	}
	tx.changed = true
	if tx.journaled {
		tx.changes = appendChange(tx.changes, table, key, row)
	}
	if len(row) == 0 {
		return bucket.Delete(key)
	}
	return bucket.Put(key, row)
}

// Scan yields, in order, the rows whose keys start with prefix. A damaged row's value is nil.
func (tx *Tx) Scan(table Table, prefix string) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		bucket := tx.bucket(table)
		if bucket == nil {
			return
		}
		rows := bucket.Cursor()
		for key, row := rows.Seek([]byte(prefix)); key != nil && bytes.HasPrefix(key, []byte(prefix)); key, row = rows.Next() {
			if !yield(string(key), unseal(key, row)) {
				return
			}
		}
	}
}

// DeleteFunc removes the rows under prefix that doomed picks, and returns how many.
func (tx *Tx) DeleteFunc(table Table, prefix string, doomed func(key string, value []byte) bool) (int, error) {
	var keys []string
	for key, value := range tx.Scan(table, prefix) {
		if doomed(key, value) {
			keys = append(keys, key)
		}
	}
	for _, key := range keys {
		if err := tx.Delete(table, key); err != nil {
			return 0, err
		}
	}
	return len(keys), nil
}
