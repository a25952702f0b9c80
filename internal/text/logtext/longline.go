package logtext

import (
	"cmp"
	"context"
	"io"
	"unicode/utf8"
)

// overlap is what a window keeps when it moves on: enough for a substring that straddles two pieces, in its widest
// case, and for the text shown before it.
const overlap = MaxPatternBytes*utf8.UTFMax + shownBytes

// window is a moving view of a line that is too long to hold.
type window struct {
	visibleText
	ctx   context.Context
	read  int  // offset in text of the next rune for ReadRune
	moved bool // text no longer starts the line
}

// testLong tests the line that has just ended without holding it, which is slower and gives the same answer.
func (s *Scanner) testLong(ctx context.Context) error {
	for _, skipsStamps := range []bool{s.stamped, false} {
		line, err := s.text.Reread(s.line, s.offset, s.open.size)
		if err != nil {
			return err
		}
		w := &window{ctx: ctx, visibleText: visibleText{src: line, stripper: Stripper{keeps: s.raw}, buffer: make([]byte, overlap)}}
		skipped := skipsStamps && w.skipStamps()
		h, found := s.findIn(w)
		if err := cmp.Or(ctx.Err(), unlessEOF(w.err)); err != nil {
			return err
		}
		if found {
			return s.visit(h)
		}
		if !skipped || !s.startsInStamp {
			break
		}
	}
	s.pass(s.open.head)
	return nil
}

func (s *Scanner) findIn(w *window) (Hit, bool) {
	if !s.moveToMatch(w) {
		return Hit{}, false
	}
	w.growTo(len(w.text) + shownBytes)
	span := s.regex.FindIndex(w.text)
	if span == nil || s.literal == nil && span[0] > w.read {
		// The match began before the window, so its end is shown.
		span = []int{w.read, w.read}
	}
	from := wholeRunes(w.text[:max(0, span[0]-shownBytes)])
	part := w.text[from:min(len(w.text), span[0]+shownBytes)]
	return Hit{
		Line: s.line, Text: part, Matched: part, Cut: w.moved || from > 0,
		stored: s.open.head, whole: part, span: []int{span[0] - from, span[1] - from},
	}, true
}

func (s *Scanner) moveToMatch(w *window) bool {
	if s.literal == nil {
		// One run over the whole line keeps anchors and matches of any length exact. It stops where a match first ends.
		return s.regex.MatchReader(w)
	}
	for !s.holds(w.text) {
		if !w.move() {
			return false
		}
	}
	return true
}

func (w *window) skipStamps() (skipped bool) {
	for w.growTo(len(stampShape)); startsWithStamp(w.text); w.growTo(len(stampShape)) {
		w.drop(len(stampShape))
		skipped = true
	}
	return skipped
}

// move reports false at the end of the line.
func (w *window) move() bool {
	if w.err != nil || w.ctx.Err() != nil {
		return false
	}
	drop := wholeRunes(w.text[:max(0, len(w.text)-overlap)])
	w.drop(drop)
	w.read, w.moved = w.read-drop, w.moved || drop > 0
	w.growTo(len(w.text) + overlap)
	return true
}

// ReadRune feeds the line to a regular expression.
func (w *window) ReadRune() (rune, int, error) {
	if len(w.text)-w.read < utf8.UTFMax {
		w.move()
	}
	if w.read == len(w.text) {
		return 0, 0, io.EOF
	}
	r, size := utf8.DecodeRune(w.text[w.read:])
	w.read += size
	return r, size, nil
}
