package store

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
)

// journal is the file that holds a session's changes until they are committed, so that killing the process loses none.
// It is never synced: after a power cut any start of it is still a series of whole transactions.
//
// A record is one transaction's changes, after their length. Its checksum also covers the state of the index, so it
// is void once anyone has committed, even a program that knows of no journal.
type journal struct {
	path  string
	state []byte
	file  *os.File
	// inherited means that an earlier session left the file, which may end in half a record.
	inherited bool
}

// replay applies the records that an earlier session left.
func (j *journal) replay(tx *Tx) error {
	j.state = binary.AppendVarint(binary.AppendVarint(nil, int64(tx.bolt.ID())), tx.bolt.Size())
	j.state = binary.AppendUvarint(j.state, uint64(tx.bolt.Cursor().Bucket().Root()))
	data, err := os.ReadFile(j.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	j.inherited, tx.addedFiles = true, true
	for records := (cursor{data: data}); err == nil; {
		changes := cursor{data: unseal(j.state, records.field())}
		if changes.data == nil {
			break
		}
		for len(changes.data) > 0 && !changes.failed && err == nil {
			table, key, row := changes.field(), changes.field(), changes.field()
			err = tx.set(Table(table), key, row)
		}
	}
	return err
}

// add reports whether the file took the changes. If not, the session must commit, and cannot go on.
func (j *journal) add(changes []byte) bool {
	if len(changes) == 0 {
		return true
	}
	if j.file == nil && !j.inherited {
		// A nil file refuses the write.
		j.file, _ = os.OpenFile(j.path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	}
	_, err := j.file.Write(appendField(nil, seal(j.state, changes)))
	return err == nil
}

func (j *journal) close() {
	_ = j.file.Close()
	j.file = nil
}

// remove may fail, since the records are void by then.
func (j *journal) remove() {
	j.close()
	_ = os.Remove(j.path)
}

// appendChange notes a row as it is stored, or with none its removal.
func appendChange(changes []byte, table Table, key, row []byte) []byte {
	return appendField(appendField(appendField(changes, []byte(table)), key), row)
}

func appendField(data, field []byte) []byte {
	return append(binary.AppendUvarint(data, uint64(len(field))), field...)
}

// field reads what appendField wrote.
func (c *cursor) field() []byte { return c.take(int(c.uvarint(uint64(len(c.data))))) }
