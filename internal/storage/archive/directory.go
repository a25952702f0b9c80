package archive

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"iter"
	"math"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/hlx/hlx/internal/text"
)

// Signatures and fixed lengths of the zip records, from PKWARE's APPNOTE.
const (
	localSignature   = text.ZipMember
	centralSignature = "PK\x01\x02"
	endSignature     = text.ZipEnd
	end64Signature   = "PK\x06\x06"
	locatorSignature = "PK\x06\x07"

	localBytes   = 30
	centralBytes = 46
	endBytes     = 22
	end64Bytes   = 56
	locatorBytes = 20
	// tailBytes is the furthest that the end record can lie from the end, since a comment may follow it.
	tailBytes = endBytes + math.MaxUint16

	zip64ExtraID = 1
	aesExtraID   = 0x9901
)

var le = binary.LittleEndian

// directory says where the central directory lies.
type directory struct {
	start, end int64
	count      uint64
}

// record is one entry of the central directory.
type record struct {
	name string
	// at is the offset of this entry, and header that of the member's local header.
	at, header       int64
	packed, unpacked int64
	crc              uint32
	flags, method    uint16
	unixMode         uint16
	// withheld is set where a notice stands for the member.
	withheld bool
	// These matter only to a copy of the member.
	creator, reader, time, date uint16
	attributes                  uint32
	cipherExtra                 []byte
}

// endRecordIn returns the offset of the end record in an archive's last bytes, or -1.
func endRecordIn(tail []byte) int {
	for at := len(tail); at >= 0; {
		at = bytes.LastIndex(tail[:at], []byte(endSignature))
		if at >= 0 && at+endBytes <= len(tail) && at+endBytes+int(le.Uint16(tail[at+20:])) <= len(tail) {
			return at
		}
	}
	return -1
}

func findDirectory(file io.ReaderAt, size int64) (directory, error) {
	tailAt := max(0, size-tailBytes)
	tail, err := readAt(file, tailAt, size-tailAt)
	if err != nil {
		return directory{}, err
	}
	at := endRecordIn(tail)
	if at < 0 {
		return directory{}, errNoEnd
	}
	end, limit := tail[at:], tailAt+int64(at)
	count, length, start := uint64(le.Uint16(end[10:])), uint64(le.Uint32(end[12:])), uint64(le.Uint32(end[16:]))
	end64, err := readEnd64(file, limit)
	if err != nil {
		return directory{}, err
	}
	if end64 != nil {
		count, length, start = le.Uint64(end64[32:]), le.Uint64(end64[40:]), le.Uint64(end64[48:])
	}
	if start > uint64(limit) || length > uint64(limit)-start {
		return directory{}, refuse("its directory lies outside the file")
	}
	return directory{start: int64(start), end: int64(start + length), count: count}, nil
}

// readEnd64 returns the zip64 end record of the archive whose plain one is at endAt, or nil if it has none.
func readEnd64(file io.ReaderAt, endAt int64) ([]byte, error) {
	if endAt < locatorBytes+end64Bytes {
		return nil, nil
	}
	locator, err := readAt(file, endAt-locatorBytes, locatorBytes)
	if err != nil || string(locator[:4]) != locatorSignature || le.Uint64(locator[8:]) > uint64(endAt-end64Bytes) {
		return nil, err
	}
	end64, err := readAt(file, int64(le.Uint64(locator[8:])), end64Bytes)
	if err != nil || string(end64[:4]) != end64Signature {
		return nil, err
	}
	return end64, nil
}

func readAt(file io.ReaderAt, offset, length int64) ([]byte, error) {
	data := make([]byte, length)
	_, err := io.ReadFull(io.NewSectionReader(file, offset, length), data)
	return data, cutShort(err)
}

// cutShort blames the archive for ending early, and leaves a failure of the storage under it as it is.
func cutShort(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return refuse("it ends in the middle of a record")
	}
	return err
}

// records yields the directory's entries from the one at offset from. An error ends the sequence.
func (d directory) records(file io.ReaderAt, from int64) iter.Seq2[record, error] {
	return func(yield func(record, error) bool) {
		reader := bufio.NewReaderSize(io.NewSectionReader(file, from, d.end-from), 16<<10)
		for at := from; at < d.end; {
			entry, length, err := readRecord(reader)
			entry.at, at = at, at+length
			if !yield(entry, err) || err != nil {
				return
			}
		}
	}
}

func readRecord(reader io.Reader) (record, int64, error) {
	var fixed [centralBytes]byte
	if _, err := io.ReadFull(reader, fixed[:]); err != nil {
		return record{}, 0, cutShort(err)
	}
	if string(fixed[:4]) != centralSignature {
		return record{}, 0, refuse("its directory is damaged")
	}
	nameEnd := int(le.Uint16(fixed[28:]))
	extraEnd := nameEnd + int(le.Uint16(fixed[30:]))
	rest := make([]byte, extraEnd+int(le.Uint16(fixed[32:])))
	if _, err := io.ReadFull(reader, rest); err != nil {
		return record{}, 0, cutShort(err)
	}
	entry := record{
		name: decodeName(rest[:nameEnd]), flags: le.Uint16(fixed[8:]), method: le.Uint16(fixed[10:]), crc: le.Uint32(fixed[16:]),
		packed: int64(le.Uint32(fixed[20:])), unpacked: int64(le.Uint32(fixed[24:])),
		unixMode: le.Uint16(fixed[40:]), header: int64(le.Uint32(fixed[42:])),
		creator: le.Uint16(fixed[4:]), reader: le.Uint16(fixed[6:]), time: le.Uint16(fixed[12:]), date: le.Uint16(fixed[14:]),
		attributes: le.Uint32(fixed[38:]), withheld: extraField(rest[nameEnd:extraEnd], withheldExtraID) != nil,
	}
	if cipher := extraField(rest[nameEnd:extraEnd], aesExtraID); cipher != nil {
		entry.cipherExtra = append(le.AppendUint16(le.AppendUint16(nil, aesExtraID), uint16(len(cipher))), cipher...)
	}
	wide := extraField(rest[nameEnd:extraEnd], zip64ExtraID)
	for _, field := range []*int64{&entry.unpacked, &entry.packed, &entry.header} {
		if *field == math.MaxUint32 && len(wide) >= 8 {
			// The cap keeps sums from overflowing, and is past every limit.
			*field, wide = int64(min(le.Uint64(wide), 1<<60)), wide[8:]
		}
	}
	return entry, int64(centralBytes + len(rest)), nil
}

func extraField(extra []byte, id uint16) []byte {
	for len(extra) >= 4 {
		end := min(len(extra), 4+int(le.Uint16(extra[2:])))
		if le.Uint16(extra) == id {
			return extra[4:end]
		}
		extra = extra[end:]
	}
	return nil
}

// decodeName ignores the UTF-8 flag, which many writers leave unset. The format's other encoding is code page 437.
func decodeName(name []byte) string {
	if !utf8.Valid(name) {
		name, _ = charmap.CodePage437.NewDecoder().Bytes(name)
	}
	return string(name)
}
