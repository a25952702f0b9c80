package triage

import (
	"bytes"
	"io"
	"time"

	"github.com/hlx/hlx/internal/text/logtext"
)

const secondLayout = "2006-01-02T15:04:05"

// during returns a filter that empties the lines of a log that were stamped outside two times, taken to the second.
// The others keep their numbers. It is nil if a time is unknown.
func during(from, to time.Time) func(io.Reader) io.Reader {
	if from.IsZero() || to.IsZero() {
		return nil
	}
	first, last := from.UTC().Format(secondLayout), to.UTC().Format(secondLayout)
	return func(log io.Reader) io.Reader {
		// inside lasts over lines that have no time of their own.
		inside := false
		return logtext.FilterLines(log, func(part []byte, startsLine bool) []byte {
			if line := bytes.TrimPrefix(part, []byte("\ufeff")); startsLine && isStamped(line) {
				second := line[:len(secondLayout)]
				inside = string(second) >= first && string(second) <= last
			}
			if inside {
				return part
			}
			return part[len(bytes.TrimSuffix(part, []byte("\n"))):]
		})
	}
}

func isStamped(line []byte) bool {
	return len(line) > len(secondLayout) && line[4] == '-' && line[10] == 'T' && line[13] == ':' && line[len(secondLayout)] == '.'
}
