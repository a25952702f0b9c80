package store

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/hlx/hlx/providers"
)

const (
	// bodyTable maps a hex digest to a record, followed by the frames if they are inline.
	bodyTable Table = "bodies"
	// totalTable counts the bytes in files, so that checking a size cap lists no folder.
	totalTable Table = "totals"
)

const filesTotal = "files"

// ErrNoBody means that a body was never stored, was evicted or is damaged.
var ErrNoBody = errors.New("the cache no longer holds this body")

func (tx *Tx) bodyPath(digest string) string { return filepath.Join(tx.store.Dir, bodiesName, digest) }

// PutBody takes a staged body into the store. Files arrive only under the lock, so a sweep can tell orphans.
func (tx *Tx) PutBody(staged *Staged) error {
	digest := staged.Digest.String()
	tx.addedFiles = tx.addedFiles || staged.path != ""
	if staged.path != "" && !staged.placed {
		replaced := fileSize(tx.bodyPath(digest))
		if err := os.Rename(staged.path, tx.bodyPath(digest)); err != nil {
			if tx.HasBody(digest) {
				// Windows replaces no file that is being read.
				return nil
			}
			return err
		}
		staged.placed = true
		if err := tx.countFile(digest, staged.Record.StoredSize(), replaced); err != nil {
			return err
		}
	}
	return tx.Put(bodyTable, digest, append(staged.Record.Append(nil), staged.inline...))
}

// countFile adds a new file to the total. If the index did not know what was there, it counts all files again.
func (tx *Tx) countFile(digest string, size, replaced int64) error {
	if tx.Get(totalTable, filesTotal) != nil && (replaced == 0 || replaced == size && tx.Get(bodyTable, digest) != nil) {
		return tx.setFileBytes(tx.fileBytes() + size - replaced)
	}
	return tx.recountFiles(func(string) bool { return true })
}

// recountFiles sets the total to the size of the files that stay.
func (tx *Tx) recountFiles(stays func(name string) bool) error {
	files, err := os.ReadDir(tx.store.path(bodiesName))
	if err != nil {
		return err
	}
	var total int64
	for _, file := range files {
		if stays(file.Name()) {
			total += fileSize(tx.bodyPath(file.Name()))
		}
	}
	return tx.setFileBytes(total)
}

// HasBody reports whether OpenBody would find a body.
func (tx *Tx) HasBody(digest string) bool {
	body, err := tx.OpenBody(providers.Entry{Digest: digest})
	return err == nil && body.Close() == nil
}

// OpenBody opens the body that an entry names. It outlives the transaction, and eviction too. A small body is
// checked at once, so that damage to it is only a miss.
func (tx *Tx) OpenBody(entry providers.Entry) (*Body, error) {
	record, inline, err := ParseRecord(tx.Get(bodyTable, entry.Digest))
	if err != nil {
		return nil, ErrNoBody
	}
	if int64(len(inline)) == record.StoredSize() {
		return NewBody(entry, record, bytes.NewReader(bytes.Clone(inline))), nil
	}
	file, err := os.Open(tx.bodyPath(entry.Digest))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ErrNoBody
	} else if err != nil {
		return nil, err
	}
	body := NewBody(entry, record, file)
	body.closer = file
	if fileSize(file.Name()) != record.StoredSize() || record.StoredSize() <= maxFrameBytes && body.CopyFrames(io.Discard) != nil {
		body.Close()
		return nil, ErrNoBody
	}
	return body, nil
}

// DropBody forgets a body. Its file goes at the next sweep.
func (tx *Tx) DropBody(digest string) error { return tx.Delete(bodyTable, digest) }

// BodySizes returns the space that each body takes, by digest.
func (tx *Tx) BodySizes() map[string]int64 {
	sizes := map[string]int64{}
	for digest, row := range tx.Scan(bodyTable, "") {
		if record, _, err := ParseRecord(row); err == nil {
			sizes[digest] = record.StoredSize()
		}
	}
	return sizes
}

// SweepBodies removes every body, and every stray file, that is not wanted, and returns how many rows went.
func (tx *Tx) SweepBodies(wanted map[string]bool) (int, error) {
	dropped, err := tx.DeleteFunc(bodyTable, "", func(digest string, row []byte) bool { return row == nil || !wanted[digest] })
	if err != nil {
		return 0, err
	}
	return dropped, tx.recountFiles(func(name string) bool { return tx.Get(bodyTable, name) != nil || os.Remove(tx.bodyPath(name)) != nil })
}

// Bytes returns the space that the store takes.
func (tx *Tx) Bytes() int64 {
	return tx.fileBytes() + fileSize(tx.store.path(indexName)) + fileSize(tx.store.path(journalName)) + tx.store.leftoverBytes()
}

// Files counts the bodies that are too large for the index.
func (tx *Tx) Files() int { return tx.store.files() }

// WasRebuilt reports that an index was set aside, lost or half compacted, so that files may be uncounted.
func (tx *Tx) WasRebuilt() bool {
	return tx.store.leftoverBytes() > 0 || tx.Get(totalTable, filesTotal) == nil && tx.Files() > 0
}

func (tx *Tx) fileBytes() int64 {
	total, _ := binary.Varint(tx.Get(totalTable, filesTotal))
	return total
}

func (tx *Tx) setFileBytes(total int64) error {
	return tx.Put(totalTable, filesTotal, binary.AppendVarint(nil, total))
}
