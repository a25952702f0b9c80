package extract

import (
	"cmp"
	"context"
	"io"
	"iter"
	"strings"

	"github.com/hlx/hlx/internal/text/logtext"
)

// PlainLine is a line of a log as its tool printed it: without colours, clocks, labels or indentation.
type PlainLine struct {
	// Number counts from 1, by line feeds.
	Number int
	Text   string
}

// PlainLines yields the lines of a log that are not blank, each cut at 4 KiB. Of one that was redrawn it yields the last
// state. An error ends the sequence.
func PlainLines(ctx context.Context, r io.Reader) iter.Seq2[PlainLine, error] {
	return func(yield func(PlainLine, error) bool) {
		var carried carriers
		number := 0
		for raw, err := range logtext.Lines(logtext.Decode(r), 0) {
			if err := cmp.Or(err, ctx.Err()); err != nil {
				yield(PlainLine{}, err)
				return
			}
			number++
			if redrawn := logtext.LastRedraw(raw); redrawn != nil {
				raw = redrawn
			}
			var l logLine
			carried.strip(&l, withoutEscapes(firstBytes(string(raw), maxLineBytes)), &carrierNews{})
			if text := strings.TrimSpace(l.text); text != "" && !yield(PlainLine{number, text}, nil) {
				return
			}
		}
	}
}

// Masked is the same for lines that differ only in times, ids, addresses, folders, positions and versions.
func (l PlainLine) Masked() string { return canonical(l.Text) }

// Alarm says how much the wording sounds like a failure, from 0 to 1.
func (l PlainLine) Alarm() float32 { return markedLine(l.Text).alarm }
