package compare

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/ci/extract"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/text/logtext"
)

// Extraction is what a log says that its baseline does not.
type Extraction struct {
	extract.Result
	// InBaseline are the signals that the baseline has too. They are not among Signals.
	InBaseline []extract.Signal `json:"inBaseline,omitempty"`
	Difference
}

// Extract reads two logs to their ends, each once and in bounded memory.
func Extract(ctx context.Context, green, red io.Reader) (Extraction, error) {
	var baseline Baseline
	var e Extraction
	passed, err := extractBeside(ctx, green, func(log io.Reader) error { return baseline.Read(ctx, log) })
	if err != nil {
		return e, fmt.Errorf("the baseline: %w", err)
	}
	e.Result, err = extractBeside(ctx, red, func(log io.Reader) (err error) {
		e.Difference, err = baseline.Compare(ctx, log)
		return err
	})
	if err != nil {
		return Extraction{}, err
	}
	e.Signals = slices.DeleteFunc(e.Signals, func(s extract.Signal) bool {
		isOld := IsAmong(s, passed.Signals)
		if isOld {
			e.InBaseline = append(e.InBaseline, s)
		}
		return isOld
	})
	if e.Overflowed {
		e.Warnings = append(e.Warnings, Overflow)
	}
	return e, nil
}

// Overflow is the warning that goes with Difference.Overflowed.
const Overflow = "a log has too many different lines or versions to remember, so old lines may pass for new and versions may be missed"

// IsAmong reports whether a log that passed has a signal too. One that shows more often now does not count, nor one that
// only passed on retry there, nor one that says nothing particular.
func IsAmong(s extract.Signal, passed []extract.Signal) bool {
	return !s.Generic && slices.ContainsFunc(passed, func(old extract.Signal) bool {
		return old.Signature == s.Signature && old.Flaky == s.Flaky && old.Count >= s.Count
	})
}

// extractBeside lets read see the same bytes as the extraction, since a pipe cannot be read twice.
func extractBeside(ctx context.Context, log io.Reader, read func(io.Reader) error) (extract.Result, error) {
	copied, copies := io.Pipe()
	done := make(chan error)
	go func() {
		err := read(copied)
		copied.CloseWithError(err)
		done <- err
	}()
	result, err := extract.Extract(ctx, io.TeeReader(log, copies))
	copies.CloseWithError(err)
	if err := cmp.Or(err, <-done); err != nil {
		return result, err
	}
	if result.Format != extract.FormatLog {
		return result, errors.New("this is a test report, and only logs can be compared")
	}
	return result, nil
}

// Shorten returns the extraction without its least telling part. It reports false if nothing is left to drop.
func (e Extraction) Shorten() (_ Extraction, more bool) {
	const few = 10
	switch {
	case len(e.NewLines) > few:
		e.NewLines = e.NewLines[:len(e.NewLines)*3/4]
	case len(e.Versions) > few:
		e.Versions = e.Versions[:len(e.Versions)*3/4]
	case len(e.InBaseline) > 0:
		e.InBaseline, e.Omitted = nil, e.Omitted+len(e.InBaseline)
	case len(e.Context) > 0 || len(e.Signals) > 1 || len(e.NewLines)+len(e.Versions) == 0:
		e.Result, more = e.Result.Shorten()
		return e, more
	case len(e.NewLines) > 0:
		e.NewLines = e.NewLines[:len(e.NewLines)-1]
	default:
		e.Versions = e.Versions[:len(e.Versions)-1]
	}
	return e, true
}

// Text writes the signals, the versions and then the new lines, in at most maxBytes. A line is not shown twice.
func (e Extraction) Text(maxBytes int) string {
	old := section("in the baseline too", len(e.InBaseline), text.Map(e.InBaseline, func(s extract.Signal) string {
		return logtext.Shorten(text.OneLine(text.Join(": ", s.Test(), s.Message)), 100, "…")
	}), maxBytes/8)
	moved := section("versions", e.VersionCount, text.Map(e.Versions, Moved.String), maxBytes/5)
	// New lines take the place of the context.
	e.Context = nil
	out := e.Result.Text(max(maxBytes*3/4-len(old)-len(moved), min(maxBytes, 200)))
	if len(out)+len(old)+len(moved) <= maxBytes {
		out += old + moved
	}
	heading := fmt.Sprintf("[new] %s not in the baseline\n", text.Count(e.NewLineCount, "line"))
	if len(out)+len(heading) > maxBytes {
		return out
	}
	room := maxBytes - len(out) - len(heading)
	var shown []Line
	for _, line := range e.NewLines {
		if size := len(line.row()); size <= room && !strings.Contains(out, fmt.Sprintf("\n%d ", line.Number)) {
			shown, room = append(shown, line), room-size
		}
	}
	return out + heading + strings.Join(text.Map(InOrder(shown), Line.row), "")
}

func (l Line) row() string { return row(fmt.Sprint(l.Number, " ", l.Text)) }

func row(said string) string { return logtext.Defuse(strings.ReplaceAll(said, "\r", " ")) + "\n" }

// section writes a heading with the number of rows, and as many of them as fit.
func section(heading string, count int, rows []string, maxBytes int) string {
	if len(rows) == 0 {
		return ""
	}
	out := fmt.Sprintf("[%s] %d\n", heading, count)
	for _, said := range rows {
		if said = row(said); len(out)+len(said) <= maxBytes {
			out += said
		}
	}
	return out
}
