package logtext

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"iter"
)

// blockSize is how much text is worked on at once. It is small enough to stay in the processor's cache.
const blockSize = 64 << 10

// Lines yields the lines of r without their line breaks, otherwise unchanged. A line ends at a line feed, as it does in
// a stored body's index, and carriage returns at its end belong to the break. A line is valid until the next is asked
// for. One longer than maxLineBytes (64 KiB if that is not positive) is cut there, between characters. A read error is
// yielded last, with no line.
func Lines(r io.Reader, maxLineBytes int) iter.Seq2[[]byte, error] {
	if maxLineBytes <= 0 {
		maxLineBytes = blockSize
	}
	return linesOf(bufio.NewReaderSize(r, blockSize), maxLineBytes)
}

func linesOf(in *bufio.Reader, maxBytes int) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		var long openLine
		for {
			text, err := in.ReadSlice('\n')
			line := trimBreak(text)
			isFull := err == bufio.ErrBufferFull //nolint:errorlint // ReadSlice returns it unwrapped.
			if isFull || long.fullSize > 0 {
				long.extend(text, maxBytes+1)
				if isFull {
					continue
				}
				text, line = long.head, long.text()
				long.reset()
			}
			if len(text) > 0 && !yield(cutBytes(line, maxBytes), nil) {
				return
			}
			if err != nil {
				if unlessEOF(err) != nil {
					yield(nil, err)
				}
				return
			}
		}
	}
}

// openLine gathers a line that arrives in pieces, and keeps only its head.
type openLine struct {
	head []byte
	// size is without the line break, and fullSize with it.
	size, fullSize int64
}

func (l *openLine) reset() { *l = openLine{head: l.head[:0]} }

func (l *openLine) extend(piece []byte, maxHead int) {
	if n := len(trimBreak(piece)); n > 0 {
		l.size = l.fullSize + int64(n)
	}
	l.fullSize += int64(len(piece))
	l.head = append(l.head, piece[:min(len(piece), maxHead-len(l.head))]...)
}

// text is the head without the line break.
func (l *openLine) text() []byte { return l.head[:min(int64(len(l.head)), l.size)] }

func unlessEOF(err error) error {
	if err == io.EOF { //nolint:errorlint // A wrapped EOF is a failure, not the end of the input.
		return nil
	}
	return err
}

func trimBreak(line []byte) []byte { return bytes.TrimRight(bytes.TrimSuffix(line, lineFeed), "\r") }

func cutBytes(line []byte, maxBytes int) []byte {
	if len(line) > maxBytes {
		line = line[:wholeRunes(line[:maxBytes])]
	}
	return line[:len(line):len(line)]
}

var lineFeed = []byte("\n")

// lastLines returns the offset at which the last n lines of text start.
func lastLines(text []byte, n int) int {
	for ; n > 0 && len(text) > 0; n-- {
		text = text[:bytes.LastIndexByte(text[:len(text)-1], '\n')+1]
	}
	return len(text)
}

// FilterLines reads what keep returns of each line, with its line break. A long line comes in several parts.
func FilterLines(r io.Reader, keep func(part []byte, startsLine bool) []byte) io.Reader {
	return &lineFilter{source: bufio.NewReaderSize(r, blockSize), keep: keep}
}

type lineFilter struct {
	source  *bufio.Reader
	keep    func([]byte, bool) []byte
	unread  []byte
	midLine bool
	err     error
}

func (f *lineFilter) Read(p []byte) (n int, _ error) {
	for n < len(p) {
		if len(f.unread) == 0 {
			if f.err != nil {
				return n, f.err
			}
			part, err := f.source.ReadSlice('\n')
			f.unread = f.keep(part, !f.midLine)
			f.midLine = errors.Is(err, bufio.ErrBufferFull)
			if !f.midLine {
				f.err = err
			}
		}
		copied := copy(p[n:], f.unread)
		n, f.unread = n+copied, f.unread[copied:]
	}
	return n, nil
}
