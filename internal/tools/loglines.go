package tools

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"iter"

	"github.com/hlx/hlx/internal/text/logtext"
	"github.com/hlx/hlx/providers"
)

// LineWindow is how much of each end of a line LogLines reads.
const LineWindow = 32 << 10

// LogLine is a line of a stored log. Its bytes are valid until the next is asked for.
type LogLine struct {
	Number int64
	// Head is the line without its line break, or the first LineWindow bytes of it. Size includes the line break.
	Head []byte
	Size int64
	// Redraw is what follows the line's last carriage return. A progress bar can fill all that is shown of Head, and
	// the error that ended it is here.
	Redraw []byte
}

// Shown returns the line as an answer has it: clean, without its time, and clipped if it is long.
func (l LogLine) Shown() string {
	whole := logtext.Clean(logtext.StripTimestamp(string(l.Head)))
	shown := Clipped(whole, logtext.MaxShownRunes)
	if isCut := shown != whole || len(l.Head) == LineWindow; isCut && l.Redraw != nil {
		shown += "\r" + Clipped(logtext.Clean(string(l.Redraw)), logtext.MaxShownRunes)
	}
	return shown
}

// Clipped cuts text that is too long, and says so.
func Clipped(text string, maxRunes int) string {
	return logtext.Shorten(text, maxRunes, "... (truncated)")
}

// LogLines yields the lines of a log from one on. It seeks to that, and past the middle of a long line, so neither
// costs anything. A read error is yielded last.
func LogLines(log providers.Body, from int64) iter.Seq2[LogLine, error] {
	return func(yield func(LogLine, error) bool) {
		r := lineReader{log: log, buffer: bufio.NewReaderSize(nil, LineWindow)}
		if err := r.seek(from); err != nil {
			yield(LogLine{}, err)
			return
		}
		for number := from; r.offset < log.Entry().Size; number++ {
			line, err := r.read(number)
			if !yield(line, err) || err != nil {
				return
			}
		}
	}
}

type lineReader struct {
	log    providers.Body
	buffer *bufio.Reader
	offset int64
}

func (r *lineReader) seek(line int64) (err error) {
	r.offset, err = r.log.LineOffset(line)
	r.buffer.Reset(io.NewSectionReader(r.log, r.offset, r.log.Entry().Size-r.offset))
	return err
}

func (r *lineReader) read(number int64) (LogLine, error) {
	text, err := r.buffer.ReadSlice('\n')
	switch {
	case errors.Is(err, bufio.ErrBufferFull):
		return r.readLong(number, bytes.Clone(text))
	case err != nil && (len(text) == 0 || !errors.Is(err, io.EOF)):
		return LogLine{}, err
	}
	r.offset += int64(len(text))
	return LogLine{Number: number, Head: bytes.TrimRight(text, "\r\n"), Size: int64(len(text)), Redraw: logtext.LastRedraw(text)}, nil
}

func (r *lineReader) readLong(number int64, head []byte) (LogLine, error) {
	start := r.offset
	if err := r.seek(number + 1); err != nil {
		return LogLine{}, err
	}
	end := make([]byte, LineWindow)
	if n, err := r.log.ReadAt(end, r.offset-LineWindow); n < len(end) {
		return LogLine{}, err
	}
	return LogLine{Number: number, Head: head, Size: r.offset - start, Redraw: logtext.LastRedraw(end)}, nil
}

// WithoutTimestamps drops the time before each line, of any length, so that a pattern can be anchored at its text.
func WithoutTimestamps(r io.Reader) io.Reader {
	// This is more than a byte order mark and a timestamp take.
	const stampBytes = 48
	return logtext.FilterLines(r, func(part []byte, startsLine bool) []byte {
		if !startsLine {
			return part
		}
		head := string(part[:min(len(part), stampBytes)])
		return part[len(head)-len(logtext.StripTimestamp(head)):]
	})
}
