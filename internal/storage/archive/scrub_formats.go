package archive

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/hlx/hlx/internal/storage/fileio"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/text/scrub"
)

// format writes an archive again, with its members scrubbed. To io.Discard it only counts.
type format func(s *scrubbing, dst io.Writer, src *io.SectionReader, depth int) (scrub.Counts, error)

// formatOf returns nil for a file that is no archive.
func formatOf(head []byte) format {
	const tarMagicAt = 257
	switch {
	case text.IsZip(head):
		return (*scrubbing).zip
	case text.IsGzip(head):
		return (*scrubbing).gzip
	case text.IsZstd(head):
		return (*scrubbing).zstd
	case len(head) > tarMagicAt && bytes.HasPrefix(head[tarMagicAt:], []byte("ustar")) && bytes.IndexByte(head[:tarMagicAt], 0) >= 0:
		return (*scrubbing).tar
	}
	return nil
}

func (s *scrubbing) gzip(dst io.Writer, src *io.SectionReader, depth int) (scrub.Counts, error) {
	content, err := gzip.NewReader(src)
	if err != nil {
		return nil, err
	}
	return s.recompress(dst, content, depth, func() (io.WriteCloser, error) {
		packed := gzip.NewWriter(dst)
		packed.Name, packed.ModTime = content.Name, content.ModTime
		return packed, nil
	})
}

func (s *scrubbing) zstd(dst io.Writer, src *io.SectionReader, depth int) (scrub.Counts, error) {
	const maxWindow = 128 << 20
	content, err := zstd.NewReader(src, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return s.recompress(dst, content, depth, func() (io.WriteCloser, error) {
		return zstd.NewWriter(dst, zstd.WithEncoderConcurrency(1))
	})
}

func (s *scrubbing) recompress(dst io.Writer, content io.Reader, depth int, compressor func() (io.WriteCloser, error)) (
	scrub.Counts, error,
) {
	if dst == io.Discard {
		return s.copy(dst, expanded{s, content}, depth)
	}
	packed, err := compressor()
	if err != nil {
		return nil, err
	}
	counts, err := s.copy(packed, expanded{s, content}, depth)
	return counts, errors.Join(err, packed.Close())
}

func (s *scrubbing) tar(dst io.Writer, src *io.SectionReader, depth int) (total scrub.Counts, _ error) {
	members, out := tar.NewReader(src), tar.NewWriter(dst)
	for {
		header, err := members.Next()
		if errors.Is(err, io.EOF) {
			return total, out.Close()
		}
		var counts scrub.Counts
		switch {
		case err != nil:
		case dst == io.Discard:
			counts, err = s.copyOrWithhold(dst, expanded{s, members}, depth)
		default:
			counts, err = s.tarMember(out, header, expanded{s, members}, depth)
		}
		if err != nil {
			return nil, err
		}
		total = total.Plus(counts)
	}
}

// tarMember scrubs a member aside, since its size comes before it.
func (s *scrubbing) tarMember(out *tar.Writer, header *tar.Header, content io.Reader, depth int) (scrub.Counts, error) {
	scrubbed := &fileio.Spool{Dir: s.TempDir}
	defer scrubbed.Close()
	counts, err := s.copyOrWithhold(scrubbed, content, depth)
	if err != nil {
		return nil, err
	}
	if header.Typeflag == tar.TypeGNUSparse {
		header.Typeflag = tar.TypeReg
	}
	header.Size, header.Format = scrubbed.Size(), tar.FormatUnknown
	if err = out.WriteHeader(header); err == nil {
		_, err = io.Copy(out, scrubbed.Reader())
	}
	return counts, err
}

func (s *scrubbing) copyOrWithhold(dst io.Writer, content io.Reader, depth int) (scrub.Counts, error) {
	counts, err := s.copy(dst, content, depth)
	if errors.Is(err, errNotText) {
		_, err = io.Copy(dst, strings.NewReader(WithheldNotice))
		counts = scrub.Counts{Withheld: 1}
	}
	return counts, err
}
