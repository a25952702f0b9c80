package extract

import (
	"iter"
	"strings"
)

// hasShape reports whether text starts like shape, in which 0 stands for any digit.
func hasShape(text, shape string) bool {
	if len(text) < len(shape) {
		return false
	}
	for i := range len(shape) {
		if text[i] != shape[i] && (shape[i] != '0' || !isDigit(text[i])) {
			return false
		}
	}
	return true
}

func trimIndent(text string) string {
	for text != "" && (text[0] == ' ' || text[0] == '\t') {
		text = text[1:]
	}
	return text
}

func trimEnd(text string) string {
	for text != "" && text[len(text)-1] <= ' ' {
		text = text[:len(text)-1]
	}
	return text
}

func skipDigits(text string) string {
	for text != "" && isDigit(text[0]) {
		text = text[1:]
	}
	return text
}

func isNumber(text string) bool { return text != "" && skipDigits(text) == "" }

func isDigit(c byte) bool        { return c-'0' < 10 }
func isLetter(c byte) bool       { return (c|0x20)-'a' < 26 }
func isUpper(c byte) bool        { return c-'A' < 26 }
func isAlphanumeric(c byte) bool { return isLetter(c) || isDigit(c) }
func isWordRune(r rune) bool     { return r < 0x80 && isLetter(byte(r)) }

// isScriptRune reports a letter of any script, as against the symbols and box lines that tools draw with.
func isScriptRune(r rune) bool {
	return isWordRune(r) || r >= 0xc0 && r < 0x2000 && r != '×' || r >= 0x3000 && r < 0xe000
}

func startsWithAny(text string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if len(text) >= len(prefix) && text[0] == prefix[0] && text[:len(prefix)] == prefix {
			return true
		}
	}
	return false
}

// prefixSet holds many prefixes by their first byte, so that a text is compared with few.
type prefixSet map[byte][]string

func prefixesOf(prefixes ...string) prefixSet {
	set := prefixSet{}
	for _, prefix := range prefixes {
		set[prefix[0]] = append(set[prefix[0]], prefix)
	}
	return set
}

// open reports that one of the prefixes starts the text.
func (s prefixSet) open(text string) bool { return text != "" && startsWithAny(text, s[text[0]]...) }

func endsWithAny(text string, suffixes ...string) bool {
	for _, suffix := range suffixes {
		if strings.HasSuffix(text, suffix) {
			return true
		}
	}
	return false
}

func containsAny(text string, parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(text, part) {
			return true
		}
	}
	return false
}

// cutAnyPrefix returns what follows the first of the prefixes that text starts with.
func cutAnyPrefix(text string, prefixes ...string) (rest string, found bool) {
	for _, prefix := range prefixes {
		if rest, found = strings.CutPrefix(text, prefix); found {
			return rest, true
		}
	}
	return text, false
}

// upTo returns the text ahead of a separator, or all of it.
func upTo(text, separator string) string {
	before, _, _ := strings.Cut(text, separator)
	return before
}

func firstBytes(text string, count int) string { return text[:min(len(text), count)] }

// words yields the runs of letters and digits in a text.
func words(text string) iter.Seq[string] {
	return strings.FieldsFuncSeq(text, func(r rune) bool { return !isScriptRune(r) && (r < '0' || r > '9') })
}

// wordSet is a vocabulary, in lower case.
type wordSet map[string]bool

func setOf(list string) wordSet {
	set := wordSet{}
	for word := range strings.FieldsSeq(list) {
		set[word] = true
	}
	return set
}

// has looks a word up in any letter case.
func (s wordSet) has(word string) bool {
	var lower [24]byte
	if len(word) > len(lower) {
		return false
	}
	for i := range len(word) {
		lower[i] = word[i] | 0x20
	}
	return s[string(lower[:len(word)])]
}
