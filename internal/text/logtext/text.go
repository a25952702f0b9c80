// Package logtext splits, cleans and searches log text of any size in bounded memory.
//
// A line ends at a line feed, the carriage returns before which belong to the break, and a final line break
// starts no further line.
package logtext

import (
	"bytes"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// binaryProbe is how much of a file IsBinary looks at.
const binaryProbe = 8 << 10

// Decode returns r as UTF-8 without its byte order mark. Text without a mark passes unchanged.
func Decode(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// IsBinary reports whether a file that starts with head has a NUL in its first 8 KiB and is not marked as UTF-16.
func IsBinary(head []byte) bool {
	if bytes.HasPrefix(head, []byte("\xff\xfe")) || bytes.HasPrefix(head, []byte("\xfe\xff")) {
		return false
	}
	return bytes.IndexByte(head[:min(len(head), binaryProbe)], 0) >= 0
}

// Clip returns the first maxRunes code points of text, and whether there were more. It adds no marker.
func Clip(text string, maxRunes int) (string, bool) {
	for at := range text {
		if maxRunes <= 0 {
			return text[:at], true
		}
		maxRunes--
	}
	return text, false
}

// Shorten returns the first maxRunes code points of text, and then the marker if there were more.
func Shorten(text string, maxRunes int, marker string) string {
	if head, cut := Clip(text, maxRunes); cut {
		return head + marker
	}
	return text
}

// StripTimestamp removes the UTC time and the one space that CI agents put before a line, as in
// "2026-01-02T03:04:05.6789012Z text". A leading byte order mark goes whether or not a time follows.
func StripTimestamp(line string) string {
	const shape = "0000-00-00T00:00:00"
	line = strings.TrimPrefix(line, bom)
	if len(line) <= len(shape) {
		return line
	}
	for i := range len(shape) {
		if c := line[i]; c != shape[i] && (shape[i] != '0' || c < '0' || c > '9') {
			return line
		}
	}
	rest := line[len(shape):]
	if rest[0] == '.' {
		rest = strings.TrimLeft(rest[1:], "0123456789")
	}
	rest, utc := strings.CutPrefix(rest, "Z")
	if !utc || rest != "" && strings.IndexByte(" \r\n", rest[0]) < 0 {
		return line
	}
	return strings.TrimPrefix(rest, " ")
}
