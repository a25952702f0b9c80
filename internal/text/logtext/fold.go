package logtext

import (
	"bytes"
	"encoding/binary"
	"unicode"
	"unicode/utf8"
)

// Folder turns lines into the text in which a literal is looked for. The zero value is ready.
//
// Stored search indexes are made of that text, so a change to it needs a new version in package termindex.
type Folder struct{ stripped, folded []byte }

// Fold returns a line without its break, ANSI sequences and byte order marks, and with its case folded. The result is
// valid until the next call.
func (f *Folder) Fold(line []byte) []byte { return f.fold(f.visible(line)) }

func (f *Folder) visible(line []byte) []byte {
	line = trimBreak(line)
	if bytes.IndexByte(line, esc) < 0 && bytes.IndexByte(line, bom[0]) < 0 {
		return line
	}
	var stripper Stripper
	f.stripped = stripper.Append(f.stripped[:0], line, true)
	return f.stripped
}

func (f *Folder) fold(text []byte) []byte {
	// The padding lets the last bytes be raised with a whole word.
	f.folded = append(append(f.folded[:0], text...), make([]byte, 7)...)
	if upperASCII(f.folded) {
		f.folded = appendFolded(f.folded[:0], text)
		return f.folded
	}
	return f.folded[:len(text)]
}

func appendFolded(dst, text []byte) []byte {
	for i := 0; i < len(text); {
		if c := text[i]; c < utf8.RuneSelf {
			dst, i = append(dst, upper(c)), i+1
			continue
		}
		r, size := utf8.DecodeRune(text[i:])
		dst, i = utf8.AppendRune(dst, foldRune(r)), i+size
	}
	return dst
}

func upper(c byte) byte {
	if c-'a' < 26 {
		c -= 'a' - 'A'
	}
	return c
}

// foldRune returns the least rune that equals r when case is ignored. For an ASCII letter that is its upper case.
func foldRune(r rune) rune {
	least := r
	for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
		least = min(least, other)
	}
	return least
}

// upperASCII raises the letters of text, eight bytes at a time, and reports whether it saw any byte outside ASCII.
func upperASCII(text []byte) bool {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	var all uint64
	for ; len(text) >= 8; text = text[8:] {
		word := binary.LittleEndian.Uint64(text)
		all |= word
		low := word &^ highs
		lower := (low + (0x80-'a')*ones) &^ (low + (0x7f-'z')*ones) &^ word & highs
		binary.LittleEndian.PutUint64(text, word^lower>>2)
	}
	return all&highs != 0
}
