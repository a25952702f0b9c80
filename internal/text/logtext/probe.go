package logtext

import (
	"bytes"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxProbeRunes is enough to rule out nearly every line, and bounds the work at each byte.
const maxProbeRunes = 16

// probe finds where a literal may be in text as it is stored, so that no more than a few lines are stripped and
// folded. It jumps to the literal's rarest part, and compares from there on.
type probe struct {
	// head is the first byte of one spelling of the first rune. With triple it stands for both its ASCII cases.
	head   byte
	triple bool
	folded []rune
}

func probesFor(literal string) []probe {
	folded := []rune(strings.Map(foldRune, literal))
	var best []rune
	least := math.Inf(1)
	for i := range folded {
		rest := folded[i:min(i+maxProbeRunes, len(folded))]
		if cost := costOf(rest); cost < least {
			best, least = rest, cost
		}
	}
	var probes []probe
	for r := best[0]; ; {
		next := probe{head: string(r)[0], triple: r < utf8.RuneSelf && len(best) >= 3, folded: best}
		if next.triple {
			next.head |= caseBit
		}
		if !slices.ContainsFunc(probes, func(p probe) bool { return p.head == next.head }) {
			probes = append(probes, next)
		}
		if r = unicode.SimpleFold(r); r == best[0] {
			return probes
		}
	}
}

// costOf estimates the work for each byte of a log: some for each stop, and far more for each line tested.
func costOf(folded []rune) float64 {
	const lineCost, likelierInWords = 30, 3
	stops := shareOf(folded[0])
	passing := stops
	for i, r := range folded[1:] {
		if passing *= likelierInWords * shareOf(r); i == 1 {
			stops = passing
		}
	}
	// K and S have a third spelling, which takes another sweep. K and M end ANSI sequences, which come in runs.
	if strings.ContainsRune("KSM", folded[0]) {
		stops += 0.005
	}
	return stops + lineCost*passing
}

// shareOf is roughly how much of a log a folded rune makes up.
func shareOf(r rune) float64 {
	const commonestFirst = " ETSORAINL.C/D0-P1MU2G:B3F_H54V68K79WYX,'=\"()[]JZQ"
	rank := strings.IndexRune(commonestFirst, r)
	if rank < 0 {
		return 0.001
	}
	return 0.08 * math.Pow(0.92, float64(rank))
}

// next returns the first offset from which the literal may follow, or the length of text.
func (p probe) next(text []byte, from int) int {
	for ; from < len(text); from++ {
		if p.triple {
			from += skipToTriple(text[from:], p.head, byte(p.folded[1])|caseBit, byte(p.folded[2])|caseBit)
			if text[from]|caseBit != p.head {
				continue
			}
		} else if skip := bytes.IndexByte(text[from:], p.head); skip >= 0 {
			from += skip
		} else {
			break
		}
		if p.mayStart(text[from:]) {
			return from
		}
	}
	return len(text)
}

// mayStart gives the benefit of the doubt to what it cannot read, and to the end of text.
func (p probe) mayStart(text []byte) bool {
	for _, want := range p.folded {
		if text = afterSequences(text); len(text) == 0 || text[0] == esc {
			return true
		}
		r, size := rune(upper(text[0])), 1
		if r >= utf8.RuneSelf {
			if r, size = utf8.DecodeRune(text); r == utf8.RuneError || r == '\ufeff' {
				return true
			}
			r = foldRune(r)
		}
		if r != want {
			return false
		}
		text = text[size:]
	}
	return true
}

// afterSequences skips only a few ANSI sequences, so that a line made of nothing else takes linear time.
func afterSequences(text []byte) []byte {
	for n := 0; n < 8 && len(text) > 0 && text[0] == esc; n++ {
		text = text[sequenceSize(text):]
	}
	return text
}

// candidates merges the probes' findings in one text.
type candidates struct {
	probes []probe
	text   []byte
	found  []int
}

func (c *candidates) reset(probes []probe, text []byte) {
	c.probes, c.text, c.found = probes, text, c.found[:0]
	for range probes {
		c.found = append(c.found, -1)
	}
}

// next returns the first offset in a line that may match, or the length of the text. from must not decrease.
func (c *candidates) next(from int) int {
	if len(c.probes) == 0 {
		return from
	}
	for i, p := range c.probes {
		if c.found[i] < from {
			c.found[i] = p.next(c.text, from)
		}
	}
	return slices.Min(c.found)
}
