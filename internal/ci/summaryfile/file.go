// Package summaryfile keeps the summaries of a snapshot's runs in derived files, so that each run is diagnosed once.
//
// A file is a body in hlx's frames, its frame table, and a trailer. The body has a detail for each run, in JSON, and then
// the heads, which are all that most questions need of most runs.
package summaryfile

import (
	"encoding/binary"
	"errors"
	"io"

	"github.com/hlx/hlx/internal/ci/trend"
	"github.com/hlx/hlx/internal/storage/store"
	"github.com/hlx/hlx/providers"
)

const (
	// trailerBytes holds the length of the frame table, and then the offset of the heads.
	trailerBytes = 4 + 8
	// maxPartBytes bounds a detail and the heads, each of which is decoded in memory.
	maxPartBytes = 256 << 20
)

var errMalformed = errors.New("it is not a file of summaries")

// detail is a run's summary, with the keys that it lacked.
type detail struct {
	trend.Summary
	Missed []providers.Key `json:",omitempty"`
}

type writer struct {
	out    io.Writer
	frames *store.Writer
	size   int64
	heads  []byte
}

func newWriter(out io.Writer) *writer { return &writer{out: out, frames: store.NewWriter(out)} }

func (w *writer) add(h head, encodedDetail []byte) error {
	h.offset, h.bytes = w.size, int64(len(encodedDetail))
	w.heads, w.size = append(w.heads, h.encode()...), w.size+h.bytes
	_, err := w.frames.Write(encodedDetail)
	return err
}

func (w *writer) finish() error {
	if _, err := w.frames.Write(w.heads); err != nil {
		return err
	}
	record, _, err := w.frames.Finish()
	if err != nil {
		return err
	}
	end := record.Append(nil)
	end = binary.BigEndian.AppendUint32(end, uint32(len(end)))
	_, err = w.out.Write(binary.BigEndian.AppendUint64(end, uint64(w.size)))
	return err
}

// file is safe for concurrent use.
type file struct {
	body  *store.Body
	heads []*head
}

func openFile(content io.ReaderAt, size int64) (*file, error) {
	trailer, err := readPart(content, size-trailerBytes, trailerBytes)
	if err != nil {
		return nil, err
	}
	tableBytes, headsAt := int64(binary.BigEndian.Uint32(trailer)), int64(binary.BigEndian.Uint64(trailer[4:]))
	table, err := readPart(content, size-trailerBytes-tableBytes, tableBytes)
	if err != nil {
		return nil, err
	}
	record, _, err := store.ParseRecord(table)
	if err != nil || record.Base != nil {
		return nil, errMalformed
	}
	f := &file{body: store.NewBody(providers.Entry{}, record, content)}
	heads, err := readPart(f.body, headsAt, record.Size()-headsAt)
	if err != nil {
		return nil, err
	}
	f.heads, err = decodeHeads(string(heads))
	return f, err
}

func readPart(content io.ReaderAt, offset, size int64) ([]byte, error) {
	if offset < 0 || size < 0 || size > maxPartBytes {
		return nil, errMalformed
	}
	part := make([]byte, size)
	_, err := io.ReadFull(io.NewSectionReader(content, offset, size), part)
	return part, err
}

// row is a run's place in a file.
type row struct {
	*head
	in *file
}

func (r row) encodedDetail() ([]byte, error) { return readPart(r.in.body, r.offset, r.bytes) }
