// Package compare says how a run that failed differs from one that passed. It does no I/O of its own, and the same
// bytes always give the same answer.
package compare

import (
	"cmp"
	"context"
	"hash/maphash"
	"io"
	"slices"

	"github.com/hlx/hlx/internal/ci/extract"
	"github.com/hlx/hlx/internal/text/logtext"
)

const (
	// MaxLines is the most new lines that a Difference holds.
	MaxLines = 200
	// maxDistinct bounds the lines that are remembered of each side, at some 20 bytes each.
	maxDistinct  = 1 << 20
	maxLineRunes = 300
	// fading is how much of a line's worth passes to the new line right after it, which often explains it.
	fading = 0.7
)

// Baseline is what is remembered of logs that passed. The zero Baseline has none.
type Baseline struct {
	lines    lineSet
	versions versions
}

// Difference is what a log has that its baseline does not.
type Difference struct {
	// Versions has at most MaxLines of the VersionCount that moved.
	Versions     []Moved `json:"versions"`
	VersionCount int     `json:"versionCount"`
	// NewLines has each new line once, the most telling first, and at most MaxLines. NewLineCount counts them all.
	NewLines     []Line `json:"newLines"`
	NewLineCount int    `json:"newLineCount"`
	// Overflowed says that a log had too many different lines or versions to remember. Old lines may then pass for new,
	// and a version may have moved unseen.
	Overflowed bool `json:"overflowed,omitempty"`
}

// Line is a line of the log that failed.
type Line struct {
	Number int    `json:"number"`
	Text   string `json:"text"`
	worth  float32
}

// Read adds a log.
func (b *Baseline) Read(ctx context.Context, log io.Reader) error {
	for line, err := range extract.PlainLines(ctx, log) {
		if err != nil {
			return err
		}
		b.lines.add(line.Masked())
		b.versions.read(line.Text)
	}
	return nil
}

// Compare reads a log to its end, in bounded memory.
func (b *Baseline) Compare(ctx context.Context, log io.Reader) (Difference, error) {
	d := Difference{NewLines: []Line{}}
	var seen lineSet
	var named versions
	var inherited float32
	for line, err := range extract.PlainLines(ctx, log) {
		if err != nil {
			return Difference{}, err
		}
		named.read(line.Text)
		masked := line.Masked()
		inherited *= fading
		if masked == "" || b.lines.has(masked) || !seen.add(masked) {
			continue
		}
		inherited = max(inherited, line.Alarm())
		d.NewLineCount++
		d.NewLines = append(d.NewLines, Line{line.Number, logtext.Shorten(logtext.Clean(line.Text), maxLineRunes, "…"), inherited})
		if len(d.NewLines) == 4*MaxLines {
			d.NewLines = mostTelling(d.NewLines)
		}
	}
	moved := named.movedFrom(&b.versions)
	d.NewLines, d.Versions, d.VersionCount = mostTelling(d.NewLines), moved[:min(len(moved), MaxLines)], len(moved)
	d.Overflowed = b.lines.isFull() || seen.isFull() || b.versions.overflowed || named.overflowed
	return d, nil
}

// mostTelling prefers the first of equal complaints, since later ones follow from it, and the last of calm lines, since
// a job stops where it fails.
func mostTelling(lines []Line) []Line {
	const calm = 0.05
	slices.SortFunc(lines, func(a, b Line) int {
		if a.worth < calm && b.worth < calm {
			return cmp.Compare(b.Number, a.Number)
		}
		return cmp.Or(cmp.Compare(b.worth, a.worth), cmp.Compare(a.Number, b.Number))
	})
	return lines[:min(len(lines), MaxLines)]
}

// InOrder returns some lines as their log has them.
func InOrder(lines []Line) []Line {
	return slices.SortedFunc(slices.Values(lines), func(a, b Line) int { return cmp.Compare(a.Number, b.Number) })
}

// lineSet holds hashes. Their seed is random, so that no log can be written to hide a line behind another.
type lineSet map[uint64]struct{}

var seed = maphash.MakeSeed()

func (s lineSet) isFull() bool { return len(s) == maxDistinct }

func (s lineSet) has(line string) bool {
	_, found := s[maphash.String(seed, line)]
	return found
}

// add reports whether the set lacked the line.
func (s *lineSet) add(line string) bool {
	if *s == nil {
		*s = lineSet{}
	}
	if s.has(line) {
		return false
	}
	if !s.isFull() {
		(*s)[maphash.String(seed, line)] = struct{}{}
	}
	return true
}
