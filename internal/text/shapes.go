package text

import (
	"bytes"
	"regexp"
	"sync"
)

// LazyRegexp compiles on first use, so that a command which needs none starts sooner.
func LazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// GUID is a regular expression for one in lower case.
const GUID = `[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}`

var wholeGUID = LazyRegexp(`(?i)^` + GUID + `$`)

// IsGUID reports whether a text is one, in any letter case.
func IsGUID(text string) bool { return wholeGUID().MatchString(text) }

// The signatures that start a member of a zip, and its end record.
const (
	ZipMember = "PK\x03\x04"
	ZipEnd    = "PK\x05\x06"
)

// IsZip reports whether a file that starts with head is a zip, which may be empty.
func IsZip(head []byte) bool {
	return bytes.HasPrefix(head, []byte(ZipMember)) || bytes.HasPrefix(head, []byte(ZipEnd))
}

// IsGzip reports whether a file that starts with head is gzip.
func IsGzip(head []byte) bool { return bytes.HasPrefix(head, []byte("\x1f\x8b\x08")) }

// IsZstd reports whether a file that starts with head is zstd.
func IsZstd(head []byte) bool { return bytes.HasPrefix(head, []byte("\x28\xb5\x2f\xfd")) }

// HiddenPath stands for a path that a reader has no need to know.
const HiddenPath = "[server path]"

var absolutePath = LazyRegexp(`(^|[\s"'(=])(?:/|[A-Za-z]:\\)[^\s"':;,()]+`)

// WithoutPaths is for hlx's own messages, which can name folders of its machine. Evidence keeps its paths.
func WithoutPaths(text string) string {
	return absolutePath().ReplaceAllString(text, "${1}"+HiddenPath)
}
