package logtext

import (
	"bytes"
	"io"
	"strings"
)

const (
	esc = 0x1b
	bel = 0x07
	bom = "\ufeff"
	// maxSequence bounds an ANSI sequence. Unlike a terminal, we let none run past this or past the end of its line:
	// one left open by a killed process would hide the rest of the log.
	maxSequence = 2048
)

// Stripper drops ANSI sequences and byte order marks from text that arrives in pieces. The zero value is ready.
type Stripper struct {
	// keeps turns the dropping off.
	keeps bool
	held  []byte // the end of the last piece, which may be the start of something to drop
}

// Append adds to dst what is visible of text. The last piece must be marked final.
func (s *Stripper) Append(dst, text []byte, final bool) []byte {
	if s.keeps {
		return append(dst, text...)
	}
	if len(s.held) > 0 {
		s.held = append(s.held, text...)
		text = s.held
	}
	decided := len(text)
	if !final {
		decided -= maxSequence
	}
	at := 0
	for at < decided {
		plain := bytes.IndexByte(text[at:], esc)
		if plain < 0 {
			plain = len(text) - at
			if !final {
				plain = wholeRunes(text[at:])
			}
		}
		dst = appendWithoutBOM(dst, text[at:at+plain])
		if at += plain; at >= decided {
			break
		}
		size := sequenceSize(text[at:])
		if size == 0 {
			dst, size = append(dst, esc), 1
		}
		at += size
	}
	s.held = append(s.held[:0], text[at:]...)
	return dst
}

func appendWithoutBOM(dst, text []byte) []byte {
	for more := true; more; {
		var before []byte
		before, text, more = bytes.Cut(text, []byte(bom))
		dst = append(dst, before...)
	}
	return dst
}

// sequenceSize measures the ANSI sequence at the start of text, which is an ESC. It is 0 if there is no whole one.
func sequenceSize(text []byte) int {
	text = text[:min(len(text), maxSequence)]
	switch {
	case len(text) < 2:
		return 0
	case text[1] == '[': // Colours and cursor movement: parameters, intermediates, one final byte.
		return closedBy(text, skipRange(text, skipRange(text, 2, '0', '?'), ' ', '/'), '@')
	case strings.IndexByte("()*+", text[1]) >= 0: // Character sets.
		return closedBy(text, 2, '0')
	case strings.IndexByte("78=>cM", text[1]) >= 0: // Save and restore, keypad, reset, line up.
		return 2
	case strings.IndexByte("]P^_", text[1]) >= 0: // Titles, links and other strings.
		return stringSequenceSize(text)
	}
	return 0
}

func skipRange(text []byte, at int, low, high byte) int {
	for at < len(text) && text[at] >= low && text[at] <= high {
		at++
	}
	return at
}

// closedBy returns the size of a sequence whose final byte, low or above, should be at an offset.
func closedBy(text []byte, at int, low byte) int {
	if at < len(text) && text[at] >= low && text[at] <= '~' {
		return at + 1
	}
	return 0
}

func stringSequenceSize(text []byte) int {
	end := 2 + bytes.IndexAny(text[2:], "\a\x1b\r\n")
	switch {
	case text[end] == bel:
		return end + 1
	case bytes.HasPrefix(text[end:], []byte("\x1b\\")):
		return end + 2
	}
	return 0
}

// visibleText reads text without its ANSI sequences and byte order marks.
type visibleText struct {
	src      io.Reader
	stripper Stripper
	buffer   []byte
	text     []byte
	err      error // why src has no more, io.EOF included
}

// growTo reads on until the text has size bytes or has ended.
func (v *visibleText) growTo(size int) {
	for len(v.text) < size && v.err == nil {
		var n int
		n, v.err = v.src.Read(v.buffer)
		v.text = v.stripper.Append(v.text, v.buffer[:n], v.err != nil)
	}
}

func (v *visibleText) drop(n int) { v.text = v.text[:copy(v.text, v.text[n:])] }
