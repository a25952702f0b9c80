package testreport

import (
	"bytes"
	"io"
	"strconv"
	"strings"
)

// lookAhead returns the buffered input: at least n bytes, unless the input ends first.
func (x *xmlReader) lookAhead(n int) []byte {
	ahead, err := x.in.Peek(max(n, x.in.Buffered()))
	if err != nil && (err != io.EOF || len(ahead) == 0) {
		x.fail(err)
	}
	return ahead
}

func (x *xmlReader) discard(n int) {
	_, _ = x.in.Discard(n) // The bytes are buffered, so this cannot fail.
}

// peek returns the next byte, or 0 after an error.
func (x *xmlReader) peek() byte {
	if ahead := x.lookAhead(1); x.err == nil {
		return ahead[0]
	}
	return 0
}

// accept consumes literal if it comes next.
func (x *xmlReader) accept(literal string) bool {
	ahead := x.lookAhead(len(literal))
	if len(ahead) < len(literal) || string(ahead[:len(literal)]) != literal {
		return false
	}
	x.discard(len(literal))
	return true
}

func (x *xmlReader) skipSpace() {
	for c := x.peek(); c == ' ' || c == '\n' || c == '\r' || c == '\t'; c = x.peek() {
		x.discard(1)
	}
}

func (x *xmlReader) name() string {
	ahead := x.lookAhead(maxNameBytes + 1)
	n := 0
	for n < len(ahead) && n <= maxNameBytes && isNameByte(ahead[n]) {
		n++
	}
	name := string(ahead[:n])
	x.discard(n)
	if n == 0 || n > maxNameBytes {
		x.malformed("a name is missing or longer than %d bytes", maxNameBytes)
	}
	return name
}

func isNameByte(c byte) bool {
	return c > ' ' && c != '=' && c != '>' && c != '/' && c != '<' && c != '"' && c != '\''
}

// until consumes input through end and returns the first maxTextBytes before it, which are valid until the next call.
func (x *xmlReader) until(end string) []byte {
	x.scratch = x.scratch[:0]
	x.through(end, func(piece []byte) {
		x.scratch = append(x.scratch, piece[:min(len(piece), maxTextBytes-len(x.scratch))]...)
	})
	return x.scratch
}

// through consumes input through end, and gives what comes before it to keep, piece by piece.
func (x *xmlReader) through(end string, keep func([]byte)) {
	for x.err == nil {
		ahead := x.lookAhead(len(end))
		if len(ahead) < len(end) {
			x.fail(io.EOF)
			break
		}
		n := bytes.Index(ahead, []byte(end))
		found := n >= 0
		if !found {
			n = len(ahead) - len(end) + 1
		}
		keep(ahead[:n])
		x.discard(n)
		if found {
			x.discard(len(end))
			break
		}
	}
}

func normalizeBreaks(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}

// unescape resolves references, even to characters that XML forbids. An ampersand that starts none is kept.
func unescape(text string) string {
	text = normalizeBreaks(text)
	if !strings.Contains(text, "&") {
		return text
	}
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(text, "&")
		out.WriteString(before)
		if !found {
			return out.String()
		}
		r, size := reference(rest)
		out.WriteRune(r)
		text = rest[size:]
	}
}

var entities = map[string]rune{"lt": '<', "gt": '>', "amp": '&', "quot": '"', "apos": '\''}

// reference decodes what follows an ampersand.
func reference(text string) (r rune, size int) {
	name, _, closed := strings.Cut(text[:min(len(text), len("#x00000000;"))], ";")
	if r, ok := entities[name]; ok && closed {
		return r, len(name) + 1
	}
	number, numeric := strings.CutPrefix(name, "#")
	base := 10
	if hex, ok := strings.CutPrefix(number, "x"); ok {
		number, base = hex, 16
	}
	if code, err := strconv.ParseInt(number, base, 32); err == nil && numeric && closed {
		return rune(code), len(name) + 1
	}
	return '&', 0
}
