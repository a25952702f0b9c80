package logtext

import (
	"fmt"
	"io"
	"unicode"
	"unicode/utf8"
)

// Clean makes text safe to show. It drops byte order marks and ANSI sequences, spells out other terminal controls and
// direction overrides (\x07, \u202e), and replaces invalid UTF-8 by U+FFFD. Tabs and line breaks stay.
func Clean(text string) string {
	if plainPrefix(text) == len(text) {
		return text
	}
	var s Stripper
	return string(appendEscaped(nil, s.Append(nil, []byte(text), true)))
}

// CleanTo writes to dst what Clean makes of src, in bounded memory.
func CleanTo(dst io.Writer, src io.Reader) error {
	in := visibleText{src: src, buffer: make([]byte, blockSize)}
	var out []byte
	for in.err == nil {
		in.growTo(blockSize)
		whole := len(in.text)
		if in.err == nil {
			whole = wholeRunes(in.text)
		}
		out = appendEscaped(out[:0], in.text[:whole])
		in.drop(whole)
		if _, err := dst.Write(out); err != nil {
			return err
		}
	}
	return unlessEOF(in.err)
}

// plainPrefix counts the leading bytes that are printable ASCII, tabs or line breaks.
func plainPrefix[T string | []byte](text T) int {
	for i := range len(text) {
		if c := text[i]; c > '~' || c < ' ' && c != '\t' && c != '\n' && c != '\r' {
			return i
		}
	}
	return len(text)
}

func appendEscaped(dst, text []byte) []byte {
	for {
		plain := plainPrefix(text)
		dst, text = append(dst, text[:plain]...), text[plain:]
		if len(text) == 0 {
			return dst
		}
		r, size := utf8.DecodeRune(text)
		text = text[size:]
		switch {
		case r < utf8.RuneSelf:
			dst = fmt.Appendf(dst, `\x%02x`, r)
		case unicode.IsControl(r), r >= '\u202a' && r <= '\u202e', r >= '\u2066' && r <= '\u2069':
			dst = fmt.Appendf(dst, `\u%04x`, r)
		case r != '\ufeff':
			dst = utf8.AppendRune(dst, r)
		}
	}
}

// wholeRunes returns the length of text without a final, incomplete UTF-8 sequence.
func wholeRunes(text []byte) int {
	for i := len(text) - 1; i >= 0 && i > len(text)-utf8.UTFMax; i-- {
		if utf8.RuneStart(text[i]) && !utf8.FullRune(text[i:]) {
			return i
		}
	}
	return len(text)
}
