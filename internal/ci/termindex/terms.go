// Package termindex is a snapshot's search index. It tells a search which pieces of which logs cannot hold its pattern,
// so that those are never decoded. Whatever it does not list is scanned.
//
// The index has the terms of each line, as a search sees the line: without colour codes, and with its case folded.
//
//   - A word is a whole run of three or more letters. Any byte outside ASCII counts as one.
//   - A joint is two letters, a space, and the next three bytes if the line has them. It makes a phrase of common words rare.
//   - A code is two letters that are not both hex, and four digits, such as CS0103.
//
// No term can overlap a timestamp, so the terms of a line are the same with and without it.
package termindex

import (
	"bytes"
	"cmp"
	"slices"
	"unicode/utf8"
)

const (
	minWordBytes = 3
	// leadBytes are the letters that start a joint or a code, and tailBytes what follows them.
	leadBytes, tailBytes = 2, 4
)

var isLetter = func() (is [256]bool) {
	for c := range is {
		is[c] = c >= utf8.RuneSelf || c >= 'A' && c <= 'Z'
	}
	return is
}()

// term is where one lies in its line.
type term struct {
	start, end int
	isWord     bool
}

// appendTerms finds the terms of a folded line.
func appendTerms(terms []term, line []byte) []term {
	for end := 0; end < len(line); end++ {
		start := end
		for end < len(line) && isLetter[line[end]] {
			end++
		}
		if end-start < leadBytes {
			continue
		}
		if end-start >= minWordBytes {
			terms = append(terms, term{start, end, true})
		}
		if end < len(line) && (line[end] == ' ' || isCode(line[end-leadBytes:])) {
			terms = append(terms, term{end - leadBytes, min(end+tailBytes, len(line)), false})
		}
	}
	return terms
}

// isCode leaves out what may be part of a hash, since hashes would bring every code that there is.
func isCode(text []byte) bool {
	if len(text) < leadBytes+tailBytes || max(text[0], text[1]) <= 'F' {
		return false
	}
	for _, c := range text[leadBytes : leadBytes+tailBytes] {
		if c < '0' || c > '9' {
			return false
		}
	}
	return true
}

// maxNeedles bounds the look-ups for one literal. More would rule out little more.
const maxNeedles = 16

// needlesOf returns texts to look for in a list of terms that has a line feed around each. A line that holds the folded
// literal has a term for every one of them. A word at either end of the literal may go on in the line.
func needlesOf(literal []byte) (needles [][]byte) {
	for _, t := range appendTerms(nil, literal) {
		var before, after []byte
		if !t.isWord || t.start > 0 {
			before = lineFeed
		}
		if t.isWord && t.end < len(literal) {
			after = lineFeed
		}
		needles = append(needles, slices.Concat(before, literal[t.start:t.end], after))
	}
	slices.SortFunc(needles, func(a, b []byte) int { return cmp.Or(len(b)-len(a), bytes.Compare(a, b)) })
	needles = slices.CompactFunc(needles, bytes.Equal)
	return needles[:min(len(needles), maxNeedles)]
}

var lineFeed = []byte("\n")
