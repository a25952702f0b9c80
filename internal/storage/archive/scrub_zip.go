package archive

import (
	"archive/zip"
	"errors"
	"hash/crc32"
	"io"
	"strings"

	"github.com/klauspost/compress/flate"

	"github.com/hlx/hlx/internal/storage/fileio"
	"github.com/hlx/hlx/internal/text/scrub"
)

// withheldExtraID marks a member that holds only the notice, so that no reader takes that for the file.
const withheldExtraID = 0x6c68

// zip keeps the compressed bytes of each member in which nothing changes.
func (s *scrubbing) zip(dst io.Writer, src *io.SectionReader, depth int) (total scrub.Counts, _ error) {
	z, err := Open(src, src.Size(), "")
	if err != nil {
		return nil, err
	}
	out := zip.NewWriter(dst)
	for entry, err := range z.dir.records(z.file, z.dir.start) {
		var counts scrub.Counts
		if err == nil {
			counts, err = s.inspectMember(z, entry, depth)
		}
		if err == nil && dst != io.Discard {
			err = s.writeMember(out, z, entry, counts, depth)
		}
		if err != nil {
			return nil, err
		}
		total = total.Plus(counts)
	}
	return total, out.Close()
}

// inspectMember counts what scrubbing a member would do. One that cannot be read is as good as binary.
func (s *scrubbing) inspectMember(z *Zip, entry record, depth int) (counts scrub.Counts, err error) {
	if entry.withheld || entry.unpacked == 0 && entry.packed <= emptyDeflateBytes {
		return nil, nil
	}
	content, err := z.content(entry)
	if err == nil {
		counts, err = s.copy(io.Discard, expanded{s, content}, depth)
	}
	switch {
	case err == nil, s.isLocal(err):
		return counts, err
	case s.allowance < 0:
		return nil, errExpands
	case s.TextOnly:
		return scrub.Counts{Withheld: 1}, nil
	}
	return scrub.Counts{Binary: 1}, nil
}

// emptyDeflateBytes is the most that any writer takes to say that there is no data.
const emptyDeflateBytes = 8

func (s *scrubbing) writeMember(out *zip.Writer, z *Zip, entry record, counts scrub.Counts, depth int) error {
	if !isChange(counts) {
		packed, err := z.packed(entry)
		if err != nil {
			return err
		}
		return writePacked(out, entry, packed)
	}
	err := s.repack(out, entry, func(dst io.Writer) error {
		content, err := z.content(entry)
		if err == nil {
			_, err = s.copy(dst, expanded{s, content}, depth)
		}
		return err
	})
	if _, unreadable := errors.AsType[fillError](err); !unreadable || s.isLocal(err) {
		return err
	}
	entry.withheld = true
	return s.repack(out, entry, func(dst io.Writer) error {
		_, err := io.WriteString(dst, WithheldNotice)
		return err
	})
}

// fillError is a failure to make a member's new content. Nothing of that member has been written.
type fillError struct{ error }

func (e fillError) Unwrap() error { return e.error }

// repack compresses a member aside, so that it is written exactly as a later copy of it will be.
func (s *scrubbing) repack(out *zip.Writer, entry record, fill func(io.Writer) error) error {
	packed := &fileio.Spool{Dir: s.TempDir}
	defer packed.Close()
	compressor, _ := flate.NewWriter(packed, flate.DefaultCompression) // Only a wrong level fails.
	entry.crc, entry.unpacked = 0, 0
	content := fileio.WriterFunc(func(p []byte) (int, error) {
		entry.crc, entry.unpacked = crc32.Update(entry.crc, crc32.IEEETable, p), entry.unpacked+int64(len(p))
		return compressor.Write(p)
	})
	if err := errors.Join(fill(content), compressor.Close()); err != nil {
		return fillError{err}
	}
	entry.method, entry.flags, entry.cipherExtra = methodDeflate, 0, nil
	entry.packed = packed.Size()
	return writePacked(out, entry, packed.Reader())
}

func writePacked(out *zip.Writer, entry record, packed io.Reader) error {
	const utf8Name, readerOfDeflate = 0x800, 20
	//nolint:staticcheck // The DOS time is all that a record has, and Modified would add a time zone to it.
	header := &zip.FileHeader{
		Name: entry.name, Method: entry.method, Flags: entry.flags | utf8Name, Extra: entry.cipherExtra,
		CRC32: entry.crc, CompressedSize64: uint64(entry.packed), UncompressedSize64: uint64(entry.unpacked),
		ModifiedTime: entry.time, ModifiedDate: entry.date,
		CreatorVersion: entry.creator, ReaderVersion: max(entry.reader, readerOfDeflate), ExternalAttrs: entry.attributes,
	}
	if entry.withheld {
		header.Extra = le.AppendUint32(nil, withheldExtraID)
	}
	if strings.HasSuffix(entry.name, "/") {
		_, err := out.CreateHeader(header)
		return err
	}
	member, err := out.CreateRaw(header)
	if err == nil {
		_, err = io.Copy(member, packed)
	}
	return err
}
