package logtext

import (
	"bytes"
	"context"
	"io"
	"regexp"
)

// maxHeldLine is the longest line that is put together in memory. A longer one is read again, as a stream.
const maxHeldLine = 1 << 20

// Text is whole lines to be scanned.
type Text struct {
	FirstLine int64
	// Chunks passes on all of the text, cut anywhere.
	Chunks func(visit func([]byte) error) error
	// Reread gives a line again, without its line break. The offset and size are those that it had in the chunks.
	Reread func(line, offset, size int64) (io.Reader, error)
}

// Hit is a matching line. Its bytes are valid until the next is found.
type Hit struct {
	Line int64
	// Text is the line as it is shown but for any timestamps that the pattern skips, and Matched the same with them if
	// only they made it match. Of a very long line both are the part around the match.
	Text, Matched []byte
	// Cut says that the line began before Matched.
	Cut bool

	stored, whole []byte
	regex         *regexp.Regexp
	span          []int
}

// Span returns where the first match lies in Matched.
func (h Hit) Span() (start, end int) {
	if h.span == nil {
		h.span = h.regex.FindIndex(h.Matched)
	}
	return h.span[0], h.span[1]
}

// Scanner finds the matching lines of one text after another. It is not safe for concurrent use.
type Scanner struct {
	*Pattern
	// MaxLine is the size past which a line is read again. Only tests lower it.
	MaxLine int64

	candidates candidates
	folder     Folder
	// pass is given the lines that do not match, and all of them once the scanner is idle.
	pass func(lines []byte)
	idle bool

	text  Text
	visit func(Hit) error
	// line is the number of the next line to end, and offset where it starts.
	line, offset int64
	// open is a line that the last chunk left unfinished, and suspect says that it may match.
	open    openLine
	suspect bool
}

// NewScanner returns a scanner of a pattern.
func NewScanner(pattern *Pattern) *Scanner {
	return &Scanner{Pattern: pattern, MaxLine: maxHeldLine, pass: func([]byte) {}}
}

// Scan visits a text's matching lines in order.
func (s *Scanner) Scan(ctx context.Context, text Text, visit func(Hit) error) error {
	s.text, s.visit, s.line, s.offset, s.suspect = text, visit, text.FirstLine, 0, false
	s.open.reset()
	err := text.Chunks(func(chunk []byte) error { return s.chunk(ctx, chunk) })
	if err == nil && s.open.fullSize > 0 {
		err = s.endLine(ctx)
	}
	return err
}

func (s *Scanner) chunk(ctx context.Context, text []byte) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if end := bytes.IndexByte(text, '\n') + 1; end > 0 && s.open.fullSize > 0 {
		s.extendLine(text[:end])
		if err := s.endLine(ctx); err != nil {
			return err
		}
		text = text[end:]
	}
	whole := bytes.LastIndexByte(text, '\n') + 1
	err := s.lines(text[:whole])
	s.offset += int64(whole)
	s.extendLine(text[whole:])
	return err
}

// lines splits off only the lines that a probe points at. text is empty or ends in a line feed.
func (s *Scanner) lines(text []byte) error {
	s.candidates.reset(s.probes, text)
	for done := 0; done < len(text); s.line++ {
		at := len(text)
		if !s.idle {
			at = s.candidates.next(done)
		}
		start := done + bytes.LastIndexByte(text[done:at], '\n') + 1
		s.pass(text[done:start])
		s.line += int64(bytes.Count(text[done:start], lineFeed))
		if start == len(text) {
			break
		}
		done = at + bytes.IndexByte(text[at:], '\n') + 1
		if err := s.test(text[start:done]); err != nil {
			return err
		}
	}
	return nil
}

func (s *Scanner) extendLine(piece []byte) {
	s.open.extend(piece, maxHeldLine)
	s.candidates.reset(s.probes, piece)
	s.suspect = s.suspect || s.candidates.next(0) < len(piece)
}

func (s *Scanner) endLine(ctx context.Context) (err error) {
	switch {
	case s.idle || !s.suspect:
		s.pass(s.open.head)
	case s.open.fullSize > s.MaxLine:
		err = s.testLong(ctx)
	default:
		err = s.test(s.open.head)
	}
	s.line, s.offset, s.suspect = s.line+1, s.offset+s.open.fullSize, false
	s.open.reset()
	return err
}

func (s *Scanner) test(line []byte) error {
	whole := s.visible(line)
	text := whole
	for s.stamped && startsWithStamp(text) {
		text = text[len(stampShape):]
	}
	h := Hit{Line: s.line, Text: text, Matched: text, stored: line, whole: whole, regex: s.regex}
	if s.holds(text) {
		return s.visit(h)
	}
	if s.startsInStamp && len(text) < len(whole) && s.holds(whole) {
		h.Matched = whole
		return s.visit(h)
	}
	s.pass(line)
	return nil
}

// visible returns a line as patterns are matched against it. It is valid until the next call.
func (s *Scanner) visible(line []byte) []byte {
	if s.raw {
		return trimBreak(line)
	}
	return s.folder.visible(line)
}

func (s *Scanner) holds(text []byte) bool {
	if s.literal == nil {
		return s.regex.Match(text)
	}
	return bytes.Contains(s.folder.fold(text), s.literal)
}
