package archive

import (
	"bufio"
	"context"
	"errors"
	"io"
	"io/fs"

	"github.com/hlx/hlx/internal/storage/fileio"
	"github.com/hlx/hlx/internal/text/scrub"
	"github.com/hlx/hlx/manifest"
)

// What cannot be scrubbed is counted beside the secrets, under these names.
const (
	// Binary counts the files that were kept as they came.
	Binary = "unscrubbed-binary"
	// Withheld counts the members that a notice replaced.
	Withheld = "withheld-binary"
)

// maxNesting allows for a tarball in a zip in a zip. An archive that lies deeper counts as binary.
const maxNesting = 5

// WithheldNotice stands for a file that was left out.
const WithheldNotice = "hlx left this file out, since it is not text and so cannot be scrubbed of secrets.\n"

// Redaction is a manifest's account of what was counted.
func Redaction(counts scrub.Counts, secretShapes bool) manifest.Redaction {
	r := manifest.Redaction{Version: scrub.Version, SecretShapes: secretShapes, Masked: map[string]int64{}}
	for rule, count := range counts {
		switch rule {
		case Binary:
			r.Binaries = count
		case Withheld:
			r.Withheld = count
		default:
			r.Masked[rule], r.Total = count, r.Total+count
		}
	}
	return r
}

// CountsOf is the reverse of Redaction.
func CountsOf(r manifest.Redaction) scrub.Counts {
	return scrub.Counts{Binary: r.Binaries, Withheld: r.Withheld}.Plus(r.Masked)
}

// Scrubber scrubs a download, whatever it proves to be: text, a binary, or an archive of both.
type Scrubber struct {
	Text *scrub.Scrubber
	// TextOnly withholds the members that cannot be scrubbed, and refuses a download that is such a file itself.
	TextOnly bool
	// TempDir gives a folder for a large archive, which is read twice. If it is nil, the system's is used.
	TempDir func() (string, error)
}

// Copy writes src to dst with its text scrubbed. An archive in which nothing changes keeps its bytes.
func (s Scrubber) Copy(ctx context.Context, dst io.Writer, src io.Reader) (scrub.Counts, error) {
	return (&scrubbing{Scrubber: s, ctx: ctx}).copy(dst, src, 0)
}

// CopyLog is Copy for what is text however odd its bytes are, unless it was sent packed.
func (s Scrubber) CopyLog(ctx context.Context, dst io.Writer, src io.Reader) (scrub.Counts, error) {
	file, head, err := sniff(src)
	switch {
	case err != nil:
		return nil, err
	case formatOf(head) != nil:
		return s.Copy(ctx, dst, file)
	}
	return s.Text.Copy(dst, file)
}

var errNotText = refusal("the file is binary or damaged, so its secrets cannot be masked; " +
	"to keep it as it is, collect it with --download-artifacts")

// refusal is an ErrRefused that is not about a zip.
type refusal string

func (r refusal) Error() string { return string(r) }

func (refusal) Is(target error) bool { return target == ErrRefused }

// scrubbing is the state of one Copy.
type scrubbing struct {
	Scrubber
	ctx context.Context
	// allowance is how many more bytes the download may expand to while it is inspected.
	allowance int64
}

// copy fails with errNotText before it has written anything.
func (s *scrubbing) copy(dst io.Writer, src io.Reader, depth int) (scrub.Counts, error) {
	file, head, err := sniff(src)
	switch kind := formatOf(head); {
	case err != nil:
		return nil, err
	case kind != nil && depth < maxNesting:
		return s.copyArchive(dst, file, kind, depth)
	case kind == nil && scrub.IsText(head):
		return s.Text.Copy(dst, file)
	}
	return s.copyBinary(dst, file)
}

func sniff(src io.Reader) (file *bufio.Reader, head []byte, err error) {
	file = bufio.NewReaderSize(src, scrub.SniffBytes)
	if head, err = file.Peek(scrub.SniffBytes); err == io.EOF { // A wrapped EOF is a failure.
		err = nil
	}
	return file, head, err
}

func (s *scrubbing) copyBinary(dst io.Writer, file io.Reader) (scrub.Counts, error) {
	if s.TextOnly {
		return nil, errNotText
	}
	var err error
	if dst != io.Discard {
		_, err = io.Copy(dst, file)
	}
	return scrub.Counts{Binary: 1}, err
}

// copyArchive first scrubs to nowhere, to learn whether the archive can be read and whether anything in it changes.
func (s *scrubbing) copyArchive(dst io.Writer, src io.Reader, kind format, depth int) (scrub.Counts, error) {
	file := &fileio.Spool{Dir: s.TempDir}
	defer file.Close()
	if _, err := io.Copy(file, src); err != nil {
		return nil, err
	}
	if depth == 0 {
		s.allowance = min(MaxExpandedBytes, max(RatioFloorBytes, file.Size()*MaxRatio))
	}
	counts, err := kind(s, io.Discard, file.Reader(), depth+1)
	switch {
	case s.isLocal(err), s.TextOnly && depth == 0 && errors.Is(err, ErrRefused):
		return nil, err
	case err != nil:
		return s.copyBinary(dst, file.Reader())
	case dst == io.Discard:
		return counts, nil
	case !isChange(counts):
		_, err = io.Copy(dst, file.Reader())
		return counts, err
	}
	// What fitted the allowance once is read again, a few times over where archives are nested.
	s.allowance = MaxExpandedBytes
	return kind(s, dst, file.Reader(), depth+1)
}

// isLocal tells a failure of this machine from a fault of the archive.
func (s *scrubbing) isLocal(err error) bool {
	_, isDisk := errors.AsType[*fs.PathError](err)
	return err != nil && (isDisk || s.ctx.Err() != nil)
}

func isChange(counts scrub.Counts) bool {
	return len(counts) > 1 || len(counts) == 1 && counts[Binary] == 0
}

var errExpands = refuse("it expands past the limit of %d times its size", MaxRatio)

// expanded reads what an archive expands to, within the allowance and for as long as the context lasts.
type expanded struct {
	*scrubbing
	from io.Reader
}

func (e expanded) Read(p []byte) (int, error) {
	if e.allowance < 0 {
		return 0, errExpands
	}
	if err := e.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := e.from.Read(p)
	e.allowance -= int64(n)
	return n, err
}
