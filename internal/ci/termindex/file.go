package termindex

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io"
	"math"
	"sync"

	"github.com/klauspost/compress/zstd"
)

// A file is a series of segments, each of which stands alone, so that no more than one is ever in memory. A segment is
// a series of blocks, and a block is a uvarint length and a zstd frame of that length:
//
//	pieces    for each piece, its body's id, and then its offset, size and group as big-endian numbers of 8, 4 and 2 bytes
//	terms     some terms, in order: a byte for how much one shares with the one before, the rest, a line feed  } repeated
//	postings  for each of those terms, a uvarint length and its list                                           }
//	end       a block of no bytes
//
// A list gives the groups that hold the term, as runs. A run starts with a uvarint: twice the number of groups to pass
// over, plus one if a second uvarint says how many to take. Without that it is one.
const (
	kind = "terms"
	// version changes with the layout, with what a term is, which includes how a line is stripped and folded, and if a
	// bound that Check applies is lowered.
	version = "1"

	// blockBytes is the size at which terms and postings are cut. A search decodes only the postings that it needs.
	blockBytes = 64 << 10
	// maxBlockBytes is more than any block that is written.
	maxBlockBytes = 4 << 20
	pieceBytes    = len(bodyID{}) + 8 + 4 + 2
)

var errMalformed = errors.New("it is malformed")

// bodyID is the start of a body's digest. What is true of a body is true in any pack, and in any version of a snapshot.
type bodyID [16]byte

func idOf(digest string) (id bodyID, ok bool) {
	if len(digest) < 2*len(id) {
		return id, false
	}
	_, err := hex.Decode(id[:], []byte(digest[:2*len(id)]))
	return id, err == nil
}

// piece is a run of whole lines of a body, as providers.Piece is.
type piece struct {
	body bodyID
	span
	// group is what lists know it by. Small pieces share one, which keeps the lists short.
	group uint16
}

type span struct{ offset, size int64 }

func (p piece) append(dst []byte) []byte {
	dst = binary.BigEndian.AppendUint64(append(dst, p.body[:]...), uint64(p.offset))
	return binary.BigEndian.AppendUint16(binary.BigEndian.AppendUint32(dst, uint32(p.size)), p.group)
}

func parsePiece(row []byte) piece {
	numbers := row[len(bodyID{}):]
	offset, size := binary.BigEndian.Uint64(numbers), binary.BigEndian.Uint32(numbers[8:])
	return piece{bodyID(row), span{int64(offset), int64(size)}, binary.BigEndian.Uint16(numbers[12:])}
}

// writer keeps the first error, as its bufio.Writer does, until flush.
type writer struct {
	out         *bufio.Writer
	encoder     *zstd.Encoder
	frame, list []byte
}

func newWriter(out io.Writer) (*writer, error) {
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderCRC(false), zstd.WithEncoderConcurrency(1), zstd.WithLowerEncoderMem(true),
		zstd.WithWindowSize(2*blockBytes), zstd.WithAllLitEntropyCompression(true), zstd.WithZeroFrames(false))
	return &writer{out: bufio.NewWriter(out), encoder: encoder}, err
}

func (w *writer) block(content []byte) {
	w.frame = w.encoder.EncodeAll(content, w.frame[:0])
	_, _ = w.out.Write(binary.AppendUvarint(w.out.AvailableBuffer(), uint64(len(w.frame))))
	_, _ = w.out.Write(w.frame)
}

func (w *writer) segment(s *segment) error {
	var pieces, terms, postings []byte
	for _, p := range s.pieces {
		pieces = p.append(pieces)
	}
	w.block(pieces)
	sorted, before, length := s.sorted(), "", 0
	for i, e := range sorted {
		shared := sharedBytes(before, e.term)
		terms = append(append(append(terms, byte(shared)), e.term[shared:]...), '\n')
		w.list = appendList(w.list[:0], e.groups)
		postings = append(binary.AppendUvarint(postings, uint64(len(w.list))), w.list...)
		before, length = e.term, length+len(e.term)
		if length+len(postings) >= blockBytes || i == len(sorted)-1 {
			w.block(terms)
			w.block(postings)
			terms, postings, before, length = terms[:0], postings[:0], "", 0
		}
	}
	w.block(nil)
	return w.out.Flush()
}

func sharedBytes(a, b string) (n int) {
	for n < min(len(a), len(b), math.MaxUint8) && a[n] == b[n] {
		n++
	}
	return n
}

func appendList(list []byte, groups []uint16) []byte {
	for next := 0; len(groups) > 0; {
		first, taken := int(groups[0]), 1
		for taken < len(groups) && int(groups[taken]) == first+taken {
			taken++
		}
		if passed := uint64(first - next); taken == 1 {
			list = binary.AppendUvarint(list, 2*passed)
		} else {
			list = binary.AppendUvarint(binary.AppendUvarint(list, 2*passed+1), uint64(taken))
		}
		next, groups = first+taken, groups[taken:]
	}
	return list
}

var decoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderMaxMemory(maxBlockBytes), zstd.WithDecoderConcurrency(0))
})

// reader trusts nothing of a file, since a stranger's manifest can vouch for any bytes.
type reader struct {
	ctx                   context.Context
	in                    *bufio.Reader
	frame, content, terms []byte
	// listStarts are the places in content of the lists that have been reached.
	listStarts []int32
	// piecesLeft bounds what a search remembers of a file. A true piece takes more than a byte of it.
	piecesLeft int64
}

func newReader(ctx context.Context, file io.ReaderAt, size int64) *reader {
	// Without room to spare, the decoder takes its slow path.
	const room = 4 * blockBytes
	in := bufio.NewReaderSize(io.NewSectionReader(file, 0, size), blockBytes/2)
	return &reader{ctx: ctx, in: in, content: make([]byte, 0, room), terms: make([]byte, 0, room/2), piecesLeft: size}
}

// next reads a block's frame.
func (r *reader) next() error {
	if err := r.ctx.Err(); err != nil {
		return err
	}
	size, err := binary.ReadUvarint(r.in)
	if err != nil || size > maxBlockBytes {
		return errMalformed
	}
	if cap(r.frame) < int(size) {
		r.frame = make([]byte, max(size, blockBytes))
	}
	r.frame = r.frame[:size]
	_, err = io.ReadFull(r.in, r.frame)
	return err
}

// decode gives content what the last frame holds.
func (r *reader) decode() error {
	zstd, err := decoder()
	if err == nil {
		r.content, err = zstd.DecodeAll(r.frame, r.content[:0])
	}
	return err
}

// eachSegment calls visit with the pieces of each segment, which has no more groups than pieces. visit must then call eachBlock.
func (r *reader) eachSegment(visit func([]piece) error) error {
	for {
		if _, err := r.in.Peek(1); errors.Is(err, io.EOF) {
			return nil
		}
		if err := errors.Join(r.next(), r.decode()); err != nil {
			return err
		}
		count := len(r.content) / pieceBytes
		r.piecesLeft -= int64(count)
		if len(r.content)%pieceBytes != 0 || count > maxSegmentPieces || r.piecesLeft < 0 {
			return errMalformed
		}
		pieces := make([]piece, count)
		for i := range pieces {
			pieces[i] = parsePiece(r.content[i*pieceBytes:])
			if int(pieces[i].group) > i {
				return errMalformed
			}
		}
		if err := visit(pieces); err != nil {
			return err
		}
	}
}

// eachBlock visits the terms of the rest of a segment. They have a line feed around each, and are valid during the call.
func (r *reader) eachBlock(visit func(terms []byte) error) error {
	for {
		if err := r.next(); err != nil || len(r.frame) == 0 {
			return err
		}
		if err := errors.Join(r.decode(), r.expandTerms(), r.next()); err != nil {
			return err
		}
		r.listStarts = r.listStarts[:0]
		if err := visit(r.terms); err != nil {
			return err
		}
	}
}

// expandTerms spells out the terms in content.
func (r *reader) expandTerms() error {
	terms, before := r.terms[:0], 1
	terms = append(terms, '\n')
	for rest := r.content; len(rest) > 0; {
		shared, start := int(rest[0]), len(terms)
		end := 2 + bytes.IndexByte(rest[1:], '\n')
		if end < 2 || shared > 0 && before+shared >= start || start > maxBlockBytes {
			return errMalformed
		}
		terms = append(append(terms, terms[before:before+shared]...), rest[1:end]...)
		before, rest = start, rest[end:]
	}
	r.terms = terms
	if len(terms) == 1 {
		return errMalformed
	}
	return nil
}

// mark sets the groups of one term of the current block, by its number. Only then are the block's postings decoded.
func (r *reader) mark(groups []bool, term int) error {
	if len(r.listStarts) == 0 {
		if err := r.decode(); err != nil {
			return err
		}
		r.listStarts = append(r.listStarts, 0)
	}
	for at := len(r.listStarts) - 1; ; at++ {
		at = min(at, term)
		rest := r.content[r.listStarts[at]:]
		size, n := binary.Uvarint(rest)
		if n <= 0 || size > uint64(len(rest)-n) {
			return errMalformed
		}
		if at == term {
			return markListed(groups, rest[n:][:size])
		}
		r.listStarts = append(r.listStarts, r.listStarts[at]+int32(n)+int32(size))
	}
}

// markListed sets the groups of a list.
func markListed(groups []bool, list []byte) error {
	for len(list) > 0 {
		head, n := binary.Uvarint(list)
		passed, taken := head/2, uint64(1)
		if n > 0 && head%2 == 1 {
			list = list[n:]
			taken, n = binary.Uvarint(list)
		}
		if n <= 0 || passed > uint64(len(groups)) || taken > uint64(len(groups))-passed {
			return errMalformed
		}
		for i := range taken {
			groups[passed+i] = true
		}
		groups, list = groups[passed+taken:], list[n:]
	}
	return nil
}
