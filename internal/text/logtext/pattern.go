package logtext

import (
	"encoding/binary"
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode"
	"unicode/utf8"
)

// MaxPatternBytes bounds a pattern.
const MaxPatternBytes = 4096

// Pattern is a compiled literal or regular expression, which ignores case. It is safe for concurrent use.
type Pattern struct {
	regex *regexp.Regexp
	// literal is the folded text of a pattern that is no regular expression.
	literal []byte
	// probes find every line that may match. With none, any line may.
	probes []probe
	// raw leaves a line its ANSI sequences and byte order marks.
	raw bool
	// stamped matches a line without its leading timestamps, and startsInStamp as it stands too.
	stamped, startsInStamp bool
}

func compilePattern(text string, isRegex bool) (*Pattern, *syntax.Regexp, error) {
	switch {
	case strings.TrimSpace(text) == "":
		return nil, nil, errors.New("pattern is blank; give the text to search for")
	case len(text) > MaxPatternBytes:
		return nil, nil, fmt.Errorf("pattern has %d bytes; shorten it to at most %d", len(text), MaxPatternBytes)
	case !utf8.ValidString(text):
		return nil, nil, errors.New("pattern is not valid UTF-8; search for the readable part of it")
	}
	p := &Pattern{}
	if !isRegex {
		p.literal, text = appendFolded(nil, []byte(text)), regexp.QuoteMeta(text)
	}
	tree, err := syntax.Parse(text, syntax.Perl|syntax.FoldCase)
	if err == nil {
		p.regex, err = regexp.Compile("(?i)" + text)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("%w; use RE2 syntax (no lookaround or backreferences), or search without regex", err)
	}
	for _, literal := range RequiredLiterals(tree) {
		p.probes = append(p.probes, probesFor(literal)...)
	}
	return p, tree, nil
}

// ErrLineBreak refuses a user's pattern that could match nothing.
var ErrLineBreak = errors.New("pattern has a line break, and a match lies within one line; search for one of its lines")

// CompileStamped prepares a pattern that matches a line either as it stands or without its leading timestamps.
func CompileStamped(text string, isRegex bool) (*Pattern, error) {
	p, tree, err := compilePattern(text, isRegex)
	if err != nil {
		return nil, err
	}
	program, err := syntax.Compile(tree.Simplify())
	if err != nil {
		return nil, fmt.Errorf("pattern: %w", err)
	}
	p.stamped, p.startsInStamp = true, canStartInStamp(program)
	return p, nil
}

// NeedsTimestamps is false for a pattern that finds the same lines in a text whose timestamps were left out.
func (p *Pattern) NeedsTimestamps() bool { return p.startsInStamp }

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
