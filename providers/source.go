// Package providers is the vocabulary that every part of hlx shares: keys that name a provider's resources, sources
// that yield them, and the errors that say why one is not to be had.
package providers

import (
	"context"
	"io"
	"iter"
	"time"
)

// Source yields what a provider sent for one resource. It is safe for concurrent use.
type Source interface {
	// Open returns the evidence, which the caller closes. An *Error is the provider's failure or a snapshot's
	// miss; any other error is local, such as a full disk or a cancelled context.
	Open(ctx context.Context, key Key) (Body, error)
}

// Catalog lists what a cache or snapshot holds.
type Catalog interface {
	// List yields, in key order, the entries at or below prefix. The empty prefix lists everything.
	List(ctx context.Context, prefix Key) iter.Seq2[Entry, error]
}

// Body is stored evidence. Reading decodes only the parts asked for. It is safe for concurrent use.
type Body interface {
	io.ReaderAt
	io.Closer
	// Entry describes the body.
	Entry() Entry
	// LineOffset returns the offset at which a line starts, counting from 1 and by line feeds, or the size
	// for a line past the last.
	LineOffset(line int64) (int64, error)
}

// Entry describes what is held under one key: evidence, or the failure to get it.
type Entry struct {
	Key Key
	// Digest is the hex SHA-256 of the body.
	Digest string
	Size   int64
	// Lines counts line feeds, plus one for a last line that has none.
	Lines int64
	// Final reports that the build or job had finished when this was fetched.
	Final bool
	// More marks a page that another follows. A list is complete only at a page without it.
	More      bool
	FetchedAt time.Time
	// Failure is set in place of a body.
	Failure *Error
	// Shortfall is set on an open log that has fewer lines than the provider lists. Those it has are evidence, but an
	// answer that rests on them must declare the shortfall. A Catalog does not set it.
	Shortfall *Error
}

// NewReader reads a whole body from its start.
func NewReader(body Body) *io.SectionReader {
	return io.NewSectionReader(body, 0, body.Entry().Size)
}

// Tail reads the last lines of a body, or all of it when lines is not positive.
func Tail(body Body, lines int64) (*io.SectionReader, error) {
	entry := body.Entry()
	if lines <= 0 || lines >= entry.Lines {
		return NewReader(body), nil
	}
	offset, err := body.LineOffset(entry.Lines - lines + 1)
	if err != nil {
		return nil, err
	}
	return io.NewSectionReader(body, offset, entry.Size-offset), nil
}

// Described returns a body with another Entry.
func Described(body Body, entry Entry) Body { return described{body, entry} }

type described struct {
	Body
	entry Entry
}

func (d described) Entry() Entry { return d.entry }

// HasAny reports whether a catalogue lists anything below a prefix. One that cannot be read does, so that whoever reads
// on gets to say why.
func HasAny(ctx context.Context, catalog Catalog, prefix Key) bool {
	for range catalog.List(ctx, prefix) { //nolint:errcheck // a failure counts as an entry
		return true
	}
	return false
}

// Divisible is a Body that can be scanned in parts, each on its own core.
type Divisible interface {
	// Pieces returns the body's parts in order. Each holds whole lines.
	Pieces() []Piece
}

// Piece is a run of whole lines, usually of about a megabyte.
type Piece struct {
	Offset, Size int64
	// FirstLine counts from 1, by line feeds.
	FirstLine int64
	// Scan hands over the piece's bytes, which are valid only during the call. They come in several chunks only
	// around a very long line. Without timestamps, the time that a CI agent put before a line may be left out, which
	// is faster: that is 29 bytes such as "2026-01-02T03:04:05.6789012Z ". Scans can run concurrently.
	Scan func(timestamps bool, visit func(chunk []byte) error) error
}
